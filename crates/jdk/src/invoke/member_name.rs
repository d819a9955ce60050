//! `java.lang.invoke.MemberName`: what a method handle points at.

use rung_classfile::{AccessFlags, ReferenceKind};
use rung_runtime::known::{MEMBER_INDEX, MEMBER_METHOD};
use rung_runtime::link::{Dispatch, selector};
use rung_runtime::{Class, Field, KnownField, Method, Obj, Reference, Thread};

const MEMBER: &str = "java/lang/invoke/MemberName";
const METHOD_TYPE: &str = "java/lang/invoke/MethodType";

/// The bits of `flags` above the member's modifiers.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const IS_CALLER_SENSITIVE: i32 = 0x10_0000;
const IS_TRUSTED_FINAL: i32 = 0x20_0000;
const KIND_SHIFT: u32 = 24;

static CLASS: KnownField<Reference> = KnownField::new(MEMBER, "clazz");
static FLAGS: KnownField<i32> = KnownField::new(MEMBER, "flags");
pub(super) static NAME: KnownField<Reference> = KnownField::new(MEMBER, "name");
pub(super) static TYPE: KnownField<Reference> = KnownField::new(MEMBER, "type");
static RETURN_TYPE: KnownField<Reference> = KnownField::new(METHOD_TYPE, "rtype");
static PARAMETER_TYPES: KnownField<Reference> = KnownField::new(METHOD_TYPE, "ptypes");

#[derive(Clone, Copy)]
pub struct MemberName<'t>(pub Obj<'t>);

impl<'t> MemberName<'t> {
    pub fn class(self) -> Option<&'static Class> {
        CLASS.get(self.0).map(Obj::as_class)
    }

    pub fn kind(self) -> Option<ReferenceKind> {
        ReferenceKind::from_u8((FLAGS.get(self.0) >> KIND_SHIFT) as u8 & 0xf)
    }

    pub fn is_field(self) -> bool {
        FLAGS.get(self.0) & IS_FIELD != 0
    }

    pub fn is_constructor(self) -> bool {
        FLAGS.get(self.0) & IS_CONSTRUCTOR != 0
    }

    /// The resolved method.
    pub fn method(self) -> Option<&'static Method> {
        let address = MEMBER_METHOD.get(self.0);
        // SAFETY: only `set_method` writes the injected field.
        (address != 0).then(|| unsafe { Method::from_address(address) })
    }

    /// The resolved field.
    pub fn field(self) -> Option<&'static Field> {
        let (class, offset) = (self.class().filter(|_| self.is_field())?, MEMBER_INDEX.get(self.0) as u32);
        let is_static = AccessFlags(FLAGS.get(self.0) as u16).is_static();
        if is_static { class.static_field_at(offset) } else { class.instance_field_at(offset) }
    }

    /// The descriptor of the member's type, which is a `Class`, a `MethodType` or already a descriptor.
    pub fn descriptor(self) -> Option<Vec<u8>> {
        let ty = TYPE.get(self.0)?;
        match ty.class().name {
            b"java/lang/Class" => Some(ty.as_class().descriptor()),
            b"java/lang/String" => Some(ty.string_mutf8()),
            name if name == METHOD_TYPE.as_bytes() => {
                let (parameters, mut descriptor) = (PARAMETER_TYPES.get(ty)?, vec![b'(']);
                for index in 0..parameters.array_length() {
                    descriptor.extend(parameters.element(index)?.as_class().descriptor());
                }
                descriptor.push(b')');
                descriptor.extend(RETURN_TYPE.get(ty)?.as_class().descriptor());
                Some(descriptor)
            }
            _ => None,
        }
    }

    pub fn set_class(self, t: &'t Thread, class: &Class) {
        CLASS.set(self.0, Some(class.mirror(t)));
    }

    pub fn set_field(self, t: &'t Thread, field: &Field, is_setter: bool) {
        let kind = match (field.flags.is_static(), is_setter) {
            (false, false) => ReferenceKind::GetField,
            (false, true) => ReferenceKind::PutField,
            (true, false) => ReferenceKind::GetStatic,
            (true, true) => ReferenceKind::PutStatic,
        };
        let trust = if field.is_trusted_final() { IS_TRUSTED_FINAL } else { 0 };
        FLAGS.set(self.0, i32::from(field.flags.bits()) | IS_FIELD | trust | (kind as i32) << KIND_SHIFT);
        MEMBER_INDEX.set(self.0, field.offset as i32);
        self.set_class(t, field.class());
    }

    /// Makes this a call of exactly `method`.
    pub fn set_direct(self, t: &'t Thread, method: &'static Method) {
        let kind = if method.is_static { ReferenceKind::InvokeStatic } else { ReferenceKind::InvokeSpecial };
        self.set_method(t, method.class(), method, kind, 0);
    }

    /// Makes this a call that the receiver selects for `method`, which was found through `class`. The library checks
    /// that a receiver is an instance of `class`.
    pub fn set_dispatched(self, t: &'t Thread, class: &'static Class, method: &'static Method) {
        let holder = method.class();
        match Dispatch::of(holder, method) {
            _ if method.is_statically_bound() => self.set_direct(t, method),
            Dispatch::Virtual { offset } => self.set_method(t, holder, method, ReferenceKind::InvokeVirtual, offset),
            _ => {
                // To the library, a method that a class inherits from an interface is that class's own.
                let (shown, kind) = match class.is_interface() {
                    true => (holder, ReferenceKind::InvokeInterface),
                    false => (class, ReferenceKind::InvokeVirtual),
                };
                self.set_method(t, shown, method, kind, selector(holder, method) as i32);
            }
        }
    }

    fn set_method(self, t: &'t Thread, class: &Class, method: &Method, kind: ReferenceKind, index: i32) {
        let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
        let sensitivity = if method.is_caller_sensitive() { IS_CALLER_SENSITIVE } else { 0 };
        FLAGS.set(self.0, i32::from(method.flags().bits()) | sort | sensitivity | (kind as i32) << KIND_SHIFT);
        MEMBER_METHOD.set(self.0, method.address());
        MEMBER_INDEX.set(self.0, index);
        self.set_class(t, class);
    }
}
