//! Throwing and catching from C.

use rung_runtime::{KnownMethod, vm};

use super::{CText, ERROR, Env, JObject, OK};

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");
static THREAD_NAME: KnownMethod = KnownMethod::new("java/lang/Thread", "getName", "()Ljava/lang/String;");

pub(super) extern "C" fn throw(env: Env, exception: JObject) -> i32 {
    let mut status = ERROR;
    env.enter(|t| {
        let exception = exception.non_null(t)?;
        status = OK;
        Err::<(), _>(t.throw_object(exception))
    });
    status
}

pub(super) extern "C" fn throw_new(env: Env, class: JObject, message: CText) -> i32 {
    let mut status = ERROR;
    env.enter(|t| {
        let class = class.class(t)?;
        let message = message.bytes().map(|text| t.new_string_from_mutf8(text)).transpose()?;
        let exception = t.new_throwable(class, message, None)?;
        status = OK;
        Err::<(), _>(t.throw_object(exception))
    });
    status
}

pub(super) extern "C" fn is_pending(env: Env) -> bool {
    env.enter_bare(|t| t.pending_exception().is_some())
}

pub(super) extern "C" fn pending(env: Env) -> JObject {
    env.enter_bare(|t| env.locals().add(t, t.pending_exception()))
}

pub(super) extern "C" fn clear(env: Env) {
    env.enter_bare(|t| t.scope(|t| _ = t.take_exception()));
}

/// Prints the pending exception, and clears it.
pub(super) extern "C" fn describe(env: Env) {
    env.enter_bare(|t| {
        t.scope(|t| {
            let Some(exception) = t.take_exception() else { return };
            let thread = t.handle_of(t.object());
            _ = THREAD_NAME.call(t, &[thread.into()]).and_then(|name| {
                let name = name.object().map(|name| name.get(t).string_lossy()).unwrap_or_default();
                eprint!("Exception in thread \"{name}\" ");
                PRINT_STACK_TRACE.call(t, &[exception.into()])
            });
            t.take_exception();
        });
    });
}

pub(super) extern "C" fn fatal_error(_: Env, message: CText) -> ! {
    eprintln!("FATAL ERROR in native method: {}", message.c_str().unwrap_or_default().to_string_lossy());
    vm().events.flush();
    std::process::abort()
}
