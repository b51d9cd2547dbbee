//! An operation in custom form: its name, the parts that `syntax` reads the rest with, and the types
//! that are left out.

use super::Parser;
use crate::ops::{Arity, Definition, Encoding, Group, Keywords, Ty};
use crate::{AttrKind, DYNAMIC, Diagnostic, Name, OpKind, Result, Type, key};

impl Parser<'_> {
    pub(super) fn custom_operation(&mut self) -> Result<()> {
        let (start, name) = (self.at, self.word("an operation")?);
        let kind = OpKind::from_name(name).or_else(|| {
            [self.default_dialect, "builtin"].iter().find_map(|dialect| {
                self.scratch_text.clear();
                self.scratch_text.extend([dialect, ".", name]);
                OpKind::from_name(&self.scratch_text)
            })
        });
        self.op.new.span = self.span_from(start);
        let Some(kind) = kind else {
            return if self.pass_over(name)? {
                Ok(())
            } else {
                Err(self.unknown_operation(start, name))
            };
        };
        self.op.new.kind = kind;
        self.op.slots = [None; 4];
        self.op.groups.clear();
        let definition = kind.definition();
        (self.custom_syntax)(self)?;
        self.derive_types(definition)?;
        if kind.has_segment_sizes() {
            let sizes = self.ir.intern_ints(&self.op.groups);
            self.set(key::OPERAND_SEGMENT_SIZES, AttrKind::DenseArray(sizes, Type::I32));
        }
        if self.op.new.attrs.len() > 1 {
            let attrs = std::mem::take(&mut self.op.new.attrs);
            self.refuse_repeated_keys(&attrs, start)?;
            self.op.new.attrs = attrs;
        }
        Ok(())
    }

    #[cold]
    fn unknown_operation(&mut self, start: usize, name: &str) -> Box<Diagnostic> {
        self.met_unknown_syntax = true;
        let remedy = match OpKind::nearest(name) {
            Some(kind) => format!("did you mean `{}`?", kind.name()),
            None => "lower it to operations that wavelift knows; if no kernel uses it, print the \
                     file with `mlir-opt --mlir-print-op-generic`"
                .into(),
        };
        self.error_from(start, format!("wavelift does not know the operation `{name}`"), remedy)
    }

    /// A number without its type.
    pub(crate) fn integer_attr(&mut self, name: Name, ty: Type) -> Result<()> {
        self.number_of_type(ty).map(|value| self.set(name, AttrKind::Int(value, ty)))
    }

    /// `[1, 2]`, as a dense array.
    pub(crate) fn integers(&mut self, name: Name, ty: Type) -> Result<()> {
        let mut ints = std::mem::take(&mut self.scratch_ints);
        ints.clear();
        self.list("[", "]", |parser| parser.number_of_type(ty).map(|int| ints.push(int)))?;
        self.set_ints(name, &ints, ty);
        self.scratch_ints = ints;
        Ok(())
    }

    /// An attribute `#dialect_name<body>`, of which only `<body>` need be written.
    pub(crate) fn stripped(&mut self, name: Name, dialect_name: &str) -> Result<()> {
        let attr = match self.sees("<") {
            true => self.angle_body().map(|body| self.ir.dialect_attr(dialect_name, body))?,
            false => self.attribute()?,
        };
        self.set_attr(name, attr);
        Ok(())
    }

    pub(crate) fn sees_operand(&self) -> bool {
        self.peek() == b'%'
    }

    /// Any number of operands, with commas between them.
    pub(crate) fn operands(&mut self) -> Result<()> {
        if self.sees_operand() {
            self.operand()?;
            while self.eat(",") {
                self.operand()?;
            }
        }
        Ok(())
    }

    /// Makes a group of the operands from `start` on.
    pub(crate) fn end_group(&mut self, start: usize) {
        self.op.groups.push((self.op.uses.len() - start) as i64);
    }

    /// One type for each operand in a range, with commas between them.
    pub(crate) fn operand_types(&mut self, start: usize, end: usize) -> Result<()> {
        for position in start..end {
            if position > start {
                self.expect(",")?;
            }
            self.op.uses[position].ty = Some(self.ty()?);
        }
        Ok(())
    }

    /// `attributes {...}`, if it is there.
    pub(crate) fn keyword_attrs(&mut self) -> Result<()> {
        if self.eat("attributes") { self.required_attrs() } else { Ok(()) }
    }

    /// A word from a list, as the attribute that generic form would spell out.
    pub(crate) fn keyword(&mut self, keywords: &Keywords) -> Result<()> {
        let start = self.at;
        let word =
            if self.peek() == b'"' { self.string()? } else { self.word("a keyword")?.into() };
        let Some(position) = keywords.words.iter().position(|known| *known == word) else {
            let cause = format!("`{}` has no variant `{word}`", self.op.new.kind.name());
            return Err(self.error_from(
                start,
                cause,
                format!("use one of {}", keywords.words.join(", ")),
            ));
        };
        let attr = match keywords.encoding {
            Encoding::Int(ty) => self.ir.intern_attr(AttrKind::Int(position as i64, ty)),
            Encoding::Dialect(name, prefix) => {
                let known = self.known_keywords.entry([name, prefix, keywords.words[position]]);
                *known.or_insert_with(|| self.ir.dialect_attr(name, &format!("{prefix}{word}")))
            }
        };
        self.set_attr(keywords.key, attr);
        Ok(())
    }

    /// `<a, b>`, as the attribute `#dialect_name<a, b>`. It is mostly the same as the last.
    pub(crate) fn flags(&mut self, name: Name, dialect_name: &'static str) -> Result<()> {
        let attr = match self.last_flags {
            Some((own, text, attr)) if own == dialect_name && self.is_at(text) => {
                self.advance_to(self.at + text.len());
                attr
            }
            _ => {
                let (start, body) = (self.at, self.angle_body()?);
                let attr = self.ir.dialect_attr(dialect_name, body);
                self.last_flags = Some((dialect_name, &self.source[start..self.last_end], attr));
                attr
            }
        };
        self.set_attr(name, attr);
        Ok(())
    }

    /// A list such as `[%a, 4]`: a group of operands, and an array with `DYNAMIC` in their places.
    pub(crate) fn mixed(&mut self, open: &str, name: Name, close: &str) -> Result<()> {
        let start = self.op.uses.len();
        let mut ints = std::mem::take(&mut self.scratch_ints);
        ints.clear();
        self.list(open, close, |parser| {
            let is_operand = parser.sees_operand();
            ints.push(if is_operand {
                parser.operand().map(|()| DYNAMIC)?
            } else {
                parser.integer()?
            });
            Ok(())
        })?;
        self.end_group(start);
        self.set_ints(name, &ints, Type::I64);
        self.scratch_ints = ints;
        Ok(())
    }

    /// Gives types to the operands and results that the syntax has not given one.
    fn derive_types(&mut self, definition: &Definition) -> Result<()> {
        let mut start = 0;
        for (position, group) in definition.operands.iter().enumerate() {
            let Some(&size) = self.op.groups.get(position) else { break };
            let ty = self.derive(group.ty);
            match &mut self.op.uses[start..start + size as usize] {
                [only] => only.ty = only.ty.or(ty),
                all => all.iter_mut().for_each(|mention| mention.ty = mention.ty.or(ty)),
            }
            start += size as usize;
        }
        if self.op.new.results.is_empty() {
            for &Group { arity, ty } in definition.results {
                if arity == Arity::One {
                    let ty = self.derive(ty).ok_or_else(|| self.expected("the result's type"))?;
                    self.op.new.results.push(ty);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn derive(&mut self, ty: Ty) -> Option<Type> {
        match ty {
            Ty::Any | Ty::Opaque(_) => None,
            Ty::Is(ty) => Some(ty),
            Ty::Of(slot) => self.op.slots[slot as usize],
            Ty::ElementOf(slot) => Some(self.ir.element(self.op.slots[slot as usize]?)),
            Ty::BoolLike(slot) => {
                Some(self.ir.with_element(self.op.slots[slot as usize]?, Type::I1))
            }
        }
    }
}
