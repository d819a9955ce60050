//! Resolving classes and loadable constants, each once per constant-pool entry.

use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use rung_abi::RootSlot;
use rung_classfile::Constant;

use super::dynamic;
use crate::known::{self, THROWABLE_CAUSE, THROWABLE_MESSAGE};
use crate::{BasicType, Class, JResult, Root, Strength, Thread, Thrown, Value};

#[derive(Default)]
pub(crate) struct PoolCache {
    /// By pool index: 0, a class's address or a root slot.
    entries: OnceLock<Box<[AtomicU32]>>,
    /// The errors of failed resolutions, which every later attempt repeats; by pool index or link address.
    failures: Mutex<Vec<(u32, RootSlot)>>,
}

impl Class {
    pub(super) fn throw_bad_constant(&self, t: &mut Thread, index: u16) -> Thrown {
        t.throw("java/lang/ClassFormatError", format!("{self}: constant pool entry {index} is of the wrong kind"))
    }

    fn cache_entry(&self, index: u16) -> &AtomicU32 {
        let entries = self.pool_cache.entries.get_or_init(|| (0..=self.pool().len()).map(|_| 0.into()).collect());
        &entries[usize::from(index)]
    }

    /// Runs `resolve`, unless it has failed for `key` before.
    pub(super) fn remembering_failure<T>(
        &self,
        t: &mut Thread,
        key: u32,
        resolve: impl FnOnce(&mut Thread) -> JResult<T>,
    ) -> JResult<T> {
        let failures = &self.pool_cache.failures;
        let earlier = failures
            .lock()
            .iter()
            .find(|(other, _)| *other == key)
            .and_then(|&(_, error)| t.handle_of(t.read_root(error)));
        if let Some(error) = earlier {
            let cause = THROWABLE_CAUSE.load(t, error).filter(|cause| cause.get(t) != error.get(t));
            let again = t.new_throwable(error.class(t), THROWABLE_MESSAGE.load(t, error), cause)?;
            return Err(t.throw_object(again));
        }
        resolve(t).inspect_err(|_| {
            let error = t.pending_exception().filter(|error| known::LINKAGE_ERROR.is_supertype_of(error.class()));
            failures.lock().extend(error.map(|error| (key, self.domain.keep(error))));
        })
    }

    /// The class of a pool entry, if that takes no loading.
    pub fn resolved_class(&'static self, index: u16) -> Option<&'static Class> {
        let name = self.pool().class_name(index)?;
        match self.cache_entry(index).load(Ordering::Acquire) {
            0 if self.file.is_some_and(|file| file.name == name) => Some(self),
            0 => self.loader.find_loaded(name).filter(|class| self.can_access_class(class).is_ok()),
            // SAFETY: the entry is a class, so `resolve_class` wrote this.
            address => Some(unsafe { Class::from_address(address) }),
        }
    }

    pub fn resolve_class(&'static self, t: &mut Thread, index: u16) -> JResult<&'static Class> {
        let name = self.pool().class_name(index).ok_or_else(|| self.throw_bad_constant(t, index))?;
        if self.cache_entry(index).load(Ordering::Acquire) != 0 || self.file.is_some_and(|file| file.name == name) {
            return Ok(self.resolved_class(index).expect("the entry is resolved"));
        }
        let class = t.scope(|t| {
            self.remembering_failure(t, index.into(), |t| {
                let class = self.loader.load(t, name)?;
                self.check_class_access(t, class).map(|()| class)
            })
        })?;
        self.cache_entry(index).store(class.address(), Ordering::Release);
        Ok(class)
    }

    /// The value of any entry that `ldc` can load.
    pub fn resolve_constant(&'static self, t: &mut Thread, index: u16) -> JResult<Value> {
        Ok(match self.pool().get(index) {
            Some(Constant::Integer(value)) => value.into(),
            Some(Constant::Long(value)) => value.into(),
            Some(Constant::Float(value)) => value.into(),
            Some(Constant::Double(value)) => value.into(),
            Some(Constant::Class(_)) => self.resolve_class(t, index)?.mirror_handle(t).into(),
            constant => {
                let slot = self.resolve_object(t, index)?;
                let object = t.read_root(slot);
                let is_primitive = matches!(constant, Some(Constant::Dynamic(dynamic)) if !BasicType::of(dynamic.descriptor).is_reference());
                match object.filter(|_| is_primitive).and_then(|boxed| t.unboxed(boxed)) {
                    Some((_, value)) => value,
                    None => t.handle_of(object).into(),
                }
            }
        })
    }

    /// A string, method type, method handle or dynamic constant; a primitive one is boxed.
    pub(super) fn resolve_object(&'static self, t: &mut Thread, index: u16) -> JResult<RootSlot> {
        let constant = self.pool().get(index).ok_or_else(|| self.throw_bad_constant(t, index))?;
        let entry = self.cache_entry(index);
        if entry.load(Ordering::Acquire) == 0 {
            t.check_stack()?;
            let object = self.remembering_failure(t, index.into(), |t| match constant {
                Constant::String(text) => t.intern_mutf8(text).map(Some),
                Constant::MethodType(descriptor) => dynamic::method_type(t, self, descriptor),
                Constant::MethodHandle { kind, member_index } => dynamic::method_handle(t, self, kind, member_index),
                Constant::Dynamic(reference) => dynamic::dynamic_constant(t, self, index, reference),
                _ => Err(self.throw_bad_constant(t, index)),
            })?;
            let root = Root::new(object.map(|object| object.get(t)), Strength::Strong);
            if entry.compare_exchange(0, root.slot().address(), Ordering::AcqRel, Ordering::Acquire).is_ok() {
                self.domain.adopt(root);
            }
        }
        Ok(RootSlot(NonZeroU32::new(entry.load(Ordering::Acquire)).expect("some thread has filled the entry")))
    }
}
