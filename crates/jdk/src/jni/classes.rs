//! Finding, defining and comparing classes, and the bridge to reflection.

use rung_runtime::class::Definition;
use rung_runtime::{JResult, KnownMethod, Loader, Thread};

use super::calls::MethodId;
use super::fields::FieldId;
use super::{CText, Env, JObject};

const NATIVE_LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
static LOADING_CLASS: KnownMethod = KnownMethod::new(NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

/// The loader of the running native method; in `JNI_OnLoad`, that of the library; with no method, the system loader.
fn context_loader(t: &mut Thread) -> JResult<&'static Loader> {
    let running = t.frames().next().map(|frame| frame.method.class());
    Ok(match running {
        Some(class) if class.is_boot_class(NATIVE_LIBRARIES.as_bytes()) => {
            LOADING_CLASS.call(t, &[])?.object().map_or(class, |mirror| mirror.get(t).as_class()).loader
        }
        Some(class) => class.loader,
        None => {
            let loader = SYSTEM_LOADER.call(t, &[])?.object();
            Loader::of(t, loader.map(|loader| loader.get(t)))
        }
    })
}

pub(super) extern "C" fn find_class(env: Env, name: CText) -> JObject {
    env.enter(|t| {
        let name = name.bytes().ok_or_else(|| t.throw("java/lang/NoClassDefFoundError", "no class name given"))?;
        // JNI asks for a name, but libraries that pass a descriptor work on other VMs.
        let name = name.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(name);
        let class = context_loader(t)?.load(t, name)?;
        class.initialize(t)?;
        Ok(class)
    })
}

pub(super) unsafe extern "C" fn define_class(
    env: Env,
    name: CText,
    loader: JObject,
    bytes: *const u8,
    length: i32,
) -> JObject {
    // SAFETY: the caller passes `length` bytes.
    let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(bytes, length as usize) } } else { &[] };
    env.enter(|t| {
        Loader::of(t, loader.get(t)).define(t, bytes, Definition { name: name.bytes(), ..Definition::default() })
    })
}

pub(super) extern "C" fn superclass(env: Env, class: JObject) -> JObject {
    env.enter(|t| class.class(t).map(|class| class.superclass.filter(|_| !class.is_interface())))
}

pub(super) extern "C" fn is_assignable(env: Env, from: JObject, to: JObject) -> bool {
    env.enter(|t| Ok(from.class(t)?.is_subtype_of(to.class(t)?)))
}

pub(super) extern "C" fn module(env: Env, class: JObject) -> JObject {
    env.enter(|t| class.class(t).map(|class| t.handle_of(class.module.object(t))))
}

pub(super) extern "C" fn from_reflected_method(env: Env, method: JObject) -> MethodId {
    env.enter(|t| {
        let method = crate::reflect::method_of(method.non_null(t)?.get(t));
        method.class().initialize(t)?;
        Ok(Some(method))
    })
}

pub(super) extern "C" fn from_reflected_field(env: Env, field: JObject) -> FieldId {
    env.enter(|t| {
        let field = crate::reflect::field_of(field.non_null(t)?.get(t));
        field.class().initialize(t)?;
        Ok(Some(field))
    })
}

pub(super) extern "C" fn to_reflected_method(env: Env, _class: JObject, id: MethodId) -> JObject {
    env.enter(|t| {
        let method = id.ok_or_else(|| t.throw_null_pointer())?;
        crate::reflect::new_executable(t, method)
    })
}

pub(super) extern "C" fn to_reflected_field(env: Env, _class: JObject, id: FieldId) -> JObject {
    env.enter(|t| {
        let field = id.ok_or_else(|| t.throw_null_pointer())?;
        crate::reflect::new_field(t, field)
    })
}
