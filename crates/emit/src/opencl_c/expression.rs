//! The expression for each operation that touches no memory.

use wavelift_kir::{Axis, Binary, Conversion, Domain, Id, Op, Predicate, Type, Unary, Value};

use super::{Need, Writer, type_name};

pub(super) fn literal(ty: Type, bits: u64) -> String {
    let is_plain =
        |class| matches!(class, std::num::FpCategory::Normal | std::num::FpCategory::Zero);
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let number = if bits < 0x1_0000 { bits.to_string() } else { format!("{bits:#x}") };
    match (ty, ty.bits()) {
        (Type::F32, _) if is_plain(single.classify()) => format!("{single:?}f"),
        (Type::F64, _) if is_plain(double.classify()) => format!("{double:?}"),
        (Type::F32, _) => format!("as_float({bits:#x}u)"),
        (Type::F64, _) => format!("as_double({bits:#x}ul)"),
        (_, 1) => (bits != 0).to_string(),
        (_, 32) => format!("{number}u"),
        (_, 64) => format!("{number}ul"),
        _ => format!("({}){number}", type_name(ty)),
    }
}

pub(super) fn signed_name(ty: Type) -> &'static str {
    type_name(ty).trim_start_matches('u')
}

impl Writer<'_> {
    /// There is none for an operation that lowering should have removed.
    pub(super) fn expression(&mut self, value: Value) -> Option<String> {
        let kernel = &self.function.kernel;
        let (op, ty, args) = (kernel.op(value), kernel.ty(value), kernel.args(value));
        let from = args.first().map_or(ty, |&arg| kernel.ty(arg));
        let names: Vec<String> = args.iter().map(|&arg| self.name(arg)).collect();
        if ty == Type::F16 && matches!(op, Op::Binary(_) | Op::Fma) {
            let halves: Vec<String> = names.iter().map(|name| format!("as_half({name})")).collect();
            self.needs.insert(Need::Halves);
            return Some(format!("as_ushort({})", arithmetic(op, ty, &halves)?));
        }
        Some(match (op, &names[..]) {
            (Op::Id(id), _) => id_query(id),
            (Op::Compare(predicate), [a, b]) => comparison(predicate, from, a, b),
            (Op::Select, [condition, a, b]) => format!("{condition} ? {a} : {b}"),
            (Op::Convert(conversion), [a]) => self.conversion(conversion, from, ty, a),
            (Op::Pair, [low, _]) if kernel.as_zero_extended(value).is_some() => low.clone(),
            (Op::Pair, [low, high]) => format!("upsample({high}, {low})"),
            (Op::Low, [pair]) => format!("({}){pair}", type_name(ty)),
            (Op::High, [pair]) => format!("({})({pair} >> {})", type_name(ty), ty.bits()),
            (Op::Shuffle, [word, lane]) => format!("sub_group_shuffle({word}, {lane})"),
            (Op::Ballot, [vote]) if ty == Type::I32 => format!("sub_group_ballot({vote}).x"),
            (Op::Ballot, [vote]) => format!("as_ulong(sub_group_ballot({vote}).xy)"),
            _ => arithmetic(op, ty, &names)?,
        })
    }

    fn conversion(&mut self, conversion: Conversion, from: Type, to: Type, a: &str) -> String {
        let name = type_name(to);
        match conversion {
            Conversion::Bitcast if type_name(from) == name => a.into(),
            Conversion::Bitcast => format!("as_{name}({a})"),
            Conversion::SignExtend | Conversion::FromSigned => {
                format!("({name})({}){a}", signed_name(from))
            }
            Conversion::ToSigned => format!("({name})({}){a}", signed_name(to)),
            Conversion::Float if from == Type::F16 || to == Type::F16 => {
                let (need, expression) = match (self.unit.native_f16, from) {
                    (true, Type::F16) => (Need::Halves, format!("(float)as_half({a})")),
                    (true, _) => (Need::Halves, format!("as_ushort((half){a})")),
                    (false, Type::F16) => (Need::FromHalf, format!("f16_to_float({a})")),
                    (false, _) => (Need::ToHalf, format!("float_to_f16({a})")),
                };
                self.needs.insert(need);
                expression
            }
            _ => format!("({name}){a}"),
        }
    }
}

fn id_query(id: Id) -> String {
    let along = |function: &str, axis: Axis| format!("{function}({})", axis as usize);
    match id {
        Id::Thread(axis) => along("get_local_id", axis),
        Id::Block(axis) => along("get_group_id", axis),
        Id::BlockSize(axis) => along("get_local_size", axis),
        Id::GridSize(axis) => along("get_num_groups", axis),
        Id::Wave => unreachable!("the portable pass computes it"),
        Id::Lane => "get_sub_group_local_id()".into(),
    }
}

fn comparison(predicate: Predicate, ty: Type, a: &str, b: &str) -> String {
    if predicate.outcomes & Predicate::UNORDERED != 0 {
        return match predicate.inverted() {
            Predicate::FEQ => format!("{a} != {b}"),
            _ if predicate == Predicate::NAN => format!("isunordered({a}, {b})"),
            ordered => format!("!({})", comparison(ordered, ty, a, b)),
        };
    }
    let cast = match predicate.domain {
        Domain::Signed => format!("({})", signed_name(ty)),
        _ => String::new(),
    };
    match ["", "<", "==", "<=", ">", "!=", ">=", ""][usize::from(predicate.outcomes)] {
        "" => format!("isordered({a}, {b})"),
        "!=" if predicate.domain == Domain::Float => format!("{a} < {b} || {a} > {b}"),
        operator => format!("{cast}{a} {operator} {cast}{b}"),
    }
}

/// How an operation is written.
enum Form {
    Operator(&'static str),
    Call(&'static str),
}

fn arithmetic(op: Op, ty: Type, args: &[String]) -> Option<String> {
    use {Binary::*, Form::*};
    let form = match op {
        Op::Fma => Call("fma"),
        Op::Unary(op) => Call(match op {
            Unary::LeadingZeros => "clz",
            Unary::CountOnes => "popcount",
            Unary::FNeg => return Some(format!("-({})", args[0])),
            Unary::FAbs => "fabs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Truncate => "trunc",
            Unary::RoundEven => "rint",
            _ => return None,
        }),
        Op::Binary(op) => match op {
            Add | FAdd => Operator("+"),
            Sub | FSub => Operator("-"),
            Mul | FMul => Operator("*"),
            UDiv | SDiv | FDiv => Operator("/"),
            URem | SRem => Operator("%"),
            And => Operator("&"),
            Or => Operator("|"),
            Xor => Operator("^"),
            // OpenCL C, too, takes the count modulo the width.
            Shl => Operator("<<"),
            LShr | AShr => Operator(">>"),
            UMulHigh | SMulHigh => Call("mul_hi"),
            UMin | SMin => Call("min"),
            UMax | SMax => Call("max"),
            MinNum => Call("fmin"),
            MaxNum => Call("fmax"),
            CopySign => Call("copysign"),
            _ => return None,
        },
        _ => return None,
    };
    let is_signed = matches!(op, Op::Binary(SDiv | SRem | AShr | SMulHigh | SMin | SMax));
    let cast = if is_signed { format!("({})", signed_name(ty)) } else { String::new() };
    let args: Vec<String> = args.iter().map(|arg| format!("{cast}{arg}")).collect();
    Some(match form {
        Operator(operator) => args.join(&format!(" {operator} ")),
        Call(function) => format!("{function}({})", args.join(", ")),
    })
}
