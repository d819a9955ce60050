//! The life of a `java.lang.Thread`: tying it to a thread of the VM, starting it and ending it.

pub(crate) mod dump;
pub(crate) mod snapshot;

use std::sync::{Arc, OnceLock, mpsc};

use parking_lot::{Condvar, Mutex};
use rung_runtime::known::THREAD_STATUS;
use rung_runtime::thread::status;
use rung_runtime::{Handle, JResult, KnownClass, KnownField, KnownMethod, Obj, Reference, Root, Thread, ThreadState};
use rung_runtime::{Value, vm};

use crate::release::{self, THREAD_DAEMON, THREAD_PRIORITY, THREAD_STACK_SIZE};

const THREAD: &str = "java/lang/Thread";
const GROUP: &str = "java/lang/ThreadGroup";
const NORMAL_PRIORITY: i32 = 5;
const SERVICE_PRIORITY: i32 = 9;
/// How many ended threads' states wait for one safepoint to free them.
const RETIRED_BATCH: usize = 128;

pub(crate) static THREAD_CLASS: KnownClass = KnownClass::new(THREAD);
pub(crate) static THREAD_ID: KnownField<i64> = KnownField::new(THREAD, "tid");
static NAME: KnownField<Reference> = KnownField::new(THREAD, "name");
/// The address of the thread's [`ThreadState`] while it is alive, and 0 before and after.
static STATE: KnownField<u64> = KnownField::new(THREAD, "eetop");
static NEW_NAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NEW_UNNAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
static RUN: KnownMethod = KnownMethod::new(THREAD, "run", "()V");
static EXIT: KnownMethod = KnownMethod::new(THREAD, "exit", "()V");
static DISPATCH_UNCAUGHT: KnownMethod =
    KnownMethod::new(THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");

struct Groups {
    system: Root,
    main: Root,
}

static GROUPS: OnceLock<Groups> = OnceLock::new();

/// Counts of threads that have a `java.lang.Thread`.
#[derive(Clone, Copy)]
pub(crate) struct Census {
    pub users: usize,
    pub daemons: usize,
    pub peak: usize,
    pub started: usize,
}

impl Census {
    pub fn live(&self) -> usize {
        self.users + self.daemons
    }
}

/// What a new thread runs; it is given its own object.
pub(crate) trait Body: FnOnce(&mut Thread, Handle) -> JResult<()> + Send + 'static {}

impl<F: FnOnce(&mut Thread, Handle) -> JResult<()> + Send + 'static> Body for F {}

pub(crate) static CENSUS: Mutex<Census> = Mutex::new(Census { users: 0, daemons: 0, peak: 0, started: 0 });
static USER_ENDED: Condvar = Condvar::new();
/// The states of ended threads, to which a running thread may still hold a reference from [`state_of`].
static RETIRED: Mutex<Vec<Arc<ThreadState>>> = Mutex::new(Vec::new());

/// The VM's side of a thread that is alive. This takes no lock, since `unpark` is hot.
pub(crate) fn state_of(thread: Obj<'_>) -> Option<&ThreadState> {
    // SAFETY: only `bind` and `finish` write the field, and a state outlives the first safepoint after `finish`,
    // which the object's lifetime does not.
    unsafe { std::ptr::with_exposed_provenance::<ThreadState>(STATE.get(thread) as usize).as_ref() }
}

pub(crate) fn name_of(thread: Obj<'_>) -> String {
    NAME.get(thread).map(Obj::string_lossy).unwrap_or_default()
}

/// The threads that are alive, oldest first.
pub(crate) fn all(t: &mut Thread) -> Vec<Handle> {
    t.stop_the_world(|t, world| {
        let objects = world.threads().filter_map(|thread| world.object_of(t, thread));
        objects.filter(|&thread| THREAD_STATUS.get(thread) != 0).map(|thread| t.handle(thread)).collect()
    })
}

fn bind(t: &Thread, thread: Option<Obj<'_>>) {
    if let Some(thread) = thread {
        STATE.set(thread, std::ptr::from_ref::<ThreadState>(t).expose_provenance() as u64);
    }
    t.set_object(thread);
}

fn count_in(thread: Obj<'_>) {
    THREAD_STATUS.set(thread, status::RUNNABLE);
    let census = &mut *CENSUS.lock();
    *if THREAD_DAEMON.get(thread) { &mut census.daemons } else { &mut census.users } += 1;
    census.started += 1;
    census.peak = census.peak.max(census.live());
}

/// Makes the first two thread groups, and makes the calling thread `main`.
pub(crate) fn adopt_main(t: &mut Thread) -> JResult<()> {
    static NEW_SYSTEM_GROUP: KnownMethod = KnownMethod::new(GROUP, "<init>", "()V");
    static NEW_GROUP: KnownMethod =
        KnownMethod::new(GROUP, "<init>", "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V");

    let system = NEW_SYSTEM_GROUP.construct(t, &[])?;
    let name = t.new_string("main")?;
    let main = NEW_GROUP.construct(t, &[Value::NULL, system.into(), name.into()])?;
    GROUPS.get_or_init(|| Groups { system: Root::strong(system.get(t)), main: Root::strong(main.get(t)) });
    // `System.initPhase1` adds this thread to its group.
    count_in(make_current(t, Some("main"), Some(main))?.get(t));
    Ok(())
}

/// The constructor takes its defaults from the current thread, so the object is that before it is constructed.
fn make_current(t: &mut Thread, name: Option<&str>, group: Option<Handle>) -> JResult<Handle> {
    let class = THREAD_CLASS.get(t)?;
    let thread = t.new_instance(class)?;
    let name = name.map(|name| t.new_string(name)).transpose()?;
    THREAD_PRIORITY.set(thread.get(t), NORMAL_PRIORITY);
    bind(t, Some(thread.get(t)));
    let constructor = if name.is_some() { &NEW_NAMED } else { &NEW_UNNAMED };
    constructor.call(t, &[thread.into(), group.into(), name.into()]).inspect_err(|_| unbind(t, thread))?;
    Ok(thread)
}

fn unbind(t: &mut Thread, thread: Handle) {
    STATE.set(thread.get(t), 0);
    bind(t, None);
    let batch = {
        let mut retired = RETIRED.lock();
        retired.push(t.state());
        (retired.len() >= RETIRED_BATCH).then(|| std::mem::take(&mut *retired))
    };
    if batch.is_some() {
        t.stop_the_world(|_, _| ());
    }
}

/// Gives a `java.lang.Thread` to a thread that Java code did not start. Its group is `main` unless one is given.
pub(crate) fn adopt(t: &mut Thread, name: Option<&str>, group: Option<Handle>, is_daemon: bool) -> JResult<()> {
    t.scope(|t| {
        let group = group.or_else(|| GROUPS.get()?.main.handle(t));
        let thread = make_current(t, name, group)?;
        THREAD_DAEMON.set(thread.get(t), is_daemon);
        release::add_to_its_group(t, thread).inspect_err(|_| unbind(t, thread))?;
        count_in(thread.get(t));
        Ok(())
    })
}

/// `Thread.start0`
pub(crate) fn start(t: &mut Thread, thread: Handle) -> JResult<()> {
    spawn(t, thread, |t, thread| RUN.call(t, &[thread.into()]).map(drop))
}

/// Starts a daemon of the VM's own, in the system group.
pub(crate) fn start_service(t: &mut Thread, name: &str, body: impl Body) -> JResult<()> {
    let group = GROUPS.get().and_then(|groups| groups.system.handle(t));
    let name = t.new_string(name)?;
    let thread = NEW_NAMED.construct(t, &[group.into(), name.into()])?;
    THREAD_DAEMON.set(thread.get(t), true);
    THREAD_PRIORITY.set(thread.get(t), SERVICE_PRIORITY);
    release::add_to_its_group(t, thread)?;
    spawn(t, thread, body)
}

/// Returns once the new thread is alive, so that no interrupt or unpark that follows can miss it.
fn spawn(t: &mut Thread, thread: Handle, body: impl Body) -> JResult<()> {
    let object = thread.get(t);
    let wanted_bytes = usize::try_from(THREAD_STACK_SIZE.get(object)).ok().filter(|&bytes| bytes > 0);
    let builder = std::thread::Builder::new()
        .name(name_of(object).replace('\0', " "))
        .stack_size(Thread::os_stack_bytes(wanted_bytes.unwrap_or(vm().default_stack_bytes)));
    let root = Root::strong(object);
    let (tell_alive, alive) = mpsc::sync_channel::<()>(0);
    let run = move || {
        let mut t = Thread::attach();
        let thread = root.handle(&t).expect("the root is strong");
        bind(&t, Some(thread.get(&t)));
        count_in(thread.get(&t));
        drop((root, tell_alive));
        // An exception stays pending for `finish`.
        _ = t.scope(|t| body(t, thread));
        finish(&mut t);
        t.detach();
    };
    match builder.spawn(run) {
        Ok(_) => {
            // Nothing is ever sent; the wait ends when the sender is dropped.
            _ = t.blocking(|| alive.recv());
            Ok(())
        }
        Err(_) => Err(t.throw(
            "java/lang/OutOfMemoryError",
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        )),
    }
}

/// Ends the current thread's `java.lang.Thread`; a pending exception goes to its uncaught exception handler.
pub(crate) fn finish(t: &mut Thread) {
    t.scope(|t| {
        let exception = t.take_exception();
        let Some(thread) = t.handle_of(t.object()) else { return };
        if let Some(exception) = exception.filter(|_| release::is_in_a_group(thread.get(t)))
            && let Err(thrown) = DISPATCH_UNCAUGHT.call(t, &[thread.into(), exception.into()])
        {
            let (class, name) = (t.catch(thrown).class(t), name_of(thread.get(t)));
            let text = format!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"\n");
            _ = t.blocking(|| std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes()));
        }
        _ = EXIT.call(t, &[thread.into()]).map_err(|thrown| t.catch(thrown));
        {
            let census = &mut *CENSUS.lock();
            *if THREAD_DAEMON.get(thread.get(t)) { &mut census.daemons } else { &mut census.users } -= 1;
        }
        t.synchronized(thread, |t| {
            THREAD_STATUS.set(thread.get(t), status::TERMINATED);
            unbind(t, thread);
            t.notify(thread, true).expect("the lock is held");
        });
        USER_ENDED.notify_all();
    });
}

/// Waits until no more than `count` threads are left that are not daemons.
pub(crate) fn wait_for_users(t: &mut Thread, count: usize) {
    t.blocking(|| USER_ENDED.wait_while(&mut CENSUS.lock(), |census| census.users > count));
}
