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

pub(crate) extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    dividend % divisor
}

pub(crate) extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}
