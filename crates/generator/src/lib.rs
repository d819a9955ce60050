//! Writes random, terminating programs that are hard on a JIT, and makes them smaller.
//!
//! A program is a class `Main`, in a package of its own, that [`DRIVER_CLASS`] runs. The driver calls each of its
//! tests (`t0`, `t1`, …) many times in each of four phases, and prints checksums. Later phases take branches, bring in
//! classes and throw exceptions that the earlier ones never did.

mod bytecode;
mod java;
mod random;
mod sketch;

use std::collections::BTreeSet;

use random::Random;
pub use sketch::Cut;
use sketch::Sketch;

pub const DRIVER_CLASS: &str = "harness.Driver";
/// The path and text of each source file that all programs share.
pub const HARNESS: [(&str, &str); 2] = [
    ("harness/Driver.java", include_str!("../java/Driver.java")),
    ("harness/Inputs.java", include_str!("../java/Inputs.java")),
];
const PHASES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Java,
    /// Valid class files that `javac` would never write.
    Bytecode,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub language: Language,
    /// For each test, how often the driver calls it in all.
    pub calls: Vec<u32>,
    sketch: Sketch,
}

impl Program {
    /// Every fourth seed gives bytecode.
    pub fn generate(seed: u64) -> Self {
        let random = Random::new(seed);
        let language = if seed % 4 == 3 { Language::Bytecode } else { Language::Java };
        let (text, calls) = match language {
            Language::Java => java::program(&random),
            Language::Bytecode => bytecode::program(&random),
        };
        Self { language, calls: calls.iter().map(|calls| calls * PHASES).collect(), sketch: Sketch::new(text).cut(&[]) }
    }

    /// Java source, or the listing from which [`Self::class_file`] is assembled.
    pub fn source(&self, package: &str) -> String {
        match self.language {
            Language::Java => format!("package {package};\n\n{}", java::indent(&self.sketch.text())),
            Language::Bytecode => self.sketch.text(),
        }
    }

    /// `None` for Java, which needs `javac`.
    pub fn class_file(&self, package: &str) -> Option<Vec<u8>> {
        (self.language == Language::Bytecode).then(|| bytecode::assemble(package, &self.sketch.text()))
    }

    /// The names of the generated methods that it still has.
    pub fn methods(&self) -> BTreeSet<String> {
        let text = self.sketch.text();
        let is_numbered = |word: &&str| word.strip_prefix(['t', 'm']).is_some_and(|it| it.parse::<u32>().is_ok());
        match self.language {
            Language::Java => text.lines().filter_map(java::declared_method).map(str::to_owned).collect(),
            Language::Bytecode => text.split([' ', '(']).filter(is_numbered).map(str::to_owned).collect(),
        }
    }

    pub fn size(&self) -> usize {
        self.sketch.text().len()
    }

    /// The ways to make the program smaller, those that remove most first. It stays valid and still terminates.
    pub fn cuts(&self) -> Vec<Cut> {
        self.sketch.cuts()
    }

    /// Takes cuts from [`Self::cuts`]. Of two that overlap, the earlier is made.
    pub fn cut(&self, cuts: &[Cut]) -> Self {
        Self { language: self.language, calls: self.calls.clone(), sketch: self.sketch.cut(cuts) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_program_and_another_seed_another() {
        for seed in 0..8 {
            assert_eq!(Program::generate(seed).source("p"), Program::generate(seed).source("p"));
            assert_ne!(Program::generate(seed).source("p"), Program::generate(seed + 4).source("p"));
        }
    }

    #[test]
    fn the_methods_of_a_java_program_are_listed_without_its_fields() {
        let methods = Program::generate(0).methods();
        assert!(["t0", "t3", "f", "apply"].iter().all(|name| methods.contains(*name)), "{methods:?}");
        assert!(!methods.contains("Cell") && !methods.contains("call"), "{methods:?}");
    }

    #[test]
    fn bytecode_programs_use_every_stack_shuffle() {
        let listings: String = (0..10).map(|index| Program::generate(index * 4 + 3).source("p")).collect();
        for mnemonic in ["pop", "pop2", "swap", "dup", "dup_x1", "dup_x2", "dup2", "dup2_x1", "dup2_x2"] {
            assert!(listings.lines().any(|line| line == mnemonic), "{mnemonic}");
        }
    }
}
