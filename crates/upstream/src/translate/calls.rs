//! Calls of functions and of inline assembly, and the declarations that other calls need.

use wavelift_base::Result;
use wavelift_llvm::{Assembly, Attribute, CallSite, CallSiteId, Callee, Constant, Function, Op};
use wavelift_llvm::{Parameter, Symbol, TailCall, Type, Value};
use wavelift_mlir::ops::{self, AsmDialect};
use wavelift_mlir::{AttrKind, LlvmType, OpKind, key};

use super::Translator;

impl Translator<'_> {
    /// The current operation, which has these operands, as a call.
    pub(super) fn call(&mut self, operands: &mut Vec<Value>) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        match (ir.kind(op), ir.referenced_symbol(op, key::CALLEE)) {
            (OpKind::LlvmCall, None) => {}
            (OpKind::LlvmCall, Some(callee)) => match self.symbols.get(&callee) {
                Some(&callee) => operands.insert(0, callee),
                None => return self.refuse_operation(),
            },
            (OpKind::LlvmInlineAsm, _) => operands.insert(0, self.assembly()?),
            _ => return self.intrinsic(operands),
        }
        let fixed_arguments =
            match ir.type_attr(op, key::VAR_CALLEE_TYPE).and_then(|ty| ir.llvm_type(ty)) {
                Some(LlvmType::Function { inputs, is_variadic: true, .. })
                    if inputs.len() < operands.len() =>
                {
                    Some(inputs.len() as u32)
                }
                _ => None,
            };
        let site = CallSite {
            convention: self.convention(),
            tail: self.word::<ops::TailCall, _>(TailCall::from_word),
            fixed_arguments,
            attributes: self.function_flags().collect(),
            ..self.call_site(operands.len() - 1)?
        };
        let result = self.result_type()?;
        let value = self.push_call(site, result, operands);
        self.define_result(value);
        Ok(())
    }

    /// A site with the attributes that the current operation gives its result and so many arguments.
    pub(super) fn call_site(&mut self, arguments: usize) -> Result<CallSite> {
        let result_attributes = self.parameter_attributes(key::RES_ATTRS, 0)?;
        let mut site = CallSite { result_attributes, ..CallSite::default() };
        if self.ir.has_attr(self.op, key::ARG_ATTRS) {
            let attributes = (0..arguments).map(|at| self.parameter_attributes(key::ARG_ATTRS, at));
            site.argument_attributes = attributes.collect::<Result<_>>()?;
        }
        Ok(site)
    }

    pub(super) fn push_call(&mut self, site: CallSite, result: Type, operands: &[Value]) -> Value {
        let is_plain = site == CallSite::default();
        let site = if is_plain { CallSiteId::PLAIN } else { self.module.call_sites.push(site) };
        let inst = self.inst(Op::Call(site), result);
        self.code.body.push(inst, operands).into()
    }

    fn assembly(&mut self) -> Result<Value> {
        let (ir, op) = (self.ir, self.op);
        let has_attributes = self
            .attr("operand_attrs")
            .is_some_and(|it| *ir.attr_kind(it) != AttrKind::Array([].into()));
        if has_attributes || ir.word_attr(op) == Some(AsmDialect::Intel) {
            return self.refuse_operation();
        }
        let assembly = Assembly {
            text: self.text_of(key::ASM_STRING).unwrap_or_default().into(),
            constraints: self.text_of(key::CONSTRAINTS).unwrap_or_default().into(),
            has_side_effects: ir.has_attr(op, key::HAS_SIDE_EFFECTS),
            aligns_stack: ir.has_attr(op, key::IS_ALIGN_STACK),
        };
        Ok(self.module.intern(Type::PTR, Constant::Assembly(Box::new(assembly))))
    }

    /// The function of this name for these arguments, which is declared if it was not. Where an
    /// intrinsic's name is taken for other types, it gets those as suffixes, which LLVM corrects.
    pub(super) fn declared(
        &mut self,
        mut name: String,
        result: Type,
        arguments: &[Value],
    ) -> Value {
        let types: Vec<Type> =
            arguments.iter().map(|&it| self.module.type_of(&self.code.body, it)).collect();
        while let Some(&address) = self.functions.get(name.as_str()) {
            let fits = |own: &Function| {
                own.result == result && own.parameters.iter().map(|it| &it.ty).eq(&types)
            };
            match self.module.callee(address) {
                Callee::Function(id)
                    if name.starts_with("llvm.") && !fits(&self.module.functions[id]) =>
                {
                    types.iter().chain([&result]).for_each(|&ty| self.mangle(&mut name, ty));
                }
                _ => return address,
            }
        }
        let parameters = types.into_iter().map(Parameter::new).collect();
        self.add_function(Function::new(
            Symbol::new(name, self.ir.span(self.op)),
            result,
            parameters,
        ))
    }
}

/// Gives one argument of a call an attribute.
pub(super) fn add_attribute(site: &mut CallSite, position: usize, attribute: Attribute) {
    let count = site.argument_attributes.len().max(position + 1);
    site.argument_attributes.resize_with(count, Default::default);
    site.argument_attributes[position].0.push(attribute);
}
