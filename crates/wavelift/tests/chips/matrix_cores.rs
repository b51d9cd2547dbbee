//! Every matrix product on every chip that has it, built by wavelift and by LLVM, against plain
//! matrix multiplication.

use wavelift::{Compiler, Diagnostic, Style};
use wavelift_isa::object::CodeObject;
use wavelift_isa::{Issue, Op, decode_all};
use wavelift_runtime::{Array, Case, Element};
use wavelift_target::{Chip, Feature, MatrixCore, MatrixElement, MatrixProduct, ProductKind};
use wavelift_testkit::Random;

use crate::products::{Variant, tile, variants, whole_module};
use crate::support::{
    Failures, Mode, Program, array, built_by_llc, built_by_upstream, compile, dwords, element,
    module, partly_lowered, try_compile,
};

impl Variant {
    /// The lane and the place in it of element `k` of a row of A, or of a column of B: of factor `i`.
    fn factor_place(self, i: usize, block: usize, index: usize, k: usize) -> (usize, usize) {
        let p = self.product;
        let ([size, blocks], in_lane) =
            ([p.size, p.blocks].map(usize::from), p.factor_lengths()[i] as usize);
        if p.core == MatrixCore::Mfma && p.factor_dwords()[i] == 8 {
            let (half, run) = (usize::from(p.depth / 2), in_lane / 2);
            return (index + size * (k % half / run), k / half * run + k % run);
        }
        (index + size * (block + blocks * (k / in_lane)), k % in_lane)
    }

    /// The same for an element of C, as AMD's guides give it.
    fn sum_place(self, block: usize, row: usize, column: usize) -> (usize, usize) {
        match (self.product.core, self.product.size) {
            (_, 4) if self.product.sums == MatrixElement::F64 => (16 * row + 4 * block + column, 0),
            _ if self.product.sums == MatrixElement::F64 => (16 * (row % 4) + column, row / 4),
            (MatrixCore::Mfma, 4) => (4 * block + column, row),
            (MatrixCore::Mfma, 16) => (16 * (row / 4) + column, 4 * block + row % 4),
            (MatrixCore::Mfma, _) => {
                (32 * (row / 4 % 2) + column, 16 * block + 4 * (row / 8) + row % 4)
            }
            (MatrixCore::Wmma, _) => (16 * (row / 8) + column, row % 8),
            (MatrixCore::RepeatingWmma, _) => (
                16 * (row % 2) + column,
                row / 2 * self.sum_count() / 8 + usize::from(self.uses_high_halves()),
            ),
        }
    }

    /// Two dwords for each lane: rising pairs of indices, or scales from 1/2 to 2.
    fn extras(self, random: &mut Random) -> Vec<[u8; 4]> {
        let mut byte = || match self.product.kind {
            ProductKind::Sparse => {
                [1, 16].map(|place| place * random.pick(&[4, 8, 12, 9, 13, 14])).iter().sum()
            }
            _ => random.pick(&[126, 127, 128]),
        };
        (0..128).map(|_| [(); 4].map(|()| byte())).collect()
    }

    /// The sums after one product.
    fn add_product(self, [a, b]: [&[f64]; 2], extras: &[[u8; 4]], sums: &mut [f64]) {
        let p = self.product;
        let [size, depth, blocks] = [p.size, p.depth, p.blocks].map(usize::from);
        let [in_a, in_b] = p.factor_lengths().map(|length| length as usize);
        for cell in 0..blocks * size * size {
            let (block, row, column) = (cell / size / size, cell / size % size, cell % size);
            let term = |mut k: usize| {
                let (lane, item) =
                    self.factor_place(0, block | usize::from(self.broadcasts()), row, k);
                let mut x = a[lane * in_a + item];
                if self.has_unsigned_a() {
                    x = x.rem_euclid(f64::from(1 << p.factors[0].bits()));
                }
                if p.is_sparse() {
                    let at = self.index_set() as usize * in_a + item;
                    k = k / 2 * 4 + usize::from(extras[2 * lane][at / 4] >> (at % 4 * 2) & 3);
                }
                if p.kind == ProductKind::Scaled {
                    for (i, line) in [row, column].into_iter().enumerate() {
                        let scale = extras[2 * (line + size * (k / 32)) + i][self.scale_bytes()[i]];
                        x *= 2f64.powi(i32::from(scale) - 127);
                    }
                }
                let (lane, item) = self.factor_place(1, block, column, k);
                x * b[(lane + 16 * usize::from(self.rotates())) % 64 * in_b + item]
            };
            let (lane, item) = self.sum_place(block, row, column);
            let sum = &mut sums[lane * self.sum_count() + item];
            let terms = (0..depth >> u8::from(p.is_sparse())).map(term);
            *sum = match self.negates() {
                true => terms.fold(-*sum, |sum, term| sum - term),
                false => terms.fold(*sum, |sum, term| sum + term),
            };
        }
    }

    /// The numbers are so small that every sum is exact, even in bf16.
    fn case(self, name: &str) -> Case {
        const ROUNDS: u64 = 2;
        let (p, mut random) = (self.product, Random::new(1));
        let extras = self.extras(&mut random);
        let mut numbers =
            |count| (0..count).map(|_| random.below(5) as f64 - 2.0).collect::<Vec<_>>();
        let copies = if p.core == MatrixCore::RepeatingWmma { 4 } else { 1 };
        let [a, b] =
            p.factor_lengths().map(|length| numbers(64 * length as usize / copies).repeat(copies));
        let before = numbers(p.lanes() as usize * self.sum_count());
        let mut after = before.clone();
        (0..ROUNDS).for_each(|_| self.add_product([&a, &b], &extras, &mut after));
        self.add_product(
            if self.is_symmetric() { [&b, &a] } else { [&a, &b] },
            &extras,
            &mut after,
        );
        let [before, after] = [before, after].map(|values| array(element(p.sums), values));
        let words =
            |list: Vec<u32>| Array::from_bits(Element::I32, list.into_iter().map(u64::from));
        Case::new(name, [1; 3], [p.lanes(), 1, 1])
            .buffer(words(dwords(p.factors[0], &a)))
            .buffer(words(dwords(p.factors[1], &b)))
            .buffer(words(extras.into_iter().map(u32::from_le_bytes).collect()))
            .checked(before, after)
            .scalar(Element::I32, ROUNDS)
    }
}

fn assert_right(program: &Program, variants: &[Variant], builder: &str) {
    let mut failures = Failures::default();
    for (n, variant) in variants.iter().enumerate() {
        let outcome = program.try_run(&variant.case(&format!("k{n}")), 0).map(drop);
        failures.note(format_args!("{builder}, {}", variant.product), outcome);
    }
    failures
        .note(builder, wavelift::check(&program.0).map(drop).map_err(|error| error.to_string()));
    failures.assert_none();
}

/// Takes one wait state from the nop after each kernel's last product. The checker must miss every
/// one, so its figures are no lower than those of whoever built the code.
fn assert_nops_are_needed(Program(bytes): &Program) {
    let object = CodeObject::parse(bytes).unwrap();
    let (chip, mut patched, mut kernels) = (object.target.chip, bytes.clone(), Vec::new());
    for kernel in &object.kernels {
        let insts = decode_all(chip, kernel.code).filter_map(|(offset, issue)| match issue {
            Ok(Issue::Single(inst)) => Some((offset, inst)),
            _ => None,
        });
        let insts: Vec<_> = insts.collect();
        let last = insts.iter().rposition(|(_, inst)| inst.op.info().matrix.is_some()).unwrap();
        let mut before_use =
            insts[last..].iter().take_while(|(_, inst)| !inst.op.format().is_vmem());
        if let Some((offset, _)) = before_use.find(|(_, inst)| inst.op == Op::SNop && inst.imm > 0)
        {
            patched[kernel.code.as_ptr().addr() - bytes.as_ptr().addr() + offset] -= 1;
            kernels.push(format!("`{}`", kernel.name));
        }
    }
    assert!(kernels.len() > object.kernels.len() / 2);
    let errors = wavelift::check(&patched).unwrap_err().to_string();
    kernels.retain(|name| !errors.contains(name));
    assert!(kernels.is_empty(), "on {}, the checker passes {kernels:?}", chip.name);
}

#[test]
fn our_products_are_right() {
    let chips = ["gfx908", "gfx90a", "gfx940", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201"];
    for chip in chips.into_iter().chain(["gfx9-4-generic"]) {
        let variants = variants(chip);
        assert!(variants.len() >= 10);
        assert_right(&compile(&whole_module(&variants), chip, Mode::Device), &variants, chip);
    }
}

const WITH_LLVM: [&str; 5] = ["gfx908", "gfx90a", "gfx950", "gfx1100", "gfx1201"];

#[test]
fn the_products_of_upstream_give_the_same_values() {
    for chip in WITH_LLVM.into_iter().chain(["gfx942"]) {
        // Upstream leaves the other halves of RDNA3's 16-bit sums undefined.
        let mut variants = variants(chip);
        variants.retain(|variant| variant.product.sum_pitch() == variant.product.sums.bits());
        // MLIR 22 lacks RDNA4's sparse products.
        variants.retain(|it| it.product.core == MatrixCore::Mfma || !it.product.is_sparse());
        // On gfx950 it gives the older sparse products of bf16 the types of the newer ones.
        variants.retain(|Variant { product, .. }| {
            let is_older = product.is_sparse() && product.factor_dwords()[0] == 2;
            chip != "gfx950" || !is_older || product.factors[0] != MatrixElement::Bf16
        });
        // It also passes `blgp` to the products that have lost it.
        if Chip::by_name(chip).unwrap().has(Feature::Mfma3) {
            variants.retain(|variant| {
                let MatrixProduct { blocks, factors, .. } = variant.product;
                !variant.rotates() || blocks > 1 || factors[0] == MatrixElement::F32
            });
        }
        // Half way, floats of fewer than eight bits are cast to integers as narrow.
        let mut whole = variants.clone();
        whole.retain(|it| !it.product.mixes_formats() || it.product.factor_dwords() == [8, 8]);
        if let Some(source) = partly_lowered(&whole_module(&whole), chip) {
            assert_right(&compile(&source, chip, Mode::Device), &whole, "rocdl");
        }
        let Some(program) = built_by_upstream(&whole_module(&variants), chip) else { return };
        assert_right(&program, &variants, chip);
        if variants[0].product.core == MatrixCore::Mfma {
            assert_nops_are_needed(&program);
        }
    }
}

#[test]
fn our_llvm_ir_gives_the_same_values() {
    for chip in WITH_LLVM.into_iter().chain(["gfx942"]) {
        let mut variants = variants(chip);
        variants.retain(|variant| variant.with_options);
        let ir = Compiler::new(chip.parse().unwrap()).llvm_ir(&whole_module(&variants)).unwrap();
        assert_right(&compile(&ir, chip, Mode::Device), &variants, "read again");
        if let Some(program) = built_by_llc(&ir, chip) {
            assert_right(&program, &variants, chip);
        }
    }
}

#[test]
fn a_sum_can_be_the_next_factor() {
    let source = module(
        "gpu.func @k(%m: memref<32xvector<8xf16>>) kernel {
           %i = gpu.thread_id x
           %a = memref.load %m[%i] : memref<32xvector<8xf16>>
           %b = amdgpu.wmma 16x16x16 %a * %a + %a : vector<8xf16>, vector<8xf16>, vector<8xf16>
           %zero = arith.constant dense<0.0> : vector<8xf16>
           %c = amdgpu.wmma 16x16x16 %b * %b + %zero : vector<8xf16>, vector<8xf16>, vector<8xf16>
           memref.store %c, %m[%i] : memref<32xvector<8xf16>>
           gpu.return
         }",
    );
    let [before, after] = [0.5, 324.0].map(|value| array(Element::F16, [value; 256]));
    let program = compile(&source, "gfx1201", Mode::Device);
    assert_eq!(
        program.try_run(&Case::new("k", [1; 3], [32, 1, 1]).checked(before, after), 0).err(),
        None
    );
    assert!(wavelift::check(&program.0).is_ok());

    let squaring = "v_wmma_f16_16x16x16_f16 v[0:3], v[0:3], v[0:3], 0\n";
    let listing = wavelift::disassemble(&program.0).unwrap();
    for (between, is_right) in [("", false), ("s_nop 7\n", false), ("v_nop\n", true)] {
        let added = ["v_nop\n", squaring, between, squaring, "s_endpgm"].concat();
        let text = listing.replacen("s_endpgm", &added, 1);
        let assembled = wavelift_isa::text::assemble(&text, "gfx1201".parse().unwrap()).unwrap();
        assert_eq!(wavelift::check(&assembled.code_object).is_ok(), is_right, "{between}");
    }
}

/// From gfx940 on, hardware has no `blgp` for this shape.
#[test]
fn every_lane_pattern_is_right_where_shuffles_stand_in() {
    type Source = fn(u32) -> u32;
    let patterns: [(&str, Source); 7] = [
        ("bcast_first_32", |lane| lane % 32),
        ("bcast_second_32", |lane| lane % 32 + 32),
        ("rotate_16_right", |lane| (lane + 16) % 64),
        ("bcast_first_16", |lane| lane % 16),
        ("bcast_second_16", |lane| lane % 16 + 16),
        ("bcast_third_16", |lane| lane % 16 + 32),
        ("bcast_fourth_16", |lane| lane % 16 + 48),
    ];
    for (pattern, source_of) in patterns {
        let source = module(&format!(
            "gpu.func @k(%as: memref<64xvector<4xf16>>, %bs: memref<64xvector<4xf16>>,
                         %ds: memref<64xvector<4xf32>>) kernel {{
               %i = gpu.thread_id x
               %a = memref.load %as[%i] : memref<64xvector<4xf16>>
               %b = memref.load %bs[%i] : memref<64xvector<4xf16>>
               %c = arith.constant dense<0.0> : vector<4xf32>
               %d = amdgpu.mfma 16x16x16 %a * %b + %c blgp = {pattern}
                 : vector<4xf16>, vector<4xf16>, vector<4xf32>
               memref.store %d, %ds[%i] : memref<64xvector<4xf32>>
               gpu.return
             }}"
        ));
        // A is the identity, so each lane's sums are the factors of B that it was given.
        let is_diagonal = |n: u32| n / 4 % 16 == n / 64 * 4 + n % 4;
        let identity = array(Element::F16, (0..256).map(|n| f64::from(u8::from(is_diagonal(n)))));
        let given = (0..256).map(|n| f64::from(4 * source_of(n / 4) + n % 4));
        let case = Case::new("k", [1; 3], [64, 1, 1])
            .buffer(identity)
            .buffer(array(Element::F16, (0..256).map(f64::from)))
            .checked(array(Element::F32, [0.0; 256]), array(Element::F32, given));
        let outcome = compile(&source, "gfx942", Mode::Device).try_run(&case, 0);
        assert_eq!(outcome.err(), None, "{pattern}");
    }
}

/// Runs `body` on two waves, and gives the listing. It makes `%d` from `%c`, and `MFMA %sum` adds 1.
/// `%n` is 3, and `%own` is 2 in the first wave and 5 in the second, which the compiler cannot know.
fn run_with_sums(chip: &str, body: &str, added: [u32; 2]) -> String {
    let body = body
        .replace("MFMA", "amdgpu.mfma 16x16x4 %a * %a +")
        .replace(';', " blgp = none : f32, f32, SUM")
        .replace("SUM", "vector<4xf32>");
    let source = module(&format!(
        "gpu.func @k(%m: memref<128xvector<4xf32>>, %counts: memref<128xindex>, %n: index) kernel {{
           %i = gpu.thread_id x
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %a = arith.constant 0.5 : f32
           %own = memref.load %counts[%i] : memref<128xindex>
           %c = memref.load %m[%i] : memref<128xvector<4xf32>>
           {body}
           memref.store %d, %m[%i] : memref<128xvector<4xf32>>
           gpu.return
         }}"
    ));
    let program = compile(&source, chip, Mode::Device);
    assert_eq!(wavelift::check(&program.0).map(|warnings| warnings.len()).ok(), Some(0), "{body}");
    let values = |added: [u32; 2]| {
        array(Element::F32, (0..512).map(|n| f64::from(n + added[n as usize / 256])))
    };
    let case = Case::new("k", [1; 3], [128, 1, 1])
        .checked(values([0; 2]), values(added))
        .buffer(Array::from_bits(Element::I64, (0..128).map(|n| [2, 5][n / 64])))
        .scalar(Element::I64, 3);
    assert_eq!(program.try_run(&case, 0).err(), None, "{chip}: {body}");
    wavelift::disassemble(&program.0).unwrap()
}

/// gfx908 adds only in accumulation registers.
#[test]
fn sums_stay_in_accumulation_registers_through_a_loop() {
    let body = "%d = scf.for %k = %zero to %n step %one iter_args(%sum = %c) -> SUM {
                  %once = MFMA %sum;
                  %twice = MFMA %once;
                  scf.yield %twice : SUM
                }";
    let listing = run_with_sums("gfx908", body, [6; 2]);
    let (before, rest) = listing.split_once("v_mfma").unwrap();
    let (head, tail) = (before.rsplit_once(":\n").unwrap().1, rest.split_once("branch").unwrap().0);
    assert!(!head.contains("v_accvgpr") && !tail.contains("v_accvgpr"), "{listing}");
    assert_eq!(listing.matches("v_accvgpr").count(), 8, "{listing}");
}

/// From gfx90a on, sums that do not fit in 256 vector registers are added to where they lie.
#[test]
fn large_tiles_add_to_accumulation_registers() {
    let chips = ["gfx908", "gfx90a", "gfx942", "gfx950"];
    for (chip, side) in chips.into_iter().flat_map(|chip| [4, 5, 6].map(|side| (chip, side))) {
        // Each factor is its number in the tile, from 1, and there are 3 rounds of depth 8.
        let factors = array(Element::F16, (0..3 * side * 256).map(|n| (n / 256 % side + 1) as f64));
        let added = |block: usize| 24 * (block / side + 1) * (block % side + 1);
        let [before, after] = [0, 1].map(|times| {
            array(
                Element::F32,
                (0..side * side * 1024).map(|n| (n + times * added(n / 1024)) as f64),
            )
        });
        let case = Case::new("tile", [1; 3], [64, 1, 1])
            .buffer(factors.clone())
            .buffer(factors)
            .checked(before, after)
            .scalar(Element::I64, 3);
        let program = compile(&tile(side), chip, Mode::Device);
        assert_eq!(program.try_run(&case, 0).err(), None, "{chip}, side {side}");
        assert_eq!(wavelift::check(&program.0).unwrap(), []);

        // The largest tile is more than all registers hold.
        if chip != "gfx908" && side < 6 {
            let listing = wavelift::disassemble(&program.0).unwrap();
            assert!(listing.contains(", a[0:15]\n"), "{listing}");
            assert!(
                !listing.contains("v_accvgpr") && !listing.contains("scratch_load"),
                "{listing}"
            );
        }
    }
}

#[test]
fn wide_sums_find_room_among_narrow_values() {
    let program = compile(include_str!("wide_sums.mlir"), "gfx908", Mode::Device);
    assert!(program.operations().iter().all(|op| !op.name().starts_with("scratch")));
    assert_eq!(wavelift::check(&program.0).unwrap(), []);
}

#[test]
fn sums_pass_through_any_control_flow() {
    for (added, body) in [
        (
            [2, 5],
            "%d = scf.for %k = %zero to %own step %one iter_args(%sum = %c) -> SUM {
               %next = MFMA %sum;
               scf.yield %next : SUM
             }",
        ),
        (
            [3, 0],
            "%is_first = arith.cmpi ult, %own, %n : index
             %d = scf.if %is_first -> SUM {
               %looped = scf.for %k = %zero to %n step %one iter_args(%sum = %c) -> SUM {
                 %next = MFMA %sum;
                 scf.yield %next : SUM
               }
               scf.yield %looped : SUM
             } else {
               scf.yield %c : SUM
             }",
        ),
        (
            [2, 3],
            "%d = scf.for %k = %zero to %n step %one iter_args(%sum = %c) -> SUM {
               %goes_on = arith.cmpi ult, %k, %own : index
               %next = scf.if %goes_on -> SUM {
                 %more = MFMA %sum;
                 scf.yield %more : SUM
               } else {
                 scf.yield %sum : SUM
               }
               scf.yield %next : SUM
             }",
        ),
        (
            [6, 15],
            "%d = scf.for %j = %zero to %n step %one iter_args(%outer = %c) -> SUM {
               %inner = scf.for %k = %zero to %own step %one iter_args(%sum = %outer) -> SUM {
                 %next = MFMA %sum;
                 scf.yield %next : SUM
               }
               scf.yield %inner : SUM
             }",
        ),
        (
            [6, 6],
            "%ones = arith.constant dense<1.0> : SUM
             %d = scf.for %j = %zero to %n step %one iter_args(%outer = %c) -> SUM {
               %inner = scf.for %k = %zero to %j step %one iter_args(%sum = %outer) -> SUM {
                 %next = MFMA %sum;
                 scf.yield %next : SUM
               }
               %raised = arith.addf %inner, %ones : SUM
               scf.yield %raised : SUM
             }",
        ),
        (
            [3, 3],
            "%nothing = arith.constant dense<0.0> : SUM
             %both:2 = scf.for %k = %zero to %n step %one iter_args(%x = %c, %y = %nothing) -> (SUM, SUM) {
               %next = MFMA %y;
               scf.yield %next, %x : SUM, SUM
             }
             %d = arith.addf %both#0, %both#1 : SUM",
        ),
    ] {
        for chip in ["gfx908", "gfx90a", "gfx950"] {
            run_with_sums(chip, body, added);
        }
    }
}

/// So many sums that they do not fit in registers.
#[test]
fn sums_can_be_spilled() {
    for (chip, factor, length, product) in [
        ("gfx908", "vector<4xf16>", 16, "mfma 32x32x8 %a * %a + SUM blgp = none"),
        (
            "gfx942",
            "vector<4xf16>",
            32,
            "mfma 32x32x4 %a * %a + SUM {blocks = 2 : i32} blgp = none",
        ),
        ("gfx1100", "vector<16xf16>", 8, "wmma 16x16x16 %a * %a + SUM"),
    ] {
        let (count, sum) = (320 / length, format!("vector<{length}xf32>"));
        let lanes = Chip::by_name(chip).unwrap().wave_size.lanes();
        let list = format!("memref<{lanes}x{count}x{sum}>");
        let each =
            |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
        let source = module(&format!(
            "gpu.func @k(%cs: {list}) kernel {{
               %i = gpu.thread_id x
               %a = arith.constant dense<1.0> : {factor}
               {}\ngpu.barrier\n{}\ngpu.barrier\n{}
               gpu.return
             }}",
            each(&|n| format!(
                "%n{n} = arith.constant {n} : index\n%c{n} = memref.load %cs[%i, %n{n}] : {list}"
            )),
            each(&|n| format!(
                "%d{n} = amdgpu.{} : {factor}, {factor}, {sum}",
                product.replace("SUM", &format!("%c{n}"))
            )),
            each(&|n| format!("memref.store %d{n}, %cs[%i, %n{n}] : {list}")),
        ));
        let depth = 128.0 / length as f64;
        let values =
            |added: f64| array(Element::F32, (0..lanes * 320).map(|n| f64::from(n) + added));
        let case = Case::new("k", [1; 3], [lanes, 1, 1]).checked(values(0.0), values(depth));
        assert_eq!(compile(&source, chip, Mode::Device).try_run(&case, 0).err(), None, "{chip}");
    }
}

#[test]
fn a_block_that_cannot_fill_its_waves_is_refused() {
    let outcome = |threads: u32| {
        let source = module(&format!(
            "gpu.func @k(%a: f32, %m: memref<vector<4xf32>>) kernel
               attributes {{known_block_size = array<i32: {threads}, 1, 1>}} {{
               %c = memref.load %m[] : memref<vector<4xf32>>
               %d = amdgpu.mfma 16x16x4 %a * %a + %c blgp = none : f32, f32, vector<4xf32>
               memref.store %d, %m[] : memref<vector<4xf32>>
               gpu.return
             }}"
        ));
        try_compile(&source, "gfx942", Mode::Device).map(drop)
    };
    assert!(outcome(96).is_err_and(|error| error.contains("needs 64 lanes")));
    assert_eq!(outcome(128), Ok(()));
}

#[test]
fn a_product_that_the_chip_lacks_names_the_chips_that_have_it() {
    let error = |operation: &str, types: &str, chip| {
        let (factor, sum) = types.split_once(", ").unwrap();
        let source = module(&format!(
            "gpu.func @k(%a: {factor}, %c: {sum}) kernel {{
               %d = amdgpu.{operation} : {factor}, {types}
               gpu.return
             }}"
        ));
        try_compile(&source, chip, Mode::Device).err().expect(operation)
    };
    for (operation, types, chip, words) in [
        (
            "mfma 16x16x32 %a * %a + %c blgp = none",
            "vector<8xf16>, vector<4xf32>",
            "gfx942",
            "have it: gfx950",
        ),
        (
            "mfma 16x16x16 %a * %a + %c blgp = none",
            "vector<4xf16>, vector<4xf32>",
            "gfx1100",
            "gfx908, gfx90a",
        ),
        (
            "wmma 16x16x16 %a * %a + %c",
            "vector<8xf16>, vector<8xf32>",
            "gfx1100",
            "gfx1200, gfx1201",
        ),
        (
            "mfma 16x16x8 %a * %a + %c blgp = none",
            "vector<2xf32>, vector<4xf32>",
            "gfx942",
            "lists the shapes",
        ),
        (
            "mfma 16x16x16 %a * %a + %c blgp = none",
            "vector<4xf16>, vector<8xf32>",
            "gfx942",
            "cannot take `vector<8xf32>`",
        ),
        (
            "mfma 16x16x4 %a * %a + %c blgp = none",
            "f64, vector<4xf64>",
            "gfx908",
            "have it: gfx90a",
        ),
        (
            "mfma 16x16x4 %a * %a + %c {negateB} blgp = none",
            "f64, vector<4xf64>",
            "gfx90a",
            "that negates",
        ),
        (
            "mfma 16x16x32 %a * %a + %c blgp = none",
            "vector<8xf8E4M3FN>, vector<4xf32>",
            "gfx942",
            "have it: gfx950",
        ),
        (
            "mfma 16x16x32 %a * %a + %c blgp = none",
            "vector<8xf8E5M2FNUZ>, vector<4xf32>",
            "gfx950",
            "gfx941, gfx942",
        ),
        (
            "mfma 16x16x4 %a * %a + %c {cbsz = 1 : i32} blgp = none",
            "f32, vector<4xf32>",
            "gfx942",
            "broadcasts a block",
        ),
    ] {
        let error = error(operation, types, chip);
        assert!(error.contains(words), "{error}");
    }
}

/// One wave holds `side` by `side` tiles of sums, and loads the next factors during the products.
fn tile_of_sums(side: usize) -> String {
    let each = |count, text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<Vec<_>>();
    let (sums, factors) = (side * side, 2 * side);
    let loads = |name: &str, row: &str| {
        let load = |i| {
            format!(
                "%{name}{i} = memref.load %in[{row}, %c{i}, %t] : memref<?x16x64xvector<4xf16>>\n"
            )
        };
        each(factors, &load).concat()
    };
    let types = [vec!["vector<4xf32>"; sums], vec!["vector<4xf16>"; factors]].concat().join(", ");
    let carried = [
        each(sums, &|i| format!("%s{i} = %zero")),
        each(factors, &|i| format!("%f{i} = %first{i}")),
    ];
    let product = |i| {
        format!(
            "%p{i} = amdgpu.mfma 16x16x16 %f{} * %f{} + %s{i} blgp = none
               : vector<4xf16>, vector<4xf16>, vector<4xf32>\n",
            i / side,
            side + i % side
        )
    };
    let next = [each(sums, &|i| format!("%p{i}")), each(factors, &|i| format!("%next{i}"))];
    let store = |i| format!("memref.store %r#{i}, %out[%c{i}, %t] : memref<64x64xvector<4xf32>>\n");
    module(&format!(
        "gpu.func @k(%in: memref<?x16x64xvector<4xf16>>, %out: memref<64x64xvector<4xf32>>,
             %depth: index) kernel attributes {{known_block_size = array<i32: 64, 1, 1>}} {{
           {}
           %zero = arith.constant dense<0.0> : vector<4xf32>
           %t = gpu.thread_id x
           {}
           %r:{} = scf.for %k = %c1 to %depth step %c1 iter_args({}) -> ({types}) {{
             {}{}
             scf.yield {} : {types}
           }}
           {}
           gpu.return
         }}",
        each(sums, &|i| format!("%c{i} = arith.constant {i} : index\n")).concat(),
        loads("first", "%c0"),
        sums + factors,
        carried.concat().join(", "),
        loads("next", "%k"),
        each(sums, &product).concat(),
        next.concat().join(", "),
        each(sums, &store).concat(),
    ))
}

#[test]
fn a_large_tile_of_sums_stays_in_registers() {
    for chip in ["gfx908", "gfx90a", "gfx942"] {
        let program = compile(&tile_of_sums(7), chip, Mode::Device);
        assert!(program.operations().iter().all(|op| !op.name().starts_with("scratch")), "{chip}");
        assert_eq!(wavelift::check(&program.0).unwrap(), []);
    }
}

#[test]
fn a_spill_is_warned_of_with_its_size_and_remedy() {
    let warnings = |source: &str, limit: Option<u32>| {
        let compiler = Compiler::new("gfx942".parse().unwrap());
        let compiled = limit.into_iter().fold(compiler, Compiler::register_limit).compile(source);
        let rendered = |it: &Diagnostic| it.render("kernel.mlir", source, Style::Plain);
        compiled.unwrap().diagnostics().iter().map(rendered).collect::<String>()
    };
    let source = tile_of_sums(7);
    assert_eq!(warnings(&source, None), "");
    let unknown_block = source.replace("attributes {known_block_size = array<i32: 64, 1, 1>}", "");
    for (text, remedy) in [
        (warnings(&unknown_block, None), "give its block size"),
        (warnings(&source, Some(64)), "limit"),
    ] {
        assert!(text.starts_with("warning: kernel `k` spills "), "{text}");
        assert!(text.contains("bytes of each thread") && text.contains(remedy), "{text}");
    }
}
