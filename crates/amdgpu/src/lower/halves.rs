//! Computes two `F16` that end in one register with packed instructions.

use wavelift_kir::Binary::{FAdd, FMul, FSub, MaxNum, MinNum};
use wavelift_kir::{Op, Type, Unary, Value, Values};

use super::Lowering;

/// How many operations before a pair may be packed.
const MAX_DEPTH: u32 = 4;

impl<'a> Lowering<'a> {
    /// The `F16x2` of two old values.
    pub(super) fn pair_of_halves(&mut self, halves: [Value; 2]) -> Value {
        self.packed(halves, MAX_DEPTH)
    }

    fn packed(&mut self, halves: [Value; 2], depth: u32) -> Value {
        if self.costs(halves, depth).is_none_or(|costs| costs.packed >= costs.apart) {
            let [low, high] = halves.map(|half| self.b.rebuilt(half));
            return self.b.pair(low, high);
        }
        let args: Values = self.args_of(halves).map(|pair| self.packed(pair, depth - 1)).collect();
        self.b.apply(self.old.op(halves[0]), Type::F16x2, &args)
    }

    /// What the two cost either way, if one packed instruction can compute them and nothing else
    /// needs them.
    fn costs(&self, halves: [Value; 2], depth: u32) -> Option<Costs> {
        let (old, [low, high]) = (self.old, halves);
        let op = old.op(low);
        let has_packed_form = matches!(
            op,
            Op::Binary(FAdd | FSub | FMul | MinNum | MaxNum) | Op::Fma | Op::Unary(Unary::FNeg)
        );
        let suits = has_packed_form
            && depth > 0
            && op == old.op(high)
            && old.region_of(low) == old.region_of(high)
            && halves.iter().all(|&half| self.b.uses.count(half) == 1);
        suits.then(|| {
            let mut costs = Costs { packed: 1, apart: 3 };
            for pair in self.args_of(halves) {
                let own = self.costs(pair, depth - 1);
                // Apart, the arguments need no instruction to join them.
                let apart = own.map_or(0, |own| own.apart - 1);
                let joined = apart + u32::from(!self.is_free(pair, low));
                costs.packed += own.map_or(joined, |own| own.packed.min(joined));
                costs.apart += apart;
            }
            costs
        })
    }

    /// Whether the pair is there already, or is made before the region of its `user`.
    fn is_free(&self, [low, high]: [Value; 2], user: Value) -> bool {
        let old = self.old;
        let is_word = match [low, high].map(|half| old.as_field(half)) {
            [Some((word, 0)), Some((other, 16))] => word == other,
            _ => false,
        };
        let region = old.region_of(user);
        let is_fixed = |half| {
            old.constant(half).is_some() || old.is_loop(region) && old.is_outside(half, region)
        };
        is_word || is_fixed(low) && is_fixed(high)
    }

    fn args_of(&self, [low, high]: [Value; 2]) -> impl Iterator<Item = [Value; 2]> + use<'a> {
        self.old.args(low).iter().zip(self.old.args(high)).map(|(&low, &high)| [low, high])
    }
}

/// The instructions that give a pair.
#[derive(Clone, Copy)]
struct Costs {
    packed: u32,
    apart: u32,
}
