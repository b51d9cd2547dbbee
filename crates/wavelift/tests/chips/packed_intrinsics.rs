//! Every packed conversion and dot product, built by wavelift and by LLVM, against the host.

use wavelift::Compiler;
use wavelift_runtime::{Array, Case, Element};
use wavelift_target::MatrixElement::*;
use wavelift_target::{Chip, Dot, Recode, Way, next_seed};
use wavelift_testkit::Random;

use crate::packed::{OLD, ROW, SCALE, SEED, dot_module, dots, recode_module, recodes, writes_half};
use crate::support::{
    CHIPS, Failures, Mode, Program, array, built_by_llc, built_by_upstream, compile, dwords,
    element,
};

/// Whether `amdgpu` has an operation for it.
fn is_in_amdgpu(recode: Recode) -> bool {
    !recode.is_scaled || recode.count == 2 && recode.way != Way::Stochastic
}

fn words(list: Vec<u32>) -> Array {
    Array::from_bits(Element::I32, list.into_iter().map(u64::from))
}

/// Fills in the values of `row`, and gives the dwords that each field becomes.
fn narrowed(recode: Recode, row: &mut [u32], scale: f64, random: &mut Random) -> Vec<u32> {
    let Recode { narrow, wide, count, .. } = recode;
    let mut value = |_| {
        let near = narrow.decode(random.below(usize::from(narrow.largest()) + 1) as u8);
        let value = near * scale * (random.below(4001) as f64 / 1600.0 - 1.25);
        element(wide).float_value(element(wide).float_bits(value).unwrap()).unwrap()
    };
    let values: Vec<f64> = (0..count).map(&mut value).collect();
    for (i, dword) in dwords(wide, &values).into_iter().enumerate() {
        row[i % recode.value_operands() * 16 + i / recode.value_operands()] = dword;
    }
    let seeds = std::iter::successors(Some(row[SEED as usize]), |&seed| Some(next_seed(seed)));
    let rounded = values.iter().zip(seeds).map(|(&value, seed)| match recode.way {
        Way::Stochastic => narrow.encode_stochastic(value / scale, seed),
        _ => narrow.encode(value / scale),
    });
    let codes: Vec<u8> = rounded.collect();
    if !recode.inserts() {
        return dwords(
            Narrow(narrow),
            &Vec::from_iter(codes.iter().map(|&code| narrow.decode(code))),
        );
    }
    let width = recode.narrow_bits();
    let new = codes.iter().rfold(0u32, |all, &code| all << narrow.bits() | u32::from(code));
    let insert = |field: u32| {
        row[OLD as usize] & !(((1u32 << width) - 1) << (field * width)) | new << (field * width)
    };
    (0..recode.fields()).map(insert).collect()
}

/// The floats that each field of `row` becomes.
fn widened(recode: Recode, row: &[u32], scale: f64) -> Vec<f64> {
    let width = recode.narrow.bits() as usize;
    let bit = |at: usize| (row[at / 32] >> (at % 32) & 1) as u8;
    let value = |n: usize| {
        recode.narrow.decode((0..width).map(|at| bit(n * width + at) << at).sum()) * scale
    };
    let values = (0..recode.fields() as usize * usize::from(recode.count)).map(value);
    if !writes_half(recode) {
        return values.collect();
    }
    let old = [0, 16]
        .map(|at| Element::F16.float_value((row[OLD as usize] >> at & 0xffff).into()).unwrap());
    values.enumerate().flat_map(|(field, new)| [[new, old[1]], [old[0], new]][field % 2]).collect()
}

fn recode_case(recode: Recode, name: &str) -> Case {
    let (mut random, mut rows, mut codes, mut floats) =
        (Random::new(2), Vec::new(), Vec::new(), Vec::new());
    for _ in 0..64 {
        let mut row = [(); ROW as usize].map(|()| random.bits() as u32);
        let power = if recode.is_scaled { random.below(9) as i32 - 4 } else { 0 };
        row[SCALE as usize] = row[SCALE as usize] & 0x807f_ffff | ((127 + power) as u32) << 23;
        match recode.narrows() {
            true => codes.extend(narrowed(recode, &mut row, 2f64.powi(power), &mut random)),
            false => floats.extend(widened(recode, &row, 2f64.powi(power))),
        }
        rows.extend(row);
    }
    let expected =
        if recode.narrows() { words(codes) } else { array(element(recode.wide), floats) };
    let blank = Array::from_bits(expected.element(), expected.bits().map(|_| 1));
    Case::new(name, [1; 3], [64, 1, 1]).buffer(words(rows)).checked(blank, expected)
}

/// Integers take their whole range. Floats are so small that every sum is exact.
fn dot_case(dot: Dot, name: &str) -> Case {
    let (mut random, mut rows, mut before, mut after) =
        (Random::new(3), Vec::new(), Vec::new(), Vec::new());
    let mut number = |i: usize| {
        let element = [dot.factors[0], dot.factors[1], dot.sum][i];
        let range = 2f64.powi(element.bits() as i32);
        let some = random.bits() as f64 / 2f64.powi(64) * range;
        match element.is_integer() {
            true => {
                random.pick(&[some.floor(), some.floor(), 0.0, range - 1.0])
                    - if dot.unsigned[i] { 0.0 } else { range / 2.0 }
            }
            false => random.below(7) as f64 / 2.0 - 1.5,
        }
    };
    let (least, most) = match dot.sum {
        I32 if dot.unsigned[2] => (0.0, u32::MAX.into()),
        I32 => (i32::MIN.into(), i32::MAX.into()),
        _ => (0.0, 1.0),
    };
    for _ in 0..64 {
        let [x, y, z] = [0, 1, 0].map(|i| Vec::from_iter((0..dot.length()).map(|_| number(i))));
        rows.extend(
            [(0, &x), (1, &y), (0, &z)].map(|(i, values)| dwords(dot.factors[i], values)[0]),
        );
        let add = |sum: f64, factor: &Vec<f64>| {
            let sum = factor.iter().zip(&y).fold(sum, |sum, (x, y)| sum + x * y);
            if dot.clamps { sum.clamp(least, most) } else { sum }
        };
        let addend = number(2);
        before.push(addend);
        after.push([&x, &z].into_iter().fold(addend, add));
    }
    let [before, after] = [before, after].map(|values| array(element(dot.sum), values));
    Case::new(name, [1; 3], [64, 1, 1]).buffer(words(rows)).checked(before, after)
}

fn assert_right<T: Copy + std::fmt::Debug>(
    program: &Program,
    all: &[T],
    case: fn(T, &str) -> Case,
    builder: &str,
) {
    let mut failures = Failures::default();
    for (n, &it) in all.iter().enumerate() {
        let outcome = program.try_run(&case(it, &format!("k{n}")), 0);
        failures.note(format_args!("{builder}, {it:?}"), outcome.map(drop));
    }
    failures
        .note(builder, wavelift::check(&program.0).map(drop).map_err(|error| error.to_string()));
    failures.assert_none();
}

/// Our LLVM IR for `source` is right through our reader, and through `llc`.
fn assert_ir_is_right<T: Copy + std::fmt::Debug>(
    source: &str,
    chip: &str,
    all: &[T],
    case: fn(T, &str) -> Case,
) {
    let ir = Compiler::new(chip.parse().unwrap()).llvm_ir(source).unwrap();
    assert_right(&compile(&ir, chip, Mode::Device), all, case, &format!("{chip}, read again"));
    if let Some(program) = built_by_llc(&ir, chip) {
        assert_right(&program, all, case, &format!("{chip}, llc"));
    }
}

#[test]
fn each_conversion_is_its_instruction() {
    for (chip, uses_amdgpu) in
        ["gfx942", "gfx950", "gfx1201"].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut all = recodes(chip);
        all.retain(|&recode| !uses_amdgpu || is_in_amdgpu(recode));
        let source = recode_module(&all, uses_amdgpu);
        let program = compile(&source, chip, Mode::Device);
        assert_right(&program, &all, recode_case, chip);
        let listing = wavelift::disassemble(&program.0).unwrap();
        for recode in &all {
            assert!(
                listing.contains(&format!("v_{}", recode.intrinsic().replace('.', "_"))),
                "{recode}"
            );
        }
        let ir = Compiler::new(chip.parse().unwrap()).llvm_ir(&source).unwrap();
        assert_right(&compile(&ir, chip, Mode::Device), &all, recode_case, "read again");

        // llc 22 loses the bytes that these keep.
        all.retain(|recode| (recode.way, recode.count) != (Way::Stochastic, 2));
        let source = recode_module(&all, uses_amdgpu);
        if let Some(program) = built_by_upstream(&source, chip) {
            assert_right(&program, &all, recode_case, &format!("{chip}, upstream"));
        }
        assert_ir_is_right(&source, chip, &all, recode_case);
    }
}

#[test]
fn other_chips_do_the_same_in_software() {
    let scaled = Vec::from_iter(recodes("gfx950").into_iter().filter(|recode| recode.is_scaled));
    let packed = Vec::from_iter(
        ["gfx942", "gfx950"].into_iter().flat_map(recodes).filter(|&it| is_in_amdgpu(it)),
    );
    for chip in ["gfx900", "gfx942", "gfx9-4-generic", "gfx1100", "gfx1201"] {
        for (all, uses_amdgpu) in [(&scaled, false), (&packed, true)] {
            assert_right(
                &compile(&recode_module(all, uses_amdgpu), chip, Mode::Device),
                all,
                recode_case,
                chip,
            );
        }
    }
}

#[test]
fn dot_products_are_right_on_every_chip() {
    for (chip, uses_amdgpu) in CHIPS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut all = dots();
        all.retain(|dot| !uses_amdgpu || dot.factors[0] != I4);
        let source = dot_module(&all, uses_amdgpu);
        let program = compile(&source, chip, Mode::Device);
        assert_right(&program, &all, dot_case, chip);
        let native = all.iter().filter(|&&dot| Chip::by_name(chip).unwrap().has_dot(dot)).count();
        assert_eq!(
            wavelift::disassemble(&program.0).unwrap().matches("v_dot").count(),
            2 * native,
            "{chip}"
        );
        if !uses_amdgpu && ["gfx906", "gfx950", "gfx1030", "gfx1100", "gfx1201"].contains(&chip) {
            assert_ir_is_right(&source, chip, &all, dot_case);
        }
    }
}
