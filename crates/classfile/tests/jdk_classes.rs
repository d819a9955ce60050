//! Real classes: all of the JDK's must parse and agree with javac's stack maps, and damaged ones must not panic.

mod common;

use common::{IMAGE, Random, jdk_classes};
use rung_classfile::flow::{Flow, SlotKind};
use rung_classfile::stack_map::{self, LocalsChange, MapType};
use rung_classfile::{Checks, ClassFile, Code, Constant, Member, ValueKind, descriptor, mutf8};

fn slots_of(entry: &MapType) -> Vec<SlotKind> {
    match entry {
        MapType::Top => vec![SlotKind::Dead],
        MapType::Int => vec![SlotKind::Int],
        MapType::Float => vec![SlotKind::Float],
        MapType::Long => vec![SlotKind::Long, SlotKind::Half],
        MapType::Double => vec![SlotKind::Double, SlotKind::Half],
        _ => vec![SlotKind::Reference],
    }
}

/// Returns the number of frames compared.
fn compare_with_stack_map(class: &ClassFile, method: &Member, code: &Code, flow: &Flow) -> usize {
    let place = |bci| format!("{} at {bci}", descriptor::display_method(class.name, method.name, method.descriptor));
    let receiver = (!method.flags.is_static()).then_some(MapType::Null);
    let parameters = descriptor::parameter_types(method.descriptor).map(|basic| match basic.kind().unwrap() {
        ValueKind::Int => MapType::Int,
        ValueKind::Long => MapType::Long,
        ValueKind::Float => MapType::Float,
        ValueKind::Double => MapType::Double,
        ValueKind::Reference => MapType::Null,
    });
    let mut locals: Vec<MapType> = receiver.into_iter().chain(parameters).collect();
    let mut compared = 0;
    for frame in stack_map::frames(code, &class.pool).unwrap() {
        match frame.locals {
            LocalsChange::Same => {}
            LocalsChange::Chop(count) => locals.truncate(locals.len() - usize::from(count)),
            LocalsChange::Append(more) => locals.extend(more),
            LocalsChange::Replace(all) => locals = all.to_vec(),
        }
        let Some(slots) = flow.slots_at(frame.bci) else { continue };
        let stack: Vec<_> = frame.stack.iter().flat_map(slots_of).collect();
        assert_eq!(slots.stack(), stack, "{}", place(frame.bci));
        assert_eq!(flow.stack_depth_at(frame.bci), Some(stack.len()));
        let declared: Vec<_> = locals.iter().flat_map(slots_of).collect();
        let live = flow.live_locals_at(frame.bci).unwrap();
        for (local, &kind) in slots.locals().iter().enumerate() {
            let expected = if live.contains(local) { declared[local] } else { SlotKind::Dead };
            assert_eq!(kind, expected, "local {local} in {}", place(frame.bci));
            assert_eq!(live.contains(local), kind != SlotKind::Dead, "local {local} in {}", place(frame.bci));
        }
        compared += 1;
    }
    compared
}

fn flows<'a>(class: &'a ClassFile<'a>) -> impl Iterator<Item = (&'a Member<'a>, Option<Flow<'a>>)> {
    class.methods.iter().filter_map(|method| {
        let code = method.code(&class.pool)?;
        Some((method, Flow::compute(&code, &class.pool, method.descriptor, method.flags.is_static()).ok()))
    })
}

#[test]
fn every_class_parses_and_its_flow_agrees_with_its_stack_maps() {
    let (mut classes, mut frames) = (0, 0);
    for bytes in jdk_classes() {
        let class = ClassFile::parse(bytes, Checks::Full).unwrap();
        for (method, flow) in flows(&class) {
            let flow = flow.unwrap_or_else(|| panic!("no flow in {}", mutf8::to_string_lossy(class.name)));
            frames += compare_with_stack_map(&class, method, flow.code(), &flow);
        }
        classes += 1;
    }
    assert!(classes > 5_000 && frames > 50_000, "{classes} classes, {frames} frames");
}

#[test]
fn bulk_queries_agree_with_single_ones() {
    for bytes in jdk_classes().step_by(60) {
        let class = ClassFile::parse(bytes, Checks::Trusted).unwrap();
        for flow in flows(&class).map(|(_, flow)| flow.unwrap()).filter(|flow| flow.code().bytes.len() < 1000) {
            let depths = flow.stack_depths();
            for (instruction, slots) in flow.blocks().ids().flat_map(|block| flow.slots_through(block)) {
                assert_eq!(depths[instruction.bci as usize], Some(slots.stack().len() as u16));
                assert_eq!(flow.slots_at(instruction.bci), Some(slots));
            }
        }
    }
}

#[test]
fn the_image_finds_resources_and_packages() {
    let bytes = IMAGE.find(b"java.base", b"java/util/Map$Entry.class").unwrap();
    assert_eq!(ClassFile::parse(bytes, Checks::Trusted).unwrap().name, b"java/util/Map$Entry");
    assert_eq!(IMAGE.find_class(b"java.base", b"java/util/Map$Entry"), Some(bytes));
    assert!(IMAGE.find(b"java.base", b"module-info.class").is_some());
    assert_eq!(IMAGE.module_of_package(b"java/lang").unwrap(), b"java.base");
    assert_eq!(IMAGE.module_of_package(b"java.util").unwrap(), b"java.base");
    assert_eq!(IMAGE.module_of_package(b"java/util/logging").unwrap(), b"java.logging");
    assert_eq!(IMAGE.module_of_package(b"java"), None);
    assert_eq!(IMAGE.module_of_package(b""), None);
    for number in 0..1000 {
        assert_eq!(IMAGE.find_class(b"java.base", format!("java/lang/Absent{number}").as_bytes()), None);
    }
}

#[test]
fn typed_attributes_read_what_the_source_says() {
    let parse = |name: &[u8]| ClassFile::parse(IMAGE.find_class(b"java.base", name).unwrap(), Checks::Full).unwrap();
    let long = parse(b"java/lang/Long");
    let maximum = long.fields.iter().find(|field| field.name == b"MAX_VALUE").unwrap();
    assert_eq!(maximum.attributes.constant_value(&long.pool), Some(Constant::Long(i64::MAX)));
    assert_eq!(long.attributes.source_file(&long.pool).unwrap(), b"Long.java");
    let constructor = long.methods.iter().find(|method| method.descriptor == b"(Ljava/lang/String;)V").unwrap();
    let thrown: Vec<_> = constructor.attributes.exceptions(&long.pool).map(|at| long.pool.class_name(at)).collect();
    assert_eq!(thrown, [Some(&b"java/lang/NumberFormatException"[..])]);
    assert!(constructor.attributes.annotation_types(&long.pool).eq([b"Ljava/lang/Deprecated;"]));

    let entry = parse(b"java/util/Map$Entry");
    assert_eq!(entry.pool.class_name(entry.attributes.nest_host(&entry.pool).unwrap()).unwrap(), b"java/util/Map");
    let own_row = entry.attributes.inner_classes(&entry.pool).find(|row| row.inner_index == entry.this_index).unwrap();
    assert_eq!(entry.pool.utf8(own_row.name_index).unwrap(), b"Entry");
    assert!(entry.attributes.bootstrap_methods(&entry.pool).all(|method| method.arguments.len() == 5));
    assert_eq!(entry.attributes.bootstrap_methods(&entry.pool).count(), 4);

    let sealed = parse(b"java/lang/constant/ClassDesc");
    assert_eq!(sealed.attributes.permitted_subclasses(&sealed.pool).unwrap().len(), 2);
}

#[test]
fn every_truncation_is_refused_as_one() {
    let bytes = IMAGE.find_class(b"java.base", b"java/util/Optional").unwrap();
    for length in 0..bytes.len() {
        let error = ClassFile::parse(&bytes[..length], Checks::Full).unwrap_err();
        assert_eq!(error.message, "Truncated class file", "at {length}");
    }
}

#[test]
fn damaged_classes_are_refused_or_readable() {
    let mut random = Random(0x5eed);
    let (mut refused, mut bad_methods) = (0, 0);
    for original in jdk_classes().filter(|bytes| bytes.len() < 5000).step_by(10) {
        for _ in 0..8 {
            let mut bytes = original.to_vec();
            for _ in 0..=random.below(4) {
                bytes[random.below(original.len())] ^= 1 << random.below(8);
            }
            refused += usize::from(ClassFile::parse(&bytes, Checks::Full).is_err());
            let Ok(class) = ClassFile::parse(&bytes, Checks::Trusted) else { continue };
            for (method, flow) in flows(&class) {
                method.attributes.annotation_types(&class.pool).for_each(drop);
                let Some(flow) = flow else {
                    bad_methods += 1;
                    continue;
                };
                let bci = random.below(flow.code().bytes.len() + 1) as u32;
                assert_eq!(flow.slots_at(bci).map(|slots| slots.stack().len()), flow.stack_depth_at(bci));
            }
        }
    }
    assert!(refused > 1000 && bad_methods > 100, "{refused} refused, {bad_methods} bad methods");
}
