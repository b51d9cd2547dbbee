//! Random accesses. Threads share memory only across barriers, or by atomics whose order does not show.

use super::generator::{Generator, INPUTS, OWN, Type, Value};
use crate::scalar::Scalar::*;

impl Generator {
    pub fn shared_type(&self) -> String {
        format!("{}x{OWN}x{}, {}", self.block, self.stored, self.workgroup_space)
    }

    pub fn own_type(&self) -> String {
        format!("{}x{OWN}x{}", self.threads(), self.stored)
    }

    pub fn private_type(&self) -> String {
        format!("{OWN}x{}, 5", self.stored)
    }

    /// An `index` below `end`, and whether it is uniform.
    pub fn index_below(&mut self, end: usize) -> (String, bool) {
        if self.random.one_in(3) {
            let constant = self.random.below(end);
            return (self.constant(Index.into(), constant as u64), true);
        }
        let (value, slack) = (self.value(Index.into()), self.random.below(end.min(5)));
        let modulus = if self.random.one_in(2) { 1 << (end - slack).ilog2() } else { end - slack };
        (
            self.step(format!(
                "affine.apply affine_map<(d) -> (d mod {modulus} + {slack})>({value})"
            )),
            value.is_uniform,
        )
    }

    pub fn load(&self, place: &str, memref: &str, ty: Type) -> String {
        match ty.length {
            0 => format!("memref.load {place} : memref<{memref}>"),
            _ => format!("vector.load {place} : memref<{memref}>, {ty}"),
        }
    }

    pub fn store(&mut self, value: &str, place: &str, memref: &str, ty: Type) {
        self.line(match ty.length {
            0 => format!("memref.store {value}, {place} : memref<{memref}>"),
            _ => format!("vector.store {value}, {place} : memref<{memref}>, {ty}"),
        });
    }

    /// A place for a `ty` that only this thread uses, and the type of its memref.
    fn own_place(&mut self, ty: Type) -> (String, String) {
        let (at, _) = self.index_below(OWN + 1 - ty.length.max(1));
        match self.random.below(4) {
            3 => {
                let row = self.row();
                (format!("{}[{at}]", row.name), self.row_type(&row.space))
            }
            0 => (format!("%own[%gid, {at}]"), self.own_type()),
            1 => (format!("%shared[%tid, {at}]"), self.shared_type()),
            _ => (format!("%private[{at}]"), self.private_type()),
        }
    }

    pub fn memory(&mut self) {
        let stored: Vec<Type> =
            self.types.iter().copied().filter(|ty| ty.scalar == self.stored).collect();
        let own = self.random.pick(&stored);
        match self.random.below(22) {
            21 => self.access_neighbours(),
            18 => self.private_array(),
            19 | 20 => self.access_again(own),
            14 | 15 => self.access_row(own),
            16 if self.random.one_in(3) => self.look_up(),
            17 => self.access_past_end(own),
            0 | 1 => {
                let ty = self.any_type();
                let (at, is_uniform) = self.index_below(INPUTS + 1 - ty.length.max(1));
                let load = self.load(
                    &format!("%in_{}[{at}]", ty.scalar),
                    &format!("{INPUTS}x{}", ty.scalar),
                    ty,
                );
                self.define(ty, is_uniform, load);
            }
            2 | 3 => {
                let (place, memref) = self.own_place(own);
                self.define(own, false, self.load(&place, &memref, own));
            }
            4 | 5 => {
                let (value, (place, memref)) = (self.value(own), self.own_place(own));
                self.store(&value.name, &place, &memref, own);
            }
            6 if self.stored != Index => {
                let ty = Type::from(self.stored);
                let (value, (place, memref)) = (self.value(ty), self.own_place(ty));
                self.atomic(&value, &place, &memref);
            }
            7 => {
                let (cell, value) = (self.random.below(16), self.value(I32.into()));
                let (kind, at) = (
                    ["addi", "xori", "maxs", "ori"][cell % 4],
                    self.constant(Index.into(), cell as u64),
                );
                self.line(format!(
                    "memref.atomic_rmw {kind} {value}, %totals[{at}] : (i32, memref<16xi32>) -> i32"
                ));
            }
            8 => {
                let (scalar, index) = (self.any_type().scalar, self.value(I32.into()));
                let mask = self.random.pick(&[127, 0xc000_003f, 0xffff_ffff]);
                let mask = self.constant(I32.into(), mask);
                let at = self.step(format!("arith.andi {index}, {mask} : i32"));
                let offset = self.random.pick(&[0, 0, 3, -2, 60]);
                let load = format!(
                    "amdgpu.raw_buffer_load {{indexOffset = {offset} : i32}} %in_{scalar}[{at}] : memref<{INPUTS}x{scalar}>, i32 -> {scalar}"
                );
                self.define(scalar.into(), index.is_uniform, load);
            }
            9 if self.stored != Index => self.update(),
            10 => self.write_buffer(),
            11 if self.is_converged => {
                // With a uniform address, a scalar load is tempting, and would miss the other's store.
                let ((thread, _), (at, _)) =
                    (self.index_below(self.block), self.index_below(OWN + 1 - own.length.max(1)));
                let row = self.step(format!(
                    "affine.apply affine_map<(b, t) -> (b * {} + t)>(%bid, {thread})",
                    self.block
                ));
                let (value, load) = (
                    self.fresh(own, false),
                    self.load(&format!("%own[{row}, {at}]"), &self.own_type(), own),
                );
                self.line(format!("gpu.barrier  {value} = {load}  gpu.barrier"));
                self.scope.push(value);
            }
            12 if own.length > 0 => {
                let mask = self.value(Type { scalar: I1, ..own });
                let (value, (place, memref)) = (self.value(own), self.own_place(own));
                let operands =
                    format!("{place}, {mask}, {value} : memref<{memref}>, {}, {own}", mask.ty);
                if self.random.one_in(2) {
                    return self.line(format!("vector.maskedstore {operands}"));
                }
                self.define(own, false, format!("vector.maskedload {operands} into {own}"));
            }
            _ if self.is_converged => {
                let ((thread, _), (at, _)) =
                    (self.index_below(self.block), self.index_below(OWN + 1 - own.length.max(1)));
                let (value, load) = (
                    self.fresh(own, false),
                    self.load(&format!("%shared[{thread}, {at}]"), &self.shared_type(), own),
                );
                let barrier = self.lds_barrier();
                self.line(format!("{barrier}  {value} = {load}  {barrier}"));
                self.scope.push(value);
            }
            _ => self.arithmetic(),
        }
    }

    /// Stores to some elements that lie together, or loads from them, one by one in any order.
    fn access_neighbours(&mut self) {
        let (ty, count) = (Type::from(self.stored), self.random.pick(&[2, 4, 5, OWN]));
        let (row, memref) = match self.random.one_in(2) {
            true => ("%own[%gid", self.own_type()),
            false => ("%shared[%tid", self.shared_type()),
        };
        let (first, turn) = (self.random.below(OWN + 1 - count), self.random.below(count));
        let (step, stores) = (self.random.pick(&[1, 1, 2, 3]), !self.random.one_in(3));
        for i in 0..count {
            let at = self.constant(Index.into(), (first + (turn + i * step) % count) as u64);
            let place = format!("{row}, {at}]");
            if stores {
                let value = self.value(ty);
                self.store(&value.name, &place, &memref, ty);
            } else {
                self.define(ty, false, self.load(&place, &memref, ty));
            }
        }
    }

    /// Accesses a place, and loads from it again after other statements, in a loop or not.
    fn access_again(&mut self, ty: Type) {
        let (value, (place, memref)) = (self.value(ty), self.own_place(ty));
        let load = self.load(&place, &memref, ty);
        match self.random.one_in(2) {
            true => self.store(&value.name, &place, &memref, ty),
            false => drop(self.define(ty, false, load.clone())),
        }
        if self.depth >= 5 || self.random.one_in(2) {
            let count = self.random.below(6);
            self.statements(count);
            self.define(ty, false, load);
            return;
        }
        let ((end, _), one) = (self.index_below(3), self.constant(Index.into(), 1));
        let (last, [index, before]) = (self.fresh(ty, false), [(); 2].map(|()| self.temporary()));
        self.line(format!(
            "{last} = scf.for {index} = %c0 to {end} step {one} iter_args({before} = {value}) -> ({ty}) {{"
        ));
        let was_converged = std::mem::take(&mut self.is_converged);
        self.depth += 1;
        let loaded = self.fresh(ty, false);
        self.line(format!("{loaded} = {load}"));
        self.block(std::slice::from_ref(&loaded), |this| {
            this.line(format!("scf.yield {loaded} : {ty} // keep"));
        });
        (self.is_converged, self.depth) = (was_converged, self.depth - 1);
        self.line("}".into());
        self.scope.push(last);
    }

    /// An atomic on a place that no other thread uses.
    pub fn atomic(&mut self, value: &Value, place: &str, memref: &str) {
        let ty = value.ty;
        let kind = self.word(match ty.scalar.is_float() {
            true => "addf mulf maximumf minimumf assign",
            false => "addi muli andi ori xori maxs mins maxu minu assign",
        });
        let atomic =
            format!("memref.atomic_rmw {kind} {value}, {place} : ({ty}, memref<{memref}>) -> {ty}");
        self.define(ty, false, atomic);
    }

    fn update(&mut self) {
        let ty = Type::from(self.stored);
        let (value, (place, memref)) = (self.value(ty), self.own_place(ty));
        let (old, new, name) = (
            self.temporary(),
            self.temporary(),
            if ty.scalar.is_float() { "subf" } else { "subi" },
        );
        let body = format!(
            "^body({old}: {ty}): {new} = arith.{name} {value}, {old} : {ty}  memref.atomic_yield {new} : {ty}"
        );
        self.define(
            ty,
            false,
            format!("memref.generic_atomic_rmw {place} : memref<{memref}> {{ {body} }}"),
        );
    }

    /// A store or an atomic on the thread's own row, which may be out of bounds.
    fn write_buffer(&mut self) {
        let ty = Type::from(self.stored);
        let (value, index, mask) =
            (self.value(ty), self.value(I32.into()), self.random.pick(&[7, 15, 0x8000_0007]));
        let mask = self.constant(I32.into(), mask);
        let at = self.step(format!("arith.andi {index}, {mask} : i32"));
        // The buffer starts where the thread's row does, so its descriptor differs between lanes.
        let row_type = format!("memref<{OWN}x{ty}, strided<[1], offset: ?>>");
        let row = self.step(format!(
            "memref.subview %own[%gid, 0] [1, {OWN}] [1, 1] : memref<{}> to {row_type}",
            self.own_type()
        ));
        let place = format!("-> {row}[{at}] : {ty} -> {row_type}, i32");
        match (ty.scalar, self.random.below(3)) {
            (I32 | I64, 0) => {
                let expected = self.value(ty);
                self.define(
                    ty,
                    false,
                    format!("amdgpu.raw_buffer_atomic_cmpswap {value}, {expected} {place}"),
                );
            }
            (I32, 1) => {
                let name = self.word("smax umin");
                self.line(format!("amdgpu.raw_buffer_atomic_{name} {value} {place}"));
            }
            (F32, 1) => self.line(format!("amdgpu.raw_buffer_atomic_fadd {value} {place}")),
            (F32 | F64, 0) => {
                // Between zeros, the sign of the maximum would be free.
                let (one, zero) = (self.constant(ty, ty.scalar.round(1.0)), self.constant(ty, 0));
                let is_zero = self.step(format!("arith.cmpf oeq, {value}, {zero} : {ty}"));
                let value = self.step(format!("arith.select {is_zero}, {one}, {value} : {ty}"));
                self.line(format!("amdgpu.raw_buffer_atomic_fmax {value} {place}"));
            }
            _ => {
                self.line(format!("amdgpu.raw_buffer_store {value} {place}"));
                if self.random.one_in(2) {
                    let load =
                        format!("amdgpu.raw_buffer_load {row}[{at}] : {row_type}, i32 -> {ty}");
                    self.define(ty, false, load);
                    let value = self.value(ty);
                    self.line(format!("amdgpu.raw_buffer_store {value} {place}"));
                }
            }
        }
    }
}
