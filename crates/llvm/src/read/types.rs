//! Types. A typed pointer becomes an opaque one, and the byte type `bN` an integer.

use memchr::memchr;
use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result, Span};

use super::Reader;
use super::cursor::Name;
use super::lookahead::Defined;
use crate::{AddressSpace, Align, FloatKind, Type, TypeError, TypeKind};

#[derive(Default)]
pub(super) struct KnownTypes<'s> {
    named: FxHashMap<Name<'s>, Named>,
    /// How many definitions are being read, one inside another.
    open_definitions: usize,
    /// Triton spells out a struct of hundreds of fields at each use. These are the spellings of
    /// structs with no other inside.
    spellings: FxHashMap<&'s [u8], Type>,
    last_spelling: Option<(&'s [u8], Type)>,
    recent: Recent<'s>,
}

/// Vectors and arrays with their spellings, by a hash of how those start. A later one takes the
/// place of an earlier.
struct Recent<'s>([Option<(&'s str, Type)>; 1 << RECENT_BITS]);

const RECENT_BITS: u32 = 7;

impl Default for Recent<'_> {
    fn default() -> Self {
        Recent([None; _])
    }
}

#[derive(Clone, Copy)]
enum Named {
    BeingRead {
        is_used: bool,
    },
    /// With the offsets of the text after its `=`.
    Read {
        ty: Type,
        start: usize,
        end: usize,
    },
}

impl<'s> Reader<'s> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let (start, cursor) = (self.cursor.at, &mut self.cursor);
        let ty = match cursor.peek() {
            b'i' if cursor.eat_word("i32") => Type::I32,
            b'i' if cursor.eat_word("i1") => Type::I1,
            b'f' if cursor.eat_word("float") => Type::FLOAT,
            b'h' if cursor.eat_word("half") => Type::HALF,
            b'<' | b'[' => self.recent_type()?,
            _ => self.other_type()?,
        };
        if matches!(self.cursor.peek(), b'*' | b'(' | b'a') {
            self.suffixes(ty, start)
        } else {
            Ok(ty)
        }
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<Type> {
        match self.cursor.peek() {
            b'{' => self.literal_struct(),
            b'%' => self.named_type(),
            b'i' if self.cursor.eat_word("i64") => Ok(Type::I64),
            b'i' if self.cursor.eat_word("i16") => Ok(Type::I16),
            b'i' if self.cursor.eat_word("i8") => Ok(Type::I8),
            b'v' if self.cursor.eat_word("void") => Ok(Type::VOID),
            b'p' if self.cursor.eat_text("ptr addrspace(1)") => Ok(Type::GLOBAL_PTR),
            b'p' if self.cursor.eat_text("ptr addrspace(3)") => Ok(Type::LOCAL_PTR),
            b'p' if self.cursor.eat_text("ptr addrspace(8)") => Ok(Type::BUFFER_RESOURCE_PTR),
            b'p' if self.cursor.eat_word("ptr") => self.opaque_pointer(),
            _ => self.word_type(),
        }
    }

    /// As [`Self::bracketed_type`], which need not read a spelling again. Inside another type it
    /// must, since that may be nested too deeply, or be a definition that is not complete.
    #[inline(never)]
    fn recent_type(&mut self) -> Result<Type> {
        let place = self.cursor.window_at(0).hash(RECENT_BITS);
        match self.types.recent.0[place] {
            Some((spelling, ty)) if self.depth == 0 && self.cursor.eat_text(spelling) => Ok(ty),
            _ => self.remember_type(place),
        }
    }

    #[inline(never)]
    fn remember_type(&mut self, place: usize) -> Result<Type> {
        let (start, ty) = (self.cursor.at, self.nested(Self::bracketed_type)?);
        if self.depth == 0 {
            self.types.recent.0[place] = Some((self.cursor.text_from(start), ty));
        }
        Ok(ty)
    }

    /// Whether a word starts a type, known or refused.
    pub(super) fn is_type_word(word: &str) -> bool {
        matches!(word.as_bytes(), [b'i' | b'b', b'0'..=b'9', ..])
            || matches!(
                word,
                "ptr" | "void" | "label" | "metadata" | "token" | "target" | "x86_amx"
            )
            || FloatKind::from_word(word).is_some()
    }

    #[inline]
    fn word_type(&mut self) -> Result<Type> {
        let word = self.cursor.word();
        let ty = match word {
            "bfloat" => Type::BFLOAT,
            "double" => Type::DOUBLE,
            _ => self.rare_word_type(word)?,
        };
        self.cursor.advance(word.len());
        Ok(ty)
    }

    fn rare_word_type(&mut self, word: &str) -> Result<Type> {
        let kind = match word {
            "label" => TypeKind::Label,
            "metadata" => TypeKind::Metadata,
            "token" => TypeKind::Token,
            "target" | "x86_amx" | "x86_mmx" => {
                return Err(self.unsupported(&format!("the type `{word}`")));
            }
            _ if let Some(kind) = FloatKind::from_word(word) => TypeKind::Float(kind),
            _ if Self::is_type_word(word) && word.bytes().skip(1).all(|it| it.is_ascii_digit()) => {
                TypeKind::Int(word[1..].parse().unwrap_or(0))
            }
            _ => return Err(self.cursor.unexpected("a type")),
        };
        self.module
            .types
            .intern(kind)
            .map_err(|error| no_such_type(error, self.cursor.token_span()))
    }

    fn opaque_pointer(&mut self) -> Result<Type> {
        Ok(match self.address_space()? {
            None => Type::PTR,
            Some(AddressSpace::GLOBAL) => Type::GLOBAL_PTR,
            Some(AddressSpace::LOCAL) => Type::LOCAL_PTR,
            Some(space) => self.module.types.pointer(space),
        })
    }

    /// `addrspace(N)`, if it is next.
    pub(super) fn address_space(&mut self) -> Result<Option<AddressSpace>> {
        if !self.cursor.eat_word("addrspace") {
            return Ok(None);
        }
        self.cursor.expect(b'(')?;
        let (before, layout) = (self.cursor, self.module.types.layout());
        let space = match self.cursor.peek() {
            b'"' => match self.cursor.raw_string()? {
                "A" => Some(layout.alloca_space),
                "G" => Some(layout.global_space),
                "P" => Some(AddressSpace::GENERIC),
                _ => None,
            },
            _ => self.cursor.try_number(0).filter(|&number| number < 1 << 24).map(AddressSpace),
        };
        let space = space.ok_or_else(|| before.unexpected("an address space"))?;
        self.cursor.expect(b')')?;
        Ok(Some(space))
    }

    /// The number after `align`.
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let before = self.cursor;
        let align = self.cursor.try_number(0).and_then(Align::new);
        align.ok_or_else(|| before.unexpected("an alignment that is a power of two up to 2^32"))
    }

    /// `*`, `addrspace(N)*` and lists of parameters.
    #[inline(never)]
    fn suffixes(&mut self, mut ty: Type, start: usize) -> Result<Type> {
        loop {
            ty = if self.cursor.eat(b'*') {
                Type::PTR
            } else if let Some(space) = self.address_space()? {
                self.cursor.expect(b'*')?;
                self.module.types.pointer(space)
            } else if self.cursor.eat(b'(') {
                let mut parameters = Vec::new();
                let variadic = self.parameter_list(|reader| {
                    parameters.push(reader.nested(Self::ty)?);
                    Ok(())
                })?;
                let parameters = parameters.into();
                self.make_type(TypeKind::Function { result: ty, parameters, variadic }, start)?
            } else {
                return Ok(ty);
            };
        }
    }

    /// Reads items up to a `)`, and says whether the last is `...`.
    pub(super) fn parameter_list(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let mut is_variadic = false;
        self.list(b')', |reader| {
            if is_variadic {
                return Err(reader.cursor.unexpected("`)` after `...`"));
            }
            is_variadic = reader.cursor.eat_word("...");
            if is_variadic { Ok(()) } else { item(reader) }
        })?;
        Ok(is_variadic)
    }

    pub(super) fn make_type(&mut self, kind: TypeKind, start: usize) -> Result<Type> {
        self.module
            .types
            .intern(kind)
            .map_err(|error| no_such_type(error, self.cursor.span_from(start)))
    }

    fn literal_struct(&mut self) -> Result<Type> {
        let (rest, known) = (self.cursor.rest(), &mut self.types);
        let mut found = known.last_spelling.filter(|last| rest.starts_with(last.0));
        let spelling = match found {
            Some(last) => last.0,
            None => &rest[..memchr(b'}', rest).map_or(0, |brace| brace + 1)],
        };
        found = found.or_else(|| Some((spelling, *known.spellings.get(spelling)?)));
        if let Some((_, ty)) = found {
            known.last_spelling = found;
            self.cursor.advance(spelling.len());
            return Ok(ty);
        }
        let start = self.cursor.at;
        let ty = self.nested(|reader| reader.struct_body(None))?;
        if self.cursor.end == start + spelling.len() && self.types.open_definitions == 0 {
            self.types.spellings.insert(spelling, ty);
        }
        Ok(ty)
    }

    fn is_at_struct(&self) -> bool {
        let mut cursor = self.cursor;
        cursor.eat(b'<');
        cursor.peek() == b'{'
    }

    /// `{ ... }` or `<{ ... }>`.
    fn struct_body(&mut self, name: Option<Box<str>>) -> Result<Type> {
        let (start, packed, mut fields) = (self.cursor.at, self.cursor.eat(b'<'), Vec::new());
        self.cursor.expect(b'{')?;
        self.list(b'}', |reader| reader.ty().map(|field| fields.push(field)))?;
        if packed {
            self.cursor.expect(b'>')?;
        }
        self.make_type(TypeKind::Struct { name, fields: fields.into(), packed }, start)
    }

    /// A vector, an array or a packed struct.
    fn bracketed_type(&mut self) -> Result<Type> {
        if self.is_at_struct() {
            return self.struct_body(None);
        }
        let (start, is_vector) = (self.cursor.at, self.cursor.peek() == b'<');
        self.cursor.advance(1);
        if self.cursor.is_at_word("vscale") {
            return Err(self.unsupported("a scalable vector"));
        }
        let count: u64 = self.cursor.number("a number of elements below 2^64")?;
        self.cursor.expect_word("x")?;
        let element = self.ty()?;
        self.cursor.expect(if is_vector { b'>' } else { b']' })?;
        let kind = match is_vector {
            true => TypeKind::Vector { element, count: count.try_into().unwrap_or(u32::MAX) },
            false => TypeKind::Array { element, count },
        };
        self.make_type(kind, start)
    }

    /// A use of a named type. Its definition is read at the first use, so that a type is complete
    /// when it is made.
    fn named_type(&mut self) -> Result<Type> {
        let (start, name) = (self.cursor.at, self.cursor.name(1)?);
        if self.cursor.peek() == b'*' || self.cursor.is_at_word("addrspace") {
            // What a typed pointer points to does not matter.
            return Ok(Type::I8);
        }
        let span = self.cursor.span_from(start);
        match self.types.named.get_mut(&name) {
            Some(Named::Read { ty, .. }) => return Ok(*ty),
            Some(Named::BeingRead { is_used }) => {
                *is_used = true;
                return self.make_type(TypeKind::Opaque(spelt(&name)), start);
            }
            None => {}
        }
        let Some(definition) = self.lookahead.find(&Defined::Type(name.clone())) else {
            let cause = format!("the type `%{name}` is not defined");
            return Err(Diagnostic::new(span, cause, format!("add `%{name} = type {{ ... }}`")));
        };
        let after_use = std::mem::replace(&mut self.cursor, definition);
        let ty = self.read_definition(name, span)?;
        self.cursor = after_use;
        Ok(ty)
    }

    /// `%name = type ...`, at the top level.
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let (start, name) = (self.cursor.at, self.cursor.name(1)?);
        let span = self.cursor.span_from(start);
        self.cursor.expect(b'=')?;
        match self.types.named.get(&name) {
            None => drop(self.read_definition(name, span)?),
            Some(&Named::Read { start, end, .. }) if start == self.cursor.at => {
                self.cursor = self.cursor.moved_to(end);
            }
            Some(_) => return Err(super::defined_twice(span, format_args!("%{name}"))),
        }
        Ok(())
    }

    fn read_definition(&mut self, name: Name<'s>, span: Span) -> Result<Type> {
        let start = self.cursor.at;
        self.cursor.expect_word("type")?;
        self.types.named.insert(name.clone(), Named::BeingRead { is_used: false });
        self.types.open_definitions += 1;
        let ty = if self.cursor.eat_word("opaque") {
            self.make_type(TypeKind::Opaque(spelt(&name)), start)?
        } else if self.is_at_struct() {
            self.nested(|reader| reader.struct_body(Some(spelt(&name))))?
        } else {
            self.synonym()?
        };
        self.types.open_definitions -= 1;
        let read = Named::Read { ty, start, end: self.cursor.end };
        let before = self.types.named.insert(name.clone(), read);
        if matches!(before, Some(Named::BeingRead { is_used: true }))
            && !self.module.types.is_sized(ty)
        {
            let cause = format!("the struct `%{name}` is inside itself");
            return Err(Diagnostic::new(span, cause, "make the inner one a `ptr`"));
        }
        Ok(ty)
    }

    /// LLVM lets a name stand for a type that is no struct. Such a type is spelt out wherever it is
    /// printed, so synonyms of aggregates could make that text exponentially long.
    fn synonym(&mut self) -> Result<Type> {
        let (before, ty) = (self.cursor, self.nested(Self::ty)?);
        let mut inner = ty;
        while let TypeKind::Array { element, .. } = *self.module.types.kind(inner) {
            inner = element;
        }
        match self.module.types.kind(inner) {
            TypeKind::Struct { name: None, .. } | TypeKind::Function { .. } => {
                Err(before.unexpected("a struct"))
            }
            _ => Ok(ty),
        }
    }
}

/// A numbered struct needs a name, to differ from the literal one with the same fields.
fn spelt(name: &Name) -> Box<str> {
    match name {
        Name::Number(number) => format!("numbered.{number}").into(),
        Name::Text(_) => name.text(),
    }
}

fn no_such_type(error: TypeError, span: Span) -> Box<Diagnostic> {
    let remedy = match error {
        TypeError::Member => "make vectors of scalars, and arrays and structs of types with a size",
        TypeError::TooDeep => "flatten the type",
        TypeError::Width | TypeError::Length | TypeError::TooLarge => {
            "use a type within that limit"
        }
    };
    Diagnostic::new(span, error.to_string(), remedy)
}
