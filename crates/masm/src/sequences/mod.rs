//! The instruction sequences that more than one tier emits, as methods of [`crate::Masm`].
//!
//! A sequence falls through when it succeeds. It may change the flags, `xmm15` and the temporaries that it is given,
//! and keeps its inputs, on the way to its `slow` label too. Its registers are distinct unless it says otherwise.

mod allocation;
mod arithmetic;
mod calls;
mod locks;
mod references;
mod types;
