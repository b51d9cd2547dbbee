//! Random work on vectors of two dimensions. One line makes a tile, reshapes it a few times, and
//! takes it apart again.

use std::fmt;

use super::control::join;
use super::generator::{Generator, OWN};
use super::views::Row;
use crate::scalar::Scalar::{self, *};

/// The type of a tile: its element, its rows and its columns.
#[derive(Clone, Copy)]
struct Shape(Scalar, usize, usize);

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "vector<{}x{}x{}>", self.1, self.2, self.0)
    }
}

impl Generator {
    pub fn tiles(&mut self) {
        let scalar = if self.random.one_in(2) { self.stored } else { self.any_type().scalar };
        let mut shape = Shape(scalar, 1 + self.random.below(3), 1 + self.random.below(4));
        let mut tile = match scalar == self.stored && self.random.one_in(2) {
            true => self.read_tile(shape),
            false => self.new_tile(shape),
        };
        for _ in 0..=self.random.below(3) {
            let operation;
            (shape, operation) = match self.random.one_in(2) {
                true => self.reshape(&tile, shape),
                false => self.compute(&tile, shape),
            };
            tile = self.step(operation);
        }
        if self.random.one_in(6) {
            tile = self.with_new_row(&tile, shape);
        }
        match scalar == self.stored && self.random.one_in(2) {
            true => self.write_tile(&tile, shape),
            false => self.take_apart(&tile, shape),
        }
    }

    fn new_vector(&mut self, scalar: Scalar, length: usize, ty: impl fmt::Display) -> String {
        let elements: Vec<_> = (0..length).map(|_| self.value(scalar.into())).collect();
        self.step(format!("vector.from_elements {} : {ty}", join(elements)))
    }

    fn new_list(&mut self, scalar: Scalar, length: usize) -> String {
        self.new_vector(scalar, length, scalar.shaped(length))
    }

    fn new_tile(&mut self, shape @ Shape(scalar, rows, columns): Shape) -> String {
        if !self.random.one_in(3) {
            return self.new_vector(scalar, rows * columns, shape);
        }
        let row = self.new_list(scalar, columns);
        self.step(format!("vector.broadcast {row} : {} to {shape}", scalar.shaped(columns)))
    }

    /// Replaces a row by way of memory, as `-convert-vector-to-scf` does.
    fn with_new_row(&mut self, tile: &str, shape @ Shape(scalar, rows, columns): Shape) -> String {
        let whole = format!("memref<{shape}>");
        let parted = format!("memref<{rows}x{}>", scalar.shaped(columns));
        let memory = self.step(format!("memref.alloca() : {whole}"));
        let view = self.step(format!("vector.type_cast {memory} : {whole} to {parted}"));
        let (row, (at, _)) = (self.new_list(scalar, columns), self.index_below(rows));
        self.text += &format!("memref.store {tile}, {memory}[] : {whole}  ");
        self.text += &format!("memref.store {row}, {view}[{at}] : {parted}  ");
        self.step(format!("memref.load {memory}[] : {whole}"))
    }

    fn new_mask(&mut self, rows: usize, columns: usize) -> String {
        let ty = Shape(I1, rows, columns);
        if self.random.one_in(2) {
            let sizes = [1 + self.random.below(rows), 1 + self.random.below(columns)];
            return self.step(format!("vector.constant_mask {sizes:?} : {ty}"));
        }
        let sizes = [rows, columns].map(|size| self.index_below(size + 2).0);
        self.step(format!("vector.create_mask {} : {ty}", join(sizes)))
    }

    /// A place among the thread's own elements, seen as two rows, and the type of that view.
    fn tile_place(&mut self) -> (String, String) {
        let (Row { name, space }, width) = (self.row(), OWN / 2);
        let ty =
            format!("memref<2x{width}x{}, strided<[{width}, 1], offset: ?>{space}>", self.stored);
        let view = self.step(format!(
            "memref.expand_shape {name} [[0, 1]] output_shape [2, {width}] : memref<{}> into {ty}",
            self.row_type(&space)
        ));
        (format!("{view}[{}, {}]", self.index_below(2).0, self.index_below(width).0), ty)
    }

    fn read_tile(&mut self, shape @ Shape(scalar, rows, columns): Shape) -> String {
        let ((place, memref), padding) = (self.tile_place(), self.value(scalar.into()));
        let options = match self.random.below(4) {
            0 => format!(", {}", self.new_mask(rows, columns)),
            1 => format!(", {} {TRANSPOSED}", self.new_mask(columns, rows)),
            2 => " {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, j)>}"
                .into(),
            _ => String::new(),
        };
        self.step(format!("vector.transfer_read {place}, {padding}{options} : {memref}, {shape}"))
    }

    fn write_tile(&mut self, tile: &str, shape @ Shape(_, rows, columns): Shape) {
        let (place, memref) = self.tile_place();
        let options = match self.random.below(3) {
            0 => format!(", {}", self.new_mask(rows, columns)),
            1 => format!(" {TRANSPOSED}"),
            _ => String::new(),
        };
        self.line(format!("vector.transfer_write {tile}, {place}{options} : {shape}, {memref}"));
    }

    fn reshape(
        &mut self,
        tile: &str,
        shape @ Shape(scalar, rows, columns): Shape,
    ) -> (Shape, String) {
        let turned = Shape(scalar, columns, rows);
        let offsets = [self.random.below(rows), self.random.below(columns)];
        let rest = Shape(scalar, rows - offsets[0], columns - offsets[1]);
        match self.random.below(7) {
            0 => (turned, format!("vector.shape_cast {tile} : {shape} to {turned}")),
            1 => {
                let window = format!("offsets = {offsets:?}, sizes = {:?}", [rest.1, rest.2]);
                (
                    rest,
                    format!(
                        "vector.extract_strided_slice {tile} {{{window}, strides = [1, 1]}} : {shape} to {rest}"
                    ),
                )
            }
            2 => {
                let (part, window) =
                    (self.new_tile(rest), format!("offsets = {offsets:?}, strides = [1, 1]"));
                (
                    shape,
                    format!(
                        "vector.insert_strided_slice {part}, {tile} {{{window}}} : {rest} into {shape}"
                    ),
                )
            }
            3 if columns <= 3 => {
                let (other, wide) = (self.new_tile(shape), Shape(scalar, rows, 2 * columns));
                (wide, format!("vector.interleave {tile}, {other} : {shape} -> {wide}"))
            }
            4 if columns % 2 == 0 => {
                let (half, [even, odd]) =
                    (Shape(scalar, rows, columns / 2), [(); 2].map(|()| self.temporary()));
                self.text +=
                    &format!("{even}, {odd} = vector.deinterleave {tile} : {shape} -> {half}  ");
                let mask = self.new_mask(rows, half.2);
                (
                    half,
                    format!(
                        "arith.select {mask}, {even}, {odd} : {}, {half}",
                        Shape(I1, rows, half.2)
                    ),
                )
            }
            5 => {
                let (row_type, to) = (scalar.shaped(columns), self.index_below(rows).0);
                let row = self.step(format!(
                    "vector.extract {tile}[{}] : {row_type} from {shape}",
                    offsets[0]
                ));
                (shape, format!("vector.insert {row}, {tile}[{to}] : {row_type} into {shape}"))
            }
            _ => (turned, format!("vector.transpose {tile}, [1, 0] : {shape} to {turned}")),
        }
    }

    /// Floats are never added up, since the order of a sum is free.
    fn compute(
        &mut self,
        tile: &str,
        shape @ Shape(scalar, rows, columns): Shape,
    ) -> (Shape, String) {
        let is_plain_integer = matches!(scalar, I8 | I16 | I32 | I64);
        match self.random.below(6) {
            0 if scalar.is_float() || is_plain_integer => {
                let [left, right] = [rows, columns].map(|length| self.new_list(scalar, length));
                let types = join([rows, columns].map(|length| scalar.shaped(length)));
                (shape, format!("vector.outerproduct {left}, {right}, {tile} : {types}"))
            }
            1 if is_plain_integer => {
                let width = 1 + self.random.below(3);
                let (factor, sum) = (Shape(scalar, columns, width), Shape(scalar, rows, width));
                let [right, addend] = [factor, sum].map(|shape| self.new_tile(shape));
                (
                    sum,
                    format!(
                        "vector.contract {PRODUCT} {tile}, {right}, {addend} : {shape}, {factor} into {sum}"
                    ),
                )
            }
            2 if is_plain_integer && rows * columns <= 4 => {
                let bytes = Shape(I8, rows, columns * scalar.width() as usize / 8);
                let split = self.step(format!("vector.bitcast {tile} : {shape} to {bytes}"));
                let doubled = self.step(format!("arith.addi {split}, {split} : {bytes}"));
                (shape, format!("vector.bitcast {doubled} : {bytes} to {shape}"))
            }
            3 => {
                let (kind, dimension) = (self.reduction_kind(scalar), self.random.below(2));
                let length = [columns, rows][dimension];
                let (list, first) = (scalar.shaped(length), self.new_list(scalar, length));
                let mut reduction = format!(
                    "vector.multi_reduction <{kind}>, {tile}, {first} [{dimension}] : {shape} to {list}"
                );
                if self.random.one_in(2) {
                    let (mask, ty) = (self.new_mask(rows, columns), Shape(I1, rows, columns));
                    reduction = format!("vector.mask {mask} {{ {reduction} }} : {ty} -> {list}");
                }
                let result = Shape(scalar, 2, length);
                (result, format!("vector.broadcast {} : {list} to {result}", self.step(reduction)))
            }
            4 => {
                let (kind, dimension) = (self.reduction_kind(scalar), self.random.below(2));
                let (length, is_inclusive) = ([columns, rows][dimension], self.random.one_in(2));
                let (list, first) = (scalar.shaped(length), self.new_list(scalar, length));
                let [all, last] = [(); 2].map(|()| self.temporary());
                let how = format!("inclusive = {is_inclusive}, reduction_dim = {dimension} : i64");
                self.line(format!("{all}, {last} = vector.scan <{kind}>, {tile}, {first} {{{how}}} : {shape}, {list}"));
                (shape, format!("vector.shape_cast {all} : {shape} to {shape}"))
            }
            _ if scalar.is_float() => {
                let [factor, addend] = [(); 2].map(|()| self.new_tile(shape));
                (shape, format!("vector.fma {tile}, {factor}, {addend} : {shape}"))
            }
            _ => (shape, format!("arith.subi {tile}, {} : {shape}", self.new_tile(shape))),
        }
    }

    /// A kind of reduction whose result does not depend on the order.
    pub fn reduction_kind(&mut self, scalar: Scalar) -> &'static str {
        self.word(match scalar.is_float() {
            true => "minimumf maximumf",
            false => "add add mul minsi maxsi minui maxui and or xor",
        })
    }

    fn take_apart(&mut self, tile: &str, shape @ Shape(scalar, rows, columns): Shape) {
        if self.random.one_in(2) {
            let at = join([rows, columns].map(|size| self.index_below(size).0));
            self.define(
                scalar.into(),
                false,
                format!("vector.extract {tile}[{at}] : {scalar} from {shape}"),
            );
            return;
        }
        let elements: Vec<_> =
            (0..rows * columns).map(|_| self.fresh(scalar.into(), false)).collect();
        self.line(format!("{} = vector.to_elements {tile} : {shape}", join(&elements)));
        self.scope.extend(elements.into_iter().rev().step_by(3));
    }
}

const TRANSPOSED: &str = "{permutation_map = affine_map<(i, j) -> (j, i)>}";

const PRODUCT: &str = "{iterator_types = [\"parallel\", \"parallel\", \"reduction\"], indexing_maps = [\
    affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}";
