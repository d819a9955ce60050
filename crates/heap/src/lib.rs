//! Allocation and the generational collector.
