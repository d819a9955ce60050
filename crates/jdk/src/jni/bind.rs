//! Finding the C function of a native method, and calling it.

use std::ffi::CString;

use rung_classfile::{descriptor, mutf8};
use rung_runtime::{Arguments, BasicType, JResult, KnownMethod, Method, NativeCode, Thread, Value};

use super::c_call::CArguments;
use super::mangle::symbol_names;
use super::{CText, ERROR, Env, JObject, OK, library};

static FIND_NATIVE: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");

/// Looks in `libjava` for a boot class's method, and then in the libraries of the class's loader.
pub fn bind(t: &mut Thread, method: &'static Method) -> JResult<Box<dyn NativeCode>> {
    let [class, name, descriptor] =
        [method.class().name, method.name(), method.descriptor()].map(|text| Vec::from_iter(mutf8::units(text)));
    let loader = method.class().loader;
    let symbols = symbol_names(&class, &name, &descriptor);
    if loader.is_boot() {
        let mut names = symbols.iter().flatten().filter_map(|symbol| CString::new(symbol.as_str()).ok());
        if let Some(address) = names.find_map(|name| library::find_in_libjava(&name)) {
            return Ok(JniFunction::boxed(method, address));
        }
    }
    for symbol in symbols.iter().flatten() {
        let arguments = [t.handle_of(loader.object(t)).into(), t.new_string(symbol)?.into()];
        match FIND_NATIVE.call(t, &arguments)?.long() {
            0 => {}
            address => return Ok(JniFunction::boxed(method, address as usize)),
        }
    }
    Err(t.throw("java/lang/UnsatisfiedLinkError", method.signature()))
}

struct JniFunction {
    address: usize,
    /// The receiver included.
    parameters: Box<[BasicType]>,
}

impl JniFunction {
    fn boxed(method: &Method, address: usize) -> Box<dyn NativeCode> {
        let receiver = (!method.is_static).then_some(BasicType::Reference);
        let parameters = receiver.into_iter().chain(descriptor::parameter_types(method.descriptor())).collect();
        Box::new(Self { address, parameters })
    }
}

impl NativeCode for JniFunction {
    fn call(&self, t: &mut Thread, arguments: Arguments) -> JResult<Value> {
        let (env, method) = (Env::of(t), arguments.method);
        let mut list = CArguments::default();
        list.push_integer(env.bits());
        if method.is_static {
            list.push_integer(JObject::of(Some(method.class().mirror_handle(t))).bits());
        }
        let mut slot = 0;
        for parameter in &self.parameters {
            match parameter {
                BasicType::Float | BasicType::Double => list.push_float(arguments.bits(slot)),
                // C may delete the reference, so it gets a slot of its own.
                BasicType::Reference => {
                    list.push_integer(JObject::of(arguments.object(slot).map(|object| t.handle(object.get(t)))).bits());
                }
                _ => list.push_integer(arguments.bits(slot)),
            }
            slot += parameter.slots();
        }
        // SAFETY: the library promises, by the function's name or by registering it, that it has this signature.
        let result = env.call_out(t, || unsafe { list.call(self.address) });
        t.check_pending()?;
        // SAFETY: as above.
        Ok(unsafe { result.value(t, method.return_type()) })
    }
}

/// `JNINativeMethod`
#[repr(C)]
pub(super) struct Registration {
    name: CText,
    descriptor: CText,
    function: usize,
}

pub(super) unsafe extern "C" fn register_natives(
    env: Env,
    class: JObject,
    all: *const Registration,
    count: i32,
) -> i32 {
    env.enter_or(ERROR, |t| {
        let class = class.class(t)?;
        for index in 0..count.max(0) as usize {
            // SAFETY: the caller passes `count` entries.
            let entry = unsafe { &*all.add(index) };
            let (name, descriptor) = (entry.name.non_null(t)?, entry.descriptor.non_null(t)?);
            let method = class.ancestors().find_map(|class| class.declared_method(name, descriptor));
            let Some(method) = method.filter(|method| method.flags().is_native()) else {
                let [name, descriptor] = [name, descriptor].map(mutf8::to_string_lossy);
                let message = format!("{class} has no native method {name}{descriptor}");
                return Err(t.throw("java/lang/NoSuchMethodError", message));
            };
            match entry.function {
                0 => method.unbind_native(),
                _ if crate::natives::built_in(method).is_some() => {}
                address => _ = method.bind_native(JniFunction::boxed(method, address)),
            }
        }
        Ok(OK)
    })
}

pub(super) extern "C" fn unregister_natives(env: Env, class: JObject) -> i32 {
    env.enter_or(ERROR, |t| {
        class.class(t)?.methods.iter().for_each(Method::unbind_native);
        Ok(OK)
    })
}
