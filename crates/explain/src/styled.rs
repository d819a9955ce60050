//! Text for a terminal, in colour or without.

use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};

use crate::words::printable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Colour is for a terminal that can show it, unless `NO_COLOR` is set to anything.
pub fn takes_colour(stream: &impl IsTerminal) -> bool {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !is_refused && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// All text goes through [`printable`], so a name can forge neither a line nor a colour.
pub struct Text {
    pub written: String,
    has_colour: bool,
}

impl Text {
    pub fn new(has_colour: bool) -> Self {
        Self { written: String::new(), has_colour }
    }

    pub fn line(&mut self, indent: usize, spans: &[(Style, &str)]) {
        self.written.extend(std::iter::repeat_n(' ', indent));
        for &(style, text) in spans.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.has_colour { style } else { PLAIN };
            self.written += &format!("{style}{}{style:#}", printable(text));
        }
        self.written.push('\n');
    }

    pub fn plain(&mut self, indent: usize, text: &str) {
        self.line(indent, &[(PLAIN, text)]);
    }

    /// The first line of a block, with an empty line between it and the block before.
    pub fn heading(&mut self, spans: &[(Style, &str)]) {
        if !self.written.is_empty() {
            self.written.push('\n');
        }
        self.line(0, spans);
    }

    pub fn advice(&mut self, indent: usize, advice: &str) {
        self.line(indent, &[(CYAN, "try: "), (PLAIN, advice)]);
    }

    pub fn error(&mut self, error: &str) {
        self.line(0, &[(RED, "error: "), (PLAIN, error)]);
    }

    pub fn warning(&mut self, warning: &str) {
        self.line(0, &[(YELLOW, "warning: "), (PLAIN, warning)]);
    }
}
