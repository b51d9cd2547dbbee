//! Modules, functions and calls, of the built-in, `func` and `gpu` dialects.

use super::control::YIELD;
use super::definition::prelude::*;

pub(super) const MODULE: Definition = Definition {
    attrs: &[May(key::SYM_NAME, Text)],
    structure: Structure::Module,
    check: Some(check_module),
    ..PLAIN
};

pub(super) const GPU_MODULE: Definition =
    Definition { attrs: &[Needs(key::SYM_NAME, Text)], ..MODULE };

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
        May(key::KNOWN_BLOCK_SIZE, INTS32),
        May(key::KNOWN_GRID_SIZE, INTS32),
    ],
    check: Some(check_gpu_function),
    ..FUNC
};

pub(crate) const VISIBILITIES: [&str; 3] = ["private", "public", "nested"];

pub(super) fn check_visibility(ir: &Ir, op: Op) -> Result<()> {
    let is_known = ir
        .string_attr(op, key::SYM_VISIBILITY)
        .is_none_or(|it| VISIBILITIES.contains(&ir.text(it)));
    require(ir, op, is_known, "has an unknown visibility", "use `private`, `public` or `nested`")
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
    check_visibility(ir, op)?;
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
    super::gpu::check_attributions(ir, op, ir.argument_types(entry).skip(inputs.len()))?;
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

pub(super) const UNREALIZED_CAST: Definition =
    Definition { operands: &[many(Any)], results: &[many(Any)], ..PLAIN };
