//! An x86-64 macro assembler and the stubs that all tiers share.
