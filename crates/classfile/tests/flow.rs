//! Blocks, liveness and kinds of small methods.

mod common;

use common::assembler::assemble;
use rung_classfile::flow::{BlockId, Flow, FlowError, SlotKind, Slots};
use rung_classfile::{Checks, ClassFile};

fn analyse(signature: &str, source: &str) -> Result<Flow<'static>, FlowError> {
    let bytes = assemble(49, "java/lang/Object", signature, source).leak();
    let class = Box::leak(Box::new(ClassFile::parse(bytes, Checks::Trusted).unwrap()));
    let method = class.methods[0];
    Flow::compute(&method.code(&class.pool).unwrap(), &class.pool, method.descriptor, true)
}

/// A letter for each slot, with a bar after the locals.
fn picture(slots: Option<Slots>) -> String {
    let letters = |kinds: &[SlotKind]| kinds.iter().map(|&kind| b".IFJD-Ar"[kind as usize] as char).collect::<String>();
    let slots = slots.unwrap();
    format!("{}|{}", letters(slots.locals()), letters(slots.stack()))
}

#[test]
fn a_local_dies_at_its_last_read() {
    let flow = analyse("f(J[I)V", "lload_0 aload_2 dup_x2 pop lstore_0 return").unwrap();
    let pictures: Vec<_> = (0..6).map(|bci| picture(flow.slots_at(bci))).collect();
    assert_eq!(pictures, ["J-A.|", "..A.|J-", "....|J-A", "....|AJ-A", "....|AJ-", "....|A"]);
}

#[test]
fn what_a_handler_reads_is_live_throughout_its_range() {
    let flow =
        analyse("f([I)V", "a: nop aconst_null astore_0 nop b: return h: aload_0 athrow catch=a,b,h,any").unwrap();
    let pictures: Vec<_> = (0..6).map(|bci| picture(flow.slots_at(bci))).collect();
    assert_eq!(pictures, ["A...|", "A...|", "A...|A", "A...|", "....|", "A...|A"]);
    assert_eq!(flow.blocks().exception_successors(BlockId::ENTRY), [BlockId(2)]);
    assert!(flow.blocks()[BlockId(2)].is_handler);
}

#[test]
fn loops_nest_and_unreachable_code_has_no_state() {
    let flow = analyse("f(I)V", "nop outer: nop inner: iload_0 ifeq @inner iload_0 ifeq @outer return pop").unwrap();
    let blocks = flow.blocks();
    let outline: Vec<_> =
        blocks.ids().map(|id| (blocks[id].start, blocks[id].is_loop_header, blocks[id].loop_depth)).collect();
    assert_eq!(outline, [(0, false, 0), (1, true, 1), (2, true, 2), (6, false, 1), (10, false, 0), (11, false, 0)]);
    assert_eq!(blocks.reverse_post_order(), [0, 1, 2, 3, 4].map(BlockId));
    assert_eq!(blocks.successors(BlockId(2)), [BlockId(3), BlockId(2)]);
    assert_eq!(blocks.predecessor_counts(), [0, 2, 2, 1, 1, 0]);
    assert_eq!(picture(flow.slots_at(7)), "I...|I");
    for bci in [4, 11, 12] {
        assert_eq!((flow.slots_at(bci), flow.stack_depth_at(bci)), (None, None));
    }
}

#[test]
fn a_subroutines_map_follows_its_return_address() {
    // Local 0 is an int for the call that returns to 5, and a reference for the one that returns to 12.
    let source =
        "iconst_0 istore_0 jsr @s iload_0 pop aconst_null astore_0 jsr @s aload_0 athrow s: astore_1 nop ret 1";
    let flow = analyse("f()V", source).unwrap();
    assert!(flow.has_subroutines());
    let in_frame = |bci, slot, address| picture(flow.slots_in_frame(bci, |at| if at == slot { address } else { 0 }));
    assert_eq!(in_frame(14, 4, 12), "A...|r");
    assert_eq!(in_frame(15, 1, 5), "Ir..|");
    assert_eq!(in_frame(15, 1, 12), "Ar..|");
    assert_eq!(picture(flow.slots_at(15)), ".r..|");
    assert_eq!(picture(flow.slots_at(12)), "A...|");
}

#[test]
fn nested_subroutines_follow_the_whole_chain() {
    let callers = "iconst_0 istore_0 jsr @s iload_0 pop aconst_null astore_0 jsr @s aload_0 athrow";
    let flow = analyse("f()V", &format!("{callers} s: astore_1 jsr @t ret 1 t: astore_2 ret 2")).unwrap();
    assert_eq!(picture(flow.slots_in_frame(21, |slot| [0, 5, 18][slot])), "Irr.|");
    assert_eq!(picture(flow.slots_in_frame(21, |slot| [0, 12, 18][slot])), "Arr.|");
}

#[test]
fn bad_code_gets_an_error() {
    for (source, error) in [
        ("nop", FlowError::FallsOffEnd),
        ("pop return", FlowError::StackUnderflow(0)),
        ("lconst_0 lconst_0 iconst_0 return", FlowError::StackOverflow(2)),
        ("a: iconst_0 goto @a", FlowError::DepthMismatch(0)),
        ("goto @a bipush a: 0 return", FlowError::BadTarget(4)),
        ("aload_0 return", FlowError::BadLocal { bci: 0, index: 0 }),
        ("iconst_0 istore 4 return", FlowError::BadLocal { bci: 1, index: 4 }),
        ("ret 0", FlowError::BadLocal { bci: 0, index: 0 }),
        ("getstatic 0 0 return", FlowError::BadConstant(0)),
    ] {
        assert_eq!(analyse("f(I)V", source).unwrap_err(), error, "{source}");
    }
}
