//! `java.lang.Thread`.

use std::ffi::CString;

use hashbrown::{HashMap, HashSet};
use rung_runtime::{Arguments, Handle, JResult, KnownClass, Thread, ThreadState, Value};

use super::object::timeout;
use super::{NO_OP, Natives};
use crate::reflect;
use crate::threads::{self, THREAD_CLASS, THREAD_ID, snapshot};

pub(super) static NATIVES: Natives = &[(
    "java/lang/Thread",
    &[
        ("registerNatives", NO_OP),
        ("start0", |t, args| threads::start(t, args.this()).map(Value::from)),
        ("yield", yield_now),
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
        ("suspend0", suspend),
        ("resume0", resume),
    ],
)];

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
    let count = threads.get(t).array_length();
    let id_at = |index| threads.get(t).element(index).map(|thread| THREAD_ID.get(thread));
    let ids: Vec<Option<i64>> = (0..count).map(id_at).collect();
    let wanted: HashSet<i64> = ids.iter().flatten().copied().collect();
    let all = snapshot::take(t, usize::MAX, |thread| wanted.contains(&THREAD_ID.get(thread)));
    let by_id: HashMap<_, _> = all.iter().map(|it| (THREAD_ID.get(it.thread.get(t)), &it.frames)).collect();
    let class = TRACE.get(t)?;
    let trace_of = |t: &mut Thread, id: Option<i64>| {
        id.and_then(|id| by_id.get(&id)).map(|frames| reflect::new_stack_trace(t, frames)).transpose()
    };
    t.new_object_array(class, ids, trace_of).map(Value::from)
}

fn stop(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let exception = args.non_null(t, 1)?;
    t.stop_the_world(|t, world| {
        if let Some(thread) = threads::state_of(args.this().get(t)) {
            world.send_exception(thread, exception.get(t));
        }
    });
    Ok(Value::Void)
}

fn suspend(t: &mut Thread, args: Arguments) -> JResult<Value> {
    t.stop_the_world(|t, world| threads::state_of(args.this().get(t)).into_iter().for_each(|it| world.suspend(it)));
    Ok(Value::Void)
}

fn resume(t: &mut Thread, args: Arguments) -> JResult<Value> {
    threads::state_of(args.this().get(t)).into_iter().for_each(ThreadState::resume_suspended);
    Ok(Value::Void)
}

fn yield_now(t: &mut Thread, _: Arguments) -> JResult<Value> {
    t.blocking(std::thread::yield_now);
    Ok(Value::Void)
}
