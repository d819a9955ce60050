//! Installs the distribution's JDK 17 where there is none.

use std::process::Command;

use rung_java_home::Jdk;

use crate::{Result, tools};

/// For each package manager, the commands that install the JDK.
const INSTALLERS: [(&str, &[&str]); 4] = [
    ("apt-get", &["update", "install -y --no-install-recommends openjdk-17-jdk-headless"]),
    ("dnf", &["install -y java-17-openjdk-devel"]),
    ("zypper", &["--non-interactive install java-17-openjdk-devel"]),
    ("pacman", &["-S --needed --noconfirm jdk17-openjdk"]),
];

const BY_HAND: &str = "install a JDK 17 yourself and set JAVA_HOME to its folder";

pub fn find_or_install() -> Result<Jdk> {
    if let Ok(jdk) = Jdk::find_with_compiler() {
        return Ok(jdk);
    }
    let (manager, steps) = INSTALLERS
        .into_iter()
        .find(|(manager, _)| is_on_path(manager))
        .ok_or(format!("found no JDK 17, and no package manager to install one with; {BY_HAND}"))?;
    eprintln!("Found no JDK 17. Installing the distribution's package.");
    // SAFETY: `geteuid` has no preconditions.
    let sudo = if unsafe { libc::geteuid() } == 0 { "" } else { "sudo " };
    for step in steps {
        let line = format!("{sudo}{manager} {step}");
        eprintln!("$ {line}");
        let words: Vec<&str> = line.split(' ').collect();
        let mut command = Command::new(words[0]);
        tools::run(command.args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive"))
            .map_err(|error| format!("{error}; {BY_HAND}"))?;
    }
    Jdk::find_with_compiler().map_err(|_| format!("the package left no JDK 17 in the usual folders; {BY_HAND}").into())
}

fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}
