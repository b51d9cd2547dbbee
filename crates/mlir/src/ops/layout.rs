//! The type that a view must have, worked out from its source as MLIR works it out.

use super::definition::prelude::*;
use crate::Attr;

/// A product of sizes or strides. Zero times anything is known.
pub(super) fn times(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.checked_mul(b).unwrap_or(DYNAMIC),
    }
}

fn plus(a: i64, b: i64) -> i64 {
    a.checked_add(b).filter(|_| a != DYNAMIC && b != DYNAMIC).unwrap_or(DYNAMIC)
}

pub(super) fn may_be_equal(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

pub(super) fn space_of(ir: &Ir, ty: Type) -> Option<Attr> {
    match *ir.type_kind(ty) {
        TypeKind::UnrankedMemRef(_, space) => space,
        _ => ir.memref(ty)?.space,
    }
}

/// Where the elements of a memref are. Any of the numbers may be [`DYNAMIC`].
#[derive(Clone, PartialEq)]
pub(super) struct Layout {
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
    pub offset: i64,
}

impl Layout {
    /// That of a ranked memref, if strides can describe it.
    pub fn of(ir: &Ir, ty: Type) -> Option<Layout> {
        let (shape, mut strides) = (ir.shape(ty), Vec::new());
        if ir.memref(ty)?.layout.is_none() {
            return Some(Layout::identity(shape));
        }
        let offset = ir.offset_and_strides(ty, &mut strides)?;
        Some(Layout { shape: shape.into(), strides, offset })
    }

    /// MLIR takes the strides outside a dimension of size zero as unknown.
    pub fn identity(shape: &[i64]) -> Layout {
        let mut strides = vec![1; shape.len()];
        for at in (1..shape.len()).rev() {
            strides[at - 1] = if shape[at] == 0 { DYNAMIC } else { times(strides[at], shape[at]) };
        }
        Layout { shape: shape.into(), strides, offset: 0 }
    }

    pub fn is_identity(&self) -> bool {
        *self == Layout::identity(&self.shape)
    }

    /// Only these dimensions, in this order.
    pub fn select(&self, dimensions: &[usize]) -> Layout {
        let pick = |list: &[i64]| dimensions.iter().map(|&at| list[at]).collect();
        Layout { shape: pick(&self.shape), strides: pick(&self.strides), offset: self.offset }
    }

    pub fn slice(&self, starts: &[i64], sizes: &[i64], steps: &[i64]) -> Layout {
        let skipped = starts.iter().zip(&self.strides).map(|(&at, &stride)| times(at, stride));
        Layout {
            shape: sizes.into(),
            strides: steps.iter().zip(&self.strides).map(|(&a, &b)| times(a, b)).collect(),
            offset: skipped.fold(self.offset, plus),
        }
    }

    /// The dimensions that stay when those of size one are dropped, until `rank` are left. Each is
    /// kept if it can be the next of the result, as `is_next` tells from its position in both.
    pub fn kept(&self, rank: usize, is_next: impl Fn(usize, usize) -> bool) -> Option<Vec<usize>> {
        let mut kept = Vec::new();
        for (at, &size) in self.shape.iter().enumerate() {
            if kept.len() < rank && is_next(at, kept.len()) {
                kept.push(at);
            } else if size != 1 {
                return None;
            }
        }
        (kept.len() == rank).then_some(kept)
    }

    pub fn expand(&self, groups: &[Vec<i64>], shape: &[i64]) -> Layout {
        let mut strides = vec![1; shape.len()];
        for (group, &last) in groups.iter().zip(&self.strides) {
            group.iter().rev().fold(last, |stride, &at| {
                strides[at as usize] = stride;
                times(stride, shape[at as usize])
            });
        }
        Layout { shape: shape.into(), strides, offset: self.offset }
    }

    /// `None` if the dimensions of a group are known not to be contiguous.
    pub fn collapse(&self, groups: &[Vec<i64>], shape: &[i64]) -> Option<Layout> {
        let stride = |group: &Vec<i64>| {
            let (first, last) = (group[0] as usize, group[group.len() - 1] as usize);
            // The stride of a dimension of size one says nothing, and a `?` may turn out to be one.
            let inner = (first + 1..=last).rfind(|&at| self.shape[at] != 1).unwrap_or(first);
            let is_known = inner == first || self.shape[inner] != DYNAMIC;
            let stride = if is_known { self.strides[inner] } else { DYNAMIC };
            let mut outer = stride;
            let is_contiguous = (first..last).rev().all(|at| {
                outer = times(outer, self.shape[at + 1]);
                self.shape[at] == 1 || may_be_equal(&[outer], &[self.strides[at]])
            });
            is_contiguous.then_some(stride)
        };
        let strides = groups.iter().map(stride).collect::<Option<_>>()?;
        Some(Layout { shape: shape.into(), strides, offset: self.offset })
    }

    /// As a type with the element of `like`, and with the layout spelt out or left out.
    pub fn show(&self, ir: &Ir, like: Type, is_strided: bool, space: Option<&str>) -> String {
        let number = |&it: &i64| if it == DYNAMIC { "?".into() } else { it.to_string() };
        let mut text = String::from("memref<");
        text.extend(self.shape.iter().map(|size| number(size) + "x"));
        text += &ir.show_type(ir.element(like));
        if is_strided {
            let strides: Vec<String> = self.strides.iter().map(number).collect();
            text += &format!(", strided<[{}]", strides.join(", "));
            text.extend((self.offset != 0).then(|| format!(", offset: {}", number(&self.offset))));
            text += ">";
        }
        text.extend(space.into_iter().flat_map(|space| [", ", space]));
        text + ">"
    }
}

/// How the result's type must write its layout.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Any,
    Identity,
    Strided,
}

impl Spelling {
    pub fn of(ir: &Ir, ty: Type) -> Spelling {
        match ir.memref(ty).and_then(|memref| memref.layout).map(|layout| ir.attr_kind(layout)) {
            None => Spelling::Identity,
            Some(AttrKind::Strided { .. }) => Spelling::Strided,
            Some(_) => Spelling::Any,
        }
    }
}

/// The layout of the first operand.
pub(super) fn source_layout(ir: &Ir, op: Op) -> Result<Layout> {
    let (cause, remedy) = ("needs a source whose layout has strides", "give it `strided<[...]>`");
    Layout::of(ir, ir.operand_type(op, 0)).map_or_else(|| fail(ir, op, cause, remedy), Ok)
}

/// Requires the result to have this layout, with the element and the memory space of the source.
pub(super) fn require_view(ir: &Ir, op: Op, wanted: &Layout, spelling: Spelling) -> Result<()> {
    let (from, to) = (ir.operand_type(op, 0), ir.result_type(op));
    if ir.element(from) == ir.element(to)
        && space_of(ir, from) == space_of(ir, to)
        && Layout::of(ir, to).as_ref() == Some(wanted)
        && (spelling == Spelling::Any || spelling == Spelling::of(ir, to))
    {
        return Ok(());
    }
    let is_strided = spelling == Spelling::Strided || !wanted.is_identity();
    let space = space_of(ir, from).map(|space| ir.show_attr(space));
    wrong_result(ir, op, &wanted.show(ir, from, is_strided, space.as_deref()))
}
