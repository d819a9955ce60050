//! The list of handlers: one for each form, and one for each common run of forms.
//!
//! An indirect jump costs more than most bytecodes, so a run that shares a handler is nearly as cheap as one
//! instruction. The runs are the idioms of `javac`: an operation with the loads before it or the store after it.

use std::sync::LazyLock;

use rung_abi::BasicType::{self, *};
use rung_classfile::bytecode::op::*;
use smallvec::SmallVec;

use crate::form::{Detail, Form};

pub const LONGEST_RUN: usize = 4;

pub type Pattern = SmallVec<[Form; LONGEST_RUN]>;

/// An index into [`Patterns::all`].
pub type HandlerNumber = u16;

pub static PATTERNS: LazyLock<Patterns> = LazyLock::new(Patterns::new);

pub struct Patterns {
    pub all: Vec<Pattern>,
    /// By [`Form::number`].
    singles: Vec<Option<HandlerNumber>>,
    /// For each handler: the single forms that can go before its pattern, each with the handler of that longer run.
    longer: Vec<SmallVec<[(HandlerNumber, HandlerNumber); 4]>>,
}

impl Patterns {
    fn new() -> Self {
        let (all, longer) = (Vec::with_capacity(1024), Vec::with_capacity(1024));
        let mut patterns = Self { all, singles: vec![None; Form::COUNT], longer };
        patterns.add_single_forms();
        patterns.add_word_runs();
        patterns.add_two_slot_runs();
        patterns
    }

    pub fn single(&self, form: Form) -> HandlerNumber {
        self.singles[form.number()].expect("every form has a handler")
    }

    /// The handler for one instruction and the run after it together.
    #[inline]
    pub fn run(&self, first: HandlerNumber, rest: HandlerNumber) -> Option<HandlerNumber> {
        self.longer[usize::from(rest)].iter().find(|&&(before, _)| before == first).map(|&(_, whole)| whole)
    }

    fn add_pattern(&mut self, pattern: &[Form]) -> HandlerNumber {
        self.all.push(pattern.into());
        self.longer.push(SmallVec::new());
        (self.all.len() - 1) as HandlerNumber
    }

    /// Adds the run and all its tails.
    fn add(&mut self, run: &[Form]) -> HandlerNumber {
        let first = self.single(run[0]);
        if run.len() == 1 {
            return first;
        }
        let rest = self.add(&run[1..]);
        self.run(first, rest).unwrap_or_else(|| {
            let whole = self.add_pattern(run);
            self.longer[usize::from(rest)].push((first, whole));
            whole
        })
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
        let mut add = |opcode, detail| {
            let form = Form { opcode, detail };
            self.singles[form.number()] = Some(self.add_pattern(&[form]));
        };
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
                _ => {}
            }
        }
    }

    fn add_word_runs(&mut self) {
        let (load, this, store, constant) = (&LOADS, &LOADS[..1], &STORES, &plain([ICONST_0, BIPUSH]));
        let comparison = &plain([IF_ICMPEQ, IF_ICMPNE, IF_ICMPLT, IF_ICMPGE, IF_ICMPGT, IF_ICMPLE]);
        let (test, null_test) = (&plain([IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE]), &plain([IFNULL, IFNONNULL]));
        let (flag_test, loop_test) = (&plain([IFEQ, IFNE]), &plain([IF_ICMPGE]));
        let arithmetic = &plain([IADD, ISUB, IMUL, IAND, IOR, IXOR, ISHL, ISHR, IUSHR]);
        let (sum, step) = (&plain([IADD, ISUB, IMUL, IXOR]), &plain([IADD, ISUB]));
        let element = &plain([IALOAD, LALOAD, DALOAD, AALOAD, BALOAD, CALOAD]);
        let get = |value_type| [Form::typed(GETFIELD, value_type)];
        let field = &[Int, Long, Double, Reference, Boolean].map(|value_type| Form::typed(GETFIELD, value_type));
        let (length, small) = (&plain([ARRAYLENGTH]), &plain([ICONST_0]));

        self.add_each(&[load, load, load]);
        self.add_each(&[load, constant]);
        self.add_each(&[load, load, comparison]);
        self.add_each(&[load, constant, comparison]);
        self.add_each(&[load, load, length, loop_test]);
        self.add_each(&[load, this, &get(Int), loop_test]);
        self.add_each(&[&plain([IALOAD]), load, comparison]);
        self.add_each(&[&plain([BALOAD, INSTANCEOF]), flag_test]);
        self.add_each(&[this, &get(Reference), null_test]);
        self.add_each(&[this, &get(Boolean), flag_test]);
        self.add_each(&[load, test]);
        self.add_each(&[load, null_test]);
        self.add_each(&[load, load, sum]);
        self.add_each(&[load, arithmetic]);
        self.add_each(&[load, constant, arithmetic]);
        self.add_each(&[&plain([SIPUSH]), &plain([IAND, IMUL, IF_ICMPGE])]);
        self.add_each(&[sum, store]);
        self.add_each(&[load, load, &plain([IADD]), store]);
        self.add_each(&[load, small, step, &plain([IALOAD, LALOAD, DALOAD])]);
        self.add_each(&[&plain([IALOAD]), sum]);
        self.add_each(&[load, load, &plain([IINC]), &plain([IALOAD])]);
        self.add_each(&[load, load, &plain([IINC])]);
        self.add_each(&[load, load, small, &plain([IASTORE, BASTORE])]);
        self.add_each(&[load, load, element]);
        self.add_each(&[load, constant, &plain([IALOAD, AALOAD, BALOAD])]);
        self.add_each(&[&plain([IALOAD, AALOAD]), store]);
        self.add_each(&[load, &plain([IASTORE, AASTORE, CHECKCAST, INSTANCEOF])]);
        self.add_each(&[load, length]);
        self.add_each(&[load, field]);
        self.add_each(&[this, &get(Reference), load, &plain([IALOAD, AALOAD, DALOAD])]);
        self.add_each(&[this, &get(Reference), load]);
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
        let (arithmetic, common) = (&plain([DADD, DSUB, DMUL, DDIV]), &plain([DADD, DSUB, DMUL]));
        let sum = &plain([DADD, DSUB]);
        self.add_each(&[load, load, arithmetic]);
        self.add_each(&[&[Form::typed(LDC2_W, Double)], arithmetic]);
        self.add_each(&[arithmetic, store]);
        self.add_each(&[&plain([DMUL]), sum, store]);
        self.add_each(&[&plain([DMUL]), sum]);
        self.add_each(&[&LOADS, &LOADS, &plain([DALOAD]), common]);
        self.add_each(&[common, &[Form::plain(DASTORE), Form::typed(PUTFIELD, Double)]]);
        self.add_each(&[&LOADS, &[Form::typed(GETFIELD, Double)], common]);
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
