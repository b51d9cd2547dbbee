//! Calls.

use wavelift_base::{Diagnostic, Result};

use super::Reader;
use super::attributes::GroupUser;
use super::instructions::Parsed;
use crate::{CallSite, CallSiteId, Op, TailCall, Type, TypeKind, Value};

/// The starts of the names of intrinsics whose only operands are metadata that is skipped.
const SKIPPED: [&[u8]; 2] = [b"@llvm.dbg.", b"@llvm.experimental.noalias.scope.decl"];

impl Reader<'_> {
    /// What follows `call` and its flags. `None` if the call is dropped.
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        tail: Option<TailCall>,
        operands: &mut Vec<Value>,
    ) -> Result<Option<Parsed>> {
        let start = self.cursor.at;
        let mut site = CallSite { tail, ..CallSite::default() };
        // Neither a convention nor an attribute starts as these usual types do.
        let cursor = &self.cursor;
        if !(cursor.peek() == b'<'
            || cursor.is_at_word("i32")
            || cursor.is_at_word("void")
            || cursor.is_at_word("float"))
        {
            site.convention = self.convention()?;
            site.result_attributes = self.result_attributes()?;
        }
        let pointer = self.address_space()?.map_or(Type::PTR, |it| self.module.types.pointer(it));
        let written = self.ty()?;
        if written == Type::VOID && SKIPPED.iter().any(|name| self.cursor.rest().starts_with(name))
        {
            self.cursor.name(1)?;
            self.cursor.skip_group()?;
            return self.function_attributes(false).map(|_| None);
        }
        operands.push(if self.cursor.eat_word("asm") {
            self.assembly()?
        } else {
            self.value(pointer)?
        });
        self.arguments(&mut site, operands)?;
        let ty = self.apply_signature(written, &mut site, &operands[1..], start)?;
        self.note_call(operands[0], ty, &operands[1..]);
        let mut groups = Vec::new();
        if self.cursor.peek() != b',' {
            (site.attributes, groups) = self.function_attributes(false)?;
        }
        if self.cursor.eat(b'[') {
            self.list(b']', |reader| reader.bundle(&mut site, operands))?;
        }
        Ok(Some(Parsed { op: Op::Call(self.call_site(site, groups, start)), ty }))
    }

    fn arguments(&mut self, site: &mut CallSite, operands: &mut Vec<Value>) -> Result<()> {
        self.cursor.expect(b'(')?;
        self.list(b')', |reader| {
            let ty = reader.ty()?;
            if ty == Type::METADATA {
                return reader.metadata_argument().map(|value| operands.push(value));
            }
            if reader.cursor.peek() != b'%'
                && let attributes = reader.parameter_attributes()?
                && !attributes.0.is_empty()
            {
                site.argument_attributes.resize(operands.len() - 1, Default::default());
                site.argument_attributes.push(attributes);
            }
            reader.value(ty).map(|value| operands.push(value))
        })
    }

    /// The type of the result. The text has either that, or the type of the whole function.
    fn apply_signature(
        &self,
        written: Type,
        site: &mut CallSite,
        arguments: &[Value],
        start: usize,
    ) -> Result<Type> {
        let TypeKind::Function { result, ref parameters, variadic } =
            *self.module.types.kind(written)
        else {
            return Ok(written);
        };
        let passed = arguments.iter().map(|&argument| self.type_of(argument));
        let checked = if variadic { parameters.len() } else { arguments.len() };
        if !passed.take(checked).eq(parameters.iter().copied()) {
            let cause =
                format!("the arguments do not suit `{}`", self.module.types.display(written));
            let remedy = "pass a value of each parameter's type";
            return Err(Diagnostic::new(self.cursor.span_from(start), cause, remedy));
        }
        site.fixed_arguments = variadic.then_some(parameters.len() as u32);
        Ok(result)
    }

    fn bundle(&mut self, site: &mut CallSite, operands: &mut Vec<Value>) -> Result<()> {
        let (tag, before) = (self.cursor.string()?, operands.len());
        self.cursor.expect(b'(')?;
        self.list(b')', |reader| {
            let ty = reader.ty()?;
            let value =
                if ty == Type::METADATA { reader.metadata_argument() } else { reader.value(ty) };
            value.map(|value| operands.push(value))
        })?;
        site.bundles.push((tag.into(), (operands.len() - before) as u32));
        Ok(())
    }

    fn call_site(&mut self, site: CallSite, groups: Vec<u32>, start: usize) -> CallSiteId {
        if groups.is_empty() && site == CallSite::default() {
            return CallSiteId::PLAIN;
        }
        *self.call_sites.entry((site, groups)).or_insert_with_key(|(site, groups)| {
            let (id, span) =
                (self.module.call_sites.push(site.clone()), self.cursor.span_from(start));
            self.groups.uses.extend(groups.iter().map(|&group| (GroupUser::Call(id), group, span)));
            id
        })
    }
}
