//! Typed events of the JIT and the collector, with their reasons.
