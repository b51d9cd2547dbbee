//! Random private arrays, accessed with mixed types at constant, counted and unknown indices.

use super::generator::{Generator, Type, Value};
use crate::scalar::Scalar::{self, *};

const BYTES: usize = 32;

/// An array, and the indices of the loops around this access to it, which are below 4.
struct Array {
    name: String,
    counters: Vec<String>,
}

impl Generator {
    /// Fills an array, stirs it, and reads some of it. All but the reads is one line.
    pub fn private_array(&mut self) {
        let name = self.step(format!("memref.alloca() {{alignment = 16}} : memref<{BYTES}xi8>"));
        let mut array = Array { name, counters: Vec::new() };
        let (view, memref) = self.view_as(&array, I64);
        for at in 0..BYTES / 8 {
            let (value, at) = (self.value(I64.into()), self.constant(Index.into(), at as u64));
            self.text += &format!("memref.store {value}, {view}[{at}] : memref<{memref}>  ");
        }
        self.stir(&mut array, 0);
        self.line(String::new());
        for _ in 0..3 {
            let ty = self.stored_type();
            let (place, memref) = self.place_in(&array, ty);
            let mut name = self.step(self.load(&place, &memref, ty));
            // An integer could be read back as a signalling NaN.
            if ty.scalar.is_float() {
                name = self.without_nan(&name, ty);
            }
            self.line(String::new());
            self.scope.push(Value { name, ty, is_uniform: false });
        }
    }

    fn stir(&mut self, array: &mut Array, depth: usize) {
        for _ in 0..1 + self.random.below(3) {
            match self.random.below(if depth < 3 { 7 } else { 4 }) {
                0 | 1 => {
                    let ty = self.stored_type();
                    let value = self.value(ty).name;
                    // The bits of a NaN could be read back as an integer.
                    let value =
                        if ty.scalar.is_float() { self.without_nan(&value, ty) } else { value };
                    self.write(array, &value, ty);
                }
                2 | 3 => {
                    let ty = Type::from(self.random.pick(&[I8, I16, I32, I32, I64]));
                    let (place, memref) = self.place_in(array, ty);
                    let (old, three) =
                        (self.step(self.load(&place, &memref, ty)), self.constant(ty, 3));
                    let new = self.step(format!("arith.muli {old}, {three} : {ty}"));
                    self.write(array, &new, ty);
                }
                4 => {
                    let condition = self.condition(false);
                    self.text += &format!("scf.if {condition} {{ ");
                    for next in ["} else { ", "}  "] {
                        self.stir(array, depth + 1);
                        self.text += next;
                    }
                }
                _ => {
                    let outer = array.counters.last().filter(|_| self.random.one_in(2)).cloned();
                    let end = outer.unwrap_or_else(|| self.small_index(5));
                    let (counter, one) = (self.temporary(), self.constant(Index.into(), 1));
                    self.text += &format!("scf.for {counter} = %c0 to {end} step {one} {{ ");
                    array.counters.push(counter);
                    self.stir(array, depth + 1);
                    array.counters.pop();
                    self.text += "}  ";
                }
            }
        }
    }

    fn write(&mut self, array: &Array, value: &str, ty: Type) {
        let (place, memref) = self.place_in(array, ty);
        self.text += &match ty.length {
            0 => format!("memref.store {value}, {place} : memref<{memref}>  "),
            _ => format!("vector.store {value}, {place} : memref<{memref}>, {ty}  "),
        };
    }

    fn stored_type(&mut self) -> Type {
        let fits = |ty: &Type| !matches!(ty.scalar, I1 | Index);
        let types: Vec<Type> = self.types.iter().copied().filter(fits).collect();
        self.random.pick(&types)
    }

    /// An `index` below `end` that is usually a constant.
    fn small_index(&mut self, end: usize) -> String {
        let at = self.random.below(end) as u64;
        if self.random.one_in(3) {
            self.index_below(end).0
        } else {
            self.constant(Index.into(), at)
        }
    }

    fn view_as(&mut self, array: &Array, scalar: Scalar) -> (String, String) {
        let memref = format!("{}x{scalar}", BYTES / scalar.element().size());
        let view =
            format!("memref.view {}[%c0][] : memref<{BYTES}xi8> to memref<{memref}>", array.name);
        (self.step(view), memref)
    }

    fn place_in(&mut self, array: &Array, ty: Type) -> (String, String) {
        let (view, memref) = self.view_as(array, ty.scalar);
        let end = BYTES / ty.scalar.element().size() + 1 - ty.length.max(1);
        let at = match end >= 4 && !array.counters.is_empty() && !self.random.one_in(3) {
            true => self.random.pick(&array.counters),
            false => self.small_index(end),
        };
        (format!("{view}[{at}]"), memref)
    }
}
