//! `--verify-diagnostics`: holds the errors of a text against its `expected-error` comments.

use wavelift_base::{Diagnostic, Span};

/// One `expected-KIND @+1 {{text}}`.
struct Expectation<'a> {
    span: Span,
    kind: &'a str,
    /// Counted from 1. `None` is `@unknown`.
    line: Option<usize>,
    text: &'a str,
    is_pattern: bool,
}

impl Expectation<'_> {
    fn matches(&self, message: &str) -> bool {
        if !self.is_pattern {
            return message.contains(self.text);
        }
        // Between `{{` and `}}` is a regular expression, and the rest is literal.
        let mut pattern = String::new();
        for piece in self.text.split_inclusive("}}") {
            let (literal, expression) = piece.split_once("{{").unwrap_or((piece, ""));
            pattern += &format!(
                "{}(?:{})",
                regex_lite::escape(literal),
                expression.trim_end_matches("}}")
            );
        }
        regex_lite::Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(message))
    }
}

/// The kind, whether it ends in `-re`, the place and the text.
fn parts(comment: &str) -> Option<(&str, bool, &str, &str)> {
    let kind = ["error", "warning", "remark", "note"]
        .into_iter()
        .find(|kind| comment.starts_with(kind))?;
    let (head, text) = comment[kind.len()..].split_once("{{")?;
    let place = head.strip_prefix("-re").unwrap_or(head).trim();
    let text = text.trim_end().strip_suffix("}}")?;
    (place.is_empty() || place.starts_with('@')).then_some((
        kind,
        head.starts_with("-re"),
        place,
        text,
    ))
}

fn expectations(source: &str) -> Vec<Expectation<'_>> {
    const PREFIX: &str = "expected-";
    let (mut all, mut waiting) = (Vec::<Expectation>::new(), Vec::<usize>::new());
    let (mut start, mut last_plain) = (0, 0);
    for (number, text) in (1usize..).zip(source.split_inclusive('\n')) {
        let found = text
            .match_indices(PREFIX)
            .find_map(|(at, _)| Some((at, parts(&text[at + PREFIX.len()..])?)));
        if let Some((at, (kind, is_pattern, place, expected))) = found {
            let line = match place {
                "@unknown" => None,
                "@above" => Some(last_plain),
                _ => Some(
                    number
                        .saturating_add_signed(place.trim_start_matches('@').parse().unwrap_or(0)),
                ),
            };
            waiting.extend((place == "@below").then_some(all.len()));
            let span = Span::new(start + at, start + text.trim_end().len());
            all.push(Expectation { span, kind, line, text: expected, is_pattern });
        } else {
            waiting.drain(..).for_each(|index| all[index].line = Some(number));
            last_plain = number;
        }
        start += text.len();
    }
    all
}

/// The errors that no comment expects, and an error for each comment that nothing fulfils.
pub(super) fn mismatches(source: &str, mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut unmet = expectations(source);
    // An error of ours may say what upstream says in two, so it fulfils every comment that it fits.
    errors.retain(|error| {
        let (line, before) = (error.span.line_column(source).0, unmet.len());
        unmet.retain(|it| {
            !(it.kind == "error"
                && it.line.is_none_or(|it| it == line)
                && it.matches(&error.to_string()))
        });
        unmet.len() == before
    });
    errors.iter_mut().for_each(|error| error.cause.insert_str(0, "unexpected error: "));
    errors.extend(unmet.iter().map(|it| {
        let cause = format!("expected {} \"{}\" was not produced", it.kind, it.text);
        *Diagnostic::new(it.span, cause, "wavelift words its own messages, and stops at the first")
    }));
    errors
}
