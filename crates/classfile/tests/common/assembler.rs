//! Assembles a class `T` with an int field `own` and one method.
//!
//! Code is words between spaces: a mnemonic, a byte, `name:` for a label, `@name` for a 16-bit branch to it,
//! `slots=N` for more than four stack slots and locals, `same` for a frame like the last, `class=NAME`,
//! `field=CLASS.NAME:TYPE`, `method=…` or `interface=…` for a pool index, `catch=FROM,TO,HANDLER,CLASS` (`any` catches
//! all), and `frame=LOCALS|STACK` with types between commas (`I F J D top null this new@LABEL` or a class).

use std::collections::HashMap;

use rung_classfile::bytecode::OPCODES;

#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    count: u16,
    indices: HashMap<Vec<u8>, u16>,
}

impl Pool {
    fn add(&mut self, tag: u8, body: &[u8]) -> [u8; 2] {
        let index = self.indices.entry([&[tag], body].concat()).or_insert_with_key(|entry| {
            self.bytes.extend(entry);
            self.count += 1;
            self.count
        });
        index.to_be_bytes()
    }

    fn utf8(&mut self, text: &str) -> [u8; 2] {
        self.add(1, &[&short(text.len()), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> [u8; 2] {
        let name = self.utf8(name);
        self.add(7, &name)
    }

    fn member(&mut self, tag: u8, text: &str) -> [u8; 2] {
        let (class, rest) = text.split_once('.').unwrap();
        let (name, descriptor) = rest.split_once(':').unwrap();
        let name_and_type = [self.utf8(name), self.utf8(descriptor)].concat();
        let body = [self.class(class), self.add(12, &name_and_type)].concat();
        self.add(tag, &body)
    }

    fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&self.utf8(name)[..], &(body.len() as u32).to_be_bytes(), body].concat()
    }

    fn types(&mut self, list: &str, labels: &HashMap<String, usize>) -> Vec<u8> {
        let names: Vec<_> = list.split(',').filter(|name| !name.is_empty()).collect();
        let mut bytes = short(names.len()).to_vec();
        for name in names {
            match (
                ["top", "I", "F", "D", "J", "null", "this"].iter().position(|&word| word == name),
                name.strip_prefix("new@"),
            ) {
                (Some(tag), _) => bytes.push(tag as u8),
                (_, Some(label)) => bytes.extend([8].into_iter().chain(short(labels.get(label).copied().unwrap_or(0)))),
                _ => bytes.extend([7].into_iter().chain(self.class(name))),
            }
        }
        bytes
    }
}

fn short(value: usize) -> [u8; 2] {
    (value as u16).to_be_bytes()
}

/// The body of a `Code` attribute. Labels not yet in `labels` count as 0.
fn code_attribute(pool: &mut Pool, source: &str, labels: &mut HashMap<String, usize>) -> Vec<u8> {
    let (mut code, mut handlers, mut frames) = (Vec::new(), Vec::new(), Vec::new());
    let (mut frame_count, mut next_frame, mut slots) = (0, 0, 4);
    for word in source.split_whitespace() {
        let at = |label: &str| labels.get(label).copied().unwrap_or(0);
        match word.split_once('=') {
            Some(("slots", count)) => slots = count.parse().unwrap(),
            Some(("class", name)) => code.extend(pool.class(name)),
            Some(("field", text)) => code.extend(pool.member(9, text)),
            Some(("method", text)) => code.extend(pool.member(10, text)),
            Some(("interface", text)) => code.extend(pool.member(11, text)),
            Some(("catch", row)) => {
                let (range, class) = row.rsplit_once(',').unwrap();
                handlers.extend(range.split(',').flat_map(|label| short(at(label))));
                handlers.extend(if class == "any" { [0, 0] } else { pool.class(class) });
            }
            Some(("frame", types)) => {
                frames.extend([255].into_iter().chain(short(code.len() - next_frame)));
                types.split('|').for_each(|list| frames.extend(pool.types(list, labels)));
                (frame_count, next_frame) = (frame_count + 1, code.len() + 1);
            }
            _ if word == "same" => {
                frames.extend([251].into_iter().chain(short(code.len() - next_frame)));
                (frame_count, next_frame) = (frame_count + 1, code.len() + 1);
            }
            _ if word.ends_with(':') => _ = labels.insert(word.trim_end_matches(':').to_owned(), code.len()),
            _ if word.starts_with('@') => code.extend(short(at(&word[1..]).wrapping_sub(code.len() - 1))),
            _ => match OPCODES.iter().position(|info| info.mnemonic == word) {
                Some(opcode) => code.push(opcode as u8),
                None => code.push(word.parse().expect(word)),
            },
        }
    }
    let map = pool.attribute("StackMapTable", &[&short(frame_count)[..], &frames].concat());
    let length = (code.len() as u32).to_be_bytes();
    [&short(slots)[..], &short(slots), &length, &code, &short(handlers.len() / 8), &handlers, &[0, 1], &map].concat()
}

/// `signature` is the name and descriptor, such as `f(I)V`. All methods but constructors are static.
pub fn assemble(major: u16, superclass: &str, signature: &str, source: &str) -> Vec<u8> {
    let (name, descriptor) = signature.split_at(signature.find('(').unwrap());
    let (mut pool, mut labels) = (Pool::default(), HashMap::new());
    code_attribute(&mut Pool::default(), source, &mut labels);
    let code = code_attribute(&mut pool, source, &mut labels);
    let outline = [[0, 0x21], pool.class("T"), pool.class(superclass), [0, 0]];
    let field = [[0, 1], [0, 0], pool.utf8("own"), pool.utf8("I"), [0, 0]];
    let method = [[0, 1], [0, if name == "<init>" { 1 } else { 9 }], pool.utf8(name), pool.utf8(descriptor), [0, 1]];
    let code = pool.attribute("Code", &code);
    let header = [[0xca, 0xfe], [0xba, 0xbe], [0, 0], major.to_be_bytes(), (pool.count + 1).to_be_bytes()];
    [header.concat(), pool.bytes, outline.concat(), field.concat(), method.concat(), code, vec![0, 0]].concat()
}
