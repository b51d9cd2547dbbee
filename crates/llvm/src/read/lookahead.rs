//! Finds the definition of a named type or a metadata node before the reader has reached it.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Name};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Defined<'s> {
    Type(Name<'s>),
    Node(u32),
}

/// Skims the top level, only as far as it is asked to, and never the same text twice.
pub(super) struct Lookahead<'s> {
    frontier: Cursor<'s>,
    is_finished: bool,
    found: FxHashMap<Defined<'s>, usize>,
}

impl<'s> Lookahead<'s> {
    pub fn new(start: Cursor<'s>) -> Lookahead<'s> {
        Lookahead { frontier: start, is_finished: false, found: FxHashMap::default() }
    }

    /// The text after the `=` of a definition.
    pub fn find(&mut self, wanted: &Defined<'s>) -> Option<Cursor<'s>> {
        if let Some(&offset) = self.found.get(wanted) {
            return Some(self.frontier.moved_to(offset));
        }
        while !self.is_finished {
            let Some(defined) = self.next_definition() else { break };
            let is_wanted = defined == *wanted;
            self.found.entry(defined).or_insert(self.frontier.at);
            if is_wanted {
                return Some(self.frontier);
            }
        }
        self.is_finished = true;
        None
    }

    fn next_definition(&mut self) -> Option<Defined<'s>> {
        let cursor = &mut self.frontier;
        loop {
            let defined = match (cursor.peek(), cursor.peek_at(1)) {
                (b'%', _) => Defined::Type(cursor.name(1).ok()?),
                (b'!', b'0'..=b'9') => Defined::Node(cursor.try_number(1)?),
                _ => {
                    cursor.skip_token().ok()?;
                    continue;
                }
            };
            if cursor.eat(b'=') {
                return Some(defined);
            }
        }
    }
}
