//! The functions and globals of the `llvm` dialect, and what refers to them.

use super::AttrRule;
use super::control::YIELD;
use super::definition::prelude::*;
use super::function::{self, BODY, Parameters, SYMBOL_NAME};
use super::llvm::{FASTMATH_RULE, NO_BUNDLES, NULLARY};
use super::llvm_keywords::*;
use crate::LlvmType;
use crate::print::llvm as print;

const LINKAGE: Piece = Optional(&[Keyword(Linkage::KEYWORDS)]);
const VISIBILITY: Piece = Optional(&[Keyword(Visibility::KEYWORDS)]);
const UNNAMED_ADDR: Piece = Optional(&[Keyword(UnnamedAddr::KEYWORDS)]);
const CONVENTION: Piece = Optional(&[Keyword(CallingConvention::KEYWORDS)]);
const LINKAGE_RULE: AttrRule = Defaults(key::LINKAGE, AnyAttr, "#llvm.linkage<external>");
const VISIBILITY_RULE: AttrRule = Defaults(key::VISIBILITY, Int, "0 : i64");
const UNNAMED_ADDR_RULE: AttrRule = Defaults(key::UNNAMED_ADDR, Int, "0 : i64");
const CONVENTION_RULE: AttrRule = Defaults(key::CCONV, AnyAttr, "#llvm.cconv<ccc>");

#[rustfmt::skip]
pub(super) const FUNC: Definition = Definition {
    attrs: &[
        Needs(key::SYM_NAME, Text), Needs(key::FUNCTION_TYPE, TypeAttr), May(key::SYM_VISIBILITY, Text),
        May(key::ARG_ATTRS, Dictionaries), May(key::RES_ATTRS, Dictionaries), May(key::ALIGNMENT, Alignment),
        LINKAGE_RULE, VISIBILITY_RULE, UNNAMED_ADDR_RULE, CONVENTION_RULE, MayWord(Linkage::KEYWORDS),
        MayWord(Visibility::KEYWORDS), MayWord(UnnamedAddr::KEYWORDS), MayWord(CallingConvention::KEYWORDS),
    ],
    syntax: &[
        LINKAGE, VISIBILITY, UNNAMED_ADDR, CONVENTION, SYMBOL_NAME,
        Both(signature, print::signature, &[key::FUNCTION_TYPE, key::ARG_ATTRS, key::RES_ATTRS]), KeywordAttrs, BODY,
    ],
    ..function::FUNC
};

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

pub(super) const RETURN: Definition = Definition {
    check: Some(|ir, op| {
        let Some(parent) = ir.parent(op) else { return Ok(()) };
        let wanted: Vec<Type> = match ir.kind(parent) {
            OpKind::LlvmFunc => ir.signature(parent).unwrap_or_default().1.into(),
            OpKind::LlvmMlirGlobal => ir.type_attr(parent, key::GLOBAL_TYPE).into_iter().collect(),
            _ => return Ok(()),
        };
        same_types(
            ir,
            op,
            ("returns", ir.operand_types(op)),
            ("it must return", wanted.into_iter()),
        )
    }),
    ..YIELD
};

#[rustfmt::skip]
pub(super) const GLOBAL: Definition = Definition {
    attrs: &[
        Needs(key::SYM_NAME, Text), Needs(key::GLOBAL_TYPE, TypeAttr), May(key::ADDR_SPACE, Int),
        May(key::ALIGNMENT, Alignment), May(key::SYM_VISIBILITY, Text), VISIBILITY_RULE, UNNAMED_ADDR_RULE,
        MayWord(Linkage::KEYWORDS), MayWord(Visibility::KEYWORDS), MayWord(UnnamedAddr::KEYWORDS),
    ],
    structure: Structure::Function,
    syntax: &[
        LINKAGE, VISIBILITY, UNNAMED_ADDR, Flag("thread_local", key::THREAD_LOCAL), Flag("constant", key::CONSTANT),
        SYMBOL_NAME, Token("("), Both(initial_value, print::initial_value, &[key::VALUE]), Token(")"), Attrs,
        Both(global_type, print::global_type, &[key::GLOBAL_TYPE]), BODY,
    ],
    check: Some(|ir, op| {
        let has_none = ir.entry(ir.regions(op)[0]).is_none_or(|entry| ir.arguments(entry).is_empty());
        require(ir, op, has_none, "has an initialiser with arguments", "remove them")
    }),
    ..PLAIN
};

fn initial_value(parser: &mut Parser) -> Result<()> {
    if !parser.sees(")") {
        let value = parser.attribute()?;
        parser.set_attr(key::VALUE, value);
    }
    Ok(())
}

/// A string needs no type. This also fills in what MLIR prints even if it was not written.
fn global_type(parser: &mut Parser) -> Result<()> {
    let written = |parser: &Parser, name| {
        parser.op.new.attrs.iter().find(|it| it.name == name).map(|it| it.value)
    };
    let text = written(parser, key::VALUE).and_then(|value| parser.ir.as_bytes(value));
    let ty = match text.map(|text| text.len() as u32).filter(|_| !parser.sees(":")) {
        Some(length) => parser.ir.intern_type(TypeKind::Llvm(LlvmType::Array(length, Type::I8))),
        None => parser.expect(":").and_then(|()| parser.ty())?,
    };
    parser.set(key::GLOBAL_TYPE, AttrKind::Type(ty));
    if written(parser, key::ADDR_SPACE).is_none() {
        parser.set(key::ADDR_SPACE, AttrKind::Int(0, Type::I32));
    }
    if written(parser, key::LINKAGE).is_none() {
        let external = parser.ir.dialect_attr("llvm.linkage", Linkage::External.word());
        parser.set_attr(key::LINKAGE, external);
    }
    Ok(())
}

pub(super) const ADDRESS_OF: Definition = Definition {
    classes: &[Pointer],
    attrs: &[Needs(key::GLOBAL_NAME, Symbol)],
    syntax: &[Attribute(key::GLOBAL_NAME), Attrs, COLON, TypeOf(A)],
    check: Some(|ir, op| {
        let space = ir
            .referenced_symbol(op, key::GLOBAL_NAME)
            .map(|it| ir.int_attr(it, key::ADDR_SPACE).unwrap_or(0));
        let fits = space.is_some() && space == ir.pointer_space(ir.result_type(op)).map(i64::from);
        require(
            ir,
            op,
            fits,
            "names no symbol in its address space",
            "define a global or a function in the same module",
        )
    }),
    ..NULLARY
};

#[rustfmt::skip]
pub(super) const CALL: Definition = Definition {
    operands: &[many(Any), many(Any)],
    results: &[maybe(Any)],
    attrs: &[
        May(key::CALLEE, Symbol), May(key::VAR_CALLEE_TYPE, TypeAttr), FASTMATH_RULE, NO_BUNDLES, CONVENTION_RULE,
        Defaults(key::TAIL_CALL_KIND, AnyAttr, "#llvm.tailcallkind<none>"),
        MayWord(CallingConvention::KEYWORDS), MayWord(TailCall::KEYWORDS),
    ],
    syntax: &[
        CONVENTION, Optional(&[Keyword(TailCall::KEYWORDS)]), Both(callee, print::callee, &[key::CALLEE]), ARGUMENTS,
        Optional(&[Token("vararg"), Token("("), Attribute(key::VAR_CALLEE_TYPE), Token(")")]), Attrs, COLON, CALL_TYPE,
    ],
    check: Some(check_call),
    ..PLAIN
};

pub(super) const CALL_INTRINSIC: Definition = Definition {
    attrs: &[Needs(key::INTRIN, Text), FASTMATH_RULE, NO_BUNDLES],
    syntax: &[Attribute(key::INTRIN), ARGUMENTS, Attrs, COLON, CALL_TYPE],
    check: Some(check_no_bundles),
    ..CALL
};

const ARGUMENTS: Piece = Both(arguments, print::arguments, &[]);
const CALL_TYPE: Piece = Both(call_type, print::call_type, &[key::ARG_ATTRS, key::RES_ATTRS]);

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

fn check_no_bundles(ir: &Ir, op: Op) -> Result<()> {
    require(
        ir,
        op,
        ir.operand_group(op, 1).is_empty(),
        "has operand bundles, which wavelift does not read",
        "remove them",
    )
}

fn check_call(ir: &Ir, op: Op) -> Result<()> {
    check_no_bundles(ir, op)?;
    if !ir.has_attr(op, key::CALLEE) {
        let fits = ir.operand_types(op).next().and_then(|ty| ir.pointer_space(ty)).is_some();
        return require(ir, op, fits, "has no callee", "name a function, or pass a pointer first");
    }
    let callee =
        ir.referenced_symbol(op, key::CALLEE).filter(|&callee| ir.kind(callee) == OpKind::LlvmFunc);
    let ty = callee.and_then(|callee| ir.llvm_type(ir.type_attr(callee, key::FUNCTION_TYPE)?));
    let Some(LlvmType::Function { inputs, result, is_variadic }) = ty else {
        return fail(
            ir,
            op,
            "calls what is not an `llvm.func` of this module",
            "declare it in the same module",
        );
    };
    let passed = ir.operand_types(op).take(if *is_variadic { inputs.len() } else { usize::MAX });
    same_types(ir, op, ("passes", passed), ("the callee takes", inputs.iter().copied()))?;
    same_types(
        ir,
        op,
        ("expects", ir.result_types(op)),
        ("the callee returns", result.iter().copied()),
    )
}
