//! `Object`, `String`, `Throwable` and the reference classes.

use std::time::Duration;

use rung_classfile::null_message;
use rung_runtime::known::REFERENCE_REFERENT;
use rung_runtime::{Arguments, JResult, Thread, Value, vm};

use super::Natives;

pub(super) static NATIVES: Natives = &[
    (
        "java/lang/Object",
        &[
            ("<init>", |t, args| t.register_finalizer(args.this()).map(|_| Value::Void)),
            ("hashCode", identity_hash),
            ("clone", |t, args| t.clone_object(args.this()).map(Value::from)),
            ("notify", |t, args| t.notify(args.this(), false).map(Value::from)),
            ("notifyAll", |t, args| t.notify(args.this(), true).map(Value::from)),
            ("wait", wait),
        ],
    ),
    ("java/lang/System", &[("identityHashCode", identity_hash)]),
    ("java/lang/String", &[("intern", |t, args| Ok(t.intern(args.this()).into()))]),
    ("java/lang/StringUTF16", &[("isBigEndian", |_, _| Ok(cfg!(target_endian = "big").into()))]),
    (
        "java/lang/Throwable",
        &[("fillInStackTrace", |t, args| t.fill_in_stack_trace(args.this()).map(|()| args.this().into()))],
    ),
    ("java/lang/NullPointerException", &[("getExtendedNPEMessage", null_pointer_message)]),
    (
        "java/lang/ref/Reference",
        &[
            ("getAndClearReferencePendingList", |t, _| Ok(t.take_pending_references().into())),
            ("hasReferencePendingList", |_, _| Ok(vm().heap.has_pending_references().into())),
            ("waitForReferencePendingList", wait_for_references),
            ("clear0", clear_reference),
        ],
    ),
];

fn identity_hash(t: &mut Thread, args: Arguments) -> JResult<Value> {
    Ok(args.object(0).map_or(0, |object| object.get(t).identity_hash(t)).into())
}

/// A timeout in milliseconds, as `wait` and `sleep` take it.
pub(super) fn timeout(t: &mut Thread, millis: i64) -> JResult<Duration> {
    let millis = u64::try_from(millis);
    millis
        .map(Duration::from_millis)
        .map_err(|_| t.throw("java/lang/IllegalArgumentException", "timeout value is negative"))
}

fn wait(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let timeout = timeout(t, args.long(1))?;
    t.wait(args.this(), Some(timeout).filter(|timeout| !timeout.is_zero())).map(Value::from)
}

fn null_pointer_message(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let message =
        args.this().get(t).throwing_frame().and_then(|frame| {
            null_message::describe(frame.method.class().pool(), frame.method.member(), frame.bci.into())
        });
    message.map(|text| t.new_string_from_mutf8(&text)).transpose().map(Value::from)
}

fn wait_for_references(t: &mut Thread, _: Arguments) -> JResult<Value> {
    t.wait_for_pending_references();
    Ok(Value::Void)
}

fn clear_reference(t: &mut Thread, args: Arguments) -> JResult<Value> {
    REFERENCE_REFERENT.store(t, args.this(), None);
    Ok(Value::Void)
}
