//! Globals and the heads of functions.

use wavelift_base::Result;
use wavelift_llvm::{self as llvm, AddressSpace, Align, Constant, Convention, Function, Global};
use wavelift_llvm::{Parameter, Symbol, Value};
use wavelift_mlir::ops::{CallingConvention, Linkage, UnnamedAddr, Visibility, Word};
use wavelift_mlir::{LlvmType, Op, OpKind, key};

use super::kernels::is_kernel;
use super::names::{is_external, name_symbols};
use super::{Purpose, Translator};

/// Attributes of a symbol that change its meaning, and that the module has no place for.
const UNSUPPORTED: [&str; 5] =
    ["garbageCollector", "personality", "associated", "absolute_symbol", "comdat"];

impl Translator<'_> {
    /// Declares all of these functions and globals, and then defines them.
    pub(super) fn symbols(&mut self, symbols: &[Op]) -> Result<()> {
        let (ir, named) = (self.ir, name_symbols(self.ir, self.purpose, symbols)?);
        for (name, merged) in &named {
            self.op = merged[0];
            let symbol = self.symbol(name)?;
            let address = match ir.kind(self.op) {
                OpKind::LlvmFunc => self.declare_function(symbol)?,
                _ => self.declare_global(symbol)?,
            };
            self.symbols.extend(merged.iter().map(|&op| (op, address)));
        }
        for merged in named.values() {
            self.op = merged[0];
            match self.module.as_constant(self.symbols[&self.op]) {
                Some(&Constant::Function(id)) => self.module.functions[id].body = self.body()?,
                Some(&Constant::Global(id)) => {
                    self.module.globals[id].initialiser =
                        self.initialiser(self.module.globals[id].ty)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn symbol(&self, name: &str) -> Result<Symbol> {
        let (ir, op) = (self.ir, self.op);
        // A comdat says which definition a linker keeps.
        let matters = |name: &&str| *name != "comdat" || self.purpose == Purpose::Text;
        if let Some(name) =
            UNSUPPORTED.into_iter().filter(matters).find(|it| self.attr(it).is_some())
        {
            return self.refuse(
                &format!("has `{name}`, which wavelift cannot translate"),
                self.way_round(),
            );
        }
        let space = ir.int_attr(op, key::ADDR_SPACE).unwrap_or(0);
        let Some(space) = u32::try_from(space).ok().filter(|space| space >> 24 == 0) else {
            return self
                .refuse("is in an address space that LLVM lacks", "use a number below 2^24");
        };
        Ok(Symbol {
            space: AddressSpace(space),
            linkage: self.word::<Linkage, _>(llvm::Linkage::from_word).unwrap_or_default(),
            visibility: self.word::<Visibility, _>(llvm::Visibility::from_word).unwrap_or_default(),
            is_dso_local: self.attr("dso_local").is_some(),
            unnamed_addr: self.word::<UnnamedAddr, _>(llvm::UnnamedAddr::from_word),
            section: self.attr("section").and_then(|name| ir.as_text(name)).map(Into::into),
            align: self.alignment()?,
            ..Symbol::new(name, ir.span(op))
        })
    }

    /// An attribute of the current operation whose word LLVM has too, without MLIR's underscore.
    pub(super) fn word<W: Word, T>(&self, from_word: fn(&str) -> Option<T>) -> Option<T> {
        from_word(self.ir.word_attr::<W>(self.op)?.word().trim_start_matches('_'))
    }

    /// The `alignment` of the current operation, where 0 is none.
    pub(super) fn alignment(&self) -> Result<Option<Align>> {
        match self.ir.int_attr(self.op, key::ALIGNMENT) {
            None | Some(0) => Ok(None),
            Some(bytes) => self.align(bytes).map(Some),
        }
    }

    pub(super) fn align(&self, bytes: i64) -> Result<Align> {
        let cause = "has an alignment that LLVM lacks";
        Align::new(bytes as u64)
            .map_or_else(|| self.refuse(cause, "use a power of two up to 2^32"), Ok)
    }

    pub(super) fn convention(&self) -> Convention {
        let from_word = |word: &str| {
            Convention::from_word(word).or_else(|| Convention::from_word(word.strip_suffix("cc")?))
        };
        self.word::<CallingConvention, _>(from_word).unwrap_or_default()
    }

    fn declare_global(&mut self, symbol: Symbol) -> Result<Value> {
        let (ir, op) = (self.ir, self.op);
        let ty = self.ty_or_void(ir.type_attr(op, key::GLOBAL_TYPE))?;
        let mode = self.attr("tls_mode").map(|mode| ir.as_int(mode));
        let global = Global {
            is_constant: ir.has_attr(op, key::CONSTANT),
            is_externally_initialised: self.attr("externally_initialized").is_some(),
            is_thread_local: ir.has_attr(op, key::THREAD_LOCAL)
                || mode.is_some_and(|it| it != Some(0)),
            ..Global::new(symbol, ty, None)
        };
        Ok(self.module.add_global(global).1)
    }

    /// The attribute of the current global, or what its region returns.
    fn initialiser(&mut self, ty: llvm::Type) -> Result<Option<Value>> {
        let (ir, global) = (self.ir, self.op);
        if let Some(value) = ir.attr(global, key::VALUE) {
            return self.constant_of(value, ty).map(Some);
        }
        if ir.entry(ir.regions(global)[0]).is_none() {
            return Ok((!is_external(ir, global)).then(|| self.module.intern(ty, Constant::Undef)));
        }
        for op in ir.ops_in(ir.regions(global)[0]) {
            self.op = op;
            if let (OpKind::LlvmReturn, &[returned]) = (ir.kind(op), ir.operands(op)) {
                return Ok(self.known(returned));
            }
            if !self.becomes_constant()? {
                break;
            }
        }
        let cause = "is not a constant that wavelift can compute";
        self.refuse(cause, "initialise the global with an attribute")
    }

    fn declare_function(&mut self, symbol: Symbol) -> Result<Value> {
        let (ir, op) = (self.ir, self.op);
        let ty = ir.type_attr(op, key::FUNCTION_TYPE).and_then(|ty| ir.llvm_type(ty));
        let Some(&LlvmType::Function { ref inputs, result, is_variadic }) = ty else {
            return self.refuse("has a type that is not an `!llvm.func`", "give it one");
        };
        let mut parameters = Vec::new();
        for (position, &input) in inputs.iter().enumerate() {
            let attributes = self.parameter_attributes(key::ARG_ATTRS, position)?;
            parameters.push(Parameter { attributes, ..Parameter::new(self.ty(input)?) });
        }
        let is_kernel = match self.purpose {
            Purpose::Text => self.attr("rocdl.kernel").is_some(),
            Purpose::Kernels => is_kernel(ir, op),
        };
        let function = Function {
            convention: if is_kernel { Convention::AmdgpuKernel } else { self.convention() },
            result_attributes: self.parameter_attributes(key::RES_ATTRS, 0)?,
            is_variadic,
            attributes: self.function_attributes(is_kernel)?,
            metadata: self.function_metadata()?,
            ..Function::new(symbol, self.ty_or_void(result)?, parameters)
        };
        Ok(self.add_function(function))
    }

    pub(super) fn add_function(&mut self, function: Function) -> Value {
        let name = function.symbol.name.clone();
        *self.functions.entry(name).or_insert(self.module.add_function(function).1)
    }
}
