//! The intermediate representation: SSA over a control-flow graph, with nodes in arenas by index.
//!
//! A block holds phis, then nodes in the order that they run, the last of which is its terminator. Constants and
//! virtual objects *float*: they are in no block, and any node may use them. There are no use lists. A pass calls
//! [`Graph::replace`], which leaves a forwarding pointer, and [`Graph::apply_replacements`] rewrites all uses at once.
//!
//! # What keeps an access below its check
//! Order, within the graph as it stands. A pass that moves nodes follows data instead: the checked value reaches the
//! access through an [`Op::Refine`] that names the guard.
//!
//! # Memory
//! Memory is not in SSA form. Each access names an [`Alias`] class, and each op declares its [`Effects`]. No pass
//! moves a store below a later one, which on x86-64 is all that the publication of final fields needs.
//!
//! # Spare frame states
//! Until the loop passes begin, a store or return of a reference may have a state that re-executes it. Escape analysis
//! needs one to allocate there.
//!
//! # Compressed references
//! While the graph is optimized all references are [`Type::Ref`], and loads and stores convert. The backend brings in
//! [`Type::Narrow`] where the conversions cancel. Reference maps cannot describe such a value, so it never outlives a
//! safepoint or enters a frame state.
//!
//! # What the backend is given
//! No [`Op::Refine`] or [`Op::Anchor`], no pending replacements, no unused pure nodes, no critical edges, and current
//! frequencies. Blocks that [`Cfg::order`] leaves out are dead. Loops may be irreducible.

mod cfg;
mod copy;
mod edit;
mod facts;
mod graph;
mod ids;
mod kernel;
mod op;
mod reconnect;
mod rewrite;
mod state;
mod test;
mod text;
mod verify;

pub use cfg::{Cfg, Loop};
pub use copy::RegionCopy;
pub use facts::{Facts, Type};
pub use graph::{BlockData, Edge, Graph, Node, Origin, SwitchTable};
pub use ids::{Block, CallId, Id, KernelId, LoopId, StateId, SwitchId, Table, Value, VirtualId};
pub use kernel::{Action, Element, Kernel, Slot, Step};
pub use op::{Access, Alias, AtomicOp, BinaryOp, CallTarget, Effects, Op, Order, UnaryOp};
pub use reconnect::reconnect;
pub use rewrite::{Mapping, Rewriter};
pub use state::{FrameState, VirtualShape};
pub use test::{Condition, Test};
pub use verify::verify;

pub type ClassRef = rung_abi::Low<rung_abi::class::Class>;
pub type MethodRef = rung_abi::Low<rung_abi::method::Method>;
