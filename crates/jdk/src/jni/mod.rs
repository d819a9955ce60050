//! The Java Native Interface: calling native methods, and serving the calls that their code makes.
//!
//! C code runs in a safe region, so collections go on beside it. Every entry that it calls, JNI's and `JVM_*` alike,
//! comes back into the VM through [`Env::enter`].
//!
//! Entries take types that only C can make ([`Env`], [`JObject`], [`CText`]) and trust them as JNI says to.

mod arrays;
mod bind;
mod buffers;
mod c_call;
mod calls;
mod classes;
mod env;
mod exceptions;
mod fields;
mod invocation;
mod jio;
mod library;
mod mangle;
mod objects;
mod references;
mod strings;
mod table;
mod values;
mod variadic;

pub use bind::bind;
pub use env::Env;
pub use library::open_jdk_library;
#[cfg(test)]
pub use mangle::symbol_names;
pub use references::JObject;
pub use values::{CText, ToC};

const OK: i32 = 0;
const ERROR: i32 = -1;
/// The newest version of JNI that OpenJDK 17 knows.
const VERSION_10: i32 = 0x000a_0000;

fn is_supported_version(version: i32) -> bool {
    matches!(version, 0x1_0001 | 0x1_0002 | 0x1_0004 | 0x1_0006 | 0x1_0008 | 0x9_0000 | VERSION_10)
}
