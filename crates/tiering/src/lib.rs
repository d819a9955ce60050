//! When to compile, the compile queue, and installing code.
//!
//! Tiers 0 and 1 count calls and back edges down, and call the policy when a counter runs out. A method first gets a
//! profile, then tier 1 code, made on the spot, and then joins the queue for tier 2.

mod census;
mod counters;
mod host;
mod options;
mod policy;
mod queue;
mod report;
mod sampling;
mod symbols;
mod thresholds;
mod tier1;
mod tier2;

pub use options::TieringOptions;
pub use policy::Tiering;
pub use rung_optimizer::{Options as OptimizerOptions, optional_passes};
pub use symbols::PerfMap;
