//! Phrases and names recur thousands of times, so the page has each once.

use std::collections::HashMap;

use serde::Serialize;

/// A place in [`Texts::all`].
#[derive(Clone, Copy, Serialize)]
pub struct TextId(usize);

#[derive(Default)]
pub struct Texts {
    pub all: Vec<String>,
    ids: HashMap<String, TextId>,
    taken: usize,
}

impl Texts {
    pub fn id(&mut self, text: String) -> TextId {
        *self.ids.entry(text).or_insert_with_key(|text| {
            self.all.push(text.clone());
            TextId(self.all.len() - 1)
        })
    }

    /// Those that were added since the last call.
    pub fn take_new(&mut self) -> &[String] {
        &self.all[std::mem::replace(&mut self.taken, self.all.len())..]
    }
}
