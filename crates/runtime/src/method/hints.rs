//! The JDK's internal annotations on methods, and what else a stack walk needs at once; read when first asked for.

use std::sync::atomic::Ordering;

use super::Method;

const KNOWN: u8 = 1;
const HIDDEN: u8 = 2;
const CALLER_SENSITIVE: u8 = 4;
const LAMBDA_FORM: u8 = 8;
const FORCE_INLINE: u8 = 16;
const DONT_INLINE: u8 = 32;
const HAS_HANDLERS: u8 = 64;

impl Method {
    fn has_hint(&self, hint: u8) -> bool {
        let mut hints = self.hints.load(Ordering::Relaxed);
        if hints == 0 {
            hints = self.read_hints();
            self.hints.store(hints, Ordering::Relaxed);
        }
        hints & hint != 0
    }

    #[cold]
    fn read_hints(&self) -> u8 {
        let class = self.class();
        let annotations = self.member.attributes.annotation_types(class.pool()).filter(|_| class.is_privileged);
        let hints = annotations.map(|name| match name {
            b"Ljdk/internal/vm/annotation/Hidden;" => HIDDEN,
            b"Ljdk/internal/reflect/CallerSensitive;" => CALLER_SENSITIVE,
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => LAMBDA_FORM | HIDDEN,
            b"Ljdk/internal/vm/annotation/ForceInline;" => FORCE_INLINE,
            b"Ljdk/internal/vm/annotation/DontInline;" => DONT_INLINE,
            _ => 0,
        });
        let is_hidden = class.is_hidden || self.index().is_none();
        let has_handlers = self.bytecode().is_some_and(|code| code.handlers().next().is_some());
        let own = KNOWN | if is_hidden { HIDDEN } else { 0 } | if has_handlers { HAS_HANDLERS } else { 0 };
        hints.fold(own, |all, hint| all | hint)
    }

    pub(crate) fn has_handlers(&self) -> bool {
        self.has_hint(HAS_HANDLERS)
    }

    /// Left out of stack traces.
    pub fn is_hidden(&self) -> bool {
        self.has_hint(HIDDEN)
    }

    pub fn is_caller_sensitive(&self) -> bool {
        self.has_hint(CALLER_SENSITIVE)
    }

    /// An adapter that the method-handle library generated.
    pub fn is_lambda_form(&self) -> bool {
        self.has_hint(LAMBDA_FORM)
    }

    pub fn is_force_inline(&self) -> bool {
        self.has_hint(FORCE_INLINE)
    }

    pub fn is_dont_inline(&self) -> bool {
        self.has_hint(DONT_INLINE)
    }

    /// Part of the machinery of reflection or method handles, which `getCallerClass` looks past.
    pub fn is_call_plumbing(&self) -> bool {
        let class = self.class();
        self.is_lambda_form()
            || (self.name() == b"invoke" && class.is_boot_class(b"java/lang/reflect/Method"))
            || (class.is_magic_accessor
                && class.ancestors().any(|class| class.is_boot_class(b"jdk/internal/reflect/MethodAccessorImpl")))
    }
}
