//! What each thread is doing at one instant, and which threads are deadlocked.

use std::sync::Arc;

use hashbrown::HashMap;
use rung_runtime::known::THREAD_STATUS;
use rung_runtime::stack::JavaFrame;
use rung_runtime::thread::status;
use rung_runtime::{Handle, KnownClass, KnownField, Obj, Reference, Thread, ThreadState};

const OWNABLE: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

pub(crate) static SYNCHRONIZER: KnownClass = KnownClass::new(OWNABLE);
pub(crate) static SYNCHRONIZER_OWNER: KnownField<Reference> = KnownField::new(OWNABLE, "exclusiveOwnerThread");
static PARK_BLOCKER: KnownField<Reference> = KnownField::new("java/lang/Thread", "parkBlocker");

pub(crate) struct Snapshot {
    pub thread: Handle,
    pub state: Arc<ThreadState>,
    pub status: i32,
    /// Newest first, without hidden frames.
    pub frames: Vec<JavaFrame>,
    /// The objects whose monitors it holds.
    pub held: Vec<Handle>,
    /// The object that it is blocked on, waits on or is parked for, and the thread that owns that.
    pub awaited: Option<Handle>,
    pub awaited_owner: Option<Handle>,
}

/// The live threads that `is_wanted` picks, oldest first.
pub(crate) fn take(t: &mut Thread, max_depth: usize, is_wanted: impl Fn(Obj<'_>) -> bool) -> Vec<Snapshot> {
    t.stop_the_world(|t, world| {
        let t = &*t;
        let locks = world.locks(t);
        let threads = || world.threads().filter_map(|state| Some((state, world.object_of(t, state)?)));
        let held = threads().flat_map(|(state, thread)| locks.held_by(state).into_iter().map(move |it| (it, thread)));
        let owners: HashMap<usize, Obj<'_>> = held.map(|(object, owner)| (object.address(), owner)).collect();

        let wanted = threads().filter(|&(_, thread)| THREAD_STATUS.get(thread) != 0 && is_wanted(thread));
        let snapshots = wanted.map(|(state, thread)| {
            let status = THREAD_STATUS.get(thread);
            let (awaited, owner) = if matches!(status, status::PARKED | status::TIMED_PARKED) {
                let blocker = PARK_BLOCKER.get(thread);
                let synchronizer = blocker.filter(|blocker| SYNCHRONIZER.is_supertype_of(blocker.class()));
                (blocker, synchronizer.and_then(|it| SYNCHRONIZER_OWNER.get(it)))
            } else {
                let awaited = locks.awaited_by(state);
                (awaited, awaited.and_then(|it| owners.get(&it.address()).copied()))
            };
            let frames: Vec<_> = world.frames_of(state).filter(|it| !it.method.is_hidden()).take(max_depth).collect();
            // The thread runs on, so only these handles keep its frames' classes from being unloaded.
            for class in frames.iter().map(|frame| frame.method.class()).filter(|class| !class.loader.is_boot()) {
                class.mirror_handle(t);
            }
            Snapshot {
                thread: t.handle(thread),
                state: state.clone(),
                status,
                frames,
                held: locks.held_by(state).into_iter().map(|object| t.handle(object)).collect(),
                awaited: t.handle_of(awaited),
                awaited_owner: t.handle_of(owner.filter(|&owner| owner != thread || status != status::BLOCKED)),
            }
        });
        snapshots.collect()
    })
}

/// The rings of threads that each wait for a lock that the next one holds; `all` must have every thread.
pub(crate) fn deadlocks<'s>(t: &Thread, all: &'s [Snapshot], with_synchronizers: bool) -> Vec<Vec<&'s Snapshot>> {
    let index_of: HashMap<usize, usize> = all.iter().map(|it| it.thread.get(t).address()).zip(0..).collect();
    let next = all.iter().map(|snapshot| {
        let is_parked = matches!(snapshot.status, status::PARKED | status::TIMED_PARKED);
        let owner =
            snapshot.awaited_owner.filter(|_| snapshot.status == status::BLOCKED || with_synchronizers && is_parked);
        index_of.get(&owner?.get(t).address()).copied()
    });
    let rings = rings(&next.collect::<Vec<_>>());
    rings.into_iter().map(|ring| ring.into_iter().map(|index| &all[index]).collect()).collect()
}

/// The cycles of a graph in which each node has at most one successor.
fn rings(next: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut is_seen = vec![false; next.len()];
    let mut rings = Vec::new();
    for start in 0..next.len() {
        let (mut path, mut at) = (Vec::new(), Some(start));
        while let Some(node) = at.filter(|&node| !std::mem::replace(&mut is_seen[node], true)) {
            path.push(node);
            at = next[node];
        }
        if let Some(entry) = path.iter().position(|&node| Some(node) == at) {
            rings.push(path.split_off(entry));
        }
    }
    rings
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_thread_that_waits_for_a_ring_is_not_in_it() {
        let next = [Some(1), Some(2), Some(1), Some(2), None, Some(4), Some(6)];
        assert_eq!(super::rings(&next), [vec![1, 2], vec![6]]);
    }
}
