//! Making objects and arrays from Rust, and the slow path of generated code.

use rung_abi::class::Shape;
use rung_abi::object::*;
use rung_events::GcCause;

use crate::{BasicType, Class, Handle, JResult, KnownMethod, Obj, Primitive, Thread, Value, known, vm};

/// HotSpot's limit, which the class library assumes.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

static REGISTER_FINALIZER: KnownMethod =
    KnownMethod::new("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");

impl Thread {
    /// Makes fresh memory a zeroed object. `second_word` is an array's length or a mirror's class.
    ///
    /// # Safety
    /// `address` is `bytes` of heap that were just allocated, and `bytes` is the size that the object will report.
    unsafe fn format(&self, address: usize, bytes: usize, class: &Class, second_word: u32) -> Handle {
        let start = std::ptr::with_exposed_provenance_mut::<u32>(address);
        // SAFETY: the caller's promise.
        unsafe {
            start.cast::<u8>().write_bytes(0, bytes);
            start.write(class.address());
            if second_word != 0 {
                start.add(2).write(second_word);
            }
            self.handle(self.object_at(address).expect("the heap starts above 0"))
        }
    }

    fn allocate(&mut self, class: &Class, bytes: usize, second_word: u32) -> JResult<Handle> {
        vm().profiler.allocation(self, bytes, |t| t.allocate_or_collect(class, bytes, second_word))
    }

    fn allocate_or_collect(&mut self, class: &Class, bytes: usize, second_word: u32) -> JResult<Handle> {
        // Mirrors live as long as their classes, so copying them through the young space would be wasted.
        let is_old = class.shape == Shape::Mirror;
        self.refill_reserve();
        let address = if is_old { vm().heap.allocate_old(bytes) } else { vm().heap.allocate(&self.abi, bytes) };
        match address.or_else(|| self.collect_for(GcCause::Allocation, bytes, is_old)) {
            // SAFETY: the memory is fresh, and every caller derives `bytes` from the class and `second_word`.
            Some(address) => Ok(unsafe { self.format(address, bytes, class, second_word) }),
            None => Err(self.throw_out_of_memory("Java heap space")),
        }
    }

    /// An instance or, given a length, an array, if there is room without collecting.
    pub(crate) fn try_allocate(&self, class: &Class, length: Option<usize>) -> Option<Handle> {
        let bytes = length.map_or(class.instance_bytes as usize, |length| array_bytes(length, class.element_shift));
        let address = vm().heap.allocate(&self.abi, bytes)?;
        // SAFETY: the memory is fresh and of the object's size.
        Some(unsafe { self.format(address, bytes, class, length.unwrap_or(0) as u32) })
    }

    pub(crate) fn allocate_mirror(&mut self, class_class: &Class, of: &Class, bytes: usize) -> JResult<Handle> {
        self.allocate(class_class, bytes, of.address())
    }

    /// A zeroed instance. Initializes the class, but runs no constructor.
    pub fn new_instance(&mut self, class: &'static Class) -> JResult<Handle> {
        if !class.is_concrete() || class.is_array() || class.shape == Shape::Mirror {
            return Err(self.throw("java/lang/InstantiationError", class.to_string()));
        }
        class.initialize(self)?;
        self.allocate_instance(class)
    }

    /// For classes that are known to be concrete, and whose initialization is not wanted or has begun.
    pub(crate) fn allocate_instance(&mut self, class: &Class) -> JResult<Handle> {
        self.allocate(class, class.instance_bytes as usize, 0)
    }

    /// For `Object`'s constructor, and for a clone, which runs none.
    pub fn register_finalizer(&mut self, object: Handle) -> JResult<Handle> {
        if object.class(self).has_finalizer {
            REGISTER_FINALIZER.call(self, &[object.into()])?;
        }
        Ok(object)
    }

    fn check_length(&mut self, length: i32) -> JResult<usize> {
        usize::try_from(length).map_err(|_| self.throw("java/lang/NegativeArraySizeException", length.to_string()))
    }

    /// `class` is the array's own class.
    pub fn new_array(&mut self, class: &Class, length: i32) -> JResult<Handle> {
        let length = self.check_length(length)?;
        self.allocate_array(class, length)
    }

    fn allocate_array(&mut self, class: &Class, length: usize) -> JResult<Handle> {
        assert!(class.is_array());
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        self.allocate(class, array_bytes(length, class.element_shift), length as u32)
    }

    pub fn new_multi_array(&mut self, class: &Class, lengths: &[i32]) -> JResult<Handle> {
        for &length in lengths {
            self.check_length(length)?;
        }
        let array = self.new_array(class, lengths[0])?;
        if let (Some(element), inner @ [_, ..]) = (class.element(), &lengths[1..]) {
            for index in 0..lengths[0] as usize {
                self.scope(|t| {
                    let row = t.new_multi_array(element, inner)?;
                    array.get(t).set_element(index, Some(row.get(t)));
                    Ok(())
                })?;
            }
        }
        Ok(array)
    }

    /// An array of `element_type` with a copy of `values`, whose Rust type must have the same size.
    pub fn new_primitive_array<T: Primitive>(&mut self, element_type: BasicType, values: &[T]) -> JResult<Handle> {
        let array = self.allocate_array(Class::primitive_array(element_type), values.len())?;
        array.get(self).set_elements(0, values);
        Ok(array)
    }

    /// An array of `element`, filled by calling `make` on each item in a scope of its own.
    pub fn new_object_array<I>(
        &mut self,
        element: &'static Class,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Self, I) -> JResult<Option<Handle>>,
    ) -> JResult<Handle> {
        let items = items.into_iter();
        let class = element.array_of(self)?;
        let array = self.allocate_array(class, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|t| {
                let value = make(t, item)?;
                array.get(t).set_element(index, value.map(|value| value.get(t)));
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// A `Class[]`.
    pub fn new_class_array(&mut self, classes: &[&'static Class]) -> JResult<Handle> {
        let class_class = known::CLASS.get(self)?;
        self.new_object_array(class_class, classes, |t, class| Ok(Some(class.mirror_handle(t))))
    }

    /// `Object.clone`
    pub fn clone_object(&mut self, original: Handle) -> JResult<Handle> {
        let class = original.class(self);
        let copy = match class.shape {
            Shape::PrimitiveArray | Shape::ReferenceArray => {
                self.allocate_array(class, original.get(self).array_length())?
            }
            _ if class.is_cloneable => self.allocate_instance(class)?,
            _ => return Err(self.throw("java/lang/CloneNotSupportedException", class.to_string())),
        };
        copy_body(original.get(self), copy.get(self));
        self.register_finalizer(copy)
    }

    /// Allocates an object and runs `constructor` on it; `arguments` leaves out the receiver.
    pub fn construct(&mut self, constructor: &'static crate::Method, arguments: &[Value]) -> JResult<Handle> {
        let object = self.new_instance(constructor.class())?;
        let all: smallvec::SmallVec<[Value; 8]> =
            [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(constructor, &all)?;
        Ok(object)
    }
}

fn copy_body(from: Obj<'_>, to: Obj<'_>) {
    let header = HEADER_BYTES as usize;
    let bytes = from.bytes() - header;
    // SAFETY: the two are distinct objects of one class and size.
    unsafe {
        std::ptr::copy_nonoverlapping(from.pointer::<u8>(header), to.pointer(header), bytes);
        if from.class().shape != Shape::PrimitiveArray && bytes > 0 {
            rung_heap::mark_cards(to.address() + header, bytes);
        }
    }
}
