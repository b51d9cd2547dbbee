//! The functions and globals of the `llvm` dialect, and what refers to them.

use super::AttrRule;
use super::control::YIELD;
use super::definition::prelude::*;
use super::function;
use super::llvm::{FASTMATH_RULE, NO_BUNDLES, NULLARY};
use super::llvm_keywords::*;
use crate::LlvmType;

const LINKAGE_RULE: AttrRule = Defaults(key::LINKAGE, AnyAttr, "#llvm.linkage<external>");
const VISIBILITY_RULE: AttrRule = Defaults(key::VISIBILITY, Int, "0 : i64");
const UNNAMED_ADDR_RULE: AttrRule = Defaults(key::UNNAMED_ADDR, Int, "0 : i64");
const CONVENTION_RULE: AttrRule = Defaults(key::CCONV, AnyAttr, "#llvm.cconv<ccc>");

#[rustfmt::skip]
pub(super) const FUNC: Definition = Definition {
    attrs: &[
        Needs(key::SYM_NAME, Text), Needs(key::FUNCTION_TYPE, TypeAttr), May(key::SYM_VISIBILITY, Text),
        May(key::ARG_ATTRS, Dictionaries), May(key::RES_ATTRS, Dictionaries), May(key::ALIGNMENT, PowerOfTwo(Type::I64)),
        LINKAGE_RULE, VISIBILITY_RULE, UNNAMED_ADDR_RULE, CONVENTION_RULE, MayWord(Linkage::KEYWORDS),
        MayWord(Visibility::KEYWORDS), MayWord(UnnamedAddr::KEYWORDS), MayWord(CallingConvention::KEYWORDS),
    ],
    ..function::FUNC
};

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
        May(key::ALIGNMENT, PowerOfTwo(Type::I64)), May(key::SYM_VISIBILITY, Text), VISIBILITY_RULE, UNNAMED_ADDR_RULE,
        MayWord(Linkage::KEYWORDS), MayWord(Visibility::KEYWORDS), MayWord(UnnamedAddr::KEYWORDS),
    ],
    structure: Structure::Function,
    check: Some(|ir, op| {
        let has_none = ir.entry(ir.regions(op)[0]).is_none_or(|entry| ir.arguments(entry).is_empty());
        require(ir, op, has_none, "has an initialiser with arguments", "remove them")
    }),
    ..PLAIN
};

pub(super) const ADDRESS_OF: Definition = Definition {
    classes: &[Pointer],
    attrs: &[Needs(key::GLOBAL_NAME, Symbol)],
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
    check: Some(check_call),
    ..PLAIN
};

pub(super) const CALL_INTRINSIC: Definition = Definition {
    attrs: &[Needs(key::INTRIN, Text), FASTMATH_RULE, NO_BUNDLES],
    check: Some(check_no_bundles),
    ..CALL
};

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

pub(super) const MODULE_FLAGS: Definition =
    Definition { attrs: &[Needs(key::FLAGS, AnyAttr)], ..PLAIN };
pub(super) const COMDATS: Definition = function::GPU_MODULE;
pub(super) const SELECTOR: Definition =
    Definition { attrs: &[Needs(key::SYM_NAME, Text), NeedsWord(ComdatKind::KEYWORDS)], ..PLAIN };
