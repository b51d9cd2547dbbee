//! How a rule that an operation breaks is reported.

use crate::{Diagnostic, Ir, Op, Result, Type};

/// An error about an operation. The cause goes on from the operation's name.
#[cold]
pub fn fail<T>(ir: &Ir, op: Op, cause: &str, remedy: &str) -> Result<T> {
    Err(Diagnostic::new(ir.span(op), format!("this `{}` {cause}", ir.op_name(op)), remedy))
}

#[inline]
pub(crate) fn require(ir: &Ir, op: Op, holds: bool, cause: &str, remedy: &str) -> Result<()> {
    if holds { Ok(()) } else { fail(ir, op, cause, remedy) }
}

/// An error that gives the type that the first result must have.
#[cold]
pub(crate) fn wrong_result<T>(ir: &Ir, op: Op, wanted: &str) -> Result<T> {
    let cause = format!("has a result of the wrong type, `{}`", ir.show_type(ir.result_type(op)));
    fail(ir, op, &cause, &format!("give it the type `{wanted}`"))
}

/// Requires two lists of types to be the same. Each comes with the words that lead up to it.
pub(crate) fn same_types(
    ir: &Ir,
    op: Op,
    (has, actual): (&str, impl Iterator<Item = Type> + Clone),
    (wants, wanted): (&str, impl Iterator<Item = Type> + Clone),
) -> Result<()> {
    if actual.clone().eq(wanted.clone()) {
        return Ok(());
    }
    let cause =
        format!("{has} `{}`, but {wants} `{}`", ir.show_types(actual), ir.show_types(wanted));
    fail(ir, op, &cause, "make the two lists of types the same")
}
