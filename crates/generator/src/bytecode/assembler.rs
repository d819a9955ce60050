//! Turns a listing into the class `Main`, of version 49 so that it needs no stack maps.
//!
//! A line is `.field FLAGS NAME TYPE`, `.method FLAGS NAME TYPE STACK LOCALS`, `.catch FROM TO HANDLER CLASS|any`,
//! `LABEL:` or an instruction. Members are `CLASS NAME TYPE`; a switch lists its default, then keys and labels. The
//! listing comes from the generator, so a mistake in it is a panic.

use std::collections::HashMap;

use rung_classfile::bytecode::{OPCODES, op};

struct Pool {
    this: String,
    bytes: Vec<u8>,
    indices: HashMap<Vec<u8>, u16>,
    count: u16,
}

impl Pool {
    fn add(&mut self, tag: u8, body: &[u8]) -> [u8; 2] {
        let entry = self.indices.entry([&[tag], body].concat()).or_insert_with_key(|entry| {
            let index = self.count;
            self.bytes.extend(entry);
            self.count += if matches!(tag, 5 | 6) { 2 } else { 1 };
            index
        });
        entry.to_be_bytes()
    }

    fn utf8(&mut self, text: &str) -> [u8; 2] {
        self.add(1, &[&short(text.len()), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> [u8; 2] {
        let name = if name == "Main" { self.utf8(&self.this.clone()) } else { self.utf8(name) };
        self.add(7, &name)
    }

    fn member(&mut self, tag: u8, words: &[&str]) -> [u8; 2] {
        let name_and_type = [self.utf8(words[1]), self.utf8(words[2])].concat();
        let body = [self.class(words[0]), self.add(12, &name_and_type)].concat();
        self.add(tag, &body)
    }

    fn constant(&mut self, kind: &str, value: &str) -> [u8; 2] {
        match kind {
            "I" => self.add(3, &number::<i32>(value).to_be_bytes()),
            "F" => self.add(4, &number::<f32>(value).to_be_bytes()),
            "J" => self.add(5, &number::<i64>(value).to_be_bytes()),
            _ => self.add(6, &number::<f64>(value).to_be_bytes()),
        }
    }

    /// The start of a field or a method.
    fn declaration(&mut self, words: &[&str]) -> Vec<u8> {
        [number::<u16>(words[1]).to_be_bytes(), self.utf8(words[2]), self.utf8(words[3])].concat()
    }
}

fn short(value: usize) -> [u8; 2] {
    u16::try_from(value).expect("the class is small").to_be_bytes()
}

fn number<T: std::str::FromStr>(word: &str) -> T {
    word.parse().unwrap_or_else(|_| panic!("'{word}' is out of range"))
}

pub fn assemble(package: &str, listing: &str) -> Vec<u8> {
    let mut pool = Pool { this: format!("{package}/Main"), bytes: Vec::new(), indices: HashMap::new(), count: 1 };
    let lines: Vec<Vec<&str>> = listing.lines().map(|line| line.split(' ').collect()).collect();
    let (mut fields, mut methods) = (Vec::new(), Vec::new());
    for member in lines.chunk_by(|_, next| !matches!(next[0], ".field" | ".method")) {
        let start = pool.declaration(&member[0]);
        match member[0][0] {
            ".field" => fields.push([start, vec![0, 0]].concat()),
            _ => methods.push([start, vec![0, 1], code_attribute(&mut pool, member)].concat()),
        }
    }
    let outline = [[0, 0x21], pool.class("Main"), pool.class("harness/Driver"), [0, 0]].concat();
    let counted = |members: Vec<Vec<u8>>| [short(members.len()).to_vec(), members.concat()].concat();
    let header = [[0xca, 0xfe], [0xba, 0xbe], [0, 0], [0, 49], pool.count.to_be_bytes()].concat();
    [header, pool.bytes, outline, counted(fields), counted(methods), vec![0, 0]].concat()
}

fn code_attribute(pool: &mut Pool, lines: &[Vec<&str>]) -> Vec<u8> {
    let mut labels = HashMap::new();
    let (mut code, mut handlers) = (Vec::new(), Vec::new());
    // The first round finds the labels.
    for _ in 0..2 {
        (code, handlers) = (Vec::new(), Vec::new());
        for words in &lines[1..] {
            let at = |label: &str| labels.get(label).copied().unwrap_or(0);
            match words[..] {
                // Shrinking may have emptied the range.
                [".catch", from, to, ..] if at(from) >= at(to) => {}
                [".catch", from, to, handler, class] => {
                    handlers.extend([from, to, handler].into_iter().flat_map(|label| short(at(label))));
                    handlers.extend(if class == "any" { [0, 0] } else { pool.class(class) });
                }
                [label] if label.ends_with(':') => _ = labels.insert(label.trim_end_matches(':'), code.len()),
                _ => code.extend(instruction(pool, words, code.len(), at)),
            }
        }
    }
    let limits = [short(number(lines[0][4])), short(number(lines[0][5]))].concat();
    let length = (code.len() as u32).to_be_bytes();
    let body = [&limits[..], &length, &code, &short(handlers.len() / 8), &handlers, &[0, 0]].concat();
    [&pool.utf8("Code")[..], &(body.len() as u32).to_be_bytes(), &body].concat()
}

fn instruction(pool: &mut Pool, words: &[&str], bci: usize, at: impl Fn(&str) -> usize) -> Vec<u8> {
    let position = OPCODES.iter().position(|info| info.mnemonic == words[0]);
    let opcode = position.unwrap_or_else(|| panic!("'{}' is no instruction", words[0])) as u8;
    let offset = |label: &str| (at(label) as i32 - bci as i32).to_be_bytes();
    let operands: Vec<u8> = match opcode {
        op::ILOAD..=op::ALOAD | op::ISTORE..=op::ASTORE | op::RET => match short(number(words[1])) {
            [0, local] => vec![local],
            [high, low] => return vec![op::WIDE, opcode, high, low],
        },
        op::IINC => match (short(number(words[1])), number::<i16>(words[2])) {
            ([0, local], step @ -128..128) => vec![local, step as u8],
            (local, step) => return [[op::WIDE, opcode], local, step.to_be_bytes()].concat(),
        },
        op::BIPUSH | op::NEWARRAY => vec![number::<i8>(words[1]) as u8],
        op::SIPUSH => number::<i16>(words[1]).to_be_bytes().into(),
        op::LDC_W | op::LDC2_W => pool.constant(words[1], words[2]).into(),
        op::IFEQ..=op::JSR | op::IFNULL | op::IFNONNULL => offset(words[1])[2..].into(),
        op::GOTO_W => offset(words[1]).into(),
        op::GETSTATIC..=op::PUTFIELD => pool.member(9, &words[1..]).into(),
        op::INVOKEVIRTUAL..=op::INVOKESTATIC => pool.member(10, &words[1..]).into(),
        op::NEW | op::CHECKCAST | op::INSTANCEOF => pool.class(words[1]).into(),
        op::TABLESWITCH | op::LOOKUPSWITCH => {
            let cases: Vec<_> =
                words[2..].chunks(2).map(|it| [number::<i32>(it[0]).to_be_bytes(), offset(it[1])]).collect();
            let mut table = vec![offset(words[1])];
            if opcode == op::TABLESWITCH {
                table.extend([cases[0][0], cases[cases.len() - 1][0]]);
                table.extend(cases.iter().map(|case| case[1]));
            } else {
                table.push((cases.len() as u32).to_be_bytes());
                table.extend(cases.concat());
            }
            [vec![0; 3 - bci % 4], table.concat()].concat()
        }
        _ => Vec::new(),
    };
    [vec![opcode], operands].concat()
}
