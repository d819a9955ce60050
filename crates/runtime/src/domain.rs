//! Groups of classes that are unloaded together.
//!
//! A loader's classes form one domain, and each hidden class that is not bound to its loader forms another. A domain
//! owns its classes' metadata and roots. It lives as long as its *anchor*, which is the loader object or the hidden
//! class's mirror. An instance keeps its class's mirror alive, and a mirror its loader.

use std::sync::OnceLock;

use hashbrown::HashSet;
use parking_lot::Mutex;
use rung_abi::RootSlot;

use crate::metadata::Arena;
use crate::{Class, Loader, Obj, Root, Strength, Thread, vm};

#[derive(Default)]
pub struct Domain {
    pub(crate) arena: Arena,
    pub(crate) anchor: OnceLock<Root>,
    pub(crate) contents: Mutex<Contents>,
}

#[derive(Default)]
pub(crate) struct Contents {
    /// Empty for a domain that never dies, whose roots are plainly strong.
    pub roots: Vec<Root>,
    /// The addresses of the other domains whose anchors are among the roots.
    kept_domains: HashSet<usize>,
    /// Those with a class file.
    pub classes: Vec<&'static Class>,
}

/// The owner of a domain, which is freed with it.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Loader(&'static Loader),
    HiddenClass(&'static Domain),
}

impl Owner {
    pub fn domain(self) -> &'static Domain {
        match self {
            Self::Loader(loader) => &loader.domain,
            Self::HiddenClass(domain) => domain,
        }
    }
}

impl Domain {
    pub(crate) fn mortal() -> Self {
        Self { arena: Arena::mortal(), ..Self::default() }
    }

    pub(crate) fn for_hidden_class() -> &'static Self {
        let domain = Box::leak(Box::new(Self::mortal()));
        vm().unloader.owners.lock().push(Owner::HiddenClass(domain));
        domain
    }

    /// Whether the domain can be unloaded.
    pub fn is_mortal(&self) -> bool {
        self.arena.is_mortal()
    }

    /// Until it has an anchor, a domain counts as alive.
    pub(crate) fn set_anchor(&self, object: Obj<'_>) {
        self.anchor.get_or_init(|| Root::new(Some(object), self.strength()));
    }

    /// Gives up the domain of a hidden class that could not be defined. A loader's domain is left as it is.
    pub(crate) fn abandon(&self) {
        if self.is_mortal() {
            self.anchor.get_or_init(|| Root::new(None, Strength::Weak));
        }
    }

    /// The object that keeps the domain alive; `None` if it needs none.
    pub fn anchor<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        self.anchor.get().filter(|_| self.is_mortal())?.get(t)
    }

    /// After a full collection: nothing can reach the domain's classes any more.
    pub(crate) fn is_dead(&self) -> bool {
        self.anchor.get().is_some_and(|anchor| vm().heap.roots().get(anchor.slot()) == 0)
    }

    fn strength(&self) -> Strength {
        if self.is_mortal() { Strength::Conditional } else { Strength::Strong }
    }

    /// Keeps the root's object for as long as the domain lives.
    pub(crate) fn adopt(&self, root: Root) -> RootSlot {
        if !self.is_mortal() {
            return root.into_slot();
        }
        let slot = root.slot();
        root.make_conditional();
        self.contents.lock().roots.push(root);
        slot
    }

    pub(crate) fn keep(&self, object: Obj<'_>) -> RootSlot {
        self.adopt(Root::strong(object))
    }

    /// Called when this domain's metadata comes to point into another's.
    pub(crate) fn keep_class(&self, t: &Thread, class: &Class) {
        if let Some(anchor) = class.domain.anchor(t).filter(|_| !std::ptr::eq(self, class.domain))
            && self.contents.lock().kept_domains.insert(std::ptr::from_ref(class.domain).addr())
        {
            self.keep(anchor);
        }
    }
}
