//! What a user, or the tier policy, can choose about a compile.

use rung_events::MethodPattern;

#[derive(Clone, Debug)]
pub struct Options {
    /// The largest callee, in bytes of bytecode, that the inliner considers. With 0 only forced calls are inlined.
    pub inline_threshold: u32,
    /// How much one compile may grow by inlining, in estimated bytes of machine code.
    pub inline_budget: u32,
    /// How many inlined calls may be nested, forced ones aside.
    pub inline_depth: u32,
    /// How many times a method may be inlined into itself.
    pub inline_recursion: u32,
    pub dont_inline: Vec<MethodPattern>,
    pub force_inline: Vec<MethodPattern>,
    /// Whether profiles may justify traps. The last compile that a method is allowed makes no guesses, and the traps
    /// that it cannot do without leave the code in use.
    pub speculate: bool,
    /// Whether a call whose samples are all of one class may trap on any other.
    pub trusts_samples: bool,
    /// Adds traps that leave the code in use, and are taken at pseudo-random moments.
    pub stress_deopt: bool,
    /// Transforms loops whatever their profile says of the gain, so that tests reach those passes.
    pub is_eager: bool,
    /// Whether the code may use 32-byte vectors.
    pub has_avx2: bool,
    /// As [`rung_masm::Cpu::renames_memory`].
    pub renames_memory: bool,
    /// Checks the graph after each pass, and the register allocation.
    pub verify: bool,
    /// Names of passes to leave out.
    pub disabled_passes: Vec<String>,
    /// Whether to report the inliner's decisions.
    pub record_inlining: bool,
    /// Whether to report the passes' decisions.
    pub record_decisions: bool,
    /// Whether to say which bytecode each machine instruction is for.
    pub record_origins: bool,
    /// Whether to comment the machine code.
    pub comment_assembly: bool,
    /// The methods whose graph is printed to stderr after each pass that changes it.
    pub print_ir: Vec<MethodPattern>,
}

impl Options {
    pub const DEFAULT_INLINE_THRESHOLD: u32 = 325;

    pub fn enables(&self, optimization: &str) -> bool {
        !self.disabled_passes.iter().any(|name| name == optimization)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            inline_threshold: Self::DEFAULT_INLINE_THRESHOLD,
            inline_budget: 7500,
            inline_depth: 15,
            inline_recursion: 1,
            dont_inline: Vec::new(),
            force_inline: Vec::new(),
            speculate: true,
            trusts_samples: true,
            stress_deopt: false,
            is_eager: false,
            has_avx2: false,
            renames_memory: false,
            verify: cfg!(debug_assertions),
            disabled_passes: Vec::new(),
            record_inlining: false,
            record_decisions: false,
            record_origins: false,
            comment_assembly: false,
            print_ir: Vec::new(),
        }
    }
}
