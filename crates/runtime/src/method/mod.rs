//! Methods: what the class file says of them, and what the VM learns as they run.

mod hints;
mod history;
mod prepare;
pub mod profile;

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU8, Ordering};

pub use history::{History, PolicyState};
use rung_abi::intrinsics::Intrinsic;
use rung_abi::stubs::CodeAddress;
use rung_abi::{Low, frame};
use rung_classfile::{AccessFlags, ClassFile, Code, Member, descriptor, mutf8};
use rung_events::{MethodName, NameParts, Position};

use crate::metadata::{Arena, low_address};
use crate::{BasicType, Class, NativeCode, vm};

/// A method or constructor. Methods compare by identity.
#[repr(C)]
pub struct Method {
    abi: rung_abi::method::Method,
    member: &'static Member<'static>,
    vtable_slot: Option<u32>,
    pub intrinsic: Option<Intrinsic>,
    return_type: BasicType,
    hints: AtomicU8,
    native: AtomicPtr<Box<dyn NativeCode>>,
    history: OnceLock<Box<History>>,
}

impl Deref for Method {
    type Target = rung_abi::method::Method;

    fn deref(&self) -> &Self::Target {
        &self.abi
    }
}

impl Drop for Method {
    fn drop(&mut self) {
        if let Some(code) = std::ptr::NonNull::new(*self.native.get_mut()) {
            // SAFETY: `bind_native` leaked this box, and no thread runs a method of an unloaded class.
            drop(unsafe { Box::from_raw(code.as_ptr()) });
        }
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

impl std::hash::Hash for Method {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

/// `pkg.Class::name`
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.class(), mutf8::to_string_lossy(self.name()))
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Method {
    /// The methods of the class that is being built at `class`.
    pub(crate) fn all_of(
        arena: &Arena,
        class: u32,
        file: &'static ClassFile<'static>,
        vtable_slots: &[Option<u32>],
        is_boot: bool,
    ) -> &'static [Self] {
        let has_intrinsics = is_boot && Intrinsic::occurs_in(file.name);
        arena.add_all(file.methods.iter().zip(vtable_slots).map(|(member, &vtable_slot)| {
            let intrinsic = has_intrinsics.then(|| Intrinsic::of(file.name, member.name, member.descriptor)).flatten();
            let mut method = Self::new(class, member, member.code(&file.pool), intrinsic);
            method.vtable_slot = vtable_slot;
            // Nothing tracks who overrides an interface's methods.
            method.overridden.store(file.flags.is_interface() && !member.flags.is_private(), Ordering::Relaxed);
            method
        }))
    }

    /// A method that no class file declares.
    pub(crate) fn synthetic(
        class: &'static Class,
        member: Member<'static>,
        intrinsic: Option<Intrinsic>,
    ) -> &'static Self {
        let arena = &class.domain.arena;
        arena.add(Self::new(class.address(), arena.add(member), None, intrinsic))
    }

    fn new(class: u32, member: &'static Member<'static>, code: Option<Code<'_>>, intrinsic: Option<Intrinsic>) -> Self {
        let stubs = &vm().stubs.shared;
        let is_static = member.flags.is_static();
        let argument_slots = (descriptor::parameter_slots(member.descriptor) + usize::from(!is_static)) as u16;
        let (max_locals, max_stack) = code.map_or((argument_slots, 0), |code| (code.max_locals, code.max_stack));
        let body = match code {
            _ if member.flags.is_native() => stubs.native_entry,
            Some(_) => stubs.first_call,
            None => stubs.uncallable_entry,
        };
        let stub = intrinsic.and_then(|intrinsic| stubs.intrinsics.iter().find(|(other, _)| *other == intrinsic));
        let (code, handler_base, links, profile, calls_left, loops_left, overridden) = Default::default();
        let abi = rung_abi::method::Method {
            entry: (stub.map_or(body, |&(_, stub)| stub) as usize).into(),
            body: (body as usize).into(),
            // SAFETY: the method is reachable only once its class is finished.
            class: unsafe { Low::from_address(class) }.expect("a class has an address"),
            code,
            handler_base,
            links,
            profile,
            calls_left,
            loops_left,
            frame_bytes: frame::frame_bytes(usize::from(max_locals) + usize::from(max_stack)),
            argument_slots,
            max_locals,
            max_stack,
            is_static,
            overridden,
        };
        let (hints, native, history) = Default::default();
        let return_type = descriptor::return_type(member.descriptor);
        Self { abi, member, vtable_slot: None, intrinsic, return_type, hints, native, history }
    }

    /// # Safety
    /// `address` is that of a method.
    #[inline]
    pub unsafe fn from_address(address: u32) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(address as usize) }
    }

    pub fn from_low(method: Low<rung_abi::method::Method>) -> &'static Self {
        // SAFETY: in a running VM, every such struct is the first field of a `Method`.
        unsafe { Self::from_address(method.address()) }
    }

    pub fn address(&self) -> u32 {
        low_address(self)
    }

    pub fn low(&'static self) -> Low<rung_abi::method::Method> {
        Low::new(&self.abi)
    }

    pub fn class(&self) -> &'static Class {
        Class::from_low(self.abi.class)
    }

    pub fn member(&self) -> &'static Member<'static> {
        self.member
    }

    pub fn name(&self) -> &'static [u8] {
        self.member.name
    }

    pub fn descriptor(&self) -> &'static [u8] {
        self.member.descriptor
    }

    pub fn flags(&self) -> AccessFlags {
        self.member.flags
    }

    pub fn return_type(&self) -> BasicType {
        self.return_type
    }

    pub fn is_constructor(&self) -> bool {
        self.name() == b"<init>"
    }

    /// The method's position in [`Class::methods`]; `None` for one that no class file declares.
    pub fn index(&self) -> Option<usize> {
        let methods = self.class().methods;
        let offset = std::ptr::from_ref(self).addr().checked_sub(methods.as_ptr().addr())?;
        Some(offset / size_of::<Self>()).filter(|&index| index < methods.len())
    }

    /// The original bytecode; `None` for native and abstract methods.
    pub fn bytecode(&self) -> Option<Code<'static>> {
        self.member.code(self.class().pool())
    }

    pub fn line_of(&self, bci: u16) -> Option<u16> {
        self.bytecode()?.line_of(self.class().pool(), bci.into())
    }

    /// Whether every virtual call of this method runs this very method.
    pub fn is_statically_bound(&self) -> bool {
        let flags = self.flags();
        flags.is_static()
            || flags.is_private()
            || flags.is_final()
            || self.class().flags.is_final()
            || self.is_constructor()
    }

    pub(crate) fn vtable_slot(&self) -> Option<u32> {
        self.vtable_slot
    }

    /// Where a receiver's class has the method that it selects for this one, relative to the class's address.
    pub fn vtable_offset(&self) -> Option<i32> {
        self.vtable_slot.map(|slot| -4 * (slot as i32 + 1))
    }

    /// The argument slots that hold references.
    pub fn reference_arguments(&self) -> impl Iterator<Item = usize> + use<> {
        let receiver = (!self.is_static).then_some(BasicType::Reference);
        let types = receiver.into_iter().chain(descriptor::parameter_types(self.descriptor()));
        let slots = types.scan(0, |next, ty| Some((std::mem::replace(next, *next + ty.slots()), ty)));
        slots.filter(|(_, ty)| ty.is_reference()).map(|(slot, _)| slot)
    }

    /// Sends calls to `code` from now on; if the method has an intrinsic stub, only those that the stub leaves.
    /// Callers hold the lock of the method's [`History`], or are preparing it.
    pub(crate) fn set_body(&self, code: CodeAddress) {
        let before = self.body.swap(code as usize, Ordering::AcqRel);
        _ = self.entry.compare_exchange(before, code as usize, Ordering::AcqRel, Ordering::Relaxed);
    }

    pub fn native_code(&self) -> Option<&'static dyn NativeCode> {
        // SAFETY: the pointer is null or from `bind_native`, which never frees it.
        unsafe { self.native.load(Ordering::Acquire).as_ref() }.map(|code| &**code)
    }

    /// Replaces a native method's code. The old code is not freed, since another thread may be running it.
    pub fn bind_native(&self, code: Box<dyn NativeCode>) -> &'static dyn NativeCode {
        let code = Box::leak(Box::new(code));
        self.native.store(code, Ordering::Release);
        &**code
    }

    pub fn unbind_native(&self) {
        self.native.store(std::ptr::null_mut(), Ordering::Release);
    }

    /// As error messages show it: `'int pkg.Class.name(long)'`.
    pub fn signature(&self) -> String {
        format!("'{}'", descriptor::display_method(self.class().name, self.name(), self.descriptor()))
    }

    pub fn event_name(&self) -> MethodName {
        let text = |bytes| mutf8::to_string_lossy(bytes).into_owned();
        let parts = || NameParts {
            class: self.class().to_string(),
            name: text(self.name()),
            descriptor: text(self.descriptor()),
            source_file: self.class().source_file().map(text),
        };
        self.history().event_name.get_or_init(|| parts().into()).clone()
    }

    pub fn position(&self, bci: u16) -> Position {
        Position { method: self.event_name(), bci, line: self.line_of(bci) }
    }
}
