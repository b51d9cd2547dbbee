//! Random operations of `amdgpu` and `rocdl`: permutations of lanes, ids, waits and hints.

use super::generator::{Generator, Type};
use crate::scalar::Scalar::*;

impl Generator {
    /// These are defined whichever lanes are active.
    pub fn permute(&mut self, ty: Type) {
        let (old, value) = (self.value(ty), self.value(ty));
        if self.random.one_in(4) {
            let [and, or, xor] = [
                self.random.pick(&[31, 31, 24, 5]),
                self.random.pick(&[0, 0, 3]),
                self.random.below(32),
            ];
            self.define(
                ty,
                false,
                format!("amdgpu.swizzle_bitmode {value} {and} {or} {xor} : {ty}"),
            );
            return;
        }
        let permutation = match self.word(
            "quad_perm row_shl row_shr row_ror wave_shl wave_shr wave_ror wave_rol row_mirror row_half_mirror row_bcast_15 row_bcast_31",
        ) {
            "quad_perm" => format!("quad_perm({:?})", [(); 4].map(|()| self.random.below(4))),
            name @ ("row_shl" | "row_shr" | "row_ror") => format!("{name}({} : i32)", 1 + self.random.below(15)),
            name => name.into(),
        };
        let [rows, banks] = [(); 2].map(|()| self.random.below(32).min(15));
        let options = format!(
            "row_mask = {rows} : i32, bank_mask = {banks} : i32, bound_ctrl = {}",
            self.random.one_in(2)
        );
        self.define(
            ty,
            false,
            format!("amdgpu.dpp {old} {value} {permutation} {{{options}}} : {ty}"),
        );
    }

    pub fn rocdl_value(&mut self) {
        let (a, b) = (self.value(I32.into()), self.value(I32.into()));
        let (ty, is_uniform, operation) = match self.random.below(7) {
            6 => {
                let table = [(); 2].map(|()| self.uniform_value(I32.into()));
                let operands = format!("{a}, {b}, {}, {}", table[0], table[1]);
                (
                    I32,
                    false,
                    format!("permlanex16 {operands}, false, {} : i32, i32", self.random.one_in(2)),
                )
            }
            0 => (I32, false, format!("mbcnt.{} {a}, {b} : (i32, i32) -> i32", self.word("lo hi"))),
            1 => (I64, false, format!("ballot {} : i64", self.value(I1.into()))),
            2 => (I32, false, format!("readfirstlane {a} : i32")),
            3 if self.is_converged => {
                let lane = self.random.below((self.block - 1) % 32 + 1);
                let lane = self.constant(I32.into(), lane as u64);
                (I32, false, format!("readlane {a}, {lane} : (i32, i32) -> i32"))
            }
            4 if self.random.one_in(4) => (I32, true, "wavefrontsize : i32".into()),
            _ => {
                let (name, axis) = (
                    self.word("workitem.id workgroup.id workgroup.dim grid.dim"),
                    self.word("x y z"),
                );
                let ty = self.random.pick(&[I32, I64]);
                (ty, name != "workitem.id", format!("{name}.{axis} : {ty}"))
            }
        };
        self.define(ty.into(), is_uniform, format!("rocdl.{operation}"));
    }

    /// An operation that changes no result.
    pub fn hint(&mut self) {
        let hint = self.random.pick(&[
            "amdgpu.sched_barrier allow = <none>",
            "amdgpu.sched_barrier allow = <valu|all_ds>",
            "amdgpu.memory_counter_wait load(2)",
            "amdgpu.memory_counter_wait ds(1) store(0)",
            "rocdl.sched.barrier 0",
            "rocdl.sched.group.barrier 8, 1, 0",
            "rocdl.iglp.opt 0",
            "rocdl.s.setprio 2",
            "rocdl.s.waitcnt 0",
            "rocdl.s.wait.loadcnt 0",
            "rocdl.s.wait.storecnt 1",
        ]);
        self.line(hint.into());
    }

    /// A barrier that orders workgroup memory.
    pub fn lds_barrier(&mut self) -> &'static str {
        self.random.pick(&[
            "gpu.barrier",
            "amdgpu.lds_barrier",
            "amdgpu.lds_barrier",
            "rocdl.barrier",
            "amdgpu.memory_counter_wait ds(0)  rocdl.s.barrier",
            "rocdl.s.wait.dscnt 0  rocdl.s.barrier.signal id = -1  rocdl.s.barrier.wait id = -1",
        ])
    }
}
