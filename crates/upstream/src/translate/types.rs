//! Types, as LLVM spells them.

use wavelift_base::Result;
use wavelift_mlir::{LlvmType, MAX_NESTING, Signedness, Type, TypeKind};

use super::{Translator, identifier};

/// Aliases can double a type's length at each step.
const MAX_LENGTH: usize = 1 << 16;

impl Translator<'_> {
    pub(super) fn ty(&mut self, ty: Type) -> Result<String> {
        self.nested_type(ty, 0)
    }

    /// A result, which may be absent.
    pub(super) fn ty_or_void(&mut self, ty: Option<Type>) -> Result<String> {
        ty.map_or_else(|| Ok("void".into()), |ty| self.ty(ty))
    }

    fn nested_type(&mut self, ty: Type, depth: usize) -> Result<String> {
        if let Some(text) = self.types.get(&ty) {
            // The text is copied a few times on its way into the module.
            return self.afford(self.budget.take(4 * text.len())).map(|()| text.clone());
        }
        let text = (depth < MAX_NESTING).then(|| self.new_type(ty, depth + 1)).transpose()?;
        let Some(text) = text.filter(|text| text.len() < MAX_LENGTH) else {
            return self
                .refuse("has a type that is too large to write", "nest fewer types in each other");
        };
        self.types.insert(ty, text.clone());
        Ok(text)
    }

    fn list(&mut self, types: &[Type], depth: usize) -> Result<Vec<String>> {
        types.iter().map(|&ty| self.nested_type(ty, depth)).collect()
    }

    fn new_type(&mut self, ty: Type, depth: usize) -> Result<String> {
        let ir = self.ir;
        Ok(match *ir.type_kind(ty) {
            TypeKind::Int(bits @ 1.., Signedness::Signless) => format!("i{bits}"),
            TypeKind::Float(_, "f16") => "half".into(),
            TypeKind::Float(_, "bf16") => "bfloat".into(),
            TypeKind::Float(_, "f32") => "float".into(),
            TypeKind::Float(_, "f64") => "double".into(),
            TypeKind::Vector(_, element) if ir.shape(ty).len() == 1 => {
                format!("<{} x {}>", ir.shape(ty)[0], self.nested_type(element, depth)?)
            }
            TypeKind::Llvm(LlvmType::Void) => "void".into(),
            TypeKind::Llvm(LlvmType::Pointer(0)) => "ptr".into(),
            TypeKind::Llvm(LlvmType::Pointer(space)) => format!("ptr addrspace({space})"),
            TypeKind::Llvm(LlvmType::Array(length, element)) => {
                format!("[{length} x {}]", self.nested_type(element, depth)?)
            }
            TypeKind::Llvm(LlvmType::Struct { name, is_packed, ref fields }) => {
                let body = braced(&self.list(fields, depth)?, is_packed);
                let Some(name) = name.map(|name| identifier('%', ir.text(name))) else {
                    return Ok(body);
                };
                if *self.structs.entry(name.clone()).or_insert_with(|| body.clone()) != body {
                    return self
                        .refuse(&format!("gives the struct {name} a second body"), "rename one");
                }
                name
            }
            TypeKind::Llvm(LlvmType::Function { ref inputs, result, is_variadic }) => {
                let mut inputs = self.list(inputs, depth)?;
                inputs.extend(is_variadic.then(|| "...".into()));
                let result = self.list(result.as_slice(), depth)?.pop();
                format!("{} ({})", result.as_deref().unwrap_or("void"), inputs.join(", "))
            }
            _ => {
                let cause = format!(
                    "has `{}`, which is not a type that wavelift can write for LLVM",
                    ir.show_type(ty)
                );
                return self.refuse(
                    &cause,
                    "lower it to integers, floats, pointers and aggregates of them",
                );
            }
        })
    }

    /// A type's part in the name of an overloaded intrinsic.
    pub(super) fn mangled(&self, ty: Type) -> String {
        let ir = self.ir;
        match (ir.shape(ty), ir.pointer_space(ir.element(ty))) {
            ([length], _) => format!("v{length}{}", self.mangled(ir.element(ty))),
            (_, Some(space)) => format!("p{space}"),
            _ => ir.show_type(ty),
        }
    }
}

/// The fields of a struct, or of a constant of one.
pub(super) fn braced(fields: &[String], is_packed: bool) -> String {
    let plain =
        if fields.is_empty() { "{}".into() } else { format!("{{ {} }}", fields.join(", ")) };
    if is_packed { format!("<{plain}>") } else { plain }
}
