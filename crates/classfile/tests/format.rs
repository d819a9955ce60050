//! Versions, names, descriptors, text and instruction decoding.

mod common;

use common::assembler::assemble;
use rung_classfile::bytecode::{self, DecodeFault, OPCODES, Operation, decode, op};
use rung_classfile::{BasicType, Checks, ClassFile, FormatErrorKind, ValueKind, descriptor, mutf8, names};

fn refusal(bytes: &[u8]) -> String {
    ClassFile::parse(bytes, Checks::Full).unwrap_err().message
}

#[test]
fn versions_outside_the_range_are_told_from_bad_formats() {
    let verdict = |major: u16, minor: u16| {
        let mut bytes = assemble(major, "java/lang/Object", "f()V", "return");
        bytes[4..6].copy_from_slice(&minor.to_be_bytes());
        ClassFile::parse(&bytes, Checks::Full).err()
    };
    for (major, minor) in [(45, 3), (55, 7), (61, 0), (61, 0xffff)] {
        assert_eq!(verdict(major, minor), None);
    }
    for (major, minor, cause) in
        [(44, 0, "invalid major"), (65, 0, "Java 21"), (60, 0xffff, "preview"), (56, 1, "minor")]
    {
        let error = verdict(major, minor).unwrap();
        assert_eq!(error.kind, FormatErrorKind::UnsupportedVersion);
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(refusal(b"not a class file").contains("magic"));
}

#[test]
fn full_checks_refuse_what_trusted_ones_let_through() {
    let many = format!("f({})V", "J".repeat(128));
    for (superclass, signature, source, cause) in [
        ("[I", "f()V", "return", "array type"),
        ("a//b", "f()V", "return", "Illegal class name"),
        ("S", "a.b()V", "return", "Illegal method name"),
        ("S", "f(V)V", "return", "Illegal method signature"),
        ("S", "<init>()I", "return", "Illegal method signature"),
        ("S", &many, "return", "Too many arguments"),
        ("S", "f(JJI)V", "return", "can't fit into locals"),
        ("S", "f()V", "", "Code length 0"),
        ("S", "f()V", "a: return catch=a,a,a,any", "exception table range"),
        ("S", "f()V", "getstatic field=T.x:()V", "Illegal field signature"),
        ("S", "f()V", "invokestatic method=T.<clinit>:()V", "Bad method name"),
        ("S\0", "f()V", "return", "Illegal UTF8"),
    ] {
        let bytes = assemble(61, superclass, signature, source);
        assert!(ClassFile::parse(&bytes, Checks::Trusted).is_ok(), "{cause}");
        assert!(refusal(&bytes).contains(cause), "{cause}: {}", refusal(&bytes));
    }
}

#[test]
fn attributes_newer_than_the_class_mean_nothing() {
    for (major, is_read) in [(49, false), (50, true)] {
        let bytes = assemble(major, "S", "f()V", "return");
        let class = ClassFile::parse(&bytes, Checks::Full).unwrap();
        let code = class.methods[0].code(&class.pool).unwrap();
        assert_eq!(code.attributes.find(&class.pool, b"StackMapTable").is_some(), is_read);
    }
}

#[test]
fn a_class_name_may_hold_a_parenthesis() {
    let method = b"(J[[La)b;Z)La)c;";
    assert!(names::is_method_descriptor(method));
    assert_eq!(descriptor::parameter_slots(method), 4);
    assert_eq!(descriptor::return_descriptor(method), b"La)c;");
    assert_eq!(descriptor::display_method(b"p/C", b"f", method), "a)c p.C.f(long, a)b[][], boolean)");
}

#[test]
fn illegal_descriptors_are_recognized() {
    let array = |dimensions| "[".repeat(dimensions) + "I";
    assert!(names::is_field_descriptor(array(255).as_bytes()));
    for text in ["", "V", "[V", "L;", "La", "La.b;", "La/;", "II", &array(256)] {
        assert!(!names::is_field_descriptor(text.as_bytes()), "{text}");
    }
}

#[test]
fn text_survives_modified_utf8() {
    let every_unit: Vec<u16> = (0..=u16::MAX).collect();
    let bytes = mutf8::from_utf16(&every_unit);
    assert!(mutf8::is_valid(&bytes, false));
    assert_eq!(mutf8::to_utf16(&bytes), every_unit);
    assert_eq!(*mutf8::from_str("\0é😀"), *b"\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(mutf8::to_string_lossy(&mutf8::from_str("\0é😀")), "\0é😀");
    assert_eq!(mutf8::to_string_lossy(b"a\xed\xa0\xbd"), "a\u{fffd}");
    assert!(mutf8::is_valid(b"\xc1\x81", true) && !mutf8::is_valid(b"\xc1\x81", false));
    assert!(!mutf8::is_valid("😀".as_bytes(), true));
}

#[test]
fn the_decoder_agrees_with_the_table() {
    let letter = |basic: BasicType| match basic {
        BasicType::Reference => 'a',
        _ => basic.name().chars().next().unwrap(),
    };
    let prefix = |kind: ValueKind| letter(kind.basic_type());
    for (opcode, info) in (0..).zip(&OPCODES).filter(|(_, info)| info.length != 0) {
        let code = [opcode, if opcode == op::NEWARRAY { 4 } else { 0 }, 0, 0, 0];
        let instruction = decode(&code, 0).unwrap();
        assert_eq!(instruction.length, info.length.into(), "{}", info.mnemonic);
        let spelled = match instruction.operation {
            Operation::Load { kind, index } if info.length == 1 => format!("{}load_{index}", prefix(kind)),
            Operation::Store { kind, index } if info.length == 1 => format!("{}store_{index}", prefix(kind)),
            Operation::ArrayLoad(element) => format!("{}aload", letter(element)),
            Operation::ArrayStore(element) => format!("{}astore", letter(element)),
            Operation::Binary { kind, op } => format!("{}{op:?}", prefix(kind)),
            Operation::Convert { from, to } => format!("{}2{}", prefix(from), letter(to)),
            Operation::If { condition, .. } if opcode < op::IFNULL => format!("{condition:?}"),
            Operation::Field { access, .. } => format!("{access:?}"),
            Operation::Invoke { kind, .. } => format!("invoke{kind:?}"),
            _ => continue,
        };
        assert!(info.mnemonic.ends_with(&spelled.to_lowercase()), "{} decodes as {spelled}", info.mnemonic);
    }
    assert_eq!(bytecode::info(202), None);
}

#[test]
fn wide_instructions_and_switches_decode() {
    let increment = decode(&[op::WIDE, op::IINC, 1, 2, 0xff, 0xfe], 0).unwrap();
    assert_eq!((increment.length, increment.operation), (6, Operation::Increment { index: 258, delta: -2 }));

    let table = |words: &[i32]| -> Vec<u8> {
        [op::NOP, op::TABLESWITCH, 0, 0].into_iter().chain(words.iter().flat_map(|word| word.to_be_bytes())).collect()
    };
    let code = table(&[0, i32::MAX - 1, i32::MAX, -1, 5]);
    let Operation::Switch(switch) = decode(&code, 1).unwrap().operation else { panic!("not a switch") };
    assert_eq!((switch.default, switch.cases().collect()), (1, vec![(i32::MAX - 1, 0), (i32::MAX, 6)]));
    assert_eq!(decode(&table(&[0, i32::MIN, i32::MAX]), 1).unwrap_err().fault, DecodeFault::Truncated);
    assert_eq!(decode(&table(&[0, 1, 0]), 1).unwrap_err().fault, DecodeFault::IllegalSwitch);
    assert_eq!(decode(&table(&[0, 0, 0, -2]), 1).unwrap_err().fault, DecodeFault::TargetOutOfRange);
}

#[test]
fn a_long_name_is_paid_for_at_each_use() {
    let class = |uses: usize| {
        let long = "x".repeat(60_000);
        let source: String = (0..uses).map(|at| format!("getstatic field=T.f{at}:L{long}; pop ")).collect();
        assemble(61, "java/lang/Object", "f()V", &(source + "return"))
    };
    assert!(ClassFile::parse(&class(10), Checks::Full).is_ok());
    assert!(refusal(&class(2000)).contains("too complex"));
}
