//! Random counted loops of branches, as other compilers write them. Many count across a place where
//! one width or signedness would wrap.

use super::control::{declared, join, typed, types};
use super::generator::{Generator, Type, Value};
use crate::scalar::Scalar::{self, *};

const MAX_TRIPS: usize = 5;

/// `i = origin + (x & from_mask) * unit`, while `i PREDICATE origin + (least + (y & to_mask)) * unit`.
#[derive(Clone, Copy)]
struct Count {
    scalar: Scalar,
    origin: i128,
    unit: i128,
    step: i128,
    from_mask: i128,
    to_mask: i128,
    least: i128,
    predicate: &'static str,
    /// Whether the test follows the body, and is of the stepped counter.
    tests_last: bool,
    /// Whether the loop is entered only if its first value compares with the bound in this way.
    guard: Option<&'static str>,
}

impl Count {
    fn holds(&self, predicate: &str, a: i128, b: i128) -> bool {
        let shift = 128 - self.scalar.width();
        let [a, b] = [a, b].map(|it| match predicate.starts_with('s') {
            true => it << shift >> shift,
            false => self.scalar.wrap(it).into(),
        });
        match &predicate[1..] {
            "lt" => a < b,
            "le" => a <= b,
            "gt" => a > b,
            "ge" => a >= b,
            _ => a != b,
        }
    }

    fn always_ends_soon(&self) -> bool {
        let mut inputs = (0..=self.from_mask).flat_map(|x| (0..=self.to_mask).map(move |y| (x, y)));
        inputs.all(|(x, y)| {
            let [from, to] = [x, self.least + y].map(|units| self.origin + units * self.unit);
            let mut tested =
                (self.tests_last.into()..=MAX_TRIPS as i128).map(|n| from + n * self.step);
            self.guard.is_some_and(|guard| !self.holds(guard, from, to))
                || tested.any(|counter| !self.holds(self.predicate, counter, to))
        })
    }
}

impl Generator {
    fn count(&mut self) -> Count {
        loop {
            let random = &mut self.random;
            let step: i128 = random.pick(&[1, 1, 1, 2, 3, 4, -1, -1, -2, 1 << 30]);
            let edge: i128 = random.pick(&[0, 0, 0, 1 << 31, -1 << 31, 1 << 32, 1 << 63]);
            let order =
                if step > 0 { ["slt", "ult", "sle", "ule"] } else { ["sgt", "ugt", "sge", "uge"] };
            let count = Count {
                scalar: random.pick(&[I32, I64, Index]),
                origin: edge - random.below(6) as i128 * step,
                unit: random.pick(&[step, step, step.signum()]),
                step,
                from_mask: random.pick(&[0, 0, 1]),
                to_mask: random.pick(&[0, 3, 3]),
                least: random.pick(&[-1, 0, 1, 2]),
                predicate: if random.one_in(3) { "ne" } else { random.pick(&order) },
                tests_last: random.one_in(2),
                guard: random.one_in(2).then(|| random.pick(&order)),
            };
            if count.always_ends_soon() {
                return count;
            }
        }
    }

    /// `origin + (least + (something & mask)) * unit`
    fn bound(
        &mut self,
        count: &Count,
        origin: &str,
        mask: i128,
        least: i128,
        is_uniform: bool,
    ) -> String {
        let ty = Type::from(count.scalar);
        let mut bound = self.operand(ty, is_uniform).name;
        for (op, number) in [("andi", mask), ("addi", least), ("muli", count.unit)] {
            let number = self.constant(ty, ty.scalar.wrap(number));
            bound = self.step(format!("arith.{op} {bound}, {number} : {ty}"));
        }
        self.step(format!("arith.addi {origin}, {bound} : {ty}"))
    }

    /// A loop with a counter, a second one that is not tested, and perhaps a break.
    pub fn counted_graph(&mut self, results: &[Value], is_uniform: bool) {
        let count = self.count();
        let (ty, Count { predicate, tests_last, .. }) = (Type::from(count.scalar), count);
        // Unequal pointers need no known origin.
        let origin = match predicate == "ne" && count.guard.is_none() && self.random.one_in(2) {
            true => self.operand(ty, is_uniform).name,
            false => self.constant(ty, ty.scalar.wrap(count.origin)),
        };
        let from = self.bound(&count, &origin, count.from_mask, 0, is_uniform);
        let to = self.bound(&count, &origin, count.to_mask, count.least, is_uniform);
        let strides = [count.step, self.random.pick(&[1, 8, -3, 1 << 30])];
        let [step, stride] = strides.map(|number| self.constant(ty, ty.scalar.wrap(number)));
        let all = [vec![self.fresh(ty, is_uniform), self.fresh(ty, is_uniform)], results.to_vec()]
            .concat();
        let (carried, signature) = (self.fresh_like(&all), types(&all));
        let jump = |block: &str, counters: [&str; 2], rest: &[Value]| {
            format!("^{block}({}, {} : {signature})", join(counters), join(rest))
        };

        self.line(format!("{} = scf.execute_region -> ({signature}) {{", join(&all)));
        let first = self.operands_for(results);
        let enters = match count.guard {
            Some(guard) => self.step(format!("arith.cmpi {guard}, {from}, {to} : {ty}")),
            None => "%true".into(),
        };
        let [enter, skip] = ["head", "end"].map(|block| jump(block, [&from, &to], &first));
        self.line(format!("cf.cond_br {enters}, {enter}, {skip} // keep"));

        self.line(format!("^head({}): // keep", declared(&carried)));
        let (counter, second) = (&carried[0].name, &carried[1].name);
        let next = self.step(format!("arith.addi {counter}, {step} : {ty}"));
        let second_next = self.step(format!("arith.addi {second}, {stride} : {ty}"));
        let tested = if tests_last { &next } else { counter };
        let goes_on = self.step(format!("arith.cmpi {predicate}, {tested}, {to} : {ty}"));
        let leave = jump("end", [counter, second], &carried[2..]);
        match tests_last {
            true => self.line("cf.br ^body // keep".into()),
            false => self.line(format!("cf.cond_br {goes_on}, ^body, {leave} // keep")),
        }
        self.line("^body: // keep".into());
        self.block(&carried, |this| {
            let values = this.operands_for(results);
            if this.random.one_in(3) {
                let breaks = this.condition(is_uniform);
                this.line(format!("cf.cond_br {breaks}, {leave}, ^latch  ^latch: // keep"));
            }
            let [again, done] =
                ["head", "end"].map(|block| jump(block, [&next, &second_next], &values));
            match tests_last {
                true => this.line(format!("cf.cond_br {goes_on}, {again}, {done} // keep")),
                false => this.line(format!("cf.br {again} // keep")),
            }
        });
        let finals = self.fresh_like(&all);
        self.line(format!("^end({}): scf.yield {} // keep", declared(&finals), typed(&finals)));
        self.line("}".into());
        self.scope.extend_from_slice(&all[..2]);
    }
}
