//! The operations of the `llvm` dialect that are instructions.

use wavelift_base::Result;
use wavelift_mlir::ops::{
    AsmDialect, DYNAMIC_INDEX, FAILURE_ORDERING, IntPredicate, Keywords, LlvmFloatPredicate,
    Ordering, RmwOperation, SUCCESS_ORDERING, TailCall, Word, no_wrap_words,
};
use wavelift_mlir::{AttrKind, Op, OpKind, Type, Value, key};

use super::function::block_mark;
use super::{Translator, quoted, spaced};

/// Attributes of any access, and the metadata that each becomes, in the order in which LLVM has it.
const MARKERS: [(&str, &str); 6] = [
    ("invariant", "!invariant.load !{}"),
    ("nontemporal", "!nontemporal !{i32 1}"),
    ("rocdl.ignore_denormal_mode", "!amdgpu.ignore.denormal.mode !{}"),
    ("rocdl.last_use", "!amdgpu.last.use !{}"),
    ("rocdl.no_fine_grained_memory", "!amdgpu.no.fine.grained.memory !{}"),
    ("rocdl.no_remote_memory", "!amdgpu.no.remote.memory !{}"),
];

impl Translator<'_> {
    pub(super) fn instruction(&mut self, op: Op) -> Result<()> {
        use OpKind::*;
        let ir = self.ir;
        let Some(name) =
            ir.op_name(op).strip_prefix("llvm.").filter(|name| !name.starts_with("intr."))
        else {
            return self.intrinsic(op);
        };
        let operands = ir.operands(op);
        let text = match ir.kind(op) {
            LlvmAdd | LlvmSub | LlvmMul | LlvmShl | LlvmUdiv | LlvmSdiv | LlvmLshr | LlvmAshr
            | LlvmUrem | LlvmSrem | LlvmAnd | LlvmOr | LlvmXor | LlvmFadd | LlvmFsub | LlvmFmul
            | LlvmFdiv | LlvmFrem | LlvmIcmp | LlvmFcmp => {
                let pair = format!("{}, {}", self.typed(operands[0])?, self.bare(operands[1])?);
                spaced([name, &self.flags(), self.predicate(), &pair])
            }
            LlvmTrunc | LlvmZext | LlvmSext | LlvmFpext | LlvmFptrunc | LlvmSitofp | LlvmUitofp
            | LlvmFptosi | LlvmFptoui | LlvmPtrtoint | LlvmInttoptr | LlvmAddrspacecast
            | LlvmBitcast => spaced([
                name,
                &self.flags(),
                &self.typed(operands[0])?,
                "to",
                &self.ty(ir.result_type(op))?,
            ]),
            LlvmFneg | LlvmFreeze | LlvmSelect | LlvmExtractelement | LlvmInsertelement
            | LlvmUnreachable => spaced([name, &self.flags(), &self.listed(operands)?]),
            LlvmExtractvalue | LlvmInsertvalue => {
                let position: String =
                    ir.ints_attr(op, key::POSITION).iter().map(|at| format!(", {at}")).collect();
                format!("{name} {}{position}", self.listed(operands)?)
            }
            LlvmShufflevector => format!(
                "{name} {}, {}",
                self.listed(operands)?,
                shuffle_mask(ir.ints_attr(op, key::MASK))
            ),
            LlvmAlloca | LlvmGetelementptr => self.address(op)?,
            LlvmLoad | LlvmStore | LlvmAtomicrmw | LlvmCmpxchg | LlvmFence => {
                self.access(op, name)? + &self.metadata()
            }
            LlvmReturn if operands.is_empty() => "ret void".into(),
            LlvmReturn => format!("ret {}", self.listed(operands)?),
            LlvmBr | LlvmCondBr | LlvmSwitch => self.branch(op)?,
            LlvmCall => self.call(op)?,
            LlvmInlineAsm => self.inline_assembly(op)?,
            LlvmCallIntrinsic => return self.intrinsic(op),
            _ => return self.refuse_operation(),
        };
        self.emit(text);
        Ok(())
    }

    fn listed(&mut self, values: &[Value]) -> Result<String> {
        Ok(values.iter().map(|&value| self.typed(value)).collect::<Result<Vec<_>>>()?.join(", "))
    }

    /// What the operation may assume.
    pub(super) fn flags(&self) -> String {
        let (overflow, math) = (self.ir.overflow(self.op), self.ir.fastmath(self.op));
        let math = [
            (math.reassoc, "reassoc"),
            (math.nnan, "nnan"),
            (math.ninf, "ninf"),
            (math.nsz, "nsz"),
            (math.arcp, "arcp"),
            (math.contract, "contract"),
            (math.afn, "afn"),
        ];
        // LLVM allows these only where there are floats.
        let types = self.ir.result_types(self.op).chain(
            self.ir.operand_types(self.op).filter(|_| self.ir.kind(self.op) == OpKind::LlvmFcmp),
        );
        let has_floats = types.into_iter().any(|ty| self.ir.is_float(self.ir.element(ty)));
        let math = if math.iter().all(|&(on, _)| on) { &[(true, "fast")] } else { &math[..] };
        let words = [(overflow.nuw, "nuw"), (overflow.nsw, "nsw")]
            .into_iter()
            .chain(math.iter().copied().filter(|_| has_floats));
        let units = [
            self.flag(key::IS_EXACT, "exact"),
            self.flag(key::IS_DISJOINT, "disjoint"),
            self.flag(key::NON_NEG, "nneg"),
        ];
        spaced(words.filter(|&(on, _)| on).map(|(_, word)| word).chain(units))
    }

    fn predicate(&self) -> &'static str {
        let word = match self.ir.kind(self.op) {
            OpKind::LlvmIcmp => self.ir.word_attr::<IntPredicate>(self.op).map(Word::word),
            OpKind::LlvmFcmp => self.ir.word_attr::<LlvmFloatPredicate>(self.op).map(Word::word),
            _ => None,
        };
        word.unwrap_or_default().trim_start_matches('_')
    }

    fn address(&mut self, op: Op) -> Result<String> {
        let (ir, operands) = (self.ir, self.ir.operands(op));
        let element = ir.type_attr(op, key::ELEM_TYPE).unwrap_or(Type::I8);
        let mut parts = vec![self.ty(element)?, self.typed(operands[0])?];
        if ir.kind(op) == OpKind::LlvmAlloca {
            parts.retain(|part| part != "i32 1");
            let preferred = self.layout.alignment(ir, element, true);
            parts.push(format!(
                "align {}",
                ir.int_attr(op, key::ALIGNMENT).map_or(preferred, |bytes| bytes as u64)
            ));
            let space = ir.pointer_space(ir.result_type(op)).filter(|&space| space != 0);
            parts.extend(space.map(|space| format!("addrspace({space})")));
            return Ok(format!("alloca {}", parts.join(", ")));
        }
        let mut values = operands[1..].iter();
        for &index in ir.ints_attr(op, key::RAW_CONSTANT_INDICES) {
            parts.push(match (index == DYNAMIC_INDEX).then(|| values.next()).flatten() {
                Some(&value) => self.typed(value)?,
                None => format!("i32 {index}"),
            });
        }
        let flags = no_wrap_words(ir.int_attr(op, key::NO_WRAP_FLAGS).unwrap_or(0));
        Ok(spaced(["getelementptr", &spaced(flags), &parts.join(", ")]))
    }

    fn access(&mut self, op: Op, name: &str) -> Result<String> {
        let (ir, kind) = (self.ir, self.ir.kind(op));
        let word = |keywords: &Keywords| {
            ir.word_attr_in(op, keywords)
                .filter(|&it: &Ordering| it != Ordering::NotAtomic)
                .map_or("", Word::word)
        };
        let orderings = spaced([Ordering::KEYWORDS, SUCCESS_ORDERING, FAILURE_ORDERING].map(word));
        let scope =
            self.text_of(key::SYNCSCOPE).filter(|scope| !scope.is_empty() && !orderings.is_empty());
        let ordering = spaced([
            scope.map(|scope| format!("syncscope({})", quoted(scope))).unwrap_or_default(),
            orderings,
        ]);
        let (ty, mut operands) = (ir.operand_types(op).last(), self.listed(ir.operands(op))?);
        let natural = match (kind, ty) {
            (OpKind::LlvmLoad, _) => {
                operands = format!("{}, {operands}", self.ty(ir.result_type(op))?);
                self.layout.alignment(ir, ir.result_type(op), false)
            }
            (OpKind::LlvmStore, _) => self.layout.alignment(ir, ir.operand_type(op, 0), false),
            (_, Some(ty)) => self.layout.stored_bytes(ir, ty),
            (_, None) => return Ok(format!("fence {ordering}")),
        };
        let is_plain = ordering.is_empty() || !matches!(kind, OpKind::LlvmLoad | OpKind::LlvmStore);
        let operation =
            ir.word_attr::<RmwOperation>(op).map_or("", Word::word).trim_start_matches('_');
        let words = [
            name,
            if is_plain { "" } else { "atomic" },
            self.flag(key::WEAK, "weak"),
            self.flag(key::VOLATILE, "volatile"),
        ];
        let alignment = ir.int_attr(op, key::ALIGNMENT).map_or(natural, |bytes| bytes as u64);
        Ok(format!(
            "{}, align {alignment}",
            spaced(words.into_iter().chain([operation, &operands, &ordering]))
        ))
    }

    fn metadata(&self) -> String {
        let ir = self.ir;
        let present = MARKERS.iter().filter(|(name, _)| ir.attr_named(self.op, name).is_some());
        let mut text: String = present.map(|(_, marker)| format!(", {marker}")).collect();
        if let Some(attr) = ir.attr_named(self.op, "llvm.mmra") {
            let tag = |&attr| {
                let mut strings = ir
                    .dialect_body(attr, "llvm.mmra_tag")?
                    .split('"')
                    .skip(1)
                    .step_by(2)
                    .map(|it| quoted(it.as_bytes()));
                Some(format!("!{{!{}, !{}}}", strings.next()?, strings.next()?))
            };
            let tags: Vec<_> =
                ir.as_array(attr).unwrap_or(&[attr]).iter().filter_map(tag).collect();
            text += &match &tags[..] {
                [] => String::new(),
                [tag] => format!(", !mmra {tag}"),
                _ => format!(", !mmra !{{{}}}", tags.join(", ")),
            };
        }
        text
    }

    fn branch(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let labels: Vec<_> =
            ir.successors(op).iter().map(|&block| format!("label {}", block_mark(block))).collect();
        let text = match ir.kind(op) {
            OpKind::LlvmBr => format!("br {}", labels[0]),
            OpKind::LlvmCondBr => {
                format!("br {}, {}", self.typed(ir.operands(op)[0])?, labels.join(", "))
            }
            _ => {
                let ty = self.ty(ir.operand_type(op, 0))?;
                let cases = ir.switch_cases(op).iter().zip(&labels[1..]);
                let cases: String =
                    cases.map(|(case, label)| format!("    {ty} {case}, {label}\n")).collect();
                format!("switch {}, {} [\n{cases}  ]", self.typed(ir.operands(op)[0])?, labels[0])
            }
        };
        let weights: String =
            ir.ints_attr(op, key::BRANCH_WEIGHTS).iter().map(|it| format!(", i32 {it}")).collect();
        Ok(if weights.is_empty() {
            text
        } else {
            format!("{text}, !prof !{{!\"branch_weights\"{weights}}}")
        })
    }

    /// The operands of a call from `first` on, each with its attributes.
    pub(super) fn arguments(&mut self, first: usize) -> Result<Vec<String>> {
        let mut arguments = Vec::new();
        for (position, &value) in self.ir.operands(self.op)[first..].iter().enumerate() {
            let ty = self.ty(self.ir.type_of(value))?;
            arguments.push(spaced([
                ty,
                self.parameter_attributes(key::ARG_ATTRS, position)?,
                self.bare(value)?,
            ]));
        }
        Ok(arguments)
    }

    fn call(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let (callee, first) =
            match ir.referenced_symbol(op, key::CALLEE).map(|callee| self.symbols.get(&callee)) {
                Some(Some(name)) => (name.clone(), 0),
                Some(None) => return self.refuse_operation(),
                None => (self.bare(ir.operands(op)[0])?, 1),
            };
        let ty = ir.type_attr(op, key::VAR_CALLEE_TYPE).or(ir.result_types(op).next());
        let attributes = [
            ("always_inline", "alwaysinline"),
            ("convergent", "convergent"),
            ("no_inline", "noinline"),
            ("no_unwind", "nounwind"),
            ("will_return", "willreturn"),
        ];
        let attributes = spaced(attributes.map(|(name, word)| self.named_flag(name, word)));
        Ok(spaced([
            self.word::<TailCall>(),
            "call",
            &self.flags(),
            self.calling_convention(),
            &self.parameter_attributes(key::RES_ATTRS, 0)?,
            &self.ty_or_void(ty)?,
            &format!("{callee}({})", self.arguments(first)?.join(", ")),
            &attributes,
        ]))
    }

    fn inline_assembly(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        if ir
            .attr_named(op, "operand_attrs")
            .is_some_and(|it| *ir.attr_kind(it) != AttrKind::Array([].into()))
        {
            return self.refuse_operation();
        }
        let [code, constraints] = [key::ASM_STRING, key::CONSTRAINTS]
            .map(|name| quoted(self.text_of(name).unwrap_or_default()));
        Ok(spaced([
            "call",
            &self.ty_or_void(ir.result_types(op).next())?,
            "asm",
            self.flag(key::HAS_SIDE_EFFECTS, "sideeffect"),
            self.flag(key::IS_ALIGN_STACK, "alignstack"),
            if ir.word_attr(op) == Some(AsmDialect::Intel) { "inteldialect" } else { "" },
            &format!("{code}, {constraints}({})", self.listed(ir.operands(op))?),
        ]))
    }
}

fn shuffle_mask(mask: &[i64]) -> String {
    let lanes: Vec<_> = mask
        .iter()
        .map(|&at| if at < 0 { "i32 poison".into() } else { format!("i32 {at}") })
        .collect();
    let lanes = if mask.iter().all(|&at| at == 0) {
        "zeroinitializer".into()
    } else {
        format!("<{}>", lanes.join(", "))
    };
    format!("<{} x i32> {lanes}", mask.len())
}
