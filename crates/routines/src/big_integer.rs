//! The inner products of `BigInteger`, on 64-bit limbs where its Java code has only 32.

use rung_abi::BasicType;
use smallvec::SmallVec;

use crate::arguments::{Arguments, Array};

/// Below this many words in a factor, compiled Java is done before the operands have been converted.
const SHORTEST: i32 = 6;

/// Least significant first.
type Limbs = SmallVec<[u64; 128]>;

/// The first `length` words of an `int[]` argument, which has its most significant first.
fn read(a: Arguments<'_>, slot: usize, length: i32, limbs: &mut Limbs) -> Option<()> {
    let (odd, pairs) = a.array::<u32>(slot).filter(|_| length >= SHORTEST)?.part(0, length)?.as_rchunks();
    limbs.extend(pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low)));
    limbs.extend(odd.iter().map(|&word| word.into()));
    Some(())
}

/// Puts `length` words at the start of the array in a slot, or of a new one if that is missing or too short.
fn write<'a>(a: Arguments<'a>, slot: usize, limbs: &[u64], length: i32) -> Option<Array<'a, u32>> {
    let length = usize::try_from(length).ok()?;
    let given = a.array(slot).filter(|array| array.len() >= length);
    let array = given.or_else(|| a.new_array(BasicType::Int, length))?;
    let (odd, pairs) = array.cells()[..length].as_rchunks();
    for ([high, low], &limb) in pairs.iter().rev().zip(limbs) {
        high.set((limb >> 32) as u32);
        low.set(limb as u32);
    }
    odd.iter().for_each(|word| word.set(limbs[pairs.len()] as u32));
    Some(array)
}

/// `sum += factor * limbs`, over the length of `limbs`; returns the carry.
fn add_product(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(limbs).fold(0, |carry, (total, &limb)| {
        let wide = u128::from(limb) * u128::from(factor) + u128::from(*total) + u128::from(carry);
        *total = wide as u64;
        (wide >> 64) as u64
    })
}

/// Each factor is the slot of an array, and its length. The limbs are large, so they are filled in place.
fn product(a: Arguments<'_>, factors: [(usize, i32); 2], result: &mut Limbs) -> Option<()> {
    let (mut first, mut second) = (Limbs::new(), Limbs::new());
    read(a, factors[0].0, factors[0].1, &mut first)?;
    read(a, factors[1].0, factors[1].1, &mut second)?;
    result.resize(first.len() + second.len(), 0);
    let (second, result) = (&second[..], &mut result[..]);
    for (index, &factor) in first.iter().enumerate() {
        result[index + second.len()] = add_product(&mut result[index..], second, factor);
    }
    Some(())
}

/// Each factor's length is in the slot after it.
pub fn multiply(a: Arguments<'_>, factors: [usize; 2], result: usize) -> Option<Array<'_, u32>> {
    let (factors, mut limbs) = (factors.map(|slot| (slot, a.int(slot + 1))), Limbs::new());
    product(a, factors, &mut limbs)?;
    write(a, result, &limbs, factors[0].1.checked_add(factors[1].1)?)
}

/// After the modulus come the length, which is even, the inverse and the result.
pub fn montgomery(a: Arguments<'_>, [first, second, modulus]: [usize; 3]) -> Option<Array<'_, u32>> {
    let (length, inverse, result) = (a.int(modulus + 1), a.long(modulus + 2), modulus + 4);
    let (mut limbs, mut divisor) = (Limbs::new(), Limbs::new());
    product(a, [(first, length), (second, length)], &mut limbs)?;
    read(a, modulus, length, &mut divisor)?;
    write(a, result, reduce(&mut limbs, &divisor, inverse as u64), length)
}

/// Divides by 2 to the modulus's width, modulo the modulus. `inverse` times the modulus is -1 in the lowest limb.
fn reduce<'a>(limbs: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let width = modulus.len();
    let mut overflow = false;
    for index in 0..width {
        let factor = limbs[index].wrapping_mul(inverse);
        let carry = add_product(&mut limbs[index..], modulus, factor);
        let wide = u128::from(limbs[index + width]) + u128::from(carry) + u128::from(overflow);
        (limbs[index + width], overflow) = (wide as u64, wide >> 64 != 0);
    }
    let rest = &mut limbs[width..];
    while overflow || rest.iter().rev().ge(modulus.iter().rev()) {
        let borrowed = rest.iter_mut().zip(modulus).fold(false, |borrow, (limb, &other)| {
            let wide = u128::from(*limb).wrapping_sub(u128::from(other) + u128::from(borrow));
            *limb = wide as u64;
            wide >> 64 != 0
        });
        overflow &= !borrowed;
    }
    rest
}
