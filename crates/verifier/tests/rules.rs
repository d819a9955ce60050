//! One small class for each rule, beside the nearest class that obeys it.

mod support;

use rung_classfile::{Checks, ClassFile};
use rung_verifier::VerifyError;
use support::Library;
use support::data::assembler::assemble;

const INFERRED: &[u16] = &[49];
const CHECKED: &[u16] = &[61];
const BOTH: &[u16] = &[49, 61];
const SUPER: &str = "invokespecial method=java/util/AbstractList.<init>:()V";
const NEW: &str = "new class=java/lang/Object";
const INIT: &str = "invokespecial method=java/lang/Object.<init>:()V";

/// The message, or "ok", and the classes that were loaded.
fn outcome(major: u16, signature: &str, source: &str) -> (String, Vec<String>) {
    let bytes = assemble(major, "java/util/AbstractList", signature, source);
    let class = ClassFile::parse(&bytes, Checks::Full).unwrap();
    let mut library = Library::around(&class);
    let verdict = match rung_verifier::verify(&class, &mut library) {
        Ok(()) => "ok".to_owned(),
        Err(VerifyError::Rejected(rejection)) => format!("{}: {rejection}", rejection.java_class()),
        Err(VerifyError::Hierarchy(name)) => format!("cannot load {name}"),
    };
    (verdict, library.loads)
}

#[track_caller]
fn passes(versions: &[u16], signature: &str, source: &str) {
    for &major in versions {
        assert_eq!(outcome(major, signature, source).0, "ok", "version {major}");
    }
}

#[track_caller]
fn fails(versions: &[u16], signature: &str, source: &str, cause: &str) {
    for &major in versions {
        let (verdict, _) = outcome(major, signature, source);
        assert!(verdict != "ok" && verdict.contains(cause), "version {major}: {verdict}");
    }
}

#[test]
fn a_rejection_names_cause_method_and_offset() {
    assert_eq!(
        outcome(61, "f(I)Ljava/lang/String;", "iload_0 areturn").0,
        "java/lang/VerifyError: Bad type on operand stack: expected java.lang.String, found int \
         (in java.lang.String T.f(int) at offset 1: areturn)"
    );
}

#[test]
fn the_stack_has_bounds_and_types() {
    passes(BOTH, "f()V", "lconst_0 lconst_0 return");
    fails(BOTH, "f()V", "lconst_0 lconst_0 iconst_0 return", "stack overflow");
    fails(BOTH, "f()V", "pop return", "stack underflow");
    fails(BOTH, "f()I", "iconst_0 fconst_0 iadd ireturn", "expected int, found float");
    fails(BOTH, "f()J", "iconst_0 iconst_0 lreturn", "expected long, found int");
    fails(BOTH, "f()I", "return", "Wrong return");
    fails(BOTH, "f()V", "nop", "end");
    fails(BOTH, "f()V", "203 return", "illegal opcode");
}

#[test]
fn longs_are_never_split() {
    passes(BOTH, "f()V", "lconst_0 iconst_0 dup_x2 return");
    passes(BOTH, "f()V", "lconst_0 dup2 pop2 pop2 return");
    for source in ["lconst_0 pop", "lconst_0 iconst_0 swap", "lconst_0 iconst_0 dup_x1", "iconst_0 lconst_0 dup_x2"] {
        fails(BOTH, "f()V", &format!("{source} return"), "split");
    }
    fails(BOTH, "f(J)J", "iconst_0 istore_1 lload_0 lreturn", "local");
    fails(BOTH, "f(J)I", "iload_1 ireturn", "local");
    fails(BOTH, "f()V", "lconst_0 lstore_3 return", "Illegal local variable number 3");
}

#[test]
fn arrays_are_covariant_in_references_only() {
    for (from, to) in [
        ("[Ljava/lang/String;", "[Ljava/lang/Object;"),
        ("[[I", "[Ljava/lang/Cloneable;"),
        ("[I", "Ljava/io/Serializable;"),
        ("Ljava/lang/Object;", "Ljava/lang/Runnable;"),
    ] {
        passes(BOTH, &format!("f({from}){to}"), "aload_0 areturn");
    }
    for (from, to) in [
        ("[I", "[Ljava/lang/Object;"),
        ("[B", "[Z"),
        ("[I", "Ljava/lang/Runnable;"),
        ("[Ljava/lang/Object;", "[Ljava/lang/String;"),
        ("Ljava/lang/Object;", "[Ljava/lang/Object;"),
    ] {
        fails(BOTH, &format!("f({from}){to}"), "aload_0 areturn", "Bad type");
    }
    passes(BOTH, "f([Z)I", "aload_0 iconst_0 baload ireturn");
    fails(BOTH, "f([S)I", "aload_0 iconst_0 caload ireturn", "an array of char");
    fails(BOTH, "f([I)V", "aload_0 iconst_0 aconst_null aastore return", "an array of object");
    fails(BOTH, "f(LT;)I", "aload_0 arraylength ireturn", "an array");
}

#[test]
fn objects_are_constructed_once_before_use() {
    passes(BOTH, "f()Ljava/lang/Object;", &format!("{NEW} dup {INIT} areturn"));
    fails(BOTH, "f()Ljava/lang/Object;", &format!("{NEW} areturn"), "uninitialized");
    fails(BOTH, "f()V", &format!("{NEW} dup {INIT} {INIT} return"), "expected an uninitialized object");
    fails(BOTH, "f()V", &format!("new class=T {INIT} return"), "wrong <init>");
    fails(BOTH, "f()V", &format!("{NEW} invokevirtual method=java/lang/Object.<init>:()V return"), "initializer");
    let caught = format!("{NEW} astore_0 a: aload_0 {INIT} b: return catch=a,b,h,any");
    passes(BOTH, "f()V", &format!("{caught} h: frame=|java/lang/Throwable athrow"));
    fails(BOTH, "f()V", &format!("n: {caught} h: frame=new@n|java/lang/Throwable aload_0 {INIT} return"), "local");
}

#[test]
fn constructors_call_another_first() {
    passes(BOTH, "<init>()V", &format!("aload_0 iconst_0 putfield field=T.own:I aload_0 {SUPER} return"));
    fails(BOTH, "<init>()V", "return", "must call super()");
    fails(BOTH, "<init>()V", &format!("aload_0 {INIT} return"), "Bad <init> method call");
    fails(BOTH, "<init>()V", "aload_0 iconst_0 putfield field=T.modCount:I return", "uninitialized this");
    fails(BOTH, "<init>()V", "aload_0 getfield field=T.own:I return", "uninitialized this");
    let swallowed = format!("a: aload_0 {SUPER} b: return h: frame=|java/lang/Throwable return catch=a,b,h,any");
    fails(CHECKED, "<init>()V", &swallowed, "this is not initialized");
    fails(INFERRED, "<init>()V", &swallowed, "must call super()");
}

#[test]
fn protected_members_need_an_object_of_this_class() {
    let read = "aload_0 getfield field=java/util/AbstractList.modCount:I ireturn";
    passes(BOTH, "f(LT;)I", read);
    fails(BOTH, "f(Ljava/util/ArrayList;)I", read, "protected member modCount");
    let clone = "aload_0 invokevirtual method=java/lang/Object.clone:()Ljava/lang/Object; return";
    passes(BOTH, "f([I)V", clone);
    fails(BOTH, "f(Ljava/lang/String;)V", clone, "protected member clone");
    fails(BOTH, "f()V", &format!("new class=java/util/AbstractList {SUPER} return"), "protected member <init>");
}

#[test]
fn calls_match_their_constants() {
    passes(BOTH, "f(LT;)I", "aload_0 invokespecial method=java/lang/Object.hashCode:()I ireturn");
    fails(BOTH, "f(LT;)I", "aload_0 invokespecial method=java/lang/String.length:()I ireturn", "Bad invokespecial");
    fails(BOTH, "f([I)I", "aload_0 invokespecial method=java/lang/Object.hashCode:()I ireturn", "expected T");
    passes(BOTH, "f(LT;)I", "aload_0 invokeinterface interface=java/util/List.size:()I 1 0 ireturn");
    fails(BOTH, "f(LT;)I", "aload_0 invokeinterface interface=java/util/List.size:()I 2 0 ireturn", "must be 1 and 0");
    fails(BOTH, "f(LT;)I", "aload_0 invokevirtual interface=java/util/List.size:()I ireturn", "constant pool");
    fails(BOTH, "f()V", "getstatic class=T return", "constant pool");
}

#[test]
fn branches_and_handlers_match_their_frames() {
    passes(BOTH, "f(I)V", "iload_0 ifeq @a nop a: frame=I| return");
    fails(CHECKED, "f(I)V", "iload_0 ifeq @a nop a: return", "Expecting a stack map frame");
    fails(CHECKED, "f(I)V", "iload_0 ifeq @a nop a: frame=F| return", "expected float in local 0, found int");
    fails(CHECKED, "f(I)V", "return frame=I,I,I,I,I| return", "ClassFormatError");
    fails(BOTH, "f()V", "goto @a sipush a: 0 0 return", "4");
    fails(BOTH, "f(I)V", "iload_0 ifeq @a iconst_0 a: frame=I| return", "stack");
    fails(BOTH, "f()V", "a: return h: frame=|java/lang/String return catch=a,h,h,java/lang/String", "Throwable");
    let overwritten = "a: fconst_0 fstore_0 nop b: return h: frame=I|java/lang/Throwable iload_0 return";
    fails(BOTH, "f(I)V", &format!("{overwritten} catch=a,b,h,any"), "local 0");
}

#[test]
fn version_50_falls_back_to_inference() {
    passes(&[50], "f(I)V", "iload_0 ifeq @a nop a: frame=F| return");
    fails(&[50], "f(I)F", "iload_0 freturn", "expected float");
}

#[test]
fn inference_merges_to_the_common_superclass() {
    let either = "iload_0 ifeq @a aload_1 goto @b a: aload_2 b: areturn";
    passes(INFERRED, "f(ILjava/lang/Integer;Ljava/lang/Long;)Ljava/lang/Number;", either);
    fails(INFERRED, "f(ILjava/lang/Integer;Ljava/lang/Long;)Ljava/lang/Long;", either, "found java.lang.Number");
    passes(INFERRED, "f(I[[I[[J)[Ljava/lang/Object;", either);
    fails(INFERRED, "f(I[I[J)[Ljava/lang/Object;", either, "found java.lang.Object");
}

#[test]
fn subroutines_give_each_caller_its_own_locals_back() {
    let callers = "iconst_0 istore_0 jsr @s iload_0 pop aconst_null astore_0 jsr @s aload_0 areturn";
    let signature = "f()Ljava/lang/Object;";
    passes(&[49, 50], signature, &format!("{callers} s: astore_1 ret 1"));
    fails(CHECKED, signature, &format!("{callers} s: astore_1 ret 1"), "Subroutines are not allowed");
    fails(INFERRED, signature, &format!("{callers} s: astore_1 iconst_0 istore_0 ret 1"), "local 0");
    fails(INFERRED, "f()V", "jsr @s return s: astore_1 aload_1 pop ret 1", "local 1");
    fails(INFERRED, "f()V", "jsr @s return s: astore_1 jsr @s ret 1", "Recursive");
    fails(INFERRED, "f()V", "jsr @s ret 1 s: astore_1 ret 1", "returned already");
    passes(INFERRED, "f()V", "jsr @s return s: astore_1 jsr @t return t: astore_2 ret 1");
}

#[test]
fn classes_are_loaded_only_when_names_cannot_decide() {
    let loads = |signature| outcome(61, signature, "aload_0 areturn");
    assert_eq!(loads("f(LAbsent;)LAbsent;"), ("ok".to_owned(), vec![]));
    assert_eq!(loads("f(LAbsent;)Ljava/lang/Object;"), ("ok".to_owned(), vec![]));
    assert_eq!(loads("f(LAbsent;)Ljava/util/List;"), ("ok".to_owned(), vec!["java/util/List".to_owned()]));
    assert_eq!(loads("f(LAbsent;)Ljava/lang/Number;").0, "cannot load Absent");
}

/// Each class is valid, and asks for work that grows with the square of its size or faster.
#[test]
fn work_out_of_all_proportion_is_refused() {
    let times = |count: usize, text: &str| -> String {
        let numbered = |at: usize| text.replace('#', &at.to_string()).replace('+', &(at + 1).to_string()) + " ";
        (0..count).map(numbered).collect()
    };
    let far_local = "slots=65535 iconst_0 wide istore 255 0";
    let shapes = |count: usize| {
        [
            (BOTH, format!("{far_local} {} return", times(count, &format!("{NEW} pop")))),
            (BOTH, format!("slots=65535 {} b{count}: same return", times(count, "b#: same goto @b+"))),
            (
                BOTH,
                format!(
                    "a: {} return h: frame=|java/lang/Throwable athrow {}",
                    times(count * 4, "iconst_0 istore_0"),
                    times(count * 2, "catch=a,h,h,any")
                ),
            ),
        ]
    };
    for ((versions, few), (_, many)) in shapes(3).into_iter().zip(shapes(3000)) {
        passes(versions, "f()V", &few);
        fails(versions, "f()V", &many, "too complex");
    }
}

#[test]
fn a_long_descriptor_is_paid_for_at_each_call() {
    let calls = |count| format!("aconst_null invokestatic method=T.g:(L{};)V ", "x".repeat(60_000)).repeat(count);
    passes(BOTH, "f()V", &(calls(10) + "return"));
    fails(BOTH, "f()V", &(calls(1500) + "return"), "too complex");
}
