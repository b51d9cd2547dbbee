//! The syntax of the `llvm` dialect's types, which drop their `!llvm.` inside one another.

use super::Parser;
use crate::{LlvmType, Result, Type, TypeKind};

impl Parser<'_> {
    /// What follows `!llvm.keyword`, or `None` for a type that is only kept as text.
    pub(super) fn llvm_type(&mut self, keyword: &str) -> Result<Option<LlvmType>> {
        Ok(Some(match keyword {
            "void" => LlvmType::Void,
            "ptr" if self.sees("<") => self.pointer_space()?,
            "ptr" => LlvmType::Pointer(0),
            "array" => {
                self.expect("<")?;
                let length = self.unsigned()?;
                self.times()?;
                let element = self.inner_type()?;
                self.expect(">")?;
                LlvmType::Array(length, element)
            }
            "struct" => return self.struct_body(),
            "func" => {
                self.expect("<")?;
                let result = self.inner_type()?;
                let (mut inputs, mut is_variadic) = (Vec::new(), false);
                self.list("(", ")", |parser| {
                    is_variadic = parser.eat("...");
                    if is_variadic { Ok(()) } else { parser.inner_type().map(|ty| inputs.push(ty)) }
                })?;
                self.expect(">")?;
                let result =
                    Some(result).filter(|&ty| self.ir.llvm_type(ty) != Some(&LlvmType::Void));
                LlvmType::Function { inputs: inputs.into(), result, is_variadic }
            }
            _ => return Ok(None),
        }))
    }

    fn pointer_space(&mut self) -> Result<LlvmType> {
        self.expect("<")?;
        let space = self.unsigned()?;
        self.expect(">").map(|()| LlvmType::Pointer(space))
    }

    fn struct_body(&mut self) -> Result<Option<LlvmType>> {
        let start = self.at;
        self.expect("<")?;
        let name =
            self.sees("\"").then(|| self.string()).transpose()?.map(|name| self.ir.intern(&name));
        if name.is_some() && (!self.eat(",") || self.sees("opaque")) {
            self.at = start;
            return Ok(None);
        }
        let (is_packed, mut fields) = (self.eat("packed"), Vec::new());
        self.list("(", ")", |parser| parser.inner_type().map(|ty| fields.push(ty)))?;
        self.expect(">")?;
        Ok(Some(LlvmType::Struct { name, is_packed, fields: fields.into() }))
    }

    fn inner_type(&mut self) -> Result<Type> {
        const KEYWORDS: [&str; 9] =
            ["ptr", "array", "struct", "func", "void", "token", "label", "metadata", "target"];
        let (start, keyword) = (self.at, self.peek_word());
        if !KEYWORDS.contains(&keyword) {
            return self.ty();
        }
        self.expect(keyword)?;
        let kind = match self.nested(|parser| parser.llvm_type(keyword))? {
            Some(ty) => TypeKind::Llvm(ty),
            None => {
                self.sees("<").then(|| self.angle_body()).transpose()?;
                TypeKind::Opaque(
                    self.ir.intern(&format!("!llvm.{}", &self.source[start..self.last_end])),
                )
            }
        };
        Ok(self.ir.intern_type(kind))
    }

    /// A pointer where no other type can stand, so that `<1>` says enough.
    pub(crate) fn pointer_type(&mut self) -> Result<Type> {
        if !self.sees("<") {
            return self.ty();
        }
        let pointer = self.pointer_space()?;
        Ok(self.ir.intern_type(TypeKind::Llvm(pointer)))
    }
}
