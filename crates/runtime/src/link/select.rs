//! Selecting the method that a call runs (JVMS 5.4.6), and caching the answer in itables.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hashbrown::HashMap;
use parking_lot::Mutex;
use rung_abi::class::ItableEntry;
use rung_classfile::descriptor::{display_parameters, display_type, return_descriptor};
use rung_classfile::{AccessFlags, Attributes, Member, mutf8};

use crate::metadata::{low_address, low_slice};
use crate::{BasicType, Class, Method, Thread, Thrown, vm};

const ENTRY_BYTES: u32 = size_of::<ItableEntry>() as u32;

/// Why a call has no method to run.
#[derive(Clone, Copy, Debug)]
pub enum SelectionFailure {
    NotImplemented { receiver: &'static Class, interface: &'static Class },
    Abstract { receiver: &'static Class, method: &'static Method },
    Conflict(&'static Method, &'static Method),
    NotPublic(&'static Method),
}

impl SelectionFailure {
    pub fn throw(self, t: &mut Thread) -> Thrown {
        match self {
            Self::NotImplemented { receiver, interface } => t.throw(
                "java/lang/IncompatibleClassChangeError",
                format!("Class {receiver} does not implement the requested interface {interface}"),
            ),
            Self::Abstract { receiver, method } => {
                let message = format!(
                    "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                     '{}{} {}({})' of {} {}.",
                    if method.flags().is_abstract() { "abstract " } else { "" },
                    display_type(return_descriptor(method.descriptor())),
                    mutf8::to_string_lossy(method.name()),
                    display_parameters(method.descriptor()),
                    method.class().kind_name(),
                    method.class(),
                );
                t.throw("java/lang/AbstractMethodError", message)
            }
            Self::Conflict(first, second) => {
                let names = [first, second].map(|method| [method.class().name, method.name()].join(&b'.'));
                let message = format!("Conflicting default methods: {}", mutf8::to_string_lossy(&names.join(&b' ')));
                t.throw("java/lang/IncompatibleClassChangeError", message)
            }
            Self::NotPublic(method) => t.throw("java/lang/IllegalAccessError", method.signature()),
        }
    }
}

/// The interface methods of `class` with this signature that no other one overrides.
pub(super) fn maximally_specific(class: &Class, name: &[u8], descriptor: &[u8]) -> Vec<&'static Method> {
    let declared = class.all_interfaces().filter_map(|interface| interface.declared_method(name, descriptor));
    let all: Vec<_> = declared.filter(|method| !method.is_static && !method.flags().is_private()).collect();
    let is_overridden =
        |method: &Method| all.iter().any(|&other| other != method && other.class().is_subtype_of(method.class()));
    all.iter().copied().filter(|method| !is_overridden(method)).collect()
}

impl Class {
    /// The method that a virtual or interface call of `resolved` runs on an instance of this class, which is a
    /// subtype of `resolved`'s. Never abstract.
    pub fn select(&'static self, resolved: &'static Method) -> Result<&'static Method, SelectionFailure> {
        let selected = match resolved.vtable_slot() {
            Some(slot) => self.slot(slot),
            None if resolved.is_statically_bound() => resolved,
            None => {
                let declared =
                    self.ancestors().filter_map(|class| class.declared_method(resolved.name(), resolved.descriptor()));
                match declared.into_iter().find(|method| !method.is_static && !method.flags().is_private()) {
                    Some(method) if !method.flags().is_public() => return Err(SelectionFailure::NotPublic(method)),
                    Some(method) => method,
                    None => self.select_default(resolved)?,
                }
            }
        };
        match selected.flags().is_abstract() {
            true => Err(SelectionFailure::Abstract { receiver: self, method: resolved }),
            false => Ok(selected),
        }
    }

    /// [`Self::select`], after checking that this class is a subtype of the one that the call names.
    pub fn select_checked(
        &'static self,
        through: &'static Class,
        resolved: &'static Method,
    ) -> Result<&'static Method, SelectionFailure> {
        if !self.is_subtype_of(through) {
            return Err(SelectionFailure::NotImplemented { receiver: self, interface: through });
        }
        self.select(resolved)
    }

    pub(super) fn select_default(
        &'static self,
        resolved: &'static Method,
    ) -> Result<&'static Method, SelectionFailure> {
        let mut defaults = maximally_specific(self, resolved.name(), resolved.descriptor());
        defaults.retain(|method| !method.flags().is_abstract());
        match defaults[..] {
            [] => Err(SelectionFailure::Abstract { receiver: self, method: resolved }),
            [only] => Ok(only),
            [first, second, ..] => Err(SelectionFailure::Conflict(first, second)),
        }
    }

    /// Adds an entry, keeping the table at most half full. The caller holds the lock of [`Selectors`].
    fn add_to_itable(&self, selector: u32, method: &Method) {
        let slots = (self.itable_mask.load(Acquire) / ENTRY_BYTES) as usize + 1;
        // SAFETY: the table was published with this mask, and only the lock's holder replaces it.
        let table = unsafe { low_slice::<ItableEntry>(self.itable.load(Acquire), slots) };
        let entries = || {
            table
                .iter()
                .map(|entry| (entry.selector.load(Relaxed), entry.method.load(Relaxed)))
                .filter(|entry| entry.0 != 0)
        };
        if entries().any(|(other, _)| other == selector) {
            return;
        }
        let count = entries().count() + 1;
        // A small table also grows to avoid a collision, since only the first probe is inline.
        let collides = table[(selector / ENTRY_BYTES) as usize % slots].selector.load(Relaxed) != 0;
        if 2 * count <= slots && !(collides && slots < 8 * count) {
            return insert(table, selector, method.address());
        }
        let grown = self.domain.arena.add_defaults::<ItableEntry>((2 * slots).max(4));
        entries().chain([(selector, method.address())]).for_each(|(selector, method)| insert(grown, selector, method));
        self.itable.store(low_address(grown), Release);
        self.itable_mask.store((grown.len() as u32 - 1) * ENTRY_BYTES, Release);
    }
}

fn insert(table: &[ItableEntry], selector: u32, method: u32) {
    let mut probes = table.iter().cycle().skip((selector / ENTRY_BYTES) as usize % table.len());
    let entry = probes.find(|entry| entry.selector.load(Relaxed) == 0).expect("the table has a free slot");
    entry.method.store(method, Release);
    entry.selector.store(selector, Release);
}

/// Numbers each pair of a class and a method that is called through it by selector.
#[derive(Default)]
pub(crate) struct Selectors(Mutex<SelectorTable>);

#[derive(Default)]
struct SelectorTable {
    by_call: HashMap<(&'static Class, &'static Method), u32>,
    calls: Vec<(&'static Class, &'static Method)>,
    /// The selectors of unloaded classes. No itable has them, since only subtypes of those classes could.
    free: Vec<u32>,
}

impl Selectors {
    pub fn forget_unloading_classes(&self) {
        let SelectorTable { by_call, free, .. } = &mut *self.0.lock();
        free.extend(by_call.extract_if(|(class, _), _| class.is_unloading()).map(|(_, selector)| selector));
    }
}

/// The selector for calls of `method` through `class`.
pub fn selector(class: &'static Class, method: &'static Method) -> u32 {
    let SelectorTable { by_call, calls, free } = &mut *vm().selectors.0.lock();
    *by_call.entry((class, method)).or_insert_with(|| {
        if let Some(selector) = free.pop() {
            calls[(selector / ENTRY_BYTES) as usize - 1] = (class, method);
            return selector;
        }
        calls.push((class, method));
        calls.len() as u32 * ENTRY_BYTES
    })
}

/// The class and method that a selector stands for.
pub fn selected_call(selector: u32) -> Option<(&'static Class, &'static Method)> {
    vm().selectors.0.lock().calls.get(((selector / ENTRY_BYTES) as usize).checked_sub(1)?).copied()
}

impl Thread {
    /// The slow path of an interface call. On failure, returns a method that throws for it.
    pub(crate) fn select_by_selector(&self, receiver: &'static Class, selector: u32) -> &'static Method {
        static STAND_IN: OnceLock<&'static Method> = OnceLock::new();
        let table = vm().selectors.0.lock();
        let (through, resolved) = table.calls[(selector / ENTRY_BYTES) as usize - 1];
        match receiver.select_checked(through, resolved) {
            Ok(method) => {
                receiver.add_to_itable(selector, method);
                method
            }
            Err(failure) => {
                self.failed_selection.set(Some(failure));
                STAND_IN.get_or_init(|| {
                    let (flags, attributes) = (AccessFlags(AccessFlags::ABSTRACT), Attributes::default());
                    let member = Member { flags, name: b"<failed selection>", descriptor: b"()V", attributes };
                    Method::synthetic(Class::primitive(BasicType::Reference), member, None)
                })
            }
        }
    }
}
