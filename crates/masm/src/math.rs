//! The floating-point functions that generated code calls, and that the optimizer folds constants with.

use rung_abi::intrinsics::MathFunction;

/// A function of one argument ignores the second.
pub type Function = extern "C" fn(f64, f64) -> f64;

macro_rules! unary {
    ($method:ident) => {{
        extern "C" fn function(argument: f64, _: f64) -> f64 {
            argument.$method()
        }
        function
    }};
}

/// The one implementation that every tier uses.
pub fn function(function: MathFunction) -> Function {
    match function {
        MathFunction::Sqrt => unary!(sqrt),
        MathFunction::Abs => unary!(abs),
        MathFunction::Floor => unary!(floor),
        MathFunction::Ceil => unary!(ceil),
        MathFunction::Rint => unary!(round_ties_even),
        MathFunction::Sin => unary!(sin),
        MathFunction::Cos => unary!(cos),
        MathFunction::Tan => unary!(tan),
        MathFunction::Log => unary!(ln),
        MathFunction::Log10 => unary!(log10),
        MathFunction::Exp => unary!(exp),
        MathFunction::Pow => pow,
    }
}

/// C gives 1 for a base of 1 whatever the exponent, and for -1 to an infinite power; Java gives NaN.
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if exponent.is_nan() || (base.abs() == 1.0 && exponent.is_infinite()) {
        f64::NAN
    } else {
        base.powf(exponent)
    }
}

/// A remainder is exact, so it can be taken in any precision that holds the operands.
pub(crate) extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    double_remainder(dividend.into(), divisor.into()) as f32
}

/// Divides the significands as integers where they can be lined up in 128 bits. The library goes bit by bit.
pub(crate) extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    const FRACTION_BITS: u64 = f64::MANTISSA_DIGITS as u64 - 1;
    const INFINITE: u64 = 0x7ff;
    if dividend.abs() < divisor.abs() {
        return dividend;
    }
    let exponent = |value: f64| value.abs().to_bits() >> FRACTION_BITS;
    let significand = |value: f64| value.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let (high, low) = (exponent(dividend), exponent(divisor));
    if high == INFINITE || low <= FRACTION_BITS || high.wrapping_sub(low) > 127 - FRACTION_BITS {
        return dividend % divisor;
    }
    let rest = (u128::from(significand(dividend)) << (high - low)) % u128::from(significand(divisor));
    let last_place = f64::from_bits((low - FRACTION_BITS) << FRACTION_BITS);
    (rest as i64 as f64 * last_place).copysign(dividend)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remainders_are_those_of_the_library() {
        let bases = [0.0, 1.0, 0.1, 7.0, 1e9 + 7.0, 1.0 - f64::EPSILON / 2.0, f64::MAX, f64::MIN_POSITIVE, f64::NAN];
        let scales = [-1.0, 0.5f64.powi(30), 3.0, 2f64.powi(52), 2f64.powi(53), -2f64.powi(75), 2f64.powi(76)];
        let values: Vec<f64> = bases.iter().flat_map(|base| scales.map(|scale| base * scale)).collect();
        let bits = |value: f64| (!value.is_nan()).then(|| value.to_bits());
        for (&x, &y) in values.iter().flat_map(|x| values.iter().map(move |y| (x, y))) {
            assert_eq!(bits(double_remainder(x, y)), bits(x % y), "{x} % {y}");
            let (x, y) = (x as f32, y as f32);
            assert_eq!(bits(float_remainder(x, y).into()), bits((x % y).into()), "{x} % {y}");
        }
    }
}
