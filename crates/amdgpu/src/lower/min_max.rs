//! The IEEE minimum and maximum, on chips that lack them.
//!
//! The chip's `minnum` and `maxnum` already put -0 below +0, so only NaN needs a test. A chain
//! shares one select, and one comparison tests two of its values.

use wavelift_base::Remark;
use wavelift_kir::{Binary, Builder, Predicate, Type, Value};
use wavelift_target::{AtomicType, MinMaxPlan};

use super::Lowering;

/// The minimum or maximum of some scalars, before NaN is put back.
#[derive(Clone, Copy)]
struct Partial {
    number: Value,
    /// Whether one of the values tested so far is NaN.
    any_nan: Value,
    /// A value that waits for a partner in its test.
    untested: Option<Value>,
}

/// The partial results of the latest expansions, by the value that each became.
#[derive(Default)]
pub(super) struct Chains(Vec<(Value, Partial)>);

impl Chains {
    /// Enough for the chains of one vector to be interleaved.
    const REMEMBERED: usize = 64;

    fn take(&mut self, value: Value) -> Option<Partial> {
        let place = self.0.iter().rposition(|&(known, _)| known == value)?;
        Some(self.0.remove(place).1)
    }

    fn remember(&mut self, value: Value, partial: Partial) {
        if self.0.len() == Self::REMEMBERED {
            self.0.remove(0);
        }
        self.0.push((value, partial));
    }
}

impl Lowering<'_> {
    /// Rebuilds a `Minimum` or a `Maximum`.
    pub(super) fn ieee_min_max(&mut self, value: Value, op: Binary) -> Value {
        let old = self.old;
        let ty = old.ty(value).atomic().unwrap_or(AtomicType::F32);
        let chip = self.settings.target.chip;
        let plan = chip.plan_min_max(ty);
        self.remarks.add(false, || {
            let (name, near) =
                if op == Binary::Minimum { ("minimum", "minnum") } else { ("maximum", "maxnum") };
            let (code, because, remedy) = match plan {
                MinMaxPlan::Two => (format!("one `{name}` instruction"), None, None),
                MinMaxPlan::Three | MinMaxPlan::TwoOrThree => (
                    format!("native: one `{name}3` instruction takes up to three values"),
                    None,
                    None,
                ),
                MinMaxPlan::Expanded(feature) => (
                    format!("a `{near}` and a test for NaN"),
                    Some(format!("{} lacks `{}`", chip.name, feature.name())),
                    Some(format!("`arith.{near}f` is one instruction, if NaN cannot occur")),
                ),
            };
            let became = format!("this {ty} {name} is {code} on {}", chip.name);
            Remark { span: old.span(value), warning: false, became, because, remedy }
        });
        let continues_chain = [0, 1].map(|i| {
            let arg = old.arg(value, i);
            old.op(arg) == old.op(value)
                && self.b.uses.count(arg) == 1
                && old.region_of(arg) == old.region_of(value)
        });
        let args = [self.b.rebuilt_arg(value, 0), self.b.rebuilt_arg(value, 1)];
        self.min_max(op, args, continues_chain)
    }

    /// `op` of two new values, each of which may be the end of a chain that nothing else uses.
    pub(super) fn min_max(
        &mut self,
        op: Binary,
        args: [Value; 2],
        continues_chain: [bool; 2],
    ) -> Value {
        let Lowering { b, chains, settings, .. } = self;
        let ty = b.ty(args[0]);
        let plan = settings.target.chip.plan_min_max(ty.atomic().unwrap_or(AtomicType::F32));
        if !matches!(plan, MinMaxPlan::Expanded(_)) {
            return b.binary(op, args[0], args[1]);
        }
        let mut scalar = |b: &mut Builder, args| expand(b, chains, op, args, continues_chain);
        if ty.is_packed() { b.by_halves(args, scalar) } else { scalar(b, args) }
    }
}

fn expand(
    b: &mut Builder,
    chains: &mut Chains,
    op: Binary,
    args: [Value; 2],
    continues: [bool; 2],
) -> Value {
    let ty: Type = b.ty(args[0]);
    let no = b.boolean(false);
    let [x, y] = [0, 1].map(|i| {
        let known = if continues[i] { chains.take(args[i]) } else { None };
        let known =
            known.filter(|partial| b.in_scope(partial.number) && b.in_scope(partial.any_nan));
        known.unwrap_or(Partial { number: args[i], any_nan: no, untested: Some(args[i]) })
    });
    let ignoring_nan = if op == Binary::Minimum { Binary::MinNum } else { Binary::MaxNum };
    let number = b.binary(ignoring_nan, x.number, y.number);
    let or_nan = |b: &mut Builder, so_far, first, second| {
        let is_nan = b.compare(Predicate::NAN, first, second);
        b.binary(Binary::Or, so_far, is_nan)
    };
    let any_nan = b.binary(Binary::Or, x.any_nan, y.any_nan);
    let partial = match (x.untested, y.untested) {
        (Some(first), Some(second)) => {
            Partial { number, any_nan: or_nan(b, any_nan, first, second), untested: None }
        }
        (first, second) => Partial { number, any_nan, untested: first.or(second) },
    };
    let any_nan =
        partial.untested.map_or(partial.any_nan, |last| or_nan(b, partial.any_nan, last, last));
    let nan = b.float(ty, f64::NAN);
    let result = b.select(any_nan, nan, number);
    chains.remember(result, partial);
    result
}
