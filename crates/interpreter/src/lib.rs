//! Tier 0: the template interpreter.
