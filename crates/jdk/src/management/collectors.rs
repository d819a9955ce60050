//! Memory managers: the two collectors with their records and notifications, and one for all outside the heap.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rung_events::{GcCause, GcKind};
use rung_runtime::{Arguments, Handle, JResult, KnownClass, KnownField, KnownMethod, Reference, Root, Thread};
use rung_runtime::{Usage, Value, vm};

use super::memory::{Pool, bean, pool_beans};
use super::{long, uptime_millis};
use crate::natives::{NO_OP, Natives, system};
use crate::threads;

const MANAGER: &str = "sun/management/MemoryManagerImpl";
const COLLECTOR: &str = "sun/management/GarbageCollectorImpl";
const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

pub(crate) const NATIVES: Natives = &[
    (MANAGER, &[("getMemoryPools0", pools)]),
    (
        COLLECTOR,
        &[
            ("getCollectionCount", |t, args| Ok(long(vm().gc_totals(kind_of(t, args.this())).count))),
            ("getCollectionTime", |t, args| Ok(long(vm().gc_totals(kind_of(t, args.this())).pause.as_millis() as u64))),
        ],
    ),
    (EXTENDED, &[("setNotificationEnabled", start_notifier)]),
    (
        "com/sun/management/internal/GcInfoBuilder",
        &[
            // There are no attributes beyond the standard ones.
            ("getNumGcExtAttributes", |_, _| Ok(Value::Int(0))),
            ("fillGcAttributeInfo", NO_OP),
            ("getLastGcInfo0", last_info),
        ],
    ),
];

#[derive(Clone, Copy)]
pub(super) struct Manager {
    name: &'static str,
    kind: Option<GcKind>,
}

const MANAGERS: [Manager; 3] = [
    Manager { name: "Rung Young Generation", kind: Some(GcKind::Young) },
    Manager { name: "Rung Old Generation", kind: Some(GcKind::Full) },
    Manager { name: "Rung Metadata and Code", kind: None },
];

static BEANS: [OnceLock<Root>; MANAGERS.len()] = [const { OnceLock::new() }; _];

pub(super) fn collects(kind: GcKind, pool: Pool) -> bool {
    pool.is_heap() && (kind == GcKind::Full || pool != Pool::Old)
}

impl Manager {
    pub fn manages(self, pool: Pool) -> bool {
        self.kind.map_or(!pool.is_heap(), |kind| collects(kind, pool))
    }

    fn of(t: &Thread, bean: Handle) -> Self {
        static NAME: KnownField<Reference> = KnownField::new(MANAGER, "name");
        let name = NAME.get(bean.get(t)).map(|name| name.string_lossy());
        MANAGERS.into_iter().find(|it| Some(it.name) == name.as_deref()).expect("only the VM makes these beans")
    }

    /// The extended collector is in `jdk.management`, which a program may leave out.
    fn new_bean(self, t: &mut Thread) -> JResult<Handle> {
        static NEW_MANAGER: KnownMethod = KnownMethod::new(MANAGER, "<init>", "(Ljava/lang/String;)V");
        static NEW_COLLECTOR: KnownMethod = KnownMethod::new(COLLECTOR, "<init>", "(Ljava/lang/String;)V");
        static NEW_EXTENDED: KnownMethod = KnownMethod::new(EXTENDED, "<init>", "(Ljava/lang/String;)V");
        let constructor = match self.kind {
            None => &NEW_MANAGER,
            Some(_) if vm().boot_loader.try_load(t, EXTENDED.as_bytes())?.is_some() => &NEW_EXTENDED,
            Some(_) => &NEW_COLLECTOR,
        };
        let name = t.new_string(self.name)?;
        constructor.construct(t, &[name.into()])
    }
}

fn kind_of(t: &Thread, collector: Handle) -> GcKind {
    Manager::of(t, collector).kind.expect("the bean is a collector's")
}

pub(super) fn manager_beans(t: &mut Thread, is_wanted: impl Fn(Manager) -> bool) -> JResult<Handle> {
    static INTERFACE: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
    let interface = INTERFACE.get(t)?;
    let wanted: Vec<_> = MANAGERS.into_iter().zip(&BEANS).filter(|&(manager, _)| is_wanted(manager)).collect();
    t.new_object_array(interface, wanted, |t, (manager, slot)| bean(t, slot, |t| manager.new_bean(t)))
}

fn pools(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let manager = Manager::of(t, args.this());
    pool_beans(t, |&pool| manager.manages(pool)).map(Value::from)
}

fn all_usages(t: &mut Thread, heap: Usage) -> JResult<Value> {
    static CLASS: KnownClass = KnownClass::new("java/lang/management/MemoryUsage");
    let class = CLASS.get(t)?;
    t.new_object_array(class, Pool::ALL, |t, pool| pool.usage(t, heap).map(Some)).map(Value::from)
}

fn last_info(t: &mut Thread, args: Arguments) -> JResult<Value> {
    static NEW: KnownMethod = KnownMethod::new(
        "com/sun/management/GcInfo",
        "<init>",
        "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
         [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
    );
    let collector = args.non_null(t, 1)?;
    let totals = vm().gc_totals(kind_of(t, collector));
    let Some(last) = totals.last else { return Ok(Value::NULL) };
    let [started, ended] = [last.ended - last.pause, last.ended].map(|at| Value::Long(uptime_millis(at)));
    let (before, after) = (all_usages(t, last.before)?, all_usages(t, last.after)?);
    let arguments = [args.this().into(), long(totals.count), started, ended, before, after, args.object(3).into()];
    NEW.construct(t, &arguments).map(Value::from)
}

/// The thread starts with the first listener and stays; a bean without listeners drops what it is given.
fn start_notifier(t: &mut Thread, _: Arguments) -> JResult<Value> {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    if !IS_STARTED.swap(true, Ordering::SeqCst) {
        let counts = collection_counts();
        threads::start_service(t, "Notification Thread", move |t, _| notify_forever(t, counts))?;
    }
    Ok(Value::Void)
}

fn collection_counts() -> [u64; 2] {
    [GcKind::Young, GcKind::Full].map(|kind| vm().gc_totals(kind).count)
}

/// Of collections that come faster than the listeners return, only the last of each kind is told.
fn notify_forever(t: &mut Thread, mut told: [u64; 2]) -> JResult<()> {
    loop {
        t.blocking(|| vm().wait_for_collection(told));
        let counts = collection_counts();
        for index in (0..counts.len()).filter(|&index| counts[index] != told[index]) {
            // A listener's failure must not silence the others.
            t.scope(|t| _ = notify(t, index).map_err(|thrown| t.catch(thrown)));
        }
        told = counts;
    }
}

fn notify(t: &mut Thread, index: usize) -> JResult<()> {
    static LAST_INFO: KnownMethod = KnownMethod::new(EXTENDED, "getLastGcInfo", "()Lcom/sun/management/GcInfo;");
    static SEND: KnownMethod = KnownMethod::new(
        EXTENDED,
        "createGCNotification",
        "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
    );
    let Some(bean) = BEANS[index].get().and_then(|bean| bean.handle(t)) else { return Ok(()) };
    let kind = kind_of(t, bean);
    let action = if kind == GcKind::Young { "end of minor GC" } else { "end of major GC" };
    let is_requested = vm().gc_totals(kind).last.is_some_and(|last| last.cause == GcCause::Requested);
    let info = LAST_INFO.call(t, &[bean.into()])?;
    let (name, action) = (t.new_string(MANAGERS[index].name)?, t.new_string(action)?);
    let cause = t.new_string(if is_requested { "System.gc()" } else { "Allocation Failure" })?;
    let now = system::current_time_millis();
    SEND.call(t, &[bean.into(), now.into(), name.into(), action.into(), cause.into(), info]).map(drop)
}
