//! The syntax of attributes and locations.

use super::Parser;
use crate::{Attr, AttrKind, DYNAMIC, Location, Name, NamedAttr, Result, Type};

impl<'s> Parser<'s> {
    pub(crate) fn attribute(&mut self) -> Result<Attr> {
        // Generic form repeats the same few of these, so each spelling is parsed once.
        let repeats = self.peek() == b'#' || self.sees("affine_map") || self.sees("array");
        let (start, text) = (self.at, repeats.then(|| self.bracketed_text()).flatten());
        if let Some(text) = text
            && let Some(&attr) = self.known_attrs.get(text)
        {
            self.advance_to(start + text.len());
            if self.peek() != b':' {
                return Ok(attr);
            }
            self.at = start;
        }
        let attr = self.nested(Self::new_attribute)?;
        if let Some(text) = text.filter(|text| start + text.len() == self.last_end) {
            self.known_attrs.insert(text, attr);
        }
        Ok(attr)
    }

    fn new_attribute(&mut self) -> Result<Attr> {
        let start = self.at;
        let kind = match self.peek() {
            b'0'..=b'9' | b'-' => self.number_attr()?,
            b'#' => return self.alias_or_dialect_attr(),
            b'"' => {
                let bytes = self.bytes()?;
                match str::from_utf8(&bytes) {
                    Ok(text) => AttrKind::String(self.ir.intern(text)),
                    Err(_) => AttrKind::Bytes(bytes.into()),
                }
            }
            b'[' => {
                let mut items = Vec::new();
                self.list("[", "]", |parser| parser.attribute().map(|item| items.push(item)))?;
                AttrKind::Array(items.into())
            }
            b'{' => {
                let mut entries = Vec::new();
                self.dictionary(&mut entries)?;
                entries.sort_by_key(|entry| self.ir.text(entry.name));
                AttrKind::Dictionary(entries.into())
            }
            b'@' => {
                let mut path = vec![self.symbol()?];
                while self.eat("::") {
                    path.push(self.symbol()?);
                }
                AttrKind::SymbolRef(path.into())
            }
            b'(' | b'!' => AttrKind::Type(self.ty()?),
            _ => match self.word("an attribute")? {
                "unit" => AttrKind::Unit,
                "dense" => self.dense(None)?,
                "array" => self.dense_array()?,
                "affine_map" => {
                    self.expect("<")?;
                    let map = self.affine_map()?;
                    self.expect(">")?;
                    AttrKind::AffineMap(map)
                }
                "strided" => self.strided()?,
                "loc" => return self.parenthesized_location(),
                "affine_set" => {
                    let set = self.affine_set()?;
                    let text = self.ir.intern(&self.source[start..self.last_end]);
                    let attr = self.ir.intern_attr(AttrKind::Opaque(text, None));
                    self.ir.define_affine_set(attr, set);
                    return Ok(attr);
                }
                "dense_resource" | "sparse" | "distinct" => {
                    if self.eat("[") {
                        self.integer()?;
                        self.expect("]")?;
                    }
                    self.angle_body()?;
                    let text = self.ir.intern(&self.source[start..self.last_end]);
                    AttrKind::Opaque(text, self.optional_type()?)
                }
                word => {
                    self.at = start;
                    match word {
                        "true" | "false" => self.number_attr()?,
                        _ => AttrKind::Type(self.ty()?),
                    }
                }
            },
        };
        Ok(self.ir.intern_attr(kind))
    }

    fn optional_type(&mut self) -> Result<Option<Type>> {
        self.eat(":").then(|| self.ty()).transpose()
    }

    fn alias_or_dialect_attr(&mut self) -> Result<Attr> {
        let start = self.at;
        let name = self.sigil_name(b'#', "an attribute")?;
        let has_body = self.byte_at(self.last_end) == b'<';
        if !has_body && !name.contains('.') {
            return self.attr_aliases.get(name).copied().ok_or_else(|| {
                let remedy = format!("define it above its first use: `{name} = ...`");
                self.error_from(start, format!("`{name}` is not defined"), remedy)
            });
        }
        let body = has_body.then(|| self.angle_body()).transpose()?;
        let (name, body) = (self.ir.intern(&name[1..]), body.map(|body| self.ir.intern(body)));
        let ty = self.optional_type()?;
        Ok(self.ir.intern_attr(AttrKind::Dialect { name, body, ty }))
    }

    /// `@name` or `@"name"`
    pub(crate) fn symbol(&mut self) -> Result<Name> {
        if self.peek() != b'@' {
            return Err(self.expected("a symbol such as `@name`"));
        }
        self.at += 1;
        self.bare_or_quoted_name("a name after `@`")
    }

    fn bare_or_quoted_name(&mut self, what: &str) -> Result<Name> {
        let text = if self.peek() == b'"' { self.string()? } else { self.word(what)?.into() };
        Ok(self.ir.intern(&text))
    }

    /// Adds the entries of `{a = 1, b}` to `entries`.
    pub(super) fn dictionary(&mut self, entries: &mut Vec<NamedAttr>) -> Result<()> {
        let start = self.at;
        self.list("{", "}", |parser| {
            let name = parser.bare_or_quoted_name("the name of an attribute")?;
            let value = if parser.eat("=") { parser.attribute()? } else { Attr::UNIT };
            entries.push(NamedAttr { name, value });
            Ok(())
        })?;
        self.refuse_repeated_keys(entries, start)
    }

    pub(super) fn refuse_repeated_keys(
        &mut self,
        entries: &[NamedAttr],
        start: usize,
    ) -> Result<()> {
        // A few are compared sooner than they are hashed.
        let is_new = |at: usize| entries[..at].iter().all(|it| it.name != entries[at].name);
        if entries.len() <= 8 && (1..entries.len()).all(is_new) {
            return Ok(());
        }
        let repeated = entries.iter().find(|entry| !self.seen_keys.insert(entry.name));
        for entry in entries {
            self.seen_keys.remove(&entry.name);
        }
        repeated.map_or(Ok(()), |entry| {
            let cause = format!("the attribute `{}` is given twice", self.ir.text(entry.name));
            Err(self.error_from(start, cause, "remove one of them"))
        })
    }

    /// What follows `strided`.
    fn strided(&mut self) -> Result<AttrKind> {
        let size = |parser: &mut Self| {
            let start = parser.at;
            match (!parser.eat("?")).then(|| parser.integer()).transpose()? {
                Some(DYNAMIC) => {
                    Err(parser.error_from(start, "this number is out of range", "write `?`"))
                }
                size => Ok(size.unwrap_or(DYNAMIC)),
            }
        };
        let (mut strides, mut offset) = (Vec::new(), 0);
        self.expect("<")?;
        self.list("[", "]", |parser| size(parser).map(|stride| strides.push(stride)))?;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = size(self)?;
        }
        self.expect(">")?;
        Ok(AttrKind::Strided { offset, strides: self.ir.intern_ints(&strides) })
    }

    fn parenthesized_location(&mut self) -> Result<Attr> {
        self.expect("(")?;
        let location = self.location()?;
        self.expect(")").map(|()| location)
    }

    /// What stands inside `loc(...)`.
    pub(super) fn location(&mut self) -> Result<Attr> {
        let start = self.at;
        if self.peek() != b'#' {
            let location = self.nested(Self::literal_location)?;
            return Ok(self.ir.intern_attr(AttrKind::Location(location)));
        }
        let attr = self.attribute()?;
        match self.ir.attr_kind(attr) {
            AttrKind::Location(_) | AttrKind::Dialect { .. } => Ok(attr),
            _ => Err(self.error_from(start, "this is not a location", "define it as `loc(...)`")),
        }
    }

    fn literal_location(&mut self) -> Result<Location> {
        if self.eat("unknown") {
            return Ok(Location::Unknown);
        }
        if self.eat("callsite") {
            self.expect("(")?;
            let callee = self.location()?;
            self.expect("at")?;
            let caller = self.location()?;
            return self.expect(")").map(|()| Location::CallSite(callee, caller));
        }
        if self.eat("fused") {
            let metadata = self.eat("<").then(|| self.attribute()).transpose()?;
            if metadata.is_some() {
                self.expect(">")?;
            }
            let mut parts = Vec::new();
            self.list("[", "]", |parser| parser.location().map(|part| parts.push(part)))?;
            return Ok(Location::Fused(metadata, parts.into()));
        }
        if self.peek() != b'"' {
            return Err(self.expected("a location"));
        }
        let bytes = self.bytes()?;
        let name = self.ir.intern(&String::from_utf8_lossy(&bytes));
        if !self.eat(":") {
            let child = self.sees("(").then(|| self.parenthesized_location()).transpose()?;
            return Ok(Location::Named(name, child));
        }
        let line = self.unsigned()?;
        let column = if self.eat(":") { self.unsigned()? } else { 0 };
        let mut end = None;
        if self.eat("to") {
            let last_line = if self.sees(":") { line } else { self.unsigned()? };
            self.expect(":")?;
            end = Some((last_line, self.unsigned()?));
        }
        Ok(Location::File { file: name, start: (line, column), end })
    }
}
