//! The module, as tables that handles index.
//!
//! Types and constants are interned. An instruction is a few words that own nothing: what is rare,
//! such as attachments and the attributes of a call, lies in a table of the module. So an
//! instruction is copied from one [`Body`] to another by pushing it with new operands.

mod attributes;
mod body;
mod calls;
mod constants;
mod data_layout;
mod instruction;
mod keywords;
mod metadata;
mod symbols;
mod types;

pub use attributes::*;
pub use body::*;
pub use calls::*;
pub use constants::*;
pub use cranelift_entity::EntityRef;
pub use data_layout::*;
pub use instruction::*;
pub use keywords::*;
pub use metadata::*;
pub use symbols::*;
pub use types::*;

use cranelift_entity::PrimaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wavelift_base::Span;

/// A module of LLVM IR.
#[derive(Clone, Debug)]
pub struct Module {
    /// `source_filename`
    pub source_filename: Option<Box<str>>,
    /// `target triple`, with its place in the text.
    pub triple: Option<(Box<str>, Span)>,
    /// `target datalayout` as it is written. [`Types::layout`] is what it means.
    pub data_layout: Option<Box<str>>,
    /// Its types.
    pub types: Types,
    /// Its functions, defined or declared.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Its variables.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// Its aliases.
    pub aliases: PrimaryMap<AliasId, Alias>,
    /// The attachments of instructions and functions.
    pub metadata: PrimaryMap<MetadataId, Metadata>,
    /// The attributes of calls.
    pub call_sites: PrimaryMap<CallSiteId, CallSite>,
    /// `!llvm.module.flags`
    pub flags: Vec<ModuleFlag>,
    /// The strings of `!llvm.printf.fmts`.
    pub printf_formats: Vec<String>,
    pub(crate) constants: IndexSet<(Type, Constant), FxBuildHasher>,
}

impl Default for Module {
    /// An empty module with AMDGPU's layout.
    fn default() -> Module {
        Module::new(DataLayout::default())
    }
}

impl Module {
    /// An empty module whose types are measured by `layout`.
    pub fn new(layout: DataLayout) -> Module {
        Module {
            source_filename: None,
            triple: None,
            data_layout: None,
            types: Types::new(layout),
            functions: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            aliases: PrimaryMap::new(),
            metadata: PrimaryMap::from_iter([Metadata::default()]),
            call_sites: PrimaryMap::from_iter([CallSite::default()]),
            flags: Vec::new(),
            printf_formats: Vec::new(),
            constants: IndexSet::default(),
        }
    }

    /// Adds a function, and gives its address as well.
    pub fn add_function(&mut self, function: Function) -> (FunctionId, Value) {
        let pointer = self.types.pointer(function.symbol.space);
        let id = self.functions.push(function);
        (id, self.intern(pointer, Constant::Function(id)))
    }

    /// Adds a variable, and gives its address as well.
    pub fn add_global(&mut self, global: Global) -> (GlobalId, Value) {
        let pointer = self.types.pointer(global.symbol.space);
        let id = self.globals.push(global);
        (id, self.intern(pointer, Constant::Global(id)))
    }

    /// The type of an operand of `body`.
    #[inline]
    pub fn type_of(&self, body: &Body, value: Value) -> Type {
        match value.kind() {
            ValueKind::Local(local) => body[local].ty,
            ValueKind::Constant(constant) => self.constant_type(constant),
            ValueKind::Block(_) => Type::LABEL,
        }
    }

    /// The kernels that it defines.
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions
            .iter()
            .filter(|(_, function)| function.is_kernel() && function.body.is_some())
    }

    /// The value of a module flag that is an integer.
    pub fn int_flag(&self, name: &str) -> Option<u32> {
        match self.flags.iter().find(|flag| *flag.name == *name)?.value {
            FlagValue::Int(value) => Some(value),
            FlagValue::String(_) => None,
        }
    }

    /// The chip that the module is for, such as `gfx942`, and the place that says so: the first
    /// kernel with a `"target-cpu"`, or else a triple such as `amdgpu9.42-amd-amdhsa`.
    pub fn chip(&self) -> Option<(String, Span)> {
        let of_kernel = self.kernels().find_map(|(_, kernel)| {
            let chip = kernel.attributes.string("target-cpu")?;
            let is_chip = !matches!(chip, "" | "generic" | "generic-hsa");
            is_chip.then(|| (chip.to_owned(), kernel.symbol.span))
        });
        of_kernel.or_else(|| {
            let (triple, span) = self.triple.as_ref()?;
            let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
            let chip = match version.split_once('.') {
                Some((major, minor)) if minor.len() > 1 => format!("gfx{major}{minor}"),
                Some((major, minor)) => format!("gfx{major}-{minor}-generic"),
                None if version.is_empty() => return None,
                None => format!("gfx{version}-generic"),
            };
            Some((chip, *span))
        })
    }
}
