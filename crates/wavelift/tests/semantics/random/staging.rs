//! Random copies to workgroup memory with other statements among their waits, transposing loads, and
//! swaps of rows.

use wavelift_target::Feature;

use super::generator::{Generator, INPUTS};
use crate::scalar::Scalar::*;

/// How many tiles of workgroup memory a program may have for these.
const MOST_TILES: usize = 6;

/// A copy that has been started, and how its dwords lie.
struct Tile {
    name: String,
    ty: String,
    dwords: usize,
    pitch: usize,
}

impl Generator {
    pub fn staging(&mut self) {
        let lanes = self.chip.wave_size.lanes() as usize;
        let has_room = self.definitions.matches("@tile").count() < MOST_TILES;
        let has_whole_waves = self.block.is_multiple_of(lanes);
        match self.random.below(4) {
            _ if !self.is_converged || !self.is_for_amd => self.hint(),
            0 if has_whole_waves => {
                let (ty, rows) =
                    (self.random.pick(&[I32, I64]), self.random.pick(&[16, lanes / 2]));
                let value = self.value(ty.into());
                self.define(
                    ty.into(),
                    false,
                    format!("amdgpu.permlane_swap {value} {rows} : {ty}"),
                );
            }
            1 if has_whole_waves && has_room && self.chip.has(Feature::TransposingLoads) => {
                self.transpose_load()
            }
            _ if has_room => self.pipeline(),
            _ => self.hint(),
        }
    }

    fn tile(&mut self, shape: String) -> (String, String) {
        let (symbol, ty) = (self.temporary().replace('%', "@tile"), format!("memref<{shape}, 3>"));
        self.definitions += &format!("memref.global \"private\" {symbol} : {ty}\n");
        (self.step(format!("memref.get_global {symbol} : {ty}")), ty)
    }

    /// Two copies are in flight. One is awaited and read, and later the other.
    fn pipeline(&mut self) {
        let manner = self.random.below(3);
        let mark = if manner == 0 { "rocdl.asyncmark" } else { "" };
        let tiles = [(); 2].map(|()| self.start_copy(manner == 0, mark));
        for (left, Tile { name, ty, dwords, pitch }) in [1, 0].into_iter().zip(tiles) {
            let between = self.random.below(4);
            self.statements(between);
            let wait = match manner {
                0 => format!(
                    "rocdl.wait.asyncmark {left}  amdgpu.memory_counter_wait ds(0)  rocdl.s.barrier"
                ),
                1 => format!("amdgpu.memory_counter_wait load({left}) ds(0)  rocdl.s.barrier"),
                _ => "amdgpu.lds_barrier".into(),
            };
            let ((thread, _), (dword, _)) =
                (self.index_below(self.block), self.index_below(dwords));
            let at = self.step(format!(
                "affine.apply affine_map<(t, d) -> (t * {pitch} + d)>({thread}, {dword})"
            ));
            let value = self.fresh(I32.into(), false);
            self.line(format!(
                "{wait}  {value} = memref.load {name}[{at}] : {ty}  amdgpu.lds_barrier"
            ));
            self.scope.push(value);
        }
    }

    fn start_copy(&mut self, is_async: bool, mark: &str) -> Tile {
        let kinds = [("i8", 1), ("i16", 1), ("f32", 1), ("vector<3xi32>", 3), ("vector<8xf16>", 4)];
        let (moved, dwords) = self.random.pick(&kinds);
        let (pitch, lanes) = (if dwords == 1 { 1 } else { 4 }, self.chip.wave_size.lanes());
        let (name, ty) = self.tile(format!("{}xi32", self.block * pitch));
        let (mut from, mut from_type) = ("%in_i32".to_owned(), format!("memref<{INPUTS}xi32>"));
        let mut end = INPUTS + 1 - dwords;
        if self.random.one_in(2) {
            let buffer = format!("memref<{INPUTS}xi32, #amdgpu.address_space<fat_raw_buffer>>");
            from =
                self.step(format!("amdgpu.fat_raw_buffer_cast {from} : {from_type} to {buffer}"));
            (from_type, end) = (buffer, INPUTS + 8);
        }
        let (index, _) = self.index_below(end);
        let first = self.step(format!(
            "affine.apply affine_map<(t) -> ((t floordiv {lanes}) * {lanes} * {pitch})>(%tid)"
        ));
        let word = if is_async { "async" } else { "" };
        self.line(format!(
            "amdgpu.gather_to_lds {word} {from}[{index}], {name}[{first}] : {moved}, {from_type}, {ty}  {mark}"
        ));
        Tile { name, ty, dwords, pitch }
    }

    fn transpose_load(&mut self) {
        let (count, element) = self.random.pick(&[(4, I16), (8, I8)]);
        let (tile, ty) = self.tile(format!("{}x{count}x{element}", self.block));
        let (value, row) = (self.value(I64.into()), format!("vector<{count}x{element}>"));
        let alone = self.step(format!("vector.broadcast {value} : i64 to vector<1xi64>"));
        let own = self.step(format!("vector.bitcast {alone} : vector<1xi64> to {row}"));
        self.text +=
            &format!("vector.store {own}, {tile}[%tid, %c0] : {ty}, {row}  amdgpu.lds_barrier  ");
        let (thread, _) = self.index_below(self.block);
        let column =
            self.step(format!("amdgpu.transpose_load {tile}[{thread}, %c0] : {ty} -> {row}"));
        self.text += "amdgpu.lds_barrier  ";
        let bits = self.step(format!("vector.bitcast {column} : {row} to vector<1xi64>"));
        self.define(
            I64.into(),
            false,
            format!("vector.extract {bits}[0] : i64 from vector<1xi64>"),
        );
    }
}
