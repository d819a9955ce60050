//! Any bytes parse or are refused, and the flow analysis, which also sees code that nothing has verified, ends.

#![no_main]

use rung_classfile::flow::Flow;
use rung_classfile::{Budget, Checks, ClassFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let trusted = ClassFile::parse(bytes, Checks::Trusted);
    let class = match ClassFile::parse(bytes, Checks::Full) {
        Ok(class) => class,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!(trusted.is_ok(), "fewer checks refuse no more");
    let budget = Budget::for_input(bytes.len());
    for method in &class.methods {
        if let Some(code) = method.code(&class.pool) {
            _ = Flow::compute_within(&code, &class.pool, method.descriptor, method.flags.is_static(), &budget);
        }
    }
});
