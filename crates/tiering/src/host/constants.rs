//! The objects that one compile treats as constants, each in one root slot.

use hashbrown::HashSet;
use rung_abi::RootSlot;
use rung_abi::class::Shape;
use rung_optimizer::host::{Constant, Object};
use rung_runtime::thread::Away;
use rung_runtime::{Class, Obj, Root, Thread};

pub(super) struct Constants<'a> {
    away: &'a mut Away,
    known: Known,
}

#[derive(Default)]
pub(super) struct Known {
    objects: Vec<Object>,
    /// The slots that no link or class owns.
    made: Vec<Root>,
    /// Classes that can be unloaded, and that the compile did not reach through the links of the compiled method.
    mentioned: HashSet<&'static Class>,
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

    pub fn mention(&mut self, class: &'static Class) {
        self.known.mention(class);
    }

    /// Frees the slots that the code does not use, and adds one for each class whose unloading must end the code.
    pub fn into_roots(self, used: &[RootSlot]) -> Vec<Root> {
        let (mut kept, unused): (Vec<_>, Vec<_>) =
            self.known.made.into_iter().partition(|root| used.contains(&root.slot()));
        self.away.run(|t| {
            drop(unused);
            kept.extend(self.known.mentioned.iter().filter_map(|class| class.domain.anchor(t)).map(Root::strong));
        });
        kept
    }
}

impl Known {
    fn mention(&mut self, class: &'static Class) {
        self.mentioned.extend(class.domain.is_mortal().then_some(class));
    }

    pub fn constant(&mut self, t: &Thread, object: Option<Obj<'_>>, slot: Option<RootSlot>) -> Constant {
        object.map_or(Constant::Bits(0), |object| Constant::Object(self.object(t, object, slot)))
    }

    pub fn object(&mut self, t: &Thread, object: Obj<'_>, slot: Option<RootSlot>) -> Object {
        self.mention(if object.class().shape == Shape::Mirror { object.as_class() } else { object.class() });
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
