//! Method ids, and calls from C to Java.

use rung_classfile::{descriptor, mutf8};
use rung_runtime::{BasicType, Handle, JResult, Method, Thread, Value};
use smallvec::SmallVec;

use super::objects::instantiate;
use super::values::{Registers, value_of};
use super::variadic::{VaList, forward_variadic};
use super::{CText, Env, JObject};

/// A `jmethodID`.
pub(super) type MethodId = Option<&'static Method>;

pub(super) extern "C" fn method_id<const STATIC: bool>(
    env: Env,
    class: JObject,
    name: CText,
    descriptor: CText,
) -> MethodId {
    env.enter(|t| {
        let (class, name, descriptor) = (class.class(t)?, name.non_null(t)?, descriptor.non_null(t)?);
        class.initialize(t)?;
        let fits = |method: &&Method| method.is_static == STATIC && method.descriptor() == descriptor;
        class.find_method(name, descriptor).filter(fits).map(Some).ok_or_else(|| {
            let [name, descriptor] = [name, descriptor].map(mutf8::to_string_lossy);
            let kind = if STATIC { "static " } else { "" };
            t.throw("java/lang/NoSuchMethodError", format!("{kind}{class}.{name}{descriptor}"))
        })
    })
}

/// Where the arguments of a call come from.
pub(super) trait ArgumentSource {
    /// # Safety
    /// The next argument has this type. Above a narrow value the result holds garbage.
    unsafe fn next_bits(&mut self, value_type: BasicType) -> u64;
}

/// The `V` entries.
pub(super) type Listed = &'static mut VaList;
/// The `A` entries: an array of `jvalue`.
pub(super) type Arrayed = *const u64;

impl ArgumentSource for Listed {
    unsafe fn next_bits(&mut self, value_type: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            match value_type {
                BasicType::Float => (self.double() as f32).to_bits().into(),
                BasicType::Double => self.double().to_bits(),
                _ => self.integer(),
            }
        }
    }
}

impl ArgumentSource for Arrayed {
    unsafe fn next_bits(&mut self, _: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { std::mem::replace(self, self.add(1)).read_volatile() }
    }
}

/// Calls a method on `receiver`, or a static one, in the way that `call` does.
///
/// # Safety
/// `source` holds the method's arguments.
unsafe fn invoke(
    t: &mut Thread,
    id: MethodId,
    receiver: Option<Handle>,
    mut source: impl ArgumentSource,
    call: fn(&mut Thread, &'static Method, &[Value]) -> JResult<Value>,
) -> JResult<Value> {
    let method = id.ok_or_else(|| t.throw_null_pointer())?;
    if method.is_static != receiver.is_none() {
        let not = if method.is_static { " not" } else { "" };
        let message = format!("JNI called {} as if it were{not} static", method.signature());
        return Err(t.throw("java/lang/IncompatibleClassChangeError", message));
    }
    if method.is_static {
        method.class().initialize(t)?;
    }
    // SAFETY: the caller's promise.
    let rest =
        descriptor::parameter_types(method.descriptor()).map(|ty| unsafe { value_of(t, ty, source.next_bits(ty)) });
    let arguments: SmallVec<[Value; 8]> = receiver.map(Value::from).into_iter().chain(rest).collect();
    call(t, method, &arguments)
}

pub(super) unsafe extern "C" fn call_virtual<S: ArgumentSource>(
    env: Env,
    this: JObject,
    id: MethodId,
    source: S,
) -> Registers {
    // SAFETY: JNI's contract.
    env.enter(|t| this.non_null(t).and_then(|this| unsafe { invoke(t, id, Some(this), source, Thread::call_virtual) }))
}

pub(super) unsafe extern "C" fn call_nonvirtual<S: ArgumentSource>(
    env: Env,
    this: JObject,
    _class: JObject,
    id: MethodId,
    source: S,
) -> Registers {
    // SAFETY: JNI's contract.
    env.enter(|t| this.non_null(t).and_then(|this| unsafe { invoke(t, id, Some(this), source, Thread::call) }))
}

pub(super) unsafe extern "C" fn call_static<S: ArgumentSource>(
    env: Env,
    _class: JObject,
    id: MethodId,
    source: S,
) -> Registers {
    // SAFETY: JNI's contract.
    env.enter(|t| unsafe { invoke(t, id, None, source, Thread::call) })
}

pub(super) unsafe extern "C" fn new_object<S: ArgumentSource>(
    env: Env,
    class: JObject,
    id: MethodId,
    source: S,
) -> JObject {
    env.enter(|t| {
        let object = instantiate(t, class)?;
        // SAFETY: JNI's contract.
        unsafe { invoke(t, id, Some(object), source, Thread::call) }.map(|_| object)
    })
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_virtual_variadic() {
    forward_variadic!(3, "rcx", call_virtual::<Listed>)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_nonvirtual_variadic() {
    forward_variadic!(4, "r8", call_nonvirtual::<Listed>)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_static_variadic() {
    forward_variadic!(3, "rcx", call_static::<Listed>)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn new_object_variadic() {
    forward_variadic!(3, "rcx", new_object::<Listed>)
}
