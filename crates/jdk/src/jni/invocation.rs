//! The `JavaVM`: native threads attach to the VM and leave it.

use rung_classfile::mutf8;
use rung_runtime::Thread;

use super::table::{Table, table};
use super::{CText, ERROR, Env, JObject, OK, is_supported_version};

const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;

/// A `JavaVM *`.
type JavaVm = &'static &'static Table<8>;

static JAVA_VM: &Table<8> = &table! {
    3 => destroy,
    4 => attach::<false>,
    5 => detach,
    6 => get_env,
    7 => attach::<true>,
};

/// `JavaVMAttachArgs`
#[repr(C)]
struct AttachArguments {
    version: i32,
    name: CText,
    group: JObject,
}

/// The launcher made this VM, and only it may end it.
extern "C" fn destroy(_: JavaVm) -> i32 {
    ERROR
}

unsafe extern "C" fn attach<const DAEMON: bool>(
    _: JavaVm,
    env: *mut Option<Env>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    let attached = Env::current().or_else(|| {
        // An unknown version may mean another layout.
        let arguments = arguments.filter(|arguments| is_supported_version(arguments.version));
        unblock_faults();
        let mut t = Thread::attach();
        let adopted = t.scope(|t| {
            let name = arguments.and_then(|arguments| arguments.name.bytes());
            let name = name.map(mutf8::to_string_lossy);
            let group = arguments.and_then(|arguments| arguments.group.handle(t));
            crate::threads::adopt(t, name.as_deref(), group, DAEMON)
        });
        if adopted.is_err() {
            t.detach();
            return None;
        }
        let env = Env::of(&t);
        t.into_native();
        Some(env)
    });
    // SAFETY: the caller passes a place for the result.
    unsafe { env.write(attached) };
    attached.map_or(ERROR, |_| OK)
}

/// Null checks and write barriers rely on `SIGSEGV`, which a library's own thread may have blocked.
fn unblock_faults() {
    let mut signals = std::mem::MaybeUninit::uninit();
    // SAFETY: the set is initialized by the first call.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGSEGV);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

extern "C" fn detach(_: JavaVm) -> i32 {
    match Env::current() {
        Some(env) if env.is_in_native_method() => return ERROR,
        Some(env) => {
            let mut t = env.resume();
            for root in env.locked().take().iter().rev() {
                root.get(&t).map(|object| t.unlock(object));
            }
            crate::threads::finish(&mut t);
            t.detach();
        }
        None => {}
    }
    OK
}

unsafe extern "C" fn get_env(_: JavaVm, env: *mut Option<Env>, version: i32) -> i32 {
    let (current, status) = match Env::current() {
        None => (None, DETACHED),
        Some(_) if !is_supported_version(version) => (None, BAD_VERSION),
        current => (current, OK),
    };
    // SAFETY: the caller passes a place for the result.
    unsafe { env.write(current) };
    status
}

pub(super) unsafe extern "C" fn get_java_vm(_: Env, vm: *mut JavaVm) -> i32 {
    // SAFETY: the caller passes a place for the result.
    unsafe { vm.write(&JAVA_VM) };
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetCreatedJavaVMs(vms: *mut JavaVm, capacity: i32, count: Option<&mut i32>) -> i32 {
    if capacity > 0 {
        // SAFETY: the caller passes room for `capacity` results.
        unsafe { vms.write(&JAVA_VM) };
    }
    count.into_iter().for_each(|count| *count = 1);
    OK
}
