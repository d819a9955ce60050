//! Direct buffers.

use rung_runtime::{KnownClass, KnownField, Obj, Thread};

use super::{Env, JObject};

static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

pub(super) extern "C" fn new_direct(env: Env, address: *const u8, capacity: i64) -> JObject {
    env.enter(|t| match i32::try_from(capacity) {
        Ok(capacity) => crate::release::new_direct_buffer(t, address, capacity),
        Err(_) => Err(t.throw("java/lang/IllegalArgumentException", format!("a buffer cannot hold {capacity} bytes"))),
    })
}

fn direct(t: &Thread, buffer: JObject) -> Option<Obj<'_>> {
    buffer.get(t).filter(|buffer| DIRECT_BUFFER.is_supertype_of(buffer.class()))
}

pub(super) extern "C" fn address(env: Env, buffer: JObject) -> i64 {
    env.enter_bare(|t| direct(t, buffer).map_or(0, |buffer| ADDRESS.get(buffer)))
}

pub(super) extern "C" fn capacity(env: Env, buffer: JObject) -> i64 {
    env.enter_bare(|t| direct(t, buffer).map_or(-1, |buffer| CAPACITY.get(buffer).into()))
}
