//! Tier 2: the speculating optimizer.
