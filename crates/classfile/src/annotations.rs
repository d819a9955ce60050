//! Steps through annotations for their types. The class library parses their values.

use smallvec::{SmallVec, smallvec};

use crate::Reader;

/// The pool index of each annotation's type. Ends early at malformed bytes.
pub(crate) struct AnnotationTypes<'a> {
    reader: Reader<'a>,
    remaining: u16,
}

impl<'a> AnnotationTypes<'a> {
    pub(crate) fn new(body: &'a [u8]) -> Self {
        let mut reader = Reader::new(body);
        let remaining = reader.u16().unwrap_or(0);
        Self { reader, remaining }
    }

    /// Uses a work list, since the input decides how deep values nest.
    fn skip_values(&mut self) -> Option<()> {
        let reader = &mut self.reader;
        let mut open_lists: SmallVec<[(u16, bool); 8]> = smallvec![(reader.u16()?, true)];
        while let Some((remaining, named)) = open_lists.pop() {
            if remaining == 0 {
                continue;
            }
            open_lists.push((remaining - 1, named));
            if named {
                reader.u16()?;
            }
            match reader.u8()? {
                b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => _ = reader.u16()?,
                b'e' => _ = reader.u32()?,
                b'[' => open_lists.push((reader.u16()?, false)),
                b'@' => {
                    reader.u16()?;
                    open_lists.push((reader.u16()?, true));
                }
                _ => return None,
            }
        }
        Some(())
    }
}

impl Iterator for AnnotationTypes<'_> {
    type Item = u16;

    fn next(&mut self) -> Option<u16> {
        self.remaining = self.remaining.checked_sub(1)?;
        let type_index = self.reader.u16()?;
        if self.skip_values().is_none() {
            self.remaining = 0;
        }
        Some(type_index)
    }
}
