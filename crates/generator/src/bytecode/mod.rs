//! Programs in bytecode that is valid but that `javac` would never write.

mod assembler;
mod flow;
mod stack;

pub use assembler::assemble;

use crate::random::Random;
use crate::sketch::{declaration, optional};

const TESTS: usize = 4;
/// Methods that tests call, each of which may call the ones before it.
const HELPERS: usize = 2;

/// Fields, and the methods that are the same in every program. `as…` return an `int` that does not fit their type.
const PRELUDE: &str = "\
.field 8 phase I;.field 8 ints [I;.field 8 flags [Z;.field 8 sZ Z;.field 8 sB B;.field 8 sC C;.field 8 sS S;\
.field 0 fZ Z;.field 0 fB B;.field 0 fC C;.field 0 fS S;.field 0 fI I;\
.method 1 <init> ()V 1 1;aload_0;invokespecial harness/Driver <init> ()V;return;\
.method 1 <init> (I)V 2 2;aload_0;iload_1;putfield Main fI I;aload_0;invokespecial harness/Driver <init> ()V;return;\
.method 8 asZ (I)Z 1 1;iload_0;ireturn;.method 8 asB (I)B 1 1;iload_0;ireturn;\
.method 8 asC (I)C 1 1;iload_0;ireturn;.method 8 asS (I)S 1 1;iload_0;ireturn;\
.method 4 enter (I)V 1 2;iload_1;putstatic Main phase I;bipush 8;newarray 10;putstatic Main ints [I;\
bipush 8;newarray 4;putstatic Main flags [Z;return;\
.method 4 state ()J 2 1;getstatic Main ints [I;invokestatic java/util/Arrays hashCode ([I)I;i2l;lreturn;";

/// Returns the marked listing, and how often each test is called in a phase.
pub fn program(random: &Random) -> (String, Vec<u32>) {
    let mut text = String::from(PRELUDE);
    for index in 0..HELPERS {
        let name = format!("m{index}");
        text += &declaration(&name, &flow::method(random, &name, 3, 4, index));
    }
    let mut calls = Vec::new();
    let (mut counts, mut dispatch) = (String::new(), String::new());
    for test in 0..TESTS {
        // The tests with much fuel are replaced on the stack, wherever in their tangle that falls.
        let (fuel, count) = random.weighted(&[(10, (12, 250)), (4, (900, 3)), (1, (3, 6000))]);
        let name = format!("t{test}");
        text += &declaration(&name, &flow::method(random, &name, random.between(3, 10) as usize, fuel, HELPERS));
        let select = format!("iload_1;bipush {test};if_icmpne not{test};");
        counts += &format!("{select}sipush {count};ireturn;not{test}:;");
        dispatch += &optional(&format!("{select}iload_2;invokestatic Main {name} (I)J;lreturn;not{test}:;"));
        calls.push(count);
    }
    text += &format!(".method 4 tests ()I 1 1;bipush {TESTS};ireturn;");
    text += &format!(".method 4 calls (I)I 2 2;{counts}iconst_0;ireturn;");
    text += &format!(".method 4 call (II)J 2 3;{dispatch}lconst_0;lreturn;");
    // No descriptor here names a class, so a semicolon can stand for the end of a line.
    (text.replace(';', "\n"), calls)
}
