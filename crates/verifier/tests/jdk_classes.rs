//! The JDK's classes must verify, and damaged copies must get a verdict that the VM can rely on.

mod support;

use rung_classfile::flow::Flow;
use rung_classfile::{Checks, ClassFile, mutf8};
use support::data::{Random, jdk_classes};
use support::{LIBRARY, verify};

#[test]
fn every_class_passes_type_checking() {
    assert!(LIBRARY.len() > 5000);
    for class in LIBRARY.values() {
        assert_eq!(verify(class), Ok(()), "{}", mutf8::to_string_lossy(class.name));
    }
}

#[test]
fn every_class_that_an_old_compiler_could_have_made_passes_inference() {
    let mut inferred = 0;
    for mut class in LIBRARY.values().cloned() {
        class.version.major = 49;
        match verify(&class) {
            Ok(()) => inferred += 1,
            // Static and special calls of interface methods came with version 52.
            Err(rung_verifier::VerifyError::Rejected(rejection))
                if rejection.cause.starts_with("Illegal type at constant pool entry")
                    && matches!(rejection.instruction, Some((_, "invokestatic" | "invokespecial"))) => {}
            Err(error) => panic!("{error:?}"),
        }
    }
    assert!(inferred > LIBRARY.len() * 8 / 10, "{inferred}");
}

#[test]
fn damaged_code_that_passes_has_reference_maps() {
    let mut random = Random(0xfeed);
    let (mut passed, mut rejected) = (0, 0);
    for original in jdk_classes().filter(|bytes| bytes.len() < 6000).step_by(4) {
        let class = ClassFile::parse(original, Checks::Trusted).unwrap();
        for code in class.methods.iter().filter_map(|method| method.code(&class.pool)) {
            let mut bytes = original.to_vec();
            let start = code.bytes.as_ptr().addr() - original.as_ptr().addr();
            bytes[start + random.below(code.bytes.len())] = random.below(202) as u8;
            let mut damaged = ClassFile::parse(&bytes, Checks::Full).unwrap();
            if random.below(2) == 0 {
                damaged.version.major = 49;
            }
            if verify(&damaged).is_err() {
                rejected += 1;
                continue;
            }
            passed += 1;
            for method in &damaged.methods {
                if let Some(code) = method.code(&damaged.pool) {
                    Flow::compute(&code, &damaged.pool, method.descriptor, method.flags.is_static()).unwrap();
                }
            }
        }
    }
    assert!(passed > 100 && rejected > 1000, "{passed} passed, {rejected} rejected");
}
