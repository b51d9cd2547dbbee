//! Raw buffers: a descriptor from a memref, and an access at a byte offset in it.

use wavelift_base::Result;
use wavelift_mlir::ops::{DESCRIPTOR_SPACE, DYNAMIC_INDEX};
use wavelift_mlir::{Attr, AttrKind, DYNAMIC, LlvmType, OpKind, Type, Value, key};

use super::Conversion;

// The fields of a memref's descriptor.
const ALIGNED: i64 = 1;
const OFFSET: i64 = 2;
const SIZES: i64 = 3;
const STRIDES: i64 = 4;

/// A memref operand.
struct Buffer {
    fields: Value,
    element: Type,
    element_bytes: i64,
    shape: Vec<i64>,
    strides: Vec<i64>,
    offset: i64,
    bounds_check: bool,
}

impl Conversion<'_> {
    /// An access whose first `data` operands are what it writes and compares with.
    pub(super) fn access(&mut self, kind: OpKind, data: usize) -> Result<()> {
        let op = self.b.old;
        if !self.chipset.has_raw_buffers() {
            return self.refuse(
                "raw buffer ops require GCN or higher",
                "set `chipset` to gfx900 or later",
            );
        }
        let mut operands = Vec::new();
        for position in 0..data {
            operands.push(self.lowered(self.b.ir.operands(op)[position])?);
        }
        let buffer = self.buffer(self.b.ir.operands(op)[data])?;
        let wanted =
            if data == 0 { self.b.ir.result_type(op) } else { self.b.ir.operand_type(op, 0) };
        let wanted = self.lowered_type(wanted)?;
        let moved = self.moved_type(kind, wanted)?;

        let element_bytes = self.constant(buffer.element_bytes, Type::I32);
        operands
            .iter_mut()
            .for_each(|value| *value = self.cast(OpKind::LlvmBitcast, *value, moved));
        let (start, bytes) = (self.start(&buffer), self.size(&buffer));
        operands.push(self.descriptor(&buffer, start, bytes, None, DESCRIPTOR_SPACE));
        let index = self.index(&buffer, data + 1);
        operands.push(self.b.binary(OpKind::LlvmMul, index, element_bytes));
        let uniform = self.b.ir.operand_group(op, data + 2).first().copied();
        let uniform = uniform.unwrap_or_else(|| self.constant(0, Type::I32));
        operands.push(self.b.binary(OpKind::LlvmMul, uniform, element_bytes));
        operands.push(self.constant(0, Type::I32));

        if self.b.ir.results(op).is_empty() {
            self.b.effect(kind, &[&operands]);
        } else {
            let result = self.b.value(kind, &[&operands], moved);
            let result = self.cast(OpKind::LlvmBitcast, result, wanted);
            self.replace(result);
        }
        Ok(())
    }

    /// The intrinsics move narrow elements as words, and compare only integers.
    fn moved_type(&mut self, kind: OpKind, wanted: Type) -> Result<Type> {
        let element = self.b.ir.element(wanted);
        let element_bits = self.b.ir.bit_width(element).unwrap_or(0);
        let &[length] = self.b.ir.shape(wanted) else {
            return Ok(if kind == OpKind::RocdlRawPtrBufferAtomicCmpswap {
                self.integer(element_bits)
            } else {
                wanted
            });
        };
        let bits = length.saturating_mul(element_bits.into());
        let is_packed_add = kind == OpKind::RocdlRawPtrBufferAtomicFadd && length == 2;
        if bits > 128 {
            let cause = format!(
                "Total width of loads or stores must be no more than 128 bits, but we call for {bits} bits"
            );
            return self.refuse(&cause, "split the vector");
        }
        Ok(match bits {
            _ if is_packed_add || element_bits >= 32 => {
                if length == 1 {
                    element
                } else {
                    wanted
                }
            }
            ..=32 => self.integer(bits as u32),
            _ if bits % 32 == 0 => self.vector(bits / 32, Type::I32),
            _ => {
                return self.refuse(
                    "Load or store of more than 32-bits that doesn't fit into words",
                    "split the vector",
                );
            }
        })
    }

    pub(super) fn fat_buffer_cast(&mut self) -> Result<()> {
        let op = self.b.old;
        let buffer = self.buffer(self.b.ir.operands(op)[0])?;
        let [bytes, swizzle] =
            [1, 2].map(|group| self.b.ir.operand_group(op, group).first().copied());
        let result = self.b.ir.result_type(op);
        let space = self.address_space(self.b.ir.memref(result).and_then(|memref| memref.space))?;
        let result = self.lowered_type(result)?;

        let bytes = bytes.unwrap_or_else(|| self.size(&buffer));
        let (start, offset) = match self.b.ir.has_attr(op, key::RESET_OFFSET) {
            true => (self.start(&buffer), self.constant(0, Type::INDEX)),
            false => (self.field(&buffer, &[ALIGNED]), self.field(&buffer, &[OFFSET])),
        };
        let lists = (!buffer.shape.is_empty())
            .then(|| [SIZES, STRIDES].map(|list| self.field(&buffer, &[list])));
        let pointer = self.descriptor(&buffer, start, bytes, swizzle, space);
        let mut fields = self.b.value(OpKind::LlvmMlirPoison, &[], result);
        for (position, value) in
            (0..).zip([pointer, pointer, offset].into_iter().chain(lists.into_iter().flatten()))
        {
            fields = self.b.with_ints(key::POSITION, &[position], Type::I64).binary(
                OpKind::LlvmInsertvalue,
                fields,
                value,
            );
        }
        self.replace(fields);
        Ok(())
    }

    fn buffer(&mut self, memref: Value) -> Result<Buffer> {
        let (ty, mut strides) = (self.b.ir.type_of(memref), Vec::new());
        let (element, offset) =
            (self.b.ir.element(ty), self.b.ir.offset_and_strides(ty, &mut strides));
        let Some((bits, offset)) = self.b.ir.bit_width(element).zip(offset) else {
            return self.refuse(
                "Can't lower non-stride-offset memrefs",
                "use a strided memref of scalars",
            );
        };
        Ok(Buffer {
            fields: self.lowered(memref)?,
            element: self.lowered_type(element)?,
            element_bytes: (bits / 8).into(),
            shape: self.b.ir.shape(ty).to_vec(),
            strides,
            offset,
            bounds_check: self.b.ir.int_attr(self.b.old, key::BOUNDS_CHECK) != Some(0),
        })
    }

    fn field(&mut self, buffer: &Buffer, position: &[i64]) -> Value {
        let ty = match (self.b.ir.llvm_type(self.b.ir.type_of(buffer.fields)), position) {
            (Some(LlvmType::Struct { fields, .. }), &[field]) => fields[field as usize],
            _ => Type::I64,
        };
        self.b.with_ints(key::POSITION, position, Type::I64).value(
            OpKind::LlvmExtractvalue,
            &[&[buffer.fields]],
            ty,
        )
    }

    /// The address of the first element.
    fn start(&mut self, buffer: &Buffer) -> Value {
        let aligned = self.field(buffer, &[ALIGNED]);
        let offset = match buffer.offset {
            0 => return aligned,
            DYNAMIC => self.field(buffer, &[OFFSET]),
            offset => self.constant(offset, Type::INDEX),
        };
        (self.b)
            .with(key::ELEM_TYPE, AttrKind::Type(buffer.element))
            .with_ints(key::RAW_CONSTANT_INDICES, &[DYNAMIC_INDEX], Type::I32)
            .binary(OpKind::LlvmGetelementptr, aligned, offset)
    }

    /// The bytes that the longest dimension spans.
    fn size(&mut self, buffer: &Buffer) -> Value {
        if let Some(bytes) = self.chipset.unchecked_buffer_size().filter(|_| !buffer.bounds_check) {
            return self.constant(bytes, Type::I64);
        }
        if !buffer.shape.contains(&DYNAMIC) && !buffer.strides.contains(&DYNAMIC) {
            let spans = buffer
                .shape
                .iter()
                .zip(&buffer.strides)
                .map(|(size, &stride)| size.wrapping_mul(stride).max(0));
            return self
                .constant(spans.max().unwrap_or(1).wrapping_mul(buffer.element_bytes), Type::I64);
        }
        let mut longest = None;
        for dimension in 0..buffer.shape.len() as i64 {
            let [size, stride] =
                [SIZES, STRIDES].map(|list| self.field(buffer, &[list, dimension]));
            let span = self.b.binary(OpKind::LlvmMul, size, stride);
            longest = Some(
                longest.map_or(span, |longest| self.b.binary(OpKind::LlvmUmax, longest, span)),
            );
        }
        let element_bytes = self.constant(buffer.element_bytes, Type::I64);
        longest
            .map_or(element_bytes, |longest| self.b.binary(OpKind::LlvmMul, longest, element_bytes))
    }

    fn descriptor(
        &mut self,
        buffer: &Buffer,
        start: Value,
        bytes: Value,
        swizzle: Option<Value>,
        space: u32,
    ) -> Value {
        const SWIZZLE_ENABLE: i64 = 1 << 14;
        let stride = match swizzle.filter(|_| self.chipset.swizzles_cache()) {
            Some(stride) => {
                let (stride, enable) = (
                    self.cast(OpKind::LlvmZext, stride, Type::I16),
                    self.constant(SWIZZLE_ENABLE, Type::I16),
                );
                self.b.with_attr(key::IS_DISJOINT, Attr::UNIT).binary(
                    OpKind::LlvmOr,
                    stride,
                    enable,
                )
            }
            None => self.constant(0, Type::I16),
        };
        let flags = self.constant(self.chipset.buffer_flags(buffer.bounds_check).into(), Type::I32);
        let ty = self.b.ir.pointer_type(space);
        self.b.value(OpKind::RocdlMakeBufferRsrc, &[&[start, stride, bytes, flags]], ty)
    }

    /// The element that the indices in `group` and `indexOffset` name.
    fn index(&mut self, buffer: &Buffer, group: usize) -> Value {
        let indices = self.b.ir.operand_group(self.b.old, group).to_vec();
        let mut sum = None;
        for (dimension, (index, &stride)) in (0..).zip(indices.into_iter().zip(&buffer.strides)) {
            let stride = match stride {
                1 => None,
                DYNAMIC => {
                    let wide = self.field(buffer, &[STRIDES, dimension]);
                    Some(self.cast(OpKind::LlvmTrunc, wide, Type::I32))
                }
                _ => Some(self.constant(stride, Type::I32)),
            };
            let term = stride.map_or(index, |stride| self.b.binary(OpKind::LlvmMul, index, stride));
            sum = Some(sum.map_or(term, |sum| self.b.binary(OpKind::LlvmAdd, sum, term)));
        }
        let sum = sum.unwrap_or_else(|| self.constant(0, Type::I32));
        match self.b.ir.int_attr(self.b.old, key::INDEX_OFFSET) {
            None | Some(0) => sum,
            Some(offset) => {
                let offset = self.constant(offset, Type::I32);
                self.b.binary(OpKind::LlvmAdd, sum, offset)
            }
        }
    }
}
