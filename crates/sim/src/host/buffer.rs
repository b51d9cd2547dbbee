//! The printf buffer, which the host reads when a kernel has ended.
//!
//! OpenCL's record is the number of a format, and arguments of the sizes that the format's entry
//! gives. That of HIP's `-mprintf-kind=buffered` is its own size, a format or the hash of one, and
//! the words of a hostcall.

use std::collections::HashMap;

use super::format::{self, Sized, Words};
use super::{Printed, number};
use crate::fault::{Fault, FaultKind};
use crate::memory::{Allocation, Memory};
use crate::random::Random;

const BYTES: usize = 4 << 20;
/// The bytes that are taken, and those that there are, come before the records.
const RECORDS: usize = 8;

/// The sizes of the arguments, and the text.
type Format = (Vec<usize>, Vec<u8>);

pub(super) struct PrintfBuffer {
    buffer: Allocation,
    /// By number or by hash.
    formats: HashMap<u64, Format>,
    is_hips: bool,
}

/// `NUMBER:COUNT:SIZE:...:FORMAT`. The runtime ends a format that lacks it with a new line.
fn opencl_entry(entry: &str) -> Option<(u64, Format)> {
    let mut rest = entry;
    let mut next = || {
        let (digits, following) = rest.split_once(':')?;
        rest = following;
        digits.parse::<u32>().ok()
    };
    let (id, count) = (next()?, next()?);
    let sizes = (0..count).map(|_| Some(next()? as usize)).collect::<Option<_>>()?;
    let escapes = ["\\a", "\\b", "\\f", "\\n", "\\r", "\\v", "\\72"].into_iter();
    let meanings = ["\x07", "\x08", "\x0c", "\n", "\r", "\x0b", ":"];
    let mut format = escapes.zip(meanings).fold(rest.to_owned(), |it, (a, b)| it.replace(a, b));
    format.extend((!format.ends_with('\n')).then_some('\n'));
    Some((id.into(), (sizes, format.into())))
}

/// `0:0:HASH,FORMAT`.
fn hip_entry(entry: &str) -> Option<(u64, Format)> {
    let (hash, format) = entry.strip_prefix("0:0:")?.split_once(',')?;
    Some((u64::from_str_radix(hash, 16).ok()?, (Vec::new(), format.into())))
}

impl PrintfBuffer {
    pub fn new(entries: &[String], memory: &mut Memory, random: &mut Random) -> PrintfBuffer {
        let mut contents = vec![0xa5; BYTES];
        contents[..RECORDS].copy_from_slice(&(((BYTES - RECORDS) as u64) << 32).to_le_bytes());
        let is_hips = entries.iter().all(|entry| hip_entry(entry).is_some());
        let read = if is_hips { hip_entry } else { opencl_entry };
        PrintfBuffer {
            buffer: memory.allocate("the printf buffer", &contents, 0, random),
            formats: entries.iter().filter_map(|entry| read(entry)).collect(),
            is_hips,
        }
    }

    pub fn address(&self) -> u64 {
        self.buffer.address()
    }

    pub fn drain(&self, memory: &mut Memory, to: &mut Printed) -> Result<(), Fault> {
        let (head, records) = memory.contents_mut(self.buffer).split_at_mut(RECORDS);
        let damaged = || {
            let message = "a record in the printf buffer is cut short, or has an unknown format";
            Fault::new(FaultKind::HostCall, message)
        };
        let mut rest = records.get(..number(&head[..4]) as usize).ok_or_else(damaged)?;
        head[..4].fill(0);
        while !rest.is_empty() {
            self.print_next(&mut rest, to).ok_or_else(damaged)??;
        }
        Ok(())
    }

    fn print_next(&self, rest: &mut &[u8], to: &mut Printed) -> Option<Result<(), Fault>> {
        let first = number(rest.split_off(..4)?);
        if !self.is_hips {
            let (sizes, format) = self.formats.get(&first)?;
            let bytes = rest.split_off(..sizes.iter().sum::<usize>().next_multiple_of(4))?;
            return Some(format::print(&mut to.output, format, &mut Sized { sizes, bytes }));
        }
        let mut record = rest.split_off(..(first as usize >> 2).checked_sub(4)?)?;
        let hash = if first & 2 == 0 { None } else { Some(number(record.split_off(..8)?)) };
        let mut words = Words(record);
        let format = match hash {
            Some(hash) => &self.formats.get(&hash)?.1,
            None => words.text(),
        };
        let stream = if first & 1 == 0 { &mut to.output } else { &mut to.errors };
        Some(format::print(stream, format, &mut words))
    }
}
