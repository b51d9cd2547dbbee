//! Which loops are unrolled: those with few iterations and little in them. That turns their indices
//! into immediate offsets, and their minima and maxima into chains that one instruction can take.

use rustc_hash::FxHashMap;
use wavelift_mlir::{self as mlir, AffineStep, OpKind, key};

use crate::Importer;
use wavelift_kir::{Optimisation, Signedness, Type, Value};

const MAX_TRIPS: i128 = 16;
/// The most operations that an unrolled loop may become, with the loops inside it.
const BUDGET: usize = 160;

/// The integer constants that are defined inside a loop, and so have not been imported yet.
type Constants = FxHashMap<mlir::Value, i64>;

impl Importer<'_> {
    /// The bits of each index of a loop with these bounds, if it is to be unrolled.
    pub(crate) fn unrolled_indices(
        &self,
        op: mlir::Op,
        bounds: [Value; 3],
    ) -> Option<impl Iterator<Item = u64> + use<>> {
        let (from, step, trips) =
            self.count(op, self.b.ty(bounds[0]), bounds.map(|bound| self.b.constant(bound)))?;
        let is_worthwhile = trips <= 1
            || self.options.optimisation == Optimisation::Full
                && self.repeated_weight(op, trips, &mut Constants::default()).is_some();
        is_worthwhile.then(|| (0..trips).map(move |trip| (from + trip * step) as u64))
    }

    /// The first index, the step and the number of iterations, if the bounds are constants.
    fn count(
        &self,
        op: mlir::Op,
        ty: Type,
        bounds: [Option<u64>; 3],
    ) -> Option<(i128, i128, i128)> {
        let is_signed = self.loop_signedness(op) == Signedness::Signed;
        let number = |bits: u64| {
            if is_signed {
                ty.signed(bits & ty.mask()).into()
            } else {
                i128::from(bits & ty.mask())
            }
        };
        let [from, to, step] = bounds.map(|bits| bits.map(number));
        let (from, to, step) = (from?, to?, step.filter(|&step| step > 0)?);
        Some((from, step, (to - from + step - 1).max(0) / step))
    }

    /// The iterations of a loop that has not been reached yet.
    fn trips(&self, op: mlir::Op, constants: &Constants) -> Option<i128> {
        let ir = self.ir;
        if ir.kind(op) == OpKind::AffineFor {
            let bound = |name| match *ir.map_attr(op, name)?.steps {
                [AffineStep::Constant(value)] => Some(value as u64),
                _ => None,
            };
            let step = ir.int_attr(op, key::STEP).map(|step| step as u64);
            return Some(
                self.count(
                    op,
                    Type::I64,
                    [bound(key::LOWER_BOUND_MAP), bound(key::UPPER_BOUND_MAP), step],
                )?
                .2,
            );
        }
        let bounds = [0, 1, 2].map(|position| {
            let value = ir.operands(op)[position];
            let imported = || self.b.constant(self.parts(*self.slots.get(&value)?)[0]);
            constants.get(&value).map(|&known| known as u64).or_else(imported)
        });
        Some(self.count(op, self.element_type(ir.operand_type(op, 0)).ok()?, bounds)?.2)
    }

    /// About how many operations `op` becomes with its loops unrolled, if that is within the budget.
    fn weight(&self, op: mlir::Op, constants: &mut Constants) -> Option<usize> {
        let ir = self.ir;
        let repeats = match ir.kind(op) {
            OpKind::ScfFor | OpKind::AffineFor => self.trips(op, constants)?,
            OpKind::ScfWhile | OpKind::ScfParallel | OpKind::MemrefCopy => return None,
            OpKind::ArithConstant | OpKind::IndexConstant => {
                constants
                    .extend(ir.int_attr(op, key::VALUE).map(|value| (ir.results(op).at(0), value)));
                return Some(0);
            }
            OpKind::ScfYield | OpKind::AffineYield => return Some(0),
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
            // A vector's operation is one for each element, although a wide access takes four at once.
            _ if ir.regions(op).is_empty() => {
                let elements = ir
                    .result_types(op)
                    .find(|&ty| ir.is_vector(ty))
                    .and_then(|ty| ir.element_count(ty));
                return Some((elements.unwrap_or(1) as usize).div_ceil(4).min(BUDGET));
            }
            _ => 1,
        };
        self.repeated_weight(op, repeats, constants)
    }

    /// The same for the regions of `op`, so many times over.
    fn repeated_weight(
        &self,
        op: mlir::Op,
        repeats: i128,
        constants: &mut Constants,
    ) -> Option<usize> {
        let (ir, repeats) =
            (self.ir, Some(repeats).filter(|&repeats| repeats <= MAX_TRIPS)? as usize);
        let mut inside = ir.regions(op).iter().flat_map(|&region| ir.ops_in(region));
        let body = inside.try_fold(0, |sum, op| {
            Some(sum + self.weight(op, constants)?).filter(|&sum| sum <= BUDGET)
        })?;
        Some(repeats * body.max(1)).filter(|&weight| weight <= BUDGET)
    }
}
