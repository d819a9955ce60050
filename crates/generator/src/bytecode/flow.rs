//! A method whose blocks jump to each other at random, with values on the stack, under handlers that cover anything.
//!
//! Every block that can be reached backwards or by an exception first burns fuel, so the method ends.

use super::stack::{CHECKSUM, FIRST_VARIABLE, FUEL, Kind, RETURN_ADDRESS, STACK_SLOTS, TROUBLE, Walk, X, digest};
use crate::random::Random;
use crate::sketch::optional;

const CAUGHT: &str = "any any java/lang/RuntimeException java/lang/ArithmeticException \
                      java/lang/NullPointerException java/lang/ArrayIndexOutOfBoundsException";

struct Block {
    /// Which of the method's stack shapes it is entered with.
    shape: usize,
    /// All of one shape.
    successors: Vec<usize>,
}

/// A static method from `int` to `long`.
pub fn method(random: &Random, name: &str, blocks: usize, fuel: u32, helpers: usize) -> String {
    let kinds = Kind::ALL.into_iter().chain((0..random.below(8)).map(|_| random.pick(&Kind::ALL)));
    // Locals past 255 need `wide`.
    let first = if random.one_in(10) { 250 } else { FIRST_VARIABLE };
    let variables: Vec<_> = kinds.enumerate().map(|(index, kind)| (kind, first + 2 * index)).collect();
    let flags = if random.one_in(8) { 0x28 } else { 8 };
    let mut text = format!(".method {flags} {name} (I)J {STACK_SLOTS} {};", first + 2 * variables.len());
    let mut walk = Walk { random, stack: Vec::new(), variables, helpers, labels: 0 };
    let shapes: Vec<Vec<Kind>> =
        (0..2).map(|_| (0..random.below(4)).map(|_| random.pick(&Kind::ALL)).collect()).collect();
    let blocks = plan(random, blocks);
    let handlers: Vec<usize> = (0..random.below(4)).map(|_| random.below(blocks.len())).collect();
    let has_subroutine = random.one_in(16);

    text += &prologue(&walk, fuel);
    if !handlers.is_empty() && random.one_in(2) {
        text += &optional(&format!("iload {X};bipush 7;iand;ifeq jumper;"));
    }
    text += &walk.reshape(&shapes[blocks[0].shape]);
    let mut marks = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        walk.stack.clone_from(&shapes[block.shape]);
        text += &format!("B{index}:;");
        if handlers.contains(&index) || blocks[index..].iter().any(|later| later.successors.contains(&index)) {
            text += &format!("iinc {FUEL} -1;iload {FUEL};iflt exit{};", block.shape);
        }
        for _ in 0..random.between(1, 3) {
            marks.push(walk.label());
            text += &format!("{}:;{}", marks[marks.len() - 1], walk.statement());
        }
        if has_subroutine && walk.stack.is_empty() {
            text += &optional("jsr subroutine;");
        }
        text += &walk.reshape(&shapes[blocks[block.successors[0]].shape]);
        text += &terminator(&walk, &block.successors);
    }
    // A handler may lie within its own range, and be entered by a plain jump too.
    for (index, &target) in handlers.iter().enumerate() {
        walk.stack.clear();
        marks.push(format!("H{index}"));
        let entry = walk.reshape(&shapes[blocks[target].shape]);
        text +=
            &format!("H{index}:;instanceof java/lang/ArithmeticException;{}{entry}goto B{target};", digest(Kind::Int));
    }
    marks.push("end".into());
    text += "end:;";
    for index in 0..handlers.len() {
        for _ in 0..random.between(1, 2) {
            let from = random.below(marks.len() - 1);
            let to = random.between(from as u32 + 1, marks.len() as u32 - 1) as usize;
            text += &optional(&format!(".catch {} {} H{index} {};", marks[from], marks[to], random.word(CAUGHT)));
        }
    }
    if !handlers.is_empty() {
        text += "jumper:;aconst_null;goto H0;";
    }
    if has_subroutine {
        text += &format!("subroutine:;astore {RETURN_ADDRESS};iload {X};{}ret {RETURN_ADDRESS};", digest(Kind::Int));
    }
    text + &epilogue(&walk, &shapes)
}

fn plan(random: &Random, count: usize) -> Vec<Block> {
    let shapes: Vec<usize> = (0..count).map(|_| random.below(2)).collect();
    let block = |index: usize| {
        // The next block is a successor, so that none is dead.
        let next = if index + 1 < count { index + 1 } else { random.below(count) };
        let alike: Vec<usize> = (0..count).filter(|&other| shapes[other] == shapes[next]).collect();
        let others = (0..random.pick(&[0, 1, 1, 1, 3])).map(|_| random.pick(&alike));
        Block { shape: shapes[index], successors: [next].into_iter().chain(others).collect() }
    };
    (0..count).map(block).collect()
}

fn terminator(walk: &Walk<'_>, successors: &[usize]) -> String {
    let random = walk.random;
    let onward = format!("{} B{};", random.word("goto goto goto goto_w"), successors[0]);
    match successors {
        [_] => onward,
        [_, other] => optional(&walk.branch(&format!("B{other}"))) + &onward,
        _ => {
            let (mnemonic, step) = random.pick(&[("tableswitch", 1), ("lookupswitch", 2)]);
            let cases: String =
                successors[1..].iter().zip(0..).map(|(to, key)| format!(" {} B{to}", key * step)).collect();
            format!("{}bipush 7;iand;{mnemonic} B{}{cases};", walk.selector(), successors[0])
        }
    }
}

fn prologue(walk: &Walk<'_>, fuel: u32) -> String {
    let mut text = format!("sipush {fuel};istore {FUEL};lconst_0;lstore {CHECKSUM};");
    // Without a branch: the phase is late, and three bits of x are clear.
    let (phase, mask) = (walk.random.below(3), 7 << walk.random.below(4));
    text += &format!("iconst_{phase};getstatic Main phase I;isub;iload {X};bipush {mask};iand;iconst_1;isub;");
    text += &format!("iand;bipush 31;iushr;istore {TROUBLE};");
    for &(kind, local) in &walk.variables {
        let int = format!("iload {X};ldc_w I {};imul;", walk.random.int() | 1);
        let value = match kind {
            Kind::Int => int,
            Kind::Array if walk.random.one_in(2) => "getstatic Main ints [I;".into(),
            Kind::Array => "bipush 8;newarray 10;".into(),
            Kind::Object => format!("new Main;dup;{int}invokespecial Main <init> (I)V;"),
            _ => format!("{int}i2{};", kind.prefix()),
        };
        text += &format!("{value}{}store {local};", kind.prefix());
    }
    text
}

fn epilogue(walk: &Walk<'_>, shapes: &[Vec<Kind>]) -> String {
    let mut text = String::new();
    for (index, shape) in shapes.iter().enumerate() {
        let digests: String = shape.iter().rev().map(|&kind| digest(kind)).collect();
        text += &format!("exit{index}:;{digests}goto done;");
    }
    text += "done:;";
    for &(kind, local) in walk.variables.iter().filter(|_| !walk.random.one_in(4)) {
        text += &optional(&format!("{}load {local};{}", kind.prefix(), digest(kind)));
    }
    // A return may leave values on the stack.
    text + &format!("{}lload {CHECKSUM};lreturn;", walk.random.pick(&["", "iconst_1;", "aconst_null;dconst_0;"]))
}
