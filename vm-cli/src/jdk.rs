//! Which JDK to run, and what to say about it.

use std::path::Path;

use rung_java_home::{Jdk, PassedOver, SUPPORTED_RELEASE};

use crate::error::{Error, Result};

/// A JDK named by `--java-home` is the only candidate; otherwise the search passes over those that will not do.
pub fn locate(java_home: Option<&Path>) -> Result<Jdk> {
    match java_home {
        Some(home) => Jdk::open(home).map_err(|why| {
            Error::new(
                format!("--java-home {} {why}", home.display()),
                format!("Name the folder of a JDK {SUPPORTED_RELEASE}, or leave the option out to search for one."),
            )
        }),
        None => Jdk::find().map_err(|passed_over| none_found(&passed_over)),
    }
}

fn none_found(passed_over: &PassedOver) -> Error {
    let seen: String = passed_over.iter().map(|(home, why)| format!("{} {why}.\n", home.display())).collect();
    let install = format!("Install one (on Debian and Ubuntu: apt install openjdk-{SUPPORTED_RELEASE}-jdk-headless)");
    Error::new(
        format!("found no JDK {SUPPORTED_RELEASE} through JAVA_HOME, PATH or the usual install folders"),
        format!("{seen}{install}, or name its folder with --java-home or JAVA_HOME."),
    )
}

/// Three lines in the shape of `java -version`, which build tools parse.
pub fn version_text(jdk: &Jdk, version: &str, tier_stop: u8) -> String {
    let date = jdk.release_field("JAVA_VERSION_DATE").unwrap_or_default();
    let build = jdk.release_field("JAVA_RUNTIME_VERSION").unwrap_or(jdk.version());
    let mode = if tier_stop == 0 { "interpreted" } else { "mixed" };
    let rung = env!("CARGO_PKG_VERSION");
    format!("openjdk {version} {date}\nOpenJDK Runtime Environment (build {build})\nRung (build {rung}, {mode} mode)\n")
}

#[cfg(test)]
mod tests {
    use rung_java_home::Unusable;

    #[test]
    fn a_failed_search_says_what_it_saw_and_what_to_install() {
        let message = super::none_found(&vec![("/opt/jdk".into(), Unusable::Version("21".into()))]).to_string();
        let lines: Vec<_> = message.lines().collect();
        assert!(lines[0].starts_with("error: found no JDK 17"), "{message}");
        assert_eq!(lines[1], "  /opt/jdk is Java 21, and Rung runs only Java 17.");
        assert!(lines[2].contains("apt install openjdk-17-jdk-headless"), "{message}");
    }
}
