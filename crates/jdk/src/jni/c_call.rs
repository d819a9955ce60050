//! Calls a C function whose signature is known only at run time, by the System V convention.

use std::arch::asm;

use smallvec::SmallVec;

use super::values::Registers;

#[derive(Debug, Default)]
pub(super) struct CArguments {
    integers: [u64; 6],
    floats: [u64; 8],
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; 8]>,
}

impl CArguments {
    #[inline]
    pub fn push_integer(&mut self, value: u64) {
        match self.integers.get_mut(self.integer_count) {
            Some(register) => (*register, self.integer_count) = (value, self.integer_count + 1),
            None => self.stack.push(value),
        }
    }

    /// The bits of a `double`, or those of a `float` in the low half.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.floats.get_mut(self.float_count) {
            Some(register) => (*register, self.float_count) = (bits, self.float_count + 1),
            None => self.stack.push(bits),
        }
    }

    /// # Safety
    /// `function` takes these arguments, and returns a scalar or nothing.
    #[inline]
    pub unsafe fn call(&self, function: usize) -> Registers {
        let (integer, float);
        // SAFETY: the caller's promise. The stack is aligned on entry to `asm!`, stays so, and is restored.
        unsafe {
            asm!(
                "mov r12, rsp",
                "test al, 1",
                "jz 3f",
                "push rax",
                "jmp 3f",
                "2:",
                "push qword ptr [r10 + 8 * rax]",
                "3:",
                "sub rax, 1",
                "jae 2b",
                "call r11",
                "mov rsp, r12",
                inout("rax") self.stack.len() => integer,
                in("r10") self.stack.as_ptr(),
                in("r11") function,
                out("r12") _,
                in("rdi") self.integers[0],
                in("rsi") self.integers[1],
                in("rdx") self.integers[2],
                in("rcx") self.integers[3],
                in("r8") self.integers[4],
                in("r9") self.integers[5],
                inout("xmm0") self.floats[0] => float,
                in("xmm1") self.floats[1],
                in("xmm2") self.floats[2],
                in("xmm3") self.floats[3],
                in("xmm4") self.floats[4],
                in("xmm5") self.floats[5],
                in("xmm6") self.floats[6],
                in("xmm7") self.floats[7],
                clobber_abi("C"),
            );
        }
        Registers::new(integer, float)
    }
}
