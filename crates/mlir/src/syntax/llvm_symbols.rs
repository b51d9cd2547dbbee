//! The functions and globals of the `llvm` dialect, and what refers to them.

use super::control::YIELD;
use super::function::{self, BODY, Parameters, SYMBOL_NAME};
use super::piece::prelude::*;
use crate::LlvmType;

const COMDAT: Piece = Optional(&[Token("comdat"), Token("("), Attribute(key::COMDAT), Token(")")]);
const LINKAGE: Piece = Optional(&[Keyword(Linkage::KEYWORDS)]);
const VISIBILITY: Piece = Optional(&[Keyword(Visibility::KEYWORDS)]);
const UNNAMED_ADDR: Piece = Optional(&[Keyword(UnnamedAddr::KEYWORDS)]);
const CONVENTION: Piece = Optional(&[Keyword(CallingConvention::KEYWORDS)]);

#[rustfmt::skip]
pub(super) const FUNC: Syntax = &[
    LINKAGE, VISIBILITY, UNNAMED_ADDR, CONVENTION, SYMBOL_NAME,
    Both(signature, show::llvm::signature, &[key::FUNCTION_TYPE, key::ARG_ATTRS, key::RES_ATTRS]),
    COMDAT, KeywordAttrs, BODY,
];

fn signature(parser: &mut Parser) -> Result<()> {
    let start = parser.at;
    let (inputs, is_variadic) = Parameters::parse_variadic(parser, key::ARG_ATTRS)?;
    let results = function::results(parser)?;
    if results.len() > 1 {
        return Err(parser.error_from(
            start,
            "this function has several results",
            "return a struct",
        ));
    }
    let ty =
        LlvmType::Function { inputs: inputs.into(), result: results.first().copied(), is_variadic };
    let ty = parser.ir.intern_type(TypeKind::Llvm(ty));
    parser.set(key::FUNCTION_TYPE, AttrKind::Type(ty));
    Ok(())
}

pub(super) const RETURN: Syntax = YIELD;

#[rustfmt::skip]
pub(super) const GLOBAL: Syntax = &[
   
    LINKAGE, VISIBILITY, UNNAMED_ADDR, Flag("thread_local", key::THREAD_LOCAL), Flag("constant", key::CONSTANT),
    SYMBOL_NAME, Token("("), Both(initial_value, show::llvm::initial_value, &[key::VALUE]), Token(")"), COMDAT, Attrs,
    Both(global_type, show::llvm::global_type, &[key::GLOBAL_TYPE]), BODY,
];

fn initial_value(parser: &mut Parser) -> Result<()> {
    if !parser.sees(")") {
        let value = parser.attribute()?;
        parser.set_attr(key::VALUE, value);
    }
    Ok(())
}

/// A string needs no type. This also fills in what MLIR prints even if it was not written.
fn global_type(parser: &mut Parser) -> Result<()> {
    let text = parser.pending_attr(key::VALUE).and_then(|value| parser.ir.as_bytes(value));
    let ty = match text.map(|text| text.len() as u32).filter(|_| !parser.sees(":")) {
        Some(length) => parser.ir.intern_type(TypeKind::Llvm(LlvmType::Array(length, Type::I8))),
        None => parser.expect(":").and_then(|()| parser.ty())?,
    };
    parser.set(key::GLOBAL_TYPE, AttrKind::Type(ty));
    if parser.pending_attr(key::ADDR_SPACE).is_none() {
        parser.set(key::ADDR_SPACE, AttrKind::Int(0, Type::I32));
    }
    if parser.pending_attr(key::LINKAGE).is_none() {
        let external = parser.ir.dialect_attr("llvm.linkage", Linkage::External.word());
        parser.set_attr(key::LINKAGE, external);
    }
    Ok(())
}

pub(super) const ADDRESS_OF: Syntax = &[Attribute(key::GLOBAL_NAME), Attrs, COLON, TypeOf(A)];

#[rustfmt::skip]
pub(super) const CALL: Syntax = &[
    CONVENTION, Optional(&[Keyword(TailCall::KEYWORDS)]), Both(callee, show::llvm::callee, &[key::CALLEE]), ARGUMENTS,
    Optional(&[Token("vararg"), Token("("), Attribute(key::VAR_CALLEE_TYPE), Token(")")]), Attrs, COLON, CALL_TYPE,
];

pub(super) const CALL_INTRINSIC: Syntax =
    &[Attribute(key::INTRIN), ARGUMENTS, Attrs, COLON, CALL_TYPE];

const ARGUMENTS: Piece = Both(arguments, show::llvm::arguments, &[]);
const CALL_TYPE: Piece = Both(call_type, show::llvm::call_type, &[key::ARG_ATTRS, key::RES_ATTRS]);

fn callee(parser: &mut Parser) -> Result<()> {
    if parser.peek() == b'%' {
        return parser.operand();
    }
    parser.attribute().map(|callee| parser.set_attr(key::CALLEE, callee))
}

fn arguments(parser: &mut Parser) -> Result<()> {
    parser.list("(", ")", Parser::operand)?;
    parser.end_group(0);
    parser.op.groups.push(0);
    Ok(())
}

/// An indirect call has the type of its pointer first.
fn call_type(parser: &mut Parser) -> Result<()> {
    let (start, mut types) = (parser.at, Vec::new());
    if !parser.sees("(") {
        types.push(parser.ty()?);
        parser.expect(",")?;
    }
    types.extend(Parameters::parse(parser, key::ARG_ATTRS)?);
    parser.op.new.results = function::results(parser)?;
    if types.len() != parser.op.uses.len() || !parser.op.arguments.is_empty() {
        return Err(parser.error_from(
            start,
            "these types do not match the operands",
            "list one type for each",
        ));
    }
    parser.op.uses.iter_mut().zip(types).for_each(|(mention, ty)| mention.ty = Some(ty));
    Ok(())
}

pub(super) const MODULE_FLAGS: Syntax = &[Attribute(key::FLAGS), Attrs];
pub(super) const COMDATS: Syntax = &[SYMBOL_NAME, function::SYMBOLS, Attrs];
pub(super) const SELECTOR: Syntax = &[SYMBOL_NAME, Keyword(ComdatKind::KEYWORDS), Attrs];
