//! Making the objects that tier 2 code never allocated, when its frame is deoptimized.
//!
//! The program has been told long ago that it has these objects, so a full heap must not stop that. A little memory is
//! held back for them; the next allocation of the program's own then fails in the usual way.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rung_abi::code::{Location, Scope, Trace, VirtualKind, VirtualObject};
use rung_abi::object::HEADER_BYTES;
use rung_events::GcCause;

use super::{Frame, OptimizedFrame};
use crate::{BasicType, Class, Handle, JResult, Root, Strength, Thread, Value};

const RESERVE_BYTES: usize = 32 << 10;

static RESERVE: LazyLock<Root> = LazyLock::new(|| Root::new(None, Strength::Strong));
static LACKS_RESERVE: AtomicBool = AtomicBool::new(true);

/// The objects made for a frame's virtual objects, by their index in the code's tables.
pub(super) type Materialized = [(u32, Handle)];

impl OptimizedFrame {
    pub(super) fn slots_of(self, scope: &Scope) -> &'static [Location] {
        &self.tables.values[scope.slots.start as usize..scope.slots.end as usize]
    }

    pub(super) fn locations_of(self, scope: &Scope) -> impl Iterator<Item = Location> + use<> {
        self.slots_of(scope).iter().copied().chain([scope.lock])
    }

    /// The virtual objects that the scopes can reach.
    fn virtual_objects(self) -> Vec<(u32, &'static VirtualObject)> {
        let mut pending: Vec<Location> = self.scopes().flat_map(|scope| self.locations_of(scope)).collect();
        let mut found: Vec<(u32, &VirtualObject)> = Vec::new();
        while let Some(location) = pending.pop() {
            if let Location::Virtual(index) = location
                && found.iter().all(|known| known.0 != index)
            {
                let object = &self.tables.virtual_objects[index as usize];
                found.push((index, object));
                pending.extend(object.fields.iter().map(|field| field.2));
            }
        }
        found
    }
}

impl Frame {
    /// The bits of a field that holds no virtual object.
    fn field_of(self, t: &Thread, object: &VirtualObject, offset: u32) -> u64 {
        object.fields.iter().find(|field| field.0 == offset).map_or(0, |field| self.read(t, field.2, &[]))
    }

    /// What a location holds, if that needs no allocation.
    pub(super) fn read_existing(self, t: &Thread, optimized: OptimizedFrame, location: Location) -> u64 {
        match location {
            Location::Virtual(index) => {
                self.field_of(t, &optimized.tables.virtual_objects[index as usize], VirtualObject::EXISTING)
            }
            _ => self.read(t, location, &[]),
        }
    }
}

impl Thread {
    /// Sets memory aside for [`Self::materialize`] if there is none, and room for it.
    pub(crate) fn refill_reserve(&self) {
        if LACKS_RESERVE.load(Ordering::Relaxed) && crate::known::THROWABLE.if_loaded().is_some() {
            let reserve = self.try_allocate(Class::primitive_array(BasicType::Byte), Some(RESERVE_BYTES));
            reserve.inspect(|reserve| RESERVE.set(Some(reserve.get(self))));
            LACKS_RESERVE.store(reserve.is_none(), Ordering::Relaxed);
        }
    }

    pub(super) fn materialize(&mut self, frame: Frame, optimized: OptimizedFrame) -> JResult<Vec<(u32, Handle)>> {
        self.try_materialize(frame, optimized).or_else(|thrown| {
            self.catch(thrown);
            RESERVE.set(None);
            self.collect_for(GcCause::LastResort, 0, false);
            let objects = self.try_materialize(frame, optimized);
            LACKS_RESERVE.store(true, Ordering::Relaxed);
            objects
        })
    }

    /// Has no effect if it fails.
    fn try_materialize(&mut self, frame: Frame, optimized: OptimizedFrame) -> JResult<Vec<(u32, Handle)>> {
        let (mut objects, mut fresh) = (Vec::new(), Vec::new());
        for (index, object) in optimized.virtual_objects() {
            // SAFETY: that pseudo-field is a reference.
            let existing = unsafe { self.object_at(frame.field_of(self, object, VirtualObject::EXISTING) as usize) };
            if let Some(existing) = self.handle_of(existing) {
                objects.push((index, existing));
                continue;
            }
            let made = self.allocate_virtual(frame, object)?;
            objects.push((index, made));
            fresh.extend((object.kind != VirtualKind::Box).then_some((object, made)));
        }
        for &(object, made) in &fresh {
            for &(offset, value_type, location) in object.fields.iter().filter(|field| field.0 >= HEADER_BYTES as u32) {
                // SAFETY: the optimizer lists only the object's own fields, with values of their types.
                unsafe { made.get(self).write_bits(offset as usize, value_type, frame.read(self, location, &objects)) };
            }
            (0..object.lock_count).for_each(|_| self.lock(made));
        }
        Ok(objects)
    }

    fn allocate_virtual(&mut self, frame: Frame, object: &VirtualObject) -> JResult<Handle> {
        let class = Class::from_low(object.class);
        match object.kind {
            VirtualKind::Instance => {
                let made = self.allocate_instance(class)?;
                self.record_trace(made, Trace(frame.field_of(self, object, VirtualObject::TRACE) as i32))?;
                Ok(made)
            }
            VirtualKind::Array { length } => self.new_array(class, length as i32),
            VirtualKind::Box => self.box_bits(class, frame.field_of(self, object, HEADER_BYTES as u32)),
        }
    }

    pub(crate) fn box_bits(&mut self, class: &Class, bits: u64) -> JResult<Handle> {
        let value_type = class.boxed_type().expect("only boxes are boxed");
        // SAFETY: the type is a primitive.
        let value = unsafe { Value::from_bits(self, value_type, bits) };
        self.box_without_java(class, value)
    }
}
