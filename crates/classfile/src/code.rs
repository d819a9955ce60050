//! A method's body and its debugging tables.

use crate::bytecode::Instructions;
use crate::reader::column;
use crate::{Attributes, ConstantPool, Reader};

#[derive(Clone, Copy, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    handlers: &'a [[u8; 8]],
    pub attributes: Attributes<'a>,
}

/// A row of the exception table. It covers `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub handler: u32,
    /// A class entry, or 0 to catch everything.
    pub catch_type: u16,
}

impl Handler {
    #[inline]
    pub fn covers(&self, bci: u32) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

/// A row of `LocalVariableTable`. The variable has a value in `start..start + length`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    pub start: u32,
    pub length: u32,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub slot: u16,
}

impl<'a> Code<'a> {
    /// A body that comes from no class file, and has no handlers.
    pub fn new(max_stack: u16, max_locals: u16, bytes: &'a [u8]) -> Self {
        Self { max_stack, max_locals, bytes, ..Self::default() }
    }

    /// Replaces the exception table with `rows`, which are in the class file's format.
    pub fn with_handlers(self, rows: &'a [[u8; 8]]) -> Self {
        Self { handlers: rows, ..self }
    }

    pub(crate) fn parse(reader: &mut Reader<'a>) -> Option<Self> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        let bytes = reader.take(length as usize)?;
        Some(Self { max_stack, max_locals, bytes, handlers: reader.table()?, attributes: Attributes::parse(reader)? })
    }

    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytes)
    }

    /// The exception table, in the order that it is searched.
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> + DoubleEndedIterator + Clone + use<'a> {
        self.handlers.iter().map(|row| Handler {
            start: column(row, 0).into(),
            end: column(row, 1).into(),
            handler: column(row, 2).into(),
            catch_type: column(row, 3),
        })
    }

    pub fn has_handlers(&self) -> bool {
        !self.handlers.is_empty()
    }

    /// The rows of all attributes called `name`: a compiler may spread a table over several.
    fn rows<'p, const N: usize>(
        &self,
        pool: &'p ConstantPool<'a>,
        name: &'static [u8],
    ) -> impl Iterator<Item = &'a [u8; N]> + use<'a, 'p, N> {
        self.attributes
            .iter()
            .filter(move |&(index, _)| pool.utf8(index) == Some(name))
            .flat_map(|(_, body)| Reader::new(body).table().unwrap_or_default())
    }

    /// Pairs of first bci and source line, in no particular order.
    pub fn line_numbers<'p>(&self, pool: &'p ConstantPool<'a>) -> impl Iterator<Item = (u32, u16)> + use<'a, 'p> {
        self.rows::<4>(pool, b"LineNumberTable").map(|row| (column(row, 0).into(), column(row, 1)))
    }

    /// The source line of the instruction at `bci`.
    pub fn line_of(&self, pool: &ConstantPool<'a>, bci: u32) -> Option<u16> {
        let mut nearest: Option<(u32, u16)> = None;
        for (start, line) in self.line_numbers(pool) {
            if start == bci {
                return Some(line);
            }
            if start < bci && nearest.is_none_or(|(best, _)| start >= best) {
                nearest = Some((start, line));
            }
        }
        nearest.map(|(_, line)| line)
    }

    pub fn local_variables<'p>(
        &self,
        pool: &'p ConstantPool<'a>,
    ) -> impl Iterator<Item = LocalVariable<'a>> + use<'a, 'p> {
        self.rows::<10>(pool, b"LocalVariableTable").filter_map(|row| {
            Some(LocalVariable {
                start: column(row, 0).into(),
                length: column(row, 1).into(),
                name: pool.utf8(column(row, 2))?,
                descriptor: pool.utf8(column(row, 3))?,
                slot: column(row, 4),
            })
        })
    }
}
