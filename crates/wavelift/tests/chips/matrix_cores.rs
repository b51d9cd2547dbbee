//! Every matrix product on every chip that has it, built by wavelift and by LLVM, against plain
//! matrix multiplication.

use std::fs;

use wavelift::Compiler;
use wavelift_isa::object::CodeObject;
use wavelift_isa::{Issue, Op, decode_all};
use wavelift_runtime::{Array, Case, Element};
use wavelift_target::{Chip, MatrixCore, MatrixElement, MatrixProduct};
use wavelift_testkit::{LlvmRoute, Random, Tool, temp_dir};

use crate::support::{Failures, Mode, Program, array, compile, module, try_compile};

/// A product, with the attributes that it is given.
#[derive(Clone, Copy)]
struct Variant {
    product: MatrixProduct,
    /// It broadcasts, has unsigned factors, or uses the high halves: whichever it can.
    with_options: bool,
}

fn element(element: MatrixElement) -> Element {
    match element {
        MatrixElement::I8 => Element::I8,
        MatrixElement::I32 => Element::I32,
        MatrixElement::F16 => Element::F16,
        MatrixElement::Bf16 => Element::Bf16,
        MatrixElement::F32 => Element::F32,
    }
}

fn variants(chip: &str) -> Vec<Variant> {
    let chip = Chip::by_name(chip).unwrap();
    let products = Op::ALL.iter().filter(|op| op.exists_on(chip)).filter_map(|op| op.info().matrix);
    products
        .flat_map(|product| [false, true].map(|with_options| Variant { product, with_options }))
        .collect()
}

impl Variant {
    /// How many factors and how many sums each lane has.
    fn lengths(self) -> [usize; 2] {
        let p = self.product;
        [p.factor_dwords() * 32 / p.factors.bits(), p.sum_dwords() * 32 / p.sums.bits()]
            .map(|n| n as usize)
    }

    fn broadcasts(self) -> bool {
        self.with_options && self.product.blocks > 1
    }

    fn rotates(self) -> bool {
        self.with_options
            && self.product.core == MatrixCore::Mfma
            && self.product.factors == MatrixElement::F32
    }

    fn has_unsigned_a(self) -> bool {
        self.with_options
            && self.product.core != MatrixCore::Mfma
            && self.product.factors == MatrixElement::I8
    }

    fn uses_high_halves(self) -> bool {
        self.with_options && self.product.sum_pitch() != self.product.sums.bits()
    }

    /// `C += A * B` in a loop, and then `C += B * A`.
    fn source(self, name: &str) -> String {
        let MatrixProduct { core, size, depth, blocks, factors, sums } = self.product;
        let ([factor_count, sum_count], lanes) = (self.lengths(), self.product.lanes());
        let [factors, sums] = [factors, sums].map(|ty| element(ty).name());
        let factor = if factor_count == 1 {
            factors.into()
        } else {
            format!("vector<{factor_count}x{factors}>")
        };
        let (sum, factor_list) =
            (format!("vector<{sum_count}x{sums}>"), format!("memref<{lanes}x{factor}>"));
        let (operation, options) = match core {
            MatrixCore::Mfma => {
                let (shift, pattern) = (
                    u8::from(self.broadcasts()),
                    if self.rotates() { "rotate_16_right" } else { "none" },
                );
                (
                    "mfma",
                    format!(
                        "{{blocks = {blocks} : i32, cbsz = {shift} : i32, abid = {shift} : i32}} blgp = {pattern}"
                    ),
                )
            }
            _ if self.has_unsigned_a() => ("wmma", "{unsignedA, clamp}".into()),
            _ => {
                ("wmma", format!("{{subwordOffset = {} : i32}}", u8::from(self.uses_high_halves())))
            }
        };
        let product = |operands: &str| {
            format!(
                "amdgpu.{operation} {size}x{size}x{depth} {operands} {options} : {factor}, {factor}, {sum}"
            )
        };
        format!(
            "    gpu.func @{name}(%as: {factor_list}, %bs: {factor_list}, %cs: memref<{lanes}x{sum}>, %n: i32) kernel {{
               %i = gpu.thread_id x
               %a = memref.load %as[%i] : {factor_list}
               %b = memref.load %bs[%i] : {factor_list}
               %c = memref.load %cs[%i] : memref<{lanes}x{sum}>
               %zero = arith.constant 0 : i32
               %one = arith.constant 1 : i32
               %looped = scf.for %k = %zero to %n step %one iter_args(%sum = %c) -> {sum} : i32 {{
                 %next = {}
                 scf.yield %next : {sum}
               }}
               %d = {}
               memref.store %d, %cs[%i] : memref<{lanes}x{sum}>
               gpu.return
             }}\n",
            product("%a * %b + %sum"),
            product("%b * %a + %looped"),
        )
    }

    /// The lane and the place in it of element `k` of a row of A, or of a column of B.
    fn factor_place(self, block: usize, index: usize, k: usize) -> (usize, usize) {
        let (size, blocks, in_lane) =
            (usize::from(self.product.size), usize::from(self.product.blocks), self.lengths()[0]);
        (index + size * (block + blocks * (k / in_lane)), k % in_lane)
    }

    /// The same for an element of C, as AMD's guides give it.
    fn sum_place(self, block: usize, row: usize, column: usize) -> (usize, usize) {
        match (self.product.core, self.product.size) {
            (MatrixCore::Mfma, 4) => (4 * block + column, row),
            (MatrixCore::Mfma, 16) => (16 * (row / 4) + column, 4 * block + row % 4),
            (MatrixCore::Mfma, _) => {
                (32 * (row / 4 % 2) + column, 16 * block + 4 * (row / 8) + row % 4)
            }
            (MatrixCore::Wmma, _) => (16 * (row / 8) + column, row % 8),
            (MatrixCore::RepeatingWmma, _) => (
                16 * (row % 2) + column,
                row / 2 * self.lengths()[1] / 8 + usize::from(self.uses_high_halves()),
            ),
        }
    }

    /// The numbers are so small that every sum is exact, even in bf16.
    fn case(self, name: &str) -> Case {
        const ROUNDS: u64 = 2;
        let p = self.product;
        let ([factor_count, sum_count], lanes) = (self.lengths(), p.lanes() as usize);
        let mut random = Random::new(1);
        let mut numbers =
            |count| (0..count).map(|_| random.below(5) as f64 - 2.0).collect::<Vec<_>>();
        let copies = 1 + usize::from(p.core == MatrixCore::RepeatingWmma);
        let [a, b] = [(); 2].map(|()| numbers(lanes * factor_count / copies).repeat(copies));
        let before = numbers(lanes * sum_count);
        let mut after = before.clone();
        let [size, depth, blocks] = [p.size, p.depth, p.blocks].map(usize::from);
        for (block, row, column, k) in (0..blocks * size * size * depth).map(|n| {
            (n / depth / size / size, n / depth / size % size, n / depth % size, n % depth)
        }) {
            let (a_lane, item) = self.factor_place(block | usize::from(self.broadcasts()), row, k);
            let b_lane =
                (self.factor_place(block, column, k).0 + 16 * usize::from(self.rotates())) % lanes;
            let term = |left: &[f64], right: &[f64]| {
                let x = left[a_lane * factor_count + item];
                (if self.has_unsigned_a() { x.rem_euclid(256.0) } else { x })
                    * right[b_lane * factor_count + item]
            };
            let (lane, item) = self.sum_place(block, row, column);
            after[lane * sum_count + item] += ROUNDS as f64 * term(&a, &b) + term(&b, &a);
        }
        let [a, b]: [Array; 2] = [a, b].map(|values| array(element(p.factors), values));
        let [before, after] = [before, after].map(|values| array(element(p.sums), values));
        Case::new(name, [1; 3], [p.lanes(), 1, 1])
            .buffer(a)
            .buffer(b)
            .checked(before, after)
            .scalar(Element::I32, ROUNDS)
    }
}

/// A module with a kernel for each variant, laid out as `tools/llvm_route.sh` needs it.
fn whole_module(variants: &[Variant]) -> String {
    let kernels: String =
        variants.iter().enumerate().map(|(n, variant)| variant.source(&format!("k{n}"))).collect();
    format!(
        "module attributes {{gpu.container_module}} {{\n  gpu.module @kernels {{\n{kernels}  }}\n}}\n"
    )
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
    for chip in ["gfx908", "gfx90a", "gfx940", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201"]
    {
        let variants = variants(chip);
        assert!(variants.len() >= 10);
        assert_right(&compile(&whole_module(&variants), chip, Mode::Device), &variants, chip);
    }
}

const WITH_LLVM: [&str; 5] = ["gfx908", "gfx90a", "gfx950", "gfx1100", "gfx1201"];

#[test]
fn the_products_of_upstream_give_the_same_values() {
    let Some(route) = LlvmRoute::find() else { return };
    for chip in WITH_LLVM.into_iter().chain(["gfx942"]) {
        // Upstream leaves the other halves of RDNA3's 16-bit sums undefined.
        let mut variants = variants(chip);
        variants.retain(|variant| variant.product.sum_pitch() == variant.product.sums.bits());
        let dir = temp_dir();
        let source = dir.path().join("products.mlir");
        fs::write(&source, whole_module(&variants)).unwrap();
        let built =
            route.build(&source, chip, true, dir.path()).unwrap_or_else(|error| panic!("{error}"));
        let program = Program(fs::read(built).unwrap());
        assert_right(&program, &variants, chip);
        if variants[0].product.core == MatrixCore::Mfma {
            assert_nops_are_needed(&program);
        }
    }
}

#[test]
fn our_llvm_ir_gives_the_same_values() {
    let [Some(llc), Some(lld)] = ["llc", "ld.lld"].map(Tool::llvm) else { return };
    for chip in WITH_LLVM {
        let mut variants = variants(chip);
        variants.retain(|variant| variant.with_options);
        let ir = Compiler::new(chip.parse().unwrap()).llvm_ir(&whole_module(&variants)).unwrap();
        let dir = temp_dir();
        let [object, linked] =
            ["k.o", "k.hsaco"].map(|name| dir.path().join(name).display().to_string());
        llc.stdout([&format!("-mcpu={chip}"), "-filetype=obj", "-o", &object], ir);
        lld.stdout(["-shared", "--no-undefined", &object, "-o", &linked], "");
        assert_right(&Program(fs::read(linked).unwrap()), &variants, chip);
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
        let text =
            listing.replacen("s_endpgm", &[squaring, between, squaring, "s_endpgm"].concat(), 1);
        let assembled = wavelift_isa::text::assemble(&text, "gfx1201".parse().unwrap()).unwrap();
        assert_eq!(wavelift::check(&assembled.code_object).is_ok(), is_right, "{between}");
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
            "4 factors and 4 sums",
        ),
        ("mfma 16x16x4 %a * %a + %c blgp = none", "f64, vector<4xf64>", "gfx942", "works on `f64`"),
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
