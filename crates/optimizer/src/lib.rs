//! Tier 2: the speculating optimizer.

pub mod backend;
pub mod ir;
mod options;

pub use options::Options;
