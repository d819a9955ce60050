//! Installs what the tasks need from the distribution's packages, where it is missing.

use std::path::PathBuf;
use std::process::Command;

use rung_java_home::Jdk;

use crate::{Result, tools};

pub struct Manager {
    program: &'static str,
    /// The last step takes the packages.
    steps: &'static [&'static str],
    pub jdk: &'static str,
    jdk_sources: &'static str,
    browser: &'static str,
}

const MANAGERS: [Manager; 4] = [
    Manager {
        program: "apt-get",
        steps: &["update", "install -y --no-install-recommends"],
        jdk: "openjdk-17-jdk-headless",
        jdk_sources: "openjdk-17-source",
        browser: "chromium fonts-dejavu-core",
    },
    Manager {
        program: "dnf",
        steps: &["install -y"],
        jdk: "java-17-openjdk-devel",
        jdk_sources: "java-17-openjdk-src",
        browser: "chromium",
    },
    Manager {
        program: "zypper",
        steps: &["--non-interactive install"],
        jdk: "java-17-openjdk-devel",
        jdk_sources: "java-17-openjdk-src",
        browser: "chromium",
    },
    Manager {
        program: "pacman",
        steps: &["-S --needed --noconfirm"],
        jdk: "jdk17-openjdk",
        jdk_sources: "openjdk17-src",
        browser: "chromium",
    },
];

pub fn find_or_install_browser() -> Result<PathBuf> {
    let named = || std::env::var_os("CHROMIUM").map(PathBuf::from);
    let find = || named().or_else(|| ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(on_path));
    find_or_install("Chromium", find, |manager| manager.browser, "set CHROMIUM to its program")
}

/// The javac workload compiles a part of them.
pub fn find_or_install_jdk_sources(jdk: &Jdk) -> Result<PathBuf> {
    let find = || Some(jdk.home.join("lib/src.zip")).filter(|archive| archive.is_file());
    find_or_install("source archive of the JDK", find, |manager| manager.jdk_sources, "put it in the JDK's lib/src.zip")
}

pub fn find_or_install<T>(
    what: &str,
    find: impl Fn() -> Option<T>,
    packages: impl Fn(&Manager) -> &'static str,
    setting: &str,
) -> Result<T> {
    if let Some(found) = find() {
        return Ok(found);
    }
    let by_hand = format!("install {what} yourself and {setting}");
    let manager = MANAGERS.iter().find(|manager| on_path(manager.program).is_some());
    let manager = manager.ok_or(format!("found no {what}, and no package manager to install it with; {by_hand}"))?;
    eprintln!("Found no {what}. Installing the distribution's package.");
    // SAFETY: `geteuid` has no preconditions.
    let sudo = if unsafe { libc::geteuid() } == 0 { "" } else { "sudo" };
    for (index, step) in manager.steps.iter().enumerate() {
        let packages = if index + 1 == manager.steps.len() { packages(manager) } else { "" };
        let words: Vec<_> =
            [sudo, manager.program, step, packages].into_iter().flat_map(str::split_whitespace).collect();
        eprintln!("$ {}", words.join(" "));
        tools::run(Command::new(words[0]).args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive"))
            .map_err(|error| format!("{error}; {by_hand}"))?;
    }
    find().ok_or_else(|| format!("the package left no {what} in the usual folders; {by_hand}").into())
}

fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
}
