//! Finding the source file of a class.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

/// A larger file is generated, and of no use to a reader.
const LARGEST_SOURCE: u64 = 4 << 20;

/// Folders and archives, in the order in which they are searched.
pub struct Sources(Vec<Root>);

enum Root {
    Folder(PathBuf),
    /// The entries by their path, and also by the path under their first folder: `src.zip` has one for each module.
    Archive(ZipArchive<BufReader<File>>, HashMap<String, usize>),
}

impl Sources {
    /// Gives a warning for each path that is neither a folder nor an archive.
    pub fn open(paths: &[PathBuf]) -> (Self, Vec<String>) {
        let (mut roots, mut warnings) = (Vec::new(), Vec::new());
        for path in paths {
            match Root::open(path) {
                Ok(root) => roots.push(root),
                Err(error) => warnings.push(format!("cannot read sources from '{}': {error}", path.display())),
            }
        }
        (Self(roots), warnings)
    }

    /// `path` is from [`source_path`].
    pub fn read(&mut self, path: &str) -> Option<String> {
        self.0.iter_mut().find_map(|root| root.read(path))
    }
}

/// `java/util/Map.java`. The names come from a class file or a log, and so may not lead out of a source folder.
pub fn source_path(class: &str, file: &str) -> Option<String> {
    let mut parts: Vec<&str> = class.split('.').collect();
    *parts.last_mut()? = file;
    let is_plain = |part: &&str| !part.is_empty() && !part.starts_with('.') && !part.contains('/');
    parts.iter().all(is_plain).then(|| parts.join("/"))
}

impl Root {
    fn open(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder(path.to_owned()));
        }
        let archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
        let names = || (0..archive.len()).filter_map(|index| Some((archive.name_for_index(index)?, index)));
        let inner = names().filter_map(|(name, index)| Some((name.split_once('/')?.1, index)));
        let entries = inner.chain(names()).map(|(name, index)| (name.to_owned(), index)).collect();
        Ok(Self::Archive(archive, entries))
    }

    fn read(&mut self, path: &str) -> Option<String> {
        match self {
            Self::Folder(folder) => {
                let text = |path| read_text(File::open(folder.join(path)).ok()?);
                // A single file is often not in its package's folder. It then has to name that package itself.
                let (package, file) = path.rsplit_once('/').unwrap_or_default();
                let declaration = format!("package {}", package.replace('/', "."));
                text(path).or_else(|| text(file).filter(|text| text.contains(&declaration)))
            }
            Self::Archive(archive, entries) => read_text(archive.by_index(*entries.get(path)?).ok()?),
        }
    }
}

/// Lines end as the Java language says, at any of LF, CR and CR LF.
fn read_text(file: impl Read) -> Option<String> {
    let mut bytes = Vec::new();
    file.take(LARGEST_SOURCE).read_to_end(&mut bytes).ok().filter(|&length| (length as u64) < LARGEST_SOURCE)?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_lead_out_of_the_source_folder() {
        assert_eq!(source_path("a.b.C$D", "C.java").as_deref(), Some("a/b/C.java"));
        for (class, file) in [("C", "../x"), ("C", "/etc/x"), ("C", ".."), ("/etc.C", "x"), (".C", "x"), ("C", "")] {
            assert_eq!(source_path(class, file), None, "{class} {file}");
        }
    }

    #[test]
    fn a_file_is_found_in_its_package_or_by_the_package_that_it_names() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("a")).unwrap();
        std::fs::write(folder.path().join("a/In.java"), "\u{feff}one\r\ntwo\rthree").unwrap();
        std::fs::write(folder.path().join("Flat.java"), "package b.c;").unwrap();
        let (mut sources, warnings) = Sources::open(&[folder.path().join("absent"), folder.path().to_owned()]);
        assert!(matches!(&warnings[..], [warning] if warning.contains("absent")), "{warnings:?}");
        assert_eq!(sources.read("a/In.java").as_deref(), Some("one\ntwo\nthree"));
        assert!(sources.read("b/c/Flat.java").is_some());
        assert_eq!(sources.read("java/util/Flat.java"), None);
    }
}
