//! Finds the parts of MLIR's text without reading it, since a mutant need not be readable.

use std::ops::Range;

/// The entries of the list whose bracket is at `open`, and the place after its closing bracket.
pub fn entries(text: &str, open: usize) -> (Vec<Range<usize>>, usize) {
    let (mut entries, mut from, mut depth) = (Vec::new(), open + 1, 0);
    for (at, byte) in text.bytes().enumerate().skip(open + 1) {
        match byte {
            b'>' if text[..at].ends_with('-') || text[at..].starts_with(">=") => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b',' if depth == 0 => entries.push(std::mem::replace(&mut from, at + 1)..at),
            b')' | b']' | b'}' | b'>' if depth == 0 => {
                entries.extend((from < at).then_some(from..at));
                return (entries, at + 1);
            }
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
    }
    (entries, text.len())
}

/// The texts of those entries.
pub fn items(text: &str, open: usize) -> Vec<&str> {
    entries(text, open).0.into_iter().map(|entry| text[entry].trim()).collect()
}

/// The words, numbers and `?`s, without names. A shape such as `4x?xf32` falls into its parts.
pub fn tokens(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let end = |from: usize, goes_on: fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&byte| goes_on(byte)).count()
    };
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.".contains(&byte);
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at = match byte {
            b'%' | b'^' | b'@' => {
                end(at + 1, |byte| byte.is_ascii_alphanumeric() || b"_#".contains(&byte))
            }
            b'0'..=b'9' | b'-' | b'?' => end(at + 1, |byte| byte.is_ascii_digit()),
            b'x' if text[..at].ends_with(|c: char| c == '?' || c.is_ascii_digit()) => at + 1,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'!' | b'#' => end(at + 1, in_word),
            _ => at + 1,
        };
        let is_token = byte.is_ascii_alphanumeric() || b"_!#?-".contains(&byte);
        tokens.extend((is_token && &text[start..at] != "-").then_some(start..at));
    }
    tokens
}
