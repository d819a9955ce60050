//! What lies where in the interpreter's code, for profilers.

use rung_abi::stubs::CodeAddress;
use rung_classfile::bytecode::info;

use crate::form::{Detail, Form};
use crate::patterns::PATTERNS;

pub struct Outline {
    /// Where each handler starts, by its number.
    pub(crate) handlers: Vec<CodeAddress>,
    pub(crate) method_entries: CodeAddress,
    pub(crate) routines: CodeAddress,
}

impl Outline {
    /// The start and name of each part, in order. A part reaches to the next.
    pub fn parts(&self) -> impl Iterator<Item = (CodeAddress, String)> {
        let names = PATTERNS.all.iter().map(|pattern| pattern.iter().map(name).collect::<Vec<_>>().join(" "));
        let rest = [(self.method_entries, "method entries"), (self.routines, "calls and slow paths")];
        self.handlers.iter().copied().zip(names).chain(rest.map(|(start, name)| (start, name.to_owned())))
    }
}

fn name(form: &Form) -> String {
    let mnemonic = info(form.opcode).expect("every form has a legal opcode").mnemonic;
    match form.detail {
        Detail::None => mnemonic.to_owned(),
        Detail::Wide => format!("{mnemonic}.wide"),
        Detail::Backward => format!("{mnemonic}.backward"),
        Detail::Type(value_type) => format!("{mnemonic}.{value_type:?}"),
        Detail::Unlocking(value_type) => format!("{mnemonic}.{value_type:?}.unlocking"),
    }
}
