//! Modules, functions and calls, of the built-in, `func` and `gpu` dialects.

use super::control::YIELD;
use super::definition::prelude::*;
use crate::{Attr, Name, NamedAttr};

pub(super) const SYMBOL_NAME: Piece = Both(symbol_name, show::symbol_name, &[key::SYM_NAME]);
const SIGNATURE: Piece =
    Both(signature, show::signature, &[key::FUNCTION_TYPE, key::ARG_ATTRS, key::RES_ATTRS]);
pub(super) const BODY: Piece = Both(body, show::body, &[]);
const SYMBOLS: Piece = Both(|parser| parser.region_with_block(None), show::body, &[]);

#[rustfmt::skip]
pub(super) const MODULE: Definition = Definition {
    attrs: &[May(key::SYM_NAME, Text)],
    structure: Structure::Module,
    syntax: &[
        Both(optional_name, show::symbol_name, &[key::SYM_NAME]),
        KeywordAttrs, SYMBOLS,
    ],
    check: Some(check_module),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const GPU_MODULE: Definition = Definition {
    attrs: &[Needs(key::SYM_NAME, Text)],
    syntax: &[
        SYMBOL_NAME, Optional(&[Token("<"), Attribute(key::OFFLOADING_HANDLER), Token(">")]),
        Both(targets, show::targets, &[key::TARGETS]), KeywordAttrs, SYMBOLS,
    ],
    ..MODULE
};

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

fn check_module(ir: &Ir, module: Op) -> Result<()> {
    let region = ir.regions(module)[0];
    let is_plain =
        ir.block_count(region) == 1 && ir.blocks(region).all(|b| ir.arguments(b).is_empty());
    require(ir, module, is_plain, "needs one block, with no arguments", "remove the labels")?;
    for op in ir.ops_in(region) {
        if let Some(name) = ir.string_attr(op, key::SYM_NAME)
            && ir.symbol_in(module, name) != Some(op)
        {
            return fail(
                ir,
                op,
                &format!("defines `@{}` a second time", ir.text(name)),
                "rename one",
            );
        }
    }
    Ok(())
}

pub(super) const FUNC: Definition = Definition {
    attrs: &[
        Needs(key::SYM_NAME, Text),
        Needs(key::FUNCTION_TYPE, TypeAttr),
        May(key::ARG_ATTRS, Dictionaries),
        May(key::NO_INLINE, Unit),
    ],
    structure: Structure::Function,
    syntax: &[
        Both(visibility, show::visibility, &[key::SYM_VISIBILITY]),
        SYMBOL_NAME,
        SIGNATURE,
        KeywordAttrs,
        BODY,
    ],
    check: Some(check_function),
    ..PLAIN
};

#[rustfmt::skip]
pub(super) const GPU_FUNC: Definition = Definition {
    attrs: &[
        Needs(key::SYM_NAME, Text),
        Needs(key::FUNCTION_TYPE, TypeAttr),
        May(key::ARG_ATTRS, Dictionaries),
        May(key::WORKGROUP_ATTRIBUTIONS, Int),
        May(key::KNOWN_BLOCK_SIZE, Ints),
        May(key::KNOWN_GRID_SIZE, Ints),
    ],
    syntax: &[
        SYMBOL_NAME, SIGNATURE,
        Both(attributions, show::attributions, &[key::WORKGROUP_ATTRIBUTIONS, key::WORKGROUP_ATTRIB_ATTRS, key::PRIVATE_ATTRIB_ATTRS]),
        Flag("kernel", key::GPU_KERNEL), KeywordAttrs, Both(|parser| parser.region().map(drop), show::body, &[]),
    ],
    check: Some(check_gpu_function),
    ..FUNC
};

const VISIBILITIES: [&str; 3] = ["private", "public", "nested"];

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

fn attributions(parser: &mut Parser) -> Result<()> {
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

fn check_function(ir: &Ir, op: Op) -> Result<()> {
    let Some((inputs, _)) = ir.signature(op) else {
        return fail(
            ir,
            op,
            "has a `function_type` that is not one",
            "write `(inputs) -> results`",
        );
    };
    let is_known = ir
        .string_attr(op, key::SYM_VISIBILITY)
        .is_none_or(|it| VISIBILITIES.contains(&ir.text(it)));
    require(ir, op, is_known, "has an unknown visibility", "use `private`, `public` or `nested`")?;
    let Some(entry) = ir.entry(ir.regions(op)[0]) else { return Ok(()) };
    // The arguments of a `gpu.func` go on with its attributions.
    let count = if ir.kind(op) == OpKind::GpuFunc { inputs.len() } else { usize::MAX };
    let arguments = ir.arguments(entry).iter().take(count).map(|value| ir.type_of(value));
    same_types(ir, op, ("has arguments of", arguments), ("its type has", inputs.iter().copied()))
}

fn check_gpu_function(ir: &Ir, op: Op) -> Result<()> {
    let in_module = ir.parent(op).is_some_and(|parent| ir.kind(parent) == OpKind::GpuModule);
    require(
        ir,
        op,
        in_module,
        "is not in a `gpu.module`",
        "wrap it in `gpu.module @name { ... }`",
    )?;
    check_function(ir, op)?;
    let (Some((inputs, results)), Some(entry)) = (ir.signature(op), ir.entry(ir.regions(op)[0]))
    else {
        return fail(ir, op, "has no body", "give it one that ends in `gpu.return`");
    };
    let returns_nothing = results.is_empty() || !ir.has_attr(op, key::GPU_KERNEL);
    require(ir, op, returns_nothing, "is a kernel with results", "store them in a memref instead")?;
    let mut attributions = ir.arguments(entry).iter().skip(inputs.len());
    let in_workgroup = ir.int_attr(op, key::WORKGROUP_ATTRIBUTIONS).unwrap_or(0);
    let fits = (0..=attributions.len() as i64).contains(&in_workgroup)
        && attributions.all(|value| ir.memref(ir.type_of(value)).is_some());
    require(ir, op, fits, "has attributions that are not memrefs", "declare each as a memref")?;
    for name in [key::KNOWN_BLOCK_SIZE, key::KNOWN_GRID_SIZE] {
        if ir.has_attr(op, name) && ir.ints_attr(op, name).len() != 3 {
            let cause = format!("needs three sizes in `{}`", ir.text(name));
            return fail(ir, op, &cause, "write `array<i32: x, y, z>`");
        }
    }
    Ok(())
}

pub(super) const RETURN: Definition = Definition { check: Some(check_return), ..YIELD };

fn check_return(ir: &Ir, op: Op) -> Result<()> {
    let owner = if ir.kind(op) == OpKind::GpuReturn { OpKind::GpuFunc } else { OpKind::FuncFunc };
    let function = ir.parent(op).filter(|&parent| ir.kind(parent) == owner);
    let Some((_, results)) = function.and_then(|function| ir.signature(function)) else {
        let remedy = "end a `gpu.func` with `gpu.return`, a `func.func` with `return`, and \
                      a region of `scf` with `scf.yield`";
        return fail(ir, op, &format!("is not directly in a `{}`", owner.name()), remedy);
    };
    same_types(
        ir,
        op,
        ("returns", ir.operand_types(op)),
        ("the function returns", results.iter().copied()),
    )
}

pub(super) const CALL: Definition = Definition {
    operands: &[many(Any)],
    results: &[many(Any)],
    attrs: &[
        Needs(key::CALLEE, Symbol),
        May(key::ARG_ATTRS, Dictionaries),
        May(key::RES_ATTRS, Dictionaries),
        May(key::NO_INLINE, Unit),
    ],
    syntax: &[Attribute(key::CALLEE), Token("("), Operands, Token(")"), Attrs, COLON, FunctionType],
    check: Some(check_call),
    ..PLAIN
};

fn check_call(ir: &Ir, op: Op) -> Result<()> {
    let callee = ir.referenced_symbol(op, key::CALLEE).filter(|&f| ir.kind(f) == OpKind::FuncFunc);
    let Some((inputs, results)) = callee.and_then(|callee| ir.signature(callee)) else {
        let name = ir.attr(op, key::CALLEE).map(|name| ir.show_attr(name)).unwrap_or_default();
        let cause = format!("calls `{name}`, which is not a `func.func` of this module");
        return fail(ir, op, &cause, "define it in the same module as its caller");
    };
    same_types(
        ir,
        op,
        ("passes", ir.operand_types(op)),
        ("the callee takes", inputs.iter().copied()),
    )?;
    same_types(
        ir,
        op,
        ("expects", ir.result_types(op)),
        ("the callee returns", results.iter().copied()),
    )
}

#[rustfmt::skip]
pub(super) const UNREALIZED_CAST: Definition = Definition {
    operands: &[many(Any)],
    results: &[many(Any)],
    syntax: &[
        Optional(&[Operands, COLON, OperandTypes(0)]), Token("to"),
        RESULT_TYPES, Attrs,
    ],
    ..PLAIN
};
