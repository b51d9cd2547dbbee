//! Looks into the body of another dialect's attribute, which is kept as text.

use super::{Aliased, Attr, AttrKind, Ir};

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-#$".contains(c)
}

/// The value of the first `name = value` in `text`, however deeply that is nested. A string loses its
/// quotes, a list or a flat attribute its brackets, and a number its type.
pub fn parameter<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let value = text.match_indices(name).find_map(|(at, _)| {
        let value = text[at + name.len()..].trim_ascii_start().strip_prefix('=')?;
        (!text[..at].ends_with(is_in_word)).then(|| value.trim_ascii_start())
    })?;
    let (word, rest) = value.split_at(value.find(|c| !is_in_word(c)).unwrap_or(value.len()));
    let close = match rest.bytes().next() {
        Some(b'"') => '"',
        Some(b'[') => ']',
        Some(b'<') => '>',
        _ => return Some(word),
    };
    rest[1..].split(close).next()
}

impl Ir {
    /// The [`parameter`] in the body of an attribute, or in that of an alias that the body names. If
    /// the value is an alias, it is that one's body.
    pub fn parameter(&self, attr: Attr, name: &str) -> Option<&str> {
        let body = self.body(attr)?;
        let aliased = |word| match self.aliased(word)? {
            Aliased::Attr(attr) => self.body(attr),
            Aliased::Type(_) => None,
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let words =
            body.split(|c| !is_in_word(c)).filter(|&it| it.starts_with('#') && seen.insert(it));
        let value = [body]
            .into_iter()
            .chain(words.filter_map(aliased))
            .find_map(|it| parameter(it, name))?;
        aliased(value).or(Some(value))
    }

    fn body(&self, attr: Attr) -> Option<&str> {
        match *self.attr_kind(attr) {
            AttrKind::Dialect { body, .. } => Some(self.text(body?)),
            _ => None,
        }
    }
}
