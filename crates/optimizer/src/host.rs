//! All that the optimizer knows of the VM.
//!
//! No answer loads a class, runs Java code or holds an object's address. An answer that a later event can make wrong
//! is an [`Assumed`], and the only way to get at it records its assumption.

use std::num::NonZeroI16;

use rung_abi::RootSlot;
use rung_abi::calls::RuntimeCall;
use rung_abi::code::Instruction;
use rung_abi::intrinsics::Intrinsic;
use rung_classfile::flow::Flow;
use rung_classfile::{AccessFlags, BasicType};
use rung_events::{MethodName, TrapReason};
use smallvec::SmallVec;

use crate::ir::{CallTarget, ClassRef, MethodRef, Order};

pub trait Host {
    fn method(&self, method: MethodRef) -> MethodInfo;
    /// `None` for a method without bytecode, or one that cannot be analysed.
    fn flow(&self, method: MethodRef) -> Option<&'static Flow<'static>>;
    fn method_name(&self, method: MethodRef) -> MethodName;
    fn line(&self, method: MethodRef, bci: u16) -> Option<u16>;
    /// The size of the method's tier 2 code, if it has some.
    fn optimized_bytes(&self, method: MethodRef) -> Option<u32>;

    /// The operand of the instruction at `bci`, if it is resolved and its class is initialized where that is needed.
    fn link(&self, method: MethodRef, bci: u16) -> Option<Link>;
    fn is_linked(&self, method: MethodRef, bci: u16) -> bool;
    /// The class that a handler of `method` catches, if it is loaded.
    fn catch_class(&self, method: MethodRef, pool_index: u16) -> Option<ClassRef>;
    /// The class that a field descriptor stands for in `context`, if its loader has loaded it.
    fn declared_class(&self, context: ClassRef, descriptor: &[u8]) -> Option<ClassRef>;

    /// Whether the method has been profiled for long enough that what it never did may be left out.
    fn has_mature_profile(&self, method: MethodRef) -> bool;
    /// For a conditional branch, times taken and not taken. For a switch, the default's count and then each case's.
    fn branch_counts(&self, method: MethodRef, bci: u16) -> Option<SmallVec<[u32; 2]>>;
    fn type_profile(&self, method: MethodRef, bci: u16) -> Option<TypeProfile>;
    /// The receivers that tier 2 code has lately met at a call, if they are not those of its `type_profile`. `path` is
    /// the call, and then the calls that it is inlined in.
    fn sampled_receivers(&self, path: &[Instruction]) -> Option<TypeProfile>;
    fn leads(&self, path: &[Instruction]) -> Vec<Lead>;
    /// Asks for a copy of the method for what `anchor` leads to, and gives the address for [`CallTarget::Copy`].
    fn copy_entry(&self, method: MethodRef, anchor: Instruction) -> Option<u32>;
    /// The address of a copy of these ints, which lasts as long as any code of the method.
    fn table(&self, method: MethodRef, words: &[i32]) -> u32;
    /// The index in [`rung_abi::class::Class::constants`] at which these distinct classes have these constants and all
    /// others 0, if one is left.
    fn column_of_constants(&self, entries: &[(ClassRef, NonZeroI16)]) -> Option<usize>;
    /// How often this guess has failed. For `UnseenException`, how often the handler at `bci` was entered.
    fn times_trapped(&self, method: MethodRef, bci: u16, reason: TrapReason) -> u32;

    fn has_trapped(&self, method: MethodRef, bci: u16, reason: TrapReason) -> bool {
        self.times_trapped(method, bci, reason) > 0
    }

    fn class(&self, class: ClassRef) -> ClassInfo;
    fn class_name(&self, class: ClassRef) -> String;
    fn is_subtype(&self, class: ClassRef, of: ClassRef) -> bool;
    /// Every class that an instance of `class` can ever have, if sealing fixes them and they are all loaded.
    fn sealed_classes(&self, class: ClassRef) -> Option<Vec<ClassRef>>;
    fn primitive_array_class(&self, element: BasicType) -> ClassRef;
    /// The class of the exception that a `Throw*` call of a failed check throws, if it is loaded.
    fn failure_class(&self, thrower: RuntimeCall) -> Option<ClassRef>;
    /// The instance field at `offset`, declared or inherited.
    fn instance_field(&self, class: ClassRef, offset: u32) -> Option<Field>;
    /// The method that a call runs on an instance of just `class`; `None` if the call would throw.
    fn select(&self, class: ClassRef, call: &Dispatch) -> Option<MethodRef>;
    /// The method that a call runs on every subtype of `context` that is loaded, if there is just one.
    fn unique_target(&self, context: ClassRef, call: &Dispatch) -> Option<Assumed<MethodRef>>;
    /// The one class that instances of `class` have.
    fn sole_class(&self, class: ClassRef) -> Option<Assumed<ClassRef>>;

    fn mirror(&self, class: ClassRef) -> Object;
    /// What `Reflection.getCallerClass` answers with these methods on the stack, newest first, if they are enough.
    fn caller_class(&self, methods: &[MethodRef]) -> Option<ClassRef>;
    /// The class that `object` stands for, if it is a `java.lang.Class`.
    fn mirrored_class(&self, object: RootSlot) -> Option<ClassRef>;
    fn array_length(&self, object: RootSlot) -> Option<i32>;
    fn array_element_type(&self, object: RootSlot) -> Option<BasicType>;
    /// The field at `offset` in `object`. In the mirror of an initialized class that may be a static one.
    fn field_in(&self, object: RootSlot, offset: u32) -> Option<Field>;
    /// What a field or element holds now. The caller has made sure that there is one of this type at `offset`.
    fn read(&self, object: RootSlot, offset: usize, ty: BasicType) -> Constant;
    fn call_site_target(&self, site: RootSlot) -> Option<Assumed<Object>>;
    /// Where a method-handle primitive goes, given the handle for `invokeBasic` or the `MemberName` for the others.
    fn handle_target(&self, primitive: Intrinsic, object: RootSlot) -> Option<Callee>;
}

#[derive(Clone, Copy, Debug)]
pub struct MethodInfo {
    pub class: ClassRef,
    pub descriptor: &'static [u8],
    pub flags: AccessFlags,
    pub bytecode_bytes: u32,
    pub intrinsic: Option<Intrinsic>,
    pub hint: InlineHint,
    pub has_run: bool,
    /// Whether it is the `valueOf` that boxes an int, long, float or double, which deoptimization can do again.
    pub boxes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineHint {
    None,
    /// `@ForceInline`
    Force,
    /// A compiled lambda form: forced, and free to recur.
    Adapter,
    /// `@DontInline`
    Never,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ClassInfo {
    pub is_interface: bool,
    /// Whether it can have no subtype but itself.
    pub is_leaf: bool,
    /// Whether generated code may make an instance by itself.
    pub can_allocate: bool,
    pub superclass: Option<ClassRef>,
    /// For an array, the type and class of its elements.
    pub element: Option<(BasicType, ClassRef)>,
    /// The class of arrays of this, if it has been made.
    pub array: Option<ClassRef>,
}

#[derive(Clone, Copy, Debug)]
pub enum Link {
    Field(Field),
    /// For `anewarray`, the array class.
    Class(ClassRef),
    Constant(Constant),
    Call(Callee),
    /// A call with one more argument than its descriptor says.
    CallWithAppendix(MethodRef, Constant),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Direct(MethodRef),
    Dispatched(Dispatch),
}

impl Callee {
    /// The method that the call names.
    pub fn method(self) -> MethodRef {
        match self {
            Self::Direct(method) | Self::Dispatched(Dispatch { resolved: method, .. }) => method,
        }
    }
}

/// A virtual or interface call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub resolved: MethodRef,
    /// The class or interface that the call names. Only if it is a class is the receiver sure to be an instance.
    pub through: ClassRef,
    pub target: CallTarget,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub holder: ClassRef,
    pub offset: u32,
    pub ty: BasicType,
    /// The declared class, if it is loaded.
    pub class: Option<ClassRef>,
    pub is_static: bool,
    pub load_order: Order,
    pub store_order: Order,
    pub constancy: Constancy,
    /// `@Stable`: once it is not zero it never changes, and the same goes for its elements if it is declared as an array.
    pub is_stable: bool,
    /// One of the fields of `Throwable` that recording a stack trace sets.
    pub holds_trace: bool,
}

impl Field {
    /// Whether it is that of a `Reference`, which the collector may clear.
    pub fn is_referent(&self) -> bool {
        self.load_order != Order::Plain && self.store_order == Order::Plain
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constancy {
    Mutable,
    /// Final, and out of reflection's reach.
    Final,
    /// `CallSite.target`
    CallSiteTarget,
}

/// Within one compile, one object always has the same slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub slot: RootSlot,
    pub class: ClassRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A primitive, extended as its type says, or null.
    Bits(i64),
    Object(Object),
}

#[derive(Clone, Debug, Default)]
pub struct TypeProfile {
    /// Most frequent first.
    pub classes: SmallVec<[(ClassRef, u32); 2]>,
    /// The count of classes that found no room.
    pub others: u32,
    pub null_seen: bool,
    /// How often the class differed from the one before it, if that was counted.
    pub changes: Option<u32>,
    /// Samples can miss a rare class, which counts do not.
    pub is_sampled: bool,
}

/// A callee within which some call has receivers that other callers do not give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lead {
    pub callee: MethodRef,
    /// The call further out that tells this caller from the others, if one alone does.
    pub anchor: Option<Instruction>,
    /// Whether the call hardly ever goes elsewhere under this caller.
    pub is_only_callee: bool,
}

impl TypeProfile {
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() + u64::from(self.others)
    }

    pub fn shares(&self) -> Vec<(ClassRef, f32)> {
        let total = self.total().max(1) as f32;
        self.classes.iter().map(|&(class, count)| (class, count as f32 / total)).collect()
    }

    /// Whether the class changes more often than chance would have it, as when classes take turns.
    pub fn is_cyclic(&self) -> bool {
        const MARGIN: f32 = 0.1;
        let by_chance = 1.0 - self.shares().iter().map(|(_, share)| share * share).sum::<f32>();
        self.changes.is_some_and(|changes| changes as f32 > (by_chance + MARGIN) * self.total() as f32)
    }

    pub fn only_class(&self) -> Option<ClassRef> {
        if let ([(class, _)], 0) = (&self.classes[..], self.others) { Some(*class) } else { None }
    }
}

/// What compiled code relies on. The code must be thrown away before it stops being true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// Every instance of `of` has the class `is`.
    SoleClass {
        of: ClassRef,
        is: ClassRef,
    },
    /// On every subtype of `context` that can have instances, a call of `resolved` runs `target`.
    UniqueTarget {
        context: ClassRef,
        resolved: MethodRef,
        target: MethodRef,
    },
    CallSiteTarget {
        site: RootSlot,
        target: RootSlot,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Assumed<T> {
    answer: T,
    needs: Assumption,
}

impl<T> Assumed<T> {
    pub fn new(answer: T, needs: Assumption) -> Self {
        Self { answer, needs }
    }

    pub(crate) fn rely_on(self, assumptions: &mut Vec<Assumption>) -> T {
        if !assumptions.contains(&self.needs) {
            assumptions.push(self.needs);
        }
        self.answer
    }
}
