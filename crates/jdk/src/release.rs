//! What the VM knows of the class library's insides that later JDK releases change. This is release 17.

use rung_runtime::{Handle, JResult, KnownClass, KnownField, KnownMethod, Obj, Reference, Thread, Value};

pub const SPECIFICATION_VERSION: &str = "17";

const THREAD: &str = "java/lang/Thread";

/// From 21 on, these are in the thread's `holder`.
pub static THREAD_PRIORITY: KnownField<i32> = KnownField::new(THREAD, "priority");
pub static THREAD_DAEMON: KnownField<bool> = KnownField::new(THREAD, "daemon");
pub static THREAD_STACK_SIZE: KnownField<i64> = KnownField::new(THREAD, "stackSize");
static THREAD_GROUP: KnownField<Reference> = KnownField::new(THREAD, "group");
static ADD_TO_GROUP: KnownMethod = KnownMethod::new("java/lang/ThreadGroup", "add", "(Ljava/lang/Thread;)V");

/// Initialized once the main thread exists. `Finalizer` starts the two reference threads.
pub static BEFORE_PHASE_1: [KnownClass; 2] =
    [KnownClass::new("java/lang/reflect/Method"), KnownClass::new("java/lang/ref/Finalizer")];

/// Initialized while there is one thread, since threads that race to do it can deadlock.
pub static BEFORE_PHASE_2: [KnownClass; 3] = [
    KnownClass::new("java/lang/invoke/MethodHandle"),
    KnownClass::new("java/lang/invoke/MemberName"),
    KnownClass::new("java/lang/invoke/MethodHandleNatives"),
];

/// Wraps native memory; takes the address and the capacity, which becomes a `long` in 21.
static NEW_DIRECT_BUFFER: KnownMethod = KnownMethod::new("java/nio/DirectByteBuffer", "<init>", "(JI)V");

pub fn new_direct_buffer(t: &mut Thread, start: *const u8, capacity: i32) -> JResult<Handle> {
    NEW_DIRECT_BUFFER.construct(t, &[Value::Long(start.expose_provenance() as i64), capacity.into()])
}

/// Does for a thread that the VM made what `Thread.start` does for the others.
pub fn add_to_its_group(t: &mut Thread, thread: Handle) -> JResult<()> {
    let group = THREAD_GROUP.load(t, thread);
    ADD_TO_GROUP.call(t, &[group.into(), thread.into()]).map(drop)
}

/// Whether `Thread.exit` has yet to run.
pub fn is_in_a_group(thread: Obj<'_>) -> bool {
    THREAD_GROUP.get(thread).is_some()
}

/// The `public static void main(String[])` that `LauncherHelper` has checked; from 25 on there are other forms.
pub fn run_main(t: &mut Thread, class: &'static rung_runtime::Class, arguments: Handle) -> JResult<()> {
    class.initialize(t)?;
    match class.ancestors().find_map(|class| class.declared_method(b"main", b"([Ljava/lang/String;)V")) {
        Some(main) => t.call(main, &[arguments.into()]).map(drop),
        None => Err(t.throw("java/lang/NoSuchMethodError", format!("{class}.main"))),
    }
}
