//! `java.lang.Thread`.

use std::ffi::CString;

use rung_runtime::stack::JavaFrame;
use rung_runtime::{Arguments, Handle, JResult, KnownClass, Thread, Value};

use super::object::timeout;
use super::{NO_OP, Natives};
use crate::reflect;
use crate::threads::{self, THREAD_CLASS};

pub(super) static NATIVES: Natives = &[(
    "java/lang/Thread",
    &[
        ("registerNatives", NO_OP),
        ("start0", |t, args| threads::start(t, args.this()).map(Value::from)),
        ("yield", |t, _| Ok(Value::from(t.blocking(std::thread::yield_now)))),
        ("sleep", sleep),
        ("holdsLock", |t, args| args.non_null(t, 0).map(|object| t.holds_lock(object.get(t)).into())),
        ("interrupt0", interrupt),
        // Only Windows has such an event.
        ("clearInterruptEvent", NO_OP),
        // Linux lets only privileged processes raise a priority, so all threads have the same.
        ("setPriority0", NO_OP),
        ("setNativeName", set_native_name),
        ("getThreads", get_threads),
        ("dumpThreads", dump_threads),
        ("stop0", stop),
        ("suspend0", |t, _| Err(t.throw(UNSUPPORTED, "Rung does not support Thread.suspend"))),
        // No thread is ever suspended.
        ("resume0", NO_OP),
    ],
)];

const UNSUPPORTED: &str = "java/lang/UnsupportedOperationException";

fn is_current(t: &Thread, thread: Handle) -> bool {
    t.object() == Some(thread.get(t))
}

fn sleep(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let duration = timeout(t, args.long(0))?;
    if duration.is_zero() {
        t.blocking(std::thread::yield_now);
    }
    t.sleep(duration).map(Value::from)
}

fn interrupt(t: &mut Thread, args: Arguments) -> JResult<Value> {
    if let Some(thread) = threads::state_of(args.this().get(t)) {
        thread.interrupt();
    }
    Ok(Value::Void)
}

fn set_native_name(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let name = CString::new(args.non_null(t, 1)?.get(t).string_lossy());
    if let (true, Ok(name)) = (is_current(t, args.this()), name) {
        // SAFETY: the name ends in a NUL; the kernel keeps its first 15 bytes.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
    Ok(Value::Void)
}

pub(crate) fn get_threads(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let (class, all) = (THREAD_CLASS.get(t)?, threads::all(t));
    t.new_object_array(class, all, |_, thread| Ok(Some(thread))).map(Value::from)
}

/// A thread that is not alive has a null trace.
fn dump_threads(t: &mut Thread, args: Arguments) -> JResult<Value> {
    static TRACE: KnownClass = KnownClass::new("[Ljava/lang/StackTraceElement;");
    let threads = args.non_null(t, 0)?;
    let traces: Vec<Option<Vec<JavaFrame>>> = t.stop_the_world(|t, world| {
        let threads = threads.get(t);
        let states = (0..threads.array_length()).map(|index| threads.element(index).and_then(threads::state_of));
        states.map(|state| Some(world.frames_of(state?).filter(|frame| !frame.method.is_hidden()).collect())).collect()
    });
    let class = TRACE.get(t)?;
    let to_java = |t: &mut Thread, trace: Option<Vec<_>>| trace.map(|it| reflect::new_stack_trace(t, &it)).transpose();
    t.new_object_array(class, traces, to_java).map(Value::from)
}

fn stop(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let exception = args.non_null(t, 1)?;
    if is_current(t, args.this()) {
        Err(t.throw_object(exception))
    } else if threads::state_of(args.this().get(t)).is_some() {
        Err(t.throw(UNSUPPORTED, "Rung does not support Thread.stop on another thread"))
    } else {
        Ok(Value::Void)
    }
}
