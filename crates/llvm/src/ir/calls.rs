//! What a call says besides its operands.

use cranelift_entity::entity_impl;

use super::{Assembly, Attributes, Constant, Convention, FunctionId, Module, TailCall, Value};

/// A [`CallSite`] of a module. Calls may share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallSiteId(u32);
entity_impl!(CallSiteId, "site");

impl CallSiteId {
    /// A call without attributes or bundles, by the C convention.
    pub const PLAIN: CallSiteId = CallSiteId(0);
}

/// The convention, attributes and bundles of a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallSite {
    /// How it calls.
    pub convention: Convention,
    /// What it says about being a tail call.
    pub tail: Option<TailCall>,
    /// If the callee is variadic, how many of the arguments are for its parameters.
    pub fixed_arguments: Option<u32>,
    /// The attributes of the call as a whole.
    pub attributes: Attributes,
    /// The attributes of its result.
    pub result_attributes: Attributes,
    /// The attributes of its arguments, up to the last that has any.
    pub argument_attributes: Vec<Attributes>,
    /// The tag of each operand bundle, and its number of operands.
    pub bundles: Vec<(Box<str>, u32)>,
}

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee<'a> {
    /// A function of the module, named directly or by an alias.
    Function(FunctionId),
    /// Inline assembly.
    Assembly(&'a Assembly),
    /// Any other pointer.
    Indirect(Value),
}

/// The parts of a call.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// What it calls.
    pub callee: Callee<'a>,
    /// What it passes.
    pub arguments: &'a [Value],
    /// Its convention and attributes.
    pub site: &'a CallSite,
    bundled: &'a [Value],
}

impl<'a> Call<'a> {
    /// The tag and the operands of each bundle.
    pub fn bundles(&self) -> impl Iterator<Item = (&'a str, &'a [Value])> + use<'a> {
        let mut rest = self.bundled;
        let bundles = self.site.bundles.iter();
        bundles.map_while(move |(tag, count)| Some((&**tag, rest.split_off(..*count as usize)?)))
    }

    /// The attributes that the call gives an argument.
    pub fn argument_attributes(&self, position: usize) -> &'a Attributes {
        static NONE: Attributes = Attributes(Vec::new());
        self.site.argument_attributes.get(position).unwrap_or(&NONE)
    }
}

impl Module {
    /// The parts of an [`Op::Call`](super::Op::Call) with these operands.
    #[inline]
    pub fn call<'a>(&'a self, site: CallSiteId, operands: &'a [Value]) -> Call<'a> {
        let site = &self.call_sites[site];
        let bundled: usize = site.bundles.iter().map(|bundle| bundle.1 as usize).sum();
        let (arguments, bundled) = operands[1..].split_at(operands.len() - 1 - bundled);
        Call { callee: self.callee(operands[0]), arguments, site, bundled }
    }

    /// What a call of this pointer calls.
    #[inline]
    pub fn callee(&self, pointer: Value) -> Callee<'_> {
        let pointer = match self.as_constant(pointer) {
            Some(&Constant::Alias(alias)) => self.aliases[alias].target,
            _ => pointer,
        };
        match self.as_constant(pointer) {
            Some(&Constant::Function(function)) => Callee::Function(function),
            Some(Constant::Assembly(assembly)) => Callee::Assembly(assembly),
            _ => Callee::Indirect(pointer),
        }
    }
}
