//! Affine maps. Their expressions are kept in postfix order, so that nothing that walks one recurses.

use super::DYNAMIC;

/// A step of a stack machine that evaluates affine expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineStep {
    /// Pushes a dimension.
    Dim(u32),
    /// Pushes a symbol.
    Symbol(u32),
    /// Pushes a constant.
    Constant(i64),
    /// Replaces the top two entries with their combination.
    Binary(AffineOp),
}

/// An operator of affine expressions. As in MLIR, `a - b` is `a + b * -1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

/// `affine_map<(dims)[symbols] -> (results)>`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    /// The number of dimensions.
    pub dims: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// The number of results.
    pub results: u32,
    /// Running these leaves the results on the stack, in order.
    pub steps: Box<[AffineStep]>,
}

/// `affine_set<(dims)[symbols] : (constraints)>`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineSet {
    /// Inside the set, each result is at least zero.
    pub constraints: AffineMap,
    /// Which results must also be at most zero.
    pub equalities: Box<[bool]>,
}

impl AffineMap {
    /// The dimension that each result is, or `None` for one that is zero, if the map has no other
    /// kind of result and names no dimension twice.
    pub fn as_projection(&self) -> Option<Vec<Option<usize>>> {
        let mut seen = vec![false; self.dims as usize];
        let result = |step: &AffineStep| match *step {
            AffineStep::Constant(0) => Some(None),
            AffineStep::Dim(dim) if !std::mem::replace(&mut seen[dim as usize], true) => {
                Some(Some(dim as usize))
            }
            _ => None,
        };
        self.steps.iter().map(result).collect()
    }

    /// The dimension that each result is, if the map does nothing but permute its dimensions.
    pub fn as_permutation(&self) -> Option<Vec<usize>> {
        let order: Vec<usize> = self.as_projection()?.into_iter().collect::<Option<_>>()?;
        (order.len() == self.dims as usize).then_some(order)
    }

    /// Whether the map returns its dimensions as they are.
    pub fn is_identity(&self) -> bool {
        self.symbols == 0 && (0..self.dims).map(AffineStep::Dim).eq(self.steps.iter().copied())
    }

    /// Reads a map with one linear result as an offset and a stride for each dimension.
    pub(super) fn as_strides(&self, strides: &mut Vec<i64>) -> Option<i64> {
        // A linear form is a coefficient for each dimension, and then a constant.
        let dims = self.dims as usize;
        let form = |position: usize, value: i64| {
            let mut form = vec![0; dims + 1];
            form[position] = value;
            form
        };
        let mut stack: Vec<Vec<i64>> = Vec::new();
        for &step in &self.steps {
            let next = match step {
                AffineStep::Dim(dim) => form(dim as usize, 1),
                AffineStep::Symbol(_) => form(dims, DYNAMIC),
                AffineStep::Constant(value) => form(dims, value),
                AffineStep::Binary(op) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    let is_constant = |form: &[i64]| form[..dims].iter().all(|&term| term == 0);
                    match op {
                        AffineOp::Add => left.iter().zip(right).map(|(&a, b)| add(a, b)).collect(),
                        AffineOp::Mul if is_constant(&right) => scale(&left, right[dims]),
                        AffineOp::Mul if is_constant(&left) => scale(&right, left[dims]),
                        _ => return None,
                    }
                }
            };
            stack.push(next);
        }
        let [form] = &stack[..] else { return None };
        strides.extend(&form[..dims]);
        Some(form[dims])
    }
}

fn add(a: i64, b: i64) -> i64 {
    a.checked_add(b).filter(|_| a != DYNAMIC && b != DYNAMIC).unwrap_or(DYNAMIC)
}

fn scale(form: &[i64], factor: i64) -> Vec<i64> {
    let product = |&term: &i64| match (term, factor) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => term.checked_mul(factor).unwrap_or(DYNAMIC),
    };
    form.iter().map(product).collect()
}
