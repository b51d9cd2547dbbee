//! 32-bit integer arithmetic, and the moves between widths.

use wavelift_isa::Op::{self, *};
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{self as kir, Type, Unary, Value};

use super::{Place, Selector, word};
use crate::mir::{Arg, Bank, Node};

/// The vector instructions that compute `outer(inner(a, b), c)` from `a`, `b` and `c`.
const FUSED: [(Binary, Binary, Op); 12] = [
    (Add, Shl, VLshlAddU32),
    (Add, Add, VAdd3U32),
    (Add, Xor, VXadU32),
    (Shl, Add, VAddLshlU32),
    (Or, Shl, VLshlOrB32),
    (Or, And, VAndOrB32),
    (Or, Or, VOr3B32),
    (Xor, Xor, VXor3B32),
    (UMin, UMin, VMin3U32),
    (UMax, UMax, VMax3U32),
    (SMin, SMin, VMin3I32),
    (SMax, SMax, VMax3I32),
];

/// The immediate of `v_bitop3_b32` for `outer(inner(a, b), c)`, if both work bit by bit.
fn truth_table(outer: Binary, inner: Binary) -> Option<u8> {
    let apply = |op, x: u8, y: u8| match op {
        And => Some(x & y),
        Or => Some(x | y),
        Xor => Some(x ^ y),
        _ => None,
    };
    apply(outer, apply(inner, 0xf0, 0xcc)?, 0xaa)
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value, op: Binary) -> Arg {
        let (mut a, b) = (self.word_of(value, 0), self.word_of(value, 1));
        // The shift drops whatever lies above a narrow value.
        if let (Shl, Arg::Const(count @ ..32)) = (op, b)
            && let Some(narrow) =
                self.kernel.as_conversion(self.kernel.arg(value, 0), kir::Conversion::ZeroExtend)
            && count + self.kernel.ty(narrow).bits() >= 32
        {
            a = self.word(narrow);
        }
        let fused = if a.is_vector() || b.is_vector() {
            self.fused_vector(value, op)
        } else {
            self.fused_scalar(value, op)
        };
        if let Some(result) = fused {
            self.notes[value.index()].is_fused = true;
            return result;
        }
        match self.short_multiply(value) {
            Some((multiply, _)) if a.is_vector() || b.is_vector() => self.vector(multiply, &[a, b]),
            _ => self.on_words(op, a, b),
        }
    }

    /// `op` of two dwords, on whichever unit holds them.
    pub(super) fn on_words(&mut self, op: Binary, a: Arg, b: Arg) -> Arg {
        let on_vectors = a.is_vector() || b.is_vector();
        let (scalar, vector) = match op {
            Add | Sub | Or | Xor if b == Arg::Const(0) => return a,
            Add | Or | Xor if a == Arg::Const(0) => return b,
            And | Mul if a == Arg::Const(0) || b == Arg::Const(0) => return Arg::Const(0),
            Xor if b == Arg::Const(u32::MAX) => {
                return if on_vectors {
                    self.vector(VNotB32, &[a])
                } else {
                    self.scalar(SNotB32, &[a])
                };
            }
            Add => (SAddI32, VAddNcU32),
            Sub => (SSubI32, VSubNcU32),
            Mul => (SMulI32, VMulLoU32),
            UMulHigh => (SMulHiU32, VMulHiU32),
            SMulHigh => (SMulHiI32, VMulHiI32),
            And => (SAndB32, VAndB32),
            Or => (SOrB32, VOrB32),
            Xor => (SXorB32, VXorB32),
            Shl => (SLshlB32, VLshlrevB32),
            LShr => (SLshrB32, VLshrrevB32),
            AShr => (SAshrI32, VAshrrevI32),
            UMin => (SMinU32, VMinU32),
            UMax => (SMaxU32, VMaxU32),
            SMin => (SMinI32, VMinI32),
            SMax => (SMaxI32, VMaxI32),
            _ => unreachable!("lowering leaves no {op:?} on integers"),
        };
        match op {
            _ if !on_vectors => self.scalar(scalar, &[a, b]),
            Shl | LShr | AShr => self.vector(vector, &[b, a]),
            _ => self.vector(vector, &[a, b]),
        }
    }

    /// The full-rate multiply, and multiply-add, for a product whose factors have 24 bits.
    fn short_multiply(&self, product: Value) -> Option<(Op, Op)> {
        let (a, b) = self.kernel.as_binary(product, Mul)?;
        let (a, b) = (self.kernel.range(a), self.kernel.range(b));
        if a.fits_unsigned(24) && b.fits_unsigned(24) {
            Some((VMulU32U24, VMadU32U24))
        } else {
            (a.fits_signed(24) && b.fits_signed(24)).then_some((VMulI32I24, VMadI32I24))
        }
    }

    fn fused_vector(&mut self, value: Value, op: Binary) -> Option<Arg> {
        let orders = self.either_order(value);
        if op == Or
            && let Some(packed) = self.gather_bytes(value)
        {
            return Some(packed);
        }
        if op == Add
            && let Some(sum) =
                orders.into_iter().find_map(|(flag, other)| self.add_flag(value, other, flag))
        {
            return Some(sum);
        }
        for &(inner, other) in &orders[..if op.commutes() { 2 } else { 1 }] {
            let kir::Op::Binary(inner_op) = self.kernel.op(inner) else { continue };
            // A field costs what its mask alone would, so its shift may have other uses.
            let is_field = (op, inner_op) == (And, LShr)
                && self.kernel.region_of(inner) == self.kernel.region_of(value);
            if !is_field && !self.can_absorb(value, inner) {
                continue;
            }
            // Absorbing scalar work would keep the shift after this sum from absorbing that.
            let feeds_shift = self.notes[value.index()].is_shifted && self.uses.count(value) == 1;
            if op == Add && feeds_shift && !self.word(inner).is_vector() {
                continue;
            }
            let (a, b, mut c) = (self.word_of(inner, 0), self.word_of(inner, 1), self.word(other));
            let fused = match (op, inner_op, b, c) {
                (Add, Mul, ..) => self.short_multiply(inner).map(|(_, multiply_add)| multiply_add),
                (And, LShr, _, Arg::Const(mask)) if mask.wrapping_add(1).is_power_of_two() => {
                    c = Arg::Const(mask.count_ones());
                    Some(VBfeU32)
                }
                (UMin, UMax, Arg::Const(low), Arg::Const(high))
                | (UMax, UMin, Arg::Const(high), Arg::Const(low)) => {
                    (low <= high).then_some(VMed3U32)
                }
                (SMin, SMax, Arg::Const(low), Arg::Const(high))
                | (SMax, SMin, Arg::Const(high), Arg::Const(low)) => {
                    (low as i32 <= high as i32).then_some(VMed3I32)
                }
                _ => FUSED.iter().find(|row| (row.0, row.1) == (op, inner_op)).map(|row| row.2),
            };
            if let Some(fused) = fused
                && fused.exists_on(self.chip)
                && self.reads_cheaply(fused, [a, b, c], [self.kernel.arg(inner, 1), other])
            {
                return Some(self.vector(fused, &[a, b, c]));
            }
            if VBitop3B32.exists_on(self.chip)
                && let Some(table) = truth_table(op, inner_op)
                && self.reads_cheaply(VBitop3B32, [a, b, c], [self.kernel.arg(inner, 1), other])
            {
                let node = Node { imm: table.into(), ..Node::new(VBitop3B32, &[], &[a, b, c]) };
                return Some(self.vector_node(node)[0]);
            }
        }
        None
    }

    /// Whether `op` can read its sources with no copy, or with one of a constant that many share.
    /// `later` are the values of the second and the third.
    fn reads_cheaply(&self, op: Op, sources: [Arg; 3], later: [Value; 2]) -> bool {
        const MANY_USES: u32 = 8;
        let is_shared = |i: usize| {
            let mut others = sources;
            others[i + 1] = Arg::Const(0);
            self.kernel.constant(later[i]).is_some()
                && self.uses.count(later[i]) >= MANY_USES
                && others.iter().all(|it| it.is_vector() || *it == Arg::Const(0))
        };
        self.reads_directly(op, sources) || is_shared(0) || is_shared(1)
    }

    /// `other + flag` with the flag as a carry, if it is a condition made into 1 or 0.
    fn add_flag(&mut self, sum: Value, other: Value, flag: Value) -> Option<Arg> {
        let &[condition, one, zero] = self.kernel.args(flag) else { return None };
        let suits = self.kernel.op(flag) == kir::Op::Select
            && [one, zero].map(|arm| self.kernel.constant(arm)) == [Some(1), Some(0)]
            && self.can_absorb(sum, flag);
        match self.word(other) {
            _ if !suits => None,
            other if other.is_vector() => {
                let sources = [Arg::Const(0), other, self.mask(condition)];
                Some(self.vector(VAddCoCiU32, &sources))
            }
            _ if self.word(flag).is_vector() => None,
            other => {
                self.set_scc(condition);
                Some(self.scalar(SAddcU32, &[other, Arg::Const(0)]))
            }
        }
    }

    fn fused_scalar(&mut self, value: Value, op: Binary) -> Option<Arg> {
        for (inner, other) in self.either_order(value) {
            if op == Add
                && let Some(sum) = self.add_flag(value, other, inner)
            {
                return Some(sum);
            }
            let kir::Op::Binary(inner_op) = self.kernel.op(inner) else { continue };
            let (a, c) = (self.word_of(inner, 0), self.word(other));
            // A magnitude costs what its maximum alone would, so its negation may have other uses.
            if (op, inner_op, a) == (SMax, Sub, Arg::Const(0)) && self.kernel.arg(inner, 1) == other
            {
                return Some(self.scalar(SAbsI32, &[c]));
            }
            if a.is_vector() || !self.can_absorb(value, inner) {
                continue;
            }
            let (fused, sources) = match (op, inner_op, self.word_of(inner, 1), c) {
                (Add, Shl, Arg::Const(count @ 1..=4), _) => (
                    [SLshl1AddU32, SLshl2AddU32, SLshl3AddU32, SLshl4AddU32][count as usize - 1],
                    [a, c],
                ),
                (And, LShr, Arg::Const(start @ 0..32), Arg::Const(mask))
                    if mask.wrapping_add(1).is_power_of_two() =>
                {
                    (SBfeU32, [a, Arg::Const(start | mask.count_ones() << 16)])
                }
                (And, Xor, Arg::Const(u32::MAX), _) => (SAndNot1B32, [c, a]),
                _ => continue,
            };
            return Some(self.scalar(fused, &sources));
        }
        None
    }

    /// Lowering leaves an `I64` here only if it is uniform.
    pub(super) fn count_bits(&mut self, value: Value, op: Unary) -> Place {
        let (bits, place) = (self.kernel.ty(value).bits(), self.place_of(value, 0));
        let (scalar, wide, vector) = match op {
            Unary::CountOnes => (SBcnt1I32B32, SBcnt1I32B64, VBcntU32B32),
            Unary::LeadingZeros => (SClzI32U32, SClzI32U64, VClzI32U32),
            _ => (SCtzI32B32, SCtzI32B64, VCtzI32B32),
        };
        let mut count = match place[0] {
            _ if bits == 64 => {
                let pair = self.tuple(&place, Bank::Scalar).into();
                self.scalar(wide, &[pair])
            }
            a if !a.is_vector() => self.scalar(scalar, &[a]),
            a if op == Unary::CountOnes => self.vector(vector, &[a, Arg::Const(0)]),
            a => self.vector(vector, &[a]),
        };
        // The instructions find no set bit in 0, and give -1.
        if op != Unary::CountOnes && self.kernel.range(self.kernel.arg(value, 0)).contains(0) {
            count = self.on_words(UMin, count, Arg::Const(bits));
        }
        [count, if bits == 64 { Arg::Const(0) } else { Arg::None }]
    }

    /// An `I8` or `I16` as an `I32`.
    pub(super) fn extend(&mut self, narrow: Value, with_sign: bool) -> Arg {
        let (notes, ty) = (self.notes[narrow.index()], self.kernel.ty(narrow));
        let a = self.word(narrow);
        match ty {
            _ if notes.is_extended && notes.wants_sign == with_sign => a,
            _ if !with_sign => self.on_words(And, a, Arg::Const(ty.mask() as u32)),
            _ if a.is_vector() => {
                let whole = self.kernel.as_conversion(narrow, kir::Conversion::Truncate);
                let (from, start) = match whole
                    .and_then(|whole| self.kernel.as_binary_with_constant(whole, LShr))
                {
                    Some((from, start)) if start + u64::from(ty.bits()) <= 32 => {
                        (self.word(from), start as u32)
                    }
                    _ => (a, 0),
                };
                self.vector(VBfeI32, &[from, Arg::Const(start), Arg::Const(ty.bits())])
            }
            Type::I8 => self.scalar(SSextI32I8, &[a]),
            _ => self.scalar(SSextI32I16, &[a]),
        }
    }

    /// `Pair`, `Low` and `High`. For 64 bits they only rename registers.
    pub(super) fn halves(&mut self, value: Value) -> Place {
        let first = self.place_of(value, 0);
        match (self.kernel.op(value), self.kernel.ty(value)) {
            (kir::Op::Pair, Type::I64) => [first[0], self.word_of(value, 1)],
            (kir::Op::Pair, _) => {
                word(self.pack(self.kernel.arg(value, 0), self.kernel.arg(value, 1)))
            }
            (kir::Op::Low, _) => word(first[0]),
            (_, Type::I32) => word(first[1]),
            _ => {
                let notes = &mut self.notes[value.index()];
                notes.is_extended = !notes.wants_sign;
                word(self.on_words(LShr, first[0], Arg::Const(16)))
            }
        }
    }

    /// The vector register whose high half starts with the narrow `field`, if there is one.
    pub(super) fn high_half_of(&self, field: Value) -> Option<Arg> {
        let (word, start) = self.kernel.as_field(field)?;
        Some(self.word(word)).filter(|word| start == 16 && word.is_vector())
    }

    /// Two 16-bit values in one dword. `v_pack_b32_f16` would quiet a signalling NaN.
    fn pack(&mut self, low: Value, high: Value) -> Arg {
        if let Some(rounded) = self.rounded_pair([low, high]) {
            return rounded;
        }
        if !self.word(low).is_vector() && !self.word(high).is_vector() {
            return self.scalar(SPackLlB32B16, &[self.word(low), self.word(high)]);
        }
        let [(low, low_bytes), (high, high_bytes)] = [low, high].map(|half| {
            self.high_half_of(half).map_or((self.word(half), 0x0100), |whole| (whole, 0x0302))
        });
        self.vector(VPermB32, &[high, low, Arg::Const(low_bytes | (high_bytes + 0x0404) << 16)])
    }
}
