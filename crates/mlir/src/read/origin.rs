//! What the reader keeps only for a module that is to be printed again.

use super::Parser;
use super::operations::WrittenLocation;
use crate::{Aliased, Attr, AttrKind, Ir, Location, Name, Op, Span};

/// Where a text comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    /// The name of the file.
    pub file: &'a str,
    /// How many of its lines come before the text.
    pub skipped_lines: u32,
}

pub(super) struct Lines {
    file: Name,
    skipped: u32,
    /// The offset of each line.
    starts: Vec<u32>,
}

impl Lines {
    pub fn new(ir: &mut Ir, source: &str, origin: Origin) -> Lines {
        let after_breaks = source.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let starts = [0].into_iter().chain(after_breaks).collect();
        Lines { file: ir.intern(origin.file), skipped: origin.skipped_lines, starts }
    }

    fn location(&self, ir: &mut Ir, start: (u32, u32)) -> Attr {
        ir.intern_attr(AttrKind::Location(Location::File { file: self.file, start, end: None }))
    }
}

impl<'s> Parser<'s> {
    /// The location of something that has none written.
    #[inline]
    pub(super) fn place(&mut self, span: Span) -> Option<WrittenLocation<'s>> {
        let lines = self.lines.as_ref()?;
        let line = lines.starts.partition_point(|&start| start <= span.start);
        let start =
            (lines.skipped.saturating_add(line as u32), span.start - lines.starts[line - 1] + 1);
        Some(WrittenLocation::Known(lines.location(&mut self.ir, start)))
    }

    /// Counts on from the last operation whose line was wanted.
    pub(super) fn note_line(&mut self, op: Op) {
        let (start, (from, breaks)) = (self.ir.span(op).start as usize, self.counted_lines);
        let count = |range: std::ops::Range<usize>| self.source[range].matches('\n').count() as u32;
        let breaks =
            if from <= start { breaks + count(from..start) } else { breaks - count(start..from) };
        self.counted_lines = (start, breaks);
        self.ir.assertion_lines.insert(op, breaks + 1);
    }

    pub(super) fn keep_aliases(&mut self) {
        if let Some(lines) = &self.lines
            && self.ir.location(self.ir.root()).is_none()
        {
            let whole_file = lines.location(&mut self.ir, (0, 0));
            self.ir.set_location(self.ir.root(), whole_file);
        }
        // The body of one dialect's attribute may name another, and is kept as text.
        let is_wanted = |attr| {
            self.lines.is_some() || matches!(self.ir.attr_kind(attr), AttrKind::Dialect { .. })
        };
        let attrs = self
            .attr_aliases
            .iter()
            .filter(|&(_, &attr)| is_wanted(attr))
            .map(|(&name, &attr)| (name.into(), Aliased::Attr(attr)));
        let types = self.type_aliases.iter().map(|(&name, &ty)| (name.into(), Aliased::Type(ty)));
        self.ir.aliases = attrs.chain(types).collect();
    }
}
