//! Which loops are unrolled: those with few iterations and little in them. That turns their indices
//! into immediate offsets, and their minima and maxima into chains that one instruction can take.

use rustc_hash::FxHashMap;
use wavelift_mlir::{self as mlir, OpKind, key};

use super::Importer;
use crate::{Optimisation, Signedness};

const MAX_TRIPS: i128 = 16;
/// The most operations that an unrolled loop may become, with the loops inside it.
const BUDGET: usize = 160;

/// The integer constants that are defined inside a loop, and so have not been imported yet.
type Constants = FxHashMap<mlir::Value, i64>;

impl Importer<'_> {
    /// The bits of each index of an `scf.for`, if it is to be unrolled.
    pub(super) fn unrolled_indices(
        &self,
        op: mlir::Op,
    ) -> Option<impl Iterator<Item = u64> + use<>> {
        let mut constants = Constants::default();
        let (from, step, trips) = self.count(op, &constants)?;
        let is_worthwhile = trips <= 1
            || self.options.optimisation == Optimisation::Full
                && self.weight(op, &mut constants).is_some();
        is_worthwhile.then(|| (0..trips).map(move |trip| (from + trip * step) as u64))
    }

    /// The first index, the step and the number of iterations, if they are constants.
    fn count(&self, op: mlir::Op, constants: &Constants) -> Option<(i128, i128, i128)> {
        let ty = self.element_type(self.ir.operand_type(op, 0)).ok()?;
        let bound = |position: usize| {
            let value = self.ir.operands(op)[position];
            let imported = || self.b.constant(self.parts(*self.slots.get(&value)?)[0]);
            let bits =
                constants.get(&value).map(|&known| known as u64 & ty.mask()).or_else(imported)?;
            Some(if self.loop_signedness(op) == Signedness::Signed {
                ty.signed(bits).into()
            } else {
                i128::from(bits)
            })
        };
        let (from, to, step): (i128, _, _) =
            (bound(0)?, bound(1)?, bound(2).filter(|&step| step > 0)?);
        Some((from, step, (to - from + step - 1).max(0) / step))
    }

    /// About how many operations `op` becomes with its loops unrolled, if that is within the budget.
    fn weight(&self, op: mlir::Op, constants: &mut Constants) -> Option<usize> {
        let ir = self.ir;
        let repeats = match ir.kind(op) {
            OpKind::ScfFor => {
                self.count(op, constants).filter(|count| count.2 <= MAX_TRIPS)?.2 as usize
            }
            OpKind::ScfWhile => return None,
            OpKind::ArithConstant | OpKind::IndexConstant => {
                constants
                    .extend(ir.int_attr(op, key::VALUE).map(|value| (ir.results(op).at(0), value)));
                return Some(0);
            }
            OpKind::ScfYield => return Some(0),
            // These become many instructions, which unrolling would not make fewer.
            OpKind::FuncCall | OpKind::GpuAllReduce | OpKind::MemrefGenericAtomicRmw => {
                return Some(BUDGET / 4);
            }
            OpKind::ArithDivf
            | OpKind::MathSqrt
            | OpKind::MathExp
            | OpKind::MathLog
            | OpKind::GpuSubgroupReduce => {
                return Some(BUDGET / 12);
            }
            _ if ir.regions(op).is_empty() => return Some(1),
            _ => 1,
        };
        let mut inside = ir.regions(op).iter().flat_map(|&region| ir.ops_in(region));
        let body = inside.try_fold(0, |sum, op| {
            Some(sum + self.weight(op, constants)?).filter(|&sum| sum <= BUDGET)
        })?;
        Some(repeats * body.max(1)).filter(|&weight| weight <= BUDGET)
    }
}
