//! Type checking of untrusted classes (JVMS 4.9 and 4.10).
//!
//! Classes from version 50 on declare their types at branch targets, and `stack_maps` checks them in one pass. For
//! older ones `inference` finds those types. Both apply the same rule to each instruction, from `rules`.

mod classes;
mod error;
mod frame;
mod inference;
mod operands;
mod rules;
mod stack_maps;
mod types;

pub use classes::Hierarchy;
pub use error::{Rejection, VerifyError};

use classes::Classes;
use error::Fault;
use rules::Method;
use rung_classfile::{ClassFile, descriptor};

const FIRST_WITH_STACK_MAPS: u16 = 50;

/// Verifies every method of `class`, which must have passed `Checks::Full`.
pub fn verify<'a, H: Hierarchy<'a>>(class: &ClassFile<'a>, hierarchy: &mut H) -> Result<(), VerifyError<H::Error>> {
    let classes = &mut Classes::new(class, hierarchy);
    if class.version.major >= FIRST_WITH_STACK_MAPS {
        match verify_methods(class, classes, stack_maps::check) {
            // Tools of that time rewrote code and left the maps stale, so JVMS 4.10 allows a second try.
            Err(VerifyError::Rejected(_)) if class.version.major == FIRST_WITH_STACK_MAPS => {}
            verdict => return verdict,
        }
    }
    verify_methods(class, classes, inference::check)
}

fn verify_methods<'a, 'h, H: Hierarchy<'a>>(
    class: &ClassFile<'a>,
    classes: &mut Classes<'a, 'h, H>,
    check: impl Fn(&mut Method<'_, 'a, 'h, H>) -> Result<(), Fault<H::Error>>,
) -> Result<(), VerifyError<H::Error>> {
    for member in &class.methods {
        let Some(code) = member.code(&class.pool) else { continue };
        let mut method = Method { class, member, code, classes, bci: None };
        check(&mut method).map_err(|fault| {
            let name = descriptor::display_method(class.name, member.name, member.descriptor);
            fault.located(name, code.bytes, method.bci)
        })?;
    }
    Ok(())
}
