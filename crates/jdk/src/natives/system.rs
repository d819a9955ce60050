//! The process and the machine: clocks, memory, halting, counters and the JDK's image.

use std::num::NonZero;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use rung_events::GcKind;
pub(crate) use rung_routines::clocks::{current_time_millis, nano_time, read_clock};
use rung_runtime::{Arguments, JResult, KnownMethod, Thread, Value, vm};

use super::array_copy::array_copy;
use super::{NO_OP, Native, Natives, new_string_array};
use crate::management;
use crate::options::options;
use crate::release::new_direct_buffer;

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const FALSE: Native = |_, _| Ok(false.into());
const TRUE: Native = |_, _| Ok(true.into());

pub(super) static NATIVES: Natives = &[
    ("java/lang/System", &[("registerNatives", NO_OP), ("arraycopy", array_copy)]),
    (
        "java/lang/Runtime",
        &[
            ("availableProcessors", |_, _| Ok(processors().into())),
            ("freeMemory", |_, _| Ok(size(vm().heap.committed_bytes().saturating_sub(vm().heap.used_bytes())))),
            ("totalMemory", |_, _| Ok(size(vm().heap.committed_bytes()))),
            ("maxMemory", |_, _| Ok(size(vm().heap.max_bytes()))),
            ("gc", collect_garbage),
        ],
    ),
    ("java/lang/Shutdown", &[("beforeHalt", NO_OP), ("halt0", |t, args| t.exit(args.int(0)))]),
    (
        "jdk/internal/misc/VM",
        &[
            ("initialize", NO_OP),
            ("getNanoTimeAdjustment", nano_time_adjustment),
            ("getRuntimeArguments", |t, _| new_string_array(t, &options().vm_arguments).map(Value::from)),
        ],
    ),
    // There is no archive of classes, and none is being written.
    (
        "jdk/internal/misc/CDS",
        &[
            ("isDumpingClassList0", FALSE),
            ("isDumpingArchive0", FALSE),
            ("isSharingEnabled0", FALSE),
            ("initializeFromArchive", NO_OP),
            ("getRandomSeedForDumping", |_, _| Ok(Value::Long(0))),
        ],
    ),
    (
        "jdk/internal/perf/Perf",
        &[
            ("registerNatives", NO_OP),
            // Java code takes this to mean that the VM shares no counters.
            ("attach", |t, _| Err(t.throw("java/lang/IllegalArgumentException", "Rung has no shared counters"))),
            ("createLong", create_counter),
            ("highResCounter", |_, _| Ok(nano_time().into())),
            ("highResFrequency", |_, _| Ok(NANOS_PER_SECOND.into())),
        ],
    ),
    ("jdk/internal/jimage/NativeImageBuffer", &[("getNativeMap", image_map)]),
    ("jdk/internal/platform/CgroupMetrics", &[("isUseContainerSupport", TRUE)]),
    (
        "jdk/internal/vm/VMSupport",
        &[
            ("getVMTemporaryDirectory", |t, _| t.new_string("/tmp").map(Value::from)),
            ("initAgentProperties", agent_properties),
        ],
    ),
    ("sun/rmi/transport/GC", &[("maxObjectInspectionAge", millis_since_full_collection)]),
    // -1 says that the compiler has no vector instructions, so the Vector API runs its Java code.
    (
        "jdk/internal/vm/vector/VectorSupport",
        &[("registerNatives", |_, _| Ok(Value::Int(0))), ("getMaxLaneCount", |_, _| Ok(Value::Int(-1)))],
    ),
    ("java/util/concurrent/atomic/AtomicLong", &[("VMSupportsCS8", TRUE)]),
];

fn size(bytes: usize) -> Value {
    Value::Long(bytes as i64)
}

/// Respects the affinity mask and a container's quota.
pub(crate) fn processors() -> i32 {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get)) as i32
}

/// The nanoseconds since a given second of the epoch; -1 if that is 2^32 seconds away or more.
fn nano_time_adjustment(_: &mut Thread, args: Arguments) -> JResult<Value> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let seconds = (now.as_secs() as i64).checked_sub(args.long(0)).filter(|seconds| seconds.unsigned_abs() < 1 << 32);
    Ok(seconds.map_or(-1, |seconds| seconds * NANOS_PER_SECOND + i64::from(now.subsec_nanos())).into())
}

/// Agents read the command line from these.
fn agent_properties(t: &mut Thread, args: Arguments) -> JResult<Value> {
    static PUT: KnownMethod = KnownMethod::new(
        "java/util/Properties",
        "setProperty",
        "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;",
    );
    let command = options().properties.iter().rfind(|(name, _)| name == "sun.java.command").map_or("", |it| &it.1);
    for (name, value) in [("sun.java.command", command), ("sun.jvm.args", &options().vm_arguments.join(" "))] {
        let arguments = [args.object(0).into(), t.new_string(name)?.into(), t.new_string(value)?.into()];
        PUT.call(t, &arguments)?;
    }
    Ok(args.object(0).into())
}

/// RMI asks for a collection when this grows too large.
fn millis_since_full_collection(_: &mut Thread, _: Arguments) -> JResult<Value> {
    let last = vm().gc_totals(GcKind::Full).last.map_or(management::start().instant, |record| record.ended);
    Ok(Value::Long(last.elapsed().as_millis() as i64))
}

/// The counters live in the process's own memory, where no monitoring tool sees them.
fn create_counter(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let counter = Box::into_raw(Box::new(args.long(4)));
    new_direct_buffer(t, counter.cast(), size_of::<i64>() as i32).map(Value::from)
}

/// Shares the VM's mapping of the JDK's image; for any other file, Java code makes its own.
fn image_map(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let (path, image) = (args.non_null(t, 0)?.get(t).string_lossy(), vm().image.bytes());
    let length = i32::try_from(image.len()).ok().filter(|_| Path::new(&path) == vm().java_home.join("lib/modules"));
    length.map(|length| new_direct_buffer(t, image.as_ptr(), length)).transpose().map(Value::from)
}

fn collect_garbage(t: &mut Thread, _: Arguments) -> JResult<Value> {
    t.collect_garbage();
    Ok(Value::Void)
}
