//! Why verification failed.

use std::fmt;

use rung_classfile::Overspent;
use rung_classfile::bytecode::{self, DecodeError};
use rung_classfile::flow::FlowError;

#[derive(Debug, PartialEq, Eq)]
pub enum VerifyError<E> {
    Rejected(Box<Rejection>),
    /// A class that the verdict depends on could not be loaded.
    Hierarchy(E),
}

/// A method that breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// As in source: `void p.C.name(int)`.
    pub method: String,
    /// The offset and mnemonic of the instruction at fault, if it is one instruction.
    pub instruction: Option<(u32, &'static str)>,
    pub cause: String,
    is_format_error: bool,
}

impl Rejection {
    /// The internal name of the Java error to throw.
    pub fn java_class(&self) -> &'static str {
        if self.is_format_error { "java/lang/ClassFormatError" } else { "java/lang/VerifyError" }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} (in {}", self.cause, self.method)?;
        if let Some((bci, mnemonic)) = self.instruction {
            write!(out, " at offset {bci}: {mnemonic}")?;
        }
        out.write_str(")")
    }
}

impl std::error::Error for Rejection {}

/// A failure that does not know its place yet.
pub(crate) enum Fault<E> {
    Unsafe(String),
    /// A table that only the verifier reads is malformed.
    Format(String),
    Hierarchy(E),
}

impl<E> Fault<E> {
    pub(crate) fn located(self, method: String, code: &[u8], bci: Option<u32>) -> VerifyError<E> {
        let (cause, is_format_error) = match self {
            Self::Unsafe(cause) => (cause, false),
            Self::Format(cause) => (cause, true),
            Self::Hierarchy(error) => return VerifyError::Hierarchy(error),
        };
        let instruction = bci.and_then(|bci| Some((bci, bytecode::info(*code.get(bci as usize)?)?.mnemonic)));
        VerifyError::Rejected(Box::new(Rejection { method, instruction, cause, is_format_error }))
    }
}

impl<E> From<String> for Fault<E> {
    fn from(cause: String) -> Self {
        Self::Unsafe(cause)
    }
}

impl<E> From<&str> for Fault<E> {
    fn from(cause: &str) -> Self {
        Self::Unsafe(cause.to_owned())
    }
}

impl<E> From<DecodeError> for Fault<E> {
    fn from(error: DecodeError) -> Self {
        Self::Unsafe(format!("Bad instruction: {error}"))
    }
}

impl<E> From<Overspent> for Fault<E> {
    fn from(error: Overspent) -> Self {
        Self::Unsafe(error.to_string())
    }
}

impl<E> From<FlowError> for Fault<E> {
    fn from(error: FlowError) -> Self {
        Self::Unsafe(format!("Bad code: {error}"))
    }
}

/// Rejects the method unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}

pub(crate) use require;
