//! Random conversions of narrow floats. No NaN goes in, since its sign would show in the result.

use wavelift_target::NarrowFloat::{self, *};

use super::generator::{Generator, Type};
use crate::scalar::Scalar::*;

fn shaped(format: NarrowFloat, length: usize) -> String {
    if length == 0 { format.to_string() } else { format!("vector<{length}x{format}>") }
}

impl Generator {
    pub fn narrow_floats(&mut self, ty: Type) {
        if ty.scalar.is_float() { self.through_narrow(ty) } else { self.on_packed_floats() }
    }

    /// Rounds a value to a narrow float, and widens it again.
    fn through_narrow(&mut self, ty: Type) {
        let (format, value) = (self.random.pick(&NarrowFloat::ALL), self.value(ty));
        let (few, scales) = (shaped(format, ty.length), shaped(E8M0, ty.length));
        let number = self.without_nan(&value.name, ty);
        let convert = |this: &mut Self, name: &str, value: &str, from: &str, to: &str| {
            if format == E8M0 || this.random.one_in(2) {
                return format!("arith.{name} {value} : {from} to {to}");
            }
            let byte = this.small_bits(0x87, 0x78);
            let byte = this.step(format!("arith.trunci {byte} : i32 to i8"));
            let mut scale = this.step(format!("arith.bitcast {byte} : i8 to {E8M0}"));
            if ty.length > 0 {
                scale = this.step(format!("vector.broadcast {scale} : {E8M0} to {scales}"));
            }
            format!("arith.scaling_{name} {value}, {scale} : {from}, {scales} to {to}")
        };
        let narrowing = convert(self, "truncf", &number, &ty.to_string(), &few);
        let mut narrow = self.step(narrowing);
        if format != E8M0 && self.random.one_in(4) {
            let name = self.word("addf mulf");
            narrow = self.step(format!("arith.{name} {narrow}, {narrow} : {few}"));
        }
        let widening = convert(self, "extf", &narrow, &few, &ty.to_string());
        self.define(ty, false, widening);
    }

    /// The bits `mask` of some `i32`, exclusive-or `flipped`.
    pub fn small_bits(&mut self, mask: u64, flipped: u64) -> String {
        let value = self.value(I32.into());
        let [mask, flipped] = [mask, flipped].map(|bits| self.constant(I32.into(), bits));
        let kept = self.step(format!("arith.andi {value}, {mask} : i32"));
        self.step(format!("arith.xori {kept}, {flipped} : i32"))
    }

    /// An `f32` of either sign between 2^-7 and 2^9.
    fn moderate_float(&mut self) -> String {
        let (bits, least) = (self.small_bits(0x87ff_ffff, 0), self.constant(I32.into(), 120 << 23));
        let raised = self.step(format!("arith.addi {bits}, {least} : i32"));
        self.step(format!("arith.bitcast {raised} : i32 to f32"))
    }

    /// The bits of an `i32` as a vector of that type.
    pub fn as_vector(&mut self, word: &str, ty: &str) -> String {
        let one = self.step(format!("vector.broadcast {word} : i32 to vector<1xi32>"));
        self.step(format!("vector.bitcast {one} : vector<1xi32> to {ty}"))
    }

    /// Writes fields of a dword of narrow floats, and gives the dword or reads one of them.
    fn on_packed_floats(&mut self) {
        let is_scaled = self.random.one_in(2);
        let formats =
            if is_scaled { &[E4M3, E5M2, E2M1][..] } else { &[E4M3, E5M2, E4M3Fnuz, E5M2Fnuz] };
        let format = self.random.pick(formats);
        let length = 32 / format.bits() as usize;
        let (ty, word, scale) =
            (shaped(format, length), self.value(I32.into()), self.moderate_float());
        let mut packed = self.as_vector(&word.name, &ty);
        for _ in 0..self.random.below(5) {
            let ([x, y], pair) =
                ([(); 2].map(|()| self.moderate_float()), self.random.below(length / 2));
            let operation = if is_scaled {
                let both = self.step(format!("vector.from_elements {x}, {y} : vector<2xf32>"));
                format!("packed_scaled_trunc {both} into {packed}[{pair}], {scale} : vector<2xf32>")
            } else if self.random.one_in(2) {
                format!("packed_trunc_2xfp8 {x}, {y} into {packed}[word {pair}] : f32")
            } else {
                let (seed, byte) = (self.value(I32.into()), self.random.below(4));
                format!("packed_stoch_round_fp8 {x} + {seed} into {packed}[{byte}] : f32")
            };
            packed = self.step(format!("amdgpu.{operation} to {ty} into {ty}"));
        }
        if self.random.one_in(2) {
            let one = self.step(format!("vector.bitcast {packed} : {ty} to vector<1xi32>"));
            self.define(
                I32.into(),
                false,
                format!("vector.extract {one}[0] : i32 from vector<1xi32>"),
            );
            return;
        }
        let (pair, wide) = (self.random.below(length / 2), Type { scalar: F32, length: 2 });
        let floats = self.step(match is_scaled {
            true => format!("amdgpu.scaled_ext_packed {packed}[{pair}], {scale} : {ty} to {wide}"),
            false => format!("amdgpu.ext_packed_fp8 {packed}[{pair}] : {ty} to {wide}"),
        });
        let numbers = self.without_nan(&floats, wide);
        let one = self.step(format!("vector.bitcast {numbers} : {wide} to vector<1xi64>"));
        self.define(I64.into(), false, format!("vector.extract {one}[0] : i64 from vector<1xi64>"));
    }
}

#[test]
fn a_scale_that_is_nan_leaves_the_sign_of_a_double() {
    use wavelift_runtime::{Array, Case, Element};

    let body = "%t = gpu.thread_id x  %x = memref.load %m[%t] : memref<2xf64>
        %scale = arith.bitcast %byte : i8 to f8E8M0FNU
        %few = arith.scaling_truncf %x, %scale : f64, f8E8M0FNU to f6E2M3FN
        %y = arith.extf %few : f6E2M3FN to f64
        memref.store %y, %m[%t] : memref<2xf64>";
    let source = crate::engine::kernel("%m: memref<2xf64>, %byte: i8", "kernel", body);
    let [before, after] =
        [1.0, 7.5].map(|it: f64| Array::from_bits(Element::F64, [it, -it].map(f64::to_bits)));
    let case = Case::new("k", [1; 3], [2, 1, 1]).checked(before, after).scalar(Element::I8, 0xff);
    for engine in crate::engine::engines(4) {
        assert_eq!(engine.failure(&source, &case), None);
    }
}
