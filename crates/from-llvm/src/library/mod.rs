//! AMD's device library, which is built in: `__ocml_*` and `__ockl_*`.

use wavelift_base::Result;
use wavelift_kir::{Axis, Function, Id, Predicate, Signedness, Unary};

use crate::Importer;
use crate::intrinsics::Class;
use crate::values::Slot;

impl Importer<'_> {
    /// A call of a function that has no body and is no intrinsic.
    pub(crate) fn library_call(&mut self, name: &str) -> Result<Slot> {
        let stem = name.strip_prefix("__ocml_").and_then(|name| name.rsplit_once('_'));
        match (name, stem.map(|(stem, _)| stem)) {
            ("__ockl_get_local_size", _) => self.size_along_axis(Id::BlockSize),
            ("__ockl_get_num_groups", _) => self.size_along_axis(Id::GridSize),
            (_, Some("floor")) => self.on_floats(|b, [x]| b.unary(Unary::Floor, x)),
            (_, Some("ceil")) => self.on_floats(|b, [x]| b.unary(Unary::Ceil, x)),
            (_, Some("fabs")) => self.on_floats(|b, [x]| b.unary(Unary::FAbs, x)),
            (_, Some(stem)) if let Some(function) = of_one(stem) => {
                let arguments = self.alike_arguments::<1>(Class::Float)?;
                self.math_function(function, arguments)
            }
            (_, Some(stem)) if let Some(function) = of_two(stem) => {
                let arguments = self.alike_arguments::<2>(Class::Float)?;
                self.math_function(function, arguments)
            }
            _ => self.refuse(
                "is of a function that has no body",
                "define it in this module: wavelift links with nothing",
            ),
        }
    }

    fn size_along_axis(&mut self, id: fn(Axis) -> Id) -> Result<Slot> {
        let ([axis], ty) = (self.arguments()?, self.of_class(Class::Integer, self.inst.ty)?);
        let (axis, mut size) = (self.word(axis)?, self.b.u32(1));
        for own in Axis::ALL {
            let (is_this, along) =
                (self.b.compare_int(Predicate::EQ, axis, own as i64), self.b.id(id(own)));
            size = self.b.select(is_this, along, size);
        }
        let size = self.b.resize(size, ty.part_types()[0], Signedness::Unsigned);
        Ok(self.slot_with(size))
    }
}

fn of_one(name: &str) -> Option<Function> {
    Some(match name {
        "sqrt" => Function::Sqrt,
        "rsqrt" => Function::Rsqrt,
        "round" => Function::Round,
        "exp" => Function::Exp,
        "exp2" => Function::Exp2,
        "expm1" => Function::Expm1,
        "log" => Function::Log,
        "log2" => Function::Log2,
        "log1p" => Function::Log1p,
        "sin" => Function::Sin,
        "cos" => Function::Cos,
        "tanh" => Function::Tanh,
        "erf" => Function::Erf,
        _ => return None,
    })
}

fn of_two(name: &str) -> Option<Function> {
    Some(match name {
        "pow" => Function::Pow,
        "atan2" => Function::Atan2,
        "fmod" => Function::Remainder,
        _ => return None,
    })
}
