//! Reads an operation that is spelt like an earlier one, but for the names of its values.
//!
//! A kernel says a few things over and over. What lies between the operands of a line decides its
//! operation, its types and its attributes, so where that text is the same, so are they. A hash only
//! proposes the earlier line, and every byte is then compared.

use super::Parser;
use crate::{Op, Span};

/// How many spellings are at hand. A later one takes the place of an earlier.
pub(super) const RECENT_LINES: usize = 128;
const MOST_OPERANDS: usize = 4;
/// The search for the end of a line stops here, which keeps the time linear.
const LONGEST_LINE: usize = 320;

/// What comes after an operation. A syntax that stopped before one stops before any of its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Follower {
    Value,
    Brace,
    Location,
    /// A word with a dot.
    Operation,
}

/// The rest of a line, from the name of an operation to its location, if it has one.
#[derive(Clone, Copy)]
pub(super) struct Line {
    start: usize,
    end: usize,
    follower: Follower,
    /// In the table of recent lines.
    place: usize,
}

/// An operation, and the text before each of its operands and after the last.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    op: Op,
    follower: Follower,
    texts: [Span; MOST_OPERANDS + 1],
}

impl Parser<'_> {
    /// The line that starts here, if it has an operand and may be a whole operation.
    #[inline]
    pub(super) fn line(&self) -> Option<Line> {
        let (start, source) = (self.at, self.source.as_bytes());
        let window = &source[start..source.len().min(start + LONGEST_LINE)];
        let mut text = window[..memchr::memchr(b'\n', window)?].trim_ascii_end();
        if text.ends_with(b")")
            && let Some(bare) = text[..memchr::memrchr(b'(', text)?].strip_suffix(b" loc")
        {
            text = bare;
        }
        let end = start + text.len();
        let tail = self.end_of_name(start + memchr::memrchr(b'%', text)? + 1);
        let follower = self.follower(self.end_of_spaces(end))?;
        let in_tail = |at: usize| match end.checked_sub(at)? {
            0 => None,
            length => Some(self.eight_at(at) << (64 - 8 * length.min(8))),
        };
        // Dialects differ less in their first letters than operations do after the dot.
        let samples = [
            self.eight_at(start + 2),
            in_tail(tail)?,
            in_tail(tail.max(end.saturating_sub(8)))?,
            ((end - tail) << 2) as u64 | follower as u64,
        ];
        let mix =
            |hash: u64, sample: u64| (hash.rotate_left(26) ^ sample).wrapping_mul(Self::SPREAD);
        let place = (samples.into_iter().fold(0, mix) >> (64 - RECENT_LINES.ilog2())) as usize;
        Some(Line { start, end, follower, place })
    }

    #[inline]
    fn follower(&self, at: usize) -> Option<Follower> {
        match &self.source.as_bytes()[at..] {
            [b'%', ..] => Some(Follower::Value),
            [b'}', ..] => Some(Follower::Brace),
            [b'l', b'o', b'c', b'(', ..] => Some(Follower::Location),
            rest => (rest.iter().find(|byte| !byte.is_ascii_lowercase()) == Some(&b'.'))
                .then_some(Follower::Operation),
        }
    }

    /// Takes `line` if it repeats an earlier operation, which this gives. Its operands are then pending.
    #[inline]
    pub(super) fn repeat(&mut self, line: Line) -> Option<Op> {
        let model = self.recent_lines[line.place].filter(|it| it.follower == line.follower)?;
        let last_end = self.last_end;
        if self.takes(&model).is_some() && self.last_end == line.end {
            return Some(model.op);
        }
        (self.at, self.last_end) = (line.start, last_end);
        self.op.uses.clear();
        None
    }

    #[inline]
    fn takes(&mut self, model: &Spelling) -> Option<()> {
        (self.op.named_results() == self.ir.results(model.op).len()).then_some(())?;
        let (source, count) = (self.source.as_bytes(), self.ir.operands(model.op).len());
        let mut at = self.at;
        for (position, text) in model.texts[..=count].iter().enumerate() {
            let text = &source[text.range()];
            source[at..].starts_with(text).then_some(())?;
            at += text.len();
            if position < count {
                let ty = self.ir.operand_type(model.op, position);
                at = self.operand_at(at, ty)?;
            }
        }
        self.advance_to(at);
        Some(())
    }

    /// How the pending operation is spelt, if its text says all. It has just been read from `line`.
    #[inline]
    pub(super) fn texts(&self, line: Line) -> Option<[Span; MOST_OPERANDS + 1]> {
        let (new, uses) = (&self.op.new, &self.op.uses);
        let is_plain = self.last_end == line.end
            && uses.len() <= MOST_OPERANDS
            && new.regions.is_empty()
            && new.successors.is_empty()
            && new.results.len() == self.op.named_results()
            // What a short name means depends on where it stands.
            && self.source[new.span.range()].len() >= new.kind.name().len()
            // A map has one variable for all mentions of a value.
            && new.kind.dialect() != "affine"
            && uses.is_sorted_by_key(|mention| mention.span.start);
        is_plain.then_some(())?;
        let (mut texts, mut start) = ([Span::default(); _], line.start);
        for (text, mention) in texts.iter_mut().zip(uses) {
            *text = Span::new(start, mention.span.range().start);
            start = mention.span.range().end;
        }
        texts[uses.len()] = Span::new(start, line.end);
        Some(texts)
    }

    pub(super) fn remember(&mut self, line: Line, op: Op, texts: [Span; MOST_OPERANDS + 1]) {
        self.recent_lines[line.place] = Some(Spelling { op, follower: line.follower, texts });
    }
}
