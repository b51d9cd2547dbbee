//! Random work on `index`: ids, and the operations of the `index` and `affine` dialects.

use super::generator::{Generator, OWN, Type, Value};
use crate::scalar::Scalar::*;

impl Generator {
    pub fn index_arithmetic(&mut self) {
        let (a, b) = (self.value(Index.into()), self.value(Index.into()));
        let is_uniform = a.is_uniform && b.is_uniform;
        let operation = match self.random.below(10) {
            0 => return self.id(),
            1 => return self.index_conversion(&a, &b),
            2 => {
                let (name, divisor) = (
                    self.word("divs divu ceildivs ceildivu floordivs rems remu"),
                    self.divisor(&b),
                );
                format!("index.{name} {a}, {divisor}")
            }
            3 => {
                let (name, mask) =
                    (self.word("shl shrs shru"), self.step("index.constant 63".into()));
                format!("index.{name} {a}, {}", self.step(format!("index.and {b}, {mask}")))
            }
            4 | 5 => {
                let (x, y) = (self.modest(&a), self.modest(&b));
                let name = self.word("apply min max");
                let mut results = self.affine_expression(2);
                if name != "apply" {
                    results = format!("{results}, {}", self.affine_expression(1));
                }
                format!("affine.{name} affine_map<(x, y) -> ({results})>({x}, {y})")
            }
            6 => {
                let (x, (y, y_is_uniform)) = (self.modest(&a), self.index_below(6));
                let linear = format!("affine.linearize_index [{x}, {y}] by (6) : index");
                self.define(Index.into(), a.is_uniform && y_is_uniform, linear);
                return;
            }
            7 => {
                let (x, inner) = (self.modest(&a), self.random.pick(&[1, 4, 7, 64]));
                let parts = [(); 3].map(|()| self.fresh(Index.into(), a.is_uniform));
                let [outer, middle, last] = &parts;
                self.line(format!(
                    "{outer}, {middle}, {last} = affine.delinearize_index {x} into (3, {inner}) : index, index, index"
                ));
                return self.scope.extend(parts);
            }
            _ => format!(
                "index.{} {a}, {b}",
                self.word("add sub mul and or xor mins minu maxs maxu")
            ),
        };
        self.define(Index.into(), is_uniform, operation);
    }

    /// A number of either sign, so small that no affine expression overflows with it.
    fn modest(&mut self, value: &Value) -> String {
        let narrow = self.word("i8 i16 i32");
        let low = self.step(format!("arith.index_cast {value} : index to {narrow}"));
        let name = self.word("index_cast index_castui");
        self.step(format!("arith.{name} {low} : {narrow} to index"))
    }

    fn affine_expression(&mut self, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.word("x x y -y 5").into() };
        let (inner, number) =
            (self.affine_expression(depth), self.random.pick(&[1, 2, 3, 16, 100]));
        match self.word("+ - * floordiv ceildiv mod") {
            sign @ ("+" | "-") => format!("({inner} {sign} {})", self.affine_expression(depth)),
            operator => format!("({inner} {operator} {number})"),
        }
    }

    fn id(&mut self) {
        let axis = self.word("x x y z");
        let (is_uniform, operation) = match self.word(
            "thread_id global_id block_id block_dim grid_dim lane_id subgroup_id subgroup_size num_subgroups sizeof rank dim",
        ) {
            name @ ("thread_id" | "global_id") => (false, format!("gpu.{name} {axis}")),
            name @ ("block_id" | "block_dim" | "grid_dim") => (true, format!("gpu.{name} {axis}")),
            "lane_id" => (false, "gpu.lane_id".into()),
            "sizeof" => (true, "index.sizeof".into()),
            "rank" => (true, format!("memref.rank %private : memref<{}>", self.private_type())),
            "dim" => {
                let (dimension, is_uniform) = self.index_below(2);
                let ty = format!("memref<{}x{OWN}x{}>", self.threads(), self.stored);
                (is_uniform, format!("memref.dim %own, {dimension} : {ty}"))
            }
            name => (name != "subgroup_id", format!("gpu.{name} : index")),
        };
        self.define(Index.into(), is_uniform, operation);
    }

    fn index_conversion(&mut self, a: &Value, b: &Value) {
        let (ty, name) = (Type::from(self.random.pick(&[I32, I64])), self.word("casts castu"));
        match self.random.below(4) {
            0 => self.define(ty, a.is_uniform, format!("index.{name} {a} : index to {ty}")),
            1 => {
                let value = self.value(ty);
                let cast = format!("index.{name} {value} : {ty} to index");
                self.define(Index.into(), value.is_uniform, cast)
            }
            2 => {
                let truth = self.word("true false");
                self.define(I1.into(), true, format!("index.bool.constant {truth}"))
            }
            _ => {
                let predicate = self.word("eq ne slt sle sgt sge ult ule ugt uge");
                let comparison = format!("index.cmp {predicate}({a}, {b})");
                self.define(I1.into(), a.is_uniform && b.is_uniform, comparison)
            }
        };
    }
}
