//! Copies to workgroup memory with their marks, transposing loads, and swaps of rows of lanes.

use wavelift_base::Result;
use wavelift_kir::Binary::Add;
use wavelift_kir::{Address, Hint, RowSwap, Staging, StagingTarget, Tracking, Transposed, Values};
use wavelift_mlir::OpKind::{self, *};
use wavelift_mlir::{self as mlir, Name, key};
use wavelift_target::{Chip, Feature, Space};

use crate::Importer;
use crate::values::length;

pub(crate) fn is_staging(kind: OpKind) -> bool {
    matches!(kind, AmdgpuGatherToLds | AmdgpuTransposeLoad | AmdgpuPermlaneSwap)
        || (RocdlLoadToLds as usize..=RocdlPermlane32Swap as usize).contains(&(kind as usize))
}

impl Importer<'_> {
    pub(crate) fn staging(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        match kind {
            AmdgpuGatherToLds => self.gather_to_lds()?,
            AmdgpuPermlaneSwap => self.permlane_swap()?,
            RocdlAsyncmark | RocdlWaitAsyncmark => {
                let left = ir.int_attr(op, key::COUNT).map(|count| (count as u16).min(255) as u8);
                let left = left.filter(|_| kind == RocdlWaitAsyncmark);
                self.b.hint(Hint::Track(left.map_or(Tracking::Mark, Tracking::AwaitMarks)));
            }
            AmdgpuTransposeLoad => {
                let bits = ir.bit_width(ir.element(ir.result_type(op)));
                let elements = Transposed::ALL.into_iter().find(|it| Some(it.bits()) == bits);
                let indices = self.indices(1);
                let address = self.first_byte(self.operand(0), &indices)?;
                self.load_transposed(address, elements.expect("the verifier knows the widths"))?;
            }
            RocdlDsReadTr4B64 | RocdlDsReadTr6B96 | RocdlDsReadTr8B64 | RocdlDsReadTr16B64 => {
                let address = self.pointee(0, mlir::Type::I8)?;
                self.load_transposed(
                    address,
                    Transposed::ALL[kind as usize - RocdlDsReadTr4B64 as usize],
                )?;
            }
            RocdlPermlane16Swap | RocdlPermlane32Swap => {
                self.require_feature(Feature::PermLaneSwap, "use `amdgpu.permlane_swap`")?;
                let distance = if kind == RocdlPermlane16Swap { 16 } else { 32 };
                let swap = self.row_swap(distance, [key::FI, key::BOUND_CONTROL]);
                let words = self.b.swap_rows(swap, [0, 1].map(|i| self.scalar(self.operand(i))));
                self.define(0, &words);
            }
            _ => self.rocdl_copy(kind)?,
        }
        Ok(())
    }

    fn require_feature(&self, feature: Feature, otherwise: &str) -> Result<()> {
        let Some(chip) = self.options.chip.filter(|chip| !chip.has(feature)) else { return Ok(()) };
        let others = Chip::all().iter().filter(|other| other.has(feature));
        let names: Vec<&str> = others.map(|other| other.name).collect();
        let remedy = format!("compile it for {}, or {otherwise}", names.join(" or "));
        self.refuse(&format!("has no instruction on {}", chip.name), &remedy)
    }

    fn gather_to_lds(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let mut address = |group| {
            let indices = self.indices(group + 1);
            self.first_byte(ir.operand_group(op, group)[0], &indices)
        };
        let (from, to) = (address(0)?, address(2)?);
        let bits = ir.type_attr(op, key::TRANSFER_TYPE).and_then(|ty| ir.total_bits(ty));
        self.stage(from, to, bits.map(|bits| bits / 8), ir.has_attr(op, key::ASYNC))
    }

    fn rocdl_copy(&mut self, kind: OpKind) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (mut from, bytes, skipped) = match *ir.operands(op) {
            [descriptor, _, bytes, offset, scalar_offset, skipped, aux] => {
                let from = self.place_in_buffer([descriptor, offset, scalar_offset, aux], 1)?;
                let [bytes, skipped] = [bytes, skipped].map(|it| self.b.constant(self.scalar(it)));
                (from, bytes.map(|it| it as i64), skipped.map(|it| i64::from(it as i32)))
            }
            _ => {
                let mut from = self.pointee(0, mlir::Type::I8)?;
                let aux = ir.int_attr(op, key::AUX).unwrap_or(0) as i32;
                (from.flags.cache_bits, from.flags.volatile) = (aux as u8, aux < 0);
                (from, ir.int_attr(op, key::SIZE), ir.int_attr(op, key::OFFSET))
            }
        };
        let Some(skipped) = skipped else {
            return self.refuse("has an offset that must be a constant and is not", "make it one");
        };
        // The constant offset moves both addresses.
        let mut to = self.pointee(1, mlir::Type::I8)?;
        let moved = if from.space == Space::Global { &mut from.base } else { &mut from.offset };
        for part in [moved, &mut to.offset] {
            *part = self.b.binary_int(Add, *part, skipped);
        }
        self.stage(from, to, bytes, kind.name().contains(".async."))
    }

    fn stage(
        &mut self,
        from: Address,
        to: Address,
        bytes: Option<i64>,
        is_async: bool,
    ) -> Result<()> {
        let Some(bytes @ (1 | 2 | 4 | 12 | 16)) = bytes else {
            return self.refuse("copies a size that no chip can", "copy 1, 2, 4, 12 or 16 bytes");
        };
        if !matches!(from.space, Space::Global | Space::Buffer) {
            let cause = "copies from neither global memory nor a buffer";
            return self.refuse(cause, "load and store instead");
        }
        let target = StagingTarget::within(to.object);
        self.b.stage(self.options.chip, from, to, Staging { bytes: bytes as u8, is_async, target });
        Ok(())
    }

    fn load_transposed(&mut self, address: Address, elements: Transposed) -> Result<()> {
        self.require_feature(Feature::TransposingLoads, "load the elements one by one")?;
        let ty = self.ir.result_type(self.op);
        let element = self.element_type(ty)?;
        let bits = self.ir.bit_width(self.ir.element(ty)).unwrap_or(element.bits());
        if bits as usize * length(self.ir, ty) != 32 * elements.dwords() as usize {
            let remedy = format!("give it a vector of {} bits", 32 * elements.dwords());
            return self.refuse("has a result of the wrong size", &remedy);
        }
        let words = self.b.load_transposed(address, elements);
        self.define_from_dwords(&words)
    }

    fn row_swap(&self, distance: u8, flags: [Name; 2]) -> RowSwap {
        let [reads_inactive, fills_with_zero] =
            flags.map(|name| self.ir.int_attr(self.op, name).is_some_and(|flag| flag != 0));
        RowSwap { distance, reads_inactive, fills_with_zero }
    }

    fn permlane_swap(&mut self) -> Result<()> {
        let distance = self.ir.int_attr(self.op, key::ROW_LENGTH).unwrap_or(16) as u8;
        if u32::from(distance) >= self.b.signature.wave_size.lanes() {
            return self
                .refuse("swaps rows of 32 lanes, and a wave has only one", "swap rows of 16");
        }
        let swap = self.row_swap(distance, [key::FETCH_INACTIVE, key::DPP_BOUND_CTRL]);
        let values = self.flatten(&[self.slot(self.operand(0))]);
        let swapped = |value| self.b.of_other_row(self.options.chip, swap, value);
        let parts: Values = values.into_iter().map(swapped).collect();
        self.define(0, &parts);
        Ok(())
    }
}
