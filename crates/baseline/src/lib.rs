//! Tier 1: the one-pass baseline compiler.
