//! One emitter per bytecode, for the interpreter and the baseline compiler.
