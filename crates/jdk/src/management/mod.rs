//! The natives of `java.lang.management` and `com.sun.management`. Those that ask only the OS are the JDK's own.

mod collectors;
mod memory;
mod threads;

use std::sync::OnceLock;
use std::time::Instant;

use rung_runtime::{Arguments, JResult, KnownField, KnownMethod, Thread, Value, vm};

use crate::natives::{NO_OP, Native, Natives, new_string_array, system};
use crate::options::options;
use crate::threads::CENSUS;

pub(crate) use collectors::NATIVES as COLLECTOR_NATIVES;
pub(crate) use memory::NATIVES as MEMORY_NATIVES;
pub(crate) use threads::NATIVES as THREAD_NATIVES;

const VM_MANAGEMENT: &str = "sun/management/VMManagementImpl";
const FLAG: &str = "com/sun/management/internal/Flag";

/// For HotSpot's own counters and tools.
const UNSUPPORTED: Native =
    |t, args| Err(t.throw("java/lang/UnsupportedOperationException", format!("Rung does not support {}", args.method)));

pub(crate) const NATIVES: Natives = &[
    (
        VM_MANAGEMENT,
        &[
            ("initOptionalSupportFields", declare_support),
            ("isThreadContentionMonitoringEnabled", |_, _| Ok(false.into())),
            ("isThreadCpuTimeEnabled", |_, _| Ok(true.into())),
            ("isThreadAllocatedMemoryEnabled", |_, _| Ok(true.into())),
            ("getTotalClassCount", |_, _| Ok(long(vm().statistics.classes_loaded.get()))),
            ("getUnloadedClassCount", |_, _| Ok(long(vm().statistics.classes_unloaded.get()))),
            ("getVerboseClass", |_, _| Ok(false.into())),
            ("getVerboseGC", |_, _| Ok(vm().events.wants(rung_events::Topic::Gc).into())),
            ("getProcessId", |_, _| Ok(Value::Int(std::process::id() as i32))),
            ("getVmArguments0", |t, _| new_string_array(t, &options().vm_arguments).map(Value::from)),
            ("getStartupTime", |_, _| Ok(start().epoch_millis.into())),
            ("getUptime0", |_, _| Ok(uptime_millis(Instant::now()).into())),
            ("getTotalCompileTime", |_, _| Ok(long(vm().statistics.compile_nanos.get() / 1_000_000))),
            ("getTotalThreadCount", |_, _| Ok(long(CENSUS.lock().started as u64))),
            ("getLiveThreadCount", |_, _| Ok(Value::Int(CENSUS.lock().live() as i32))),
            ("getPeakThreadCount", |_, _| Ok(Value::Int(CENSUS.lock().peak as i32))),
            ("getDaemonThreadCount", |_, _| Ok(Value::Int(CENSUS.lock().daemons as i32))),
            ("getSafepointCount", UNSUPPORTED),
            ("getTotalSafepointTime", UNSUPPORTED),
            ("getSafepointSyncTime", UNSUPPORTED),
            ("getTotalApplicationNonStoppedTime", UNSUPPORTED),
            ("getLoadedClassSize", UNSUPPORTED),
            ("getUnloadedClassSize", UNSUPPORTED),
            ("getClassLoadingTime", UNSUPPORTED),
            ("getMethodDataSize", UNSUPPORTED),
            ("getInitializedClassCount", UNSUPPORTED),
            ("getClassInitializationTime", UNSUPPORTED),
            ("getClassVerificationTime", UNSUPPORTED),
        ],
    ),
    (
        "sun/management/ClassLoadingImpl",
        &[("setVerboseClass", |t, args| keep_logging(t, args, args.boolean(0), false))],
    ),
    (
        "sun/management/HotspotThread",
        &[("getInternalThreadCount", UNSUPPORTED), ("getInternalThreadTimes0", UNSUPPORTED)],
    ),
    ("com/sun/management/internal/HotSpotDiagnostic", &[("dumpHeap0", UNSUPPORTED)]),
    (
        FLAG,
        &[
            ("initialize", NO_OP),
            ("getAllFlagNames", |t, _| new_string_array(t, &flags().map(|(name, _)| name)).map(Value::from)),
            ("getInternalFlagCount", |_, _| Ok(Value::Int(flags().len() as i32))),
            ("getFlags", get_flags),
        ],
    ),
];

fn long(value: u64) -> Value {
    Value::Long(value as i64)
}

pub(crate) struct Start {
    pub instant: Instant,
    epoch_millis: i64,
}

/// When the VM started, which is when this was first called.
pub(crate) fn start() -> &'static Start {
    static START: OnceLock<Start> = OnceLock::new();
    START.get_or_init(|| Start { instant: Instant::now(), epoch_millis: system::current_time_millis() })
}

fn uptime_millis(at: Instant) -> i64 {
    at.saturating_duration_since(start().instant).as_millis() as i64
}

/// Logs are chosen at start-up, so only a request that changes nothing can be met.
fn keep_logging(t: &mut Thread, args: Arguments, wanted: bool, actual: bool) -> JResult<Value> {
    if wanted == actual { Ok(Value::Void) } else { UNSUPPORTED(t, args) }
}

/// Contention times and diagnostic commands stay unsupported.
fn declare_support(t: &mut Thread, args: Arguments) -> JResult<Value> {
    static SUPPORTED: [KnownField<bool>; 7] = [
        KnownField::new(VM_MANAGEMENT, "compTimeMonitoringSupport"),
        KnownField::new(VM_MANAGEMENT, "currentThreadCpuTimeSupport"),
        KnownField::new(VM_MANAGEMENT, "otherThreadCpuTimeSupport"),
        KnownField::new(VM_MANAGEMENT, "objectMonitorUsageSupport"),
        KnownField::new(VM_MANAGEMENT, "synchronizerUsageSupport"),
        KnownField::new(VM_MANAGEMENT, "threadAllocatedMemorySupport"),
        KnownField::new(VM_MANAGEMENT, "gcNotificationSupport"),
    ];
    SUPPORTED.iter().for_each(|field| field.set(args.method.class().mirror(t), true));
    Ok(Value::Void)
}

/// The HotSpot flags that are true of Rung too, and that libraries read to size objects and caches. None is writable.
fn flags() -> [(&'static str, String); 5] {
    [
        ("UseCompressedOops", true.to_string()),
        ("UseCompressedClassPointers", true.to_string()),
        ("CompactStrings", true.to_string()),
        ("ObjectAlignmentInBytes", rung_abi::object::OBJECT_ALIGNMENT.to_string()),
        ("MaxHeapSize", vm().heap.max_bytes().to_string()),
    ]
}

/// Fills an array with the named flags, or with all if the names are null; an unknown name leaves a null.
fn get_flags(t: &mut Thread, args: Arguments) -> JResult<Value> {
    const ORIGIN: &str = "com/sun/management/VMOption$Origin";
    static ORIGIN_OF: KnownMethod =
        KnownMethod::new(ORIGIN, "valueOf", "(Ljava/lang/String;)Lcom/sun/management/VMOption$Origin;");
    static NEW_FLAG: KnownMethod = KnownMethod::new(
        FLAG,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
    );

    let (all, results, mut found) = (flags(), args.non_null(t, 1)?, 0);
    let origin = t.new_string("ERGONOMIC").and_then(|name| ORIGIN_OF.call(t, &[name.into()]))?;
    for index in 0..results.get(t).array_length() {
        let flag = match args.object(0).map(|names| names.get(t).element(index)) {
            None => all.get(index),
            Some(name) => name.and_then(|name| all.iter().find(|flag| flag.0 == name.string_lossy())),
        };
        let Some((name, value)) = flag else { continue };
        let (name, value) = (t.new_string(name)?, t.new_string(value)?);
        let flag = NEW_FLAG.construct(t, &[name.into(), value.into(), false.into(), true.into(), origin])?;
        results.get(t).set_element(index, Some(flag.get(t)));
        found += 1;
    }
    Ok(Value::Int(found))
}

/// `jmm.h`'s function table. The libraries ask it for its version when they load; all its other users are built in.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> Option<&'static [extern "C" fn() -> i32; 48]> {
    const VERSION: i32 = 0x2003_0000;
    const GET_VERSION_SLOT: usize = 2;
    extern "C" fn get_version() -> i32 {
        VERSION
    }
    extern "C" fn refuse() -> i32 {
        vm().fatal("a native library called into the management interface, which Rung does not provide")
    }
    static FUNCTIONS: [extern "C" fn() -> i32; 48] = {
        let mut functions = [refuse as extern "C" fn() -> i32; 48];
        functions[GET_VERSION_SLOT] = get_version;
        functions
    };
    (version == VERSION).then_some(&FUNCTIONS)
}
