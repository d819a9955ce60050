//! Decisions about operations that are a call unless the optimizer spells them out.

#[derive(Clone, Debug, PartialEq)]
pub enum LibraryOutcome {
    /// `Math.min`, `max`, `abs` or `floorMod`.
    ChosenWithoutBranch,
    /// `Arrays.copyOfRange` is taken not to reach past the end.
    RangeGuessedWithin,
    OverflowTested,
    PowerAsProduct,
    FusedInline,
    CloneUnrolled {
        length: u32,
    },
    CloneCalled {
        longest: u32,
    },
    RowsAllocatedInline {
        rows: u32,
    },
    RowsAllocatedByRuntime {
        most: u32,
    },
}

impl LibraryOutcome {
    pub fn is_applied(&self) -> bool {
        !matches!(self, Self::CloneCalled { .. } | Self::RowsAllocatedByRuntime { .. })
    }
}
