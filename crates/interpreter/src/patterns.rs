//! The list of handlers: one for each form, and one for each common run of forms.
//!
//! An indirect jump costs more than most bytecodes, so a run that shares a handler is nearly as cheap as one
//! instruction. The runs are the idioms of `javac`: an operation with the loads before it or the store after it.

use std::sync::LazyLock;

use hashbrown::HashMap;
use rung_abi::BasicType::{self, *};
use rung_classfile::bytecode::op::*;
use smallvec::SmallVec;

use crate::form::{Detail, Form};

pub const LONGEST_RUN: usize = 4;

pub type Pattern = SmallVec<[Form; LONGEST_RUN]>;

/// An index into [`Patterns::all`].
pub type HandlerNumber = u16;

pub static PATTERNS: LazyLock<Patterns> = LazyLock::new(Patterns::new);

#[derive(Default)]
pub struct Patterns {
    pub all: Vec<Pattern>,
    /// From a form, and the handler of the rest of a run if there is a rest, to the handler of the whole.
    by_first: HashMap<(Form, Option<HandlerNumber>), HandlerNumber>,
}

impl Patterns {
    fn new() -> Self {
        let mut patterns = Self { all: Vec::with_capacity(1024), by_first: HashMap::with_capacity(1024) };
        patterns.add_single_forms();
        patterns.add_word_runs();
        patterns.add_two_slot_runs();
        patterns
    }

    pub fn find(&self, first: Form, rest: Option<HandlerNumber>) -> Option<HandlerNumber> {
        self.by_first.get(&(first, rest)).copied()
    }

    /// Adds the run and all its tails.
    fn add(&mut self, run: &[Form]) -> Option<HandlerNumber> {
        let (&first, rest) = run.split_first()?;
        let rest = self.add(rest);
        Some(*self.by_first.entry((first, rest)).or_insert_with(|| {
            self.all.push(run.into());
            (self.all.len() - 1) as HandlerNumber
        }))
    }

    /// Adds each run that takes one form from each of the choices.
    fn add_each(&mut self, choices: &[&[Form]]) {
        for mut number in 0..choices.iter().map(|forms| forms.len()).product() {
            let pick = |forms: &&[Form]| {
                let form = forms[number % forms.len()];
                number /= forms.len();
                form
            };
            self.add(&choices.iter().map(pick).collect::<Pattern>());
        }
    }

    fn add_single_forms(&mut self) {
        let mut add = |opcode, detail| self.add(&[Form { opcode, detail }]);
        for opcode in (NOP..=JSR_W).filter(|&opcode| opcode != WIDE && representative(opcode) == opcode) {
            let types: &[BasicType] = match opcode {
                LDC | LDC_W => &[Int, Reference],
                LDC2_W => &[Long, Double],
                GETSTATIC..=PUTFIELD => &[Boolean, Byte, Char, Short, Int, Long, Double, Reference],
                INVOKEVIRTUAL..=INVOKEDYNAMIC => &[Void, Int, Long],
                RETURN => &[Void, Boolean, Byte, Char, Short, Reference, Long, Double],
                _ => &[],
            };
            for &value_type in types {
                add(opcode, Detail::Type(value_type));
                if opcode == RETURN {
                    add(opcode, Detail::Unlocking(value_type));
                }
            }
            if types.is_empty() {
                add(opcode, Detail::None);
            }
            match opcode {
                ILOAD..=ALOAD | ISTORE..=ASTORE | IINC | RET => add(opcode, Detail::Wide),
                IFEQ..=GOTO | IFNULL..=GOTO_W => add(opcode, Detail::Backward),
                _ => None,
            };
        }
    }

    fn add_word_runs(&mut self) {
        let (load, store, constant) = (&LOADS, &STORES, &plain([ICONST_0, BIPUSH]));
        let comparison = &plain([IF_ICMPEQ, IF_ICMPNE, IF_ICMPLT, IF_ICMPGE, IF_ICMPGT, IF_ICMPLE]);
        let test = &plain([IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE, IFNULL, IFNONNULL]);
        let arithmetic = &plain([IADD, ISUB, IMUL, IAND, IOR, IXOR, ISHL, ISHR, IUSHR]);
        let sum = &plain([IADD, ISUB, IMUL, IXOR]);
        let element = &plain([IALOAD, LALOAD, DALOAD, AALOAD, BALOAD, CALOAD]);
        let field = &[Int, Long, Double, Reference, Boolean].map(|value_type| Form::typed(GETFIELD, value_type));
        let (this, loop_test) = (&LOADS[..1], &plain([IF_ICMPGE]));
        let step = &plain([IADD, ISUB]);
        let length = &plain([ARRAYLENGTH]);

        self.add_each(&[load, load, load]);
        self.add_each(&[load, constant]);
        self.add_each(&[load, load, comparison]);
        self.add_each(&[load, constant, comparison]);
        self.add_each(&[load, load, length, loop_test]);
        self.add_each(&[load, this, &field[..1], loop_test]);
        self.add_each(&[&plain([IALOAD]), load, comparison]);
        self.add_each(&[&plain([BALOAD, INSTANCEOF]), &test[..2]]);
        self.add_each(&[this, &field[3..], &plain([IFEQ, IFNE, IFNULL, IFNONNULL])]);
        self.add_each(&[load, test]);
        self.add_each(&[load, load, sum]);
        self.add_each(&[load, arithmetic]);
        self.add_each(&[load, constant, arithmetic]);
        self.add_each(&[&plain([SIPUSH]), &plain([IAND, IMUL, IF_ICMPGE])]);
        self.add_each(&[sum, store]);
        self.add_each(&[load, load, &step[..1], store]);
        self.add_each(&[load, &constant[..1], step, &plain([IALOAD, LALOAD, DALOAD])]);
        self.add_each(&[&plain([IALOAD]), sum]);
        self.add_each(&[load, load, &plain([IINC]), &plain([IALOAD])]);
        self.add_each(&[load, load, &plain([IINC])]);
        self.add_each(&[load, load, &constant[..1], &plain([IASTORE, BASTORE])]);
        self.add_each(&[load, load, element]);
        self.add_each(&[load, constant, &plain([IALOAD, AALOAD, BALOAD])]);
        self.add_each(&[&plain([IALOAD, AALOAD]), store]);
        self.add_each(&[load, &plain([IASTORE, AASTORE, CHECKCAST, INSTANCEOF])]);
        self.add_each(&[load, length]);
        self.add_each(&[load, field]);
        self.add_each(&[this, &field[3..4], load, &plain([IALOAD, AALOAD, DALOAD])]);
        self.add_each(&[this, &field[3..4], load]);
        self.add_each(&[load, this, field]);
        self.add_each(&[step, &[Form::typed(PUTFIELD, Int)]]);
        self.add_each(&[load, load, &[Int, Reference].map(|value_type| Form::typed(PUTFIELD, value_type))]);
        self.add_each(&[store, load]);
        self.add_each(&[load, store]);
        self.add_each(&[constant, store]);
        self.add_each(&[&plain([NEW]), &plain([DUP])]);
        self.add_each(&[&plain([IINC, ISTORE_0, ISTORE]), &[Form { opcode: GOTO, detail: Detail::Backward }]]);
        self.add_each(&[&plain([ILOAD_0, ILOAD, ICONST_0]), &[Form::typed(RETURN, Reference)]]);
    }

    fn add_two_slot_runs(&mut self) {
        let test = &plain([IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE]);
        self.add_each(&[&plain([LCMP, FCMPL, FCMPG, DCMPL, DCMPG]), test]);

        let (load, store) = (&plain([LLOAD_0, LLOAD]), &plain([LSTORE_0, LSTORE]));
        let arithmetic = &plain([LADD, LSUB, LMUL, LAND, LXOR]);
        self.add_each(&[load, arithmetic]);
        self.add_each(&[&[Form::typed(LDC2_W, Long)], arithmetic]);
        self.add_each(&[&plain([ICONST_0, BIPUSH]), &plain([LSHL, LSHR, LUSHR])]);
        self.add_each(&[&plain([LADD, LXOR]), store]);
        self.add_each(&[&plain([I2L]), &plain([LADD]), store]);
        self.add_each(&[load, &LOADS]);
        self.add_each(&[load, load]);

        let (load, store) = (&plain([DLOAD_0, DLOAD]), &plain([DSTORE_0, DSTORE]));
        let arithmetic = &plain([DADD, DSUB, DMUL, DDIV]);
        self.add_each(&[load, load, arithmetic]);
        self.add_each(&[&[Form::typed(LDC2_W, Double)], arithmetic]);
        self.add_each(&[arithmetic, store]);
        self.add_each(&[&plain([DMUL]), &arithmetic[..2], store]);
        self.add_each(&[&plain([DMUL]), &arithmetic[..2]]);
        self.add_each(&[&LOADS, &LOADS, &plain([DALOAD]), &arithmetic[..3]]);
        self.add_each(&[&arithmetic[..3], &[Form::plain(DASTORE), Form::typed(PUTFIELD, Double)]]);
        self.add_each(&[&LOADS, &[Form::typed(GETFIELD, Double)], &arithmetic[..3]]);
        self.add_each(&[load, &LOADS]);
    }
}

const LOADS: [Form; 2] = [Form::plain(ILOAD_0), Form::plain(ILOAD)];
const STORES: [Form; 2] = [Form::plain(ISTORE_0), Form::plain(ISTORE)];

fn plain<const N: usize>(opcodes: [u8; N]) -> [Form; N] {
    opcodes.map(Form::plain)
}

/// The opcode whose handler serves `opcode` too.
pub fn representative(opcode: u8) -> u8 {
    match opcode {
        ACONST_NULL..=ICONST_5 | FCONST_0 => ICONST_0,
        FLOAD | ALOAD => ILOAD,
        ILOAD_0..=ILOAD_3 | FLOAD_0..=FLOAD_3 | ALOAD_0..=ALOAD_3 => ILOAD_0,
        LLOAD_0..=LLOAD_3 => LLOAD_0,
        DLOAD_0..=DLOAD_3 => DLOAD_0,
        FSTORE | ASTORE => ISTORE,
        ISTORE_0..=ISTORE_3 | FSTORE_0..=FSTORE_3 | ASTORE_0..=ASTORE_3 => ISTORE_0,
        LSTORE_0..=LSTORE_3 => LSTORE_0,
        DSTORE_0..=DSTORE_3 => DSTORE_0,
        FALOAD => IALOAD,
        FASTORE => IASTORE,
        SASTORE => CASTORE,
        IRETURN..=RETURN => RETURN,
        other => other,
    }
}
