//! Variables, aliases and functions.
//!
//! A symbol that is used before its definition gets its constant at once, with a stand-in for what
//! it is the address of. The definition then takes that constant's place.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelift_base::{Diagnostic, Result, Span};

use super::attributes::GroupUser;
use super::cursor::Name;
use super::{Reader, defined_twice};
use crate::{Alias, AliasId, Attribute, Constant, ConstantId, EntityRef, Function, Global, Inst};
use crate::{Linkage, MetadataId, Op, Parameter, Symbol, Type, UnnamedAddr, Value, Visibility};

#[derive(Default)]
pub(super) struct Symbols<'s> {
    addresses: IndexMap<Name<'s>, Address, FxBuildHasher>,
    /// The result and the arguments of the first call of each symbol that was not yet defined.
    first_calls: FxHashMap<Value, (Type, Vec<Type>)>,
}

#[derive(Clone, Copy)]
struct Address {
    constant: ConstantId,
    /// Its first use, until it is defined.
    undefined_at: Option<Span>,
}

/// Stand-ins are the addresses of aliases that no text is long enough to define.
const FIRST_STAND_IN: usize = super::MAX_TEXT_SIZE;

impl<'s> Reader<'s> {
    /// `@name`, as a value of type `ty`.
    pub(super) fn symbol_address(&mut self, ty: Type) -> Result<Value> {
        let (start, name) = (self.cursor.at, self.cursor.name(1)?);
        if let Some(&Address { constant, .. }) = self.symbols.addresses.get(&name) {
            return self
                .expect_type(self.module.constant_type(constant), ty, start)
                .map(|()| constant.into());
        }
        let span = self.cursor.span_from(start);
        if !matches!(self.module.types.kind(ty), crate::TypeKind::Pointer(_)) {
            return Err(self.wrong_type(Type::PTR, ty, span));
        }
        let stand_in = Constant::Alias(AliasId::new(FIRST_STAND_IN + self.symbols.addresses.len()));
        let constant = ConstantId::new(self.module.constants.insert_full((ty, stand_in)).0);
        self.symbols.addresses.insert(name, Address { constant, undefined_at: Some(span) });
        Ok(constant.into())
    }

    /// Remembers the types of a call, in case the callee is an intrinsic that is never declared.
    #[inline]
    pub(super) fn note_call(&mut self, callee: Value, result: Type, arguments: &[Value]) {
        if matches!(self.module.as_constant(callee), Some(Constant::Alias(_)))
            && !self.symbols.first_calls.contains_key(&callee)
        {
            let types = arguments.iter().map(|&argument| self.type_of(argument)).collect();
            self.symbols.first_calls.insert(callee, (result, types));
        }
    }

    fn define_symbol(&mut self, name: Name<'s>, symbol: &Symbol, address: Constant) -> Result<()> {
        let ty = self.module.types.pointer(symbol.space);
        let constant = match self.symbols.addresses.get(&name) {
            None => ConstantId::new(self.module.constants.insert_full((ty, address)).0),
            Some(&Address { constant, undefined_at: Some(used_at) }) => {
                if self.module.constant_type(constant) != ty {
                    return Err(self.wrong_type(ty, self.module.constant_type(constant), used_at));
                }
                let replaced = self.module.constants.replace_index(constant.index(), (ty, address));
                replaced.expect("the address of a new symbol is a new constant");
                constant
            }
            Some(_) => return Err(defined_twice(symbol.span, format_args!("@{name}"))),
        };
        self.symbols.addresses.insert(name, Address { constant, undefined_at: None });
        Ok(())
    }

    /// Declares the intrinsics that are only called. Any other symbol must have been declared.
    pub(super) fn declare_intrinsics(&mut self) -> Result<()> {
        for index in 0..self.symbols.addresses.len() {
            let Some((name, &Address { constant, undefined_at: Some(span) })) =
                self.symbols.addresses.get_index(index)
            else {
                continue;
            };
            let (name, symbol) = (name.clone(), Symbol::new(name.text(), span));
            let call = self.symbols.first_calls.remove(&constant.into());
            let Some((result, types)) = call.filter(|_| symbol.name.starts_with("llvm.")) else {
                let remedy = "define or declare it, or check that the file was not cut short";
                return Err(Diagnostic::new(span, format!("`@{name}` is not defined"), remedy));
            };
            self.define_symbol(
                name,
                &symbol,
                Constant::Function(self.module.functions.next_key()),
            )?;
            let parameters = types.into_iter().map(Parameter::new).collect();
            self.module.functions.push(Function::new(symbol, result, parameters));
        }
        Ok(())
    }

    /// The words that say how a symbol is linked, and whether a linkage is among them.
    fn linking(&mut self, symbol: &mut Symbol) -> bool {
        let linkage = self.cursor.keyword(Linkage::from_word);
        symbol.linkage = linkage.unwrap_or_default();
        symbol.is_dso_local = self.cursor.eat_word("dso_local");
        self.cursor.eat_word("dso_preemptable");
        symbol.visibility = self.cursor.keyword(Visibility::from_word).unwrap_or_default();
        self.cursor.keyword(|word| matches!(word, "dllimport" | "dllexport").then_some(()));
        linkage.is_some()
    }

    /// One of the words that say where a symbol lies, if one is next.
    fn placement(&mut self, symbol: &mut Symbol) -> Result<bool> {
        if self.cursor.eat_word("section") {
            symbol.section = Some(self.cursor.string()?.into());
        } else if self.cursor.eat_word("align") {
            symbol.align = Some(self.alignment()?);
        } else if self.cursor.eat_word("partition") || self.cursor.eat_word("code_model") {
            self.cursor.raw_string()?;
        } else if self.cursor.eat_word("comdat") {
            self.skip_any_parentheses()?;
        } else {
            return Ok(self
                .cursor
                .keyword(|word| word.contains("sanitize").then_some(()))
                .is_some());
        }
        Ok(true)
    }

    fn skip_any_parentheses(&mut self) -> Result<()> {
        if self.cursor.peek() == b'(' { self.cursor.skip_group() } else { Ok(()) }
    }

    fn symbol_name(&mut self, symbol: &mut Symbol) -> Result<Name<'s>> {
        let start = self.cursor.at;
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.unexpected("a name that starts with `@`"));
        }
        let name = self.cursor.name(1)?;
        (symbol.name, symbol.span) = (name.text(), self.cursor.span_from(start));
        Ok(name)
    }

    /// `@name = ...`
    pub(super) fn variable_or_alias(&mut self) -> Result<()> {
        let mut symbol = Symbol::default();
        let name = self.symbol_name(&mut symbol)?;
        self.cursor.expect(b'=')?;
        let is_declaration = self.linking(&mut symbol)
            && matches!(symbol.linkage, Linkage::External | Linkage::ExternWeak);
        let is_thread_local = self.cursor.eat_word("thread_local");
        self.skip_any_parentheses()?;
        symbol.unnamed_addr = self.cursor.keyword(UnnamedAddr::from_word);
        symbol.space = self.address_space()?.unwrap_or_default();
        let is_externally_initialised = self.cursor.eat_word("externally_initialized");
        let is_constant = match self.cursor.word() {
            "alias" => return self.alias(name, symbol),
            "ifunc" => return Err(self.unsupported("`ifunc`")),
            word @ ("global" | "constant") => self.cursor.eat_word(word) && word == "constant",
            _ => return Err(self.cursor.unexpected("`global` or `constant`")),
        };
        let ty = self.ty()?;
        let initialiser = (!is_declaration).then(|| self.constant(ty)).transpose()?;
        self.properties(&mut symbol)?;
        self.define_symbol(name, &symbol, Constant::Global(self.module.globals.next_key()))?;
        let global = Global {
            symbol,
            ty,
            initialiser,
            is_constant,
            is_externally_initialised,
            is_thread_local,
        };
        self.module.globals.push(global);
        Ok(())
    }

    /// What follows the value of a variable or an alias.
    fn properties(&mut self, symbol: &mut Symbol) -> Result<()> {
        while self.cursor.eat(b',') {
            if self.cursor.peek() == b'!' {
                self.attachment()?;
            } else if !self.placement(symbol)? {
                return Err(self.cursor.unexpected("a property such as `align`"));
            }
        }
        self.function_attributes(false).map(drop)
    }

    fn alias(&mut self, name: Name<'s>, mut symbol: Symbol) -> Result<()> {
        self.cursor.expect_word("alias")?;
        let ty = self.type_and_comma()?;
        let (start, is_untyped) = (self.cursor.at, Self::is_expression_word(self.cursor.word()));
        let target = if is_untyped { self.expression()? } else { self.typed_constant()? };
        symbol.space = self.module.types.address_space(self.type_of(target)).unwrap_or_default();
        let pointer = self.module.types.pointer(symbol.space);
        self.expect_type(self.type_of(target), pointer, start)?;
        self.properties(&mut symbol)?;
        self.define_symbol(name, &symbol, Constant::Alias(self.module.aliases.next_key()))?;
        self.module.aliases.push(Alias { symbol, ty, target });
        Ok(())
    }

    /// What follows `define` or `declare`.
    pub(super) fn function(&mut self, is_definition: bool) -> Result<()> {
        let metadata = if is_definition { MetadataId::NONE } else { self.attachments(false)? };
        let mut symbol = Symbol::default();
        self.linking(&mut symbol);
        let (convention, result_attributes) = (self.convention()?, self.result_attributes()?);
        let (result, name) = (self.ty()?, self.symbol_name(&mut symbol)?);
        let mut function = Function {
            convention,
            result_attributes,
            metadata,
            ..Function::new(symbol, result, Vec::new())
        };
        self.cursor.expect(b'(')?;
        function.is_variadic = self.parameter_list(|reader| {
            reader.parameter(is_definition).map(|parameter| function.parameters.push(parameter))
        })?;
        self.function_properties(&mut function, is_definition)?;
        self.define_symbol(
            name,
            &function.symbol,
            Constant::Function(self.module.functions.next_key()),
        )?;
        if is_definition {
            function.metadata = self.attachments(false)?;
            self.blocks()?;
            self.close_scope()?;
            function.body = Some(std::mem::take(&mut self.body));
        }
        self.module.functions.push(function);
        Ok(())
    }

    fn parameter(&mut self, is_definition: bool) -> Result<Parameter> {
        let start = self.cursor.at;
        let (ty, attributes) = (self.ty()?, self.parameter_attributes()?);
        let name = (self.cursor.peek() == b'%').then(|| self.cursor.name(1)).transpose()?;
        let parameter =
            Parameter { ty, attributes, name: name.as_ref().map(Name::text).unwrap_or_default() };
        if is_definition {
            let span = self.cursor.span_from(start);
            let argument = self.body.push(Inst::new(Op::Argument, ty, span), &[]);
            self.scope.define(name, argument.into(), span)?;
        }
        Ok(parameter)
    }

    /// What follows the parameters.
    fn function_properties(&mut self, function: &mut Function, is_definition: bool) -> Result<()> {
        let (symbol, user) =
            (&mut function.symbol, GroupUser::Function(self.module.functions.next_key()));
        symbol.unnamed_addr = self.cursor.keyword(UnnamedAddr::from_word);
        symbol.space = self.address_space()?.unwrap_or_default();
        let (mut attributes, groups) = self.function_attributes(is_definition)?;
        self.groups.uses.extend(groups.into_iter().map(|group| (user, group, symbol.span)));
        symbol.align = attributes.align();
        attributes.0.retain(|attribute| !matches!(attribute, Attribute::Align(_)));
        function.attributes = attributes;
        while self.placement(symbol)? {}
        if let word @ ("gc" | "prefix" | "prologue") = self.cursor.word() {
            return Err(self.unsupported(&format!("`{word}`")));
        }
        // It only matters to instructions that are refused by their own names.
        if self.cursor.eat_word("personality") {
            self.typed_constant()?;
        }
        Ok(())
    }
}
