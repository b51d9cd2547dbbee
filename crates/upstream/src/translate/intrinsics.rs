//! The operations that are calls of intrinsics. An intrinsic has the operation's name, followed by
//! the types on which it is overloaded, as in `llvm.umax.v8i32`.

use wavelift_base::Result;
use wavelift_llvm::{
    Atomic, Attribute, CallSite, CastOp, Constant, Inst, Op, Ordering, SyncScope, Type, Value,
};
use wavelift_mlir::{self as mlir, AttrKind, Ir, Name, OpKind, key};

use super::Translator;
use super::calls::add_attribute;

/// A type in an intrinsic's name.
#[derive(Clone, Copy)]
enum Overload {
    Result,
    Argument(usize),
    /// Of the struct that is the result.
    Field(u64),
}

fn overloads(kind: OpKind) -> &'static [Overload] {
    use {OpKind::*, Overload::*};
    match kind {
        LlvmTrap | LlvmDebugtrap | LlvmAssume => &[],
        LlvmPowi | LlvmLdexp | LlvmMaskedStore | LlvmMaskedScatter | LlvmPtrmask => {
            &[Argument(0), Argument(1)]
        }
        LlvmFrexp => &[Argument(0), Field(1)],
        LlvmLround
        | LlvmLlround
        | LlvmLrint
        | LlvmLlrint
        | LlvmScmp
        | LlvmUcmp
        | LlvmMaskedLoad
        | LlvmMaskedGather
        | LlvmVectorExtract
        | LlvmGetActiveLaneMask
        | RocdlMakeBufferRsrc => &[Result, Argument(0)],
        RocdlLoadToLds | RocdlLoadAsyncToLds => &[Argument(0)],
        RocdlRawPtrBufferLoadLds | RocdlRawPtrBufferLoadAsyncLds => &[],
        RocdlDsReadTr4B64 | RocdlDsReadTr6B96 | RocdlDsReadTr8B64 | RocdlDsReadTr16B64 => &[Result],
        LlvmVectorInsert => &[Result, Argument(1)],
        LlvmVectorReduceFadd | LlvmVectorReduceFmul => &[Argument(1)],
        LlvmMemcpy | LlvmMemcpyInline | LlvmMemmove => &[Argument(0), Argument(1), Argument(2)],
        LlvmMemset | LlvmMemsetInline => &[Argument(0), Argument(2)],
        LlvmStacksave | LlvmStepvector | LlvmVectorInterleave2 | LlvmMaskedExpandload => &[Result],
        RocdlBallot
        | RocdlRawPtrBufferLoad
        | RocdlRawBufferLoad
        | RocdlPtrSBufferLoad
        | RocdlReadlane
        | RocdlReadfirstlane
        | RocdlUpdateDpp
        | RocdlPermlanex16
        | RocdlFmed3
        | RocdlRcp
        | RocdlRsq
        | RocdlSqrt
        | RocdlExp
        | RocdlExp2
        | RocdlLog
        | RocdlSin
        | RocdlCos
        | RocdlTanh => &[Result],
        RocdlWmmaI32_16x16x16Iu8 | RocdlWmmaI32_16x16x16Iu4 | RocdlWmmaI32_16x16x32Iu4 => {
            &[Result, Argument(1)]
        }
        RocdlMfmaScale16x16x128 | RocdlMfmaScale32x32x64 => &[Argument(0), Argument(1)],
        RocdlSwmmacI32_16x16x32Iu8 | RocdlSwmmacI32_16x16x32Iu4 | RocdlSwmmacI32_16x16x64Iu4 => {
            &[Result, Argument(1), Argument(3), Argument(5)]
        }
        _ if kind.name().starts_with("rocdl.swmmac.") => {
            &[Result, Argument(0), Argument(1), Argument(3)]
        }
        _ if kind.name().starts_with("rocdl.wmma.") => &[Result, Argument(0)],
        _ if kind.name().starts_with("llvm.intr.") || kind.name().starts_with("rocdl.raw.") => {
            &[Argument(0)]
        }
        _ => &[],
    }
}

fn extends_to_64_bits(ir: &Ir, op: mlir::Op) -> bool {
    matches!(ir.kind(op), OpKind::LlvmSext | OpKind::LlvmZext)
        && ir.result_type(op) == mlir::Type::I64
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, arguments: &mut Vec<Value>) -> Result<()> {
        use OpKind::*;
        let kind = self.ir.kind(self.op);
        match kind {
            // These only allow more, or go with metadata that is left out.
            LlvmNoaliasScopeDecl | LlvmDbgDeclare | LlvmDbgValue | LlvmDbgLabel
            | LlvmInvariantStart | LlvmInvariantEnd => {}
            LlvmSsaCopy | LlvmLaunderInvariantGroup | LlvmStripInvariantGroup => {
                self.define_result(arguments[0])
            }
            RocdlBarrier => self.fenced_barrier(),
            RocdlWorkgroupDimX | RocdlWorkgroupDimY | RocdlWorkgroupDimZ => {
                self.launch_size("__ockl_get_local_size")?
            }
            RocdlGridDimX | RocdlGridDimY | RocdlGridDimZ => {
                self.launch_size("__ockl_get_num_groups")?
            }
            _ => {
                let name = match (
                    kind.name().strip_prefix("rocdl."),
                    kind.name().strip_prefix("llvm.intr."),
                ) {
                    (Some(rest), _) => format!("llvm.amdgcn.{}", rest.replace('_', ".")),
                    (_, Some(rest)) => format!("llvm.{rest}"),
                    _ => match self.text_of(key::INTRIN).filter(|_| kind == LlvmCallIntrinsic) {
                        Some(name) if name.starts_with("llvm.") => name.to_owned(),
                        Some(_) => {
                            return self
                                .refuse("names no intrinsic", "start the name with `llvm.`");
                        }
                        None => return self.refuse_operation(),
                    },
                };
                self.call_intrinsic(name, arguments)?;
            }
        }
        Ok(())
    }

    fn call_intrinsic(&mut self, mut name: String, arguments: &mut Vec<Value>) -> Result<()> {
        let (ir, kind) = (self.ir, self.ir.kind(self.op));
        let type_of = |this: &Self, value| this.module.type_of(&this.code.body, value);
        // The intrinsic gives the old value even if the operation does not.
        let is_atomic = kind.name().contains(".buffer.atomic.");
        let result = if is_atomic { type_of(self, arguments[0]) } else { self.result_type()? };
        let mut site = self.ranged_site(arguments.len(), result)?;
        self.add_immediates(&mut site, arguments, result)?;
        for &overload in overloads(kind) {
            let ty = match overload {
                Overload::Result => result,
                Overload::Argument(position) => type_of(self, arguments[position]),
                Overload::Field(position) => {
                    self.module.types.member(result, position).unwrap_or(result)
                }
            };
            self.mangle(&mut name, ty);
        }
        let mut bundled = 0;
        if kind == OpKind::LlvmAssume {
            for (tag, values) in ir.bundles(self.op).unwrap_or_default() {
                site.bundles.push((String::from_utf8_lossy(tag).into(), values.len() as u32));
                bundled += values.len();
            }
        }
        let callee = self.declared(name, result, &arguments[..arguments.len() - bundled]);
        arguments.insert(0, callee);
        let value = self.push_call(site, result, arguments);
        self.define_result(value);
        Ok(())
    }

    fn ranged_site(&mut self, arguments: usize, result: Type) -> Result<CallSite> {
        let mut site = self.call_site(arguments)?;
        if let Some(range) = self.ir.attr(self.op, key::RANGE) {
            site.result_attributes.0.extend(self.range(range, Some(result))?);
        }
        Ok(site)
    }

    /// What the operation has as attributes, and the intrinsic as arguments.
    fn add_immediates(
        &mut self,
        site: &mut CallSite,
        arguments: &mut Vec<Value>,
        result: Type,
    ) -> Result<()> {
        for name in self.ir.kind(self.op).own_attrs() {
            match name {
                key::INTRIN | key::RANGE | key::ARG_ATTRS | key::RES_ATTRS => {}
                key::FASTMATH_FLAGS | key::OP_BUNDLE_SIZES | key::OP_BUNDLE_TAGS => {}
                key::SIGN_A => arguments.insert(0, self.immediate(name)?),
                key::SIGN_B => arguments.insert(2, self.immediate(name)?),
                // Of a masked access, whose value for the other lanes may be absent.
                key::ALIGNMENT => {
                    if let Some(align) = self.alignment()? {
                        add_attribute(
                            site,
                            usize::from(result == Type::VOID),
                            Attribute::Align(align),
                        );
                    }
                    if arguments.len() == 2 {
                        arguments.push(self.module.intern(result, Constant::Poison));
                    }
                }
                _ => arguments.push(self.immediate(name)?),
            }
        }
        Ok(())
    }

    /// An attribute that is a number. One that is absent is false.
    fn immediate(&mut self, name: Name) -> Result<Value> {
        let Some(attr) = self.ir.attr(self.op, name) else {
            return Ok(self.module.int(Type::I1, 0));
        };
        let (AttrKind::Int(_, ty) | AttrKind::Float(_, ty)) = *self.ir.attr_kind(attr) else {
            return self
                .refuse(&format!("has no number in `{}`", self.ir.text(name)), "give it one");
        };
        self.ty(ty).and_then(|ty| self.constant_of(attr, ty))
    }

    fn fenced_barrier(&mut self) {
        let fence = |ordering| Op::Fence(Atomic { ordering, scope: SyncScope::Workgroup });
        let [release, acquire] = [Ordering::Release, Ordering::Acquire]
            .map(|it| Inst::new(fence(it), Type::VOID, self.ir.span(self.op)));
        self.code.body.push(release, &[]);
        let barrier = self.declared("llvm.amdgcn.s.barrier".into(), Type::VOID, &[]);
        self.push_call(CallSite::default(), Type::VOID, &[barrier]);
        self.code.body.push(acquire, &[]);
    }

    /// A size of the launch. Upstream asks the device library, whose result has 64 bits.
    fn launch_size(&mut self, function: &str) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let axis =
            ["x", "y", "z"].iter().position(|axis| ir.op_name(op).ends_with(axis)).unwrap_or(0);
        let (axis, site) =
            (self.module.int(Type::I32, axis as i128), self.ranged_site(0, Type::I64)?);
        let callee = self.declared(function.into(), Type::I64, &[axis]);
        let (result, wide) =
            (ir.results(op).at(0), self.push_call(site, Type::I64, &[callee, axis]));
        self.code.wide.insert(result, wide);
        let needed_narrow = self.code.needed_narrow.get_or_insert_with(|| {
            let others = ir.parent_region(op).into_iter().flat_map(|region| ir.ops_in(region));
            others
                .filter(|&op| !extends_to_64_bits(ir, op))
                .flat_map(|op| ir.operands(op))
                .copied()
                .collect()
        });
        let is_needed = needed_narrow.contains(&result);
        let value = match self.result_type()? {
            ty if ty == Type::I64 || !is_needed => wide,
            ty => self
                .code
                .body
                .push(Inst::new(Op::Cast(CastOp::Trunc), ty, ir.span(op)), &[wide])
                .into(),
        };
        self.define_result(value);
        Ok(())
    }

    /// The result of the current operation, if that extends what was computed in 64 bits.
    pub(super) fn already_wide(&self) -> Option<Value> {
        let is_extension = extends_to_64_bits(self.ir, self.op);
        is_extension.then(|| self.code.wide.get(&self.ir.operands(self.op)[0]).copied()).flatten()
    }
}
