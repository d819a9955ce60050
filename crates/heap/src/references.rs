//! Soft, weak, final and phantom references, for both kinds of collection.
//!
//! Tracing *discovers* an active reference instead of following its referent. When tracing ends, soft and weak
//! references to unreached objects are cleared; then objects with a finalizer are revived; then phantom references
//! to what is still unreached are cleared. Each such reference joins the pending list, which Java code empties.

use rung_abi::class::Shape;

use crate::object::{Object, Slot, compress};

/// Offsets of fields of `java.lang.ref.Reference` and `SoftReference`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceLayout {
    pub referent: u32,
    pub next: u32,
    pub discovered: u32,
    pub soft_timestamp: u32,
}

#[inline(always)]
pub(crate) fn is_reference(shape: Shape) -> bool {
    matches!(shape, Shape::SoftReference | Shape::WeakReference | Shape::FinalReference | Shape::PhantomReference)
}

/// What reference processing needs of a collection.
pub(crate) trait Tracer {
    fn discovery(&mut self) -> &mut Discovery;
    /// The object's current reference if it has been reached.
    fn survivor(&self, reference: u32) -> Option<u32>;
    /// Stores a current reference, with the barrier that this collection needs.
    fn store(&mut self, slot: Slot, reference: u32);
    /// Traces all that the slot leads to.
    fn keep_alive(&mut self, slot: Slot);
}

#[derive(Debug)]
pub(crate) struct Discovery {
    pub layout: ReferenceLayout,
    /// Soft references last used at or after this time count as strong.
    keep_soft_since: i64,
    is_open: bool,
    weak: Vec<Object>,
    finals: Vec<Object>,
    phantom: Vec<Object>,
}

impl Discovery {
    pub fn new(layout: ReferenceLayout, keep_soft_since: i64) -> Self {
        Self { layout, keep_soft_since, is_open: true, weak: Vec::new(), finals: Vec::new(), phantom: Vec::new() }
    }

    pub fn absorb(&mut self, other: &mut Self) {
        self.weak.append(&mut other.weak);
        self.finals.append(&mut other.finals);
        self.phantom.append(&mut other.phantom);
    }

    /// Takes charge of a reference whose referent is not null. If it declines, the referent is an ordinary field.
    #[inline(never)]
    pub fn discover(&mut self, reference: Object, shape: Shape) -> bool {
        let list = match shape {
            _ if !self.is_open => return false,
            Shape::SoftReference if reference.long_field(self.layout.soft_timestamp) >= self.keep_soft_since => {
                return false;
            }
            Shape::FinalReference if reference.field(self.layout.next).get() != 0 => return false,
            Shape::FinalReference => &mut self.finals,
            Shape::PhantomReference => &mut self.phantom,
            _ => &mut self.weak,
        };
        list.push(reference);
        true
    }
}

/// Settles every discovered reference. `pending` is the current address of the pending list's head, or 0.
/// `after_revival` traces whatever else the objects that await finalization keep alive.
pub(crate) fn process<T: Tracer>(tracer: &mut T, pending: &mut usize, after_revival: impl FnOnce(&mut T)) {
    let discovery = tracer.discovery();
    // A reference that only a finalizer can reach keeps its referent for that finalizer.
    discovery.is_open = false;
    let layout = discovery.layout;
    let [weak, finals, phantom] =
        [&mut discovery.weak, &mut discovery.finals, &mut discovery.phantom].map(std::mem::take);

    for reference in notify_unreached(tracer, layout, weak, pending) {
        reference.field(layout.referent).set(0);
    }
    // All are judged before any is revived, so that objects that die together are finalized together.
    for reference in notify_unreached(tracer, layout, finals, pending) {
        tracer.store(reference.field(layout.next), reference.reference());
        tracer.keep_alive(reference.field(layout.referent));
    }
    after_revival(tracer);
    for reference in notify_unreached(tracer, layout, phantom, pending) {
        reference.field(layout.referent).set(0);
    }
}

/// Updates the references whose referent was reached. Makes the others pending, and returns them.
fn notify_unreached(
    tracer: &mut impl Tracer,
    layout: ReferenceLayout,
    mut references: Vec<Object>,
    pending: &mut usize,
) -> Vec<Object> {
    references.retain(|reference| {
        let referent = reference.field(layout.referent);
        let survivor = tracer.survivor(referent.get());
        match survivor {
            Some(survivor) => tracer.store(referent, survivor),
            None => {
                tracer.store(reference.field(layout.discovered), compress(*pending));
                *pending = reference.address();
            }
        }
        survivor.is_none()
    });
    references
}
