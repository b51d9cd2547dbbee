//! Random views of the elements that a thread has to itself, and the accesses that need one.

use super::generator::{Generator, INPUTS, OWN, Type};
use crate::scalar::Scalar::*;

const BUFFER: &str = ", #amdgpu.address_space<fat_raw_buffer>";

/// A memref of the thread's `OWN` elements in one kind of memory.
pub struct Row {
    pub name: String,
    /// What ends its type: nothing, or a comma and its memory space.
    pub space: String,
}

impl Generator {
    /// The type of a row, without `memref<>`.
    pub fn row_type(&self, space: &str) -> String {
        format!("{OWN}x{}, strided<[1], offset: ?>{space}", self.stored)
    }

    pub fn row(&mut self) -> Row {
        let row = match self.random.below(4) {
            3 => {
                let (whole, checks) = (self.own_type(), !self.random.one_in(3));
                let buffer = self.step(format!(
                    "amdgpu.fat_raw_buffer_cast %own boundsCheck({checks}) : memref<{whole}> to memref<{whole}{BUFFER}>"
                ));
                self.row_of(&buffer, self.threads(), "%gid", BUFFER.into())
            }
            0 => self.row_of("%own", self.threads(), "%gid", String::new()),
            1 => self.row_of("%shared", self.block, "%tid", format!(", {}", self.workgroup_space)),
            _ => self.private_row(),
        };
        if row.space.is_empty() || !self.random.one_in(4) {
            return row;
        }
        let [from, to] = [&*row.space, ""].map(|space| self.row_type(space));
        let cast =
            format!("memref.memory_space_cast {} : memref<{from}> to memref<{to}>", row.name);
        Row { name: self.step(cast), space: String::new() }
    }

    /// Row number `index` of a matrix, by one of the ways that lead there.
    pub fn row_of(&mut self, matrix: &str, rows: usize, index: &str, space: String) -> Row {
        let stored = self.stored;
        let (whole, row) = (
            format!("memref<{rows}x{OWN}x{stored}{space}>"),
            format!("memref<{}>", self.row_type(&space)),
        );
        let subview = |matrix: &str| {
            format!("memref.subview {matrix}[{index}, 0] [1, {OWN}] [1, 1] : {whole} to {row}")
        };
        let start = format!("affine.apply affine_map<(d) -> (d * {OWN})>({index})");
        let reinterpreted = |source: &str, ty: &str, offset: &str| {
            format!(
                "memref.reinterpret_cast {source} to offset: [{offset}], sizes: [{OWN}], strides: [1] : {ty} to {row}"
            )
        };
        let view = match self.random.below(8) {
            0 => {
                let flat = format!("memref<{}x{stored}{space}>", rows * OWN);
                let collapsed = self
                    .step(format!("memref.collapse_shape {matrix} [[0, 1]] : {whole} into {flat}"));
                format!(
                    "memref.subview {collapsed}[{}] [{OWN}] [1] : {flat} to {row}",
                    self.step(start)
                )
            }
            1 => {
                let turned = format!("memref<{OWN}x{rows}x{stored}, strided<[1, {OWN}]>{space}>");
                let columns = self.step(format!(
                    "memref.transpose {matrix} (i, j) -> (j, i) : {whole} to {turned}"
                ));
                format!(
                    "memref.subview {columns}[0, {index}] [{OWN}, 1] [1, 1] : {turned} to {row}"
                )
            }
            2 => reinterpreted(matrix, &whole, &self.step(start)),
            3 => {
                let (view, base_type) =
                    (self.step(subview(matrix)), format!("memref<{stored}{space}>"));
                let [base, offset, rest] = [(); 3].map(|()| self.temporary());
                self.text += &format!(
                    "{base}, {offset}, {rest}:2 = memref.extract_strided_metadata {view} : {row} -> {base_type}, index, index, index  "
                );
                reinterpreted(&base, &base_type, &offset)
            }
            4 => subview(&self.step(format!("memref.assume_alignment {matrix}, 16 : {whole}"))),
            5 => {
                let unknown = format!("memref<?x?x{stored}{space}>");
                let cast = self.step(format!("memref.cast {matrix} : {whole} to {unknown}"));
                format!("memref.subview {cast}[{index}, 0] [1, {OWN}] [1, 1] : {unknown} to {row}")
            }
            _ => subview(matrix),
        };
        Row { name: self.step(view), space }
    }

    /// The thread's private elements or, where a condition holds, a copy of them.
    fn private_row(&mut self) -> Row {
        let (plain, mut chosen) =
            (format!("memref<{}>", self.private_type()), "%private".to_owned());
        if self.random.one_in(4) {
            let (copy, condition) =
                (self.step(format!("memref.alloca() : {plain}")), self.condition(false));
            self.text += &format!("memref.copy %private, {copy} : {plain} to {plain}  ");
            chosen = self.step(format!("arith.select {condition}, {copy}, %private : {plain}"));
        }
        let cast = format!("memref.cast {chosen} : {plain} to memref<{}>", self.row_type(", 5"));
        Row { name: self.step(cast), space: ", 5".into() }
    }

    /// A load or a store of a `ty`, by an operation that finds its own addresses.
    pub fn access_row(&mut self, ty: Type) {
        let (Row { name: row, space }, value) = (self.row(), self.value(ty));
        let (memref, reads) = (format!("memref<{}>", self.row_type(&space)), self.random.one_in(2));
        let mask = self.value(Type { scalar: I1, ..ty });
        let (read, write) = match self.random.below(if ty.length == 0 { 1 } else { 4 }) {
            0 => {
                let (id, places) = (self.word("%tid %bid"), OWN + 1 - ty.length.max(1));
                let place = format!("{row}[(symbol({id}) * 3 + 1) mod {places}] : {memref}");
                let (prefix, suffix) = if ty.length == 0 {
                    ("", String::new())
                } else {
                    ("vector_", format!(", {ty}"))
                };
                (
                    format!("affine.{prefix}load {place}{suffix}"),
                    format!("affine.{prefix}store {value}, {place}{suffix}"),
                )
            }
            1 => {
                // The places differ from each other, so the order of the stores does not show.
                let (flip, offsets) = (self.index_below(OWN).0, Type { scalar: Index, ..ty });
                let flips = self.step(format!("vector.broadcast {flip} : index to {offsets}"));
                let steps = self.step(format!("vector.step : {offsets}"));
                let places = self.step(format!("arith.xori {steps}, {flips} : {offsets}"));
                let operands = format!(
                    "{row}[%c0] [{places}], {mask}, {value} : {memref}, {offsets}, {}, {ty}",
                    mask.ty
                );
                (
                    format!("vector.gather {operands} into {ty}"),
                    format!("vector.scatter {operands}"),
                )
            }
            way => {
                let (at, padding) = (self.index_below(OWN + 2).0, self.value(ty.scalar.into()));
                let own_mask = self.random.pick(&[String::new(), format!(", {mask}")]);
                let own_mask = if way == 2 { own_mask.as_str() } else { "" };
                let read = format!(
                    "vector.transfer_read {row}[{at}], {padding}{own_mask} : {memref}, {ty}"
                );
                let write = format!(
                    "vector.transfer_write {value}, {row}[{at}]{own_mask} : {ty}, {memref}"
                );
                match way {
                    2 => (read, write),
                    _ => (
                        format!("vector.mask {mask} {{ {read} }} : {} -> {ty}", mask.ty),
                        format!("vector.mask {mask} {{ {write}  vector.yield }} : {}", mask.ty),
                    ),
                }
            }
        };
        if reads { drop(self.define(ty, false, read)) } else { self.line(write) }
    }

    /// An access to a buffer that may end before it. A vector lies wholly inside or outside, unless
    /// its elements are dwords.
    pub fn access_past_end(&mut self, ty: Type) {
        let (size, step) = (ty.scalar.element().size(), if ty.scalar.width() < 32 { 4 } else { 1 });
        let multiple = |this: &mut Self, end: usize, factor: usize| {
            let (number, _) = this.index_below(end / step + 1);
            this.step(format!("affine.apply affine_map<(d) -> (d * {})>({number})", step * factor))
        };
        let (bytes, at) = (multiple(self, OWN, size), multiple(self, OWN + 4, 1));
        let bytes = self.step(format!("arith.index_cast {bytes} : index to i64"));
        let reads_input = self.random.one_in(3);
        let (source, from, to) = match reads_input {
            true => (format!("%in_{}", ty.scalar), format!("{INPUTS}x{}", ty.scalar), INPUTS),
            false => (
                self.row_of("%own", self.threads(), "%gid", String::new()).name,
                self.row_type(""),
                OWN,
            ),
        };
        let to = format!("{to}x{}{BUFFER}", ty.scalar);
        let buffer = self.step(format!(
            "amdgpu.fat_raw_buffer_cast {source} resetOffset validBytes({bytes}) : memref<{from}> to memref<{to}>"
        ));
        let (place, value) = (format!("{buffer}[{at}]"), self.value(ty));
        match self.random.below(3) {
            0 if !reads_input => self.store(&value.name, &place, &to, ty),
            1 if !reads_input && ty.length == 0 && ty.scalar != Index => {
                self.atomic(&value, &place, &to)
            }
            _ => drop(self.define(ty, false, self.load(&place, &to, ty))),
        }
    }

    /// An element of a new constant global.
    pub fn look_up(&mut self) {
        const LENGTH: usize = 6;
        let (scalar, name) = (self.any_type().scalar, self.temporary().replace("%t", "@table"));
        let elements = (0..LENGTH).map(|_| scalar.literal(self.any_bits(scalar)));
        let (elements, ty) = (super::control::join(elements), format!("memref<{LENGTH}x{scalar}>"));
        self.definitions +=
            &format!("memref.global \"private\" constant {name} : {ty} = dense<[{elements}]>\n");
        let (table, (at, is_uniform)) =
            (self.step(format!("memref.get_global {name} : {ty}")), self.index_below(LENGTH));
        self.define(scalar.into(), is_uniform, format!("memref.load {table}[{at}] : {ty}"));
    }
}
