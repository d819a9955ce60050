//! The natives of `java.lang.ClassLoader` that define and find classes.

use rung_classfile::names;
use rung_runtime::class::{Definition, Hidden};
use rung_runtime::{Arguments, Handle, JResult, KnownField, Loader, Thread, Value, vm};

use super::{ClassNatives, ILLEGAL_ARGUMENT, class_argument, mirror_or_null, with_slashes};
use crate::natives::NO_OP;

/// The options of `Lookup.defineHiddenClass`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const VM_ANNOTATIONS: i32 = 8;

const OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";

static BUFFER_ADDRESS: KnownField<u64> = KnownField::new("java/nio/Buffer", "address");
static BUFFER_CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

pub(super) const NATIVES: ClassNatives = (
    "java/lang/ClassLoader",
    &[
        ("registerNatives", NO_OP),
        ("defineClass0", define_through_lookup),
        ("defineClass1", |t, a| define(t, a, loader(t, a, 0), a.object(5), array_bytes)),
        ("defineClass2", |t, a| define(t, a, loader(t, a, 0), a.object(5), buffer_bytes)),
        ("findBootstrapClass", find_boot_class),
        ("findLoadedClass0", find_loaded_class),
    ],
);

pub(super) const UNSAFE_NATIVES: ClassNatives =
    ("jdk/internal/misc/Unsafe", &[("defineClass0", |t, a| define(t, a, loader(t, a, 5), a.object(6), array_bytes))]);

fn loader(t: &Thread, arguments: Arguments, slot: usize) -> &'static Loader {
    Loader::of(t, arguments.object(slot).map(|loader| loader.get(t)))
}

fn internal_name(t: &Thread, arguments: Arguments, slot: usize) -> Option<Vec<u8>> {
    arguments.object(slot).map(|name| with_slashes(name.get(t).string_mutf8()))
}

/// The range that the offset and the length after `slot` select among `capacity` bytes.
fn range(t: &mut Thread, arguments: Arguments, slot: usize, capacity: usize) -> JResult<std::ops::Range<usize>> {
    let (start, length) = (arguments.int(slot + 1), arguments.int(slot + 2));
    if length < 0 {
        return Err(t.throw_with(OUT_OF_BOUNDS, None, None));
    }
    let end = i64::from(start) + i64::from(length);
    if start < 0 || end > capacity as i64 {
        return Err(t.throw(OUT_OF_BOUNDS, format!("Array region {start}..{end} out of bounds for length {capacity}")));
    }
    Ok(start as usize..end as usize)
}

fn array_bytes(t: &mut Thread, arguments: Arguments, slot: usize) -> JResult<Vec<u8>> {
    let array = arguments.non_null(t, slot)?;
    let range = range(t, arguments, slot, array.get(t).array_length())?;
    Ok(array.get(t).elements::<u8>()[range].to_vec())
}

fn buffer_bytes(t: &mut Thread, arguments: Arguments, slot: usize) -> JResult<Vec<u8>> {
    let buffer = arguments.non_null(t, slot)?;
    let range = range(t, arguments, slot, BUFFER_CAPACITY.get(buffer.get(t)) as usize)?;
    let start = std::ptr::with_exposed_provenance::<u8>(BUFFER_ADDRESS.get(buffer.get(t)) as usize + range.start);
    // SAFETY: the class library passes only direct buffers, whose memory lives as long as they do.
    Ok((0..range.len()).map(|at| unsafe { start.add(at).read() }).collect())
}

/// For natives that have the name in slot 1 and the bytes after it.
fn define(
    t: &mut Thread,
    arguments: Arguments,
    loader: &'static Loader,
    protection_domain: Option<Handle>,
    read: fn(&mut Thread, Arguments, usize) -> JResult<Vec<u8>>,
) -> JResult<Value> {
    let (name, bytes) = (internal_name(t, arguments, 1), read(t, arguments, 2)?);
    let definition = Definition { name: name.as_deref(), protection_domain, ..Definition::default() };
    Ok(loader.define(t, &bytes, definition)?.mirror_handle(t).into())
}

fn define_through_lookup(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let lookup = class_argument(t, arguments, 1)?;
    let (name, bytes) = (internal_name(t, arguments, 2), array_bytes(t, arguments, 3)?);
    let has = |option: i32| arguments.int(8) & option != 0;
    let nest_host = has(NESTMATE).then(|| lookup.nest_host(t)).transpose()?;
    let definition = Definition {
        name: name.as_deref(),
        protection_domain: arguments.object(6),
        class_data: arguments.object(9),
        hidden: has(HIDDEN).then_some(Hidden { nest_host, is_privileged: has(VM_ANNOTATIONS), is_strong: has(STRONG) }),
    };
    let class = lookup.loader.define(t, &bytes, definition)?;
    if !class.is_in_package_of(lookup) {
        return Err(t.throw(ILLEGAL_ARGUMENT, "Lookup class and defined class are in different packages"));
    }
    if arguments.boolean(7) { class.initialize(t) } else { class.link(t) }?;
    Ok(class.mirror_handle(t).into())
}

fn find_boot_class(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let name = internal_name(t, arguments, 0).filter(|name| names::is_class_or_array_name(name));
    let class = name.map(|name| vm().boot_loader.try_load(t, &name)).transpose()?;
    Ok(mirror_or_null(t, class.flatten()))
}

fn find_loaded_class(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = internal_name(t, arguments, 1).and_then(|name| loader(t, arguments, 0).find_loaded(&name));
    Ok(mirror_or_null(t, class))
}
