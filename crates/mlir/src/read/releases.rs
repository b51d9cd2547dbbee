//! Gives an operation of MLIR 23 or 24 the shape that it has in 22, so that nothing after the
//! reader meets two. What 22 cannot say stays as an attribute, or as an optional result.

use wavelift_base::{Diagnostic, Result};

use super::Parser;
use crate::ops::{AttrRule, Encoding, MOVABLE, SCHEDULING_OPTIONS, rocdl_enum_value};
use crate::{Attr, AttrKind, Block, Name, NamedAttr, NewOp, OpKind, Type, Value, key};

/// Attributes of `rocdl` that were its last operands, in their order.
const FORMER_OPERANDS: [Name; 6] =
    [key::CBSZ, key::ABID, key::BLGP, key::OPSEL_A, key::OPSEL_B, key::AUX];

impl Parser<'_> {
    /// Changes the pending operation, whose operands are resolved. It may add to `block` before it.
    pub(super) fn adapt(&mut self, block: Block, is_generic: bool) -> Result<()> {
        let kind = self.op.new.kind;
        if is_generic {
            self.adapt_generic_form();
        }
        match kind {
            OpKind::AmdgpuSchedBarrier => self.adapt_scheduling_options(),
            OpKind::RocdlMakeBufferRsrc => {
                if let Some(&bytes) = self.op.new.operands.get(2)
                    && self.ir.type_of(bytes) == Type::I32
                {
                    let new = NewOp { operands: vec![bytes], ..NewOp::default() };
                    self.op.new.operands[2] = self.before(block, OpKind::LlvmZext, new, Type::I64);
                }
                Ok(())
            }
            _ if !self.op.new.attrs.is_empty() && kind.dialect() == "rocdl" => {
                self.adapt_rocdl_immediates(block)
            }
            _ => Ok(()),
        }
    }

    fn adapt_generic_form(&mut self) {
        let kind = self.op.new.kind;
        // `#gpu<dim x>` became `#gpu.dim<x>`.
        for rule in kind.definition().attrs {
            if let AttrRule::NeedsWord(keywords) | AttrRule::MayWord(keywords) = *rule
                && let Encoding::Dialect(dialect, prefix) = keywords.encoding
                && let Some(attr) = self.pending_attr(keywords.key)
                && let AttrKind::Dialect { name, body: Some(word), .. } = *self.ir.attr_kind(attr)
                && let Some((_, own)) = self.ir.text(name).split_once('.')
                && prefix.strip_suffix(' ') == Some(own)
            {
                let older =
                    self.ir.dialect_attr(dialect, &format!("{prefix}{}", self.ir.text(word)));
                self.replace_attr(keywords.key, older);
            }
        }
        if kind == OpKind::GpuFunc && self.take_attr(key::KERNEL).is_some() {
            self.take_attr(key::GPU_KERNEL);
            self.set_attr(key::GPU_KERNEL, Attr::UNIT);
        }
        if kind == OpKind::GpuBarrier
            && let Some(scope) = self.pending_attr(key::SCOPE)
            && self.ir.dialect_body(scope, "gpu.barrier_scope") == Some("workgroup")
        {
            self.take_attr(key::SCOPE);
        }
        // A launch has gained a last group of operands, for a stream.
        if kind == OpKind::GpuLaunch
            && let Some(attr) = self.pending_attr(key::OPERAND_SEGMENT_SIZES)
            && let AttrKind::DenseArray(sizes, ty) = *self.ir.attr_kind(attr)
            && let [older @ .., 0] = self.ir.ints(sizes)
            && older.len() == kind.definition().operands.len()
        {
            let older = Box::<[i64]>::from(older);
            let sizes = self.ir.intern_ints(&older);
            let attr = self.ir.intern_attr(AttrKind::DenseArray(sizes, ty));
            self.replace_attr(key::OPERAND_SEGMENT_SIZES, attr);
        }
    }

    /// A kind of instruction that 22 has no word for may not pass, which is always allowed.
    fn adapt_scheduling_options(&mut self) -> Result<()> {
        let options = self.pending_attr(key::OPTS);
        let Some(mask) = options.map(|it| self.enum_value(it)).transpose()?.flatten() else {
            return Ok(());
        };
        let words = MOVABLE.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 != 0);
        let words = words.map(|(_, &word)| word).collect::<Vec<_>>().join("|");
        let words = if words.is_empty() { "none" } else { &words };
        let older = self.ir.dialect_attr(SCHEDULING_OPTIONS, words);
        self.replace_attr(key::OPTS, older);
        Ok(())
    }

    fn adapt_rocdl_immediates(&mut self, block: Block) -> Result<()> {
        for position in 0..self.op.new.attrs.len() {
            if let Some(value) = self.enum_value(self.op.new.attrs[position].value)? {
                self.op.new.attrs[position].value =
                    self.ir.intern_attr(AttrKind::Int(value.into(), Type::I32));
            }
        }
        let kind = self.op.new.kind;
        for name in
            FORMER_OPERANDS.into_iter().filter(|&name| kind.own_attrs().all(|own| own != name))
        {
            if let Some(value) = self.take_attr(name) {
                let attrs = vec![NamedAttr { name: key::VALUE, value }];
                let new = NewOp { attrs, ..NewOp::default() };
                let constant = self.before(block, OpKind::LlvmMlirConstant, new, Type::I32);
                // A scaled product has each scale after the choice of its byte.
                let is_scaled = self.op.new.kind.name().starts_with("rocdl.mfma.scale.");
                let after = if is_scaled { 2 - usize::from(name == key::OPSEL_B) } else { 0 };
                let operands = &mut self.op.new.operands;
                operands.insert(operands.len().saturating_sub(after), constant);
            }
        }
        Ok(())
    }

    /// The number that an attribute stands for, if it is one of the enums of `rocdl`.
    fn enum_value(&self, attr: Attr) -> Result<Option<i32>> {
        let AttrKind::Dialect { name, body: Some(words), .. } = *self.ir.attr_kind(attr) else {
            return Ok(None);
        };
        rocdl_enum_value(self.ir.text(name), self.ir.text(words)).transpose().map_err(|word| {
            let cause = format!("`#{}` has no variant `{word}`", self.ir.text(name));
            Diagnostic::new(self.op.new.span, cause, "correct it, or write the number")
        })
    }

    /// Puts an operation with one result before the pending one.
    fn before(&mut self, block: Block, kind: OpKind, new: NewOp, result: Type) -> Value {
        let span = self.op.new.span;
        let op = self.ir.create_op(&mut NewOp { kind, span, results: vec![result], ..new });
        self.ir.append_op(block, op);
        self.ir.results(op).at(0)
    }

    fn replace_attr(&mut self, name: Name, value: Attr) {
        let entries = self.op.new.attrs.iter_mut().filter(|entry| entry.name == name);
        entries.for_each(|entry| entry.value = value);
    }

    fn take_attr(&mut self, name: Name) -> Option<Attr> {
        let new = &mut self.op.new;
        let position = new.attrs.iter().position(|entry| entry.name == name)?;
        new.properties -= usize::from(position < new.properties);
        Some(new.attrs.remove(position).value)
    }
}
