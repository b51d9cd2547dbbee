//! The operations that are calls of intrinsics. An intrinsic has the operation's name, followed by
//! the types on which it is overloaded, as in `llvm.umax.v8i32`.

use wavelift_base::Result;
use wavelift_mlir::{AttrKind, LlvmType, Name, Op, OpKind, Type, key};

use super::symbols::range;
use super::{Translator, identifier, spaced};

/// A type in an intrinsic's name.
#[derive(Clone, Copy)]
enum Overload {
    Result,
    Operand(usize),
    /// Of the struct that is the result.
    Field(usize),
}

fn overloads(kind: OpKind, name: &str) -> &'static [Overload] {
    use {OpKind::*, Overload::*};
    match kind {
        LlvmTrap | LlvmDebugtrap | LlvmAssume | LlvmCallIntrinsic => &[],
        LlvmPowi | LlvmLdexp | LlvmMaskedStore | LlvmMaskedScatter => &[Operand(0), Operand(1)],
        LlvmFrexp => &[Operand(0), Field(1)],
        LlvmLround | LlvmLlround | LlvmLrint | LlvmLlrint | LlvmScmp | LlvmUcmp
        | LlvmMaskedLoad | LlvmMaskedGather | RocdlMakeBufferRsrc => &[Result, Operand(0)],
        LlvmVectorReduceFadd | LlvmVectorReduceFmul => &[Operand(1)],
        LlvmMemcpy | LlvmMemmove => &[Operand(0), Operand(1), Operand(2)],
        LlvmMemset => &[Operand(0), Operand(2)],
        LlvmStacksave
        | LlvmStepvector
        | LlvmVectorInterleave2
        | RocdlBallot
        | RocdlRawPtrBufferLoad => &[Result],
        RocdlReadlane | RocdlReadfirstlane | RocdlUpdateDpp | RocdlPermlanex16 | RocdlFmed3
        | RocdlRcp | RocdlSqrt | RocdlExp | RocdlExp2 | RocdlLog | RocdlSin | RocdlCos
        | RocdlTanh => &[Result],
        _ if name.starts_with("rocdl.wmma.") => &[Result, Operand(0)],
        _ if name.starts_with("llvm.") || name.starts_with("rocdl.raw.") => &[Operand(0)],
        _ => &[],
    }
}

/// An argument of a call: its type for the declaration, and all of its text.
struct Argument {
    ty: String,
    text: String,
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, op: Op) -> Result<()> {
        let (ir, kind, name) = (self.ir, self.ir.kind(op), self.ir.op_name(op));
        if kind == OpKind::RocdlBarrier {
            self.emit("fence syncscope(\"workgroup\") release".into());
            let call = self.declared_call("", "void", "llvm.amdgcn.s.barrier", &[]);
            self.emit(call);
            self.emit("fence syncscope(\"workgroup\") acquire".into());
            return Ok(());
        }
        for (prefix, function) in [
            ("rocdl.workgroup.dim.", "__ockl_get_local_size"),
            ("rocdl.grid.dim.", "__ockl_get_num_groups"),
        ] {
            if let Some(axis) = name.strip_prefix(prefix) {
                return self.launch_size(function, "xyz".find(axis).unwrap_or(0));
            }
        }
        let mut callee = match (name.strip_prefix("rocdl."), self.text_of(key::INTRIN)) {
            (Some(rest), _) => format!("llvm.amdgcn.{}", rest.replace('_', ".")),
            (_, Some(own)) if kind == OpKind::LlvmCallIntrinsic => {
                String::from_utf8_lossy(own).into_owned()
            }
            _ => name.replacen(".intr", "", 1),
        };
        let arguments = self.intrinsic_arguments(op)?;
        for &overload in overloads(kind, name) {
            let ty = match (overload, ir.result_types(op).next().and_then(|ty| ir.llvm_type(ty))) {
                (Overload::Operand(position), _) => ir.operand_type(op, position),
                (Overload::Field(position), Some(LlvmType::Struct { fields, .. }))
                    if position < fields.len() =>
                {
                    fields[position]
                }
                _ => ir.result_type(op),
            };
            callee += &format!(".{}", self.mangled(ty));
        }
        // These give the old value, although the operations do not.
        let gives_more =
            name.starts_with("rocdl.raw.ptr.buffer.atomic.") && ir.results(op).is_empty();
        let result = self.ty_or_void(if gives_more {
            Some(ir.operand_type(op, 0))
        } else {
            ir.result_types(op).next()
        })?;
        let attributes = spaced([
            self.flags(),
            self.parameter_attributes(key::RES_ATTRS, 0)?,
            self.result_range(&result),
        ]);
        let call = self.declared_call(&attributes, &result, &callee, &arguments);
        if gives_more {
            drop(self.emit_temporary(call))
        } else {
            self.emit(call)
        }
        Ok(())
    }

    fn result_range(&self, ty: &str) -> String {
        self.ir
            .attr(self.op, key::RANGE)
            .and_then(|attr| range(self.ir, attr, Some(ty)))
            .unwrap_or_default()
    }

    fn intrinsic_arguments(&mut self, op: Op) -> Result<Vec<Argument>> {
        use OpKind::*;
        let (ir, kind) = (self.ir, self.ir.kind(op));
        let mut arguments = Vec::new();
        for (text, ty) in self.arguments(0)?.into_iter().zip(ir.operand_types(op)) {
            arguments.push(Argument { ty: self.ty(ty)?, text });
        }
        if matches!(kind, LlvmMaskedLoad | LlvmMaskedGather | LlvmMaskedStore | LlvmMaskedScatter) {
            let pointer = &mut arguments[usize::from(ir.results(op).is_empty())];
            if let Some(bytes @ 1..) = ir.int_attr(op, key::ALIGNMENT) {
                pointer.text.insert_str(pointer.ty.len(), &format!(" align {bytes}"));
            }
            if arguments.len() == 2 {
                let ty = self.ty(ir.result_type(op))?;
                arguments.push(Argument { text: format!("{ty} poison"), ty });
            }
            return Ok(arguments);
        }
        for name in kind.own_attrs() {
            match name {
                key::SIGN_A => arguments.insert(0, self.immediate(name)?),
                key::SIGN_B => arguments.insert(2, self.immediate(name)?),
                key::INTRIN | key::RANGE | key::ARG_ATTRS | key::RES_ATTRS => {}
                key::FASTMATH_FLAGS | key::OP_BUNDLE_SIZES => {}
                _ => arguments.push(self.immediate(name)?),
            }
        }
        Ok(arguments)
    }

    /// An integer attribute. One that is absent is false.
    fn immediate(&mut self, name: Name) -> Result<Argument> {
        let (value, ty) = match self.ir.attr(self.op, name).map(|attr| self.ir.attr_kind(attr)) {
            Some(&AttrKind::Int(value, ty)) => (value, ty),
            _ => (0, Type::I1),
        };
        let (value, ty) = (
            if ty == Type::I1 { (value != 0).to_string() } else { value.to_string() },
            self.ty(ty)?,
        );
        Ok(Argument { text: format!("{ty} {value}"), ty })
    }

    /// A size of the launch. Upstream asks the device library, whose result has 64 bits.
    fn launch_size(&mut self, function: &str, axis: usize) -> Result<()> {
        let axis = Argument { ty: "i32".into(), text: format!("i32 {axis}") };
        let call = self.declared_call(&self.result_range("i64"), "i64", function, &[axis]);
        let (result, wide) = (self.ir.results(self.op).at(0), self.emit_temporary(call));
        if self.ir.type_of(result) != Type::I64 && self.body.needed_narrow.contains(&result) {
            let ty = self.ty(self.ir.type_of(result))?;
            self.emit(format!("trunc i64 {wide} to {ty}"));
        }
        self.body.wide.insert(result, wide);
        Ok(())
    }

    /// The text of a call, whose callee is now declared.
    fn declared_call(
        &mut self,
        attributes: &str,
        result: &str,
        callee: &str,
        arguments: &[Argument],
    ) -> String {
        let callee = identifier('@', callee);
        let list =
            |part: fn(&Argument) -> &str| arguments.iter().map(part).collect::<Vec<_>>().join(", ");
        if !self.declarations.contains_key(&callee) {
            let is_declared = self.symbols.values().any(|name| *name == callee);
            let declaration = format!("declare {result} {callee}({})\n", list(|it| &it.ty));
            self.declarations
                .insert(callee.clone(), if is_declared { String::new() } else { declaration });
        }
        spaced(["call", attributes, result, &format!("{callee}({})", list(|it| &it.text))])
    }
}
