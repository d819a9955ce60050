//! Tier 1: a compiler that makes one pass over the bytecode.
//!
//! Its frame is the interpreter's. Operands stay in registers, or unevaluated, until a call or the end of a block.
//! Registers also cache locals, even across blocks and round loops, but every store to a local goes through to the
//! frame: so the frame is right wherever an exception strikes, and a register is given up without any code.
//!
//! The code depends on nothing that can change. It tests links that were unresolved when it was compiled, and an
//! inlined method falls back on a real call whenever it is overridden or would throw.

mod calls;
mod compiler;
mod condition;
mod control;
mod inline;
mod intrinsics;
mod locals;
mod loops;
mod metadata;
mod operands;
mod plan;
mod registers;
mod state;

use rung_abi::Low;
use rung_abi::code::BaselineTables;
use rung_abi::intrinsics::Intrinsic;
use rung_abi::method::Method;
use rung_classfile::flow::Flow;
use rung_classfile::{BasicType, Code};
use rung_masm::Environment;

/// A prepared method, and how to compile it.
pub struct Input<'a> {
    pub method: Low<Method>,
    pub code: Code<'static>,
    pub flow: &'a Flow<'a>,
    pub is_synchronized: bool,
    pub result: BasicType,
    /// Whether to count calls and back edges, and to fill the method's profile if it has one.
    pub profile: bool,
    /// Whether to say which instruction each piece of code is for.
    pub comments: bool,
    /// Whether to fill [`BaselineTables::origins`].
    pub origins: bool,
    /// Tells of a method that is called, or gives `None` if it must not be inlined.
    pub callee: &'a dyn Fn(Low<Method>) -> Option<Callee>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Intrinsic(Intrinsic),
    /// A method that is not synchronized, with its original code.
    Bytecode {
        code: Code<'static>,
        result: BasicType,
    },
}

#[derive(Debug)]
pub struct Output {
    pub code: rung_masm::Code,
    pub tables: BaselineTables,
    /// Remarks on the code that starts at an offset; sorted by it.
    pub comments: Vec<(u32, String)>,
}

/// Any method that has a [`Flow`] can be compiled.
pub fn compile(environment: &Environment, input: &Input<'_>) -> Output {
    compiler::compile(environment, input)
}
