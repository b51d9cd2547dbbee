//! Random control flow: `if`, both loops, switches, and graphs of branches. All of it ends.

use super::generator::{Generator, Type, Value};
use crate::scalar::Scalar::*;

fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn types(values: &[Value]) -> String {
    join(values.iter().map(|value| value.ty))
}

/// `%a, %b : t, u`
fn typed(values: &[Value]) -> String {
    format!("{} : {}", join(values), types(values))
}

fn declared(values: &[Value]) -> String {
    join(values.iter().map(|value| format!("{value}: {}", value.ty)))
}

impl Generator {
    pub fn control(&mut self) {
        let is_uniform = self.random.one_in(3);
        let count = self.random.pick(&[1, 1, 2, 3, 6]);
        let results: Vec<Value> = (0..count)
            .map(|_| {
                let (ty, stays_uniform) = (self.any_type(), is_uniform && self.random.one_in(2));
                self.fresh(ty, stays_uniform)
            })
            .collect();
        let was_converged = self.is_converged;
        (self.is_converged, self.depth) = (was_converged && is_uniform, self.depth + 1);
        match self.random.below(10) {
            0..=3 => self.if_else(&results, is_uniform),
            4 | 5 => self.for_loop(&results, is_uniform),
            6 => self.while_loop(&results, is_uniform),
            7 => self.switch(&results, is_uniform),
            _ => self.graph(&results, is_uniform),
        }
        (self.is_converged, self.depth) = (was_converged, self.depth - 1);
        self.scope.extend(results);
    }

    fn operand(&mut self, ty: Type, is_uniform: bool) -> Value {
        if is_uniform { self.uniform_value(ty) } else { self.value(ty) }
    }

    /// Values that can be passed to `like`.
    fn operands_for(&mut self, like: &[Value]) -> Vec<Value> {
        like.iter().map(|like| self.operand(like.ty, like.is_uniform)).collect()
    }

    fn fresh_like(&mut self, like: &[Value]) -> Vec<Value> {
        like.iter().map(|like| self.fresh(like.ty, like.is_uniform)).collect()
    }

    /// Makes statements that see `arguments`, and then the end of their block.
    fn block(&mut self, arguments: &[Value], end: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        self.scope.extend_from_slice(arguments);
        let count = self.random.pick(&[0, 1, 2, 4, 8, 14]);
        self.statements(count);
        end(self);
        self.scope.truncate(outer);
    }

    fn yielding(&mut self, arguments: &[Value], results: &[Value]) {
        self.block(arguments, |this| {
            let values = this.operands_for(results);
            this.line(format!("scf.yield {} // keep", typed(&values)));
        });
    }

    /// A condition that is seldom constant.
    fn condition(&mut self, is_uniform: bool) -> String {
        if self.random.one_in(2) {
            return self.operand(I1.into(), is_uniform).name;
        }
        let (value, limit) = (self.operand(Index.into(), is_uniform), self.random.pick(&[1, 4, 7]));
        let (low, limit) = (
            self.step(format!("affine.apply affine_map<(d) -> (d mod 8)>({value})")),
            self.constant(Index.into(), limit),
        );
        self.step(format!("arith.cmpi ult, {low}, {limit} : index"))
    }

    fn if_else(&mut self, results: &[Value], is_uniform: bool) {
        let condition = self.condition(is_uniform);
        self.line(format!("{} = scf.if {condition} -> ({}) {{", join(results), types(results)));
        self.yielding(&[], results);
        self.line("} else {".into());
        self.yielding(&[], results);
        self.line("}".into());
    }

    fn switch(&mut self, results: &[Value], is_uniform: bool) {
        let value = self.operand(Index.into(), is_uniform);
        let flag = self.step(format!("affine.apply affine_map<(d) -> (d mod 4 - 1)>({value})"));
        self.line(format!(
            "{} = scf.index_switch {flag} -> {} case 2 {{",
            join(results),
            types(results)
        ));
        for next in ["} case -1 {", "} default {", "}"] {
            self.yielding(&[], results);
            self.line(next.into());
        }
    }

    fn for_loop(&mut self, results: &[Value], is_uniform: bool) {
        let ty = Type::from(self.random.pick(&[I32, Index, Index, I64]));
        let mut small = |mask: u64, least: i128| {
            let (value, mask, least) = (
                self.operand(ty, is_uniform),
                self.constant(ty, mask),
                self.constant(ty, ty.scalar.wrap(least)),
            );
            let masked = self.step(format!("arith.andi {value}, {mask} : {ty}"));
            self.step(format!("arith.addi {masked}, {least} : {ty}"))
        };
        let (from, to, step) = (small(1, -1), small(3, 0), small(1, 1));
        let (first, mut carried) = (self.operands_for(results), self.fresh_like(results));
        let (index, assignments) = (
            self.fresh(ty, is_uniform),
            join(carried.iter().zip(first).map(|(a, b)| format!("{a} = {b}"))),
        );
        self.line(format!("{} = scf.for {index} = {from} to {to} step {step} iter_args({assignments}) -> ({}) : {ty} {{", join(results), types(results)));
        carried.push(index);
        self.yielding(&carried, results);
        self.line("}".into());
    }

    /// One less than `fuel`, and a condition that is false once it is spent.
    fn burn(&mut self, fuel: &str, is_uniform: bool) -> (String, String) {
        let (wish, zero, one) = (
            self.condition(is_uniform),
            self.constant(I32.into(), 0),
            self.constant(I32.into(), 1),
        );
        let has_fuel = self.step(format!("arith.cmpi sgt, {fuel}, {zero} : i32"));
        (
            self.step(format!("arith.subi {fuel}, {one} : i32")),
            self.step(format!("arith.andi {wish}, {has_fuel} : i1")),
        )
    }

    fn while_loop(&mut self, results: &[Value], is_uniform: bool) {
        let (first, before, after) =
            (self.operands_for(results), self.fresh_like(results), self.fresh_like(results));
        let (full, [fuel, left, unused]) =
            (self.constant(I32.into(), 3), [(); 3].map(|()| self.temporary()));
        let (assignments, all) =
            (join(before.iter().zip(first).map(|(a, b)| format!("{a} = {b}"))), types(results));
        self.line(format!("{unused}, {} = scf.while ({fuel} = {full}, {assignments}) : (i32, {all}) -> (i32, {all}) {{", join(results)));
        self.block(&before, |this| {
            let ((less, goes_on), values) =
                (this.burn(&fuel, is_uniform), this.operands_for(results));
            this.line(format!(
                "scf.condition({goes_on}) {less}, {} : i32, {all} // keep",
                join(values)
            ));
        });
        self.line(format!("}} do {{ ^body({left}: i32, {}):", declared(&after)));
        self.block(&after, |this| {
            let values = this.operands_for(results);
            this.line(format!("scf.yield {left}, {} : i32, {all} // keep", join(values)));
        });
        self.line("}".into());
    }

    /// Blocks that may branch anywhere while they have fuel, and otherwise forwards.
    fn graph(&mut self, results: &[Value], is_uniform: bool) {
        let count = 2 + self.random.below(4);
        let full = self.constant(I32.into(), 4);
        self.line(format!("{} = scf.execute_region -> ({}) {{", join(results), types(results)));
        let branch = |this: &mut Self, fuel: &str, next: usize| {
            let (less, is_free) = this.burn(fuel, is_uniform);
            let targets = [this.random.below(count), next + this.random.below(count - next).min(1)];
            let [free, forwards] = targets.map(|target| {
                format!(
                    "^b{target}({less}, {} : i32, {})",
                    join(this.operands_for(results)),
                    types(results)
                )
            });
            this.line(format!("cf.cond_br {is_free}, {free}, {forwards} // keep"));
        };
        branch(self, &full, 0);
        for number in 0..count {
            let (fuel, arguments) = (self.temporary(), self.fresh_like(results));
            self.line(format!("^b{number}({fuel}: i32, {}): // keep", declared(&arguments)));
            if number + 1 == count {
                self.yielding(&arguments, results);
            } else {
                self.block(&arguments, |this| branch(this, &fuel, number + 1));
            }
        }
        self.line("}".into());
    }
}
