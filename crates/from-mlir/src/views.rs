//! Views of a memref, and questions about one. They only compute with its parts.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_mlir::{OpKind, key};

use crate::Importer;
use crate::values::{MemRef, length};
use wavelift_kir::Binary::{Add, Mul};
use wavelift_kir::{Predicate, Value, Values};

impl Importer<'_> {
    pub(crate) fn measure(&mut self, kind: OpKind) -> Result<()> {
        let memref = self.memref(self.operand(0));
        let answer = match kind {
            OpKind::MemrefRank => self.index(memref.sizes.len() as i64),
            OpKind::MemrefDim => {
                let dimension = self.scalar(self.operand(1));
                let known = self.b.constant(dimension).unwrap_or(0);
                let Some(&first) = memref.sizes.get(known as usize) else {
                    return self.refuse(
                        "asks for a dimension that its memref lacks",
                        "use one below its rank",
                    );
                };
                memref.sizes.iter().enumerate().skip(1).fold(first, |chosen, (number, &size)| {
                    let is_chosen = self.b.compare_int(Predicate::EQ, dimension, number as i64);
                    self.b.select(is_chosen, size, chosen)
                })
            }
            _ => {
                let numbers =
                    [&memref.offset].into_iter().chain(&memref.sizes).chain(&memref.strides);
                numbers
                    .enumerate()
                    .for_each(|(position, &number)| self.define(1 + position, &[number]));
                let base = MemRef { sizes: Values::new(), strides: Values::new(), ..memref };
                return self.bind_memref(self.ir.results(self.op).at(0), &base);
            }
        };
        self.define(0, &[answer]);
        Ok(())
    }

    pub(crate) fn view(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        self.element_type(ir.result_type(op))?;
        let source = self.memref(self.operand(0));
        let view = match kind {
            OpKind::MemrefSubview => self.subview(source),
            OpKind::MemrefReinterpretCast => MemRef {
                offset: self.mixed(key::STATIC_OFFSETS, 1)[0],
                sizes: self.mixed(key::STATIC_SIZES, 2),
                strides: self.mixed(key::STATIC_STRIDES, 3),
                ..source
            },
            OpKind::MemrefCollapseShape => self.collapse(source),
            OpKind::MemrefExpandShape => {
                let (sizes, mut strides) = (self.mixed(key::STATIC_OUTPUT_SHAPE, 1), Values::new());
                for (group, &stride) in ir.reassociation(op).iter().zip(&source.strides) {
                    strides.extend(
                        self.contiguous_strides(&sizes[strides.len()..][..group.len()], stride),
                    );
                }
                strides.resize(sizes.len(), self.index(1));
                MemRef { sizes, strides, ..source }
            }
            OpKind::MemrefTranspose => {
                let order = ir
                    .map_attr(op, key::PERMUTATION)
                    .and_then(|map| map.as_permutation())
                    .unwrap_or_default();
                let permuted =
                    |list: &Values| order.iter().map(|&dimension| list[dimension]).collect();
                MemRef {
                    sizes: permuted(&source.sizes),
                    strides: permuted(&source.strides),
                    ..source
                }
            }
            OpKind::MemrefView => {
                let shift = self.scalar(self.operand(1));
                let shift = self.b.truncate(shift, self.b.ty(source.base));
                let (sizes, one) = (
                    self.fill(ir.shape(ir.result_type(op)), ir.operand_group(op, 2)),
                    self.index(1),
                );
                let strides = self.contiguous_strides(&sizes, one);
                let (base, limit) = (self.b.binary(Add, source.base, shift), source.limit);
                let limit = limit.map(|it| crate::values::Limit {
                    bytes: self.limit_after(it.bytes, shift),
                    ..it
                });
                MemRef { base, sizes, strides, limit, ..source }
            }
            OpKind::VectorTypeCast => self.type_cast(source)?,
            _ => source,
        };
        self.bind_memref(ir.results(op).at(0), &view)
    }

    fn type_cast(&self, source: MemRef) -> Result<MemRef> {
        let (ir, ty) = (self.ir, self.ir.result_type(self.op));
        let width = |ty| self.rows(ir.element(ty)).map(|rows| rows.width);
        let (from, to) = (width(ir.operand_type(self.op, 0))?, width(ty)?);
        let is_one_row = length(ir, ty).saturating_mul(length(ir, ir.element(ty))) == from.max(to);
        if from != to && !from.max(to).is_power_of_two() && !is_one_row {
            let cause = "casts between scalars and rows that are padded in memory";
            return self.refuse(cause, "make the last dimension a power of two");
        }
        // Its type gives them all.
        let unused: Values = smallvec![source.offset; ir.shape(ty).len()];
        Ok(MemRef { sizes: unused.clone(), strides: unused, ..source })
    }

    /// The strides of a row-major array whose elements are `last` apart.
    fn contiguous_strides(&mut self, sizes: &[Value], last: Value) -> Values {
        let mut strides: Values = smallvec![last; sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = self.b.binary(Mul, strides[dimension], sizes[dimension]);
        }
        strides
    }

    fn subview(&mut self, source: MemRef) -> MemRef {
        let mut offset = source.offset;
        for (start, &stride) in self.mixed(key::STATIC_OFFSETS, 1).into_iter().zip(&source.strides)
        {
            let skipped = self.b.binary(Mul, start, stride);
            offset = self.b.binary(Add, offset, skipped);
        }
        let (sizes, steps) = (self.mixed(key::STATIC_SIZES, 2), self.mixed(key::STATIC_STRIDES, 3));
        let kept = self.ir.subview_dimensions(self.op).unwrap_or_default();
        let strides =
            kept.iter().map(|&at| self.b.binary(Mul, source.strides[at], steps[at])).collect();
        MemRef { offset, sizes: kept.iter().map(|&at| sizes[at]).collect(), strides, ..source }
    }

    fn collapse(&mut self, source: MemRef) -> MemRef {
        let (mut sizes, mut strides) = (Values::new(), Values::new());
        for group in self.ir.reassociation(self.op) {
            let mut dimensions =
                group.iter().map(|&at| (source.sizes[at as usize], source.strides[at as usize]));
            let Some((mut size, mut stride)) = dimensions.next() else { continue };
            for (inner_size, inner_stride) in dimensions {
                size = self.b.binary(Mul, size, inner_size);
                // The stride of a dimension of size one says nothing about the layout.
                let is_unit = self.b.compare_int(Predicate::EQ, inner_size, 1);
                stride = self.b.select(is_unit, stride, inner_stride);
            }
            sizes.push(size);
            strides.push(stride);
        }
        MemRef { sizes, strides, ..source }
    }
}
