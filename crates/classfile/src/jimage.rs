//! The JDK's module image, `lib/modules`: a perfect hash table from `/module/path` to bytes.
//!
//! ```text
//! header (7 words) | redirect[T] | location offsets[T] | locations | strings | data
//! ```

use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 0x1_0000;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("cannot read the module image {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{} is not a module image of format 1.0, or is cut short; reinstall the JDK", path.display())]
    Malformed { path: PathBuf },
    #[error(
        "the module image {} is compressed, which is not supported; use a full JDK, or run jlink without --compress",
        path.display()
    )]
    Compressed { path: PathBuf },
}

/// A mapped image.
pub struct Image {
    map: Mmap,
    table_length: usize,
    locations: usize,
    strings: usize,
    data: usize,
}

/// One resource of the image. Its path is `parent/base.extension`; any part may be empty.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub module: &'a [u8],
    pub parent: &'a [u8],
    pub base: &'a [u8],
    pub extension: &'a [u8],
    /// `None` if the resource is compressed.
    pub bytes: Option<&'a [u8]>,
}

impl Entry<'_> {
    fn has_path(&self, path: &[u8], suffix: &[u8]) -> bool {
        let separator = |part: &[u8], text: &'static [u8]| if part.is_empty() { &[][..] } else { text };
        let own =
            [self.parent, separator(self.parent, b"/"), self.base, separator(self.extension, b"."), self.extension];
        own.into_iter().flatten().eq(path.iter().chain(suffix))
    }
}

impl Image {
    /// Maps the image, and refuses one whose classes are compressed.
    pub fn open(path: &Path) -> Result<Self, ImageError> {
        let unreadable = |source| ImageError::Unreadable { path: path.to_owned(), source };
        let file = File::open(path).map_err(unreadable)?;
        // SAFETY: an installed image is not written to; package managers replace the file instead.
        let map = unsafe { Mmap::map(&file) }.map_err(unreadable)?;
        let malformed = || ImageError::Malformed { path: path.to_owned() };
        let image = Self::from_map(map).ok_or_else(malformed)?;
        let object = image.entry(b"java.base", b"java/lang/Object", b".class").ok_or_else(malformed)?;
        match object.bytes {
            Some(_) => Ok(image),
            None => Err(ImageError::Compressed { path: path.to_owned() }),
        }
    }

    fn from_map(map: Mmap) -> Option<Self> {
        if word(&map, 0)? != MAGIC || word(&map, 4)? != VERSION {
            return None;
        }
        let table_length = word(&map, 16)? as usize;
        let locations = HEADER_SIZE + 8 * table_length;
        let strings = locations + word(&map, 20)? as usize;
        let data = strings + word(&map, 24)? as usize;
        (table_length > 0 && data <= map.len()).then_some(Self { map, table_length, locations, strings, data })
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// The resource at `path`, such as `java/lang/Object.class`.
    pub fn find(&self, module: &[u8], path: &[u8]) -> Option<&[u8]> {
        self.entry(module, path, b"")?.bytes
    }

    /// The class file for an internal name, such as `java/lang/Object`.
    pub fn find_class(&self, module: &[u8], name: &[u8]) -> Option<&[u8]> {
        self.entry(module, name, b".class")?.bytes
    }

    /// The module that has classes in `package`, which may be written with slashes or dots.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&[u8]> {
        let dotted: smallvec::SmallVec<[u8; 64]> =
            package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        // Each row says whether the module has only subpackages there, and names the module.
        let rows = self.find(b"packages", &dotted)?.as_chunks::<8>().0;
        let row = rows.iter().find(|row| word(*row, 0) == Some(0))?;
        self.string(word(row, 4)? as usize)
    }

    /// Every resource, in no particular order. The modules `modules` and `packages` are the image's own directories.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.table_length).filter_map(|slot| self.entry_in(slot))
    }

    fn entry(&self, module: &[u8], path: &[u8], suffix: &[u8]) -> Option<Entry<'_>> {
        let slot_for = |seed: u32| {
            let key = [b"/", module, b"/", path, suffix].into_iter().flatten();
            let hash = key.fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            (hash & 0x7fff_ffff) as usize % self.table_length
        };
        let slot = match word(&self.map, HEADER_SIZE + 4 * slot_for(HASH_MULTIPLIER))? as i32 {
            0 => return None,
            direct @ ..0 => !direct as usize,
            seed => slot_for(seed as u32),
        };
        // A key that is not in the table still lands on some slot.
        self.entry_in(slot).filter(|entry| entry.module == module && entry.has_path(path, suffix))
    }

    fn entry_in(&self, slot: usize) -> Option<Entry<'_>> {
        let offset = word(&self.map, HEADER_SIZE + 4 * (self.table_length + slot))? as usize;
        let mut reader = crate::Reader::new(self.map.get(self.locations + offset..self.strings)?);
        let mut values = [0usize; 8];
        while let head @ 8.. = reader.u8()? {
            let value = reader.take(usize::from(head & 7) + 1)?;
            *values.get_mut(usize::from(head >> 3))? = value.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        }
        let [_, module, parent, base, extension, start, compressed_size, size] = values;
        Some(Entry {
            module: self.string(module)?,
            parent: self.string(parent)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            bytes: if compressed_size == 0 { Some(self.map[self.data..].get(start..)?.get(..size)?) } else { None },
        })
    }

    fn string(&self, offset: usize) -> Option<&[u8]> {
        self.map[self.strings..self.data].get(offset..)?.split(|&byte| byte == 0).next()
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().map(|&word| u32::from_ne_bytes(word))
}
