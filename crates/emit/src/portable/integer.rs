//! Gives a value to the integer operations that OpenCL leaves undefined for some arguments.
//!
//! The builder may compute a pure operation whose result nothing then looks at. There a division by
//! zero would still stop a CPU, and a conversion out of range would mislead a driver's optimiser.

use wavelift_kir::Binary::{And, Or, SDiv, SRem, Sub, UDiv, URem};
use wavelift_kir::{Builder, Conversion, Op, Predicate, Type, Unary, Value};

/// The pure operation `op`, in a form that is defined for all arguments.
pub(super) fn total(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
    match (op, args) {
        (Op::Unary(Unary::TrailingZeros), &[x]) => trailing_zeros(b, x),
        (Op::Binary(op @ (UDiv | URem | SDiv | SRem)), &[x, y]) => {
            let mut traps = b.compare_int(Predicate::EQ, y, 0);
            if matches!(op, SDiv | SRem) {
                let is_least = b.compare_int(Predicate::EQ, x, ty.signed(ty.sign_bit()));
                let negates = b.compare_int(Predicate::EQ, y, -1);
                let overflows = b.binary(And, is_least, negates);
                traps = b.binary(Or, traps, overflows);
            }
            let one = b.int(ty, 1);
            let y = b.select(traps, one, y);
            b.binary(op, x, y)
        }
        (Op::Convert(to @ (Conversion::ToSigned | Conversion::ToUnsigned)), &[x]) => {
            saturate(b, to, x, ty)
        }
        _ => b.apply(op, ty, args),
    }
}

/// OpenCL C 1.2 has no `ctz`.
pub(super) fn trailing_zeros(b: &mut Builder, x: Value) -> Value {
    let (below, others) = (b.binary_int(Sub, x, 1), b.not(x));
    let zeros = b.binary(And, below, others);
    b.unary(Unary::CountOnes, zeros)
}

fn saturate(b: &mut Builder, conversion: Conversion, x: Value, to: Type) -> Value {
    let (from, is_signed) = (b.ty(x), conversion == Conversion::ToSigned);
    let end = 2f64.powi((to.bits() - u32::from(is_signed)) as i32);
    let [zero, least, end] =
        [0.0, if is_signed { -end } else { 0.0 }, end].map(|v| b.float(from, v));
    let (is_low, is_high) =
        (b.compare(Predicate::FLT, x, least), b.compare(Predicate::FGE, x, end));
    let raised = b.select(is_low, least, x);
    let fits = b.compare(Predicate::FLT, x, end);
    let safe = b.select(fits, raised, zero);
    let integer = b.convert(conversion, safe, to);
    let greatest = b.bits(to, to.mask() >> u32::from(is_signed));
    b.select(is_high, greatest, integer)
}
