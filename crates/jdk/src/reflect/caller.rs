//! Who is calling, and what the caller may do.

use rung_runtime::{Arguments, JResult, Thread, Value};

use super::{ClassNatives, class_argument, mirror_or_null};

pub(super) const REFLECTION_NATIVES: ClassNatives = (
    "jdk/internal/reflect/Reflection",
    &[
        ("getCallerClass", caller_class),
        ("getClassAccessFlags", |t, a| Ok(i32::from(class_argument(t, a, 0)?.flags.bits()).into())),
        ("areNestMates", are_nestmates),
    ],
);

pub(super) const SECURITY_MANAGER_NATIVES: ClassNatives =
    ("java/lang/SecurityManager", &[("getClassContext", class_context)]);

pub(super) const VM_NATIVES: ClassNatives =
    ("jdk/internal/misc/VM", &[("latestUserDefinedLoader0", latest_user_loader)]);

/// The class that called the method that asks.
fn caller_class(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let caller = {
        let mut methods = t.frames().skip(1).map(|frame| frame.method);
        let may_ask = methods.next().is_none_or(|asker| asker.is_caller_sensitive());
        may_ask.then(|| methods.find(|method| !method.is_call_plumbing()))
    };
    let caller =
        caller.ok_or_else(|| t.throw("java/lang/InternalError", "CallerSensitive annotation expected at frame 1"))?;
    Ok(mirror_or_null(t, caller.map(|method| method.class())))
}

fn are_nestmates(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (first, second) = (class_argument(t, arguments, 0)?, class_argument(t, arguments, 1)?);
    Ok(first.is_nestmate_of(t, second)?.into())
}

fn class_context(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let methods = t.frames().map(|frame| frame.method);
    let shown = methods.filter(|method| !method.is_call_plumbing() && !method.flags().is_native());
    let classes: Vec<_> = shown.map(|method| method.class()).collect();
    Ok(t.new_class_array(&classes)?.into())
}

/// The loader of the newest frame that is neither the JDK's nor a generated accessor's.
fn latest_user_loader(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let mut classes = t.frames().map(|frame| frame.method.class());
    let class = classes.find(|class| !class.loader.is_privileged && !class.is_magic_accessor);
    Ok(t.handle_of(class.and_then(|class| class.loader.object(t))).into())
}
