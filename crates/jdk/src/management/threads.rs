//! `ThreadMXBean`: states, locks, deadlocks, CPU time and allocation.

use hashbrown::{HashMap, HashSet};
use rung_runtime::{Arguments, BasicType, Handle, JResult, KnownClass, KnownMethod, Thread, ThreadState, Value};
use rung_runtime::{known, vm};

use super::long;
use crate::natives::{self, NO_OP, Natives, system};
use crate::reflect;
use crate::threads::snapshot::{self, SYNCHRONIZER, SYNCHRONIZER_OWNER, Snapshot};
use crate::threads::{CENSUS, THREAD_CLASS, THREAD_ID};

const INFO: &str = "java/lang/management/ThreadInfo";
/// What the beans report for a thread that is not alive, a time that is not measured and a depth that is not known.
const UNKNOWN: i64 = -1;
const SUSPENDED_FLAG: i32 = 0x10_0000;
const IN_NATIVE_FLAG: i32 = 0x40_0000;

pub(crate) const NATIVES: Natives = &[(
    "sun/management/ThreadImpl",
    &[
        ("getThreads", natives::thread::get_threads),
        ("getThreadInfo1", thread_infos),
        ("dumpThreads0", dump_threads),
        ("getThreadTotalCpuTime0", |t, args| Ok(measure_one(t, args, total_time))),
        ("getThreadTotalCpuTime1", |t, args| measure_many(t, args, total_time)),
        ("getThreadUserCpuTime0", |t, args| Ok(measure_one(t, args, user_time))),
        ("getThreadUserCpuTime1", |t, args| measure_many(t, args, user_time)),
        ("getThreadAllocatedMemory0", |t, args| Ok(measure_one(t, args, allocated))),
        ("getThreadAllocatedMemory1", |t, args| measure_many(t, args, allocated)),
        ("getTotalThreadAllocatedMemory", total_allocated),
        // Both are always measured; the Java side hides them while they are turned off.
        ("setThreadCpuTimeEnabled0", NO_OP),
        ("setThreadAllocatedMemoryEnabled0", NO_OP),
        ("findMonitorDeadlockedThreads0", |t, _| deadlocked(t, false)),
        ("findDeadlockedThreads0", |t, _| deadlocked(t, true)),
        ("resetPeakThreadCount0", reset_peak),
    ],
)];

/// A figure of a thread that stands still, which is also given the bytes that it has allocated.
type Measure = fn(&ThreadState, usize) -> Option<i64>;

fn allocated(_: &ThreadState, bytes: usize) -> Option<i64> {
    Some(bytes as i64)
}

/// Linux names a thread's clocks by its inverted id, a per-thread bit (4) and the kind of time.
fn thread_clock(thread: &ThreadState, kind: i32) -> Option<i64> {
    system::read_clock(!thread.statistics.os_id << 3 | 4 | kind)
}

fn total_time(thread: &ThreadState, _: usize) -> Option<i64> {
    const SCHEDULED: i32 = 2;
    thread_clock(thread, SCHEDULED)
}

/// It is counted in ticks, and so may run ahead of the exact total.
fn user_time(thread: &ThreadState, bytes: usize) -> Option<i64> {
    const USER: i32 = 1;
    Some(thread_clock(thread, USER)?.min(total_time(thread, bytes)?))
}

fn measure_all(t: &mut Thread, ids: &[i64], measure: Measure) -> Vec<i64> {
    t.stop_the_world(|t, world| {
        let by_id = world.threads().filter_map(|state| Some((THREAD_ID.get(world.object_of(t, state)?), state)));
        let by_id: HashMap<_, _> = by_id.collect();
        let measure_id = |id| by_id.get(id).and_then(|state| measure(state, world.allocated_by(state)));
        ids.iter().map(|id| measure_id(id).unwrap_or(UNKNOWN)).collect()
    })
}

/// The id 0 stands for the current thread.
fn measure_one(t: &mut Thread, args: Arguments, measure: Measure) -> Value {
    match args.long(0) {
        0 => measure(t, t.allocated_bytes()).unwrap_or(UNKNOWN).into(),
        id => measure_all(t, &[id], measure)[0].into(),
    }
}

fn measure_many(t: &mut Thread, args: Arguments, measure: Measure) -> JResult<Value> {
    let (ids, results) = (args.non_null(t, 0)?.get(t).elements::<i64>().to_vec(), args.non_null(t, 1)?);
    let figures = measure_all(t, &ids, measure);
    results.get(t).set_elements(0, &figures);
    Ok(Value::Void)
}

fn total_allocated(t: &mut Thread, _: Arguments) -> JResult<Value> {
    Ok(t.stop_the_world(|_, world| {
        let live: usize = world.threads().map(|thread| world.allocated_by(thread)).sum();
        long(live as u64 + vm().statistics.bytes_of_ended_threads.get())
    }))
}

fn reset_peak(_: &mut Thread, _: Arguments) -> JResult<Value> {
    let mut census = CENSUS.lock();
    census.peak = census.live();
    Ok(Value::Void)
}

fn deadlocked(t: &mut Thread, with_synchronizers: bool) -> JResult<Value> {
    let (class, all) = (THREAD_CLASS.get(t)?, snapshot::take(t, 0, |_| true));
    let stuck = snapshot::deadlocks(t, &all, with_synchronizers).concat();
    let array = (!stuck.is_empty()).then(|| t.new_object_array(class, stuck, |_, it| Ok(Some(it.thread))));
    array.transpose().map(Value::from)
}

fn thread_infos(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let (infos, results) = (new_infos(t, args.object(0), args.int(1), false, false)?, args.non_null(t, 2)?);
    let (infos, results) = (infos.get(t), results.get(t));
    (0..infos.array_length()).for_each(|index| results.set_element(index, infos.element(index)));
    Ok(Value::Void)
}

fn dump_threads(t: &mut Thread, args: Arguments) -> JResult<Value> {
    new_infos(t, args.object(0), args.int(3), args.boolean(1), args.boolean(2)).map(Value::from)
}

/// A `ThreadInfo[]` for the ids, or for all threads if they are null. A negative depth is no limit.
fn new_infos(t: &mut Thread, ids: Option<Handle>, depth: i32, monitors: bool, synchronizers: bool) -> JResult<Handle> {
    static CLASS: KnownClass = KnownClass::new(INFO);
    let ids = ids.map(|ids| ids.get(t).elements::<i64>().to_vec());
    let wanted: Option<HashSet<i64>> = ids.as_ref().map(|ids| ids.iter().copied().collect());
    let mut owned: HashMap<i64, Vec<Handle>> = HashMap::new();
    for lock in SYNCHRONIZER.if_loaded().filter(|_| synchronizers).map_or(Vec::new(), |class| t.find_instances(class)) {
        if let Some(owner) = SYNCHRONIZER_OWNER.get(lock.get(t)) {
            owned.entry(THREAD_ID.get(owner)).or_default().push(lock);
        }
    }
    let depth = usize::try_from(depth).unwrap_or(usize::MAX);
    let all = snapshot::take(t, depth, |thread| wanted.as_ref().is_none_or(|ids| ids.contains(&THREAD_ID.get(thread))));
    let id_of = |snapshot: &Snapshot| THREAD_ID.get(snapshot.thread.get(t));
    let by_id: HashMap<i64, &Snapshot> = all.iter().map(|snapshot| (id_of(snapshot), snapshot)).collect();
    let ids = ids.unwrap_or_else(|| all.iter().map(id_of).collect());
    let class = CLASS.get(t)?;
    t.new_object_array(class, ids, |t, id| {
        let Some(snapshot) = by_id.get(&id) else { return Ok(None) };
        let held = if monitors { &*snapshot.held } else { &[] };
        new_info(t, snapshot, held, owned.get(&id).map_or(&[], Vec::as_slice)).map(Some)
    })
}

fn new_info(t: &mut Thread, snapshot: &Snapshot, monitors: &[Handle], synchronizers: &[Handle]) -> JResult<Handle> {
    static NEW: KnownMethod = KnownMethod::new(
        INFO,
        "<init>",
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
         [Ljava/lang/Object;[I[Ljava/lang/Object;)V",
    );
    let Snapshot { thread, state, status, frames, awaited, awaited_owner, .. } = snapshot;
    let is_in_native = *status == rung_runtime::thread::status::RUNNABLE
        && frames.first().is_some_and(|it| it.method.flags().is_native() && natives::built_in(it.method).is_none());
    let flags = if state.is_suspended() { SUSPENDED_FLAG } else { 0 } | if is_in_native { IN_NATIVE_FLAG } else { 0 };
    let object = known::OBJECT.get(t)?;
    let arguments = [
        (*thread).into(),
        (status | flags).into(),
        (*awaited).into(),
        (*awaited_owner).into(),
        long(state.statistics.times_blocked.get()),
        UNKNOWN.into(),
        long(state.statistics.times_waited.get()),
        UNKNOWN.into(),
        reflect::new_stack_trace(t, frames)?.into(),
        t.new_object_array(object, monitors, |_, &lock| Ok(Some(lock)))?.into(),
        // A lock stack does not say which frame took each lock.
        t.new_primitive_array(BasicType::Int, &vec![UNKNOWN as i32; monitors.len()])?.into(),
        t.new_object_array(object, synchronizers, |_, &lock| Ok(Some(lock)))?.into(),
    ];
    NEW.construct(t, &arguments)
}
