//! When to compile, the compile queue, and installing code.
