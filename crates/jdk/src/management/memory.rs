//! Memory pools and their usage. No pool supports thresholds.

use std::sync::OnceLock;

use rung_abi::memory_map::{CODE_CACHE, METADATA};
use rung_events::{GcKind, Topic};
use rung_runtime::{Arguments, Handle, JResult, KnownClass, KnownField, KnownMethod, Reference, Root, Thread};
use rung_runtime::{SpaceUsage, Usage, Value, vm};

use super::{collectors, keep_logging};
use crate::natives::{NO_OP, Natives};

const POOL: &str = "sun/management/MemoryPoolImpl";
const UNDEFINED: i64 = -1;

pub(crate) const NATIVES: Natives = &[
    (
        "sun/management/MemoryImpl",
        &[
            ("getMemoryPools0", |t, _| pool_beans(t, |_| true).map(Value::from)),
            ("getMemoryManagers0", |t, _| collectors::manager_beans(t, |_| true).map(Value::from)),
            ("getMemoryUsage0", total_usage),
            ("setVerboseGC", |t, args| keep_logging(t, args, args.boolean(1), vm().events.wants(Topic::Gc))),
        ],
    ),
    (
        POOL,
        &[
            ("getUsage0", usage),
            ("getPeakUsage0", peak_usage),
            ("getCollectionUsage0", collection_usage),
            ("resetPeakUsage0", reset_peak),
            ("getMemoryManagers0", managers),
            // Java code sets thresholds only on pools that support them, and a sensor without one never fires.
            ("setPoolUsageSensor", NO_OP),
            ("setPoolCollectionSensor", NO_OP),
        ],
    ),
];

/// The first three are in the order of [`rung_runtime::Vm::heap_peaks`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Eden,
    Survivor,
    Old,
    Metadata,
    Code,
}

impl Pool {
    pub const ALL: [Self; 5] = [Self::Eden, Self::Survivor, Self::Old, Self::Metadata, Self::Code];

    /// Monitoring tools recognize pools by these names.
    fn name(self) -> &'static str {
        ["Eden Space", "Survivor Space", "Tenured Gen", "Metaspace", "CodeCache"][self as usize]
    }

    pub fn is_heap(self) -> bool {
        matches!(self, Self::Eden | Self::Survivor | Self::Old)
    }

    fn of(t: &Thread, bean: Handle) -> Self {
        static NAME: KnownField<Reference> = KnownField::new(POOL, "name");
        let name = NAME.get(bean.get(t)).map(|name| name.string_lossy());
        Self::ALL.into_iter().find(|pool| Some(pool.name()) == name.as_deref()).expect("only the VM makes these beans")
    }

    fn space(self, heap: Usage) -> SpaceUsage {
        let exactly = |used| SpaceUsage { used, committed: used };
        match self {
            Self::Eden => heap.eden,
            Self::Survivor => heap.survivor,
            Self::Old => heap.old,
            Self::Metadata => exactly(vm().metadata_bytes()),
            Self::Code => exactly(vm().code.used_bytes()),
        }
    }

    /// The young spaces have no limits of their own.
    fn max_bytes(self) -> Option<usize> {
        match self {
            Self::Eden | Self::Survivor => None,
            Self::Old => Some(vm().heap.max_bytes()),
            Self::Metadata => Some(METADATA.len()),
            Self::Code => Some(CODE_CACHE.len()),
        }
    }

    /// A `MemoryUsage`.
    pub fn usage(self, t: &mut Thread, heap: Usage) -> JResult<Handle> {
        new_usage(t, self.space(heap), self.max_bytes())
    }
}

fn new_usage(t: &mut Thread, space: SpaceUsage, max: Option<usize>) -> JResult<Handle> {
    static NEW: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
    let committed = space.committed.min(max.unwrap_or(usize::MAX)).max(space.used);
    let max = max.map_or(UNDEFINED, |max| max.max(committed) as i64);
    NEW.construct(t, &[UNDEFINED, space.used as i64, committed as i64, max].map(Value::Long))
}

/// The one bean in `slot`, which `make` makes when it is first asked for.
pub(super) fn bean(
    t: &mut Thread,
    slot: &OnceLock<Root>,
    make: impl FnOnce(&mut Thread) -> JResult<Handle>,
) -> JResult<Option<Handle>> {
    if slot.get().is_none() {
        let bean = make(t)?;
        slot.get_or_init(|| Root::strong(bean.get(t)));
    }
    Ok(slot.get().and_then(|root| root.handle(t)))
}

pub(super) fn pool_beans(t: &mut Thread, is_wanted: impl Fn(&Pool) -> bool) -> JResult<Handle> {
    static INTERFACE: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
    static NEW: KnownMethod = KnownMethod::new(POOL, "<init>", "(Ljava/lang/String;ZJJ)V");
    static BEANS: [OnceLock<Root>; Pool::ALL.len()] = [const { OnceLock::new() }; _];

    let (interface, pools) = (INTERFACE.get(t)?, Pool::ALL.into_iter().filter(is_wanted).collect::<Vec<_>>());
    t.new_object_array(interface, pools, |t, pool| {
        bean(t, &BEANS[pool as usize], |t| {
            let name = t.new_string(pool.name())?;
            NEW.construct(t, &[name.into(), pool.is_heap().into(), UNDEFINED.into(), UNDEFINED.into()])
        })
    })
}

fn total_usage(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let (is_heap, heap) = (args.boolean(1), vm().heap.usage());
    let spaces = Pool::ALL.into_iter().filter(|pool| pool.is_heap() == is_heap).map(|pool| pool.space(heap));
    let (used, committed) = spaces.fold((0, 0), |sum, space| (sum.0 + space.used, sum.1 + space.committed));
    new_usage(t, SpaceUsage { used, committed }, is_heap.then(|| vm().heap.max_bytes())).map(Value::from)
}

fn usage(t: &mut Thread, args: Arguments) -> JResult<Value> {
    Pool::of(t, args.this()).usage(t, vm().heap.usage()).map(Value::from)
}

/// Outside the heap no peak is kept, so there it is the present usage.
fn peak_usage(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let pool = Pool::of(t, args.this());
    let now = pool.space(vm().heap.usage());
    let used = vm().heap_peaks().lock().get(pool as usize).map_or(now.used, |&peak| peak.max(now.used));
    new_usage(t, SpaceUsage { used, ..now }, pool.max_bytes()).map(Value::from)
}

fn reset_peak(t: &mut Thread, args: Arguments) -> JResult<Value> {
    if let Some(peak) = vm().heap_peaks().lock().get_mut(Pool::of(t, args.this()) as usize) {
        *peak = 0;
    }
    Ok(Value::Void)
}

/// The usage after the last collection of the pool; null outside the heap.
fn collection_usage(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let pool = Pool::of(t, args.this());
    let kinds = [GcKind::Young, GcKind::Full].into_iter().filter(|&kind| collectors::collects(kind, pool));
    let last = kinds.filter_map(|kind| vm().gc_totals(kind).last).max_by_key(|record| record.ended);
    let space = last.map_or(SpaceUsage { used: 0, committed: 0 }, |record| pool.space(record.after));
    pool.is_heap().then(|| new_usage(t, space, pool.max_bytes())).transpose().map(Value::from)
}

fn managers(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let pool = Pool::of(t, args.this());
    collectors::manager_beans(t, |manager| manager.manages(pool)).map(Value::from)
}
