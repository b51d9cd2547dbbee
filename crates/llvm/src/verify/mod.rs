//! The rules of a module.

mod flow;
mod operations;

pub(crate) use operations::{check_operation, indexed_member};

use wavelift_base::{Diagnostic, Result, Span};

use crate::{
    Attribute, Attributes, Body, Callee, Constant, Function, Inst, Local, MAX_VALUE_SCALARS,
};
use crate::{MetadataId, Module, Op, Type, TypeKind, Value};

/// Checks what a user of the module may rely on:
///
/// - Each instruction has the operands that its [`Op`] lists, of types that suit it. A direct call
///   suits its callee, unless that is an intrinsic.
/// - A block has its phis first and one terminator, last. Nothing branches to the entry. A phi has
///   a value for each edge into its block.
/// - In the blocks that the entry reaches, a definition dominates its uses. **Other blocks may use
///   any value,** their own results too, so they are not to be followed.
/// - No value has more than [`MAX_VALUE_SCALARS`] scalars, and what is in memory has a size.
pub fn verify(module: &Module) -> Result<()> {
    for global in module.globals.values() {
        let is_stored = global.initialiser.is_some();
        let is_opaque = matches!(module.types.kind(global.ty), TypeKind::Opaque(_));
        if !module.types.is_sized(global.ty) && (is_stored || !is_opaque) {
            return Err(has_no_size(module, global.ty, global.symbol.span));
        }
    }
    for alias in module.aliases.values() {
        if is_made_from_alias(module, alias.target) {
            let remedy = "make it an alias of the function or the variable itself";
            return Err(Diagnostic::new(alias.symbol.span, "this is an alias of an alias", remedy));
        }
    }
    // Nearly always this holds, and then no instruction needs to look at the types of its constants.
    let constants_suit = module.constants.iter().all(|&(ty, _)| {
        ty == Type::METADATA || module.types.is_sized(ty) && !is_too_large(module, ty)
    });
    module.functions.values().try_for_each(|it| check_function(module, it, constants_suit))
}

fn is_made_from_alias(module: &Module, value: Value) -> bool {
    match module.as_constant(value) {
        Some(Constant::Alias(_)) => true,
        Some(Constant::Expression { operands, .. } | Constant::Aggregate(operands)) => {
            operands.iter().any(|&operand| is_made_from_alias(module, operand))
        }
        Some(&Constant::Splat(element)) => is_made_from_alias(module, element),
        _ => false,
    }
}

#[cold]
fn has_no_size(module: &Module, ty: Type, span: Span) -> Box<Diagnostic> {
    let cause = format!("the type `{}` has no size", module.types.display(ty));
    Diagnostic::new(span, cause, "use a scalar, or an aggregate whose members are defined")
}

fn check_function(module: &Module, function: &Function, constants_suit: bool) -> Result<()> {
    let span = function.symbol.span;
    let refuse = |cause: &str, remedy: &str| {
        Err(Diagnostic::new(span, format!("`@{}` {cause}", function.name().escape_debug()), remedy))
    };
    for parameter in &function.parameters {
        if parameter.ty == Type::VOID {
            return Err(has_no_size(module, parameter.ty, span));
        }
        check_attributes(module, &parameter.attributes, parameter.ty, span)?;
    }
    check_attributes(module, &function.result_attributes, function.result, span)?;
    if function.is_kernel() && (function.result != Type::VOID || function.is_variadic) {
        let remedy = "give it a fixed list of parameters, and store its results through them";
        return refuse("is a kernel, but returns a value or is variadic", remedy);
    }
    let Some(body) = &function.body else { return Ok(()) };
    if function.is_intrinsic() {
        return refuse("is an intrinsic, but has a body", "rename it");
    }
    let arguments = body.arguments().map(|argument| body[argument].ty);
    if !arguments.eq(function.parameters.iter().map(|parameter| parameter.ty)) {
        return refuse("has a body with other arguments than its parameters", "make them agree");
    }
    let arguments = function.parameters.len();
    for (position, local) in body.locals().enumerate() {
        let inst = &body[local];
        if inst.ty != Type::VOID || position < arguments {
            check_value_type(module, inst.ty, inst.span)?;
        }
        if position >= arguments {
            check_instruction(module, function, body, local, constants_suit)?;
        }
    }
    flow::check(body, span)
}

fn is_too_large(module: &Module, ty: Type) -> bool {
    module.types.leaves(ty) > MAX_VALUE_SCALARS.into()
}

#[inline(always)]
fn check_value_type(module: &Module, ty: Type, span: Span) -> Result<()> {
    if !module.types.is_sized(ty) && ty != Type::TOKEN {
        return Err(has_no_size(module, ty, span));
    }
    if is_too_large(module, ty) {
        let cause = format!("a value has at most {MAX_VALUE_SCALARS} scalars");
        return Err(Diagnostic::new(
            span,
            cause,
            "keep it in memory, and copy it with `llvm.memcpy`",
        ));
    }
    Ok(())
}

/// The attributes of a parameter, an argument or a result of type `ty`.
fn check_attributes(module: &Module, attributes: &Attributes, ty: Type, span: Span) -> Result<()> {
    for attribute in &attributes.0 {
        let (name, suits) = match *attribute {
            Attribute::Pointee(_, pointee) if !module.types.is_sized(pointee) => {
                return Err(has_no_size(module, pointee, span));
            }
            Attribute::Pointee(how, _) => {
                (how.word(), matches!(module.types.kind(ty), TypeKind::Pointer(_)))
            }
            Attribute::Range(range) => ("range", range.ty == module.types.scalar(ty)),
            _ => continue,
        };
        if !suits {
            let cause = format!("this `{name}` does not suit `{}`", module.types.display(ty));
            return Err(Diagnostic::new(span, cause, "remove the attribute"));
        }
    }
    Ok(())
}

#[inline(always)]
fn check_instruction(
    module: &Module,
    function: &Function,
    body: &Body,
    local: Local,
    constants_suit: bool,
) -> Result<()> {
    let (inst, operands) = (&body[local], body.operands(local));
    check_operation(module, body, inst, operands)?;
    let doubtful = if constants_suit { &[] } else { operands };
    for constant in doubtful.iter().filter_map(|operand| operand.as_constant()) {
        let ty = module.constant_type(constant);
        if ty != Type::METADATA {
            check_value_type(module, ty, inst.span)?;
        }
    }
    let ranges = || module.metadata[inst.metadata].ranges.iter();
    if inst.metadata != MetadataId::NONE
        && ranges().any(|range| range.ty != module.types.scalar(inst.ty))
    {
        let cause = format!("this `!range` does not suit `{}`", module.types.display(inst.ty));
        return Err(Diagnostic::new(inst.span, cause, "give its bounds the type of the result"));
    }
    match inst.op {
        Op::Call(site) => check_call(module, body, inst, module.call(site, operands)),
        Op::Ret => {
            let own = operands.first().map_or(Type::VOID, |&value| module.type_of(body, value));
            if own == function.result {
                return Ok(());
            }
            let [own, wanted] = [own, function.result].map(|ty| module.types.display(ty));
            let cause = format!("this returns `{own}` from a function that returns `{wanted}`");
            Err(Diagnostic::new(inst.span, cause, "make the types agree"))
        }
        _ => Ok(()),
    }
}

fn check_call(module: &Module, body: &Body, inst: &Inst, call: crate::Call) -> Result<()> {
    let passed = || call.arguments.iter().map(|&argument| module.type_of(body, argument));
    for (attributes, ty) in call.site.argument_attributes.iter().zip(passed()) {
        check_attributes(module, attributes, ty, inst.span)?;
    }
    check_attributes(module, &call.site.result_attributes, inst.ty, inst.span)?;
    let callee = match call.callee {
        Callee::Function(callee) => Some(&module.functions[callee]),
        Callee::Assembly(_) | Callee::Indirect(_) => None,
    };
    if callee.is_some_and(Function::is_intrinsic) {
        return Ok(());
    }
    if passed().any(|ty| ty == Type::METADATA) {
        let cause = "only an intrinsic takes metadata";
        return Err(Diagnostic::new(inst.span, cause, "pass a value"));
    }
    let Some(callee) = callee else { return Ok(()) };
    let wanted = || callee.parameters.iter().map(|parameter| parameter.ty);
    let checked = if callee.is_variadic { callee.parameters.len() } else { call.arguments.len() };
    if inst.ty == callee.result && passed().take(checked).eq(wanted()) {
        return Ok(());
    }
    let cause = format!(
        "`@{}` is `{} ({})`, but is called as `{} ({})`",
        callee.name().escape_debug(),
        module.types.display(callee.result),
        listed(module, wanted()),
        module.types.display(inst.ty),
        listed(module, passed()),
    );
    Err(Diagnostic::new(inst.span, cause, "make the types agree"))
}

/// The first few of some types, for a message.
fn listed(module: &Module, types: impl Iterator<Item = Type>) -> String {
    let spelt = types.take(32).map(|ty| module.types.display(ty).to_string());
    spelt.collect::<Vec<_>>().join(", ")
}
