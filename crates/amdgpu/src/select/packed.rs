//! Dot products, and conversions of narrow floats. Lowering has left only those that the chip has.

use smallvec::SmallVec;
use wavelift_isa::{Op, Operand};
use wavelift_kir::{RecodeArgs, Recoding, Value};
use wavelift_target::MatrixElement::*;
use wavelift_target::NarrowFloat::E4M3;
use wavelift_target::{Dot, Way};

use super::Selector;
use crate::mir::{Arg, Bank, Node, Reg};

/// So many conversions are remembered for the other dwords of their results.
const REMEMBERED: usize = 4;

/// A conversion that has been emitted.
pub(super) struct Recoded {
    /// Its first dword.
    recoding: Recoding,
    args: Vec<Value>,
    result: Reg,
    /// How many regions were open where it was made.
    pub depth: usize,
}

impl Selector<'_> {
    pub(super) fn dot(&mut self, value: Value, dot: Dot) -> Arg {
        use Op::*;
        let has_signs = VDot4I32Iu8.exists_on(self.chip) && !dot.unsigned[2];
        let op = match (dot.factors, dot.sum, dot.unsigned[2]) {
            ([I4, _], ..) if has_signs => VDot8I32Iu4,
            ([I8, _], ..) if has_signs => VDot4I32Iu8,
            ([I4, _], _, false) => VDot8I32I4,
            ([I4, _], _, true) => VDot8U32U4,
            ([I8, _], _, false) => VDot4I32I8,
            ([I8, _], _, true) => VDot4U32U8,
            ([I16, _], _, false) => VDot2I32I16,
            ([I16, _], _, true) => VDot2U32U16,
            ([F16, _], F32, _) => VDot2F32F16,
            ([Bf16, _], F32, _) => VDot2F32Bf16,
            ([F16, _], ..) => VDot2F16F16,
            ([Bf16, _], ..) => VDot2Bf16Bf16,
            ([Narrow(E4M3), Narrow(E4M3)], ..) => VDot4F32Fp8Fp8,
            ([Narrow(E4M3), _], ..) => VDot4F32Fp8Bf8,
            ([_, Narrow(E4M3)], ..) => VDot4F32Bf8Fp8,
            _ => VDot4F32Bf8Bf8,
        };
        let mut sources = [0, 1, 2].map(|i| self.word_of(value, i));
        // Chips differ in what a constant means as narrow floats, or as a sum of 16 bits.
        for (source, element) in sources.iter_mut().zip([dot.factors[0], dot.factors[1], dot.sum]) {
            if matches!((*source, element), (Arg::Const(_), Narrow(_) | F16 | Bf16)) {
                *source = self.in_vector(*source);
            }
        }
        let mut node = Node::new(op, &[], &sources);
        node.modifiers.clamp = dot.clamps;
        if has_signs && dot.sum == I32 {
            node.modifiers.neg = u8::from(!dot.unsigned[0]) | u8::from(!dot.unsigned[1]) << 1;
        }
        self.vector_node(node)[0]
    }

    pub(super) fn recode(&mut self, value: Value, recoding: Recoding) -> Arg {
        let (args, first) = (self.kernel.args(value), Recoding { dword: 0, ..recoding });
        let known = self.copies.recoded.iter().find(|it| it.recoding == first && it.args == args);
        let result = known.map(|it| it.result).unwrap_or_else(|| {
            let result = self.emit_recode(first, args);
            if result.width > 1 {
                let (recoded, depth) = (&mut self.copies.recoded, self.regions.len());
                recoded.truncate(REMEMBERED - 1);
                recoded.insert(0, Recoded { recoding: first, args: args.to_vec(), result, depth });
            }
            result
        });
        result.part(recoding.dword.into()).into()
    }

    fn emit_recode(&mut self, recoding: Recoding, args: &[Value]) -> Reg {
        let recode = recoding.recode;
        let op = Op::for_recode(recode, self.chip).expect("lowering replaced the others");
        let words: Vec<Arg> = args.iter().map(|&arg| self.word(arg)).collect();
        let (RecodeArgs { values, seed, scale, old }, operands) =
            (recoding.split(&words), recode.value_operands());
        // The guides allow nothing but vector registers, and an inline constant for the scale.
        let mut sources: SmallVec<[Arg; 3]> = SmallVec::new();
        for i in 0..operands {
            let own: Vec<Arg> = values[i..].iter().copied().step_by(operands).collect();
            sources.push(self.tuple(&own, Bank::Vector).into());
        }
        sources.extend(seed.map(|seed| self.in_vector(seed)));
        sources.extend(scale.map(|scale| match scale {
            Arg::Const(bits) if let inline @ Operand::Float(_) = Operand::b32(bits) => {
                Arg::Fixed(inline)
            }
            _ => self.in_vector(scale),
        }));
        let result = self.fresh(Bank::Vector, recode.dwords()[1] as usize);
        let mut node =
            Node { imm: recoding.field.into(), ..Node::new(op, &[result.into()], &sources) };
        // One that takes several passes must not write over its sources.
        let has_passes = recode.count > 2 || recode.count == 2 && recode.way == Way::Stochastic;
        if old.is_some() || has_passes {
            node.src[3] = old.unwrap_or_default();
            node = node.tied_to(3);
        }
        self.push(node);
        result
    }
}
