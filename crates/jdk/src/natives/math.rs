//! `Math.fma`, whose Java code goes through `BigDecimal`.

use super::Natives;

pub(super) const NATIVES: Natives = &[(
    "java/lang/Math",
    &[
        ("fma(DDD)D", |_, a| Ok(a.double(0).mul_add(a.double(2), a.double(4)).into())),
        ("fma(FFF)F", |_, a| Ok(a.float(0).mul_add(a.float(1), a.float(2)).into())),
    ],
)];
