//! The metadata's text: the small part of YAML that LLVM prints, which is nested blocks of scalars.

use std::fmt::{self, Write};

use super::cursor::{AsmError, Parsed, is_word_byte};
use crate::object::Value;

const TEXT_TAG: &str = "!str ";

pub(super) fn print(out: &mut String, value: &Value) -> fmt::Result {
    out.push_str("---\n");
    print_block(out, value, 0, false)?;
    out.write_str("...\n")
}

/// Prints `value` on lines of its own. If `continued`, the first line is already indented.
fn print_block(out: &mut String, value: &Value, indent: usize, mut continued: bool) -> fmt::Result {
    let mut start_line = |out: &mut String| {
        write!(out, "{:1$}", "", if std::mem::take(&mut continued) { 0 } else { indent })
    };
    match value {
        Value::Map(entries) if !entries.is_empty() => {
            entries.iter().try_for_each(|(key, value)| {
                start_line(out)?;
                let nested = matches!(value, Value::Map(v) if !v.is_empty())
                    || matches!(value, Value::List(v) if !v.is_empty());
                write!(out, "{key}:{}", if nested { '\n' } else { ' ' })?;
                print_block(out, value, indent + 2, !nested)
            })
        }
        Value::List(items) if !items.is_empty() => items.iter().try_for_each(|item| {
            start_line(out)?;
            out.push_str("- ");
            print_block(out, item, indent + 2, true)
        }),
        Value::Map(_) => writeln!(out, "{{}}"),
        Value::List(_) => writeln!(out, "[]"),
        Value::Bool(value) => writeln!(out, "{value}"),
        Value::Int(value) => writeln!(out, "{value}"),
        Value::Text(text) if is_plain(text) => writeln!(out, "{text}"),
        // Only double quotes keep an assembler from taking a semicolon for a comment.
        Value::Text(text) => writeln!(out, "{TEXT_TAG}\"{}\"", escaped(text)),
    }
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02X}", u32::from(c)),
        // YAML takes these for line breaks, or for no text at all.
        '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04X}", u32::from(c))
        }
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

/// The text that stands between double quotes.
fn unescaped(mut rest: &str) -> Option<String> {
    const LETTERS: &str = "\"\\/ 0abtnvfreN_LP";
    const MEANINGS: &str = "\"\\/ \0\x07\x08\t\n\x0b\x0c\r\x1b\u{85}\u{a0}\u{2028}\u{2029}";
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (letter, after) = escape.split_at_checked(1)?;
        let digits;
        (digits, rest) = after.split_at_checked(match letter {
            "x" => 2,
            "u" => 4,
            "U" => 8,
            _ => 0,
        })?;
        text += plain;
        text.push(match digits {
            "" => MEANINGS.chars().nth(LETTERS.find(letter)?)?,
            _ => char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
        });
    }
    Some(text + rest)
}

/// Whether every reader of YAML takes `text` for a string, with no quotes.
fn is_plain(text: &str) -> bool {
    const OTHER_TYPES: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| is_word_byte(byte) || byte == b'-')
        && !OTHER_TYPES.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// What remains of a line.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    position: usize,
    indent: usize,
}

impl<'a> Line<'a> {
    fn skip(self, bytes: usize) -> Line<'a> {
        let text = self.text[bytes..].trim_start();
        let skipped = self.text.len() - text.len();
        Line { text, position: self.position + skipped, indent: self.indent + skipped }
    }

    fn error(self, message: &str) -> AsmError {
        AsmError::new(self.position..self.position + self.text.len(), message)
    }

    fn is_item(self) -> bool {
        self.text == "-" || self.text.starts_with("- ")
    }

    fn key(self) -> Option<&'a str> {
        let len = self.text.bytes().take_while(|&byte| is_word_byte(byte)).count();
        let rest = &self.text[len..];
        (rest == ":" || rest.starts_with(": ")).then(|| &self.text[..len])
    }
}

/// Reads the document in `lines`, each of which comes with its position in the text.
pub(super) fn parse<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Parsed<Value> {
    let lines =
        lines.map(|(position, text)| Line { text: text.trim_end(), position, indent: 0 }.skip(0));
    let mut lines: Vec<_> = lines
        .filter(|line| !matches!(line.text, "" | "---" | "...") && !line.text.starts_with('#'))
        .collect();
    lines.reverse();
    let value = parse_block(&mut lines, Value::MAX_DEPTH)?;
    lines.last().map_or(Ok(value), |line| {
        Err(line.error("this line does not belong to the block above it"))
    })
}

/// Takes one block from the end of `lines`, which are in reverse order.
fn parse_block(lines: &mut Vec<Line>, depth: u32) -> Parsed<Value> {
    let Some(&first) = lines.last() else { return Ok(Value::Map(Vec::new())) };
    let depth = depth.checked_sub(1).ok_or_else(|| first.error("the metadata nests too deeply"))?;
    if first.is_item() {
        let mut items = Vec::new();
        while let Some(line) = lines.pop_if(|line| line.indent == first.indent && line.is_item()) {
            lines.extend(Some(line.skip(1)).filter(|rest| !rest.text.is_empty()));
            items.push(parse_block(lines, depth)?);
        }
        return Ok(Value::List(items));
    }
    if first.key().is_none() {
        lines.pop();
        return parse_scalar(first.text)
            .ok_or_else(|| first.error("wavelift cannot read this value"));
    }
    let mut entries = Vec::new();
    while let Some(line) = lines.pop_if(|line| line.indent == first.indent && line.key().is_some())
    {
        let key = line.key().unwrap_or_default();
        let rest = line.skip(key.len() + 1);
        let nested = lines.last().is_some_and(|next| {
            next.indent > first.indent || next.indent == first.indent && next.is_item()
        });
        let value = match rest.text {
            "" if nested => parse_block(lines, depth)?,
            text => {
                parse_scalar(text).ok_or_else(|| line.error("wavelift cannot read this value"))?
            }
        };
        entries.push((key.to_owned(), value));
    }
    Ok(Value::Map(entries))
}

fn parse_scalar(text: &str) -> Option<Value> {
    let between = |text: &'_ str, open, close| {
        text.strip_prefix(open)?.strip_suffix(close).map(str::to_owned)
    };
    let untagged = text.strip_prefix(TEXT_TAG).unwrap_or(text);
    if let Some(quoted) = between(untagged, '\'', '\'') {
        return Some(Value::Text(quoted.replace("''", "'")));
    }
    if let Some(quoted) = between(untagged, '"', '"') {
        return unescaped(&quoted).map(Value::Text);
    }
    if let Some(items) = between(text, '[', ']').filter(|items| !items.contains('[')) {
        let items = items.split(',').map(str::trim).filter(|item| !item.is_empty());
        return items.map(parse_scalar).collect::<Option<_>>().map(Value::List);
    }
    match text {
        "{}" => Some(Value::Map(Vec::new())),
        "true" | "false" => Some(Value::Bool(text == "true")),
        _ if untagged.is_empty()
            || untagged.starts_with(['[', '{', '\'', '"', '&', '*', '|', '>', '!']) =>
        {
            None
        }
        _ => Some(text.parse().map_or_else(|_| Value::Text(untagged.to_owned()), Value::Int)),
    }
}
