//! The verifier ends on any class that parses. What it accepts, the flow analysis must accept too, since the collector
//! and the compilers rely on that.

#![no_main]

use rung_classfile::flow::Flow;
use rung_classfile::{Checks, ClassFile, null_message};
use rung_verifier::Hierarchy;

const OBJECT: &[u8] = b"java/lang/Object";
const THROWABLE: &[u8] = b"java/lang/Throwable";

/// Every class exists, and its name says what it is.
struct ByName<'a>(&'a ClassFile<'a>);

impl<'a> Hierarchy<'a> for ByName<'a> {
    type Class = &'a [u8];
    type Error = ();

    fn current(&self) -> &'a [u8] {
        self.0.name
    }

    fn load(&mut self, name: &'a [u8]) -> Result<&'a [u8], ()> {
        if name.ends_with(b"?") { Err(()) } else { Ok(name) }
    }

    fn name(&self, class: &'a [u8]) -> &'a [u8] {
        class
    }

    fn is_interface(&self, class: &'a [u8]) -> bool {
        class != THROWABLE && (class.ends_with(b"able") || class.starts_with(b"java/util/"))
    }

    fn superclass(&self, class: &'a [u8]) -> Option<&'a [u8]> {
        // The runtime refuses a circular hierarchy before it verifies.
        let declared = self.0.super_name.filter(|&name| class == self.0.name && name != class && class != THROWABLE);
        let is_thrown = class.ends_with(b"Exception") || class.ends_with(b"Error");
        (class != OBJECT).then(|| declared.unwrap_or(if is_thrown { THROWABLE } else { OBJECT }))
    }

    fn declares_protected(&self, class: &'a [u8], name: &[u8], _: &[u8]) -> Option<bool> {
        (class == OBJECT).then_some(name == b"clone")
    }

    fn shares_package(&self, class: &'a [u8]) -> bool {
        !class.starts_with(b"java/")
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes, Checks::Full) else { return };
    if rung_verifier::verify(&class, &mut ByName(&class)).is_err() {
        return;
    }
    for method in &class.methods {
        let Some(code) = method.code(&class.pool) else { continue };
        let flow = Flow::compute(&code, &class.pool, method.descriptor, method.flags.is_static());
        let flow = flow.expect("verified code has a flow");
        // Each of these questions takes time in proportion to the method, so only a few are asked.
        let blocks = flow.blocks().ids().filter(|&block| flow.entry_depth(block).is_some()).take(4);
        for instruction in blocks.flat_map(|block| flow.instructions(block).take(4)) {
            assert!(flow.slots_at(instruction.bci).is_some(), "reachable code has a reference map");
            _ = null_message::describe(&class.pool, method, instruction.bci);
        }
    }
});
