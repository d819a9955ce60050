//! Class hierarchy analysis, and the code that depends on its answers.
//!
//! Only concrete classes whose initialization has begun count, since no other class can have an instance. So a class
//! that is merely loaded, by the verifier say, costs no compiled code its assumptions.

use hashbrown::HashMap;
use parking_lot::Mutex;
use rung_abi::RootSlot;
use rung_events::InvalidateReason;

use crate::code::CompiledCode;
use crate::known::CALL_SITE_TARGET;
use crate::{BasicType, Class, Handle, Method, Thread};

/// Something that is true now, and that compiled code relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// A call of `method` on any instance of `context` runs `target`.
    UniqueTarget { context: &'static Class, method: &'static Method, target: &'static Method },
    /// Every instance of `of` has the class `is`.
    SoleClass { of: &'static Class, is: &'static Class },
    /// The root slots are the code's own.
    CallSiteTarget { site: RootSlot, target: RootSlot },
}

#[derive(Default)]
pub struct Hierarchy {
    /// Held from a change until the code that it breaks is out of use, and while code is installed.
    pub(crate) changing: Mutex<()>,
    state: Mutex<State>,
}

type Dependents = Vec<(Assumption, &'static CompiledCode)>;

#[derive(Default)]
struct State {
    types: HashMap<&'static Class, Subtypes>,
    /// By the identity hash of the call site.
    call_sites: HashMap<i32, Dependents>,
}

#[derive(Default)]
struct Subtypes {
    concrete: Vec<&'static Class>,
    dependents: Dependents,
}

impl Assumption {
    /// Whether a class that is a subtype of the assumption's context keeps it true.
    fn holds_for(self, class: &'static Class) -> bool {
        match self {
            Self::UniqueTarget { method, target, .. } => class.select(method).ok() == Some(target),
            Self::SoleClass { is, .. } => class == is,
            Self::CallSiteTarget { .. } => true,
        }
    }

    fn broken_by(self, class: &Class) -> InvalidateReason {
        match self {
            Self::UniqueTarget { method, .. } => {
                InvalidateReason::NewImplementation { class: class.to_string(), method: method.event_name() }
            }
            Self::SoleClass { of, .. } => InvalidateReason::NewSubtype { class: class.to_string(), of: of.to_string() },
            Self::CallSiteTarget { .. } => InvalidateReason::CallSiteRetargeted,
        }
    }
}

impl State {
    fn concrete_subtypes(&self, class: &'static Class) -> &[&'static Class] {
        self.types.get(class).map_or(&[], |subtypes| &subtypes.concrete)
    }

    fn why_broken(&self, t: &Thread, assumption: Assumption) -> Option<InvalidateReason> {
        match assumption {
            Assumption::UniqueTarget { context, .. } | Assumption::SoleClass { of: context, .. } => {
                let culprit = self.concrete_subtypes(context).iter().find(|class| !assumption.holds_for(class))?;
                Some(assumption.broken_by(culprit))
            }
            Assumption::CallSiteTarget { site, target } => {
                let current = t.read_root(site).and_then(|site| CALL_SITE_TARGET.get(site));
                (current != t.read_root(target)).then_some(InvalidateReason::CallSiteRetargeted)
            }
        }
    }

    fn dependents_for(&mut self, t: &Thread, assumption: Assumption) -> &mut Dependents {
        match assumption {
            Assumption::UniqueTarget { context, .. } | Assumption::SoleClass { of: context, .. } => {
                &mut self.types.entry(context).or_default().dependents
            }
            Assumption::CallSiteTarget { site, .. } => {
                self.call_sites.entry(t.read_root(site).map_or(0, |site| site.identity_hash(t))).or_default()
            }
        }
    }
}

impl Hierarchy {
    /// The one method that a call of `method` can run on today's instances of `context`.
    pub fn unique_target(&self, context: &'static Class, method: &'static Method) -> Option<&'static Method> {
        if !context.is_subtype_of(method.class()) {
            return None;
        }
        let state = self.state.lock();
        let (first, others) = state.concrete_subtypes(context).split_first()?;
        let target = first.select(method).ok()?;
        others.iter().all(|class| class.select(method).ok() == Some(target)).then_some(target)
    }

    /// The one class that today's instances of `class` can have. Arrays are not in the hierarchy, so there is no answer
    /// for a type that may be one.
    pub fn sole_class(&self, class: &'static Class) -> Option<&'static Class> {
        let may_be_array = class.is_array() || Class::primitive_array(BasicType::Byte).is_subtype_of(class);
        match self.state.lock().concrete_subtypes(class) {
            &[only] if !may_be_array => Some(only),
            _ => None,
        }
    }

    /// Puts tier 2 code to use in place of any older, unless an assumption has been broken since it was made.
    pub fn install(&self, t: &mut Thread, code: &'static CompiledCode, assumptions: &[Assumption]) -> bool {
        let _changing = t.blocking(|| self.changing.lock());
        let mut state = self.state.lock();
        if let Some(reason) = assumptions.iter().find_map(|&assumption| state.why_broken(t, assumption)) {
            code.uninstall();
            code.report_invalidation(reason, 0);
            return false;
        }
        for &assumption in assumptions {
            state.dependents_for(t, assumption).push((assumption, code));
        }
        drop(state);
        code.install().into_iter().for_each(|replaced| t.leave_replaced(replaced));
        true
    }

    /// Called before a class can have its first instance.
    pub(crate) fn add_concrete_class(&self, t: &mut Thread, class: &'static Class) {
        let _changing = t.blocking(|| self.changing.lock());
        let mut broken = Vec::new();
        let mut state = self.state.lock();
        for supertype in class.ancestors().chain(class.all_interfaces()) {
            let subtypes = state.types.entry(supertype).or_default();
            subtypes.concrete.push(class);
            let failed = subtypes.dependents.extract_if(.., |(assumption, _)| !assumption.holds_for(class));
            broken.extend(failed.map(|(assumption, code)| (code, assumption.broken_by(class))));
        }
        drop(state);
        t.invalidate(broken);
    }

    pub(crate) fn forget_code(&self, is_freed: impl Fn(&CompiledCode) -> bool) {
        let State { types, call_sites } = &mut *self.state.lock();
        let lists = types.values_mut().map(|subtypes| &mut subtypes.dependents).chain(call_sites.values_mut());
        lists.for_each(|dependents| dependents.retain(|(_, code)| !is_freed(code)));
        call_sites.retain(|_, dependents| !dependents.is_empty());
    }

    pub(crate) fn forget_unloading_classes(&self) {
        self.state.lock().types.retain(|class, subtypes| {
            subtypes.concrete.retain(|subtype| !subtype.is_unloading());
            !class.is_unloading()
        });
    }

    /// `CallSite.setTarget`: code that took the old target for a constant is out of use before the new one shows.
    pub fn set_call_site_target(&self, t: &mut Thread, call_site: Handle, target: Handle) {
        let _changing = t.blocking(|| self.changing.lock());
        let is_broken = |(assumption, _): &mut (Assumption, _)| match *assumption {
            Assumption::CallSiteTarget { site, target: assumed } => {
                t.read_root(site) == Some(call_site.get(t)) && t.read_root(assumed) != Some(target.get(t))
            }
            _ => false,
        };
        let broken = match self.state.lock().call_sites.get_mut(&call_site.get(t).identity_hash(t)) {
            Some(dependents) => dependents
                .extract_if(.., is_broken)
                .map(|(_, code)| (code, InvalidateReason::CallSiteRetargeted))
                .collect(),
            None => Vec::new(),
        };
        t.invalidate(broken);
        CALL_SITE_TARGET.store(t, call_site, target);
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    }
}
