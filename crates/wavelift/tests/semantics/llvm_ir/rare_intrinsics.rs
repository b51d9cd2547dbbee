//! AMD's rarer instructions, which wavelift writes with ordinary arithmetic.
//!
//! The judge is the instruction itself, as `llc` emits it and the simulator runs it. Those that the
//! simulator lacks are held against formulas.

use std::fs;

use wavelift_runtime::{Array, Case, Element, Simulator};
use wavelift_target::Chip;
use wavelift_testkit::{Tool, temp_dir};

use super::{THREADS, run};
use crate::engine::{Random, report};

/// A thread has three operands and a result, of 16 bytes each.
const ROW: usize = 64;

/// `call` is such as `i32 lerp(i32 %x, i32 %y, i32 %z)`. Operand `%u` is the first thread's `%x`.
fn source(call: &str) -> String {
    let (result, call) = call.split_at(call[..call.find('(').unwrap()].rfind(' ').unwrap());
    let arguments = call.split(['(', ',', ')']).filter_map(|it| it.split_once(" %"));
    let load = |(ty, name): (&str, &str)| match "xyz".find(name) {
        Some(n) => format!(
            "%at{n} = getelementptr i128, ptr addrspace(1) %own, i32 {n}
             %{name} = load {ty}, ptr addrspace(1) %at{n}\n"
        ),
        None => format!("%u = load {ty}, ptr addrspace(1) %all\n"),
    };
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %all) {{
           %thread = call i32 @llvm.amdgcn.workitem.id.x()
           %own = getelementptr [{ROW} x i8], ptr addrspace(1) %all, i32 %thread
           {}%result = call {result} @llvm.amdgcn.{}
           %out = getelementptr i128, ptr addrspace(1) %own, i32 3
           store {result} %result, ptr addrspace(1) %out
           ret void
         }}",
        arguments.map(load).collect::<String>(),
        call.trim()
    )
}

/// Bytes at the edges, or floats that are special or of any size.
fn operands(call: &str, seed: u64) -> Vec<u8> {
    let mut random = Random(seed);
    let mut word = |at: usize| {
        let number = (random.bits() as i32 >> random.below(32)) as f64 / 4096.0;
        let (any, special) =
            (f64::from_bits(random.bits()), random.pick(&[0.0, f64::INFINITY, 1e-40, 0.5]));
        let float = random.pick(&[number, number, number / 4096.0, any, special, -special]);
        let edges = u64::from_le_bytes(
            random.bits().to_le_bytes().map(|it| [it, it, 0, 255][it as usize % 4]),
        );
        let (name, short) =
            (["%x", "%y", "%z", "%none"][at / 2 % 4], edges as i32 >> random.below(32));
        match (call.contains(&format!("float {name}")), call.contains(&format!("double {name}"))) {
            (true, _) => (float as f32).to_bits().into(),
            (_, true) => float.to_bits(),
            _ => random.pick(&[edges, short as u64]),
        }
    };
    (0..THREADS * ROW / 8).flat_map(|at| word(at).to_le_bytes()).collect()
}

fn slots(row: &[u8]) -> [u128; 4] {
    std::array::from_fn(|n| u128::from_le_bytes(row.as_chunks().0[n]))
}

fn difference(call: &str, got: &[u8], want: &[u8]) -> Option<String> {
    let is_nan = |bits: u128| match call.split(' ').next() {
        Some("float") => f32::from_bits(bits as u32).is_nan(),
        Some("double") => f64::from_bits(bits as u64).is_nan(),
        _ => false,
    };
    let mut rows = got.chunks(ROW).map(slots).zip(want.chunks(ROW).map(slots));
    let (got, want) =
        rows.find(|(got, want)| got != want && !(is_nan(got[3]) && is_nan(want[3])))?;
    Some(format!("{call}: {got:x?}, not {:x}", want[3]))
}

#[test]
fn each_gives_what_its_instruction_does() {
    let [Some(llc), Some(lld)] = ["llc", "ld.lld"].map(Tool::llvm) else { return };
    let (dir, mut failures) = (temp_dir(), Vec::new());
    let [object, linked] = ["k.o", "k.hsaco"].map(|it| dir.path().join(it).display().to_string());
    for (chip, call) in [
        ("gfx950", "i32 bitop3(i32 %x, i32 %y, i32 %z, i32 202)"),
        ("gfx950", "i16 bitop3(i16 %x, i16 %y, i16 %z, i32 45)"),
        ("gfx950", "i16 ashr.pk.i8.i32(i32 %x, i32 %y, i32 %z)"),
        ("gfx950", "i16 ashr.pk.u8.i32(i32 %x, i32 %y, i32 %z)"),
        ("gfx942", "i32 lerp(i32 %x, i32 %y, i32 %z)"),
        ("gfx1100", "i32 sad.hi.u8(i32 %x, i32 %y, i32 %z)"),
        ("gfx1100", "i32 msad.u8(i32 %x, i32 %y, i32 %z)"),
        ("gfx942", "<2 x i16> cvt.pk.i16(i32 %x, i32 %y)"),
        ("gfx942", "<2 x i16> cvt.pk.u16(i32 %x, i32 %y)"),
        ("gfx942", "i64 s.bitreplicate(i32 %u)"),
        ("gfx942", "i64 s.quadmask(i64 %u)"),
        ("gfx1100", "i32 s.quadmask(i32 %u)"),
        ("gfx942", "i64 s.wqm(i64 %u)"),
        ("gfx1100", "<2 x i16> cvt.pknorm.i16(float %x, float %y)"),
        ("gfx1100", "<2 x i16> cvt.pknorm.u16(float %x, float %y)"),
        ("gfx942", "i32 cvt.pk.u8.f32(float %x, i32 %y, i32 %z)"),
        ("gfx906", "float fmad.ftz(float %x, float %y, float %z)"),
        ("gfx942", "float div.fixup(float %x, float %y, float %z)"),
        ("gfx1100", "double div.fixup(double %x, double %y, double %z)"),
        ("gfx942", "double trig.preop(double %x, i32 0)"),
        ("gfx1100", "double trig.preop(double %x, i32 2)"),
    ] {
        let (source, cpu) = (source(call), format!("-mcpu={chip}"));
        llc.stdout(["-mtriple=amdgcn-amd-amdhsa", &cpu, "-filetype=obj", "-o", &object], &source);
        lld.stdout(["-shared", &object, "-o", &linked], "");
        failures.extend((0..4).find_map(|seed| {
            let bytes = operands(call, seed);
            let buffer = Array::from_bits(Element::I8, bytes.iter().map(|&byte| byte.into()));
            let case = Case::new("k", [1; 3], [THREADS as u32, 1, 1]).buffer(buffer);
            let want = case.run(&mut Simulator::new(), &fs::read(&linked).unwrap());
            let got = run(&source, "k", Chip::by_name(chip).unwrap(), &bytes).unwrap();
            difference(call, &got, want.expect(call).buffer(0).unwrap().bytes())
        }));
    }
    report(&failures);
}

/// Four sums of differences, each with its addend in a field of so many bits.
fn sliding([string, reference, addends]: [u128; 3], is_masked: bool, bits: usize) -> u128 {
    let (string, reference) = (string.to_le_bytes(), reference.to_le_bytes());
    let sum = |place: usize| {
        let counted = (0..4).filter(|&i| !is_masked || reference[i] != 0);
        let sum: u128 = counted.map(|i| u128::from(string[place + i].abs_diff(reference[i]))).sum();
        (sum.wrapping_add(addends >> (bits * place)) % (1 << bits)) << (bits * place)
    };
    (0..4).map(sum).sum()
}

#[test]
fn the_others_follow_their_formulas() {
    let formulas: [(&str, usize, fn([u128; 3]) -> u128); 6] = [
        ("i32 prng.b32(i32 %x)", 4, |[x, ..]| (x << 1) ^ ((x >> 31 & 1) * 197)),
        ("float cvt.off.f32.i4(i32 %x)", 4, |[x, ..]| {
            (f32::from((x as i8) << 4) / 256.0).to_bits().into()
        }),
        ("float fdiv.fast(float %x, float 4.0)", 4, |[x, ..]| {
            (f32::from_bits(x as u32) / 4.0).to_bits().into()
        }),
        ("i64 qsad.pk.u16.u8(i64 %x, i32 %y, i64 %z)", 8, |all| sliding(all, false, 16)),
        ("i64 mqsad.pk.u16.u8(i64 %x, i32 %y, i64 %z)", 8, |all| sliding(all, true, 16)),
        ("<4 x i32> mqsad.u32.u8(i64 %x, i32 %y, <4 x i32> %z)", 16, |all| sliding(all, true, 32)),
    ];
    for (call, size, formula) in formulas {
        let mut bytes = operands(call, 0);
        let got = run(&source(call), "k", Chip::by_name("gfx950").unwrap(), &bytes).unwrap();
        for row in bytes.chunks_mut(ROW) {
            let [x, y, z, _] = slots(row);
            row[48..][..size].copy_from_slice(&formula([x, y, z]).to_le_bytes()[..size]);
        }
        assert_eq!(difference(call, &got, &bytes), None);
    }
}

/// The odd lanes take places in a queue, and then all give one back.
#[test]
fn a_counter_in_lds_counts_the_active_lanes() {
    let source = "@counter = addrspace(3) global i32 poison
        define amdgpu_kernel void @k(ptr addrspace(1) %all) {
          %thread = call i32 @llvm.amdgcn.workitem.id.x()
          store i32 100, ptr addrspace(3) @counter
          %is_odd = trunc i32 %thread to i1
          br i1 %is_odd, label %odd, label %end
        odd:
          %before = call i32 @llvm.amdgcn.ds.append(ptr addrspace(3) @counter, i1 false)
          br label %end
        end:
          %first = phi i32 [ 0, %0 ], [ %before, %odd ]
          %second = call i32 @llvm.amdgcn.ds.consume(ptr addrspace(3) @counter, i1 false)
          %third = load volatile i32, ptr addrspace(3) @counter
          %size = call i32 @llvm.amdgcn.groupstaticsize()
          %a = insertelement <4 x i32> poison, i32 %first, i32 0
          %b = insertelement <4 x i32> %a, i32 %second, i32 1
          %c = insertelement <4 x i32> %b, i32 %third, i32 2
          %d = insertelement <4 x i32> %c, i32 %size, i32 3
          %bytes = trunc <4 x i32> %d to <4 x i8>
          %own = getelementptr i32, ptr addrspace(1) %all, i32 %thread
          store <4 x i8> %bytes, ptr addrspace(1) %own
          ret void
        }";
    let got = run(source, "k", Chip::by_name("gfx942").unwrap(), &[0; 4 * THREADS]).unwrap();
    assert_eq!(got, [0, 132, 68, 16, 100, 132, 68, 16].repeat(THREADS / 2));
}
