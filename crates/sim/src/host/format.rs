//! `printf`, on a format and arguments that come from a kernel and so may be anything.

use fish_printf::{Arg, printf_c_locale};
use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use super::number;
use crate::fault::{Fault, fault};

/// The most that one launch prints to one stream.
const MOST_BYTES: usize = 256 << 20;
const WIDEST_FIELD: u64 = 1 << 20;

pub(super) trait Arguments<'a> {
    /// The bytes of the next one.
    fn next(&mut self, is_text: bool) -> Option<&'a [u8]>;
}

/// Those of a hostcall: each number has 8 bytes, and each string a multiple of 8.
pub(super) struct Words<'a>(pub &'a [u8]);

/// Those of an OpenCL record.
pub(super) struct Sized<'a> {
    pub sizes: &'a [usize],
    pub bytes: &'a [u8],
}

fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl<'a> Words<'a> {
    /// Takes a string. The end of the message ends it too, as Triton's assertions need.
    pub fn text(&mut self) -> &'a [u8] {
        let text = until_zero(self.0);
        self.0 = self.0.get(text.len() / 8 * 8 + 8..).unwrap_or_default();
        text
    }
}

impl<'a> Arguments<'a> for Words<'a> {
    fn next(&mut self, is_text: bool) -> Option<&'a [u8]> {
        if is_text && !self.0.is_empty() { Some(self.text()) } else { self.0.split_off(..8) }
    }
}

impl<'a> Arguments<'a> for Sized<'a> {
    fn next(&mut self, is_text: bool) -> Option<&'a [u8]> {
        let size = *self.sizes.split_off_first()?;
        let bytes = self.bytes.split_off(..size)?;
        Some(if is_text { until_zero(bytes) } else { bytes })
    }
}

/// All of a conversion but its argument.
struct Conversion {
    flags: String,
    width: u64,
    precision: Option<u64>,
    /// OpenCL's `v4`.
    elements: usize,
    /// Those of an integer that count.
    bits: u32,
    letter: u8,
}

pub(super) fn print<'a>(
    out: &mut Vec<u8>,
    mut format: &[u8],
    arguments: &mut impl Arguments<'a>,
) -> Result<(), Fault> {
    while let Some(&byte) = format.split_off_first() {
        let start = format;
        if byte != b'%' || eat(&mut format, b'%') {
            out.push(byte);
        } else if Conversion::read(&mut format, arguments)
            .and_then(|conversion| conversion.print(out, arguments))
            .is_none()
        {
            let text = start[..start.len() - format.len()].escape_ascii();
            fault!(HostCall, "the kernel prints `%{text}`, which is wrong or has no argument");
        }
        if out.len() > MOST_BYTES {
            fault!(Unsupported, "the kernel prints more than {} MiB", MOST_BYTES >> 20);
        }
    }
    Ok(())
}

fn eat(format: &mut &[u8], byte: u8) -> bool {
    format.strip_prefix(&[byte]).map(|rest| *format = rest).is_some()
}

fn take<'f>(format: &mut &'f [u8], among: &str) -> &'f str {
    let count = format.iter().take_while(|byte| among.as_bytes().contains(byte)).count();
    format.split_off(..count).and_then(|taken| str::from_utf8(taken).ok()).unwrap_or_default()
}

/// A width or a precision, which is 0 if there is none.
fn amount<'a>(format: &mut &[u8], arguments: &mut impl Arguments<'a>) -> Option<i64> {
    let amount = match take(format, "0123456789") {
        "" if eat(format, b'*') => (number(arguments.next(false)?) as i32).into(),
        "" => 0,
        digits => digits.parse::<i64>().ok()?,
    };
    (amount.unsigned_abs() <= WIDEST_FIELD).then_some(amount)
}

impl Conversion {
    fn read<'a>(format: &mut &[u8], arguments: &mut impl Arguments<'a>) -> Option<Conversion> {
        let (mut flags, width) = (take(format, "-+ #0").to_owned(), amount(format, arguments)?);
        flags.extend((width < 0).then_some('-'));
        let precision = if eat(format, b'.') { amount(format, arguments)? } else { -1 };
        let elements =
            if eat(format, b'v') { take(format, "0123456789").parse().ok()? } else { 1 };
        let bits = match take(format, "hljzt") {
            "hh" => 8,
            "h" => 16,
            "" | "hl" => 32,
            _ => 64,
        };
        let (width, precision) = (width.unsigned_abs(), precision.try_into().ok());
        let letter = *format.split_off_first().filter(|_| (1..=16).contains(&elements))?;
        Some(Conversion { flags, width, precision, elements, bits, letter })
    }

    fn print<'a>(&self, out: &mut Vec<u8>, arguments: &mut impl Arguments<'a>) -> Option<()> {
        let bytes = arguments.next(self.letter == b's')?;
        if self.letter == b's' {
            let most = self.precision.map_or(usize::MAX, |it| it as usize);
            self.pad(out, &bytes[..bytes.len().min(most)]);
            return Some(());
        }
        let size = Some(bytes.len() / self.elements.next_power_of_two());
        let elements = bytes.chunks(size.filter(|size| (1..=8).contains(size))?);
        for (i, element) in elements.take(self.elements).enumerate() {
            out.extend((i > 0).then_some(b','));
            self.print_number(out, element)?;
        }
        Some(())
    }

    fn print_number(&self, out: &mut Vec<u8>, bytes: &[u8]) -> Option<()> {
        let (bits, unused) = (number(bytes), 64 - self.bits);
        let argument = match (self.letter, bytes.len()) {
            // It would write to the host's memory, so the runtime passes over it.
            (b'n', _) => return Some(()),
            (b'c' | b'p', _) => {
                match (self.letter, bits) {
                    (b'c', _) => self.pad(out, &bytes[..1]),
                    (_, 0) => self.pad(out, b"(nil)"),
                    _ => self.pad(out, format!("{bits:#x}").as_bytes()),
                }
                return Some(());
            }
            (b'd' | b'i', _) => Arg::SInt((bits << unused) as i64 >> unused, 64),
            (b'o' | b'u' | b'x' | b'X', _) => Arg::UInt(bits << unused >> unused),
            (letter, _) if !b"aAeEfFgG".contains(&letter) => return None,
            (_, 2) => {
                let wide: Double = Half::from_bits(bits.into()).convert(&mut false).value;
                Arg::Float(f64::from_bits(wide.to_bits() as u64))
            }
            (_, 4) => Arg::Float(f32::from_bits(bits as u32).into()),
            _ => Arg::Float(f64::from_bits(bits)),
        };
        let width = if self.width == 0 { String::new() } else { self.width.to_string() };
        let precision = self.precision.map(|it| format!(".{it}")).unwrap_or_default();
        let format = format!("%{}{width}{precision}{}", self.flags, char::from(self.letter));
        let mut text = String::new();
        printf_c_locale(&mut text, format.as_str(), &mut [argument]).ok()?;
        out.extend(text.bytes());
        Some(())
    }

    fn pad(&self, out: &mut Vec<u8>, text: &[u8]) {
        let padding = &vec![b' '; (self.width as usize).saturating_sub(text.len())][..];
        let parts = if self.flags.contains('-') { [text, padding] } else { [padding, text] };
        parts.iter().for_each(|part| out.extend(*part));
    }
}
