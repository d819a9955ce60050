//! Runs compiled code over the real stubs and a stand-in runtime.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rung_abi::calls::{RuntimeCall, RuntimeFunction};
use rung_abi::class::{Class, SECONDARY};
use rung_abi::code::{Location, OptimizedTables, Site};
use rung_abi::frame::{SavedRegisters, slot_offset};
use rung_abi::memory_map::{CARD_TABLE, CODE_CACHE, HEAP, METADATA, ROOT_TABLE};
use rung_abi::method::Method;
use rung_abi::stubs::{CallJava, SharedStubs};
use rung_abi::thread::Thread;
use rung_abi::{Low, RootSlot};
use rung_events::CompileFailure;
use rung_masm::{Cpu, Environment};
use rung_optimizer::ir::{Graph, Id, StateId, Type};
use rung_optimizer::{Options, backend};

use crate::world::*;

const CODE: usize = CODE_CACHE.start + 0x1_0000;
/// The heap moves between two spaces of this size.
const SPACE_BYTES: usize = 1 << 24;
const GARBAGE: u64 = 0xdead_beef << 32;

static DEOPTIMIZE: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static RUN: RefCell<Option<Run>> = const { RefCell::new(None) };
}

/// The fixed addresses have one user at a time.
pub struct Machine {
    metadata: Metadata,
    compiled: Low<Method>,
    stubs: SharedStubs,
}

/// The value at an address in a mapping or frame of the test's own.
fn at<'a, T>(address: usize) -> &'a mut T {
    // SAFETY: callers pass such addresses, suitably aligned, and hold no two references to one place.
    unsafe { &mut *(address as *mut T) }
}

impl Machine {
    pub fn lock() -> MutexGuard<'static, Self> {
        static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(|| Mutex::new(Machine::new()));
        MACHINE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new() -> Self {
        for range in [CARD_TABLE, ROOT_TABLE, CODE_CACHE, METADATA, HEAP.start..HEAP.start + 2 * SPACE_BYTES] {
            let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
            // SAFETY: the mapping replaces nothing.
            let mapped = unsafe { libc::mmap(range.start as _, range.len(), protection, flags, -1, 0) };
            assert_eq!(mapped as usize, range.start);
        }
        let calls = std::array::from_fn(|index| runtime_function(RuntimeCall::ALL[index]));
        let (bytes, stubs) = rung_masm::stubs::generate(CODE_CACHE.start as u32, Cpu::default(), &calls);
        at::<[u8; CODE - CODE_CACHE.start]>(CODE_CACHE.start)[..bytes.len()].copy_from_slice(&bytes);
        DEOPTIMIZE.store(stubs.deoptimize, Relaxed);
        // SAFETY: all zeros is an empty `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) =
                (on_fault as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
            libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
        }

        let address = |index: usize| METADATA.start + 1024 * index;
        let [base, derived, interface] = [0, 1, 2].map(|index| address(index) as u32);
        let secondaries = address(3) as u32;
        // The interface is not in the slot that its hash points at.
        *at(address(3)) = [interface, 0, 0, 8];
        let class = |this, check_offset, display: &[u32], secondaries_mask| {
            let secondaries = secondaries + if secondaries_mask == 0 { 4 } else { 0 };
            let instance_bytes = OBJECT_BYTES as u32;
            let mut class = Class {
                this,
                check_offset,
                hash: 12,
                secondaries,
                secondaries_mask,
                instance_bytes,
                ..Class::default()
            };
            class.display[..display.len()].copy_from_slice(display);
            Low::new(at::<std::mem::MaybeUninit<Class>>(this as usize).write(class))
        };
        let classes =
            [class(base, 0, &[base], 0), class(derived, 4, &[base, derived], 12), class(interface, SECONDARY, &[], 0)];
        let method = |index, entry: usize| {
            *at(address(index) + std::mem::offset_of!(Method, class)) = base;
            let method = at::<Method>(address(index));
            (method.entry, method.argument_slots) =
                (AtomicUsize::new(entry), SIGNATURE.iter().map(|ty| ty.slots() as u16).sum());
            Low::new(method)
        };
        let root = RootSlot(NonZeroU32::new(ROOT_TABLE.start as u32).unwrap());
        let metadata = Metadata { classes, callee: method(4, stubs.native_entry as usize), root };
        Self { metadata, compiled: method(5, CODE), stubs }
    }

    pub fn metadata(&self) -> Metadata {
        self.metadata
    }

    pub fn run(&mut self, graph: &Graph, arguments: &[(Type, u64)], cpu: Cpu) -> Result<Outcome, CompileFailure> {
        let options = Options { verify: true, ..Options::default() };
        let emitted = backend::emit(graph.clone(), &Environment::new(cpu, self.stubs.clone()), &options, None)?;
        emitted.code.write_to(at::<[u8; 1 << 24]>(CODE), CODE as u32);

        let thread = Thread { stack_limit: AtomicUsize::new(usize::MAX), ..Thread::default() };
        let (graph, tables, call_java_return) = (graph.clone(), emitted.tables, self.stubs.call_java_return as usize);
        let run = Run {
            graph,
            tables,
            call_java_return,
            space: HEAP.start,
            seen: Vec::new(),
            polled: Vec::new(),
            has_trapped: false,
        };
        run.install(&thread, &self.metadata.first_objects());
        let slots = arguments.iter().flat_map(|&(ty, bits)| match ty {
            Type::Ref => vec![run.address(bits)],
            Type::Int | Type::Float => vec![GARBAGE | u64::from(bits as u32)],
            _ => vec![bits, GARBAGE],
        });
        let slots: Vec<u64> = slots.collect();
        RUN.set(Some(run));
        // SAFETY: the stub is a `CallJava`, and the method takes these slots.
        let result = unsafe {
            let call = std::mem::transmute::<usize, CallJava>(self.stubs.call_java as usize);
            call(&thread, self.compiled.get(), slots.as_ptr(), slots.len())
        };
        let run = RUN.take().unwrap();
        Ok(Outcome {
            heap: run.objects(&thread),
            result: (!run.has_trapped).then_some(result),
            seen: run.seen,
            polled: run.polled,
        })
    }
}

extern "C" fn on_fault(_: i32, information: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: the signal is `SIGSEGV`, which has an address.
    assert!((unsafe { information.si_addr() } as usize) < OBJECT_BYTES, "a fault that is not a null check");
    let registers = &mut context.uc_mcontext.gregs;
    if let Some(bytes) = RUN.with_borrow(|run| run.as_ref().unwrap().tables.frame_on_demand) {
        let frame = registers[libc::REG_RSP as usize] - 8;
        *at(frame as usize) = std::mem::replace(&mut registers[libc::REG_RBP as usize], frame);
        registers[libc::REG_RSP as usize] = frame - i64::from(bytes);
    }
    registers[libc::REG_RSP as usize] -= 8;
    *at(registers[libc::REG_RSP as usize] as usize) = registers[libc::REG_RIP as usize] + 1;
    registers[libc::REG_RIP as usize] = DEOPTIMIZE.load(Relaxed).into();
}

fn runtime_function(call: RuntimeCall) -> RuntimeFunction {
    macro_rules! with_run {
        ($body:expr) => {{
            extern "C" fn function(thread: *const Thread, operand: u64, _: u64, _: u64) -> u64 {
                let body: fn(&mut Run, &Thread, u64) -> u64 = $body;
                RUN.with_borrow_mut(|run| body(run.as_mut().unwrap(), at(thread as usize), operand))
            }
            function
        }};
    }
    match call {
        RuntimeCall::StackCheck => with_run!(|run, thread, _| run.collect(thread, thread.last_frame.get())),
        RuntimeCall::Poll => with_run!(Run::poll),
        RuntimeCall::NewInstance => with_run!(Run::allocate),
        RuntimeCall::CallNative => with_run!(Run::callee),
        RuntimeCall::FindHandler => with_run!(Run::find_handler),
        RuntimeCall::Deoptimize => with_run!(Run::deoptimize),
        _ => with_run!(|_, _, _| unreachable!("the generated graphs make no other runtime call")),
    }
}

/// Below, `callee` is the frame pointer of whatever the compiled code called.
struct Run {
    graph: Graph,
    tables: OptimizedTables,
    call_java_return: usize,
    space: usize,
    seen: Vec<Vec<u64>>,
    polled: Vec<Vec<u64>>,
    has_trapped: bool,
}

impl Run {
    fn address(&self, number: u64) -> u64 {
        if number == 0 { 0 } else { self.space as u64 + (number - 1) * OBJECT_BYTES as u64 }
    }

    fn number(&self, address: u64) -> u64 {
        assert!(
            address == 0 || (self.space..self.space + SPACE_BYTES).contains(&(address as usize)),
            "a stale reference"
        );
        if address == 0 { 0 } else { (address - self.space as u64) / OBJECT_BYTES as u64 + 1 }
    }

    fn objects(&self, thread: &Thread) -> Vec<Object> {
        let copy = |address| {
            let mut object: Object = *at(address);
            for (ty, offset) in FIELDS {
                let bits = read(&object, offset, field_size(ty));
                let bits =
                    if offset == REFERENCE_FIELD { self.number(bits << 3) } else { canonical(Type::of(ty), bits) };
                write(&mut object, offset, field_size(ty), bits);
            }
            object
        };
        (self.space..thread.tlab_top.get()).step_by(OBJECT_BYTES).map(copy).collect()
    }

    /// Fills the space, and leaves a buffer of garbage with room for one more object.
    fn install(&self, thread: &Thread, objects: &[Object]) {
        for (mut object, number) in objects.iter().copied().zip(1..) {
            let reference = self.address(read(&object, REFERENCE_FIELD, 4));
            write(&mut object, REFERENCE_FIELD, 4, reference >> 3);
            *at(self.address(number) as usize) = object;
        }
        *at(ROOT_TABLE.start) = self.address(1);
        thread.tlab_top.set(self.space + objects.len() * OBJECT_BYTES);
        thread.tlab_end.set(thread.tlab_top.get() + OBJECT_BYTES);
        *at::<Object>(thread.tlab_top.get()) = [0x55; OBJECT_BYTES];
    }

    fn site(&self, callee: usize) -> Site {
        let offset = *at::<usize>(callee + 8) - CODE;
        self.tables.sites.iter().find(|site| site.return_offset as usize == offset).expect("a site").clone()
    }

    fn word<'a>(callee: usize, location: Location) -> &'a mut u64 {
        let saved = || at::<SavedRegisters>(callee - size_of::<SavedRegisters>());
        match location {
            Location::Register(number) => &mut saved().general[usize::from(number)],
            Location::Xmm(number) => &mut saved().xmm[usize::from(number)],
            Location::Stack(offset) => at(at::<usize>(callee).wrapping_add_signed(offset as isize)),
            Location::Object(slot) => at(slot.address() as usize),
            _ => unreachable!("{location:?} is not in memory"),
        }
    }

    fn collect(&mut self, thread: &Thread, callee: usize) -> u64 {
        let site = self.site(callee);
        let slots = site.reference_slots.map(|index| Location::Stack(self.tables.reference_slots[index as usize]));
        let registers = (0..16).filter(|number| site.reference_registers >> number & 1 != 0).map(Location::Register);
        let roots: Vec<_> = slots.chain(registers).map(|root| (root, self.number(*Self::word(callee, root)))).collect();
        let objects = self.objects(thread);
        (self.space..thread.tlab_top.get()).step_by(OBJECT_BYTES).for_each(|old| *at(old) = [0x77u8; OBJECT_BYTES]);
        self.space ^= SPACE_BYTES;
        self.install(thread, &objects);
        roots.into_iter().for_each(|(root, number)| *Self::word(callee, root) = self.address(number));
        0
    }

    fn see(&mut self, values: Vec<(Type, u64)>) {
        let seen =
            values.into_iter().map(|(ty, bits)| if ty == Type::Ref { self.number(bits) } else { canonical(ty, bits) });
        self.seen.push(seen.collect());
    }

    /// Moves the objects, and then reads the frame state.
    fn stop(&mut self, thread: &Thread, callee: usize) -> u64 {
        self.collect(thread, callee);
        let innermost = &self.tables.scopes[self.site(callee).scope as usize];
        let scopes = std::iter::successors(Some(innermost), |scope| Some(&self.tables.scopes[scope.caller? as usize]));
        let locations = scopes.flat_map(|scope| scope.slots.clone()).map(|index| self.tables.values[index as usize]);
        let slots = self.graph.frames(StateId::from_index(innermost.bci.into())).flat_map(|frame| &frame.slots);
        let plus = |base, addend| (*Self::word(callee, base) as i32).wrapping_add(addend) as u64;
        let values = slots.zip(locations).filter_map(|(slot, location)| {
            let bits = match location {
                Location::Dead => GARBAGE,
                Location::Constant(bits) => bits as u64,
                Location::WideConstant(low, high) => u64::from(high) << 32 | u64::from(low),
                Location::RegisterPlus(number, addend) => plus(Location::Register(number), addend),
                Location::StackPlus(offset, addend) => plus(Location::Stack(offset), addend),
                _ => *Self::word(callee, location),
            };
            Some((self.graph[(*slot)?].ty, bits))
        });
        self.see(values.collect());
        0
    }

    fn poll(&mut self, thread: &Thread, _: u64) -> u64 {
        self.stop(thread, thread.last_frame.get());
        self.polled.extend(self.seen.pop());
        0
    }

    fn allocate(&mut self, thread: &Thread, class: u64) -> u64 {
        self.collect(thread, thread.last_frame.get());
        let object = thread.tlab_top.replace(thread.tlab_end.get());
        *at(object) = new_object(class as u32);
        object as u64
    }

    fn callee(&mut self, thread: &Thread, frame: u64) -> u64 {
        let (frame, mut slot) = (frame as usize, 0);
        let arguments = SIGNATURE.map(|ty| {
            slot += ty.slots();
            (ty, *at::<u64>(frame.wrapping_add_signed(slot_offset(slot - ty.slots()) as isize)))
        });
        self.see(arguments.to_vec());
        self.stop(thread, frame);
        if arguments[0].1 % 4 == 0 && self.site(frame).landing_offset.is_some() {
            thread.pending_exception.set(self.address(1) as usize);
        }
        GARBAGE | u64::from((arguments[0].1 as u32).wrapping_add(1))
    }

    fn find_handler(&mut self, thread: &Thread, _: u64) -> u64 {
        let callee = thread.last_frame.get();
        let is_compiled = *at::<usize>(callee + 8) >= CODE;
        if is_compiled { CODE as u64 + u64::from(self.site(callee).landing_offset.unwrap()) } else { 0 }
    }

    /// Returns from the compiled frame.
    fn deoptimize(&mut self, thread: &Thread, _: u64) -> u64 {
        for location in self.site(thread.last_frame.get()).narrow_references(&self.tables) {
            let word = Self::word(thread.last_frame.get(), location);
            *word = u64::from(*word as u32) << 3;
        }
        self.stop(thread, thread.last_frame.get());
        self.has_trapped = true;
        let frame = *at::<usize>(thread.last_frame.get());
        thread.resume.stack_pointer.set(frame);
        thread.resume.frame_pointer.set(*at(frame));
        thread.resume.target.set(self.call_java_return);
        0
    }
}
