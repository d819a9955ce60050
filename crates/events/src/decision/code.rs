//! Decisions about branches, type tests and arithmetic.

#[derive(Clone, Debug, PartialEq)]
pub enum CodeOutcome {
    BranchRemoved,
    DivisionReplaced,
    /// A remainder that is only compared with 0 is not worked out.
    DivisibilityTested,
    TestsFused,
    SoleClassCompared,
    /// A test for an interface reads one bit of the class.
    SupertypeBitTested,
    /// The `ways` through a chain of tests differ only by a constant, which a table gives.
    ChainLookedUp {
        ways: u32,
    },
    /// All of the `ways` through a chain of tests run, and conditional moves pick the result.
    ChainFlattened {
        ways: u32,
    },
    /// The tests of a chain stay branches, since a processor will predict them.
    ChainPredictable,
    /// One test stays a branch, which is quicker than a table if its way can be learnt.
    ChainTooShort,
    /// They stay branches, since running every way would cost too much.
    ChainTooCostly {
        instructions: u32,
        limit: u32,
    },
    /// A path that knows how a test after its merge comes out got a copy of the code up to that test.
    MergeDuplicated,
    /// There is such a path, but the code to copy is too long.
    MergeTooLarge {
        instructions: u32,
        limit: u32,
    },
    /// An earlier test answers this test of a class.
    TypeTestRemoved,
}

impl CodeOutcome {
    pub fn is_applied(&self) -> bool {
        !matches!(
            self,
            Self::ChainPredictable | Self::ChainTooShort | Self::ChainTooCostly { .. } | Self::MergeTooLarge { .. }
        )
    }
}
