//! The compound operations, relaxed division, and arithmetic that flushes subnormals.

use wavelift_kir::{
    Accuracy, Binary, Compound, Flushing, Function, Predicate, Tolerance, Type, Unary, Value,
    float_from_bits,
};

use crate::harness::{Test, chip, chips, inputs};

#[test]
fn a_compound_operation_is_what_its_expansion_is() {
    use {Compound::*, Type::*};
    let forms = [
        (PermuteBytes, I32, 3),
        (ReverseBits, I32, 1),
        (PackTowardZero, F32, 2),
        (Median, F32, 3),
        (Mantissa, F32, 1),
        (Mantissa, F64, 1),
        (Exponent, F32, 1),
        (Exponent, F64, 1),
        (Fraction, F32, 1),
        (Fraction, F64, 1),
    ];
    for chip in chips() {
        for (op, ty, count) in forms {
            let mut t = Test::new(chip);
            let mut args: Vec<Value> = (0..count).map(|row| t.input(row, ty)).collect();
            if op == PermuteBytes {
                let selector = t.input(3, I32);
                args[2] = t.binary_int(Binary::And, selector, 0x0f0f_1f0f);
            }
            let values = [t.compound(op, &args), t.expand(op, &args)];
            values.into_iter().for_each(|value| t.output(value));
            let (outcome, slots) = (t.run(), 1 + usize::from(op == PackTowardZero));
            for slot in 0..slots {
                assert_eq!(outcome.output(slot), outcome.output(slots + slot), "{op:?} of {ty}");
            }
        }
    }
}

#[test]
fn bits_are_reversed_at_every_width() {
    let mut t = Test::new(chip("gfx942"));
    let types = [Type::I8, Type::I16, Type::I32, Type::I64];
    for ty in types {
        let value = t.input(3, ty);
        let reversed = t.reverse_bits(value);
        t.output(reversed);
    }
    let outcome = t.run();
    for (slot, ty) in types.into_iter().enumerate() {
        let expected = outcome.inputs[3 * 128].reverse_bits() >> (64 - ty.bits());
        assert_eq!(outcome.output(slot)[0], expected);
    }
}

#[test]
fn flushing_reaches_every_operation() {
    for (chip, ty) in
        chips().flat_map(|chip| [Type::F16, Type::F32, Type::F64].map(|ty| (chip, ty)))
    {
        let flushing = Flushing { f32: ty == Type::F32, f64_and_f16: ty != Type::F32 };
        let mut t = Test::with(chip, |signature| signature.flushing = flushing);
        let [x, y, z] = [0, 1, 2].map(|row| t.input(row, ty));
        let tiny = t.bits(ty, 1);
        let mut values =
            vec![t.binary(Binary::FAdd, tiny, tiny), t.fma(x, y, z), t.unary(Unary::Sqrt, x)];
        values.extend([Binary::FAdd, Binary::FMul, Binary::FDiv].map(|op| t.binary(op, x, y)));
        values.push(t.compare(Predicate::FLT, x, y));
        values.into_iter().for_each(|value| t.output(value));
        assert_eq!(t.run().output(0)[0], 0);
    }
}

#[test]
fn relaxed_quotients_and_roots_keep_their_bounds() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let [x, y] = [0, 1].map(|row| t.input(row, Type::F32));
        let pairs = [
            (t.divide_within(Tolerance::Ulps(2.5), x, y), t.binary(Binary::FDiv, x, y), 3),
            (t.square_root_within(Tolerance::Ulps(1.0), x), t.unary(Unary::Sqrt, x), 1),
        ];
        for (near, exact, ulps) in pairs {
            let [near_is_nan, is_nan] = [near, exact].map(|it| t.compare(Predicate::NAN, it, it));
            let [near, exact] = [near, exact].map(|it| t.bitcast(it, Type::I32));
            let error = t.binary(Binary::Sub, near, exact);
            let error = t.binary_int(Binary::Add, error, ulps);
            let is_close = t.compare_int(Predicate::ULE, error, 2 * ulps);
            let is_right = t.select(is_nan, near_is_nan, is_close);
            t.output(is_right);
        }
        let outcome = t.run();
        assert!(
            [0, 1].iter().all(|&slot| outcome.output(slot).iter().all(|&is_right| is_right == 1))
        );
    }
}

#[test]
fn bytes_from_two_words_are_packed_by_one_instruction() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let words = [3, 4, 5].map(|row| t.input(row, Type::I32));
        for picks in [[(0, 1), (1, 3), (0, 0), (1, 2)], [(0, 3), (1, 1), (2, 2), (0, 1)]] {
            let bytes = picks.map(|(word, byte)| t.field(words[word], Type::I8, byte));
            let packed = t.word_of(&bytes);
            t.output(packed);
        }
        let outcome = t.run();
        // One for the first word, and three for the second, which has three sources.
        assert_eq!(
            outcome.count(&["v_perm_b32"]) + outcome.count(&["_or_"]),
            4,
            "{:#?}",
            outcome.lines
        );
    }
}

#[test]
fn flushing_leaves_the_math_library_right() {
    use Function::*;
    let functions = [
        Round,
        Sqrt,
        Rsqrt,
        Cbrt,
        Exp,
        Exp2,
        Expm1,
        Log,
        Log2,
        Log10,
        Log1p,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
        Asinh,
        Acosh,
        Atanh,
        Erf,
        Erfc,
        Atan2,
        Pow,
        Remainder,
        NearestRemainder,
        Reciprocal,
        Rcbrt,
        Exp10,
        Powr,
        SinPi,
        CosPi,
        TanPi,
        AsinPi,
        AcosPi,
        AtanPi,
        Atan2Pi,
        Erfcx,
        Erfinv,
        Erfcinv,
        NormalCdf,
        NormalQuantile,
        Gamma,
        LogGamma,
        J0,
        J1,
        Y0,
        Y1,
        I0,
        I1,
        Logb,
        Fdim,
    ];
    let mut failures = Vec::new();
    for (ty, least, epsilon) in [
        (Type::F32, f32::MIN_POSITIVE.into(), f32::EPSILON.into()),
        (Type::F64, f64::MIN_POSITIVE, f64::EPSILON),
    ] {
        for function in functions {
            // Without the mode, it is given arguments as they are, and flushed by hand.
            let [flushed, as_they_are, by_hand] = [(true, false), (false, false), (false, true)]
                .map(|(is_on, by_hand)| {
                    let mut t = Test::with(chip("gfx942"), |it| {
                        it.flushing = Flushing { f32: is_on, f64_and_f16: is_on }
                    });
                    for row in 0..7 {
                        let args = [row, row + 1].map(|row| {
                            let (x, [zero, least]) =
                                (t.input(row, ty), [0.0, least].map(|it| t.float(ty, it)));
                            let (magnitude, zero) =
                                (t.unary(Unary::FAbs, x), t.binary(Binary::CopySign, zero, x));
                            let is_subnormal = t.compare(Predicate::FLT, magnitude, least);
                            if by_hand { t.select(is_subnormal, zero, x) } else { x }
                        });
                        let result = t.math(function, Accuracy::Full, &args);
                        t.output(result);
                    }
                    t.interpret()
                });
            for (i, &got) in flushed.iter().enumerate() {
                let is_near = |wanted: u64| {
                    let [x, y] = [got, wanted].map(|bits| float_from_bits(bits, ty));
                    got == wanted || (x - y).abs() <= y.abs() * 2.0 * epsilon + least
                };
                if !is_near(as_they_are[i]) && !is_near(by_hand[i]) {
                    let args = [i, i + 128].map(|i| float_from_bits(inputs()[i] & ty.mask(), ty));
                    failures.push(format!(
                        "{ty} {function:?} of {args:?}: {got:#x} for {:#x}",
                        by_hand[i]
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
