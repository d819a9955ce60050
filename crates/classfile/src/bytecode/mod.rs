//! Opcodes, and a decoder that folds their families into one [`Operation`] each.

mod decode;
mod instruction;
mod table;

pub use decode::{DecodeError, DecodeFault, Instructions, decode};
pub use instruction::{
    BinaryOp, Condition, FieldAccess, IfOperands, Instruction, InvokeKind, Literal, Operation, StackOp, Switch,
};
pub use table::{OPCODES, OpcodeInfo, info, op};
