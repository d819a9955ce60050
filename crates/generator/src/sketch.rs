//! A program's text, with marks around the pieces that shrinking may replace.
//!
//! A piece is `«STAND-IN¦TEXT»`, and pieces nest. Shrinking puts the stand-in in its place, or a piece directly within
//! it that has the same stand-in, and so the same type. A stand-in `?NAME` marks a declaration, which goes once nothing
//! else mentions the name.

use std::ops::Range;

const OPEN: char = '«';
const DIVIDE: char = '¦';
const CLOSE: char = '»';

pub fn replaceable(stand_in: &str, text: &str) -> String {
    format!("{OPEN}{stand_in}{DIVIDE}{text}{CLOSE}")
}

pub fn optional(text: &str) -> String {
    replaceable("", text)
}

/// An optional piece whose parts mean nothing outside it, as those of a loop that mention its counter.
pub fn optional_scope(text: &str) -> String {
    replaceable("\n", text)
}

pub fn declaration(name: &str, text: &str) -> String {
    replaceable(&format!("?{name}"), text)
}

/// One step towards a smaller program.
#[derive(Clone, Debug)]
pub struct Cut {
    piece: Range<usize>,
    replacement: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Sketch(String);

struct Piece {
    whole: Range<usize>,
    stand_in: Range<usize>,
    parent: Option<usize>,
}

impl Sketch {
    pub fn new(marked: String) -> Self {
        Self(marked)
    }

    pub fn text(&self) -> String {
        unmarked(&self.0).lines().filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    }

    pub fn cuts(&self) -> Vec<Cut> {
        let pieces = self.pieces();
        let stand_in = |piece: &Piece| &self.0[piece.stand_in.clone()];
        let mut cuts = Vec::new();
        for piece in pieces.iter().filter(|piece| !stand_in(piece).starts_with('?')) {
            if unmarked(&self.0[piece.whole.clone()]).len() > piece.stand_in.len() {
                cuts.push(Cut { piece: piece.whole.clone(), replacement: piece.stand_in.clone() });
            }
            let parent = piece.parent.map(|parent| &pieces[parent]);
            if let Some(parent) = parent.filter(|it| stand_in(it) == stand_in(piece) && stand_in(it) != "\n") {
                cuts.push(Cut { piece: parent.whole.clone(), replacement: piece.whole.clone() });
            }
        }
        cuts.sort_by_key(|cut| std::cmp::Reverse(cut.piece.len() - cut.replacement.len()));
        cuts
    }

    /// Also drops the declarations that nothing mentions.
    pub fn cut(&self, cuts: &[Cut]) -> Self {
        let mut sketch = self.replace(cuts);
        loop {
            match sketch.unused_declarations() {
                unused if unused.is_empty() => return sketch,
                unused => sketch = sketch.replace(&unused),
            }
        }
    }

    fn replace(&self, cuts: &[Cut]) -> Self {
        let mut apart: Vec<&Cut> = Vec::new();
        for cut in cuts {
            if apart.iter().all(|other| other.piece.end <= cut.piece.start || cut.piece.end <= other.piece.start) {
                apart.push(cut);
            }
        }
        apart.sort_by_key(|cut| cut.piece.start);
        let (mut marked, mut done) = (String::new(), 0);
        for cut in apart {
            marked.extend([&self.0[done..cut.piece.start], &self.0[cut.replacement.clone()]]);
            done = cut.piece.end;
        }
        Self(marked + &self.0[done..])
    }

    /// Stand-ins count as mentions, since a later cut may bring them in.
    fn unused_declarations(&self) -> Vec<Cut> {
        let mentions = |text: &str, name: &str| {
            let is_letter = |c: char| c.is_ascii_alphanumeric();
            let is_word =
                |at: usize| !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter);
            text.match_indices(name).any(|(at, _)| is_word(at))
        };
        let is_unused = |piece: &Piece| {
            let outside = [&self.0[..piece.whole.start], &self.0[piece.whole.end..]];
            let name = self.0[piece.stand_in.clone()].strip_prefix('?');
            name.is_some_and(|name| !outside.iter().any(|text| mentions(text, name)))
        };
        self.pieces().into_iter().filter(is_unused).map(|piece| Cut { piece: piece.whole, replacement: 0..0 }).collect()
    }

    fn pieces(&self) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let mut innermost = None;
        for (at, mark) in self.0.char_indices() {
            let after = at + mark.len_utf8();
            match (mark, innermost) {
                (OPEN, parent) => {
                    innermost = Some(pieces.len());
                    pieces.push(Piece { whole: at..at, stand_in: after..after, parent });
                }
                (DIVIDE, Some(index)) => pieces[index].stand_in.end = at,
                (CLOSE, Some(index)) => {
                    pieces[index].whole.end = after;
                    innermost = pieces[index].parent;
                }
                _ => {}
            }
        }
        pieces
    }
}

fn unmarked(marked: &str) -> String {
    let pieces = marked.split(OPEN).map(|piece| piece.split_once(DIVIDE).map_or(piece, |(_, text)| text));
    pieces.flat_map(|text| text.split(CLOSE)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_drop_replace_and_hoist_and_take_unused_declarations_along() {
        let sum = replaceable("1", &format!("{} + 20", replaceable("1", "abc")));
        let sketch = Sketch::new(declaration("abc", "int abc; ") + &optional(&format!("f({sum});")));
        assert_eq!(sketch.text(), "int abc; f(abc + 20);\n");
        let mut results: Vec<_> = sketch.cuts().chunks(1).map(|cut| sketch.cut(cut).text()).collect();
        results.sort();
        assert_eq!(results, ["", "f(1 + 20);\n", "f(1);\n", "int abc; f(abc);\n"]);
    }
}
