//! Whatever is read can be printed and read again, also with a property missing or a number at its limit.

use std::ops::Range;

use wavelift_mlir::{Ir, PrintOptions, print, read};

const INPUTS: [&str; 4] = [
    include_str!("inputs/every_syntax.mlir"),
    include_str!("inputs/llvm_dialect.mlir"),
    include_str!("inputs/narrow.mlir"),
    include_str!("inputs/tiles.mlir"),
];

fn printed(ir: &Ir, generic: bool) -> String {
    print(ir, PrintOptions { generic, locations: false, no_aliases: true }).unwrap()
}

/// Custom syntax may fill in a default, so the new line may have more.
fn keeps_every_word(new: &str, old: &str) -> bool {
    const SEPARATORS: [char; 4] = [' ', ',', '{', '}'];
    let mut words = new.split(SEPARATORS);
    old.split(SEPARATORS).all(|word| words.any(|it| it == word))
}

/// What goes wrong when a module is printed in either form and read again.
fn fault(ir: &Ir) -> Option<String> {
    let expected = printed(ir, true);
    [&expected, &printed(ir, false)].into_iter().find_map(|text| match read(text) {
        Ok(again) => (printed(&again, true).lines().zip(expected.lines()))
            .find(|(new, old)| !keeps_every_word(new, old))
            .map(|(new, old)| format!("{old}\nbecame\n{new}")),
        Err(error) => {
            let line = text.lines().nth(error.span.line_column(text).0 - 1);
            Some(format!("{error}\n{}", line.unwrap_or_default()))
        }
    })
}

/// Makes each edit by itself. Those that the reader refuses are left out.
fn assert_edits_survive(text: &str, edits: impl Iterator<Item = (Range<usize>, String)>) {
    let edited = edits.map(|(old, new)| [&text[..old.start], &new, &text[old.end..]].concat());
    let outcomes: Vec<_> = edited.filter_map(|text| Some(fault(&read(&text).ok()?))).collect();
    assert!(!outcomes.is_empty());
    let mut faults: Vec<String> = outcomes.into_iter().flatten().collect();
    faults.dedup();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// Each entry of the dictionary whose first begins at `start`, with one of the commas beside it.
fn entries(text: &str, start: usize) -> Vec<Range<usize>> {
    let (mut entries, mut from, mut depth) = (Vec::new(), start, 0);
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b',' if depth == 0 => entries.push(std::mem::replace(&mut from, at + 1)..at + 1),
            b'}' if depth == 0 => {
                entries.push(start.max(from - 1)..at);
                break;
            }
            b'>' if text[..at].ends_with('-') => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
    }
    entries
}

#[test]
fn a_property_may_be_missing() {
    for input in INPUTS {
        let text = printed(&read(input).unwrap(), true);
        let lists = text.match_indices(" <{").map(|(at, open)| at + open.len());
        let removals = lists.flat_map(|start| entries(&text, start)).map(|at| (at, String::new()));
        assert_edits_survive(&text, removals);
    }
}

#[test]
fn a_number_may_be_at_its_limit() {
    for text in INPUTS {
        let starts = text.match_indices([' ', '[', '(', '<']).map(|(at, _)| at + 1);
        let in_number = |&byte: &u8| byte.is_ascii_digit() || byte == b'-';
        let digits = |at: usize| text[at..].bytes().take_while(in_number).count();
        let numbers = starts.map(|at| at..at + digits(at)).filter(|number| !number.is_empty());
        let limits = [i64::MIN, i64::MAX, i32::MIN.into(), u32::MAX.into(), -1, 0];
        assert_edits_survive(
            text,
            numbers.flat_map(|at| limits.map(|n| (at.clone(), n.to_string()))),
        );
    }
}
