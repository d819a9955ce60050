//! `java.lang.String` objects: making, reading and interning them.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use parking_lot::Mutex;
use rung_classfile::mutf8;

use crate::{BasicType, Handle, JResult, KnownField, Obj, Reference, Root, Strength, Thread, known, vm};

static VALUE: KnownField<Reference> = KnownField::new("java/lang/String", "value");
static CODER: KnownField<u8> = KnownField::new("java/lang/String", "coder");

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

impl<'t> Obj<'t> {
    /// A string's coder and bytes. The class library keeps every string that fits in Latin-1 in that form.
    fn string_content(self) -> (u8, &'t [u8]) {
        (CODER.get(self), VALUE.get(self).map_or(&[], Obj::elements))
    }

    /// The UTF-16 units of a string.
    pub fn string_units(self) -> impl ExactSizeIterator<Item = u16> + Clone + 't {
        let (coder, bytes) = self.string_content();
        bytes.chunks_exact(1 << coder).map(|unit| u16::from_le_bytes([unit[0], unit.get(1).copied().unwrap_or(0)]))
    }

    /// A string as modified UTF-8, which loses nothing.
    pub fn string_mutf8(self) -> Vec<u8> {
        mutf8::from_units(self.string_units())
    }

    /// A string as Rust text; unpaired surrogates become U+FFFD.
    pub fn string_lossy(self) -> String {
        char::decode_utf16(self.string_units()).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

fn encode(units: impl Iterator<Item = u16> + Clone) -> (u8, Vec<u8>) {
    if units.clone().all(|unit| unit <= 0xff) {
        (LATIN1, units.map(|unit| unit as u8).collect())
    } else {
        (UTF16, units.flat_map(u16::to_le_bytes).collect())
    }
}

/// Interned strings, held weakly, with the hashes of their contents.
#[derive(Default)]
pub(crate) struct InternTable {
    entries: Mutex<HashTable<(u64, Root)>>,
    hasher: DefaultHashBuilder,
}

impl InternTable {
    /// The interned string with this content; failing that, `candidate` becomes it.
    fn find_or_add<'t>(&self, t: &'t Thread, content: (u8, &[u8]), candidate: Option<Obj<'t>>) -> Option<Obj<'t>> {
        let hash = self.hasher.hash_one(content);
        let mut entries = self.entries.lock();
        let matches = |(other, root): &(u64, Root)| {
            *other == hash && root.get(t).is_some_and(|string| string.string_content() == content)
        };
        if let Some((_, root)) = entries.find(hash, matches) {
            return root.get(t);
        }
        if candidate.is_some() {
            if entries.len() == entries.capacity() {
                entries.retain(|(_, root)| root.get(t).is_some());
                let live = entries.len();
                entries.reserve(live, |entry| entry.0);
            }
            entries.insert_unique(hash, (hash, Root::new(candidate, Strength::Weak)), |entry| entry.0);
        }
        candidate
    }
}

impl Thread {
    fn string_of(&mut self, coder: u8, bytes: &[u8]) -> JResult<Handle> {
        let class = known::STRING.get(self)?;
        self.scope_keeping(|t| {
            let value = t.new_primitive_array(BasicType::Byte, bytes)?;
            let string = t.allocate_instance(class)?;
            VALUE.store(t, string, value);
            CODER.set(string.get(t), coder);
            Ok(string)
        })
    }

    pub fn new_string_from_units(&mut self, units: impl Iterator<Item = u16> + Clone) -> JResult<Handle> {
        let (coder, bytes) = encode(units);
        self.string_of(coder, &bytes)
    }

    pub fn new_string(&mut self, text: &str) -> JResult<Handle> {
        self.new_string_from_units(text.encode_utf16())
    }

    pub fn new_string_from_mutf8(&mut self, text: &[u8]) -> JResult<Handle> {
        self.new_string_from_units(mutf8::units(text))
    }

    /// `String.intern`
    pub fn intern(&self, string: Handle) -> Handle {
        let string = string.get(self);
        self.handle(vm().strings.find_or_add(self, string.string_content(), Some(string)).unwrap_or(string))
    }

    /// The interned string for modified UTF-8.
    pub fn intern_mutf8(&mut self, text: &[u8]) -> JResult<Handle> {
        let encoded = (!text.is_ascii()).then(|| encode(mutf8::units(text)));
        let (coder, bytes) = encoded.as_ref().map_or((LATIN1, text), |(coder, bytes)| (*coder, bytes));
        if let Some(string) = vm().strings.find_or_add(self, (coder, bytes), None) {
            return Ok(self.handle(string));
        }
        let string = self.string_of(coder, bytes)?;
        Ok(self.intern(string))
    }
}

impl Thread {
    /// A new string, if there is room without collecting.
    pub(crate) fn try_new_ascii_string(&self, text: &str) -> Option<Handle> {
        let value = self.try_allocate(crate::Class::primitive_array(BasicType::Byte), Some(text.len()))?;
        value.get(self).set_elements(0, text.as_bytes());
        let string = self.try_allocate(known::STRING.if_loaded()?, None)?;
        VALUE.store(self, string, value);
        Some(string)
    }
}
