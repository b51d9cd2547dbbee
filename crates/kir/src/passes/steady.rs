//! The values that a loop need not carry: constants, and twins of other values.
//!
//! Some integers come round as the constants that they started as. A ring of one buffer has such an index: `i = i + 1 < 1 ? i + 1 : 0`. All that start as constants are
//! taken to stay so, and those that then do not are struck out until the rest agree.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::eval::evaluate;
use crate::ir::{Kernel, Op, Region, Value};

/// The most values that a next one may depend on.
const FUEL: u32 = 32;
/// The most times that some are struck out.
const MAX_ROUNDS: usize = 8;

/// Carried values in their order, each with its bits.
pub(super) type Constants = SmallVec<[(Value, u64); 4]>;

/// The constants of `region`, where `bits` gives the constants among the values from before it.
pub(super) fn constants(
    kernel: &Kernel,
    region: Region,
    mut bits: impl FnMut(Value) -> Option<u64>,
) -> Constants {
    let markers = kernel.markers(region);
    let carried = kernel.results(markers.open).zip(kernel.args(markers.open));
    let integers = carried.filter(|&(value, _)| kernel.ty(value).is_integer());
    let mut assumed: Constants =
        integers.filter_map(|(value, &first)| Some((value, bits(first)?))).collect();
    for _ in 0..MAX_ROUNDS {
        let mut kept = assumed.clone();
        kept.retain(|&mut (value, first)| {
            let next = kernel.arg(markers.close, kernel.owner(value).1);
            let mut trial = Trial { kernel, region, assumed: &assumed, fuel: FUEL };
            trial.value(next, &mut bits) == Some(first)
        });
        if kept.len() == assumed.len() {
            return kept;
        }
        assumed = kept;
    }
    Constants::new()
}

/// Each of the `carried` values that starts as an earlier one does and changes by the same
/// operation, with that one.
pub(super) fn twins(
    kernel: &Kernel,
    region: Region,
    carried: impl Iterator<Item = Value>,
) -> SmallVec<[(Value, Value); 4]> {
    let (markers, mut firsts) = (kernel.markers(region), FxHashMap::default());
    let twin = |value: Value| {
        let [start, next] =
            [markers.open, markers.close].map(|it| kernel.arg(it, kernel.owner(value).1));
        let (op, args) = (kernel.op(next), kernel.args(next));
        (op.is_pure() && args.contains(&value)).then_some(())?;
        let others: SmallVec<[_; 4]> = args.iter().map(|&it| (it != value).then_some(it)).collect();
        let first = *firsts.entry((start, op, others)).or_insert(value);
        (first != value).then_some((value, first))
    };
    carried.filter_map(twin).collect()
}

struct Trial<'a> {
    kernel: &'a Kernel,
    region: Region,
    assumed: &'a Constants,
    fuel: u32,
}

impl Trial<'_> {
    fn value(&mut self, value: Value, bits: &mut impl FnMut(Value) -> Option<u64>) -> Option<u64> {
        let kernel = self.kernel;
        let (op, ty, args) = (kernel.op(value), kernel.ty(value), kernel.args(value));
        self.fuel = self.fuel.checked_sub(1).filter(|_| ty.is_integer())?;
        match op {
            _ if kernel.is_outside(value, self.region) => bits(value),
            Op::Result => {
                let found = self.assumed.binary_search_by_key(&value, |entry| entry.0);
                found.ok().map(|i| self.assumed[i].1)
            }
            _ if op.is_pure() => {
                let known = args.iter().map(|&arg| self.value(arg, bits));
                let known: SmallVec<[u64; 4]> = known.collect::<Option<_>>()?;
                evaluate(op, ty, kernel.ty(args[0]), &known)
            }
            _ => None,
        }
    }
}
