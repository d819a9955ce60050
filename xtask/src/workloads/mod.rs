//! Measures on real applications what options cost, and what the inliner's constants should be.

mod folder;
pub mod options;
mod plot;
pub mod sizes;
mod stepped;
pub mod sweep;

pub use folder::Options as WorkloadOptions;
