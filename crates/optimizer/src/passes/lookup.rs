//! Tables that give a constant for each of a few ints, such as the addresses of classes, by a hash without collisions.

use rung_classfile::BasicType;

use super::code::Code;
use crate::ir::{Access, BinaryOp, Node, Op, Type, Value};

/// A table may have up to this many times the rows that its keys need, as a power of two.
const SPARE_BITS: u32 = 2;
const MULTIPLIERS: u32 = 64;
/// 2^32 over the golden ratio, whose powers spread keys well.
const GOLDEN: u32 = 0x9e37_79b1;
const ROW_SHIFT: u8 = 3;
const _: () = assert!(align_of::<rung_abi::class::Class>() >= 1 << ROW_SHIFT);

#[derive(Clone, Copy)]
enum Hash {
    /// The low byte of an aligned key, such as a class, is the offset of its row. That takes one instruction.
    LowByte,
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
        [Self::LowByte].into_iter().chain(sizes.clone().map(Self::LowBits)).chain(sizes.flat_map(product))
    }

    fn rows(self) -> usize {
        match self {
            Self::LowByte => 256 >> ROW_SHIFT,
            Self::LowBits(bits) | Self::Product { bits, .. } => 1 << bits,
        }
    }

    fn row(self, key: i32) -> usize {
        let key = key.cast_unsigned();
        match self {
            Self::LowByte => usize::from(key as u8 >> ROW_SHIFT),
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
    shift: u8,
}

impl Lookup {
    /// `None` if two entries have one key, or no hash tells them apart. `of_classes` says that only classes will be
    /// looked up.
    pub fn of(entries: &[[i32; 2]], of_classes: bool) -> Option<Self> {
        let mut hashes = Hash::candidates(entries.len()).filter(|hash| of_classes || !matches!(hash, Hash::LowByte));
        let hash = hashes.find(|hash| {
            let rows = entries.iter().fold(0u128, |rows, entry| rows | 1 << hash.row(entry[0]));
            rows.count_ones() as usize == entries.len()
        })?;
        let mut rows = vec![*entries.first()?; hash.rows()];
        entries.iter().for_each(|&entry| rows[hash.row(entry[0])] = entry);
        Some(Self { hash, rows })
    }

    pub fn find_row(&self, code: &mut Code<'_>, key: Value) -> Row {
        let (index, shift) = match self.hash {
            Hash::LowByte => (code.with_constant(BinaryOp::And, key, 0xff), 0),
            Hash::LowBits(bits) => (code.with_constant(BinaryOp::And, key, (1 << bits) - 1), ROW_SHIFT),
            Hash::Product { multiplier, bits } => {
                let product = code.with_constant(BinaryOp::Mul, key, multiplier.into());
                (code.with_constant(BinaryOp::Ushr, product, (32 - bits).into()), ROW_SHIFT)
            }
        };
        let table = code.cx.host.table(code.graph.method, self.rows.as_flattened());
        Row { address: [code.graph.int(table.cast_signed()), index], shift }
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
        let access = Access { shift: self.shift, ..Access::immutable(BasicType::Int, offset) };
        Node::new(Op::Load(access), Type::Int, &self.address)
    }
}

#[test]
fn every_key_has_its_own_row_and_no_other_key_matches() {
    let classes: Vec<i32> = (0..8).map(|index| 0x201c_8498 + index * index * 0x508).collect();
    for keys in [&[0, 1][..], &[-1, 7, i32::MIN], &classes[..3], &classes] {
        let entries: Vec<_> = keys.iter().zip(10..).map(|(&key, constant)| [key, constant]).collect();
        let lookup = Lookup::of(&entries, keys[0] == classes[0]).unwrap();
        let row = |key| lookup.rows[lookup.hash.row(key)];
        assert!(entries.iter().all(|&entry| row(entry[0]) == entry));
        assert!((-100..100).all(|key| keys.contains(&key) || row(key)[0] != key));
    }
    assert!(Lookup::of(&[[3, 1], [3, 2]], false).is_none());
}
