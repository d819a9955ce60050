//! Making objects, asking their class, and locking them.

use rung_runtime::{Handle, JResult, Root, Thread, known};

use super::{ERROR, Env, JObject, OK};

pub(super) fn instantiate(t: &mut Thread, class: JObject) -> JResult<Handle> {
    let class = class.class(t)?;
    if !class.is_concrete() || class.is_array() || class.is_primitive || known::CLASS.is_supertype_of(class) {
        return Err(t.throw("java/lang/InstantiationException", class.to_string()));
    }
    t.new_instance(class)
}

pub(super) extern "C" fn allocate(env: Env, class: JObject) -> JObject {
    env.enter(|t| instantiate(t, class))
}

pub(super) extern "C" fn class_of(env: Env, object: JObject) -> JObject {
    env.enter(|t| Ok(object.non_null(t)?.class(t)))
}

/// Null is an instance of every class here.
pub(super) extern "C" fn is_instance(env: Env, object: JObject, class: JObject) -> bool {
    env.enter(|t| class.class(t).map(|class| object.get(t).is_none_or(|object| object.is_instance_of(class))))
}

pub(super) extern "C" fn monitor_enter(env: Env, object: JObject) -> i32 {
    env.enter_or(ERROR, |t| {
        let object = object.non_null(t)?;
        t.lock(object);
        env.locked().borrow_mut().push(Root::strong(object.get(t)));
        Ok(OK)
    })
}

pub(super) extern "C" fn monitor_exit(env: Env, object: JObject) -> i32 {
    env.enter_or(ERROR, |t| {
        let object = object.non_null(t)?;
        let entry = env.locked().borrow().iter().rposition(|root| root.get(t) == Some(object.get(t)));
        drop(entry.map(|entry| env.locked().borrow_mut().remove(entry)));
        if t.unlock(object.get(t)) { Ok(OK) } else { Err(t.throw_not_owner()) }
    })
}
