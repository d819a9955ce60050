//! `jdk.internal.reflect.ConstantPool`, through which the class library decodes annotations.

use rung_classfile::{Constant, MemberRef};
use rung_runtime::{Arguments, Class, Handle, JResult, KnownClass, KnownField, Reference, Thread, Value, known};

use super::members::throw_bad_index;
use super::{ClassNatives, class_argument, mirror_or_null, new_executable, new_field};

const POOL: &str = "jdk/internal/reflect/ConstantPool";

static POOL_CLASS: KnownClass = KnownClass::new(POOL);
/// Holds the mirror of the pool's class, which each native gets as its first parameter.
static HOLDER: KnownField<Reference> = KnownField::new(POOL, "constantPoolOop");

/// A native that reads the entry at its index, and throws unless that matches the pattern.
macro_rules! reading {
    ($t:ident, $holder:pat, $entry:pat => $result:expr) => {
        |$t, arguments| {
            let (class, index) = (class_argument($t, arguments, 1)?, arguments.int(2));
            let $holder = (class, index as u16);
            match u16::try_from(index).ok().and_then(|index| class.pool().get(index)) {
                Some($entry) => Ok($result.into()),
                _ => Err(throw_bad_index($t, class.pool().len(), index)),
            }
        }
    };
}

pub(super) const NATIVES: ClassNatives = (
    POOL,
    &[
        ("getSize0", |t, a| Ok((class_argument(t, a, 1)?.pool().len() as i32).into())),
        ("getTagAt0", tag),
        ("getIntAt0", reading!(t, _, Constant::Integer(value) => value)),
        ("getLongAt0", reading!(t, _, Constant::Long(value) => value)),
        ("getFloatAt0", reading!(t, _, Constant::Float(value) => value)),
        ("getDoubleAt0", reading!(t, _, Constant::Double(value) => value)),
        ("getStringAt0", reading!(t, _, Constant::String(text) => t.intern_mutf8(text)?)),
        ("getUTF8At0", reading!(t, _, Constant::Utf8(text) => t.new_string_from_mutf8(text)?)),
        ("getClassAt0", reading!(t, (class, at), Constant::Class(_) => class.resolve_class(t, at)?.mirror_handle(t))),
        (
            "getClassAtIfLoaded0",
            reading!(t, (class, at), Constant::Class(_) => mirror_or_null(t, class.resolved_class(at))),
        ),
        ("getMethodAt0", reading!(t, (class, _), Constant::Method(member) => reflect(t, class, member, true)?)),
        (
            "getMethodAtIfLoaded0",
            reading!(t, (class, _), Constant::Method(member) => reflect(t, class, member, false)?),
        ),
        ("getFieldAt0", reading!(t, (class, _), Constant::Field(member) => reflect(t, class, member, true)?)),
        ("getFieldAtIfLoaded0", reading!(t, (class, _), Constant::Field(member) => reflect(t, class, member, false)?)),
        (
            "getClassRefIndexAt0",
            reading!(t, _, Constant::Field(member) | Constant::Method(member) => i32::from(member.class_index)),
        ),
        (
            "getMemberRefInfoAt0",
            reading!(t, _, Constant::Field(member) | Constant::Method(member) => {
                strings(t, &[member.class_name, member.name, member.descriptor])?
            }),
        ),
        (
            "getNameAndTypeRefInfoAt0",
            reading!(t, _, Constant::NameAndType { name, descriptor } => strings(t, &[name, descriptor])?),
        ),
    ],
);

/// `None` for an array class or a primitive type.
pub(super) fn of(t: &mut Thread, class: &Class) -> JResult<Option<Handle>> {
    if class.file.is_none() {
        return Ok(None);
    }
    let pool_class = POOL_CLASS.get(t)?;
    let pool = t.new_instance(pool_class)?;
    HOLDER.set(pool.get(t), Some(class.mirror(t)));
    Ok(Some(pool))
}

/// 0 for the unused slot after a `long` or a `double`.
fn tag(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (pool, index) = (class_argument(t, arguments, 1)?.pool(), arguments.int(2));
    if index <= 0 || index as usize >= pool.len() {
        return Err(throw_bad_index(t, pool.len(), index));
    }
    Ok(i32::from(pool.tag(index as u16).unwrap_or(0)).into())
}

fn strings(t: &mut Thread, texts: &[&[u8]]) -> JResult<Handle> {
    let string = known::STRING.get(t)?;
    t.new_object_array(string, texts, |t, text| t.new_string_from_mutf8(text).map(Some))
}

fn reflect(t: &mut Thread, holder: &'static Class, member: MemberRef<'_>, may_load: bool) -> JResult<Option<Handle>> {
    let class = match holder.resolved_class(member.class_index) {
        Some(class) => class,
        None if may_load => holder.resolve_class(t, member.class_index)?,
        None => return Ok(None),
    };
    let (kind, object) = match member.descriptor.starts_with(b"(") {
        true => ("method", class.find_method(member.name, member.descriptor).map(|method| new_executable(t, method))),
        false => ("field", class.find_field(member.name, member.descriptor).map(|field| new_field(t, field))),
    };
    object
        .ok_or_else(|| t.throw("java/lang/RuntimeException", format!("Unable to look up {kind} in target class")))?
        .map(Some)
}
