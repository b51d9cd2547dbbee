//! Loads, stores, fences and barriers.

use std::sync::Arc;

use wavelift_target::{Data, Scope, Space};

use super::buffer::Granularity;
use super::{Address, Builder, Values};
use crate::ir::{
    Access, Assembly, Binary, Clock, Fence, Fenced, Hint, Op, Order, Segment, Type, Value,
};

/// The widest access that any chip has.
const MAX_ACCESS_BYTES: usize = 16;

impl Address {
    pub(crate) fn access(self, scope: Scope) -> Access {
        let Address { space, displacement, object, flags, .. } = self;
        let align = self.align.min(MAX_ACCESS_BYTES as u32) as u8;
        Access { space, scope, align, displacement, object, flags }
    }

    /// Whether a word can be accessed here at once.
    fn takes_words(self) -> bool {
        self.align >= 4 || matches!(self.space, Space::Global | Space::Buffer | Space::Constant)
    }

    /// The integers in which a `ty` must be moved here, unless it can be moved at once.
    fn pieces_of(self, ty: Type) -> Option<Type> {
        let piece = if self.align == 1 { Type::I8 } else { Type::I16 };
        (!self.takes_words() && piece.bytes() < ty.bytes()).then_some(piece)
    }
}

/// Whether so many bytes of a type have a word with several elements.
fn has_narrow_words(ty: Type, bytes: u32) -> bool {
    bytes >= 4 && (ty.is_packed() || ty.bytes() < 4)
}

impl Builder {
    /// Reads one value of any type. An `I1` takes a byte.
    pub fn load(&mut self, address: Address, ty: Type) -> Value {
        self.load_many(address, ty, 1)[0]
    }

    /// Reads consecutive values, with as few accesses as their alignment allows.
    pub fn load_many(&mut self, address: Address, ty: Type, count: usize) -> Values {
        if ty == Type::I1 {
            let bytes = self.load_many(address, Type::I8, count);
            return bytes.into_iter().map(|byte| self.truncate(byte, ty)).collect();
        }
        let bytes = count as u32 * ty.bytes();
        let address = self.without_needless_check(address, bytes);
        if !has_narrow_words(ty, bytes) || !self.may_straddle_end(address) {
            return self.load_widely(address, ty, count);
        }
        self.minding_end(address, bytes, |this, granularity| {
            if granularity == Granularity::Words {
                return this.load_widely(address, ty, count);
            }
            let element = ty.half().filter(|_| ty.is_packed()).unwrap_or(ty);
            let places = (0..bytes).step_by(element.bytes() as usize);
            let elements: Values =
                places.map(|at| this.load(address.advanced(at), element)).collect();
            match ty.is_packed() {
                true => elements.chunks(2).map(|halves| this.pair(halves[0], halves[1])).collect(),
                false => elements,
            }
        })
    }

    fn load_widely(&mut self, address: Address, ty: Type, count: usize) -> Values {
        if let Some(values) = self.known_contents(address, ty, count) {
            return values;
        }
        if let Some(half) = ty.half().filter(|_| ty.is_packed() && !address.takes_words()) {
            let halves = self.load_many(address, half, 2 * count);
            return halves.chunks(2).map(|halves| self.pair(halves[0], halves[1])).collect();
        }
        if let Some(piece) = address.pieces_of(ty) {
            let each = (ty.bytes() / piece.bytes()) as usize;
            let pieces = self.load_many(address, piece, each * count);
            return pieces.chunks(each).map(|pieces| self.joined(pieces, ty)).collect();
        }
        let size = ty.bytes() as usize;
        let mut values = Values::new();
        if size < 4 && count * size >= 4 && address.takes_words() {
            for word in self.load_many(address, Type::I32, count * size / 4) {
                values.extend((0..4 / size).map(|i| self.field(word, ty, i)));
            }
        }
        while values.len() < count {
            let at_once =
                if size < 4 { 1 } else { (count - values.len()).min(MAX_ACCESS_BYTES / size) };
            let address = address.advanced((values.len() * size) as u32);
            let load = self.load_exactly(address, Scope::Thread, ty, at_once);
            values.extend((0..at_once).map(|i| load.result(i)));
        }
        values
    }

    /// The `ty` with the bits of these integers, the first lowest.
    pub fn joined(&mut self, pieces: &[Value], ty: Type) -> Value {
        let mut bits = self.bits(ty.as_integer(), 0);
        for (&piece, i) in pieces.iter().zip(0..) {
            let wide = self.zero_extend(piece, ty.as_integer());
            let placed = self.binary_int(Binary::Shl, wide, (i * self.ty(piece).bits()).into());
            bits = self.binary(Binary::Or, bits, placed);
        }
        self.bitcast(bits, ty)
    }

    /// The bits of `value` as narrower integers, the lowest first.
    pub fn split(&mut self, value: Value, piece: Type) -> Values {
        let ty = self.ty(value);
        let bits = self.bitcast(value, ty.as_integer());
        let at = |start: u32| {
            let shifted = self.binary_int(Binary::LShr, bits, start.into());
            self.truncate(shifted, piece)
        };
        (0..ty.bits()).step_by(piece.bits() as usize).map(at).collect()
    }

    /// What lies at a fixed place in constant memory.
    pub(crate) fn known_contents(
        &mut self,
        address: Address,
        ty: Type,
        count: usize,
    ) -> Option<Values> {
        if address.space != Space::Constant || !self.optimises() {
            return None;
        }
        let start =
            self.constant(address.offset)?.checked_add_signed(address.displacement.into())?;
        let size = ty.bytes() as usize;
        let bytes = self.signature.constants.get(start as usize..)?.get(..count * size)?.to_vec();
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(bytes.chunks(size).map(|bytes| self.bits(ty, bits(bytes))).collect())
    }

    /// One `Load` instruction, whose results are the values. With a scope it is a relaxed atomic load.
    pub fn load_exactly(
        &mut self,
        address: Address,
        scope: Scope,
        ty: Type,
        count: usize,
    ) -> Value {
        let load = self.append(
            Op::Load(address.access(scope)),
            Type::Void,
            &[address.base, address.offset],
        );
        self.unknown_results(load, std::iter::repeat_n(ty, count));
        load
    }

    /// Writes consecutive values of one type, with as few accesses as their alignment allows.
    pub fn store(&mut self, address: Address, values: &[Value]) {
        let Some(ty) = values.first().map(|&value| self.ty(value)) else { return };
        if ty == Type::I1 {
            let bytes: Values =
                values.iter().map(|&value| self.zero_extend(value, Type::I8)).collect();
            return self.store(address, &bytes);
        }
        let bytes = values.len() as u32 * ty.bytes();
        let address = self.without_needless_check(address, bytes);
        if !has_narrow_words(ty, bytes) || !self.may_straddle_end(address) {
            return self.store_widely(address, ty, values);
        }
        self.minding_end(address, bytes, |this, granularity| {
            if granularity == Granularity::Words {
                this.store_widely(address, ty, values);
                return Values::new();
            }
            let elements: Values = match ty.is_packed() {
                true => values.iter().flat_map(|&pair| [this.low(pair), this.high(pair)]).collect(),
                false => values.into(),
            };
            for (i, element) in (0..).zip(elements) {
                this.store(address.advanced(i * this.ty(element).bytes()), &[element]);
            }
            Values::new()
        });
    }

    fn store_widely(&mut self, address: Address, ty: Type, values: &[Value]) {
        if ty.is_packed() && !address.takes_words() {
            let halves: Values =
                values.iter().flat_map(|&pair| [self.low(pair), self.high(pair)]).collect();
            return self.store(address, &halves);
        }
        if let Some(piece) = address.pieces_of(ty) {
            let pieces: Values =
                values.iter().flat_map(|&value| self.split(value, piece)).collect();
            return self.store(address, &pieces);
        }
        let size = ty.bytes() as usize;
        let mut done = 0;
        if size < 4 && values.len() * size >= 4 && address.takes_words() {
            let words: Values =
                values.chunks_exact(4 / size).map(|fields| self.word_of(fields)).collect();
            self.store(address, &words);
            done = words.len() * 4 / size;
        }
        for part in values[done..].chunks(if size < 4 { 1 } else { MAX_ACCESS_BYTES / size }) {
            self.store_exactly(address.advanced((done * size) as u32), Scope::Thread, part);
            done += part.len();
        }
    }

    /// One `Store` instruction. With a scope it is a relaxed atomic store.
    pub fn store_exactly(&mut self, address: Address, scope: Scope, values: &[Value]) {
        let args: Values = [address.base, address.offset].iter().chain(values).copied().collect();
        self.append(Op::Store(address.access(scope)), Type::Void, &args);
    }

    /// Orders accesses to `memory` for the threads of `scope`. A stronger fence is a release and then
    /// an acquire. A sequentially consistent access has a release before it, even if it is a load.
    pub fn fence(&mut self, order: Order, scope: Scope, memory: Fenced) {
        if scope != Scope::Thread {
            self.append(Op::Fence(Fence { order, scope, memory }), Type::Void, &[]);
        }
    }

    /// Waits for the whole workgroup, whose earlier accesses to `memory` are then visible.
    pub fn barrier(&mut self, memory: Fenced) {
        self.fence(Order::Release, Scope::Workgroup, memory);
        self.execution_barrier();
        self.fence(Order::Acquire, Scope::Workgroup, memory);
    }

    /// Aborts the launch if `condition` holds for any thread here.
    pub fn trap_if(&mut self, condition: Value) {
        if self.constant(condition) != Some(0) {
            self.append(Op::Trap, Type::Void, &[condition]);
        }
    }

    /// Waits for the whole workgroup, and orders no access.
    pub fn execution_barrier(&mut self) {
        self.append(Op::Barrier, Type::Void, &[]);
    }

    /// Tells an AMD chip how to run the wave.
    pub fn hint(&mut self, hint: Hint) {
        self.append(Op::Hint(hint), Type::Void, &[]);
    }

    /// Runs inline assembly, and gives the dwords of its outputs.
    pub fn assembly(&mut self, piece: Assembly, has_effects: bool, inputs: &[Value]) -> Values {
        let (index, outputs) = (self.signature.assembly.len() as u32, piece.outputs.len());
        self.kernel.signature.assembly.push(piece);
        let (op, types) =
            (Op::Assembly { index, has_effects }, std::iter::repeat_n(Type::I32, outputs));
        let owner = self.verbatim(op, Type::Void, inputs, types);
        self.results(owner).collect()
    }

    /// The address of the writable globals of the kernel's module, which are these.
    pub fn data(&mut self, data: &Arc<Data>) -> Value {
        self.kernel.signature.data.get_or_insert_with(|| data.clone());
        self.segment(Segment::Data)
    }

    /// What a counter shows now, as an `I64`.
    pub fn clock(&mut self, clock: Clock) -> Value {
        self.append(Op::Clock(clock), Type::I64, &[])
    }
}
