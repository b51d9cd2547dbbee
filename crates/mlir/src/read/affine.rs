//! The syntax of affine maps.

use super::Parser;
use super::scope::Use;
use crate::{AffineMap, AffineOp, AffineSet, AffineStep, Diagnostic, Result};

/// The most inputs of a map, and the most operands and operators in its results. Printing a map and
/// finding its strides take quadratic time.
const MAX_TERMS: usize = 4096;

/// A map that is being read.
#[derive(Default)]
struct Map<'s> {
    inputs: rustc_hash::FxHashMap<&'s str, AffineStep>,
    steps: Vec<AffineStep>,
    /// Where its inputs are values: those that are dimensions, and those that are symbols.
    values: Option<[Vec<Use<'s>>; 2]>,
}

impl Map<'_> {
    fn negate(&mut self) {
        match self.steps.last_mut() {
            Some(AffineStep::Constant(value)) => *value = value.wrapping_neg(),
            _ => self.steps.extend([AffineStep::Constant(-1), AffineStep::Binary(AffineOp::Mul)]),
        }
    }
}

impl<'s> Parser<'s> {
    /// `(d0, d1)[s0] -> (d0 + s0, d1)`
    pub(crate) fn affine_map(&mut self) -> Result<AffineMap> {
        let (mut map, dims, symbols) = self.affine_header("->")?;
        let mut results = 0;
        self.list("(", ")", |parser| parser.affine_sum(&mut map).map(|_| results += 1))?;
        Ok(AffineMap { dims, symbols, results, steps: map.steps.into() })
    }

    /// `<(d0)[s0] : (d0 - s0 >= 0, d0 == 4)>`
    pub(super) fn affine_set(&mut self) -> Result<AffineSet> {
        self.expect("<")?;
        let ((mut map, dims, symbols), mut equalities) = (self.affine_header(":")?, Vec::new());
        self.list("(", ")", |parser| {
            parser.affine_sum(&mut map)?;
            let Some(relation) =
                [">=", "<=", "=="].into_iter().find(|relation| parser.eat(relation))
            else {
                return Err(parser.expected("`>=`, `<=` or `==`"));
            };
            parser.affine_sum(&mut map)?;
            map.negate();
            map.steps.push(AffineStep::Binary(AffineOp::Add));
            if relation == "<=" {
                map.negate();
            }
            equalities.push(relation == "==");
            Ok(())
        })?;
        self.expect(">")?;
        let constraints =
            AffineMap { dims, symbols, results: equalities.len() as u32, steps: map.steps.into() };
        Ok(AffineSet { constraints, equalities: equalities.into() })
    }

    /// `[%i + 1, symbol(%n)]`: a map, whose inputs become the next operands.
    pub(crate) fn affine_subscripts(&mut self) -> Result<AffineMap> {
        let (mut map, mut results) =
            (Map { values: Some(Default::default()), ..Map::default() }, 0);
        self.list("[", "]", |parser| parser.affine_sum(&mut map).map(|_| results += 1))?;
        let values = map.values.unwrap_or_default();
        let [dims, symbols] = values.each_ref().map(|values| values.len() as u32);
        self.op.uses.extend(values.into_iter().flatten());
        Ok(AffineMap { dims, symbols, results, steps: map.steps.into() })
    }

    /// `%i` or `symbol(%n)`, as an input of a map.
    fn affine_value(&mut self, values: &mut [Vec<Use<'s>>; 2]) -> Result<AffineStep> {
        let is_symbol = self.eat("symbol");
        if is_symbol {
            self.expect("(")?;
        }
        self.operand()?;
        if is_symbol {
            self.expect(")")?;
        }
        let (list, new) =
            (&mut values[usize::from(is_symbol)], self.op.uses.pop().expect("an operand was read"));
        let known = list.iter().position(|old| (old.name, old.index) == (new.name, new.index));
        let position = known.unwrap_or(list.len()) as u32;
        list.extend(known.is_none().then_some(new));
        Ok(if is_symbol { AffineStep::Symbol(position) } else { AffineStep::Dim(position) })
    }

    /// `(d0)[s0]` and a separator: an empty map, and its numbers of dimensions and of symbols.
    fn affine_header(&mut self, separator: &str) -> Result<(Map<'s>, u32, u32)> {
        let mut map = Map::default();
        let dims = self.affine_inputs(&mut map, "(", ")", AffineStep::Dim)?;
        let symbols = if self.sees("[") {
            self.affine_inputs(&mut map, "[", "]", AffineStep::Symbol)?
        } else {
            0
        };
        self.expect(separator).map(|()| (map, dims, symbols))
    }

    fn affine_inputs(
        &mut self,
        map: &mut Map<'s>,
        open: &str,
        close: &str,
        step: fn(u32) -> AffineStep,
    ) -> Result<u32> {
        let mut count = 0;
        self.list(open, close, |parser| {
            let (start, name) = (parser.at, parser.word("a name such as `d0`")?);
            if map.inputs.insert(name, step(count)).is_some() {
                return Err(parser.error_from(
                    start,
                    format!("`{name}` is named twice"),
                    "rename one",
                ));
            }
            count += 1;
            parser.check_terms(map.inputs.len())
        })?;
        Ok(count)
    }

    fn check_terms(&self, count: usize) -> Result<()> {
        if count <= MAX_TERMS {
            return Ok(());
        }
        let cause = format!("this affine map has more than {MAX_TERMS} terms");
        Err(Diagnostic::new(self.next_span(), cause, "split it into several"))
    }

    /// This and the parsers below return whether the expression uses a dimension.
    fn affine_sum(&mut self, map: &mut Map<'s>) -> Result<bool> {
        let mut varies = self.affine_product(map)?;
        while matches!(self.peek(), b'+' | b'-') {
            let subtract = self.take_to(self.at + 1) == "-";
            varies |= self.affine_product(map)?;
            if subtract {
                map.negate();
            }
            map.steps.push(AffineStep::Binary(AffineOp::Add));
        }
        Ok(varies)
    }

    fn affine_product(&mut self, map: &mut Map<'s>) -> Result<bool> {
        const OPERATORS: [(&str, AffineOp); 4] = [
            ("*", AffineOp::Mul),
            ("mod", AffineOp::Mod),
            ("floordiv", AffineOp::FloorDiv),
            ("ceildiv", AffineOp::CeilDiv),
        ];
        let start = self.at;
        let mut varies = self.affine_operand(map)?;
        while let Some(&(_, op)) = OPERATORS.iter().find(|(token, _)| self.eat(token)) {
            let right_varies = self.affine_operand(map)?;
            if right_varies && (varies || op != AffineOp::Mul) {
                let remedy = "multiply and divide only by constants and symbols";
                return Err(self.error_from(start, "this expression is not affine", remedy));
            }
            varies |= right_varies;
            map.steps.push(AffineStep::Binary(op));
        }
        Ok(varies)
    }

    fn affine_operand(&mut self, map: &mut Map<'s>) -> Result<bool> {
        let start = self.at;
        self.check_terms(map.steps.len())?;
        if self.eat("(") {
            let varies = self.nested(|parser| parser.affine_sum(map))?;
            return self.expect(")").map(|()| varies);
        }
        // A sign is read with its number, because the least one has no positive counterpart.
        let is_signed_number = self.peek() == b'-' && self.byte_at(self.at + 1).is_ascii_digit();
        if !is_signed_number && self.eat("-") {
            let varies = self.nested(|parser| parser.affine_operand(map))?;
            map.negate();
            return Ok(varies);
        }
        let step = if is_signed_number || self.peek().is_ascii_digit() {
            AffineStep::Constant(self.integer()?)
        } else if let Some(values) = &mut map.values {
            self.affine_value(values)?
        } else {
            let name = self.word("an affine expression")?;
            map.inputs.get(name).copied().ok_or_else(|| {
                let cause = format!("`{name}` is not an input of this map");
                self.error_from(start, cause, "add it to the map's dimensions or symbols")
            })?
        };
        map.steps.push(step);
        Ok(matches!(step, AffineStep::Dim(_)))
    }
}
