//! Random control flow: branches, loops, switches, and graphs of branches. All of it ends.

use super::generator::{Generator, Type, Value};
use crate::scalar::Scalar::*;

pub fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn types(values: &[Value]) -> String {
    join(values.iter().map(|value| value.ty))
}

/// `%a, %b : t, u`
pub fn typed(values: &[Value]) -> String {
    format!("{} : {}", join(values), types(values))
}

pub fn declared(values: &[Value]) -> String {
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
        match self.random.below(19) {
            15.. => self.counted_graph(&results, is_uniform),
            10 | 11 => self.call(&results, is_uniform),
            12 => self.affine_if(&results, is_uniform),
            13 => self.affine_for(&results, is_uniform),
            14 => {
                self.line(format!(
                    "{} = memref.alloca_scope -> ({}) {{",
                    join(&results),
                    types(&results)
                ));
                self.ending_with("memref.alloca_scope.return", &[], &results);
                self.line("}".into());
            }
            0..=3 => self.if_else(&results, is_uniform),
            4 | 5 => self.for_loop(&results, is_uniform),
            6 => self.while_loop(&results, is_uniform),
            7 => self.switch(&results, is_uniform),
            _ => self.graph(&results, is_uniform),
        }
        (self.is_converged, self.depth) = (was_converged, self.depth - 1);
        self.scope.extend(results);
    }

    pub fn operand(&mut self, ty: Type, is_uniform: bool) -> Value {
        if is_uniform { self.uniform_value(ty) } else { self.value(ty) }
    }

    /// Values that can be passed to `like`.
    pub fn operands_for(&mut self, like: &[Value]) -> Vec<Value> {
        like.iter().map(|like| self.operand(like.ty, like.is_uniform)).collect()
    }

    pub fn fresh_like(&mut self, like: &[Value]) -> Vec<Value> {
        like.iter().map(|like| self.fresh(like.ty, like.is_uniform)).collect()
    }

    /// Makes statements that see `arguments`, and then the end of their block.
    pub fn block(&mut self, arguments: &[Value], end: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        self.scope.extend_from_slice(arguments);
        let count = self.random.pick(&[0, 1, 2, 4, 8, 14]);
        self.statements(count);
        end(self);
        self.scope.truncate(outer);
    }

    fn yielding(&mut self, arguments: &[Value], results: &[Value]) {
        self.ending_with("scf.yield", arguments, results);
    }

    pub fn ending_with(&mut self, terminator: &str, arguments: &[Value], results: &[Value]) {
        self.block(arguments, |this| {
            let values = this.operands_for(results);
            this.line(format!("{terminator} {} // keep", typed(&values)));
        });
    }

    /// A condition that always holds, which the compiler cannot know.
    pub fn truth(&mut self) -> String {
        let (id, end) = (self.word("%bid %gid"), self.threads() as u64);
        let end = self.constant(Index.into(), end);
        self.step(format!("arith.cmpi ult, {id}, {end} : index"))
    }

    pub fn assertion(&mut self) {
        let holds = self.truth();
        self.line(format!("cf.assert {holds}, \"never\""));
    }

    /// A sum over the iterations of an `scf.parallel`, whose order is free.
    pub fn parallel_sum(&mut self) {
        let ([first, factor], (end, end_is_uniform)) =
            ([(); 2].map(|()| self.value(Index.into())), self.index_below(5));
        let [one, two] = [1, 2].map(|number| self.constant(Index.into(), number));
        let [i, j, scaled, term, a, b, sum] = [(); 7].map(|()| self.temporary());
        let terms = format!(
            "{scaled} = arith.muli {i}, {factor} : index  {term} = arith.xori {scaled}, {j} : index"
        );
        let reduce = format!(
            "scf.reduce({term} : index) {{ ^add({a}: index, {b}: index): {sum} = arith.addi {a}, {b} : index  scf.reduce.return {sum} : index }}"
        );
        let space = format!("({i}, {j}) = (%c0, %c0) to ({end}, {two}) step ({one}, {one})");
        let is_uniform = first.is_uniform && factor.is_uniform && end_is_uniform;
        self.define(
            Index.into(),
            is_uniform,
            format!("scf.parallel {space} init ({first}) -> index {{ {terms}  {reduce} }}"),
        );
    }

    fn affine_if(&mut self, results: &[Value], is_uniform: bool) {
        let id = if is_uniform { "%bid" } else { "%gid" };
        let set =
            self.random.pick(&["s mod 2 == 0", "s - 1 >= 0, 40 - s >= 0", "s mod 5 - 1 >= 0"]);
        self.line(format!(
            "{} = affine.if affine_set<()[s] : ({set})>()[{id}] -> ({}) {{",
            join(results),
            types(results)
        ));
        for next in ["} else {", "}"] {
            self.ending_with("affine.yield", &[], results);
            self.line(next.into());
        }
    }

    fn affine_for(&mut self, results: &[Value], is_uniform: bool) {
        let (id, step) = (if is_uniform { "%bid" } else { "%gid" }, 1 + self.random.below(2));
        let end = self
            .random
            .pick(&["3".into(), format!("min affine_map<()[s] -> (s mod 4 + 1, 3)>()[{id}]")]);
        let (mut carried, assignments) = self.carried(results);
        let index = self.fresh(Index.into(), is_uniform);
        self.line(format!(
            "{} = affine.for {index} = 0 to {end} step {step} iter_args({assignments}) -> ({}) {{",
            join(results),
            types(results)
        ));
        carried.push(index);
        self.ending_with("affine.yield", &carried, results);
        self.line("}".into());
    }

    /// The values that a loop carries, and the text that gives them their first values.
    fn carried(&mut self, like: &[Value]) -> (Vec<Value>, String) {
        let (first, carried) = (self.operands_for(like), self.fresh_like(like));
        let assignments = join(carried.iter().zip(first).map(|(a, b)| format!("{a} = {b}")));
        (carried, assignments)
    }

    /// A condition that is seldom constant.
    pub fn condition(&mut self, is_uniform: bool) -> String {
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
        let ((mut carried, assignments), index) =
            (self.carried(results), self.fresh(ty, is_uniform));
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
        let ((before, assignments), after) = (self.carried(results), self.fresh_like(results));
        let (full, [fuel, left, unused]) =
            (self.constant(I32.into(), 3), [(); 3].map(|()| self.temporary()));
        let all = types(results);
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
            let terminator = match this.random.below(8) {
                0 => format!("cf.br {forwards}"),
                1 => {
                    let flag = this.step(format!("arith.extui {is_free} : i1 to i32"));
                    format!("cf.switch {flag} : i32, [default: ^never, 1: {free}, 0: {forwards}]")
                }
                _ => format!("cf.cond_br {is_free}, {free}, {forwards}"),
            };
            this.line(format!("{terminator} // keep"));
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
        self.line("^never: ub.unreachable // keep".into());
        self.line("}".into());
    }
}
