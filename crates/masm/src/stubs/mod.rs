//! The stubs that belong to no tier. [`SharedStubs`] says what each one does.

mod array_copy;
mod intrinsics;
mod lookups;
mod routines;
mod strings;
mod transitions;

use rung_abi::calls::{RuntimeCall, RuntimeCalls};
use rung_abi::stubs::{CodeAddress, SharedStubs};

pub use routines::generate_routine_entries;

use crate::registers::*;
use crate::{Cpu, Label, Masm};

/// Generates the stubs for `address`, which is a multiple of 32.
pub fn generate(address: CodeAddress, cpu: Cpu, calls: &RuntimeCalls) -> (Vec<u8>, SharedStubs) {
    let mut masm = Masm::new(cpu);
    let transitions = transitions::Transitions::emit(&mut masm, calls);
    let select_interface = lookups::select_interface(&mut masm, calls);
    let profile_class = lookups::profile_class(&mut masm, calls, transitions.saver);
    let copy_memory = array_copy::copy_memory(&mut masm);
    let intrinsics = intrinsics::emit(&mut masm, select_interface, copy_memory, transitions.native_entry);

    let code = masm.finish();
    let at = |label| address + code.offset_of(label);
    let stubs = SharedStubs {
        call_java: at(transitions.call_java),
        call_java_return: at(transitions.call_java_return),
        first_call: at(transitions.first_call),
        native_entry: at(transitions.native_entry),
        native_return: at(transitions.native_return),
        uncallable_entry: at(transitions.uncallable_entry),
        runtime: transitions.runtime.map(|label| label.map_or(0, at)),
        runtime_saving: transitions.runtime_saving.map(|label| label.map_or(0, at)),
        unwind: at(transitions.unwind),
        deoptimize: at(transitions.deoptimize),
        deoptimize_on_return: at(transitions.deoptimize_on_return),
        select_interface: at(select_interface),
        profile_class: at(profile_class),
        copy_memory: at(copy_memory),
        intrinsics: intrinsics.into_iter().map(|(intrinsic, label)| (intrinsic, at(label))).collect(),
    };
    (code.placed_at(address), stubs)
}

fn begin_stub(masm: &mut Masm) -> Label {
    masm.emit_deferred();
    masm.align(16);
    masm.here()
}

/// Calls Rust from a stub that has a frame to restore `rsp` from. The operands are in place.
fn call_rust(masm: &mut Masm, calls: &RuntimeCalls, call: RuntimeCall) {
    masm.align_for_call_out();
    masm.copy(RDI, THREAD);
    masm.mov_imm64(RAX, calls[call as usize] as usize as i64);
    masm.call(RAX);
}

/// Makes a leaf call that keeps the Java arguments. `set_operands` runs once they are safe.
fn call_rust_keeping_arguments(
    masm: &mut Masm,
    calls: &RuntimeCalls,
    call: RuntimeCall,
    set_operands: impl FnOnce(&mut Masm),
) {
    masm.enter();
    ARGUMENTS.iter().for_each(|&register| masm.push(register));
    set_operands(masm);
    call_rust(masm, calls, call);
    for (index, register) in (1..).zip(ARGUMENTS) {
        masm.mov(S64, register, RBP.at(-8 * index));
    }
    masm.leave();
}
