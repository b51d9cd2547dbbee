//! Small edits that leave most of a text as it was.

use super::Language;
use crate::engine::Random;

const NUMBERS: &str = "0 1 2 3 -1 64 255 1024 4096 4097 65536 4294967295 4294967296 2147483648 9223372036854775807 -9223372036854775808";

/// Words, numbers and single other characters, which join to give the text again.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "%_.^".contains(c);
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = match first {
            'x' => Some(1),
            '0'..='9' => rest.find(|c: char| !c.is_ascii_digit()),
            ' ' => rest.find(|c| c != ' '),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        tokens.push(token);
    }
    tokens
}

/// Most edits put a token in place of one of its own kind, so that the text gets far.
fn change_tokens(language: &Language, original: &[&str], random: &mut Random) -> String {
    let mut tokens = original.to_vec();
    let one_of = |random: &mut Random, words: &'static str| {
        random.pick(&words.split(' ').collect::<Vec<_>>())
    };
    for _ in 0..=random.below(2) {
        let at = std::iter::repeat_with(|| random.below(tokens.len()))
            .take(3)
            .max_by_key(|&at| tokens[at].trim().len().min(2));
        let (at, any) = (at.unwrap(), random.pick(original));
        let old = tokens[at];
        let new = match old.as_bytes().first() {
            _ if random.one_in(8) => one_of(random, language.marks),
            _ if random.one_in(12) => any,
            _ if random.one_in(12) => {
                let end = tokens.len().min(at + 1 + random.below(8));
                tokens[at..end].fill("");
                continue;
            }
            Some(b'0'..=b'9') => one_of(random, NUMBERS),
            _ if language.types.split(' ').any(|ty| ty == old) => one_of(random, language.types),
            first => {
                let mut others =
                    original.iter().cycle().skip(random.below(original.len())).take(original.len());
                others
                    .find(|other| other.as_bytes().first() == first && **other != old)
                    .unwrap_or(&"")
            }
        };
        match random.one_in(3) {
            true => tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = new),
            false => tokens[at] = new,
        }
    }
    tokens.concat()
}

/// Removes, repeats, moves or nests whole lines, or brings in some of `other`.
fn change_lines(language: &Language, text: &str, other: &str, random: &mut Random) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut some_of = |count: usize| {
        let start = random.below(count);
        start..count.min(start + 1 + random.below(3))
    };
    let other: Vec<&str> = other.split_inclusive('\n').collect();
    let (here, there, foreign) = (some_of(lines.len()), some_of(lines.len()), some_of(other.len()));
    match random.below(8) {
        0 | 1 => drop(lines.drain(here)),
        2 => {
            // Without the names of its results, a repeated operation is still valid.
            let unnamed = lines[here.start].split_once(" = ").map_or(lines[here.start], |it| it.1);
            lines.insert(there.start.max(here.end), unnamed);
        }
        3 => lines.swap(here.start, there.start),
        4 => drop(lines.splice(here.end..here.end, other[foreign].iter().copied())),
        5 => return text[..text.floor_char_boundary(random.below(text.len()))].into(),
        _ => {
            let [open, close] = random.pick(language.wrappers);
            lines.insert(here.end, close);
            lines.insert(here.start, open);
        }
    }
    lines.concat()
}

pub fn damaged(language: &Language, originals: &[String], random: &mut Random) -> String {
    let [text, other] = [(); 2].map(|()| &originals[random.below(originals.len())]);
    match random.below(8) {
        0 | 1 => change_lines(language, text, other, random),
        2 => change_lines(
            language,
            &(change_tokens(language, &tokens(text), random) + "\n"),
            other,
            random,
        ),
        _ => change_tokens(language, &tokens(text), random),
    }
}
