//! Functions, variables and aliases.

use cranelift_entity::entity_impl;
use wavelift_base::Span;

use super::{AddressSpace, Align, Attributes, Body, Convention, Linkage, MetadataId, Type};
use super::{UnnamedAddr, Value, Visibility};

/// A [`Function`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A [`Global`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// An [`Alias`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AliasId(u32);
entity_impl!(AliasId, "alias");

/// What functions, variables and aliases have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    /// Without the `@`. Empty if the text gives it only a number.
    pub name: Box<str>,
    /// Its name in the text.
    pub span: Span,
    /// Where it lies.
    pub space: AddressSpace,
    /// How it is linked.
    pub linkage: Linkage,
    /// Who may see it.
    pub visibility: Visibility,
    /// `dso_local`
    pub is_dso_local: bool,
    /// Where its address does not matter.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// The section that it asks for.
    pub section: Option<Box<str>>,
    /// The alignment that it asks for.
    pub align: Option<Align>,
}

impl Symbol {
    /// An external symbol in address space 0.
    pub fn new(name: impl Into<Box<str>>, span: Span) -> Symbol {
        Symbol { name: name.into(), span, ..Symbol::default() }
    }
}

/// A global variable or constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its name and linkage.
    pub symbol: Symbol,
    /// The type of its content.
    pub ty: Type,
    /// Its content, a constant, unless it is only declared.
    pub initialiser: Option<Value>,
    /// `constant`, not `global`.
    pub is_constant: bool,
    /// `externally_initialized`: the host may change it before a kernel starts.
    pub is_externally_initialised: bool,
    /// `thread_local`
    pub is_thread_local: bool,
}

impl Global {
    /// A variable that can be written.
    pub fn new(symbol: Symbol, ty: Type, initialiser: Option<Value>) -> Global {
        let (is_constant, is_externally_initialised, is_thread_local) = (false, false, false);
        Global { symbol, ty, initialiser, is_constant, is_externally_initialised, is_thread_local }
    }
}

/// Another name for an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// Its name and linkage.
    pub symbol: Symbol,
    /// The type of what lies there.
    pub ty: Type,
    /// The address, a constant. In a verified module it is not made from an alias.
    pub target: Value,
}

/// A parameter of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its type.
    pub ty: Type,
    /// Without the `%`. Empty if the text gives it only a number.
    pub name: Box<str>,
    /// Its attributes.
    pub attributes: Attributes,
}

impl Parameter {
    /// One without a name or attributes.
    pub fn new(ty: Type) -> Parameter {
        Parameter { ty, name: Box::default(), attributes: Attributes::default() }
    }
}

/// A function that is defined or declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its name and linkage.
    pub symbol: Symbol,
    /// How it is called.
    pub convention: Convention,
    /// What it returns. For an intrinsic, go by each call's own types.
    pub result: Type,
    /// The attributes of what it returns.
    pub result_attributes: Attributes,
    /// Its body starts with an argument for each.
    pub parameters: Vec<Parameter>,
    /// Whether it takes more arguments than those.
    pub is_variadic: bool,
    /// Its own attributes.
    pub attributes: Attributes,
    /// Its attachments.
    pub metadata: MetadataId,
    /// Its code, unless it is only declared.
    pub body: Option<Body>,
}

impl Function {
    /// A declaration without attributes.
    pub fn new(symbol: Symbol, result: Type, parameters: Vec<Parameter>) -> Function {
        Function {
            symbol,
            convention: Convention::C,
            result,
            result_attributes: Attributes::default(),
            parameters,
            is_variadic: false,
            attributes: Attributes::default(),
            metadata: MetadataId::NONE,
            body: None,
        }
    }

    /// Without the `@`.
    pub fn name(&self) -> &str {
        &self.symbol.name
    }

    /// Whether LLVM itself gives it its meaning.
    pub fn is_intrinsic(&self) -> bool {
        self.symbol.name.starts_with("llvm.")
    }

    /// Whether the host can launch it.
    pub fn is_kernel(&self) -> bool {
        matches!(self.convention, Convention::AmdgpuKernel | Convention::SpirKernel)
    }
}
