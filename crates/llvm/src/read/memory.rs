//! The instructions that touch memory.

use wavelift_base::{Diagnostic, Result};

use super::Reader;
use super::instructions::Parsed;
use crate::{Align, Atomic, AtomicOp, Op, Ordering, SyncScope, Type, TypeKind, Value};

impl Reader<'_> {
    pub(super) fn load(&mut self, is_atomic: bool, operands: &mut Vec<Value>) -> Result<Parsed> {
        let ty = self.type_and_comma()?;
        operands.push(self.typed_value()?);
        let atomic = is_atomic.then(|| self.atomic()).transpose()?;
        let align = self.access_alignment()?.unwrap_or(self.module.types.align(ty));
        Ok(Parsed { op: Op::Load { align, atomic }, ty })
    }

    pub(super) fn store(&mut self, is_atomic: bool, operands: &mut Vec<Value>) -> Result<Parsed> {
        self.typed_values(2, operands)?;
        let atomic = is_atomic.then(|| self.atomic()).transpose()?;
        let natural = self.module.types.align(self.type_of(operands[0]));
        let align = self.access_alignment()?.unwrap_or(natural);
        Ok(Parsed { op: Op::Store { align, atomic }, ty: Type::VOID })
    }

    pub(super) fn alloca(&mut self, operands: &mut Vec<Value>) -> Result<Parsed> {
        let element = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, None);
        while self.cursor.eat_comma_before_operand() {
            if self.cursor.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(own) = self.address_space()? {
                space = Some(own);
            } else {
                count = Some(self.typed_value()?);
            }
        }
        operands.push(count.unwrap_or_else(|| self.small_int(1)));
        let op = Op::Alloca { element, align: align.unwrap_or(self.module.types.align(element)) };
        Ok(Parsed { op, ty: self.module.types.pointer(space.unwrap_or_default()) })
    }

    pub(super) fn atomic_rmw(&mut self, operands: &mut Vec<Value>) -> Result<Parsed> {
        if self.cursor.is_at_word("elementwise") {
            return Err(self.unsupported("`elementwise`"));
        }
        let op = self.cursor.expect_keyword(AtomicOp::from_word, "an atomic operation")?;
        self.typed_values(2, operands)?;
        let (ty, atomic) = (self.type_of(operands[1]), self.atomic()?);
        Ok(Parsed { op: Op::AtomicRmw { op, align: self.atomic_alignment(ty)?, atomic }, ty })
    }

    pub(super) fn compare_exchange(&mut self, operands: &mut Vec<Value>) -> Result<Parsed> {
        let start = self.cursor.at;
        self.typed_values(3, operands)?;
        let (ty, atomic, failure) = (self.type_of(operands[1]), self.atomic()?, self.ordering()?);
        let op = Op::CmpXchg { align: self.atomic_alignment(ty)?, atomic, failure };
        let pair = TypeKind::Struct { name: None, fields: [ty, Type::I1].into(), packed: false };
        Ok(Parsed { op, ty: self.make_type(pair, start)? })
    }

    /// `[syncscope("...")] ordering`
    pub(super) fn atomic(&mut self) -> Result<Atomic> {
        let mut scope = SyncScope::System;
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let (start, name) = (self.cursor.at, self.cursor.string()?);
            scope = SyncScope::from_word(&name).ok_or_else(|| {
                Diagnostic::new(
                    self.cursor.span_from(start),
                    format!("AMDGPU has no scope `{}`", name.escape_debug()),
                    "write `agent`, `workgroup`, `wavefront` or `singlethread`, or none for the system",
                )
            })?;
            self.cursor.expect(b')')?;
        }
        Ok(Atomic { scope, ordering: self.ordering()? })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.cursor.expect_keyword(Ordering::from_word, "an ordering such as `monotonic`")
    }

    fn access_alignment(&mut self) -> Result<Option<Align>> {
        if !self.cursor.eat_comma_before_operand() {
            return Ok(None);
        }
        self.cursor.expect_word("align")?;
        self.alignment().map(Some)
    }

    fn atomic_alignment(&mut self, ty: Type) -> Result<Align> {
        Ok(self.access_alignment()?.unwrap_or(Align::at_least(self.module.types.store_size(ty))))
    }
}
