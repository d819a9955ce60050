//! The instruction set extensions that generated code may use.

use std::arch::x86_64::__cpuid;
use std::fmt;

/// The extensions beyond x86-64-v2. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cpu {
    /// With FMA.
    pub avx2: bool,
    /// BMI1 and BMI2.
    pub bmi: bool,
    pub lzcnt: bool,
    /// Not an extension: a load gets what was just stored with no delay, so a field is as quick to add to as a register.
    pub renames_memory: bool,
}

/// The processor lacks an extension that Rung needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnsupportedCpu(&'static str);

impl fmt::Display for UnsupportedCpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "this processor lacks {}; Rung needs x86-64-v2 or later", self.0)
    }
}

impl std::error::Error for UnsupportedCpu {}

impl Cpu {
    pub fn detect() -> Result<Self, UnsupportedCpu> {
        if !is_x86_feature_detected!("sse4.2") {
            return Err(UnsupportedCpu("SSE4.2"));
        }
        if !is_x86_feature_detected!("popcnt") {
            return Err(UnsupportedCpu("POPCNT"));
        }
        Ok(Self {
            avx2: is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            bmi: is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2"),
            lzcnt: is_x86_feature_detected!("lzcnt"),
            renames_memory: is_zen_5_or_later(),
        })
    }
}

fn is_zen_5_or_later() -> bool {
    let (vendor, signature) = (__cpuid(0).ebx, __cpuid(1).eax);
    vendor.to_le_bytes() == *b"Auth" && (signature >> 8 & 0xf) + (signature >> 20 & 0xff) >= 0x1a
}
