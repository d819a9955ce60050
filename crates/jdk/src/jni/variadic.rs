//! C's variable argument lists on x86-64, which stable Rust can neither define nor read.

const INTEGER_REGISTER_BYTES: u32 = 6 * 8;
const SAVED_REGISTER_BYTES: u32 = INTEGER_REGISTER_BYTES + 8 * 16;

/// What a `va_list` parameter points to.
#[repr(C)]
#[derive(Clone, Debug)]
pub struct VaList {
    next_integer: u32,
    next_float: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    /// # Safety
    /// The next argument is an integer or a pointer. Above a narrower one lies garbage.
    pub unsafe fn integer(&mut self) -> u64 {
        let offset = self.next_integer;
        self.next_integer = (offset + 8).min(INTEGER_REGISTER_BYTES);
        // SAFETY: the caller's promise.
        unsafe { self.take((offset < INTEGER_REGISTER_BYTES).then_some(offset)) }
    }

    /// # Safety
    /// The next argument is a `double`, or a `float`, which C widens.
    pub unsafe fn double(&mut self) -> f64 {
        let offset = self.next_float;
        self.next_float = (offset + 16).min(SAVED_REGISTER_BYTES);
        // SAFETY: the caller's promise.
        f64::from_bits(unsafe { self.take((offset < SAVED_REGISTER_BYTES).then_some(offset)) })
    }

    unsafe fn take(&mut self, register: Option<u32>) -> u64 {
        let address = register.map_or(self.stack, |offset| self.registers.wrapping_add(offset as usize).cast());
        self.stack = self.stack.wrapping_add(usize::from(register.is_none()));
        // SAFETY: the caller knows that there is such an argument.
        unsafe { *address }
    }
}

/// The body of a naked variadic function with `$fixed` integer parameters. It calls `$twin` with those and a
/// [`VaList`], which travels in `$register`, and returns what that returns.
macro_rules! forward_variadic {
    ($fixed:literal, $register:literal, $twin:path) => {
        std::arch::naked_asm!(
            "push rbp",
            "mov rbp, rsp",
            "sub rsp, 208",
            "mov [rsp], rdi",
            "mov [rsp + 8], rsi",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            "movaps [rsp + 48], xmm0",
            "movaps [rsp + 64], xmm1",
            "movaps [rsp + 80], xmm2",
            "movaps [rsp + 96], xmm3",
            "movaps [rsp + 112], xmm4",
            "movaps [rsp + 128], xmm5",
            "movaps [rsp + 144], xmm6",
            "movaps [rsp + 160], xmm7",
            "mov dword ptr [rsp + 176], {first_integer}",
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rbp + 16]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            concat!("lea ", $register, ", [rsp + 176]"),
            "call {twin}",
            "leave",
            "ret",
            first_integer = const 8 * $fixed,
            twin = sym $twin,
        )
    };
}
pub(super) use forward_variadic;

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `pairs` of an integer and a double, as the digits of one number.
    unsafe extern "C" fn digits_from_list(pairs: u64, list: &mut VaList) -> u128 {
        // SAFETY: the test passes that many pairs.
        (0..pairs).fold(0, |all, _| unsafe { all * 100 + list.integer() as u128 * 10 + list.double() as u128 })
    }

    #[unsafe(naked)]
    unsafe extern "C" fn digits() {
        forward_variadic!(1, "rsi", digits_from_list)
    }

    #[test]
    fn arguments_come_from_both_kinds_of_register_and_then_the_stack() {
        // SAFETY: the shim takes any arguments, and these are what its twin reads.
        let number = unsafe {
            let digits: unsafe extern "C" fn(u64, ...) -> u128 = std::mem::transmute(digits as *const ());
            digits(
                10, 1u64, 2., 3u64, 4., 5u64, 6., 7u64, 8., 9u64, 1., 2u64, 3., 4u64, 5., 6u64, 7., 8u64, 9., 1u64, 2.,
            )
        };
        assert_eq!(number, 12345678912345678912);
    }
}
