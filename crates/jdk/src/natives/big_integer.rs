//! The inner products of `BigInteger`, on 64-bit limbs where its Java code has only 32.
//!
//! These methods have bytecode. Their stubs send them here once the operands are long enough to pay for the trip.

use rung_runtime::{Arguments, BasicType, Class, Handle, JResult, Thread, Value};
use smallvec::{SmallVec, smallvec};

use super::Natives;

pub(super) const NATIVES: Natives = &[(
    "java/math/BigInteger",
    &[
        ("implMultiplyToLen", |t, a| multiply(t, a, [(0, a.int(1)), (2, a.int(3))], 4)),
        ("implSquareToLen", |t, a| multiply(t, a, [(0, a.int(1)), (0, a.int(1))], 2)),
        ("implMontgomeryMultiply", |t, a| montgomery(t, a, [0, 1, 2])),
        ("implMontgomerySquare", |t, a| montgomery(t, a, [0, 0, 1])),
    ],
)];

/// Least significant first.
type Limbs = SmallVec<[u64; 128]>;

/// The first `length` words of an `int[]` argument, which has its most significant first.
fn read(t: &mut Thread, arguments: Arguments, slot: usize, length: i32) -> JResult<Limbs> {
    let array = arguments.non_null(t, slot)?;
    let limb = |words: &[u32]| words.iter().fold(0, |high, &word| high << 32 | u64::from(word));
    let limbs = array.get(t).elements().get(..length as usize).map(|words| words.rchunks(2).map(limb).collect());
    limbs.ok_or_else(|| t.throw("java/lang/ArrayIndexOutOfBoundsException", length.to_string()))
}

/// Puts `length` words at the start of `array`, or of a new array if that one is missing or too short.
fn write(t: &mut Thread, array: Option<Handle>, limbs: &[u64], length: i32) -> JResult<Value> {
    let array = match array.filter(|array| array.get(t).array_length() >= length as usize) {
        Some(array) => array,
        None => t.new_array(Class::primitive_array(BasicType::Int), length)?,
    };
    let word = |index: usize| (limbs[index / 2] >> (index % 2 * 32)) as u32;
    let words: SmallVec<[u32; 256]> = (0..length as usize).rev().map(word).collect();
    array.get(t).set_elements(0, &words);
    Ok(array.into())
}

/// `sum += factor * limbs`, over the length of `limbs`; returns the carry.
fn add_product(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(limbs).fold(0, |carry, (total, &limb)| {
        let wide = u128::from(limb) * u128::from(factor) + u128::from(*total) + u128::from(carry);
        *total = wide as u64;
        (wide >> 64) as u64
    })
}

fn product(first: &[u64], second: &[u64]) -> Limbs {
    let mut result: Limbs = smallvec![0; first.len() + second.len()];
    for (index, &factor) in first.iter().enumerate() {
        result[index + second.len()] = add_product(&mut result[index..], second, factor);
    }
    result
}

/// Each factor is the slot of an array, and its length.
fn multiply(t: &mut Thread, arguments: Arguments, factors: [(usize, i32); 2], result: usize) -> JResult<Value> {
    let [(first, first_length), (second, second_length)] = factors;
    let limbs = product(&read(t, arguments, first, first_length)?, &read(t, arguments, second, second_length)?);
    write(t, arguments.object(result), &limbs, first_length + second_length)
}

/// After the modulus come the length, which is even, the inverse and the result.
fn montgomery(t: &mut Thread, arguments: Arguments, [first, second, modulus]: [usize; 3]) -> JResult<Value> {
    let (length, inverse, result) = (arguments.int(modulus + 1), arguments.long(modulus + 2), modulus + 4);
    let mut limbs = product(&read(t, arguments, first, length)?, &read(t, arguments, second, length)?);
    let reduced = reduce(&mut limbs, &read(t, arguments, modulus, length)?, inverse as u64);
    write(t, arguments.object(result), reduced, length)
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
