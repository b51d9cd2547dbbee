//! Makes a failing program smaller, by edits of its text that keep it well defined.
//!
//! A line holds an operation together with all that guards it, so lines can go one by one.

/// The last line of the statement that starts on line `first`, if one does.
fn end_of_statement(lines: &[String], first: usize) -> Option<usize> {
    let mut depth = 0;
    for (at, line) in lines.iter().enumerate().skip(first) {
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        if depth <= 0 {
            return (depth == 0 && !lines[first].starts_with('}')).then_some(at);
        }
    }
    None
}

/// The values that the generator can reuse are named `%u7_i32` or `%d7_i32`, by their uniformity.
fn reusable(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| !c.is_alphanumeric() && !"%_".contains(c));
    words.filter(|word| {
        word.contains('_') && matches!(word.as_bytes(), [b'%', b'u' | b'd', b'1'..=b'9', ..])
    })
}

/// The input that can stand for a value.
fn input_like(name: &str) -> String {
    format!("{}0_{}", &name[..2], name.split_once('_').unwrap().1)
}

fn rename(line: &str, from: &str, to: &str) -> String {
    let pieces = line.split_inclusive(|c: char| !c.is_alphanumeric() && !"%_".contains(c));
    let renamed = |piece: &str| match piece
        .strip_prefix(from)
        .filter(|rest| !rest.starts_with(char::is_alphanumeric))
    {
        Some(rest) => format!("{to}{rest}"),
        None => piece.into(),
    };
    pieces.map(renamed).collect()
}

/// `lines` without a range of them, and with inputs in place of the values that they defined.
fn without(lines: &[String], first: usize, last: usize) -> Vec<String> {
    let mut rest = [&lines[..first], &lines[last + 1..]].concat();
    let earlier: Vec<&str> = lines[..first].iter().flat_map(|line| reusable(line)).collect();
    for name in lines[first..=last]
        .iter()
        .flat_map(|line| reusable(line))
        .filter(|name| !earlier.contains(name))
    {
        for line in rest[first..].iter_mut().filter(|line| line.contains(name)) {
            *line = rename(line, name, &input_like(name));
        }
    }
    rest
}

pub fn shrink(source: &str, still_fails: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    loop {
        let before = lines.len();
        // Runs of statements go first, so that a long program takes few trials.
        for run in [16, 4, 1] {
            let mut first = 2;
            while first < lines.len() {
                let next = |last: usize| end_of_statement(&lines, last + 1);
                let last =
                    std::iter::successors(end_of_statement(&lines, first), |&last| next(last))
                        .take(run)
                        .last();
                let is_guard = |line: &String| line.contains("// keep");
                let removable = last.filter(|&last| {
                    !is_guard(&lines[first])
                        && (run == 1 || !lines[first..=last].iter().any(is_guard))
                });
                match removable
                    .map(|last| without(&lines, first, last))
                    .filter(|fewer| still_fails(&fewer.join("\n")))
                {
                    Some(fewer) => lines = fewer,
                    None => first += run,
                }
            }
        }
        if lines.len() == before {
            return lines.join("\n");
        }
    }
}
