//! Finds an installed JDK that Rung can run. The launcher, its tests and `xtask` all search the same way.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

/// The only release of the class library that Rung boots.
pub const SUPPORTED_RELEASE: u32 = 17;

/// In a home that Rung made, the link to the JDK behind it.
pub const REAL_JDK_LINK: &str = ".real-jdk";

/// Folders that hold one JDK in each subfolder.
const SYSTEM_FOLDERS: [&str; 6] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt", "/usr/local"];
const HOME_FOLDERS: [&str; 4] = [".sdkman/candidates/java", ".jdks", ".asdf/installs/java", ".gradle/jdks"];

#[derive(Clone, Debug)]
pub struct Jdk {
    /// Absolute, with links resolved.
    pub home: PathBuf,
    /// The home made by Rung that led here, if one did.
    pub rung_home: Option<PathBuf>,
    release: String,
}

/// Why a folder will not do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unusable {
    Missing,
    /// It lacks this file.
    NotAJdk(&'static str),
    Version(String),
    Architecture(String),
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => write!(f, "does not exist"),
            Self::NotAJdk(file) => write!(f, "is not a JDK: it has no '{file}' file"),
            Self::Version(version) => write!(f, "is Java {version}, and Rung runs only Java {SUPPORTED_RELEASE}"),
            Self::Architecture(name) => write!(f, "is built for {name}, and Rung runs only on x86-64"),
        }
    }
}

/// The places that a search passed over.
pub type PassedOver = Vec<(PathBuf, Unusable)>;

impl Jdk {
    pub fn open(home: &Path) -> Result<Self, Unusable> {
        let home = home.canonicalize().map_err(|_| Unusable::Missing)?;
        let (home, rung_home) = match fs::read_link(home.join(REAL_JDK_LINK)) {
            Ok(real) => (real, Some(home)),
            Err(_) => (home, None),
        };
        let release = fs::read_to_string(home.join("release")).map_err(|_| Unusable::NotAJdk("release"))?;
        let jdk = Self { home, rung_home, release };
        if jdk.version().split(|c: char| !c.is_ascii_digit()).next() != Some(&SUPPORTED_RELEASE.to_string()) {
            return Err(Unusable::Version(jdk.version().to_owned()));
        }
        if let Some(name) = jdk.release_field("OS_ARCH").filter(|name| !["x86_64", "amd64"].contains(name)) {
            return Err(Unusable::Architecture(name.to_owned()));
        }
        match ["lib/modules", "lib/libjava.so"].into_iter().find(|file| !jdk.home.join(file).is_file()) {
            Some(file) => Err(Unusable::NotAJdk(file)),
            None => Ok(jdk),
        }
    }

    /// The first that will do of `JAVA_HOME`, each `java` on `PATH`, and the usual install folders.
    pub fn find() -> Result<Self, PassedOver> {
        Self::find_where(|_| true)
    }

    /// Like [`Jdk::find`], but a runtime without `javac` does not count.
    pub fn find_with_compiler() -> Result<Self, PassedOver> {
        Self::find_where(|jdk| jdk.tool("javac").is_file())
    }

    fn find_where(accept: impl Fn(&Self) -> bool) -> Result<Self, PassedOver> {
        let java_home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let path = env::var_os("PATH").unwrap_or_default();
        let on_path = env::split_paths(&path).filter_map(|folder| home_of(&folder.join("java")));
        let in_home = env::home_dir().into_iter().flat_map(|home| HOME_FOLDERS.map(|folder| home.join(folder)));
        let installed =
            SYSTEM_FOLDERS.into_iter().map(PathBuf::from).chain(in_home).flat_map(|folder| homes_in(&folder));
        first_usable(java_home.into_iter().chain(on_path).chain(installed), accept)
    }

    /// Such as `17.0.19`.
    pub fn version(&self) -> &str {
        self.release_field("JAVA_VERSION").unwrap_or("of an unknown version")
    }

    /// A value from the JDK's `release` file.
    pub fn release_field(&self, name: &str) -> Option<&str> {
        let value = self.release.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))?;
        Some(value.trim().trim_matches('"'))
    }

    /// The path of `javac`, `jar` or another of the JDK's programs.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }
}

fn first_usable(homes: impl Iterator<Item = PathBuf>, accept: impl Fn(&Jdk) -> bool) -> Result<Jdk, PassedOver> {
    let mut passed_over = PassedOver::new();
    for home in homes {
        let reason = match Jdk::open(&home) {
            Ok(jdk) if accept(&jdk) => return Ok(jdk),
            Ok(_) => Unusable::NotAJdk("bin/javac"),
            Err(reason) => reason,
        };
        let home = home.canonicalize().unwrap_or(home);
        if passed_over.iter().all(|(known, _)| *known != home) {
            passed_over.push((home, reason));
        }
    }
    Err(passed_over)
}

fn home_of(launcher: &Path) -> Option<PathBuf> {
    Some(launcher.canonicalize().ok()?.parent()?.parent()?.to_owned())
}

fn homes_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut homes: Vec<_> = entries.map(|entry| entry.path()).filter(|home| home.join("bin/java").exists()).collect();
    homes.sort();
    homes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fake_jdk(parent: &Path, version: &str, architecture: &str) -> PathBuf {
        let home = parent.canonicalize().unwrap().join(format!("{version}-{architecture}"));
        fs::create_dir_all(home.join("lib")).unwrap();
        let release = format!("JAVA_VERSION_DATE=\"2024\"\nJAVA_VERSION=\"{version}\"\nOS_ARCH=\"{architecture}\"\n");
        for (file, text) in [("release", &*release), ("lib/modules", ""), ("lib/libjava.so", "")] {
            fs::write(home.join(file), text).unwrap();
        }
        home
    }

    #[test]
    fn a_search_passes_over_what_rung_cannot_run() {
        let folder = tempfile::tempdir().unwrap();
        let homes = [("1.8.0_17", "amd64"), ("170", "x86_64"), ("17.0.2", "aarch64"), ("17-ea", "x86_64")]
            .map(|(version, architecture)| fake_jdk(folder.path(), version, architecture));
        assert_eq!(first_usable(homes.iter().cloned(), |_| true).unwrap().home, homes[3]);

        let unusable = homes[..3].iter().chain(&homes[..1]).cloned().chain([folder.path().to_owned()]);
        let reasons: Vec<_> = first_usable(unusable, |_| true).unwrap_err().into_iter().map(|(_, why)| why).collect();
        let expected = [
            Unusable::Version("1.8.0_17".into()),
            Unusable::Version("170".into()),
            Unusable::Architecture("aarch64".into()),
            Unusable::NotAJdk("release"),
        ];
        assert_eq!(reasons, expected);
    }
}
