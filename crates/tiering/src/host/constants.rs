//! The objects that one compile treats as constants, each in one root slot.

use rung_abi::RootSlot;
use rung_optimizer::host::{Constant, Object};
use rung_runtime::thread::Away;
use rung_runtime::{Obj, Root, Thread};

pub(super) struct Constants<'a> {
    away: &'a mut Away,
    known: Known,
}

#[derive(Default)]
pub(super) struct Known {
    objects: Vec<Object>,
    /// The slots that no link or class owns.
    made: Vec<Root>,
}

impl<'a> Constants<'a> {
    pub fn new(away: &'a mut Away) -> Self {
        Self { away, known: Known::default() }
    }

    /// Looks at the object in a slot that this compile has handed out.
    pub fn inspect<R>(&mut self, slot: RootSlot, look: impl FnOnce(Obj<'_>, &Thread, &mut Known) -> R) -> R {
        self.away.run(|t| look(t.read_root(slot).expect("a constant's slot keeps its object"), t, &mut self.known))
    }

    /// What a slot that outlives the code holds.
    pub fn in_slot(&mut self, slot: RootSlot) -> Constant {
        match self.known.objects.iter().find(|object| object.slot == slot) {
            Some(&object) => Constant::Object(object),
            None => self.away.run(|t| self.known.constant(t, t.read_root(slot), Some(slot))),
        }
    }

    /// Frees the slots that the code does not use.
    pub fn into_roots(self, used: &[RootSlot]) -> Vec<Root> {
        let (kept, unused): (Vec<_>, Vec<_>) =
            self.known.made.into_iter().partition(|root| used.contains(&root.slot()));
        self.away.run(|_| drop(unused));
        kept
    }
}

impl Known {
    pub fn constant(&mut self, t: &Thread, object: Option<Obj<'_>>, slot: Option<RootSlot>) -> Constant {
        object.map_or(Constant::Bits(0), |object| Constant::Object(self.object(t, object, slot)))
    }

    pub fn object(&mut self, t: &Thread, object: Obj<'_>, slot: Option<RootSlot>) -> Object {
        let class = object.class().low();
        if let Some(&known) =
            self.objects.iter().find(|known| known.class == class && t.read_root(known.slot) == Some(object))
        {
            return known;
        }
        let slot = slot.unwrap_or_else(|| {
            self.made.push(Root::strong(object));
            self.made[self.made.len() - 1].slot()
        });
        self.objects.push(Object { slot, class });
        Object { slot, class }
    }
}
