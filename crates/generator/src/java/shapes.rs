//! Runs of statements in the shapes that optimizations look for, and in those that they must not mistake for them.
//!
//! The files in `java/shapes` hold [templates](super::templates). Each starts with a line `== COST`, which may go on to
//! say how many times its holes are run in one pass, and ends with an empty line.

use super::method::{Method, Theme};
use crate::sketch::optional_scope;

const FILES: [(Theme, &str); 6] = [
    (Theme::Loops, include_str!("../../java/shapes/loops.txt")),
    (Theme::Memory, include_str!("../../java/shapes/memory.txt")),
    (Theme::Objects, include_str!("../../java/shapes/escapes.txt")),
    (Theme::Exceptions, include_str!("../../java/shapes/locks.txt")),
    (Theme::Calls, include_str!("../../java/shapes/dispatch.txt")),
    (Theme::Library, include_str!("../../java/shapes/library.txt")),
];

impl Method<'_> {
    /// A shape, mostly of the method's theme. `None` if it costs too much.
    pub fn shape(&mut self) -> Option<String> {
        // Shapes call the hierarchy, which must not call itself.
        self.library.virtual_cost?;
        if self.theme == Theme::Arrays && !self.random.one_in(8) || self.random.one_in(12) {
            return self.vector_loop();
        }
        let own = FILES.iter().find(|(theme, _)| *theme == self.theme).filter(|_| !self.random.one_in(5));
        let (_, file) = own.copied().unwrap_or_else(|| self.random.pick(&FILES));
        let entry = self.random.pick(&file.split("\n== ").skip(1).collect::<Vec<_>>());
        let (head, rest) = entry.split_once('\n').expect("a template follows its head");
        let template = rest.split("\n\n").next().unwrap_or(rest).trim_end();
        let mut numbers = head.split(' ').map(|number| number.parse::<u32>().expect("a head has numbers"));
        let (cost, rounds) = (numbers.next()?, numbers.next().unwrap_or(1));
        self.afford(cost).then_some(())?;
        self.repeats *= rounds;
        let text = self.fill(&format!("{template}\n"), self.random.between(0, 2) / 2);
        self.repeats /= rounds;
        Some(optional_scope(&format!("{{\n{text}}}\n")))
    }
}
