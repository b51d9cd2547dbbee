//! A kernel for every matrix product of a chip, for the tests that run them and those that judge them.

use wavelift_isa::Op;
use wavelift_runtime::Element;
use wavelift_target::{Chip, MatrixCore, MatrixElement, MatrixProduct};

/// A product, with the attributes that it is given.
#[derive(Clone, Copy)]
pub struct Variant {
    pub product: MatrixProduct,
    /// It broadcasts, has unsigned factors, or uses the high halves: whichever it can.
    pub with_options: bool,
}

pub fn element(element: MatrixElement) -> Element {
    match element {
        MatrixElement::I8 => Element::I8,
        MatrixElement::I32 => Element::I32,
        MatrixElement::F16 => Element::F16,
        MatrixElement::Bf16 => Element::Bf16,
        MatrixElement::F32 => Element::F32,
    }
}

pub fn variants(chip: &str) -> Vec<Variant> {
    let chip = Chip::by_name(chip).unwrap();
    let products = Op::ALL.iter().filter(|op| op.exists_on(chip)).filter_map(|op| op.info().matrix);
    products
        .flat_map(|product| [false, true].map(|with_options| Variant { product, with_options }))
        .collect()
}

impl Variant {
    /// How many factors and how many sums each lane has.
    pub fn lengths(self) -> [usize; 2] {
        let p = self.product;
        [p.factor_dwords() * 32 / p.factors.bits(), p.sum_dwords() * 32 / p.sums.bits()]
            .map(|n| n as usize)
    }

    pub fn broadcasts(self) -> bool {
        self.with_options && self.product.blocks > 1
    }

    pub fn rotates(self) -> bool {
        self.with_options && self.product.core == MatrixCore::Mfma
    }

    pub fn has_unsigned_a(self) -> bool {
        self.with_options
            && self.product.core != MatrixCore::Mfma
            && self.product.factors == MatrixElement::I8
    }

    pub fn uses_high_halves(self) -> bool {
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
}

/// A module with a kernel for each variant, laid out as `tools/llvm_route.sh` needs it.
pub fn whole_module(variants: &[Variant]) -> String {
    let kernels: String =
        variants.iter().enumerate().map(|(n, variant)| variant.source(&format!("k{n}"))).collect();
    format!(
        "module attributes {{gpu.container_module}} {{\n  gpu.module @kernels {{\n{kernels}  }}\n}}\n"
    )
}

/// The tile of a large matrix product: a loop that adds `A[row] * B[column]` to each of `side` by
/// `side` blocks of 32x32 sums. It takes 16 registers for each.
pub fn tile(side: usize) -> String {
    const SUM: &str = "vector<16xf32>";
    let (count, factors) = (side * side, format!("memref<3x{side}x64xvector<4xf16>>"));
    let sums = format!("memref<{count}x64x{SUM}>");
    let each = |count, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<Vec<_>>();
    let loads = each(count, &|n| format!("%c{n} = affine.load %cs[{n}, symbol(%i)] : {sums}"));
    let stores = each(count, &|n| format!("affine.store %d#{n}, %cs[{n}, symbol(%i)] : {sums}"));
    let fetches = each(side, &|n| {
        let fetch = |m| format!("%{m}{n} = affine.load %{m}s[%k, {n}, symbol(%i)] : {factors}\n");
        fetch("a") + &fetch("b")
    });
    let products = each(count, &|n| {
        let (row, column) = (n / side, n % side);
        format!(
            "%t{n} = amdgpu.mfma 32x32x8 %a{row} * %b{column} + %s{n} blgp = none
               : vector<4xf16>, vector<4xf16>, {SUM}"
        )
    });
    let [loads, stores, fetches, products] =
        [loads, stores, fetches, products].map(|it| it.join("\n"));
    let carried = each(count, &|n| format!("%s{n} = %c{n}")).join(", ");
    let (next, types) =
        (each(count, &|n| format!("%t{n}")).join(", "), vec![SUM; count].join(", "));
    format!(
        "gpu.module @kernels {{
           gpu.func @tile(%as: {factors}, %bs: {factors}, %cs: {sums}, %n: index)
               kernel attributes {{known_block_size = array<i32: 64, 1, 1>}} {{
             %i = gpu.thread_id x
             {loads}
             %d:{count} = affine.for %k = 0 to %n iter_args({carried}) -> ({types}) {{
               {fetches}
               {products}
               affine.yield {next} : {types}
             }}
             {stores}
             gpu.return
           }}
         }}"
    )
}
