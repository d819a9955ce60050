//! Loading native libraries.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use rung_runtime::vm;

use super::{CText, Env};

/// The library's handle, or the dynamic loader's complaint.
fn open(path: &CStr) -> Result<usize, String> {
    // SAFETY: loading a library runs its code, as the program has asked. A failure sets this thread's `dlerror`.
    unsafe {
        match libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) as usize {
            0 => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
            library => Ok(library),
        }
    }
}

/// One of the JDK's own libraries, without which the VM cannot go on.
pub fn open_jdk_library(name: &str) -> usize {
    let path = CString::new(vm().java_home.join("lib").join(name).into_os_string().into_vec()).unwrap_or_default();
    open(&path).unwrap_or_else(|why| vm().fatal(&format!("cannot load the JDK's native library: {why}")))
}

static LIBJAVA: LazyLock<usize> = LazyLock::new(|| open_jdk_library("libjava.so"));

pub(super) fn find_in_libjava(symbol: &CStr) -> Option<usize> {
    // SAFETY: the handle is open for good.
    Some(unsafe { libc::dlsym(*LIBJAVA as *mut c_void, symbol.as_ptr()) } as usize).filter(|&address| address != 0)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: CText, throws: u8) -> usize {
    let path = path.c_str().unwrap_or_default();
    open(path).unwrap_or_else(|why| {
        let Some(env) = Env::current().filter(|_| throws != 0) else { return 0 };
        env.enter(|t| {
            Err::<usize, _>(t.throw("java/lang/UnsatisfiedLinkError", format!("{}: {why}", path.to_string_lossy())))
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the class library closes only what it opened, once its loader is gone.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, symbol: CText) -> *mut c_void {
    // SAFETY: the class library passes an open handle.
    unsafe { libc::dlsym(library, symbol.c_str().unwrap_or_default().as_ptr()) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    super::is_supported_version(version)
}
