//! Field ids, and reading and writing fields from C. A field knows its type, so one entry serves all types.

use std::sync::atomic::{Ordering, fence};

use rung_classfile::mutf8;
use rung_runtime::{Field, Handle, JResult, Thread};

use super::values::Registers;
use super::{CText, Env, JObject};

/// A `jfieldID`.
pub(super) type FieldId = Option<&'static Field>;

pub(super) extern "C" fn field_id<const STATIC: bool>(
    env: Env,
    class: JObject,
    name: CText,
    descriptor: CText,
) -> FieldId {
    env.enter(|t| {
        let (class, name, descriptor) = (class.class(t)?, name.non_null(t)?, descriptor.non_null(t)?);
        class.initialize(t)?;
        // A field of the other kind does not hide an inherited one.
        let mut found = class.ancestors().filter_map(|class| class.find_field(name, descriptor));
        found.find(|field| field.flags.is_static() == STATIC).map(Some).ok_or_else(|| {
            let [name, descriptor] = [name, descriptor].map(mutf8::to_string_lossy);
            t.throw("java/lang/NoSuchFieldError", format!("{class}.{name} {descriptor}"))
        })
    })
}

#[inline]
fn locate(t: &mut Thread, object: JObject, id: FieldId) -> JResult<(Handle, &'static Field)> {
    let field = id.ok_or_else(|| t.throw_null_pointer())?;
    Ok((if field.flags.is_static() { field.class().mirror_handle(t) } else { object.non_null(t)? }, field))
}

pub(super) extern "C" fn get_field(env: Env, object: JObject, id: FieldId) -> Registers {
    env.enter(|t| {
        let (holder, field) = locate(t, object, id)?;
        Ok(holder.get(t).field(t, field))
    })
}

pub(super) unsafe extern "C" fn set_field(env: Env, object: JObject, id: FieldId, value: Registers) {
    env.enter(|t| {
        let (holder, field) = locate(t, object, id)?;
        // SAFETY: JNI's contract is that the entry's type is the field's.
        holder.get(t).set_field(t, field, unsafe { value.value(t, field.value_type) });
        if field.flags.is_volatile() {
            fence(Ordering::SeqCst);
        }
        Ok(())
    });
}
