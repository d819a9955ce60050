//! Allocation, and a precise, moving, generational collector.
//!
//! ```text
//! HEAP.start
//! | old space -> ...          | survivor 0 | eden -> ... | survivor 1 |
//! ```
//! The old space reserves the whole maximum size, and `sizing` keeps the contents of all spaces together below that
//! size, so promotion cannot fail. A young collection (`scavenge`) copies; a full one (`mark`, `compact`) slides all
//! that lives to the bottom of the old space. Both stop the world, and are handed their roots.
//!
//! Objects are named by plain addresses here. The runtime wraps them in types that make their use safe.

mod card_guard;
mod cards;
mod collect;
mod compact;
mod config;
mod heap;
mod live_map;
mod mapping;
mod mark;
mod object;
mod prefault;
mod profiling;
mod quarantine;
mod references;
mod roots;
mod scavenge;
mod sizing;
mod spaces;
mod stress;
mod teamwork;
mod verify;

pub use card_guard::open_guarded_cards;
pub use cards::{mark_card, mark_cards};
pub use collect::{Collection, Request};
pub use config::{HeapConfig, HeapError, MAX_HEAP_BYTES, MIN_HEAP_BYTES, cores, machine_memory_bytes};
pub use heap::{Heap, SpaceUsage, Usage};
pub use object::object_bytes;
pub use profiling::{HiddenRest, helper_time};
pub use references::ReferenceLayout;
pub use roots::{Marking, RootTable, Roots, Strength};
