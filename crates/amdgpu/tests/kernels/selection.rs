//! The instructions that do the work of several operations.

use wavelift_kir::Binary::*;
use wavelift_kir::{
    Accuracy, Address, Conversion, Fenced, Function, Id, Predicate, Space, Type, Unary, Value,
};

use crate::harness::{THREADS, Test, chips};

/// Both 16-bit values of an input word.
fn halves(t: &mut Test, row: u32, ty: Type) -> [Value; 2] {
    let word = t.input(row, Type::I32);
    [0, 1].map(|i| t.field(word, ty, i))
}

/// A test with so many bytes of LDS for each thread, and the thread's own.
fn with_lds(chip: &'static wavelift_target::Chip, pitch: u32, align: u32) -> (Test, Address) {
    let mut t = Test::with(chip, |signature| signature.workgroup_bytes = 32 << 10);
    let (zero, offset) = (t.u32(0), t.thread(pitch.into()));
    (t, Address::new(Space::Workgroup, zero, offset, align))
}

#[test]
fn arithmetic_in_f32_reads_f16_directly() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let [a, b, c, d, e, f] = [0, 1, 3].map(|row| halves(&mut t, row, Type::F16)).concat()[..]
        else {
            unreachable!()
        };
        let [a, b, c, d, e, f] = [a, b, c, d, e, f].map(|half| t.resize_float(half, Type::F32));
        let (x, [k, l]) = (t.input(2, Type::F32), [0.3, 2.0].map(|it| t.float(Type::F32, it)));
        let (minus_x, zero) = (t.unary(Unary::FNeg, x), t.float(Type::F32, 0.0));
        let values = [
            t.binary(FMul, a, x),
            t.binary(FMul, a, zero),
            t.binary(FAdd, b, minus_x),
            t.binary(FSub, minus_x, c),
            t.binary(FSub, c, b),
            t.fma(d, k, l),
            t.fma(e, e, x),
            t.binary(MaxNum, f, k),
        ];
        values.into_iter().for_each(|value| t.output(value));
        let outcome = t.run();
        let conversions = outcome.count(&["v_cvt_f32_f16"]);
        assert!(conversions <= 1 || chip.name == "gfx900", "{}: {conversions}", chip.name);
    }
}

#[test]
fn two_f16_that_end_in_one_register_are_computed_together() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let [x, y] = [3, 4].map(|row| halves(&mut t, row, Type::F16));
        let constants = [0.5, -3.0].map(|it| t.float(Type::F16, it));
        let [low, high] = [0, 1].map(|i| {
            let (difference, negated) = (t.binary(FSub, x[i], y[i]), t.unary(Unary::FNeg, x[i]));
            t.fma(difference, constants[i], negated)
        });
        let pair = t.pair(low, high);
        // A NaN has no one pattern of bits.
        let floor = t.float(Type::F16x2, -9.0);
        let number = t.binary(MaxNum, pair, floor);
        let word = t.bitcast(number, Type::I32);
        t.output(word);
        let outcome = t.run();
        assert_eq!([outcome.count(&["v_pk_", "f16"]), outcome.count(&["v_perm"])], [3, 0]);
    }
}

#[test]
fn small_integers_become_floats_where_they_lie() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let [nibbles, bytes, shorts] = [3, 4, 5].map(|row| t.input(row, Type::I32));
        for (word, width) in [(nibbles, 4), (bytes, 8)] {
            for start in (0..32).step_by(width) {
                let lowered = t.binary_int(LShr, word, start);
                let field = t.binary_int(And, lowered, (1 << width) - 1);
                let float = t.convert(Conversion::FromUnsigned, field, Type::F32);
                t.output(float);
            }
        }
        for (op, by) in [(AShr, 16), (LShr, 16), (AShr, 15), (LShr, 15)] {
            let short = t.binary_int(op, shorts, by);
            let half = t.convert(Conversion::FromSigned, short, Type::F16);
            t.output(half);
        }
        let outcome = t.run();
        // The lowest two nibbles have a mask of their own.
        assert_eq!(outcome.count(&["v_cvt_f32_ubyte"]), 10, "{}", chip.name);
        assert_eq!(outcome.count(&["v_cvt_f16_", "16_e"]), 2, "{}", chip.name);
    }
}

#[test]
fn bfloat16_is_rounded_and_packed_with_no_shift() {
    for chip in chips() {
        let mut t = Test::new(chip);
        for row in 0..4 {
            let place = t.place(0, row);
            let singles = t.load_many(place, Type::F32, 2);
            let [low, high] = [0, 1].map(|i| t.resize_float(singles[i], Type::Bf16));
            let word = t.word_of(&[low, high]);
            t.output(word);
        }
        let outcome = t.run();
        assert_eq!([outcome.count(&["v_add3"]), outcome.count(&["v_lshrrev"])], [8, 0]);
    }
}

#[test]
fn a_narrow_store_takes_a_high_half() {
    for chip in chips() {
        let (mut t, own) = with_lds(chip, 8, 2);
        let word = t.input(3, Type::I32);
        let fields = [t.field(word, Type::F16, 1), t.field(word, Type::I8, 2)];
        for (row, field) in (0..).zip(fields) {
            let (bits, place) = (t.ty(field).as_integer(), own.advanced(8 * THREADS * row));
            let field = t.bitcast(field, bits);
            t.store(place, &[field]);
            t.barrier(Fenced::Workgroup);
            let again = t.load(place, bits);
            t.output(field);
            t.output(again);
        }
        let outcome = t.run();
        assert_eq!(outcome.count(&["d16_hi"]), 4, "{}", chip.name);
    }
}

#[test]
fn a_load_from_lds_fills_a_high_half() {
    for chip in chips() {
        let (mut t, own) = with_lds(chip, 32, 4);
        let words = [3, 4, 5, 6, 7, 3, 5, 7].map(|row| t.input(row, Type::I32));
        t.store(own, &words);
        t.barrier(Fenced::Workgroup);
        let [a, b, c, d, e, f] =
            [0, 6, 12, 18, 24, 30].map(|at| t.load(own.advanced(at), Type::F16));
        // The second has its high half first, and the low half of the third has another use.
        for (low, high) in [(a, b), (d, c), (e, f)] {
            let pair = t.pair(low, high);
            let word = t.bitcast(pair, Type::I32);
            t.output(word);
        }
        let bits = t.bitcast(e, Type::I16);
        t.output(bits);
        let expected = usize::from(!chip.has(wavelift_target::Feature::SramEcc));
        assert_eq!(t.run().count(&["ds_", "d16_hi"]), expected, "{}", chip.name);
    }
}

#[test]
fn two_places_in_lds_take_one_instruction() {
    // The dwords of each access, its alignment, where they start, and how many stores that takes.
    let layouts = [
        (1, 4, [0, 8], 1),
        (1, 4, [8192, 4096], 1),
        (2, 8, [24, 0], 1),
        (2, 8, [0, 16384], 1),
        (2, 8, [8, 16384], 2),
        (2, 4, [0, 16], 2),
        (2, 8, [8, 8], 2),
        (4, 8, [4104, 4120], 2),
        (4, 8, [4104, 16392], 4),
    ];
    for chip in chips() {
        for (dwords, align, starts, stores) in layouts {
            let (mut t, own) = with_lds(chip, 32, align);
            let words = [3, 4, 5, 6, 7].map(|row| t.input(row, Type::I32));
            let places = starts.map(|start| own.advanced(start));
            (0..2).for_each(|i| t.store(places[i], &words[i..][..dwords]));
            t.barrier(Fenced::Workgroup);
            let read = places.map(|place| t.load_many(place, Type::I32, dwords)).concat();
            read.into_iter().for_each(|word| t.output(word));
            let outcome = t.run();
            let count = outcome.count(&["ds_write"]) + outcome.count(&["ds_store"]);
            assert_eq!(count, stores, "{}: {dwords} at {starts:?}", chip.name);
        }
    }
}

#[test]
fn neighbouring_narrow_loads_are_whole_dwords() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let (first, second) = (t.place(0, 3), t.place(0, 5));
        let bytes = [5, 2, 1, 3, 4, 7].map(|at| t.load(first.advanced(at), Type::I8));
        let shorts = [6, 0, 4, 2].map(|at| t.load(second.advanced(at), Type::I16));
        // A store parts these two.
        let (third, zero) = (t.place(0, 7), t.bits(Type::I16, 0));
        let before = t.load(third, Type::I16);
        t.store(third.advanced(2), &[zero]);
        let after = t.load(third.advanced(2), Type::I16);
        for narrow in [&bytes[..], &shorts, &[before, after]].concat() {
            let word = t.sign_extend(narrow, Type::I32);
            t.output(word);
        }
        assert_eq!(t.run().count(&["global_load"]), 6, "{}", chip.name);
    }
}

#[test]
fn neighbouring_stores_are_whole_dwords() {
    // The type of each store, where they start, and how many instructions that takes.
    let layouts: [(Type, &[u32], usize); 9] = [
        (Type::I8, &[1, 2, 3, 0], 1),
        (Type::I8, &[7, 1, 2, 3, 4, 0], 3),
        (Type::I8, &[0, 1, 1, 3], 4),
        (Type::I16, &[6, 4, 0, 2], 1),
        (Type::F16, &[2, 4], 1),
        (Type::Bf16, &[0, 2, 6], 2),
        (Type::I16, &[0, 4], 2),
        (Type::I16, &[0, 1], 2),
        (Type::I32, &[4, 0], 1),
    ];
    for chip in chips() {
        for (ty, starts, stores) in layouts {
            let mut t = Test::new(chip);
            let values: Vec<Value> =
                (3..8).cycle().zip(starts).map(|(row, _)| t.input(row, ty)).collect();
            let place = t.place(0, 0);
            starts.iter().zip(values).for_each(|(&at, it)| t.store(place.advanced(at), &[it]));
            let count = t.run().count(&["global_store"]);
            assert!(count <= stores, "{}: {count} for {starts:?}", chip.name);
        }
        for (align, parted, stores) in [(8, false, 1), (2, false, 4), (8, true, 3)] {
            let (mut t, own) = with_lds(chip, 8, align);
            let values = [3, 4, 5, 6].map(|row| t.input(row, Type::I16));
            for (at, value) in [4, 2, 0, 6].into_iter().zip(values) {
                t.store(own.advanced(at), &[value]);
                if parted && at == 4 {
                    t.barrier(Fenced::Workgroup);
                }
            }
            t.barrier(Fenced::Workgroup);
            t.load_many(own, Type::I16, 4).into_iter().for_each(|it| t.output(it));
            let outcome = t.run();
            let count = outcome.count(&["ds_write"]) + outcome.count(&["ds_store"]);
            assert!(count <= stores, "{}: {count} at {align}", chip.name);
        }
    }
}

#[test]
fn a_pull_by_a_fixed_pattern_needs_no_crossbar() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let (value, lane, some) = (t.input(3, Type::I32), t.id(Id::Lane), t.is_third());
        let others = t.not(some);
        t.begin_if(others);
        for bits in [1, 2, 4, 8, 16] {
            let partner = t.binary_int(Xor, lane, bits);
            let theirs = t.pull_from_lane(value, partner);
            t.output(theirs);
        }
        t.end_if(&[]);
        assert_eq!(t.run().count(&["bpermute"]), 0, "{}", chip.name);
    }
}

#[test]
fn a_ballot_and_a_first_lane_see_only_the_lanes_of_their_place() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let (value, thread) = (t.input(3, Type::I32), t.thread(1));
        let mut firsts = Vec::new();
        let mut observe = |t: &mut Test, of: Value| {
            let is_negative = t.compare_int(Predicate::SLT, of, 0);
            let (ballot, first) = (t.ballot(is_negative), t.first_lane(of));
            firsts.push(first);
            t.output(ballot);
            t.output(first);
        };
        observe(&mut t, value);
        observe(&mut t, value);
        let is_late = t.compare_int(Predicate::UGT, thread, 5);
        t.begin_if(is_late);
        observe(&mut t, value);
        t.end_if(&[]);
        let zero = t.u32(0);
        let round = t.begin_loop(&[zero])[0];
        let own = t.binary(Add, value, round);
        observe(&mut t, own);
        let rounds = t.binary_int(And, thread, 3);
        let is_done = t.compare(Predicate::EQ, round, rounds);
        t.exit_if(is_done, &[]);
        observe(&mut t, own);
        let next = t.binary_int(Add, round, 1);
        t.end_loop(&[next]);
        firsts.dedup();
        assert_eq!(firsts.len(), 4);
        t.run();
    }
}

#[test]
fn one_instruction_gives_both_halves_of_a_product() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let [x, y] = [3, 4].map(|row| t.input(row, Type::I32));
        for factor in [y, t.u32(0xd251_1f53)] {
            let low = t.binary(Mul, factor, x);
            let [a, b] = [x, factor].map(|word| t.zero_extend(word, Type::I64));
            let whole = t.binary(Mul, a, b);
            let high = t.high(whole);
            t.output(low);
            t.output(high);
        }
        assert_eq!(t.run().count(&["v_mul_lo"]), 0, "{}", chip.name);
    }
}

#[test]
fn a_power_of_two_that_becomes_f16_is_not_scaled() {
    for chip in chips() {
        let mut t = Test::new(chip);
        // Whole powers are exact however rough the instruction is.
        let power = t.thread(-2);
        let power = t.convert(Conversion::FromSigned, power, Type::F32);
        let single = t.math(Function::Exp2, Accuracy::Full, &[power]);
        let half = t.resize_float(single, Type::F16);
        let bits = t.bitcast(half, Type::I16);
        t.output(bits);
        assert_eq!(t.run().count(&["v_cndmask"]), 0, "{}", chip.name);
    }
}

#[test]
fn functions_of_f16_need_no_scaling() {
    for chip in chips() {
        let mut t = Test::new(chip);
        for x in [0, 1, 3, 4]
            .into_iter()
            .flat_map(|row| halves(&mut t, row, Type::F16))
            .collect::<Vec<_>>()
        {
            let root = t.math(Function::Sqrt, Accuracy::Full, &[x]);
            t.output(root);
        }
        // The least subnormal, whose logarithm is exact however rough the instruction is.
        let bit = t.input(5, Type::I16);
        let bit = t.binary_int(And, bit, 1);
        let least = t.bitcast(bit, Type::F16);
        for function in [Function::Log2, Function::Rsqrt] {
            let result = t.math(function, Accuracy::Full, &[least]);
            t.output(result);
        }
        assert_eq!(t.run().count(&["v_cmp", "_f32"]), 0, "{}", chip.name);
    }
}

#[test]
fn a_lowered_rough_root_rounds_to_the_right_f16() {
    use wavelift_kir::{float_from_bits, float_to_bits};
    for bits in 1..0x7c00 {
        let exact = float_from_bits(bits, Type::F16).sqrt();
        let near = exact as f32;
        for rough in [near.next_down(), near, near.next_up()] {
            let lowered = f64::from(rough * (1.0 - f32::EPSILON));
            assert_eq!(float_to_bits(lowered, Type::F16), float_to_bits(exact, Type::F16));
        }
    }
}

#[test]
fn scalar_sums_of_64_bits_carry() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let [x, y] = [3, 4].map(|row| {
            let own = t.input(row, Type::I64);
            let [low, high] = [t.low(own), t.high(own)].map(|half| t.first_lane(half));
            let low = t.binary_int(Or, low, -256);
            t.pair(low, high)
        });
        let constants =
            [1, 0x1fff_ffff, 0x3f80_0000, 0x8000_0001, -1].map(|it| t.int(Type::I64, it));
        let sums = constants.into_iter().chain([y]).map(|other| t.binary(Add, x, other));
        let mut values: Vec<Value> = sums.collect();
        values.push(t.binary(Sub, x, y));
        values.into_iter().for_each(|value| t.output(value));
        let expected = if chip.name.starts_with("gfx12") { 4 } else { 0 };
        assert_eq!(t.run().count(&["s_", "_nc_u64"]), expected, "{}", chip.name);
    }
}

#[test]
fn a_buffer_that_nothing_can_leave_needs_no_descriptor() {
    for chip in chips() {
        for (bytes, descriptors) in [(8 * THREADS, 0), (8 * THREADS - 4, 1)] {
            let mut t = Test::new(chip);
            let (start, count, index) = (t.parameter(0, 0), t.u32(bytes / 4), t.thread(2));
            let address = t.buffer_address(start, count, index, 4, true);
            t.load_many(address, Type::I32, 2).into_iter().for_each(|word| t.output(word));
            let outcome = t.run();
            assert_eq!(outcome.count(&["buffer_load"]), descriptors);
            assert_eq!(outcome.output(1)[127] == 0, descriptors == 1);
        }
    }
}
