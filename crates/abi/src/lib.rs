//! The data layouts that generated code and Rust agree on.
