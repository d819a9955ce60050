//! Why a class file was refused.

/// Which Java error a refusal becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    /// `ClassFormatError`.
    Malformed,
    /// `UnsupportedClassVersionError`.
    UnsupportedVersion,
    /// `NoClassDefFoundError`: the file describes a module.
    NotAClass,
}

/// A refused class file. The message does not name the class; the caller knows which one it asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    pub kind: FormatErrorKind,
    pub message: String,
}

impl FormatError {
    #[cold]
    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self { kind: FormatErrorKind::Malformed, message: message.into() }
    }

    #[cold]
    pub(crate) fn truncated() -> Self {
        Self::malformed("Truncated class file")
    }

    /// The internal name of the Java error to throw.
    pub fn java_class(&self) -> &'static str {
        match self.kind {
            FormatErrorKind::Malformed => "java/lang/ClassFormatError",
            FormatErrorKind::UnsupportedVersion => "java/lang/UnsupportedClassVersionError",
            FormatErrorKind::NotAClass => "java/lang/NoClassDefFoundError",
        }
    }
}
