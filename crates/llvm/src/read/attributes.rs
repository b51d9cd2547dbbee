//! Attributes, and the numbered groups of them. One that is not known is skipped.

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result, Span};

use super::{Cursor, Reader, numbers};
use crate::{
    Attribute, AttributeWord, Attributes, CallSiteId, Convention, DenormalMode, Denormals,
};
use crate::{FunctionId, IntRange, Pointee, TypeKind};

/// Groups are defined at the end of the text, and are copied to their users then.
#[derive(Default)]
pub(super) struct Groups {
    defined: FxHashMap<u32, Attributes>,
    pub uses: Vec<(GroupUser, u32, Span)>,
}

#[derive(Clone, Copy)]
pub(super) enum GroupUser {
    Function(FunctionId),
    Call(CallSiteId),
}

/// Words that end the attributes of a function or a call, though they are on its line.
fn is_structural(word: &str) -> bool {
    matches!(word, "define" | "declare" | "attributes" | "target" | "source_filename" | "module")
        || matches!(word, "section" | "partition" | "comdat" | "gc" | "prefix" | "prologue")
        || matches!(word, "personality" | "uselistorder" | "uselistorder_bb")
        || super::instructions::is_instruction_word(word)
}

impl Reader<'_> {
    pub(super) fn convention(&mut self) -> Result<Convention> {
        if let Some(convention) = self.cursor.keyword(Convention::from_word) {
            return Ok(convention);
        }
        let (mut after, word) = (self.cursor, self.cursor.word());
        if !(word.ends_with("cc") || matches!(word.as_bytes(), [b'c', b'c', b'0'..=b'9', ..])) {
            return Ok(Convention::C);
        }
        let number = if after.eat_word("cc") { after.try_number(0) } else { after.try_number(2) };
        let convention = match number {
            Some(0u32) => Convention::C,
            Some(8) => Convention::Fast,
            Some(9) => Convention::Cold,
            Some(76) => Convention::SpirKernel,
            Some(91) => Convention::AmdgpuKernel,
            _ => return Err(self.unsupported("this calling convention")),
        };
        self.cursor = after;
        Ok(convention)
    }

    /// The attributes before the type of a result.
    #[inline]
    pub(super) fn result_attributes(&mut self) -> Result<Attributes> {
        self.attributes_until(|_, word| word == "addrspace" || Self::is_type_word(word))
    }

    /// The attributes between the type of a parameter or an argument and its value.
    #[inline]
    pub(super) fn parameter_attributes(&mut self) -> Result<Attributes> {
        self.attributes_until(|_, word| Self::is_constant_word(word) || Self::is_type_word(word))
    }

    /// The attributes after a list of parameters or arguments, and the groups among them.
    #[inline]
    pub(super) fn function_attributes(
        &mut self,
        is_definition: bool,
    ) -> Result<(Attributes, Vec<u32>)> {
        let (mut attributes, mut groups) = (Attributes::default(), Vec::new());
        loop {
            // Nothing closes the list, so an unknown word on the next line is not taken for one more.
            let more = self.attributes_until(|reader, word| {
                let is_known = AttributeWord::from_word(word).is_some() || word == "denormal_fpenv";
                is_structural(word)
                    || !(is_definition || is_known || !reader.cursor.is_on_new_line())
            })?;
            attributes.0.extend(more.0);
            match (self.cursor.peek() == b'#').then(|| self.cursor.try_number(1)).flatten() {
                Some(group) => groups.push(group),
                None => return Ok((attributes, groups)),
            }
        }
    }

    #[inline]
    fn attributes_until(&mut self, ends: impl Fn(&Self, &str) -> bool) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        while let first @ (b'a'..=b'z' | b'"') = self.cursor.peek() {
            if first != b'"' && ends(self, self.cursor.word()) || self.cursor.is_at_label() {
                break;
            }
            self.attribute(&mut attributes.0)?;
        }
        Ok(attributes)
    }

    fn attribute(&mut self, attributes: &mut Vec<Attribute>) -> Result<()> {
        if self.cursor.peek() == b'"' {
            attributes.push(self.string_attribute()?);
            return Ok(());
        }
        let word = self.cursor.word();
        self.cursor.advance(word.len());
        if let Some(word) = AttributeWord::from_word(word) {
            attributes.push(Attribute::Word(word));
        } else if word == "align" && self.cursor.peek() != b'(' {
            self.cursor.eat(b'=');
            attributes.push(Attribute::Align(self.alignment()?));
        } else if self.cursor.eat(b'=') {
            self.cursor.skip_token()?;
        } else if self.cursor.peek() == b'(' {
            self.attribute_with_operands(word, attributes)?;
        }
        Ok(())
    }

    fn attribute_with_operands(
        &mut self,
        word: &str,
        attributes: &mut Vec<Attribute>,
    ) -> Result<()> {
        let before = self.cursor;
        self.cursor.expect(b'(')?;
        match word {
            "align" => attributes.push(Attribute::Align(self.alignment()?)),
            "dereferenceable" => {
                attributes
                    .push(Attribute::Dereferenceable(self.cursor.number("a number of bytes")?));
            }
            "range" => attributes.extend(self.range()?.map(Attribute::Range)),
            "denormal_fpenv" => return self.list(b')', |reader| reader.denormal_mode(attributes)),
            _ if let Some(how) = Pointee::from_word(word) => {
                attributes.push(Attribute::Pointee(how, self.ty()?));
            }
            _ => {
                self.cursor = before;
                return self.cursor.skip_group();
            }
        }
        self.cursor.expect(b')')
    }

    fn string_attribute(&mut self) -> Result<Attribute> {
        let (start, name) = (self.cursor.at, self.cursor.string()?);
        let value = if self.cursor.eat(b'=') { self.cursor.string()? } else { "".into() };
        let is_mode = [Denormals::ATTRIBUTE, Denormals::FLOAT_ATTRIBUTE].contains(&&*name);
        if is_mode && DenormalMode::parse(&value).is_none() {
            return Err(Diagnostic::new(
                self.cursor.span_from(start),
                "this is no mode for subnormal numbers",
                "write `ieee`, `preserve-sign`, `positive-zero` or `dynamic`",
            ));
        }
        Ok(Attribute::String(name.into(), value.into()))
    }

    /// `i32 0, 8`. One that is empty or too wide says nothing that is kept.
    fn range(&mut self) -> Result<Option<IntRange>> {
        let (before, ty) = (self.cursor, self.ty()?);
        let TypeKind::Int(width) = *self.module.types.kind(ty) else {
            return Err(before.unexpected("an integer type"));
        };
        let bound = |cursor: &mut Cursor| {
            let bits = cursor.keyword(|word| numbers::integer(word, width.min(128)));
            bits.map(|bits| bits & u128::MAX >> (128 - width.min(128)))
                .ok_or_else(|| cursor.unexpected("an integer"))
        };
        let start = bound(&mut self.cursor)?;
        self.cursor.expect(b',')?;
        let end = bound(&mut self.cursor)?;
        Ok((width <= 128 && start != end).then_some(IntRange { ty, start, end }))
    }

    /// `[float:] output[|input]`, which becomes the string attribute of earlier releases.
    fn denormal_mode(&mut self, attributes: &mut Vec<Attribute>) -> Result<()> {
        let is_for_float = self.cursor.eat_word("float") && self.cursor.eat(b':');
        let name = if is_for_float { Denormals::FLOAT_ATTRIBUTE } else { Denormals::ATTRIBUTE };
        let spelling = |word: &str| match word {
            "ieee" => Some("ieee"),
            "preservesign" => Some("preserve-sign"),
            "positivezero" => Some("positive-zero"),
            "dynamic" => Some("dynamic"),
            _ => None,
        };
        let what = "a mode for subnormal numbers";
        let output = self.cursor.expect_keyword(spelling, what)?;
        let input = if self.cursor.eat(b'|') {
            self.cursor.expect_keyword(spelling, what)?
        } else {
            output
        };
        attributes.push(Attribute::String(name.into(), format!("{output},{input}").into()));
        Ok(())
    }

    /// What follows `attributes` at the top level.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let number = (self.cursor.peek() == b'#').then(|| self.cursor.try_number(1)).flatten();
        let number = number.ok_or_else(|| self.cursor.unexpected("a group such as `#0`"))?;
        self.cursor.expect(b'=')?;
        self.cursor.expect(b'{')?;
        let attributes = self.attributes_until(|_, _| false)?;
        let kept = attributes.0.into_iter().filter(|it| !matches!(it, Attribute::Align(_)));
        self.groups.defined.entry(number).or_default().0.extend(kept);
        self.cursor.expect(b'}')
    }

    /// As in LLVM, a group that is never defined is empty.
    pub(super) fn copy_groups(&mut self, text_size: usize) -> Result<()> {
        let mut allowance = 2 * text_size + (1 << 16);
        for (user, number, span) in std::mem::take(&mut self.groups.uses) {
            let Some(group) = self.groups.defined.get(&number) else { continue };
            allowance = allowance.checked_sub(group.0.len()).ok_or_else(|| {
                let cause =
                    format!("the attribute group `#{number}` is too large for so many uses");
                Diagnostic::new(span, cause, "remove the attributes that are not needed")
            })?;
            let attributes = match user {
                GroupUser::Function(function) => &mut self.module.functions[function].attributes,
                GroupUser::Call(site) => &mut self.module.call_sites[site].attributes,
            };
            attributes.0.extend_from_slice(&group.0);
        }
        Ok(())
    }
}
