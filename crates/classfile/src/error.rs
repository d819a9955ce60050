//! Why a class file was refused.

const TRUNCATED: &str = "Truncated class file";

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
        Self::malformed(TRUNCATED)
    }

    /// The message with the class's name where `java` puts it.
    pub fn message_for(&self, class: &str) -> String {
        let message = &self.message;
        match self.kind {
            FormatErrorKind::Malformed if message == TRUNCATED => message.clone(),
            FormatErrorKind::Malformed if message.ends_with("class file") => format!("{message} {class}"),
            FormatErrorKind::Malformed => format!("{message} in class file {class}"),
            FormatErrorKind::NotAClass => format!("{class} is {message}"),
            FormatErrorKind::UnsupportedVersion if message.starts_with("compiled") => {
                format!("{class} has been {message}")
            }
            FormatErrorKind::UnsupportedVersion => format!("{class}: {message}"),
        }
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
