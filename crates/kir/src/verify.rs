//! Checks the rules that back ends rely on. The builder runs it in debug builds.

use wavelift_target::Space;

use crate::ir::{Binary, Domain, Kernel, Op, Type, Value};

/// Says which rule `kernel` breaks, if any.
pub fn verify(kernel: &Kernel) -> Result<(), String> {
    let mut visible = vec![false; kernel.value_count()];
    // The values of each open arm, which are hidden again when it ends.
    let mut arms: Vec<Vec<Value>> = vec![Vec::new()];
    for &value in kernel.order() {
        let (op, args) = (kernel.op(value), kernel.args(value));
        let fail = |rule: &str| {
            let types: Vec<Type> = args.iter().map(|&arg| kernel.ty(arg)).collect();
            Err(format!(
                "{op:?} of {types:?} giving {}, from {:?}: {rule}",
                kernel.ty(value),
                kernel.span(value)
            ))
        };
        if !args.iter().all(|&arg| visible[arg.index()] || kernel.constant(arg).is_some()) {
            return fail("an argument is not in scope");
        }
        if !has_right_types(kernel, value) {
            return fail("wrong types");
        }
        if matches!(op, Op::ExitIf(region) if kernel.markers(region).middle != value)
            || matches!(op, Op::Continue(region) if kernel.op(kernel.markers(region).middle) != Op::ExitIf(region))
        {
            return fail("a loop must have one exit, directly in its body");
        }
        if matches!(op, Op::Else(_) | Op::EndIf(_) | Op::Continue(_)) {
            arms.pop().into_iter().flatten().for_each(|value| visible[value.index()] = false);
        }
        if matches!(op, Op::If(_) | Op::Else(_) | Op::Loop(_)) {
            arms.push(Vec::new());
        }
        let Some(arm) = arms.last_mut() else { return fail("no region is open") };
        for defined in kernel.results(value).chain([value]) {
            visible[defined.index()] = true;
            arm.push(defined);
        }
    }
    Ok(())
}

fn has_right_types(kernel: &Kernel, value: Value) -> bool {
    let ty = kernel.ty(value);
    let types: Vec<Type> = kernel.args(value).iter().map(|&arg| kernel.ty(arg)).collect();
    let types_of_results = |owner| kernel.results(owner).map(|result| kernel.ty(result));
    let op = kernel.op(value);
    if let Some(access) = op.access() {
        let base = match access.space {
            Space::Flat if matches!(op, Op::Atomic(..) | Op::CompareSwap(_)) => return false,
            Space::Global | Space::Flat => Type::I64,
            Space::Buffer => Type::Buffer,
            Space::Workgroup | Space::Private | Space::Constant => Type::I32,
        };
        return types.starts_with(&[base, Type::I32])
            && types[2..].iter().all(|&ty| ty == types[2]);
    }
    match (op, &types[..]) {
        (Op::Binary(Binary::Ldexp), &[a, b]) => a == ty && b == Type::I32,
        (Op::Binary(op), _) if ty.is_float() != op.is_float() => false,
        (Op::Unary(_) | Op::Binary(_) | Op::Fma, _) => types.iter().all(|&arg| arg == ty),
        (Op::Compare(predicate), &[a, b]) => {
            a == b && !a.is_packed() && a.is_float() == (predicate.domain == Domain::Float)
        }
        (Op::Select, &[condition, a, b]) => {
            condition == Type::I1 && a == ty && b == ty && ty != Type::Buffer
        }
        (Op::Pair, &[low, high]) => low == high && ty.half() == Some(low),
        (Op::Low | Op::High, &[pair]) => pair.half() == Some(ty),
        (Op::MakeBuffer { .. }, _) => {
            matches!(types[..], [Type::I64, Type::I32] | [Type::I64, Type::I32, Type::I32])
        }
        (Op::ScalarOffset, _) => types == [Type::Buffer, Type::I32],
        (Op::Descriptor, _) => types == [Type::I32; 4],
        (Op::Compound(_), _) => types.iter().all(|&arg| arg == types[0]),
        (
            Op::Shuffle
            | Op::Permute(_)
            | Op::PickInRow(_)
            | Op::SwapRows(_)
            | Op::SetRegister(_)
            | Op::Push
            | Op::Pull
            | Op::FirstLane,
            _,
        ) => types.iter().all(|&arg| arg == Type::I32),
        (Op::Matrix(_), _) => types.iter().all(|&arg| arg.bits() == 32),
        (Op::Ballot | Op::If(_), _) => types == [Type::I1],
        (Op::Else(region) | Op::EndIf(region), _) => {
            types_of_results(kernel.markers(region).close).eq(types.iter().copied())
        }
        (Op::ExitIf(_), _) => types[0] == Type::I1,
        (Op::Continue(region), _) => {
            types_of_results(kernel.markers(region).open).eq(types.iter().copied())
        }
        _ => true,
    }
}
