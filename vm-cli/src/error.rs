//! Why a program could not be started.

use std::fmt;

/// A cause, and what the user can do about it.
#[derive(Debug, PartialEq, Eq)]
pub struct Error {
    cause: String,
    remedy: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    pub fn unwritable(option: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        Self::new(
            format!("cannot write the {option} file '{}': {error}", path.display()),
            "Name a file in a folder that exists and that you may write to.",
        )
    }

    /// For another crate's error, which names its own remedy.
    pub fn from_cause(cause: impl fmt::Display) -> Self {
        Self::new(cause.to_string(), "")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", rung_explain::printable(&self.cause))?;
        self.remedy.lines().try_for_each(|line| write!(f, "\n  {}", rung_explain::printable(line)))
    }
}

impl std::error::Error for Error {}
