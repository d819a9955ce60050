//! Tables that give a constant for each of a few keys. A class holds its own constant if it can. Other keys find theirs
//! by a hash without collisions.

use std::mem::offset_of;
use std::num::NonZeroI16;

use rung_abi::class::Class;
use rung_classfile::BasicType;

use super::code::Code;
use crate::context::Context;
use crate::ir::{Access, BinaryOp, ClassRef, Node, Op, Type, Value};

/// A table may have up to this many times the rows that its keys need, as a power of two.
const SPARE_BITS: u32 = 2;
const MULTIPLIERS: u32 = 64;
/// 2^32 over the golden ratio, whose powers spread keys well.
const GOLDEN: u32 = 0x9e37_79b1;
const ROW_SHIFT: u8 = 3;

/// A column of [`Class::constants`], which takes one load to read.
#[derive(Clone, Copy)]
pub(super) struct Column {
    index: usize,
    /// A load that need not extend a sign is quicker.
    read_as: BasicType,
}

impl Column {
    /// Classes without an entry get 0. `None` if a constant is too large, or no column is left.
    pub fn of(cx: &Context<'_>, entries: &[(ClassRef, i64)]) -> Option<Self> {
        let narrow = |&(class, constant): &(ClassRef, i64)| Some((class, NonZeroI16::new(constant.try_into().ok()?)?));
        let entries = entries.iter().filter(|entry| entry.1 != 0).map(narrow).collect::<Option<Vec<_>>>()?;
        let read_as =
            if entries.iter().all(|entry| entry.1.is_positive()) { BasicType::Char } else { BasicType::Short };
        Some(Self { index: cx.host.column_of_constants(&entries)?, read_as })
    }

    pub fn constant_of(self, class: Value) -> Node {
        let offset = offset_of!(Class, constants) + self.index * size_of::<i16>();
        Node::new(Op::Load(Access::immutable(self.read_as, offset as i32)), Type::Int, &[class])
    }
}

#[derive(Clone, Copy)]
enum Hash {
    LowBits(u32),
    /// The highest bits of a product.
    Product {
        multiplier: u32,
        bits: u32,
    },
}

impl Hash {
    /// Cheapest first.
    fn candidates(keys: usize) -> impl Iterator<Item = Self> {
        let least = keys.next_power_of_two().ilog2().max(1);
        let sizes = least..=least + SPARE_BITS;
        let product =
            |bits| (1..=MULTIPLIERS).map(move |it| Self::Product { multiplier: GOLDEN.wrapping_pow(it), bits });
        sizes.clone().map(Self::LowBits).chain(sizes.flat_map(product))
    }

    fn rows(self) -> usize {
        let (Self::LowBits(bits) | Self::Product { bits, .. }) = self;
        1 << bits
    }

    fn row(self, key: i32) -> usize {
        let key = key.cast_unsigned();
        match self {
            Self::LowBits(_) => key as usize % self.rows(),
            Self::Product { multiplier, bits } => (key.wrapping_mul(multiplier) >> (32 - bits)) as usize,
        }
    }
}

pub(super) struct Lookup {
    hash: Hash,
    /// Pairs of key and constant. A spare row has a key that belongs in another, and so matches nothing.
    rows: Vec<[i32; 2]>,
}

/// Where the row for a key is.
#[derive(Clone, Copy)]
pub(super) struct Row {
    address: [Value; 2],
}

impl Lookup {
    /// `None` if two entries have one key, or no hash tells them apart.
    pub fn of(entries: &[[i32; 2]]) -> Option<Self> {
        let hash = Hash::candidates(entries.len()).find(|hash| {
            let rows = entries.iter().fold(0u128, |rows, entry| rows | 1 << hash.row(entry[0]));
            rows.count_ones() as usize == entries.len()
        })?;
        let mut rows = vec![*entries.first()?; hash.rows()];
        entries.iter().for_each(|&entry| rows[hash.row(entry[0])] = entry);
        Some(Self { hash, rows })
    }

    pub fn find_row(&self, code: &mut Code<'_>, key: Value) -> Row {
        let index = match self.hash {
            Hash::LowBits(bits) => code.with_constant(BinaryOp::And, key, (1 << bits) - 1),
            Hash::Product { multiplier, bits } => {
                let product = code.with_constant(BinaryOp::Mul, key, multiplier.into());
                code.with_constant(BinaryOp::Ushr, product, (32 - bits).into())
            }
        };
        let table = code.cx.host.table(code.graph.method, self.rows.as_flattened());
        Row { address: [code.graph.int(table.cast_signed()), index] }
    }
}

impl Row {
    pub fn key(self) -> Node {
        self.load(0)
    }

    /// It is that of the key that was looked up, if the row has that key.
    pub fn constant(self) -> Node {
        self.load(4)
    }

    fn load(self, offset: i32) -> Node {
        let access = Access { shift: ROW_SHIFT, ..Access::immutable(BasicType::Int, offset) };
        Node::new(Op::Load(access), Type::Int, &self.address)
    }
}

#[test]
fn every_key_has_its_own_row_and_no_other_key_matches() {
    let classes: Vec<i32> = (0..8).map(|index| 0x201c_8498 + index * index * 0x508).collect();
    for keys in [&[0, 1][..], &[-1, 7, i32::MIN], &classes[..3], &classes] {
        let entries: Vec<_> = keys.iter().zip(10..).map(|(&key, constant)| [key, constant]).collect();
        let lookup = Lookup::of(&entries).unwrap();
        let row = |key| lookup.rows[lookup.hash.row(key)];
        assert!(entries.iter().all(|&entry| row(entry[0]) == entry));
        assert!((-100..100).all(|key| keys.contains(&key) || row(key)[0] != key));
    }
    assert!(Lookup::of(&[[3, 1], [3, 2]]).is_none());
}
