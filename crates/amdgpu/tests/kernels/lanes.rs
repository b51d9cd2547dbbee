//! Every pattern in which lanes read each other, as an instruction and by shuffles.

use wavelift_kir::{Binary, Id, Permute, RowPick, Type, Value};
use wavelift_target::Permutation;

use crate::harness::{Test, chips};

/// Outputs both values of `build`, with all lanes active and then with some, and compares them.
fn both_ways(mut t: Test, build: impl Fn(&mut Test, [Value; 2]) -> [Value; 2]) {
    let (values, some) = ([3, 4].map(|row| t.input(row, Type::I32)), t.is_third());
    build(&mut t, values).into_iter().for_each(|value| t.output(value));
    let others = t.not(some);
    t.begin_if(others);
    build(&mut t, values).into_iter().for_each(|value| t.output(value));
    t.end_if(&[]);
    let outcome = t.run();
    assert_eq!([0, 2].map(|slot| outcome.output(slot)), [1, 3].map(|slot| outcome.output(slot)));
}

#[test]
fn dpp_and_swizzles_of_every_kind() {
    let controls = [
        0x1b, 0x103, 0x11f, 0x125, 0x130, 0x134, 0x138, 0x13c, 0x140, 0x141, 0x142, 0x143, 0x155,
        0x16a,
    ];
    let patterns = [0x041f, 0x2c6a, 0x80b1, 0xc0a0, 0xc4a3, 0xc401, 0xe000, 0xe003, 0xe018];
    let dpp = controls.map(|control| Permutation::from_dpp(control).unwrap());
    assert_eq!(dpp.map(|permutation| u32::from(permutation.code())), controls);
    assert_eq!([0x100, 0x131, 0x144, 0x170].map(Permutation::from_dpp), [None; 4]);
    let masked = dpp.map(|permutation| Permute {
        permutation,
        rows: 0b1011,
        banks: 0b0111,
        fills_with_zero: false,
    });
    let swizzles = patterns.map(|pattern| Permute::of_all(Permutation::from_swizzle(pattern)));
    for chip in chips() {
        for permute in masked.into_iter().chain(swizzles) {
            both_ways(Test::new(chip), |t, [value, old]| {
                [Some(chip), None].map(|chip| t.permute_on(chip, permute, value, old))
            });
        }
    }
}

#[test]
fn picks_in_a_row() {
    for chip in chips() {
        for form in 0..8 {
            let pick = RowPick {
                crosses: form & 1 == 1,
                reads_inactive: false,
                fills_with_zero: form & 2 == 2,
            };
            both_ways(Test::new(chip), |t, values| {
                let table =
                    if form < 4 { [0x89ab_cdef, 0x0123_4567].map(|it| t.u32(it)) } else { values };
                [Some(chip), None].map(|chip| t.pick_in_row(chip, pick, values, table))
            });
        }
    }
}

#[test]
fn pushing_reading_writing_and_counting() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let ([wide, old], word) =
            ([3, 4].map(|row| t.input(row, Type::I64)), t.input(5, Type::I32));
        let (lane, [zero, ones]) = (t.id(Id::Lane), [0, u32::MAX].map(|bits| t.u32(bits)));
        let next = t.binary_int(Binary::Add, lane, 5);
        let low = t.count_below(ones, false, zero);
        assert_eq!(t.count_below(ones, true, low), lane);
        let values = [
            t.push_to_lane(wide, next),
            t.push_to_lane(word, word),
            t.read_lane(wide, word),
            t.write_lane(wide, word, old),
            t.swap_halves(wide),
            t.count_below(word, false, next),
            t.count_below(word, true, next),
        ];
        values.into_iter().for_each(|value| t.output(value));
        let outcome = t.run();
        assert_eq!(outcome.output(0)[5], outcome.inputs[3 * 128]);
    }
}
