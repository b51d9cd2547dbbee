//! Copies to LDS with their marks and alias scopes, transposing loads, swaps of rows and `s_setreg`.

use wavelift_base::Result;
use wavelift_kir::{Address, Binary, Hint, RowSwap, Space, Staging, StagingTarget};
use wavelift_kir::{Tracking, Transposed, Value};
use wavelift_llvm::{self as llvm, AddressSpace, Body, Callee, MetadataId, Op};
use wavelift_target::Feature;

use super::Intrinsic;
use super::buffers::BufferOp;
use crate::Importer;
use crate::memory::Manner;
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum StagingOp {
    Copy { from: Origin, is_async: bool },
    Mark,
    AwaitMarks,
    LoadTransposed(Transposed),
    SwapRows(u8),
    SetRegister,
}

/// How a copy names what it reads.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Pointer,
    Resource,
}

impl StagingOp {
    pub fn by_name(name: &str) -> Option<StagingOp> {
        let copy = |from| StagingOp::Copy { from, is_async: name.contains(".async.") };
        Some(match name {
            "load.to.lds" | "load.async.to.lds" | "global.load.lds" | "global.load.async.lds" => {
                copy(Origin::Pointer)
            }
            "raw.buffer.load.lds"
            | "raw.buffer.load.async.lds"
            | "raw.ptr.buffer.load.lds"
            | "raw.ptr.buffer.load.async.lds" => copy(Origin::Resource),
            "asyncmark" => StagingOp::Mark,
            "wait.asyncmark" => StagingOp::AwaitMarks,
            "ds.read.tr4.b64" => StagingOp::LoadTransposed(Transposed::B4),
            "ds.read.tr6.b96" => StagingOp::LoadTransposed(Transposed::B6),
            "ds.read.tr8.b64" => StagingOp::LoadTransposed(Transposed::B8),
            "ds.read.tr16.b64" => StagingOp::LoadTransposed(Transposed::B16),
            "permlane16.swap" => StagingOp::SwapRows(16),
            "permlane32.swap" => StagingOp::SwapRows(32),
            "s.setreg" => StagingOp::SetRegister,
            _ => return None,
        })
    }
}

impl Importer<'_> {
    /// Numbers the alias scopes that copies have. Those of a called function hold within one call,
    /// and inlining has lost the bounds of that, so then none counts.
    pub(crate) fn find_copy_scopes(&mut self) {
        let is_copy = |it| matches!(it, Some(Intrinsic::Staging(StagingOp::Copy { .. })));
        if !self.intrinsics.0.values().any(|&it| is_copy(it)) {
            return;
        }
        let copies = |body: &Body| -> Vec<MetadataId> {
            let calls = body.locals().filter(|&local| matches!(body[local].op, Op::Call(_)));
            let copies = calls.filter(|&call| match self.module.callee(body.operands(call)[0]) {
                Callee::Function(function) => is_copy(self.intrinsics.get(function)),
                _ => false,
            });
            copies.map(|copy| body[copy].metadata).collect()
        };
        let mut others = self.module.functions.values().filter(|it| !it.is_kernel());
        if others.any(|function| function.body.as_ref().is_some_and(|it| !copies(it).is_empty())) {
            return;
        }
        let mut scopes = Vec::new();
        for metadata in copies(self.body) {
            if scopes.len() < u8::BITS as usize && self.place_among(&scopes, metadata).is_none() {
                scopes.push(metadata);
            }
        }
        self.copy_scopes = scopes;
    }

    fn place_among(&self, scopes: &[MetadataId], metadata: MetadataId) -> Option<usize> {
        scopes
            .iter()
            .position(|&known| self.module.metadata[known] == self.module.metadata[metadata])
    }

    /// The scopes of the copies that the current instruction does not meet.
    pub(crate) fn passed_scopes(&self) -> u8 {
        let metadata = &self.module.metadata;
        let scopes = self.copy_scopes.iter().zip(0..);
        let passed = scopes
            .filter(|&(&copy, _)| metadata[copy].is_apart_from(&metadata[self.inst.metadata]));
        passed.map(|(_, index)| 1 << index).sum()
    }

    pub(super) fn staging_intrinsic(&mut self, op: StagingOp) -> Result<Slot> {
        self.amd_chip()?;
        match (op, self.arguments) {
            (StagingOp::Copy { from, is_async }, _) => self.copy_to_lds(from, is_async)?,
            (StagingOp::Mark, []) => self.b.hint(Hint::Track(Tracking::Mark)),
            (StagingOp::AwaitMarks, &[count]) => {
                let count = self.immediate(count)?.min(u8::MAX.into()) as u8;
                self.b.hint(Hint::Track(Tracking::AwaitMarks(count)));
            }
            (StagingOp::LoadTransposed(elements), &[pointer]) => {
                self.chip_with(Feature::TransposingLoads)?;
                let (ty, types) = (self.inst.ty, &self.module.types);
                let bits = self.scalar(ty)?.bits() as usize * self.length(ty);
                self.require(types.scalar(ty) != ty && bits == 32 * elements.dwords() as usize)?;
                let address = self.in_lds(pointer)?;
                let words = self.b.load_transposed(address, elements);
                let parts = self.parts_from_words(ty, &words)?;
                return Ok(self.new_slot(&parts));
            }
            (StagingOp::SwapRows(distance), &[a, b, inactive, zero]) => {
                self.chip_with(Feature::PermLaneSwap)?;
                let (reads_inactive, fills_with_zero) =
                    (self.immediate(inactive)? != 0, self.immediate(zero)? != 0);
                let words = [self.word(a)?, self.word(b)?];
                let swapped =
                    self.b.swap_rows(RowSwap { distance, reads_inactive, fills_with_zero }, words);
                return Ok(self.new_slot(&swapped));
            }
            (StagingOp::SetRegister, &[field, value]) => {
                let (field, value) = (self.immediate(field)? as u16, self.word(value)?);
                self.b.set_register(field, value);
            }
            _ => return self.wrong_types(),
        }
        Ok(Slot::VOID)
    }

    fn in_lds(&mut self, pointer: llvm::Value) -> Result<Address> {
        self.require(self.type_of(pointer) == self.module.types.scalar(self.type_of(pointer)))?;
        let pointer = self.pointer(pointer, 0)?;
        self.require(pointer.space() == AddressSpace::LOCAL)?;
        let mut manner = Manner::aligned(1);
        manner.flags.passes = self.passed_scopes();
        self.address(pointer, pointer.memory(), manner)
    }

    fn copy_to_lds(&mut self, origin: Origin, is_async: bool) -> Result<()> {
        const VOLATILE: u32 = 1 << 31;
        let (mut from, to, bytes, skipped) = match (origin, self.arguments) {
            (Origin::Pointer, &[from, to, bytes, skipped, policy]) => {
                let (pointer, policy) = (self.pointer(from, 0)?, self.immediate(policy)?);
                let mut address =
                    self.address(pointer, crate::analysis::Memory::Global, Manner::aligned(1))?;
                let spaces = [
                    AddressSpace::GLOBAL,
                    AddressSpace::CONSTANT,
                    AddressSpace::BUFFER_FAT_POINTER,
                ];
                self.require(spaces.contains(&pointer.space()))?;
                (address.flags.cache_bits, address.flags.volatile) =
                    (policy as u8, policy & VOLATILE != 0);
                (address, to, bytes, skipped)
            }
            (Origin::Resource, &[resource, to, bytes, offset, scalar_offset, skipped, policy]) => {
                let place = [resource, offset, scalar_offset, policy];
                (self.buffer_address(BufferOp::Load, &place, llvm::Type::I8)?, to, bytes, skipped)
            }
            _ => return self.wrong_types(),
        };
        let (bytes, skipped) = (self.immediate(bytes)?, i64::from(self.immediate(skipped)? as i32));
        let chip = match bytes {
            1 | 2 | 4 => self.chip_with(Feature::LdsCopies)?,
            12 | 16 => self.chip_with(Feature::WideLdsCopies)?,
            _ => {
                return self
                    .refuse("copies a size that no chip can", "copy 1, 2, 4, 12 or 16 bytes");
            }
        };
        // The constant offset moves both addresses.
        let mut to = self.in_lds(to)?;
        let mut advance =
            |address: &mut Value| *address = self.b.binary_int(Binary::Add, *address, skipped);
        advance(&mut to.offset);
        advance(if from.space == Space::Buffer { &mut from.offset } else { &mut from.base });

        let index = self.place_among(&self.copy_scopes, self.inst.metadata);
        let scope = index.map_or(0, |index| 1 << index);
        let target = StagingTarget { scope, ..StagingTarget::within(to.object) };
        self.b.stage(Some(chip), from, to, Staging { bytes: bytes as u8, is_async, target });
        Ok(())
    }
}
