//! The section of writable globals, as text, and the distances from the code to it.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::ops::Range;

use wavelift_target::{Data, DataPointer, Variable};

use super::cursor::{AsmError, Cursor, Parsed, unescaped};
use super::disassemble::{print_data, symbol};
use crate::object::Reference;

/// The label of its first byte.
pub(super) const START: &str = ".Ldata";

pub(super) fn print(out: &mut String, data: &Data) -> fmt::Result {
    writeln!(out, "\n\t.data\n\t.p2align {}\n{START}:", data.align_log2)?;
    let (mut variables, mut pointers) =
        (data.variables.iter().peekable(), data.pointers.iter().peekable());
    let mut at = 0;
    loop {
        while let Some(Variable { name, size, .. }) = variables.next_if(|it| it.offset <= at) {
            let name = symbol(name);
            writeln!(out, "\t.protected {name}\n\t.globl {name}\n\t.type {name},@object")?;
            writeln!(out, "\t.size {name}, {size}\n{name}:")?;
        }
        if let Some(pointer) = pointers.next_if(|it| it.at <= at) {
            writeln!(out, "\t.quad {START}+{}", pointer.to)?;
            at += 8;
            continue;
        }
        let stops = [variables.peek().map(|it| it.offset), pointers.peek().map(|it| it.at)];
        let end = stops.into_iter().flatten().fold(data.size, u64::min);
        if end <= at {
            return Ok(());
        }
        let bytes =
            data.bytes.get(at as usize..data.bytes.len().min(end as usize)).unwrap_or_default();
        print_data(out, bytes)?;
        if let zeros @ 1.. = end - at - bytes.len() as u64 {
            writeln!(out, "\t.zero {zeros}")?;
        }
        at = end;
    }
}

/// A label of the data, where the text has it, and a number to add.
struct Place<'a>(&'a str, Range<usize>, i64);

impl<'a> Place<'a> {
    fn addend(cursor: &mut Cursor) -> Parsed<i64> {
        let is_given = cursor.eat("+") || cursor.looking_at("-");
        if is_given { cursor.integer(i32::MIN.into()..=i32::MAX.into()) } else { Ok(0) }
    }
}

/// The data that a file has given so far.
#[derive(Default)]
pub(super) struct Reader<'a> {
    data: Data,
    labels: HashMap<&'a str, u64>,
    /// Those that are exported, in order.
    names: Vec<&'a str>,
    pub sizes: HashMap<&'a str, u64>,
    pointers: Vec<(u64, Place<'a>)>,
    references: Vec<(usize, bool, Place<'a>)>,
}

impl<'a> Reader<'a> {
    /// Says whether the label is new.
    pub fn label(&mut self, name: &'a str) -> bool {
        self.names.extend(Some(name).filter(|name| !name.starts_with(".L")));
        self.labels.insert(name, self.data.size).is_none()
    }

    /// Reads what follows a directive, if that is one that adds data.
    pub fn directive(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Option<Parsed<()>> {
        let unit = [".byte", ".short", ".long", ".quad"].iter().position(|&it| it == name);
        Some(match (name, unit) {
            (".p2align", _) => cursor.up_to(Data::MAX_ALIGN.ilog2() as u8).map(|power| {
                self.data.size = self.data.size.next_multiple_of(1 << power);
                self.data.align_log2 = self.data.align_log2.max(power.into());
                // llc names the filler, which is 0.
                _ = cursor.eat(",") && cursor.integer(0..=0).is_ok();
            }),
            (".zero", _) => {
                Self::count(cursor).and_then(|count| self.grow(count, cursor)).map(drop)
            }
            (".fill", _) => self.fill(cursor),
            (_, Some(power)) => self.values(1 << power, cursor),
            _ => return None,
        })
    }

    fn count(cursor: &mut Cursor) -> Parsed<u64> {
        Ok(cursor.integer(0..=Data::MAX_BYTES as i64)? as u64)
    }

    /// Adds so many zeros, and gives their offset.
    fn grow(&mut self, bytes: u64, cursor: &Cursor) -> Parsed<u64> {
        if self.data.size + bytes > Data::MAX_BYTES {
            return Err(AsmError::new(
                cursor.since(cursor.position()),
                "the data is larger than 512 MiB",
            ));
        }
        self.data.size += bytes;
        Ok(self.data.size - bytes)
    }

    fn fill(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let count = Self::count(cursor)?;
        cursor.expect(",")?;
        let unit = cursor.integer(1..=4)? as usize;
        cursor.expect(",")?;
        self.repeat(count, unit, cursor)
    }

    fn repeat(&mut self, count: u64, unit: usize, cursor: &mut Cursor) -> Parsed<()> {
        let most = i64::MAX >> 63usize.saturating_sub(8 * unit);
        let value = cursor.integer(!most >> usize::from(unit < 8)..=most)?.to_le_bytes();
        let (offset, size) = (self.grow(count * unit as u64, cursor)?, count * unit as u64);
        self.data
            .contents(offset, size)
            .chunks_mut(unit)
            .for_each(|it| it.copy_from_slice(&value[..unit]));
        Ok(())
    }

    fn values(&mut self, unit: usize, cursor: &mut Cursor<'a>) -> Parsed<()> {
        loop {
            if unit < 8 || cursor.at_number() || cursor.looking_at("-") {
                self.repeat(1, unit, cursor)?;
            } else {
                let start = cursor.position();
                let place = Place(cursor.symbol()?, cursor.since(start), Place::addend(cursor)?);
                let at = self.grow(8, cursor)?;
                self.pointers.push((at, place));
            }
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    /// Reads `LABEL@rel32@lo+N` or `LABEL@rel32@hi+N`, for the literal at this byte of the code.
    pub fn reference(&mut self, literal: usize, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let start = cursor.position();
        let (label, span) = (cursor.symbol()?, cursor.since(start));
        cursor.expect("@rel32@")?;
        let is_high = cursor.one_of(&["lo", "hi"])? == 1;
        self.references.push((literal, is_high, Place(label, span, Place::addend(cursor)?)));
        cursor.expect_end()
    }

    pub fn finish(mut self) -> Parsed<(Data, Vec<Reference>)> {
        let resolve = |Place(label, span, addend): Place| match self.labels.get(label) {
            Some(&offset) => Ok(offset as i64 + addend),
            None => Err(AsmError::new(span, format!("there is no label `{label}` in the data"))),
        };
        for (at, place) in self.pointers {
            self.data.pointers.push(DataPointer { at, to: resolve(place)? as u64 });
        }
        let reference =
            |(literal, is_high, place)| Ok(Reference { literal, addend: resolve(place)?, is_high });
        let references = self.references.into_iter().map(reference).collect::<Parsed<_>>()?;
        for name in self.names {
            let offset = self.labels[name];
            let size = self.sizes.get(name).map_or(0, |&size| size.min(self.data.size - offset));
            self.data.variables.push(Variable { name: unescaped(name), offset, size });
        }
        self.data.size = self.data.size.max((!self.labels.is_empty()).into());
        Ok((self.data, references))
    }
}
