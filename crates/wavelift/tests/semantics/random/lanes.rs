//! Random operations across the lanes of a wave, and across a block.

use super::generator::{Generator, Value};
use crate::scalar::Scalar::*;

impl Generator {
    pub fn across_lanes(&mut self) {
        let ty = self.any_type();
        let (value, kind) = (self.value(ty), self.reduction_kind(ty.scalar));
        let all_are_active = self.is_converged && self.block.is_multiple_of(64);
        let operation = match self.random.below(11) {
            0 if all_are_active && self.is_for_amd => return self.matrix_products(),
            8 => return self.rocdl_value(),
            _ if ty.scalar == Index => {
                format!("gpu.subgroup_broadcast {value}, first_active_lane : {ty}")
            }
            // MLIR has `amdgpu.dpp` only for scalars.
            9 | 10 if ty.length == 0 => return self.permute(ty),
            1 | 2 => {
                let cluster = self.random.pick(&[
                    "",
                    "",
                    "cluster(size = 4)",
                    "cluster(size = 8, stride = 2)",
                ]);
                format!("gpu.subgroup_reduce {kind} {value} {cluster} : ({ty}) -> {ty}")
            }
            3 if self.is_converged && ty.length == 0 => self.all_reduce(&value, kind),
            4 | 5 if all_are_active => self.shuffle(&value),
            6 if all_are_active => {
                let lane = self.random.below(32) as u64;
                let lane = self.constant(I32.into(), lane);
                format!("gpu.subgroup_broadcast {value}, specific_lane {lane} : {ty}")
            }
            _ => format!("gpu.subgroup_broadcast {value}, first_active_lane : {ty}"),
        };
        self.define(ty, false, operation);
    }

    fn all_reduce(&mut self, value: &Value, kind: &str) -> String {
        let ty = value.ty;
        if self.random.one_in(2) {
            return format!("gpu.all_reduce {kind} {value} {{}} : ({ty}) -> {ty}");
        }
        let [a, b, both] = [(); 3].map(|()| self.temporary());
        let name = if ty.scalar.is_float() { "maximumf" } else { "addi" };
        let body = format!("{both} = arith.{name} {a}, {b} : {ty}  gpu.yield {both} : {ty}");
        format!("gpu.all_reduce {value} {{ ^body({a}: {ty}, {b}: {ty}): {body} }} : ({ty}) -> {ty}")
    }

    /// Another lane's value where that is valid, and the lane's own elsewhere.
    fn shuffle(&mut self, value: &Value) -> String {
        let ([theirs, valid], ty) = ([(); 2].map(|()| self.temporary()), value.ty);
        let operation = if self.random.one_in(4) {
            let width = self.random.pick(&[2, 8, 16, 32]);
            format!("gpu.rotate {value}, {}, {width} : {ty}", self.random.below(width))
        } else {
            let (offset, _) = self.index_below(32);
            let offset = self.step(format!("arith.index_cast {offset} : index to i32"));
            let size = self.step("gpu.subgroup_size : index".into());
            let width = self.step(format!("arith.index_cast {size} : index to i32"));
            let mode = self.word("xor xor up down idx");
            format!("gpu.shuffle {mode} {value}, {offset}, {width} : {ty}")
        };
        self.text += &format!("{theirs}, {valid} = {operation}  ");
        format!("arith.select {valid}, {theirs}, {value} : {ty}")
    }
}
