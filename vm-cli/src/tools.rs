//! The JDK's programs that are written in Java, and so can run on Rung.

use crate::error::{Error, Result};

/// Each tool's module and main class.
pub const TOOLS: [(&str, &str); 11] = [
    ("jar", "jdk.jartool/sun.tools.jar.Main"),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main"),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main"),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main"),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main"),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    ("keytool", "java.base/sun.security.tools.keytool.Main"),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer"),
];

pub fn main_class(name: &str) -> Result<&'static str> {
    TOOLS.iter().find(|(tool, _)| *tool == name).map(|(_, main)| *main).ok_or_else(|| {
        Error::new(
            format!("--tool {name}: no such tool"),
            format!("Expected one of {}.", TOOLS.map(|it| it.0).join(", ")),
        )
    })
}
