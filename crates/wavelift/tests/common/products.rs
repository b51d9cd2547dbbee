//! A kernel for every matrix product of a chip, for the tests that run them and those that judge them.

use wavelift_isa::Op;
use wavelift_target::MatrixElement::{self, *};
use wavelift_target::{Broadcasts, Chip, Feature, MatrixCore, MatrixProduct, ProductKind};

/// A product, with the attributes that it is given.
#[derive(Clone, Copy)]
pub struct Variant {
    pub product: MatrixProduct,
    /// It broadcasts, negates, has unsigned factors, or uses other parts of a dword: whichever it can.
    pub with_options: bool,
}

pub fn variants(chip: &str) -> Vec<Variant> {
    let chip = Chip::by_name(chip).unwrap();
    let mut variants = Vec::new();
    for product in
        Op::ALL.iter().filter(|op| op.exists_on(chip)).filter_map(|op| op.product(0, chip))
    {
        variants.push(Variant { product, with_options: false });
        if product.mixes_formats() {
            let pair = |n| product.with_formats(Broadcasts { cbsz: n, abid: 0, blgp: (n + 1) % 5 });
            variants.extend(
                (0..5).filter_map(pair).map(|product| Variant { product, with_options: true }),
            );
        } else if product.sums != F64 || chip.has(Feature::Mfma3) {
            variants.push(Variant { product, with_options: true });
        }
    }
    variants
}

/// The type of so many elements. One is a scalar.
pub fn shaped(count: u32, element: MatrixElement) -> String {
    let element = if element == Xf32 { F32 } else { element };
    if count == 1 { element.to_string() } else { format!("vector<{count}x{element}>") }
}

/// Defines `%NAME` as `count` elements from the thread's row of `%NAMEs`, from dword `first` on.
pub fn load(name: &str, row: u32, first: u32, count: u32, element: MatrixElement) -> String {
    let dwords = (count * element.bits()).div_ceil(32);
    let (words, scalar) = (format!("vector<{dwords}xi32>"), shaped(1, element));
    let (all, list) = (format!("vector<{}x{scalar}>", dwords * 32 / element.bits()), &name[..1]);
    let whole = if count == 1 { format!("{name}_all") } else { name.into() };
    let mut text = format!(
        "%{name}_at = arith.constant {first} : index
         %{name}_words = vector.load %{list}s[%i, %{name}_at] : memref<64x{row}xi32>, {words}
         %{whole} = vector.bitcast %{name}_words : {words} to {all}\n"
    );
    if count == 1 {
        text += &format!("%{name} = vector.extract %{whole}[0] : {scalar} from {all}\n");
    }
    text
}

impl Variant {
    /// How many sums each lane has.
    pub fn sum_count(self) -> usize {
        (self.product.sum_dwords() * 32 / self.product.sums.bits()) as usize
    }

    pub fn broadcasts(self) -> bool {
        self.rotates() && self.product.blocks > 1
    }

    pub fn rotates(self) -> bool {
        let MatrixProduct { core, kind, sums, .. } = self.product;
        (core, kind) == (MatrixCore::Mfma, ProductKind::Dense)
            && self.with_options
            && sums != F64
            && !self.product.mixes_formats()
    }

    /// Whether A and C are negated.
    pub fn negates(self) -> bool {
        self.with_options && self.product.sums == F64
    }

    pub fn has_unsigned_a(self) -> bool {
        self.with_options && self.product.has_signs()
    }

    pub fn uses_high_halves(self) -> bool {
        self.with_options && self.product.sum_pitch() != self.product.sums.bits()
    }

    /// Which of the sets of indices in a dword it uses.
    pub fn index_set(self) -> u32 {
        let can_choose = self.with_options && self.product.core == MatrixCore::Mfma;
        if can_choose { self.product.index_sets() - 1 } else { 0 }
    }

    /// Which bytes hold the scales of A and of B.
    pub fn scale_bytes(self) -> [usize; 2] {
        match (self.with_options, self.product.size) {
            (false, _) => [0, 0],
            (true, 16) => [1, 2],
            (true, _) => [3, 1],
        }
    }

    /// Whether A and B can change places.
    pub fn is_symmetric(self) -> bool {
        self.product.kind == ProductKind::Dense
            && self.product.factors[0] == self.product.factors[1]
    }

    /// Whether it is written in `rocdl`, whose factors of eight bits and fewer are dwords.
    fn is_intrinsic(self) -> bool {
        let MatrixProduct { core, factors, .. } = self.product;
        core != MatrixCore::Mfma && (self.product.is_sparse() || factors[0] == I4)
    }

    /// The lengths and the elements of its factors, and of its indices or scales.
    fn operands(self) -> [(u32, MatrixElement); 3] {
        let product = self.product;
        let [a, b] = [0, 1].map(|i| match product.factors[i] {
            element if self.is_intrinsic() && element.bits() <= 8 => {
                (product.factor_dwords()[i], I32)
            }
            element => (product.factor_lengths()[i], element),
        });
        let extra = match (product.kind, product.factors[0].bits()) {
            _ if self.is_intrinsic() => (1, I32),
            (ProductKind::Sparse, 8) => (2, I16),
            (ProductKind::Sparse, _) => (4, I8),
            _ => (4, Narrow(wavelift_target::NarrowFloat::E8M0)),
        };
        [a, b, extra]
    }

    fn options(self) -> String {
        let (product, shift) = (self.product, u8::from(self.broadcasts()));
        if product.core != MatrixCore::Mfma {
            return match self.has_unsigned_a() {
                true => "{unsignedA, clamp}".into(),
                false => format!("{{subwordOffset = {} : i32}}", u8::from(self.uses_high_halves())),
            };
        }
        let more = match product.factors[0] {
            Xf32 => ", reducePrecision",
            _ if self.negates() => ", negateA, negateC",
            _ => "",
        };
        let (blocks, pattern) =
            (product.blocks, if self.rotates() { "rotate_16_right" } else { "none" });
        format!(
            "{{blocks = {blocks} : i32, cbsz = {shift} : i32, abid = {shift} : i32{more}}} blgp = {pattern}"
        )
    }

    fn multiply(self, [x, y, z]: [&str; 3]) -> String {
        let product @ MatrixProduct { size, depth, sums, .. } = self.product;
        let [a, b, extra] = self.operands().map(|(count, element)| shaped(count, element));
        let (shape, c) = (format!("{size}x{size}x{depth}"), shaped(self.sum_count() as u32, sums));
        if self.is_intrinsic() {
            let signs = match (product.has_signs(), self.has_unsigned_a()) {
                (false, _) => "",
                (true, false) => "{signA = true, signB = true}",
                (true, true) => "{signB = true, clamp = true}",
            };
            let [indices, ty] = if product.is_sparse() { [", %e0", ", i32"] } else { [""; 2] };
            let name = product.intrinsic();
            return format!(
                "rocdl.{name} {x}, {y}, {z}{indices} {signs} : ({a}, {b}, {c}{ty}) -> {c}"
            );
        }
        match product.kind {
            ProductKind::Dense => {
                let name = if product.core == MatrixCore::Mfma { "mfma" } else { "wmma" };
                format!("amdgpu.{name} {shape} {x} * {y} + {z} {} : {a}, {b}, {c}", self.options())
            }
            ProductKind::Sparse => format!(
                "amdgpu.sparse_mfma {shape} {x} * {y} + {z} sparse(%e0 : {extra}) {{abid = {} : i32}} : {a}, {b}, {c}",
                self.index_set()
            ),
            ProductKind::Scaled => {
                let [i, j] = self.scale_bytes();
                format!(
                    "amdgpu.scaled_mfma {shape} (%e0[{i}] * {x}) * (%e1[{j}] * {y}) + {z} : {extra}, {a}, {extra}, {b}, {c}"
                )
            }
        }
    }

    /// `C += A * B` in a loop, and then once more: as `B * A`, if it can be.
    fn source(self, name: &str) -> String {
        let (product, [a, b, extra]) = (self.product, self.operands());
        let ([a_row, b_row], sum) =
            (product.factor_dwords(), shaped(self.sum_count() as u32, product.sums));
        let sums = format!("memref<{}x{sum}>", product.lanes());
        let mut loads = load("a", a_row, 0, a.0, a.1) + &load("b", b_row, 0, b.0, b.1);
        if product.kind != ProductKind::Dense {
            loads.extend([0, 1].map(|n| load(&format!("e{n}"), 2, n, extra.0, extra.1)));
        }
        let [x, y] = if self.is_symmetric() { ["%b", "%a"] } else { ["%a", "%b"] };
        format!(
            "    gpu.func @{name}(%as: memref<64x{a_row}xi32>, %bs: memref<64x{b_row}xi32>, %es: memref<64x2xi32>,
                 %cs: {sums}, %n: i32) kernel {{
               %i = gpu.thread_id x
               {loads}
               %c = memref.load %cs[%i] : {sums}
               %zero = arith.constant 0 : i32
               %one = arith.constant 1 : i32
               %looped = scf.for %k = %zero to %n step %one iter_args(%sum = %c) -> {sum} : i32 {{
                 %next = {}
                 scf.yield %next : {sum}
               }}
               %d = {}
               memref.store %d, %cs[%i] : {sums}
               gpu.return
             }}\n",
            self.multiply(["%a", "%b", "%sum"]),
            self.multiply([x, y, "%looped"]),
        )
    }
}

/// A module with these kernels, laid out as `tools/llvm_route.sh` needs it.
pub fn module_of(kernels: impl Iterator<Item = String>) -> String {
    let kernels: String = kernels.collect();
    format!(
        "module attributes {{gpu.container_module}} {{\n  gpu.module @kernels {{\n{kernels}  }}\n}}\n"
    )
}

/// A kernel `kN` for each variant.
pub fn whole_module(variants: &[Variant]) -> String {
    module_of(variants.iter().enumerate().map(|(n, variant)| variant.source(&format!("k{n}"))))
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
