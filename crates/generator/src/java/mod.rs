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

/// The name of the static or public method that starts on this line.
pub fn declared_method(line: &str) -> Option<&str> {
    let (head, _) = line.split_once('(')?;
    let is_method = (head.starts_with("static ") || head.starts_with("public ")) && !head.contains(['=', '{']);
    head.rsplit(' ').next().filter(|_| is_method)
}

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
