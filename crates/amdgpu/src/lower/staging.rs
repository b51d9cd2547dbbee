//! Gives a copy to LDS the operands that its instruction has.

use wavelift_kir::{Access, Address, Binary, Op, Space, Staging, Type, Value};

use super::Lowering;

impl Lowering<'_> {
    /// Rebuilds a `Stage`, whose target becomes the value of `m0`.
    pub(super) fn stage(&mut self, value: Value, access: Access, staging: Staging) {
        let [base, offset, target] = [0, 1, 2].map(|i| self.b.rebuilt_arg(value, i));
        let [buffer_differs, target_differs] =
            [0, 2].map(|i| self.is_divergent(self.old.arg(value, i)));
        let mut from = self.with_short_displacement(Address::of(access, base, offset));
        let b = &mut self.b;
        let (part, constant) = b.split_constant(target, 0);
        let part = part.unwrap_or_else(|| b.u32(0));

        // The offset field moves both addresses, so `m0` must make up for it, and cannot be negative.
        let displacement = i64::from(from.displacement);
        let is_kept = displacement % 4 == 0
            && u64::try_from(displacement).is_ok_and(|it| it <= b.range(target).unsigned().0);
        if !is_kept && from.space == Space::Global {
            (from.base, from.displacement) =
                (b.binary_int(Binary::Add, from.base, displacement), 0);
        } else if !is_kept {
            (from.offset, from.displacement) =
                (b.binary_int(Binary::Add, from.offset, displacement), 0);
        }
        let part = if target_differs { b.first_lane(part) } else { part };
        let m0 = b.binary_int(Binary::Add, part, constant - i64::from(from.displacement));

        let copy = move |this: &mut Self, from: Address| {
            let op = Op::Stage(Access { displacement: from.displacement, ..access }, staging);
            this.b.verbatim(op, Type::Void, &[from.base, from.offset, m0], std::iter::empty());
            Default::default()
        };
        if from.space == Space::Buffer && buffer_differs {
            from.base = self.descriptor_of_words(from.base);
            self.waterfall(from, copy);
        } else {
            copy(self, from);
        }
    }

    fn descriptor_of_words(&mut self, buffer: Value) -> Value {
        let b = &mut self.b;
        let Op::MakeBuffer { bounds_check } = b.op(buffer) else { return buffer };
        let (start, bytes, stride) = (b.arg(buffer, 0), b.arg(buffer, 1), b.bits(Type::I16, 0));
        let flags = b.u32(self.settings.target.chip.buffer_flags(bounds_check));
        let mut words = b.descriptor_words(start, stride, bytes, flags);
        if let Some(&swizzle) = b.args(buffer).get(2) {
            let swizzle = b.first_lane(swizzle);
            words[1] = b.binary(wavelift_kir::Binary::Or, words[1], swizzle);
        }
        b.descriptor(words)
    }

    pub(super) fn load_transposed(&mut self, value: Value, access: Access) {
        let Op::LoadTransposed(_, elements) = self.old.op(value) else { return };
        let [base, offset] = [0, 1].map(|i| self.b.rebuilt_arg(value, i));
        let address = self.with_short_displacement(Address::of(access, base, offset));
        let dwords = self.b.load_transposed(address, elements);
        self.b.bind_results(value, &dwords);
    }
}
