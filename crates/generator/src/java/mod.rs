//! Programs in Java source.
//!
//! Whatever is cut from one must still compile. So a method declares all its variables first, and every jump, return
//! or throw stands under an `if`.

mod classes;
mod conditions;
mod idioms;
mod loops;
mod method;
mod numbers;
mod receivers;
mod references;
mod shapes;
mod statements;
mod templates;
mod types;
mod vectors;

pub use classes::program;

/// Indents by the braces that end and start lines.
pub fn indent(text: &str) -> String {
    let (mut indented, mut depth) = (String::new(), 0);
    for line in text.lines() {
        depth -= usize::from(line.starts_with('}'));
        indented.extend([&"    ".repeat(depth), line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
