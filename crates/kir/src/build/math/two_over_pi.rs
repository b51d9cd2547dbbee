//! `v_trig_preop_f64`, with which AMD's own math library reduces large angles.

use wavelift_target::Space;

use super::constants::TWO_OVER_PI;
use crate::Binary::{Add, And, LShr, Ldexp, Mul, Or, SMax, Shl, Sub, UMin};
use crate::{Address, Builder, Conversion, Predicate, Type, Value};

/// The table of the hardware has 17 bits more than the math library needs.
const LAST_WORD: u32 = 0xfc7b_0000;

impl Builder {
    /// 53 bits of 2/π with their weight: those of number `step`, after the ones that `angle` makes whole.
    pub fn piece_of_two_over_pi(&mut self, angle: Value, step: Value) -> Value {
        let bits = self.bitcast(angle, Type::I64);
        let high = self.high(bits);
        let exponent = self.binary_int(LShr, high, 20);
        let exponent = self.binary_int(And, exponent, 0x7ff);
        let (excess, step) = (self.binary_int(Sub, exponent, 1077), self.binary_int(And, step, 31));
        let (skipped, stepped) = (self.binary_int(SMax, excess, 0), self.binary_int(Mul, step, 53));
        let first = self.binary(Add, skipped, stepped);

        let held = &TWO_OVER_PI[2..];
        let words = held.iter().copied().chain([LAST_WORD]).chain([0; 3]);
        let table = self.add_constants(words.flat_map(u32::to_le_bytes));
        let word = self.binary_int(LShr, first, 5);
        let word = self.binary_int(UMin, word, held.len() as i64 + 1);
        let offset = self.binary_int(Mul, word, 4);
        let (zero, offset) = (self.u32(0), self.binary(Add, table, offset));
        let words = self.load_many(Address::new(Space::Constant, zero, offset, 4), Type::I32, 3);

        let within = self.binary_int(And, first, 31);
        let [within, last] = [within, words[2]].map(|it| self.zero_extend(it, Type::I64));
        let top = self.pair(words[1], words[0]);
        let [top, last] = [top, last].map(|it| self.binary(Shl, it, within));
        let entering = self.binary_int(LShr, last, 32);
        let window = self.binary(Or, top, entering);
        let digits = self.binary_int(LShr, window, 11);

        // The largest angles get a larger result, which would otherwise be subnormal.
        let is_huge = self.compare_int(Predicate::UGE, exponent, 1968);
        let [raised, plain] = [128 - 53, -53].map(|it| self.int(Type::I32, it));
        let scale = self.select(is_huge, raised, plain);
        let scale = self.binary(Sub, scale, first);
        // What a subnormal has no room for is cut off, not rounded.
        let least = self.int(Type::I32, -1074);
        let lost = self.binary(Sub, least, scale);
        let lost = self.binary_int(SMax, lost, 0);
        let (scale, lost) = (self.binary(Add, scale, lost), self.binary_int(UMin, lost, 63));
        let lost = self.zero_extend(lost, Type::I64);
        let digits = self.binary(LShr, digits, lost);
        let digits = self.convert(Conversion::FromUnsigned, digits, Type::F64);
        self.binary(Ldexp, digits, scale)
    }
}
