//! Java values as Rust passes them to and from Java methods, and their boxes.

use rung_classfile::ValueKind;

use crate::{BasicType, Class, Handle, JResult, KnownClass, KnownMethod, Obj, Thread};

/// `boolean`, `byte`, `char` and `short` are `Int`, as on the operand stack.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Handle>),
}

impl Value {
    pub const NULL: Self = Self::Reference(None);

    /// # Safety
    /// If the type is a reference, `bits` is 0 or the current address of an object.
    pub unsafe fn from_bits(t: &Thread, value_type: BasicType, bits: u64) -> Self {
        match value_type.kind() {
            None => Self::Void,
            Some(ValueKind::Int) => Self::Int(bits as i32),
            Some(ValueKind::Long) => Self::Long(bits as i64),
            Some(ValueKind::Float) => Self::Float(f32::from_bits(bits as u32)),
            Some(ValueKind::Double) => Self::Double(f64::from_bits(bits)),
            // SAFETY: the caller's promise.
            Some(ValueKind::Reference) => Self::Reference(t.handle_of(unsafe { Obj::from_address(bits as usize) })),
        }
    }

    /// The value as a frame slot holds it. For a reference, good only until the next safepoint.
    pub fn bits(self, t: &Thread) -> u64 {
        match self {
            Self::Void | Self::Reference(None) => 0,
            Self::Int(value) => value as u64,
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Reference(Some(handle)) => handle.get(t).address() as u64,
        }
    }

    pub fn kind(self) -> Option<ValueKind> {
        Some(match self {
            Self::Void => return None,
            Self::Int(_) => ValueKind::Int,
            Self::Long(_) => ValueKind::Long,
            Self::Float(_) => ValueKind::Float,
            Self::Double(_) => ValueKind::Double,
            Self::Reference(_) => ValueKind::Reference,
        })
    }

    /// This and the accessors below panic on a value of another kind, which a descriptor rules out.
    pub fn int(self) -> i32 {
        let Self::Int(value) = self else { panic!("{self:?} is not an int") };
        value
    }

    pub fn long(self) -> i64 {
        let Self::Long(value) = self else { panic!("{self:?} is not a long") };
        value
    }

    pub fn object(self) -> Option<Handle> {
        let Self::Reference(value) = self else { panic!("{self:?} is not a reference") };
        value
    }
}

macro_rules! conversions {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
conversions!(bool => Int, i8 => Int, u16 => Int, i16 => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
conversions!(Handle => Reference, Option<Handle> => Reference);

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Void
    }
}

macro_rules! boxes {
    ($($letter:literal $name:literal),*) => {
        [$(KnownMethod::new(
            concat!("java/lang/", $name),
            "valueOf",
            concat!("(", $letter, ")Ljava/lang/", $name, ";"),
        )),*]
    };
}

/// In the order of `BasicType`.
static VALUE_OF: [KnownMethod; 8] = boxes!("Z" "Boolean", "B" "Byte", "C" "Character", "S" "Short", "I" "Integer", "J" "Long", "F" "Float", "D" "Double");

/// The boxes that tier 2 removes are these two, `Float` and `Double`.
static CACHES: [(ValueKind, KnownClass); 2] = [
    (ValueKind::Int, KnownClass::new("java/lang/Integer$IntegerCache")),
    (ValueKind::Long, KnownClass::new("java/lang/Long$LongCache")),
];
const LOWEST_CACHED: i64 = -128;

impl Class {
    /// The primitive type that this class boxes.
    pub fn boxed_type(&self) -> Option<BasicType> {
        let index = VALUE_OF.iter().position(|value_of| value_of.class_name().as_bytes() == self.name)?;
        self.loader.is_boot().then_some(BasicType::PRIMITIVES[index])
    }
}

impl Thread {
    /// Boxes a primitive through `valueOf`. A reference is returned as it is, and `void` becomes null.
    pub fn boxed(&mut self, value_type: BasicType, value: Value) -> JResult<Option<Handle>> {
        match value {
            Value::Void => Ok(None),
            Value::Reference(object) => Ok(object),
            _ => Ok(VALUE_OF[value_type as usize].call(self, &[value])?.object()),
        }
    }

    /// Readies [`Self::box_without_java`]. The size of `Integer`'s cache is a property, so this follows their set-up.
    pub fn prepare_boxes(&mut self) -> JResult<()> {
        CACHES.iter().try_for_each(|(_, cache)| cache.initialized(self).map(drop))
    }

    /// What `valueOf` of a number's box returns. Deoptimization uses it where there may be no stack for Java code.
    pub(crate) fn box_without_java(&mut self, class: &Class, value: Value) -> JResult<Handle> {
        let cached = || {
            let cache = CACHES.iter().find(|(kind, _)| value.kind() == Some(*kind))?.1.if_loaded()?;
            let boxes = cache.mirror(self).field(self, cache.field_named(b"cache")?).object()?.get(self);
            let index = usize::try_from((value.bits(self) as i64).checked_sub(LOWEST_CACHED)?).ok()?;
            self.handle_of(boxes.element(Some(index).filter(|&index| index < boxes.array_length())?))
        };
        if let Some(shared) = cached() {
            return Ok(shared);
        }
        let made = self.allocate_instance(class)?;
        made.get(self).set_field(self, class.field_named(b"value").expect("a box has a value"), value);
        Ok(made)
    }

    /// The type and value in a box, or `None` for any other object.
    pub fn unboxed(&self, object: Obj<'_>) -> Option<(BasicType, Value)> {
        let class = object.class();
        Some((class.boxed_type()?, object.field(self, class.field_named(b"value")?)))
    }
}
