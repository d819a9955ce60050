//! `jdk.internal.misc.Unsafe`, but for its loads, stores and fences, which are intrinsics with stubs.

use std::time::Duration;

use rung_abi::object::ARRAY_DATA_OFFSET;
use rung_runtime::{Arguments, Class, Field, JResult, Thread, Value, vm};

use super::system::current_time_millis;
use super::{NO_OP, Natives};
use crate::{reflect, threads};

const SCOPED_ACCESS: &str = "jdk/internal/misc/ScopedMemoryAccess";

pub(super) static NATIVES: Natives = &[
    (
        "jdk/internal/misc/Unsafe",
        &[
            ("registerNatives", NO_OP),
            ("allocateInstance", allocate_instance),
            ("throwException", |t, args| Err(args.non_null(t, 1).map(|exception| t.throw_object(exception))?)),
            ("park", park),
            ("unpark", unpark),
            ("allocateMemory0", |_, args| Ok(reallocate(0, args.long(1)))),
            ("reallocateMemory0", |_, args| Ok(reallocate(args.long(1), args.long(3)))),
            ("freeMemory0", free_memory),
            ("setMemory0", set_memory),
            ("copySwapMemory0", copy_swap_memory),
            ("objectFieldOffset0", |t, args| Ok(offset(field_argument(t, args, false)?))),
            ("objectFieldOffset1", offset_by_name),
            ("staticFieldOffset0", |t, args| Ok(offset(field_argument(t, args, true)?))),
            ("staticFieldBase0", |t, args| Ok(field_argument(t, args, true)?.class().mirror_handle(t).into())),
            ("shouldBeInitialized0", |t, args| Ok(class_argument(t, args).map(needs_initializing)?.into())),
            ("ensureClassInitialized0", |t, args| class_argument(t, args)?.initialize(t).map(Value::from)),
            ("arrayBaseOffset0", |t, args| array_argument(t, args).map(|_| Value::Int(ARRAY_DATA_OFFSET as _))),
            ("arrayIndexScale0", |t, args| array_argument(t, args).map(|class| Value::Int(1 << class.element_shift))),
            ("getLoadAverage0", load_average),
        ],
    ),
    (SCOPED_ACCESS, &[("registerNatives", NO_OP), ("closeScope0", close_scope)]),
];

const BUFFER_BYTES: usize = 2048;

fn class_argument(t: &mut Thread, args: Arguments) -> JResult<&'static Class> {
    Ok(args.non_null(t, 1)?.get(t).as_class())
}

fn needs_initializing(class: &Class) -> bool {
    class.file.is_some() && !class.is_initialized()
}

fn array_argument(t: &mut Thread, args: Arguments) -> JResult<&'static Class> {
    let class = class_argument(t, args)?;
    if class.is_array() { Ok(class) } else { Err(t.throw("java/lang/IllegalArgumentException", "not an array class")) }
}

fn field_argument(t: &mut Thread, args: Arguments, is_static: bool) -> JResult<&'static Field> {
    let field = reflect::field_of(args.non_null(t, 1)?.get(t));
    let is_right = field.flags.is_static() == is_static;
    if is_right { Ok(field) } else { Err(t.throw_with("java/lang/IllegalArgumentException", None, None)) }
}

fn offset(field: &Field) -> Value {
    Value::Long(field.offset.into())
}

fn offset_by_name(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let (class, name) = (class_argument(t, args)?, args.non_null(t, 2)?.get(t).string_mutf8());
    let field = class.declared_fields().iter().find(|field| field.name == name);
    field.map(offset).ok_or_else(|| t.throw("java/lang/InternalError", String::from_utf8_lossy(&name)))
}

fn allocate_instance(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let class = class_argument(t, args)?;
    if class.is_boot_class(b"java/lang/Class") {
        return Err(t.throw("java/lang/IllegalAccessException", class.to_string()));
    }
    if class.file.is_none() || !class.is_concrete() {
        return Err(t.throw("java/lang/InstantiationException", class.to_string()));
    }
    t.new_instance(class).map(Value::from)
}

/// The time is a deadline in milliseconds of the epoch, or else a timeout in nanoseconds, where 0 is none.
fn park(t: &mut Thread, args: Arguments) -> JResult<Value> {
    t.park(match (args.boolean(1), args.long(2)) {
        (true, deadline) => Some(Duration::from_millis(deadline.saturating_sub(current_time_millis()).max(0) as u64)),
        (false, 0) => None,
        (false, nanos) => Some(Duration::from_nanos(nanos.max(0) as u64)),
    });
    Ok(Value::Void)
}

fn unpark(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let thread = args.object(1).map(|thread| thread.get(t));
    if let Some(state) =
        thread.filter(|it| threads::THREAD_CLASS.is_supertype_of(it.class())).and_then(threads::state_of)
    {
        state.unpark();
    }
    Ok(Value::Void)
}

fn pointer(address: i64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// The place that an object and an offset, in the slots from `slot` on, name. It is good until the next safepoint.
fn place(t: &Thread, args: Arguments, slot: usize) -> *mut u8 {
    pointer(args.object(slot).map_or(0, |base| base.get(t).address() as i64).wrapping_add(args.long(slot + 1)))
}

fn reallocate(address: i64, bytes: i64) -> Value {
    // SAFETY: the caller of `Unsafe` promises that the address is 0 or came from here.
    Value::Long(unsafe { libc::realloc(pointer(address).cast(), bytes as usize) }.expose_provenance() as i64)
}

fn free_memory(_: &mut Thread, args: Arguments) -> JResult<Value> {
    // SAFETY: the caller of `Unsafe` promises that the address came from `reallocate`.
    unsafe { libc::free(pointer(args.long(1)).cast()) };
    Ok(Value::Void)
}

/// Goes through the stub, which tears no aligned element, and in which the VM survives a fault in a mapped file.
///
/// # Safety
/// Both ranges are the caller's to use.
unsafe fn copy_surviving_faults(to: *mut u8, from: *const u8, bytes: usize) {
    type Copy = unsafe extern "C" fn(to: *mut u8, from: *const u8, bytes: usize);
    let stub = std::ptr::with_exposed_provenance::<()>(vm().stubs.shared.copy_memory as usize);
    // SAFETY: the stub keeps to C's convention; the rest is the caller's promise.
    unsafe { std::mem::transmute::<*const (), Copy>(stub)(to, from, bytes) };
}

/// The range in pieces that fit a buffer.
fn pieces(start: *mut u8, bytes: usize) -> impl Iterator<Item = (*mut u8, usize)> {
    (0..bytes).step_by(BUFFER_BYTES).map(move |done| (start.wrapping_add(done), BUFFER_BYTES.min(bytes - done)))
}

fn set_memory(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let buffer = [args.int(6) as u8; BUFFER_BYTES];
    for (piece, bytes) in pieces(place(t, args, 1), args.long(4) as usize) {
        // SAFETY: the caller of `Unsafe` promises that the range is its own.
        unsafe { copy_surviving_faults(piece, buffer.as_ptr(), bytes) };
    }
    Ok(Value::Void)
}

fn copy_memory(t: &mut Thread, args: Arguments) {
    // SAFETY: the caller of `Unsafe` promises that both ranges are its own.
    unsafe { copy_surviving_faults(place(t, args, 4), place(t, args, 1), args.long(7) as usize) };
}

fn copy_swap_memory(t: &mut Thread, args: Arguments) -> JResult<Value> {
    fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    copy_memory(t, args);
    let mut buffer = [0; BUFFER_BYTES];
    for (piece, bytes) in pieces(place(t, args, 4), args.long(7) as usize) {
        // SAFETY: as in `copy_memory`, which has just written the range.
        unsafe { copy_surviving_faults(buffer.as_mut_ptr(), piece, bytes) };
        match args.long(9) {
            2 => reverse_each::<2>(&mut buffer[..bytes]),
            4 => reverse_each::<4>(&mut buffer[..bytes]),
            _ => reverse_each::<8>(&mut buffer[..bytes]),
        }
        // SAFETY: likewise.
        unsafe { copy_surviving_faults(piece, buffer.as_ptr(), bytes) };
    }
    Ok(Value::Void)
}

fn load_average(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let mut loads = [0.0; 3];
    // SAFETY: at most three values are asked for.
    let count = unsafe { libc::getloadavg(loads.as_mut_ptr(), args.int(2).min(3)) };
    args.non_null(t, 1)?.get(t).set_elements(0, &loads[..count.max(0) as usize]);
    Ok(count.into())
}

/// The scope already refuses new accesses, so it is safe to free once each thread has been seen outside any access.
fn close_scope(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let mut suspects = t.stop_the_world(|_, world| world.threads().cloned().collect::<Vec<_>>());
    while !suspects.is_empty() {
        t.stop_the_world(|_, world| {
            suspects.retain(|thread| {
                world.frames_of(thread).any(|frame| {
                    frame.method.class().is_boot_class(SCOPED_ACCESS.as_bytes())
                        && frame.method.name().ends_with(b"Internal")
                })
            });
        });
        t.blocking(std::thread::yield_now);
    }
    Ok(true.into())
}
