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
    /// The entries by their path, and also by the path under a module's folder, as `src.zip` has them.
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
    pub fn read(&mut self, path: &str) -> Option<io::Result<String>> {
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
        let is_module = |folder| archive.index_for_name(&format!("{folder}/module-info.java")).is_some();
        let inner = names().filter_map(|(name, index)| {
            Some((name.split_once('/').filter(|(folder, _)| is_module(*folder))?.1, index))
        });
        let entries = inner.chain(names()).map(|(name, index)| (name.to_owned(), index)).collect();
        Ok(Self::Archive(archive, entries))
    }

    fn read(&mut self, path: &str) -> Option<io::Result<String>> {
        match self {
            Self::Folder(folder) => {
                let text = |path| folder.join(path).is_file().then(|| read_text(File::open(folder.join(path))?));
                // A single file is often not in its package's folder. It then has to name that package itself.
                let (package, file) = path.rsplit_once('/').unwrap_or_default();
                let declares = |text: &String| declares_package(text, &package.replace('/', "."));
                text(path).or_else(|| text(file).filter(|text| text.as_ref().is_ok_and(declares)))
            }
            Self::Archive(archive, entries) => entries.get(path).map(|&index| read_text(archive.by_index(index)?)),
        }
    }
}

fn declares_package(source: &str, package: &str) -> bool {
    let declared = source.split("package").skip(1).filter_map(|rest| rest.split_once(';'));
    declared.map(|(name, _)| name.trim()).any(|name| name == package)
}

/// Lines end as the Java language says, at any of LF, CR and CR LF.
fn read_text(file: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if file.take(LARGEST_SOURCE).read_to_end(&mut bytes)? as u64 == LARGEST_SOURCE {
        return Err(io::Error::other(format!("it has {} MB or more", LARGEST_SOURCE >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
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
        assert_eq!(sources.read("a/In.java").unwrap().unwrap(), "one\ntwo\nthree");
        assert!(sources.read("b/c/Flat.java").is_some());
        assert!(sources.read("java/util/Flat.java").is_none() && sources.read("b/Flat.java").is_none());
        File::create(folder.path().join("Huge.java")).unwrap().set_len(LARGEST_SOURCE).unwrap();
        assert_eq!(sources.read("Huge.java").unwrap().unwrap_err().to_string(), "it has 4 MB or more");
    }
}
