//! Random arithmetic, with guards that keep each operation defined and its result unique.

use super::generator::{Generator, Type, Value};
use crate::scalar::Scalar::*;

impl Generator {
    /// A float with 3 in place of NaN, whose sign and payload may differ between targets.
    pub fn without_nan(&mut self, value: &str, ty: Type) -> String {
        let is_nan = self.step(format!("math.isnan {value} : {ty}"));
        let three = self.constant(ty, ty.scalar.round(3.0));
        self.step(format!(
            "arith.select {is_nan}, {three}, {value} : {}, {ty}",
            Type { scalar: I1, ..ty }
        ))
    }

    pub fn arithmetic(&mut self) {
        let ty = self.any_type();
        match self.random.below(12) {
            0 | 1 => self.cast(ty),
            2 => self.compare(ty),
            3 => {
                let condition_type =
                    if self.random.one_in(2) { I1.into() } else { Type { scalar: I1, ..ty } };
                let (condition, a, b) =
                    (self.value(condition_type), self.value(ty), self.value(ty));
                let is_uniform = condition.is_uniform && a.is_uniform && b.is_uniform;
                self.define(
                    ty,
                    is_uniform,
                    format!("arith.select {condition}, {a}, {b} : {condition_type}, {ty}"),
                );
            }
            4 if ty.length > 0 => self.rearrange(ty),
            5 if ty.scalar == self.rough.scalar && self.random.one_in(2) => self.approximate(ty),
            6 if ty.scalar.is_float() && self.random.one_in(2) => {
                let (name, value) = (self.word("isnan isinf isfinite isnormal"), self.value(ty));
                self.define(
                    Type { scalar: I1, ..ty },
                    value.is_uniform,
                    format!("math.{name} {value} : {ty}"),
                );
            }
            6..=8 if ty == Index.into() => self.index_arithmetic(),
            9 if self.random.one_in(8) => {
                let (poison, value) = (self.step(format!("ub.poison : {ty}")), self.value(ty));
                let choice = format!("arith.select {}, {value}, {poison} : {ty}", self.truth());
                self.define(ty, value.is_uniform, choice);
            }
            10 if self.random.one_in(3) => self.narrow_floats(ty),
            _ if ty.scalar.is_float() => self.float(ty),
            _ if ty.scalar == I1 && !self.random.one_in(3) => {
                let compared = self.any_type();
                self.compare(compared);
            }
            _ => self.integer(ty),
        }
    }

    pub fn compare(&mut self, ty: Type) {
        let (a, b) = (self.value(ty), self.value(ty));
        let (name, predicates) = match ty.scalar.is_float() {
            true => ("cmpf", "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"),
            false => ("cmpi", "eq ne slt sle sgt sge ult ule ugt uge"),
        };
        let predicate = self.word(predicates);
        self.define(
            Type { scalar: I1, ..ty },
            a.is_uniform && b.is_uniform,
            format!("arith.{name} {predicate}, {a}, {b} : {ty}"),
        );
    }

    pub fn word(&mut self, words: &'static str) -> &'static str {
        self.random.pick(&words.split(' ').collect::<Vec<_>>())
    }

    /// `value`, unless it is 0 or -1.
    pub fn divisor(&mut self, value: &Value) -> String {
        let ty = value.ty;
        let [one, two, seven] = [1, 2, 7].map(|number| self.constant(ty, number));
        let next = self.step(format!("arith.addi {value}, {one} : {ty}"));
        let is_bad = self.step(format!("arith.cmpi ult, {next}, {two} : {ty}"));
        self.step(format!(
            "arith.select {is_bad}, {seven}, {value} : {}, {ty}",
            Type { scalar: I1, ..ty }
        ))
    }

    fn integer(&mut self, ty: Type) {
        let (a, b, width) = (self.value(ty), self.value(ty), ty.scalar.width());
        let operation = match self.random.below(16) {
            0 | 1 => {
                let mask = self.constant(ty, (width - 1).into());
                let count = self.step(format!("arith.andi {b}, {mask} : {ty}"));
                format!("arith.{} {a}, {count} : {ty}", self.word("shli shrui shrsi"))
            }
            8 if width > 1 && ty.scalar != Index && self.random.one_in(4) => {
                // Zero to a negative power is undefined.
                let (base, mask) =
                    (self.divisor(&a), self.constant(ty, ty.scalar.wrap(-1 << (width - 1) | 15)));
                format!(
                    "math.ipowi {base}, {} : {ty}",
                    self.step(format!("arith.andi {b}, {mask} : {ty}"))
                )
            }
            2 if width > 1 => {
                let divisor = self.divisor(&b);
                format!(
                    "arith.{} {a}, {divisor} : {ty}",
                    self.word("divsi divui remsi remui floordivsi ceildivui ceildivsi")
                )
            }
            3 => format!("math.{} {a} : {ty}", self.word("absi ctlz cttz ctpop")),
            4 => {
                let (low, high) = (self.temporary(), self.fresh(ty, a.is_uniform && b.is_uniform));
                let name = self.word("mulsi mului");
                self.line(format!("{low}, {high} = arith.{name}_extended {a}, {b} : {ty}"));
                return self.scope.push(high);
            }
            6 if ty.scalar != Index => format!(
                "llvm.intr.{}({a}, {b}) : ({ty}, {ty}) -> {ty}",
                self.word("smin smax umin umax")
            ),
            7 if self.random.one_in(2) => {
                let is_uniform = a.is_uniform && b.is_uniform;
                let (sum, carry) =
                    (self.fresh(ty, is_uniform), self.fresh(Type { scalar: I1, ..ty }, is_uniform));
                self.line(format!(
                    "{sum}, {carry} = arith.addui_extended {a}, {b} : {ty}, {}",
                    carry.ty
                ));
                return self.scope.extend([sum, carry]);
            }
            5 => {
                // A known range invites narrower instructions.
                let bits = self.random.pick(&[3, 8, 12, 16, 23, 24, 31, 32]).min(width);
                let mask = self.constant(ty, (1 << bits) - 1);
                format!("arith.andi {a}, {mask} : {ty}")
            }
            _ => format!(
                "arith.{} {a}, {b} : {ty}",
                self.word(
                    "addi addi addi subi muli muli andi ori xori xori minsi maxsi minui maxui"
                )
            ),
        };
        self.define(ty, a.is_uniform && b.is_uniform, operation);
    }

    fn float(&mut self, ty: Type) {
        let (a, b, c) = (self.value(ty), self.value(ty), self.value(ty));
        let operation = match self.random.below(14) {
            12 if self.random.one_in(2) => format!("arith.remf {a}, {b} : {ty}"),
            12 => {
                let [least, most] = [-2.5, 7.0].map(|bound| self.constant(ty, ty.scalar.round(bound)));
                format!("math.clampf {a} to [{least}, {most}] : {ty}")
            }
            13 => {
                let name = self.word("minnum maxnum minimum maximum");
                let extreme = self.step(format!("llvm.intr.{name}({a}, {b}) : ({ty}, {ty}) -> {ty}"));
                format!("arith.addf {extreme}, {} : {ty}", self.constant(ty, 0))
            }
            0 | 1 => format!("{} {a} : {ty}", self.word("arith.negf arith.negf math.absf math.absf math.sqrt math.floor math.ceil math.trunc math.roundeven math.round")),
            2 => format!("math.fma {a}, {b}, {c} : {ty}"),
            3 => format!("math.copysign {a}, {} : {ty}", self.without_nan(&b.name, ty)),
            4 | 5 => {
                let name = self.word("minnumf maxnumf");
                let mut extreme = self.step(format!("arith.{name} {a}, {b} : {ty}"));
                if self.random.one_in(2) {
                    let name = self.word("minnumf maxnumf");
                    extreme = self.step(format!("arith.{name} {extreme}, {c} : {ty}"));
                }
                // Adding zero settles the sign of a zero.
                format!("arith.addf {extreme}, {} : {ty}", self.constant(ty, 0))
            }
            _ => format!("arith.{} {a}, {b} : {ty}", self.word("addf addf subf mulf mulf divf minimumf maximumf maximumf")),
        };
        self.define(ty, a.is_uniform && b.is_uniform && c.is_uniform, operation);
    }

    fn cast(&mut self, to: Type) {
        let alike: Vec<Type> =
            self.types.iter().copied().filter(|ty| ty.length == to.length).collect();
        let from = self.random.pick(&alike);
        let (source, (a, b)) = (self.value(from), (from.scalar, to.scalar));
        let mut operand = source.name.clone();
        let name = match (a.is_float(), b.is_float()) {
            _ if a == b => return self.line(String::new()),
            (false, false) if a == Index || b == Index => self.word("index_cast index_castui"),
            _ if a == Index || b == Index => return self.line(String::new()),
            _ if a.width() == b.width()
                && (a.is_float() == b.is_float() || self.random.one_in(2)) =>
            {
                if a.is_float() {
                    operand = self.without_nan(&operand, from);
                }
                let cast = self.step(format!("arith.bitcast {operand} : {from} to {to}"));
                let settled = if b.is_float() { self.without_nan(&cast, to) } else { cast };
                self.define(
                    to,
                    source.is_uniform,
                    format!("arith.select %true, {settled}, {settled} : {to}"),
                );
                return;
            }
            (false, false) if a.width() < b.width() => self.word("extsi extui"),
            (false, false) => "trunci",
            (true, true) if a.width() < b.width() => "extf",
            (true, true) => {
                let modes = [
                    "",
                    "",
                    "to_nearest_even",
                    "downward",
                    "upward",
                    "toward_zero",
                    "to_nearest_away",
                ];
                operand = format!("{operand} {}", self.random.pick(&modes));
                "truncf"
            }
            (false, true) => self.word("sitofp uitofp"),
            (true, false) if b == I1 => return self.line(String::new()),
            (true, false) => {
                let (name, limit) =
                    (self.word("fptosi fptoui"), if a == F16 { 15 } else { 62 }.min(b.width() - 2));
                let most = (1u64 << limit) as f64;
                let [least, most] = [if name == "fptosi" { -most } else { 0.0 }, most]
                    .map(|bound| self.constant(from, a.round(bound)));
                let raised = self.step(format!("arith.maxnumf {operand}, {least} : {from}"));
                operand = self.step(format!("arith.minnumf {raised}, {most} : {from}"));
                name
            }
        };
        self.define(to, source.is_uniform, format!("arith.{name} {operand} : {from} to {to}"));
    }

    fn rearrange(&mut self, ty: Type) {
        let (a, b, element) = (self.value(ty), self.value(ty), self.value(ty.scalar.into()));
        let (position, is_uniform) = self.index_below(ty.length);
        let is_uniform = is_uniform && a.is_uniform && b.is_uniform && element.is_uniform;
        let (result, operation) = match self.random.below(5) {
            3 => (ty, format!("vector.broadcast {element} : {} to {ty}", ty.scalar)),
            4 => {
                let kind = self.reduction_kind(ty.scalar);
                (
                    element.ty,
                    format!("vector.reduction <{kind}>, {a}, {element} : {ty} into {}", ty.scalar),
                )
            }
            0 => (element.ty, format!("vector.extract {a}[{position}] : {} from {ty}", ty.scalar)),
            1 => {
                (ty, format!("vector.insert {element}, {a}[{position}] : {} into {ty}", ty.scalar))
            }
            _ => {
                let mask: Vec<usize> =
                    (0..ty.length).map(|_| self.random.below(2 * ty.length)).collect();
                (ty, format!("vector.shuffle {a}, {b} {mask:?} : {ty}, {ty}"))
            }
        };
        self.define(result, is_uniform, operation);
    }
}
