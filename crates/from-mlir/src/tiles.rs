//! Vectors of several dimensions as tiles: transfers to and from memory, contractions, and their masks.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_mlir::ops::CombiningKind;
use wavelift_mlir::{self as mlir, OpKind, key};

use crate::Importer;
use crate::values::length;
use crate::vector::combiner;
use wavelift_kir::Binary::{self, Add, And, FAdd, FMul, Mul};
use wavelift_kir::{Predicate, Signedness, Value, Values};

/// The most products in one contraction. Each is an instruction.
const MAX_PRODUCTS: i64 = 1 << 18;

/// The operands of a `vector.mask`.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    mask: mlir::Value,
    passthru: Option<mlir::Value>,
}

/// Every point of a shape, in row-major order.
fn points(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    (0..shape.iter().product()).map(move |mut rest: i64| {
        let mut point = vec![0; shape.len()];
        for (coordinate, &size) in point.iter_mut().zip(shape).rev() {
            (*coordinate, rest) = (rest % size, rest / size);
        }
        point
    })
}

/// The element that a point of `shape` falls on, in a vector that has only these of its dimensions.
fn projected(point: &[i64], shape: &[i64], dims: &[usize]) -> usize {
    dims.iter().fold(0, |outer, &dim| outer * shape[dim] + point[dim]) as usize
}

/// How a vector lies in a memref.
pub(crate) struct Tile<'a> {
    memref: mlir::Value,
    start: Values,
    shape: &'a [i64],
    /// The memref's dimension that each of the vector's runs along. `None` repeats an element.
    along: Vec<Option<usize>>,
    /// Which of the vector's dimensions may run past the memref's end.
    checked: Vec<bool>,
    /// One for each element, or none.
    mask: Values,
}

/// Elements of a tile that lie side by side in memory, and are accessed or not together.
struct Run {
    first: usize,
    count: usize,
    indices: Values,
    is_accessed: Value,
}

impl<'a> Importer<'a> {
    /// The tile of an access that has no map and no bounds: it runs along the last dimensions.
    pub(crate) fn plain_tile(&mut self, group: usize, vector: mlir::Type) -> Result<Tile<'a>> {
        let (memref, shape) = (self.ir.operand_group(self.op, group)[0], self.ir.shape(vector));
        let start = self.indices(group + 1);
        self.element_type(vector)?;
        let Some(first) = start.len().checked_sub(shape.len()) else {
            return self.refuse(
                "has a vector of more dimensions than its memref",
                "use `vector.shape_cast`",
            );
        };
        let along = (first..start.len()).map(Some).collect();
        Ok(Tile {
            memref,
            start,
            shape,
            along,
            checked: vec![false; shape.len()],
            mask: Values::new(),
        })
    }

    fn transfer_tile(
        &mut self,
        group: usize,
        vector: mlir::Type,
        outer: Option<Mask>,
    ) -> Result<Tile<'a>> {
        let (ir, op, shape) = (self.ir, self.op, self.ir.shape(vector));
        self.element_type(vector)?;
        let along = ir
            .map_attr(op, key::PERMUTATION_MAP)
            .and_then(|map| map.as_projection())
            .unwrap_or_default();
        let bounds = ir
            .attr(op, key::IN_BOUNDS)
            .and_then(|bounds| ir.as_int_array(bounds))
            .unwrap_or_default();
        let mut mask = Values::new();
        if let Some(given) =
            outer.map(|outer| outer.mask).or(ir.operand_group(op, 3).first().copied())
        {
            let flags = self.mask_elements(given, &ir.transfer_mask_shape(op, vector))?;
            let mut dims: Vec<usize> =
                (0..shape.len()).filter(|&dim| along[dim].is_some()).collect();
            dims.sort_unstable_by_key(|&dim| along[dim]);
            mask = points(shape).map(|point| flags[projected(&point, shape, &dims)]).collect();
        }
        let checked = bounds.into_iter().map(|is_inside| is_inside == 0).collect();
        Ok(Tile {
            memref: self.operand(group),
            start: self.indices(group + 1),
            shape,
            along,
            checked,
            mask,
        })
    }

    fn mask_elements(&mut self, mask: mlir::Value, shape: &[i64]) -> Result<Values> {
        if self.ir.shape(self.ir.type_of(mask)) != shape {
            return self
                .refuse("has a mask of the wrong shape", &format!("give it the sizes {shape:?}"));
        }
        Ok(self.elements(mask))
    }

    fn runs(&mut self, tile: &Tile) -> Vec<Run> {
        let memref = self.memref(tile.memref);
        let last = tile.along.last().copied().flatten();
        let is_contiguous = last.is_some_and(|dim| self.b.constant(memref.strides[dim]) == Some(1));
        let mut runs: Vec<Run> = Vec::new();
        for (at, point) in points(tile.shape).enumerate() {
            let mut is_accessed =
                tile.mask.get(at).copied().unwrap_or_else(|| self.b.boolean(true));
            let mut indices = tile.start.clone();
            for ((&dim, &is_checked), &step) in tile.along.iter().zip(&tile.checked).zip(&point) {
                let Some(dim) = dim else { continue };
                indices[dim] = self.b.binary_int(Add, indices[dim], step);
                if is_checked {
                    let is_inside = self.b.compare(Predicate::ULT, indices[dim], memref.sizes[dim]);
                    is_accessed = self.b.binary(And, is_accessed, is_inside);
                }
            }
            match runs.last_mut() {
                Some(run)
                    if is_contiguous
                        && point.last() != Some(&0)
                        && run.is_accessed == is_accessed =>
                {
                    run.count += 1
                }
                _ => runs.push(Run { first: at, count: 1, indices, is_accessed }),
            }
        }
        runs
    }

    /// Defines the result as a tile, with the elements of `otherwise` for those that are not read.
    pub(crate) fn read_tile(&mut self, tile: &Tile, otherwise: &[Value]) -> Result<()> {
        let mut elements = Values::new();
        // A dimension that broadcasts asks for the same run again and again.
        let mut known = FxHashMap::<(Values, Value, Values), Values>::default();
        for Run { first, count, indices, is_accessed } in self.runs(tile) {
            let fill: Values = otherwise
                .iter()
                .cycle()
                .skip(first % otherwise.len())
                .take(count)
                .copied()
                .collect();
            let key = (indices, is_accessed, fill);
            if !known.contains_key(&key) {
                let values = self.where_true(is_accessed, &key.2, |this| {
                    this.read_elements(tile.memref, &key.0, count)
                })?;
                known.insert(key.clone(), values);
            }
            elements.extend_from_slice(&known[&key]);
        }
        self.define_elements(0, elements);
        Ok(())
    }

    /// Writes the first operand to a tile.
    pub(crate) fn write_tile(&mut self, tile: &Tile) -> Result<()> {
        let elements = self.elements(self.operand(0));
        for Run { first, count, indices, is_accessed } in self.runs(tile) {
            self.where_true(is_accessed, &[], |this| {
                this.write_elements(tile.memref, &indices, &elements[first..][..count])?;
                Ok(Values::new())
            })?;
        }
        Ok(())
    }

    /// `vector.mask`, which lends its mask to the one operation inside it.
    pub(crate) fn masked(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let mask = Mask { mask: self.operand(0), passthru: ir.operands(op).get(1).copied() };
        let mut ops = ir.ops_in(ir.regions(op)[0]);
        let (Some(inner), Some(end)) = (ops.next(), ops.next()) else {
            return self.refuse("masks no operation", "run `mlir-opt --canonicalize`");
        };
        self.enter(inner);
        if mask.passthru.is_some()
            && (ir.kind(inner) != OpKind::VectorTransferRead
                || !ir.result_types(inner).eq(ir.result_types(op)))
        {
            return self
                .refuse("cannot take the second operand of its `vector.mask`", "remove that");
        }
        self.tile_operation(Some(mask))?;
        self.bind_all(ir.results(op), &self.slots_of(ir.operands(end)));
        Ok(())
    }

    pub(crate) fn tile_operation(&mut self, mask: Option<Mask>) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        match ir.kind(op) {
            OpKind::VectorTransferRead => {
                let tile = self.transfer_tile(0, ir.result_type(op), mask)?;
                let padding = ir.operand_group(op, 2)[0];
                let otherwise =
                    self.elements(mask.and_then(|mask| mask.passthru).unwrap_or(padding));
                self.read_tile(&tile, &otherwise)
            }
            OpKind::VectorTransferWrite => {
                let tile = self.transfer_tile(1, ir.operand_type(op, 0), mask)?;
                self.write_tile(&tile)
            }
            OpKind::VectorTranspose if mask.is_none() => {
                let (source, shape) =
                    (self.elements(self.operand(0)), ir.shape(ir.result_type(op)));
                let mut dims: Vec<usize> = (0..shape.len()).collect();
                dims.sort_unstable_by_key(|&dim| ir.ints_attr(op, key::PERMUTATION)[dim]);
                self.define_elements(
                    0,
                    points(shape).map(|point| source[projected(&point, shape, &dims)]).collect(),
                );
                Ok(())
            }
            OpKind::VectorMultiReduction | OpKind::VectorReduction => {
                let (shape, reduced) =
                    (ir.shape(ir.operand_type(op, 0)), ir.ints_attr(op, key::REDUCTION_DIMS));
                let is_kept = |&dim: &usize| {
                    ir.kind(op) == OpKind::VectorMultiReduction && !reduced.contains(&(dim as i64))
                };
                let loops =
                    [(0..shape.len()).collect(), (0..shape.len()).filter(is_kept).collect()];
                self.contract(shape, &loops, mask)
            }
            OpKind::VectorOuterproduct => {
                let shape = ir.shape(ir.result_type(op));
                self.contract(
                    shape,
                    &[vec![0], (1..shape.len()).collect(), (0..shape.len()).collect()],
                    mask,
                )
            }
            OpKind::VectorContract if let Some((shape, loops)) = ir.contraction(op) => {
                self.contract(&shape, &loops, mask)
            }
            _ => self.refuse("cannot be masked", "use its own mask operand, or `arith.select`"),
        }
    }

    /// Combines into the result, for each point of `shape`, the product of one or two operands.
    /// `loops` has the dimensions that index each of those, and then the result.
    fn contract(&mut self, shape: &[i64], loops: &[Vec<usize>], mask: Option<Mask>) -> Result<()> {
        let (ir, op, factors) = (self.ir, self.op, loops.len() - 1);
        let ty = self.element_type(ir.result_type(op))?;
        if shape
            .iter()
            .try_fold(1i64, |count, &size| count.checked_mul(size))
            .is_none_or(|count| count > MAX_PRODUCTS)
        {
            return self
                .refuse(&format!("has more than {MAX_PRODUCTS} products"), "tile it with a loop");
        }
        let combine = combiner(ir.word_attr(op).unwrap_or(CombiningKind::Add), ty);
        let mask = mask.map(|mask| self.mask_elements(mask.mask, shape)).transpose()?;
        let mut operands: Vec<Values> =
            ir.operands(op).iter().map(|&operand| self.elements(operand)).collect();
        for element in operands.iter_mut().flatten() {
            *element = if ty.is_float() {
                self.b.resize_float(*element, ty)
            } else {
                self.b.resize(*element, ty, Signedness::Signed)
            };
        }
        let mut totals = operands.get(factors).cloned().unwrap_or_else(
            || smallvec![self.identity(combine, ty); length(ir, ir.result_type(op))],
        );
        let has_accumulator = operands.len() > factors;
        for (at, point) in points(shape).enumerate() {
            let factor =
                |operand: usize| operands[operand][projected(&point, shape, &loops[operand])];
            let total = &mut totals[projected(&point, shape, &loops[factors])];
            let next = match (factors, combine) {
                (1, _) => self.b.binary(combine, *total, factor(0)),
                // MLIR defines the sum of an outer product as fused, and lowers a contraction to those.
                (_, FAdd) if has_accumulator => self.b.fma(factor(0), factor(1), *total),
                _ => {
                    let product =
                        self.b.binary(if ty.is_float() { FMul } else { Mul }, factor(0), factor(1));
                    if has_accumulator { self.b.binary(combine, *total, product) } else { product }
                }
            };
            *total = mask.as_ref().map_or(next, |mask| self.b.select(mask[at], next, *total));
        }
        self.define_elements(0, totals);
        Ok(())
    }

    /// The value that changes nothing when `op` combines it with another.
    fn identity(&mut self, op: Binary, ty: wavelift_kir::Type) -> Value {
        match op {
            FAdd => self.b.float(ty, -0.0),
            FMul => self.b.float(ty, 1.0),
            Binary::MinNum | Binary::MaxNum => self.b.float(ty, f64::NAN),
            Binary::Minimum => self.b.float(ty, f64::INFINITY),
            Binary::Maximum => self.b.float(ty, f64::NEG_INFINITY),
            Mul => self.b.int(ty, 1),
            And | Binary::UMin => self.b.int(ty, -1),
            Binary::SMin => self.b.bits(ty, ty.sign_bit() - 1),
            Binary::SMax => self.b.bits(ty, ty.sign_bit()),
            _ => self.b.int(ty, 0),
        }
    }
}
