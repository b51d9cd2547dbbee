//! Faults that users of other compilers have reported, and the promises of our own loops.

use std::fs;

use wavelift_isa::Op;
use wavelift_runtime::Element::*;
use wavelift_runtime::{Argument, Array, Case, Stats};
use wavelift_testkit::workspace_root;

use crate::atomic::Kind::*;
use crate::atomic::Space::{Buffer, Global, Workgroup};
use crate::atomic::{Atomic, Outcome, Sharing, Thread};
use crate::contention::check_serial;
use crate::support::{
    CHIPS, Mode, array, awkward, bits, compile, explain, lanes, module, try_compile,
};

const THREADS: usize = 256;

fn everywhere() -> impl Iterator<Item = (&'static str, Mode)> {
    CHIPS.into_iter().flat_map(|chip| Mode::ALL.map(|mode| (chip, mode)))
}

/// Every thread applies `operand` to the second of three cells that hold `old`. The outcome must
/// fit a serial order.
#[track_caller]
fn on_one_cell(
    atomic: Atomic,
    (chip, mode): (&str, Mode),
    threads: usize,
    old: f64,
    operand: f64,
) -> Outcome {
    let [old, operand] = [old, operand].map(|value| {
        let part = bits(atomic.element, value);
        if atomic.packed { part << 16 | part } else { part }
    });
    let program = compile(&atomic.source(3, threads, Sharing::AddressAndOperand), chip, mode);
    let threads = vec![Thread { cell: Some(1), operand, expected: old }; threads];
    let checked = |outcome| check_serial(&atomic, &[old; 3], &threads, &outcome).map(|()| outcome);
    let outcome = atomic.run(&program, &[old; 3], &threads, 0).and_then(checked);
    outcome.unwrap_or_else(|failure| panic!("{atomic} on {chip}, {mode:?}: {failure}"))
}

fn stats(atomic: Atomic, chip: &str, mode: Mode) -> Stats {
    let operand = if matches!(atomic.kind, SMin | UMin | MinNum | Minimum) { 1.0 } else { 3.0 };
    on_one_cell(atomic, (chip, mode), 64, 2.0, operand).stats
}

fn is_native(atomic: Atomic, chip: &str, mode: Mode) -> bool {
    stats(atomic, chip, mode).compare_swaps == 0
}

fn remark(atomic: Atomic, chip: &str, mode: Mode) -> String {
    explain(&atomic.source(3, 1, Sharing::Nothing), chip, mode)
}

/// <https://github.com/triton-lang/triton/issues/6376>
#[test]
fn the_maximum_of_minus_one_and_minus_zero_is_minus_zero() {
    for target in everywhere() {
        for (kind, space) in [
            (Maximum, Global),
            (MaxNum, Global),
            (Maximum, Workgroup),
            (MaxNum, Workgroup),
            (MaxNum, Buffer),
        ] {
            for (old, operand) in [(-1.0, -0.0), (-0.0, -1.0)] {
                let outcome =
                    on_one_cell(Atomic::new(kind, F32, space, false), target, 1, old, operand);
                assert_eq!(outcome.memory[1], 0x8000_0000);
            }
        }
    }
}

/// <https://github.com/ROCm/hipamd/pull/40>
#[test]
fn an_uncontended_minimum_or_maximum_returns_what_memory_held() {
    for target in everywhere() {
        for (kind, operand) in [(MinNum, 1.0), (MaxNum, 1.0), (Minimum, 3.0), (Maximum, 3.0)] {
            let outcome =
                on_one_cell(Atomic::new(kind, F32, Global, true), target, 1, 2.0, operand);
            assert_eq!(outcome.olds, [bits(F32, 2.0)]);
        }
    }
}

/// <https://github.com/llvm/llvm-project/pull/96479>
#[test]
fn a_uniform_add_of_infinity_or_minus_zero_fits_a_serial_order() {
    for target in everywhere() {
        for (old, operand) in [(1.0, f64::INFINITY), (-0.0, -0.0), (-0.0, 0.0)] {
            let outcome =
                on_one_cell(Atomic::new(Add, F32, Global, true), target, 64, old, operand);
            assert!(outcome.olds.contains(&bits(F32, old)));
        }
    }
}

/// <https://github.com/pytorch/pytorch/pull/196203>
#[test]
fn loops_end_with_nan_in_memory_or_in_the_operand() {
    for target in everywhere() {
        for (kind, element) in [(Mul, F32), (Minimum, F64), (MaxNum, F16)] {
            for (old, operand) in [(f64::NAN, 1.0), (1.0, f64::NAN)] {
                let outcome =
                    on_one_cell(Atomic::new(kind, element, Global, true), target, 8, old, operand);
                assert_eq!(
                    element.float_value(outcome.memory[1]).unwrap().is_nan(),
                    kind != MaxNum
                );
            }
        }
    }
}

/// <https://github.com/triton-lang/triton/pull/10408>
#[test]
fn instructions_that_fine_grained_memory_loses_are_not_used_on_it() {
    for (kind, element) in [(Add, F32), (MaxNum, F32), (SMax, I32)] {
        for space in [Global, Buffer] {
            let atomic = Atomic::new(kind, element, space, false);
            assert!(is_native(atomic, "gfx1100", Mode::Device), "{atomic}");
            assert!(!is_native(atomic, "gfx1100", Mode::System), "{atomic}");
        }
    }
}

/// <https://github.com/ROCm/clr/issues/285>
#[test]
fn the_assumption_about_memory_is_stated() {
    let minimum = Atomic::new(SMin, I32, Global, false);
    assert!(!is_native(minimum, "gfx1031", Mode::System));
    assert!(remark(minimum, "gfx1031", Mode::System).contains("fine-grained"));
    let manual = fs::read_to_string(workspace_root().join("docs/targets.md")).unwrap();
    assert!(manual.contains("PCIe atomics"), "the manual must say what cannot work at all");
}

/// <https://github.com/triton-lang/triton/pull/11018>
#[test]
fn a_float_maximum_is_decided_by_chip_and_type() {
    for (chip, element, space, native) in [
        ("gfx942", F32, Buffer, false),
        ("gfx950", F32, Buffer, false),
        ("gfx942", F64, Buffer, true),
        ("gfx1200", F32, Buffer, true),
        ("gfx1200", F64, Buffer, false),
        ("gfx1200", F16, Global, false),
        ("gfx950", Bf16, Global, false),
    ] {
        let atomic = Atomic::new(MaxNum, element, space, false);
        assert_eq!(is_native(atomic, chip, Mode::Device), native, "{atomic} on {chip}");
    }
}

/// <https://github.com/triton-lang/triton/pull/7011>
#[test]
fn a_packed_add_is_decided_by_address_space() {
    let in_buffer = |element| Atomic { packed: true, ..Atomic::new(Add, element, Buffer, false) };
    assert!(!is_native(in_buffer(Bf16), "gfx942", Mode::Device));
    assert!(is_native(in_buffer(F16), "gfx942", Mode::Device));
    assert!(is_native(in_buffer(Bf16), "gfx950", Mode::Device));
}

/// <https://github.com/iree-org/iree/issues/21425>
#[test]
fn large_buffers_are_addressed_rightly_or_refused() {
    let kernel = |planes: u32, store: &str| {
        module(&format!(
            "gpu.func @large(%m: memref<{planes}x16384x16384xf32>, %plane: i32) kernel {{
               %one = arith.constant 1.0 : f32
               %last = arith.constant 16383 : i32
               %p = arith.index_cast %plane : i32 to index
               %l = arith.index_cast %last : i32 to index
               {}
               gpu.return
             }}",
            store.replace("MEMREF", &format!("memref<{planes}x16384x16384xf32>"))
        ))
    };
    let raw =
        "amdgpu.raw_buffer_store %one -> %m[%plane, %last, %last] : f32 -> MEMREF, i32, i32, i32";
    let plain = "memref.store %one, %m[%p, %l, %l] : MEMREF";
    for chip in CHIPS {
        assert!(
            try_compile(&kernel(4, raw), chip, Mode::Device)
                .is_err_and(|error| error.contains("4 GiB"))
        );
        // The real buffer is tiny, so the simulator's fault tells where the store went.
        for (planes, store) in [(3, raw), (4, plain), (7, plain)] {
            let case = Case::new("large", [1; 3], [1; 3])
                .buffer(array(F32, [0.0]))
                .scalar(I32, u64::from(planes) - 1);
            let fault =
                compile(&kernel(planes, store), chip, Mode::Device).try_run(&case, 0).unwrap_err();
            assert!(
                fault.contains(&format!("at offset {} ", (u64::from(planes) << 30) - 4)),
                "{chip}: {fault}"
            );
        }
    }
}

#[test]
fn a_dynamic_size_of_four_gib_does_not_wrap() {
    let source = module(
        "gpu.func @large(%m: memref<16xi32>, %size: index, %at: i32) kernel {
           %view = memref.reinterpret_cast %m to offset: [0], sizes: [%size], strides: [1] : memref<16xi32> to memref<?xi32>
           amdgpu.raw_buffer_store %at -> %view[%at] : i32 -> memref<?xi32>, i32
           gpu.return
         }",
    );
    let after = Array::from_bits(I32, (0..16).map(|i| if i == 9 { 9 } else { 0 }));
    let case = Case::new("large", [1; 3], [1; 3]).checked(array(I32, [0.0; 16]), after);
    let case = case.argument(Argument::Index((1 << 30) + 2)).scalar(I32, 9);
    for chip in CHIPS {
        assert_eq!(compile(&source, chip, Mode::Device).try_run(&case, 0).err(), None, "{chip}");
    }
}

/// <https://github.com/triton-lang/triton/pull/10690>
#[test]
fn splitting_an_offset_never_changes_the_bounds_verdict() {
    let source = module(
        "gpu.func @split(%m: memref<2048xi32>, %indices: memref<16xi32>, %shift: i32, %out: memref<16x6xi32>) kernel {
           %view = memref.reinterpret_cast %m to offset: [0], sizes: [2000], strides: [1] : memref<2048xi32> to memref<2000xi32>
           %t = gpu.thread_id x
           %i = memref.load %indices[%t] : memref<16xi32>
           %c0 = arith.constant 0 : index
           %c8 = arith.constant 8 : i32
           %c1500 = arith.constant 1500 : i32
           %near = arith.addi %i, %c8 : i32
           %far = arith.addi %i, %c1500 : i32
           %moved = arith.addi %i, %shift : i32
           %a = amdgpu.raw_buffer_load %view[%near] : memref<2000xi32>, i32 -> i32
           %b = amdgpu.raw_buffer_load %view[%far] : memref<2000xi32>, i32 -> i32
           %c = amdgpu.raw_buffer_load %view[%moved] : memref<2000xi32>, i32 -> i32
           %d = amdgpu.raw_buffer_load {indexOffset = 8 : i32} %view[%i] : memref<2000xi32>, i32 -> i32
           %e = amdgpu.raw_buffer_load {indexOffset = 1500 : i32} %view[%i] : memref<2000xi32>, i32 -> i32
           %f = amdgpu.raw_buffer_load %view[%i] sgprOffset %shift : memref<2000xi32>, i32 -> i32
           %all = vector.from_elements %a, %b, %c, %d, %e, %f : vector<6xi32>
           vector.store %all, %out[%t, %c0] : memref<16x6xi32>, vector<6xi32>
           gpu.return
         }",
    );
    const SHIFT: i32 = 5;
    let indices = [
        0,
        -1,
        -5,
        -8,
        -9,
        -1500,
        -1501,
        499,
        500,
        1992,
        1994,
        2000,
        1 << 30,
        (1 << 30) - 4,
        i32::MAX,
        i32::MIN,
    ];
    // Each element holds its index plus one.
    let load = |i: i32| if (0..2000).contains(&i) { i + 1 } else { 0 };
    let row = |i: i32| {
        let with_scalar_offset = if load(i) == 0 { 0 } else { load(i) + SHIFT };
        [8, 1500, SHIFT, 8, 1500]
            .map(|n| load(i.wrapping_add(n)))
            .into_iter()
            .chain([with_scalar_offset])
    };
    let case = Case::new("split", [1; 3], [16, 1, 1])
        .buffer(Array::from_bits(I32, 1..=2048))
        .buffer(array(I32, indices.map(f64::from)))
        .scalar(I32, SHIFT as u64)
        .checked(
            array(I32, [-1.0; 96]).reshape(&[16, 6]).unwrap(),
            array(I32, indices.into_iter().flat_map(row).map(f64::from)),
        );
    for chip in CHIPS {
        assert_eq!(compile(&source, chip, Mode::Device).try_run(&case, 0).err(), None, "{chip}");
    }
}

/// <https://github.com/triton-lang/triton/pull/6112>
#[test]
fn an_odd_16_bit_element_leaves_its_neighbour_intact() {
    for target in everywhere() {
        for element in [F16, Bf16] {
            // Adding +0.0 to the neighbour would show in its sign.
            let outcome =
                on_one_cell(Atomic::new(Add, element, Global, false), target, 8, -0.0, 1.0);
            assert_eq!(outcome.memory, [0x8000, bits(element, 8.0), 0x8000]);
        }
    }
}

/// <https://github.com/intel/llvm/issues/12241>
#[test]
fn gfx908_adds_natively_when_the_result_is_unused() {
    assert!(is_native(Atomic::new(Add, F32, Global, false), "gfx908", Mode::Relaxed));
    assert!(is_native(Atomic::new(Add, F32, Buffer, false), "gfx908", Mode::Relaxed));
    assert!(!is_native(Atomic::new(Add, F32, Global, true), "gfx908", Mode::Relaxed));
}

/// <https://github.com/ROCm/llvm-project/issues/47>
#[test]
fn every_loop_has_its_reason() {
    let text = remark(Atomic::new(Add, F32, Global, true), "gfx90a", Mode::Device);
    for words in
        ["kernel.mlir:", "memref.atomic_rmw addf", "flushes subnormals", "--atomics=relaxed"]
    {
        assert!(text.contains(words), "{text}");
    }
    for atomic in
        Atomic::all().into_iter().filter(|atomic| atomic.kind != CompareSwap && !atomic.result_used)
    {
        if atomic.kind != Generic && !is_native(atomic, "gfx90a", Mode::Device) {
            let text = remark(atomic, "gfx90a", Mode::Device);
            assert!(text.contains("loop") && text.contains("= note: "), "{atomic}: {text}");
        }
    }
}

/// <https://github.com/ROCm/tensorflow-upstream/pull/1536>
#[test]
fn only_the_cache_work_of_the_scope_is_done() {
    let product = Atomic::new(Mul, F32, Global, true);
    let touches_l2 = |mode| {
        let operations =
            compile(&product.source(3, 1, Sharing::Nothing), "gfx90a", mode).operations();
        operations.contains(&Op::BufferWbl2) || operations.contains(&Op::BufferInvl2)
    };
    assert!(touches_l2(Mode::System) && !touches_l2(Mode::Device));
    for chip in CHIPS {
        assert_eq!(stats(product, chip, Mode::Relaxed).cache_controls, 0, "{chip}");
        assert_eq!(
            stats(Atomic::new(SMax, I32, Buffer, false), chip, Mode::Device).cache_controls,
            0,
            "{chip}"
        );
        // However often the loop retries, a wave releases once and acquires once.
        let Stats { cache_controls, waves, failed_compare_swaps, .. } =
            stats(product, chip, Mode::System);
        assert!(
            failed_compare_swaps > 100 && (waves..=3 * waves).contains(&cache_controls),
            "{chip}"
        );
    }
    assert_eq!(
        stats(Atomic::new(Add, I32, Workgroup, true), "gfx942", Mode::System).cache_controls,
        0
    );
}

/// <https://github.com/iree-org/iree/pull/15069>
#[test]
fn ieee_minimum_and_maximum_are_exact_on_every_chip() {
    for (element, width) in [(F16, 1), (F16, 2), (Bf16, 1), (F32, 1), (F64, 1)] {
        let values = awkward(element);
        let count = values.len().pow(3);
        let operands = [1, values.len(), values.len().pow(2)]
            .map(|step| (0..count).map(|n| values[n / step % values.len()]).collect::<Vec<_>>());
        let t = if width == 1 {
            element.name().into()
        } else {
            format!("vector<{width}x{}>", element.name())
        };
        let list = format!("memref<{}x{t}>", count / width);
        for [first, second] in
            [[Maximum, Maximum], [Minimum, Minimum], [Minimum, Maximum], [Maximum, Minimum]]
        {
            let [inner, outer] =
                [first, second].map(|kind| format!("arith.{kind:?}f").to_lowercase());
            let source = module(&format!(
                "gpu.func @chain(%as: {list}, %bs: {list}, %cs: {list}) kernel {{
                   %i = gpu.global_id x
                   %a = memref.load %as[%i] : {list}
                   %b = memref.load %bs[%i] : {list}
                   %c = memref.load %cs[%i] : {list}
                   %x = {inner} %a, %b : {t}
                   %y = {outer} %x, %c : {t}
                   memref.store %y, %cs[%i] : {list}
                   gpu.return
                 }}"
            ));
            let apply = |kind, a, operand| {
                Atomic::new(kind, element, Global, false)
                    .apply(a, &Thread { cell: None, operand, expected: 0 })
            };
            let [a, b, c] = &operands;
            let want = Array::from_bits(
                element,
                (0..count).map(|n| apply(second, apply(first, a[n], b[n]), c[n])),
            );
            let [a, b, c] = operands.clone().map(|values| Array::from_bits(element, values));
            let block = values.len().pow(2);
            let case =
                Case::new("chain", [(count / width / block) as u32, 1, 1], [block as u32, 1, 1])
                    .buffer(a)
                    .buffer(b)
                    .checked(c, want);
            for chip in CHIPS {
                let failure = compile(&source, chip, Mode::Device).try_run(&case, 0).err();
                assert_eq!(failure, None, "{outer} of {inner} of {t} on {chip}");
            }
        }
    }
}

#[test]
fn a_relaxed_loop_skips_a_write_that_would_change_nothing() {
    for chip in CHIPS {
        for (kind, element) in [(Maximum, F32), (MaxNum, F16), (SMax, I8)] {
            let outcome = on_one_cell(
                Atomic::new(kind, element, Global, true),
                (chip, Mode::Relaxed),
                THREADS,
                2.0,
                1.0,
            );
            assert_eq!(outcome.stats.atomics, 0, "{kind:?} on {chip}");
        }
    }
}

#[test]
fn a_wave_that_hits_one_address_issues_one_integer_atomic() {
    for chip in CHIPS {
        for (kind, used) in [(Add, true), (Add, false), (UMax, true), (Xor, true)] {
            let stats = on_one_cell(
                Atomic::new(kind, I32, Global, used),
                (chip, Mode::Device),
                THREADS,
                2.0,
                3.0,
            )
            .stats;
            assert_eq!(
                stats.atomics - stats.failed_compare_swaps,
                THREADS as u64 / u64::from(lanes(chip)),
                "{kind:?} on {chip}"
            );
        }
    }
}
