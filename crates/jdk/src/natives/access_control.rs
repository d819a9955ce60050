//! `java.security.AccessController`: the protection domains on the stack.

use rung_runtime::known::CLASS_PROTECTION_DOMAIN;
use rung_runtime::{Arguments, Handle, JResult, KnownClass, KnownField, Obj, Reference, Thread, Value};

use super::{NO_OP, Natives};

const CONTROLLER: &str = "java/security/AccessController";
const CONTEXT: &str = "java/security/AccessControlContext";

pub(super) static NATIVES: Natives = &[(
    CONTROLLER,
    &[
        ("getProtectionDomain", |t, args| {
            Ok(args.non_null(t, 0).map(|it| CLASS_PROTECTION_DOMAIN.load(t, it))?.into())
        }),
        // The call alone keeps its argument live and allocated.
        ("ensureMaterializedForStackWalk", NO_OP),
        ("getStackAccessControlContext", stack_context),
        ("getInheritedAccessControlContext", inherited_context),
    ],
)];

fn inherited_context(t: &mut Thread, _: Arguments) -> JResult<Value> {
    static INHERITED: KnownField<Reference> = KnownField::new("java/lang/Thread", "inheritedAccessControlContext");
    Ok(t.handle_of(t.object().and_then(|thread| INHERITED.get(thread))).into())
}

/// The distinct domains down to the newest `doPrivileged` and, if there is one, the context that it was given.
fn walk(t: &Thread) -> (Vec<Handle>, Option<Option<Handle>>) {
    let mut domains: Vec<Handle> = Vec::new();
    let mut add_domain_of = |mirror: Obj<'_>| {
        let domain = CLASS_PROTECTION_DOMAIN.get(mirror);
        let new = domain.filter(|domain| domains.iter().all(|other| other.get(t).address() != domain.address()));
        domains.extend(t.handle_of(new));
    };
    for (depth, frame) in t.frames().enumerate() {
        let class = frame.method.class();
        if frame.method.name() == b"executePrivileged" && class.is_boot_class(CONTROLLER.as_bytes()) {
            // SAFETY: the method ends by passing these two, its context and its caller, to a native method.
            let (context, caller) = unsafe { (t.reference_local(depth, 1), t.reference_local(depth, 2)) };
            caller.into_iter().for_each(&mut add_domain_of);
            return (domains, Some(t.handle_of(context)));
        }
        add_domain_of(class.mirror(t));
    }
    (domains, None)
}

/// Null stands for a stack that is privileged and has only system code.
fn stack_context(t: &mut Thread, _: Arguments) -> JResult<Value> {
    static CONTEXT_CLASS: KnownClass = KnownClass::new(CONTEXT);
    static DOMAIN_CLASS: KnownClass = KnownClass::new("java/security/ProtectionDomain");
    static DOMAINS: KnownField<Reference> = KnownField::new(CONTEXT, "context");
    static PRIVILEGED_CONTEXT: KnownField<Reference> = KnownField::new(CONTEXT, "privilegedContext");
    static IS_PRIVILEGED: KnownField<bool> = KnownField::new(CONTEXT, "isPrivileged");
    static IS_AUTHORIZED: KnownField<bool> = KnownField::new(CONTEXT, "isAuthorized");

    let (domains, privileged) = walk(t);
    if domains.is_empty() && matches!(privileged, Some(None)) {
        return Ok(Value::NULL);
    }
    let class = CONTEXT_CLASS.get(t)?;
    let context = t.new_instance(class)?;
    if !domains.is_empty() {
        let class = DOMAIN_CLASS.get(t)?;
        let domains = t.new_object_array(class, domains, |_, domain| Ok(Some(domain)))?;
        DOMAINS.store(t, context, domains);
    }
    PRIVILEGED_CONTEXT.store(t, context, privileged.flatten());
    IS_PRIVILEGED.set(context.get(t), privileged.is_some());
    IS_AUTHORIZED.set(context.get(t), true);
    Ok(context.into())
}
