//! Modules, functions and calls, of the built-in, `func` and `gpu` dialects.

use super::control::YIELD;
use super::piece::prelude::*;
use crate::{Attr, Name, NamedAttr};

pub(super) const SYMBOL_NAME: Piece = Both(symbol_name, show::symbol_name, &[key::SYM_NAME]);
const SIGNATURE: Piece =
    Both(signature, show::signature, &[key::FUNCTION_TYPE, key::ARG_ATTRS, key::RES_ATTRS]);
pub(super) const BODY: Piece = Both(body, show::body, &[]);
pub(super) const VISIBILITY: Piece = Both(visibility, show::visibility, &[key::SYM_VISIBILITY]);
pub(super) const SYMBOLS: Piece = Both(|parser| parser.region_with_block(None), show::body, &[]);

#[rustfmt::skip]
pub(super) const MODULE: Syntax = &[
    Both(optional_name, show::symbol_name, &[key::SYM_NAME]),
    KeywordAttrs, SYMBOLS,
];

#[rustfmt::skip]
pub(super) const GPU_MODULE: Syntax = &[
    Later(visibility), SYMBOL_NAME, Optional(&[Token("<"), Attribute(key::OFFLOADING_HANDLER), Token(">")]),
    Both(targets, show::targets, &[key::TARGETS]), KeywordAttrs, SYMBOLS,
];

pub(super) fn symbol_name(parser: &mut Parser) -> Result<()> {
    let name = parser.symbol()?;
    parser.set(key::SYM_NAME, AttrKind::String(name));
    Ok(())
}

fn optional_name(parser: &mut Parser) -> Result<()> {
    if parser.peek() == b'@' { symbol_name(parser) } else { Ok(()) }
}

fn targets(parser: &mut Parser) -> Result<()> {
    if parser.sees("[") {
        let targets = parser.attribute()?;
        parser.set_attr(key::TARGETS, targets);
    }
    Ok(())
}

pub(super) const FUNC: Syntax = &[VISIBILITY, SYMBOL_NAME, SIGNATURE, KeywordAttrs, BODY];

#[rustfmt::skip]
pub(super) const GPU_FUNC: Syntax = &[
    Later(visibility), SYMBOL_NAME, SIGNATURE,
    Both(attributions, show::attributions, &[key::WORKGROUP_ATTRIBUTIONS, key::WORKGROUP_ATTRIB_ATTRS, key::PRIVATE_ATTRIB_ATTRS]),
    Flag("kernel", key::GPU_KERNEL), KeywordAttrs, Both(|parser| parser.region().map(drop), show::body, &[]),
];

fn visibility(parser: &mut Parser) -> Result<()> {
    if let Some(word) = VISIBILITIES.into_iter().find(|word| parser.eat(word)) {
        let word = parser.ir.intern(word);
        parser.set(key::SYM_VISIBILITY, AttrKind::String(word));
    }
    Ok(())
}

/// Types, each of which may have a dictionary after it.
#[derive(Default)]
pub(super) struct Parameters {
    types: Vec<Type>,
    dictionaries: Vec<(usize, Attr)>,
}

impl Parameters {
    /// Reads a list in parentheses. Those with names become arguments of the next region.
    pub fn parse(parser: &mut Parser, list: Name) -> Result<Vec<Type>> {
        Parameters::parse_list(parser, list, None)
    }

    /// Likewise, and whether the list ends in `...`.
    pub fn parse_variadic(parser: &mut Parser, list: Name) -> Result<(Vec<Type>, bool)> {
        let mut is_variadic = false;
        Ok((Parameters::parse_list(parser, list, Some(&mut is_variadic))?, is_variadic))
    }

    fn parse_list(
        parser: &mut Parser,
        list: Name,
        mut is_variadic: Option<&mut bool>,
    ) -> Result<Vec<Type>> {
        let mut parameters = Parameters::default();
        parser.list("(", ")", |parser| {
            if let Some(is_variadic) = is_variadic.as_deref_mut().filter(|_| parser.eat("...")) {
                *is_variadic = true;
                return Ok(());
            }
            let argument = (parser.peek() == b'%').then(|| parser.typed_argument()).transpose()?;
            let ty = argument.map_or_else(|| parser.ty(), |argument| Ok(argument.ty))?;
            if parser.sees("{") {
                parameters.dictionaries.push((parameters.types.len(), parser.attribute()?));
            }
            parameters.types.push(ty);
            let location = parser.trailing_location()?;
            parser.op.arguments.extend(argument.map(|argument| argument.at(location)));
            Ok(())
        })?;
        if !parameters.dictionaries.is_empty() {
            let empty = parser.ir.intern_attr(AttrKind::Dictionary(Box::<[NamedAttr]>::default()));
            let mut all = vec![empty; parameters.types.len()];
            for (position, dictionary) in parameters.dictionaries {
                all[position] = dictionary;
            }
            parser.set(list, AttrKind::Array(all.into()));
        }
        Ok(parameters.types)
    }
}

pub(super) fn results(parser: &mut Parser) -> Result<Vec<Type>> {
    match parser.eat("->") {
        true if parser.sees("(") => Parameters::parse(parser, key::RES_ATTRS),
        true => Ok(vec![parser.ty()?]),
        false => Ok(Vec::new()),
    }
}

fn signature(parser: &mut Parser) -> Result<()> {
    let inputs = Parameters::parse(parser, key::ARG_ATTRS)?;
    let results = results(parser)?;
    let ty = parser.ir.intern_type(TypeKind::Function(inputs.into(), results.into()));
    parser.set(key::FUNCTION_TYPE, AttrKind::Type(ty));
    Ok(())
}

pub(super) fn attributions(parser: &mut Parser) -> Result<()> {
    let mut count = 0;
    if parser.eat("workgroup") {
        count = Parameters::parse(parser, key::WORKGROUP_ATTRIB_ATTRS)?.len();
    }
    parser.set(key::WORKGROUP_ATTRIBUTIONS, AttrKind::Int(count as i64, Type::I64));
    if parser.eat("private") {
        Parameters::parse(parser, key::PRIVATE_ATTRIB_ATTRS)?;
    }
    Ok(())
}

fn body(parser: &mut Parser) -> Result<()> {
    if parser.sees("{") && !parser.sees("{-#") {
        return parser.function_body();
    }
    parser.op.arguments.clear();
    parser.empty_region();
    Ok(())
}

pub(super) const RETURN: Syntax = YIELD;
pub(super) const CALL: Syntax =
    &[Attribute(key::CALLEE), Token("("), Operands, Token(")"), Attrs, COLON, FunctionType];

#[rustfmt::skip]
pub(super) const UNREALIZED_CAST: Syntax = &[
    Optional(&[Operands, COLON, OperandTypes(0)]), Token("to"),
    RESULT_TYPES, Attrs,
];
