//! The bytes of promoted objects, cut into cells that each become one value.
//!
//! A dword is cut as finely as any access cuts it, so an access always covers whole cells of one
//! width. Eight bytes that are only accessed together stay one cell. A cell has the type that it is
//! first accessed with, so an array of one type needs no conversion.

use std::ops::Range;

use crate::build::{Builder, Values};
use crate::ir::{Type, Value};

/// The largest object that is promoted. It would fill the vector registers of any chip.
pub(super) const MAX_PROMOTED_BYTES: u64 = 1024;

/// How the bytes of all promoted objects, one after another, are accessed.
#[derive(Default)]
pub(super) struct Cells {
    /// For each dword, the bytes in each of its cells.
    widths: Vec<u8>,
    /// For each byte, the type of the first access that starts there.
    types: Vec<Option<Type>>,
}

impl Cells {
    /// Makes room for an object, and gives its first byte.
    pub fn add_object(&mut self, bytes: usize) -> usize {
        let start = self.types.len();
        self.types.resize(start + bytes.next_multiple_of(8), None);
        self.widths.resize(self.types.len() / 4, 8);
        start
    }

    /// The size of a table with one entry for each cell, which is known by its first byte.
    pub fn bytes(&self) -> usize {
        self.types.len()
    }

    /// Cuts the cells so that a `ty` can be accessed at this byte.
    pub fn cut(&mut self, at: usize, ty: Type) {
        let size = ty.bytes() as usize;
        self.types[at].get_or_insert(ty);
        let width = [size, size.min(4)].into_iter().find(|&it| at.is_multiple_of(it)).unwrap_or(1);
        for dword in at / 4..(at + size).div_ceil(4) {
            self.widths[dword] = self.widths[dword].min(width as u8);
            self.widths[dword ^ 1] = self.widths[dword ^ 1].min(width.max(4) as u8);
        }
    }

    /// The cells that cover these bytes of an access.
    pub fn covering(&self, bytes: Range<usize>) -> impl Iterator<Item = usize> {
        bytes.filter(|&at| at.is_multiple_of(self.width(at)))
    }

    pub fn ty(&self, cell: usize) -> Type {
        match (self.types[cell], self.width(cell)) {
            (Some(ty), width) if ty.bytes() as usize == width => ty,
            (_, 1) => Type::I8,
            (_, 2) => Type::I16,
            (_, 4) => Type::I32,
            _ => Type::I64,
        }
    }

    fn width(&self, at: usize) -> usize {
        self.widths[at / 4].into()
    }
}

/// What each cell holds at the point that is being built.
pub(super) struct Contents {
    cells: Cells,
    values: Vec<Option<Value>>,
}

impl Contents {
    pub fn new(cells: Cells) -> Contents {
        Contents { values: vec![None; cells.bytes()], cells }
    }

    /// What a cell holds. One that was never written may hold anything, and holds 0.
    pub fn get(&self, b: &mut Builder, cell: usize) -> Value {
        self.values[cell].unwrap_or_else(|| b.bits(self.cells.ty(cell), 0))
    }

    pub fn set(&mut self, cell: usize, value: Value) {
        self.values[cell] = Some(value);
    }

    /// The `ty` at a byte that the cells were cut for.
    pub fn read(&self, b: &mut Builder, at: usize, ty: Type) -> Value {
        let size = ty.bytes() as usize;
        let bits = if self.cells.width(at) == size {
            self.get(b, at)
        } else if size == 8 {
            let [low, high] = [at, at + 4].map(|at| self.read(b, at, Type::I32));
            b.pair(low, high)
        } else {
            let field = |cell| {
                let value = self.get(b, cell);
                b.bitcast(value, self.cells.ty(at))
            };
            let fields: Values = self.cells.covering(at..at + size).map(field).collect();
            let word = b.word_of(&fields);
            b.truncate(word, ty.as_integer())
        };
        b.bitcast(bits, ty)
    }

    pub fn write(&mut self, b: &mut Builder, at: usize, value: Value) {
        let (ty, width) = (b.ty(value), self.cells.width(at));
        let size = ty.bytes() as usize;
        if width == size {
            return self.set(at, b.bitcast(value, self.cells.ty(at)));
        }
        let bits = b.bitcast(value, ty.as_integer());
        if size == 8 {
            let (low, high) = (b.low(bits), b.high(bits));
            self.write(b, at, low);
            return self.write(b, at + 4, high);
        }
        let word = b.zero_extend(bits, Type::I32);
        for (i, cell) in (at..at + size).step_by(width).enumerate() {
            self.set(cell, b.field(word, self.cells.ty(cell), i));
        }
    }
}
