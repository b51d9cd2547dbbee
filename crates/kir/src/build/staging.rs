//! Copies to workgroup memory, and the loads and swaps that rearrange tiles among lanes.

use wavelift_target::{Chip, Feature, Scope};

use super::{Address, Builder, Values};
use crate::ir::Binary::{Add, And, Mul, Xor};
use crate::ir::{Hint, Id, Op, Predicate, RowSwap, Staging, Transposed, Type, Value};

impl Builder {
    /// A `Stage` from a global or buffer address to one in workgroup memory. A chip that lacks the
    /// instruction loads and stores, and is done at once.
    pub fn stage(&mut self, chip: Option<&Chip>, from: Address, to: Address, staging: Staging) {
        let target = self.binary_int(Add, to.offset, to.displacement.into());
        if chip.is_none_or(|chip| chip.copies_to_lds(staging.bytes.into())) {
            self.kernel.signature.stages = true;
            let op = Op::Stage(from.access(Scope::Thread), staging);
            self.append(op, Type::Void, &[from.base, from.offset, target]);
            return;
        }
        let dwords = match staging.bytes {
            bytes @ (1 | 2) => {
                let narrow = self.load(from, if bytes == 1 { Type::I8 } else { Type::I16 });
                Values::from_slice(&[self.zero_extend(narrow, Type::I32)])
            }
            bytes => {
                let load =
                    self.load_exactly(from, Scope::Thread, Type::I32, usize::from(bytes / 4));
                self.results(load).collect()
            }
        };
        let (first, lane) = (self.first_lane(target), self.id(Id::Lane));
        let own = self.binary_int(Mul, lane, staging.pitch().into());
        let (offset, align) = (self.binary(Add, first, own), to.align.clamp(4, staging.pitch()));
        self.store(Address { offset, displacement: 0, align, ..to }, &dwords);
        // The input waits only for the counter of loads before a bare barrier.
        self.hint(Hint::Wait { loads: None, stores: false, lds: true });
    }

    /// A `LoadTransposed`, which gives dwords.
    pub fn load_transposed(&mut self, address: Address, elements: Transposed) -> Values {
        let op = Op::LoadTransposed(address.access(Scope::Thread), elements);
        let types = (0..elements.dwords()).map(|_| Type::I32);
        let load = self.verbatim(op, Type::Void, &[address.base, address.offset], types);
        self.results(load).collect()
    }

    /// A `SwapRows` of two `I32`.
    pub fn swap_rows(&mut self, swap: RowSwap, words: [Value; 2]) -> [Value; 2] {
        let owner =
            self.verbatim(Op::SwapRows(swap), Type::Void, &words, [Type::I32; 2].into_iter());
        [0, 1].map(|i| owner.result(i))
    }

    /// The value, of any type, of the lane whose number differs in the bit of the distance.
    pub fn of_other_row(&mut self, chip: Option<&Chip>, swap: RowSwap, value: Value) -> Value {
        let lane = self.id(Id::Lane);
        if !chip.is_some_and(|chip| chip.has(Feature::PermLaneSwap)) {
            let other = self.binary_int(Xor, lane, swap.distance.into());
            return self.shuffle(value, other);
        }
        let row = self.binary_int(And, lane, swap.distance.into());
        let is_lower = self.compare_int(Predicate::EQ, row, 0);
        self.by_words([value], &mut |b, [word]| {
            let [lower, upper] = b.swap_rows(swap, [word; 2]);
            b.select(is_lower, upper, lower)
        })
    }

    /// A `SetRegister`, of the value that the lowest active lane has.
    pub fn set_register(&mut self, field: u16, value: Value) {
        let value = self.first_lane(value);
        self.append(Op::SetRegister(field), Type::Void, &[value]);
    }
}
