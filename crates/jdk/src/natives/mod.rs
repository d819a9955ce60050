//! Native methods that are built into the VM, and the binder that prefers them to those of libraries.

mod access_control;
mod array_copy;
mod assertions;
#[cfg(test)]
mod coverage;
mod module;
mod object;
mod properties;
pub(crate) mod system;
pub(crate) mod thread;
mod unsafe_access;

use rung_runtime::{Arguments, Handle, JResult, Method, NativeBinder, NativeCode, Thread, Value, known};

pub(crate) type Native = fn(&mut Thread, Arguments) -> JResult<Value>;

/// Boot classes by internal name, each with its methods. A method is keyed by its name or, if that is overloaded
/// among natives, by its name and descriptor: `wait(J)V`.
pub(crate) type Natives = &'static [(&'static str, &'static [(&'static str, Native)])];

static TABLES: &[Natives] = &[
    access_control::NATIVES,
    assertions::NATIVES,
    module::NATIVES,
    object::NATIVES,
    properties::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    unsafe_access::NATIVES,
    crate::invoke::NATIVES,
    crate::management::NATIVES,
    crate::management::COLLECTOR_NATIVES,
    crate::management::MEMORY_NATIVES,
    crate::management::THREAD_NATIVES,
    crate::reflect::NATIVES,
    crate::signals::NATIVES,
];

/// For `registerNatives` in a class whose natives are all built in.
pub(crate) const NO_OP: Native = |_, _| Ok(Value::Void);

fn names(key: &str, name: &[u8], descriptor: &[u8]) -> bool {
    key.as_bytes().strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest == descriptor)
}

fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Native> {
    let tables = TABLES.iter().copied().flatten().filter(|(holder, _)| holder.as_bytes() == class);
    tables.flat_map(|(_, methods)| *methods).find(|(key, _)| names(key, name, descriptor)).map(|&(_, native)| native)
}

/// The VM's own code for a method, which `RegisterNatives` does not replace.
pub(crate) fn built_in(method: &Method) -> Option<Native> {
    let class = method.class();
    class.loader.is_boot().then(|| find(class.name, method.name(), method.descriptor())).flatten()
}

pub(crate) struct Binder;

impl NativeBinder for Binder {
    fn bind(&self, t: &mut Thread, method: &'static Method) -> JResult<Box<dyn NativeCode>> {
        match built_in(method) {
            Some(native) => Ok(Box::new(native)),
            None => crate::jni::bind(t, method),
        }
    }
}

pub(crate) fn new_string_array(t: &mut Thread, texts: &[impl AsRef<str>]) -> JResult<Handle> {
    let string = known::STRING.get(t)?;
    t.new_object_array(string, texts, |t, text| t.new_string(text.as_ref()).map(Some))
}
