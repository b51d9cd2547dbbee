//! `gpu.subgroup_mma_*`, on whichever matrix core the chip has.
//!
//! A matrix is cut into tiles of 16 rows of A, 16 columns of B, or 16x16 sums. Lane `l` has row or
//! column `l mod 16` of each, and the lanes with one such number share it evenly. Of a factor each
//! holds one run of the depth, which is right in any order as long as A and B agree.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Address, Id, Matrix, Predicate, Type, Unary, Value, Values};
use wavelift_mlir::ops::MmaFunction;
use wavelift_mlir::{self as mlir, MmaMatrix, MmaRole, OpKind, key};
use wavelift_target::{Encoding, Feature, MatrixCore, MatrixElement, MatrixProduct, ProductKind};

use crate::Importer;
use crate::values::MAX_ELEMENTS;

const TILE: usize = 16;

/// How the lanes hold a matrix.
#[derive(Clone, Copy)]
struct Fragment {
    matrix: MmaMatrix,
    core: MatrixCore,
    element: Type,
    /// The tiles along the dimension that lanes are numbered by.
    tiles: usize,
    /// The other dimension: the depth of a factor, or the rows of the sums.
    extent: usize,
    /// How many lanes share a row or a column.
    groups: usize,
}

impl Fragment {
    /// The elements that a lane has of one row or column.
    fn run(self) -> usize {
        self.extent / self.groups
    }

    fn length(self) -> usize {
        self.tiles * self.run()
    }

    /// Where element `item` of a run lies along `extent` for the first group of lanes, and how much
    /// further for each next group.
    fn position(self, item: usize) -> (usize, usize) {
        let in_tile = TILE / self.groups;
        let (tile, own) = (item / in_tile * TILE, item % in_tile);
        match self.matrix.role {
            MmaRole::A | MmaRole::B => (item, self.run()),
            _ if self.core == MatrixCore::RepeatingWmma || self.element == Type::F64 => {
                (tile + own * self.groups, 1)
            }
            MmaRole::C => (tile + own, in_tile),
        }
    }
}

impl Importer<'_> {
    fn fragment(&self, ty: mlir::Type) -> Result<Fragment> {
        let matrix = self.ir.mma_matrix(ty).expect("the verifier requires a matrix");
        let (core, groups) = match self.options.chip {
            Some(chip) if chip.has(Feature::Mfma) => (MatrixCore::Mfma, 4),
            Some(chip) if chip.encoding == Encoding::Gfx11 => (MatrixCore::RepeatingWmma, 2),
            Some(chip) if chip.has(Feature::Wmma) => (MatrixCore::Wmma, 2),
            _ => {
                let remedy = "compile for CDNA, RDNA3 or later, or use `vector.contract`";
                return self.refuse("needs matrix cores, and this device has none", remedy);
            }
        };
        let [rows, columns] = matrix.shape.map(|size| size as usize);
        let (along, extent) =
            if matrix.role == MmaRole::A { (rows, columns) } else { (columns, rows) };
        let step = if matrix.role == MmaRole::C { TILE } else { 4 };
        let fits = along.is_multiple_of(TILE) && extent.is_multiple_of(step);
        if !fits
            || !(1..=TILE * groups * MAX_ELEMENTS as usize).contains(&along.saturating_mul(extent))
        {
            let remedy = "make M and N small multiples of 16, and K one of 4";
            return self.refuse(&format!("has a matrix of {rows}x{columns}"), remedy);
        }
        Ok(Fragment {
            matrix,
            core,
            element: self.element_type(matrix.element)?,
            tiles: along / TILE,
            extent,
            groups,
        })
    }

    /// The parts of a matrix of this type that is all zeros.
    pub(crate) fn zero_matrix(&mut self, ty: mlir::Type) -> Result<Values> {
        let fragment = self.fragment(ty)?;
        let zero = self.b.bits(fragment.element, 0);
        Ok(self.pack(smallvec![zero; fragment.length()]))
    }

    pub(crate) fn mma(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let elements = match kind {
            OpKind::GpuMmaLoad => {
                let fragment = self.fragment(ir.result_type(op))?;
                let runs = self.runs_in_memory(fragment, 0)?;
                let load = |(address, count)| self.b.load_many(address, fragment.element, count);
                runs.into_iter().flat_map(load).collect()
            }
            OpKind::GpuMmaStore => {
                let runs = self.runs_in_memory(self.fragment(ir.operand_type(op, 0))?, 1)?;
                let mut elements = self.elements(self.operand(0));
                for (address, count) in runs {
                    self.b.store(address, &elements.drain(..count).collect::<Values>());
                }
                return Ok(());
            }
            OpKind::GpuMmaConstant => {
                smallvec![self.scalar(self.operand(0)); self.fragment(ir.result_type(op))?.length()]
            }
            OpKind::GpuMmaCompute => self.multiply_fragments()?,
            OpKind::GpuMmaElementwise => self.each_of_fragments()?,
            _ => self.own_element(kind == OpKind::GpuMmaInsert)?,
        };
        self.define_elements(0, elements);
        Ok(())
    }

    /// The runs of elements that a lane loads or stores, in the order of its fragment.
    fn runs_in_memory(
        &mut self,
        fragment: Fragment,
        group: usize,
    ) -> Result<Vec<(Address, usize)>> {
        let (ir, op, memref) = (self.ir, self.op, self.operand(group));
        let (ty, mut indices) = (ir.type_of(memref), self.indices(group + 1));
        if ir.element(ty) != fragment.matrix.element
            || indices.is_empty()
            || indices.len() != ir.shape(ty).len()
        {
            let remedy =
                "give it a memref of the matrix's own element, and an index for each dimension";
            return self.refuse("has a memref that does not suit its matrix", remedy);
        }
        let lead = ir.int_attr(op, key::LEAD_DIMENSION).unwrap_or(0);
        let lanes_have_rows =
            (fragment.matrix.role == MmaRole::A) != ir.has_attr(op, key::TRANSPOSE);
        let [across, along] = if lanes_have_rows { [lead, 1] } else { [1, lead] };

        let lane = self.b.id(Id::Lane);
        let lane = self.b.zero_extend(lane, Type::I64);
        let [line, group] = [(And, 15), (LShr, 4)].map(|(op, by)| self.b.binary_int(op, lane, by));
        let group_step = along.wrapping_mul(fragment.position(0).1 as i64);
        let [line, group] =
            [(line, across), (group, group_step)].map(|(it, by)| self.b.binary_int(Mul, it, by));
        let (own, last) = (self.b.binary(Add, line, group), indices.len() - 1);
        let first = self.b.binary(Add, indices[last], own);

        let mut runs: Vec<(i64, usize)> = Vec::new();
        for at in 0..fragment.length() {
            let (tile, (place, _)) = (at / fragment.run(), fragment.position(at % fragment.run()));
            let offset = across
                .wrapping_mul((tile * TILE) as i64)
                .wrapping_add(along.wrapping_mul(place as i64));
            match runs.last_mut() {
                Some((start, count)) if start.wrapping_add(*count as i64) == offset => *count += 1,
                _ => runs.push((offset, 1)),
            }
        }
        let address = |(offset, count)| {
            indices[last] = self.b.binary_int(Add, first, offset);
            Ok((self.element_address(memref, &indices, 1)?, count))
        };
        runs.into_iter().map(address).collect()
    }

    /// The instruction for such factors: the deepest that they fill, or else the shallowest.
    fn product_for(&self, a: Fragment, b: Fragment, c: Fragment) -> Result<Matrix> {
        let has = |feature| self.options.chip.is_some_and(|chip| chip.has(feature));
        let (factor, sums, least) = match (a.element, c.element) {
            _ if a.element != b.element => (None, MatrixElement::F32, 0),
            (Type::F16, Type::F16 | Type::F32) => {
                (Some(MatrixElement::F16), MatrixElement::F32, 16)
            }
            (Type::I8, Type::I32) => (
                Some(MatrixElement::I8),
                MatrixElement::I32,
                if has(Feature::Mfma3) { 32 } else { 16 },
            ),
            (Type::F32, Type::F32) => (Some(MatrixElement::F32), MatrixElement::F32, 4),
            (Type::F64, Type::F64) => (Some(MatrixElement::F64), MatrixElement::F64, 4),
            _ => (None, MatrixElement::F32, 0),
        };
        let Some(factor) = factor else {
            let remedy =
                "multiply f16 into f16 or f32, 8-bit integers into i32, or f32 or f64 into itself";
            return self.refuse("has types that no matrix core multiplies", remedy);
        };
        let is_doubled = has(Feature::Mfma4) && least > 4 && a.extent.is_multiple_of(2 * least);
        let (core, depth) = (a.core, (least as u8) << u8::from(is_doubled));
        let product = MatrixProduct {
            core,
            kind: ProductKind::Dense,
            size: 16,
            depth,
            blocks: 1,
            factors: [factor; 2],
            sums,
        };
        let unsigned = [a, b].map(|factor| factor.matrix.is_unsigned);
        if unsigned.contains(&true) && !product.has_signs() {
            return self
                .refuse("multiplies `ui8`, which CDNA cannot", "use `si8`, or compile for RDNA");
        }
        Ok(Matrix { unsigned, ..Matrix::new(product) })
    }

    /// For each tile of a factor, the dwords that each instruction takes. Zeros fill the last.
    fn factor_steps(
        &mut self,
        position: usize,
        fragment: Fragment,
        depth: usize,
    ) -> Vec<Vec<Values>> {
        let (elements, count) = (self.elements(self.operand(position)), depth / fragment.groups);
        let mut step = |chunk: &[Value]| {
            let mut own = Values::from_slice(chunk);
            own.resize(count, self.b.bits(fragment.element, 0));
            let dwords = self.dwords_with(own);
            if fragment.core == MatrixCore::RepeatingWmma {
                self.of_both_halves(&dwords)
            } else {
                dwords
            }
        };
        elements
            .chunks(fragment.run())
            .map(|run| run.chunks(count).map(&mut step).collect())
            .collect()
    }

    /// The dwords of the first 16 lanes and then those of the others, in all of them.
    fn of_both_halves(&mut self, own: &[Value]) -> Values {
        let lane = self.b.id(Id::Lane);
        let (partner, is_first) =
            (self.b.binary_int(Xor, lane, 16), self.b.compare_int(Predicate::ULT, lane, 16));
        let other: Values = own.iter().map(|&dword| self.b.shuffle(dword, partner)).collect();
        let pairs = own.iter().zip(&other).chain(other.iter().zip(own));
        pairs.map(|(&first, &second)| self.b.select(is_first, first, second)).collect()
    }

    fn multiply_fragments(&mut self) -> Result<Values> {
        let [a, b, c] = [0, 1, 2].map(|at| self.fragment(self.ir.operand_type(self.op, at)));
        let (a, b, c) = (a?, b?, c?);
        let matrix = self.product_for(a, b, c)?;
        let depth = matrix.product.depth.into();
        let (rows, columns) = (self.factor_steps(0, a, depth), self.factor_steps(1, b, depth));
        let wide = if c.element == Type::F16 { Type::F32 } else { c.element };
        let (addends, mut sums) = (self.elements(self.operand(2)), Values::new());
        for (tile, addends) in addends.chunks(TILE / c.groups).enumerate() {
            self.check_growth()?;
            let widened = addends
                .iter()
                .map(|&it| if wide.is_float() { self.b.resize_float(it, wide) } else { it });
            let widened = widened.collect();
            let mut dwords = self.dwords_with(widened);
            for (left, right) in rows[tile % rows.len()].iter().zip(&columns[tile / rows.len()]) {
                let owner = self.b.matrix(matrix, &[&left[..], right, &dwords].concat());
                dwords = self.b.results(owner).collect();
            }
            for sum in self.regroup(&dwords, wide) {
                sums.push(if wide.is_float() { self.b.resize_float(sum, c.element) } else { sum });
            }
        }
        Ok(sums)
    }

    fn each_of_fragments(&mut self) -> Result<Values> {
        use MmaFunction::*;
        let (ir, op, function) = (self.ir, self.op, self.word::<MmaFunction>());
        let binary: Option<Binary> = [
            (AddF, FAdd),
            (MulF, FMul),
            (SubF, FSub),
            (MaxF, Maximum),
            (MinF, Minimum),
            (DivF, FDiv),
            (AddI, Add),
            (MulI, Mul),
            (SubI, Sub),
            (DivS, SDiv),
            (DivU, UDiv),
        ]
        .into_iter()
        .find_map(|(own, op)| (own == function).then_some(op));
        let result = self.fragment(ir.result_type(op))?;
        let suits = |ty| {
            let Some(own) = ir.mma_matrix(ty) else { return false };
            let widens = own.element == mlir::Type::F16 && result.element == Type::F32;
            let element =
                if function == ExtF && widens { result.matrix.element } else { own.element };
            MmaMatrix { element, ..own } == result.matrix && (function != ExtF || widens)
        };
        let is_float = binary.map_or(function != NegateS, Binary::is_float);
        if ir.operands(op).len() != 1 + usize::from(binary.is_some())
            || !ir.operand_types(op).all(suits)
            || is_float != result.element.is_float()
        {
            let remedy = "give it matrices like its result, or for `extf` widen f16 to f32";
            return self.refuse("has operands that do not suit its function", remedy);
        }
        let operands: Vec<Values> = ir.operands(op).iter().map(|&it| self.elements(it)).collect();
        let each = |at: usize| match (binary, function, operands[0][at]) {
            (Some(op), _, x) => self.b.binary(op, x, operands[1][at]),
            (_, NegateF, x) => self.b.unary(Unary::FNeg, x),
            (_, NegateS, x) => self.b.negate(x),
            (.., x) => self.b.resize_float(x, result.element),
        };
        Ok((0..result.length()).map(each).collect())
    }

    /// The element of a lane that an index names, or the lane's elements with that one replaced.
    fn own_element(&mut self, inserts: bool) -> Result<Values> {
        let (ir, op, group) = (self.ir, self.op, usize::from(inserts));
        let keeps_type = !inserts || ir.result_type(op) == ir.operand_type(op, 1);
        let (&[index], true) = (&self.indices(group + 1)[..], keeps_type) else {
            let remedy = "give it one index, and a result like its matrix";
            return self.refuse("does not name one of a lane's elements", remedy);
        };
        let mut elements = self.elements(self.operand(group));
        let mut found = elements[0];
        for (position, element) in (0..).zip(&mut elements) {
            let is_this = self.b.compare_int(Predicate::EQ, index, position);
            match inserts {
                true => *element = self.b.select(is_this, self.scalar(self.operand(0)), *element),
                false => found = self.b.select(is_this, *element, found),
            }
        }
        Ok(if inserts { elements } else { smallvec![found] })
    }
}
