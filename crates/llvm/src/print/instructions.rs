//! The blocks of a function.

use std::fmt::{self, Display, Formatter};

use super::Printer;
use super::text::{commas, identifier, quoted, space};
use crate::{Atomic, Body, CallSiteId, Convention, EntityRef, Flags, Function, Inst, Local, Op};
use crate::{SyncScope, Type, Value, ValueKind};

/// The flags that LLVM 19 knows for `op`, each after a space. The others only allow more.
pub(super) fn flags(op: Op, flags: Flags) -> impl Display {
    let mut flags = flags - Flags::SAMESIGN;
    flags.set(Flags::NUSW, flags.contains(Flags::NUSW) && !flags.contains(Flags::INBOUNDS));
    if let Op::Cast(_) = op {
        flags -= Flags::FAST;
    }
    fmt::from_fn(move |f| {
        if flags.contains(Flags::FAST) {
            return f.write_str(" fast");
        }
        flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
    })
}

/// Writes one function. Blocks, and values without a name, are numbered as LLVM numbers them.
pub(super) struct BodyPrinter<'a> {
    printer: &'a Printer<'a>,
    function: &'a Function,
    body: &'a Body,
    locals: Vec<u32>,
    blocks: Vec<u32>,
}

impl<'a> BodyPrinter<'a> {
    pub fn new(printer: &'a Printer, function: &'a Function, body: &'a Body) -> BodyPrinter<'a> {
        let (mut locals, mut blocks) = (vec![0; body.local_count()], vec![0; body.block_count()]);
        let mut numbers = 0..;
        let mut next = || numbers.next().expect("the range has no end");
        for (position, _) in
            function.parameters.iter().enumerate().filter(|it| it.1.name.is_empty())
        {
            locals[position] = next();
        }
        for &block in body.blocks() {
            blocks[block.index()] = next();
            for local in body.instructions(block).filter(|&local| body[local].ty != Type::VOID) {
                locals[local.index()] = next();
            }
        }
        BodyPrinter { printer, function, body, locals, blocks }
    }

    pub fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match value.kind() {
            ValueKind::Local(local) => match self.function.parameters.get(local.index()) {
                Some(parameter) if !parameter.name.is_empty() => {
                    identifier('%', &parameter.name).fmt(f)
                }
                _ => write!(f, "%{}", self.locals[local.index()]),
            },
            ValueKind::Constant(constant) => self.printer.write_constant(f, constant),
            ValueKind::Block(block) => write!(f, "%{}", self.blocks[block.index()]),
        })
    }

    fn type_of(&self, value: Value) -> Type {
        self.printer.module.type_of(self.body, value)
    }

    fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "{} {}", self.printer.ty(self.type_of(value)), self.value(value))
        })
    }

    fn all_typed(&self, values: &[Value]) -> impl Display {
        fmt::from_fn(move |f| commas(f, values.iter().map(|&value| self.typed(value))))
    }

    pub fn write_blocks(&self, f: &mut Formatter) -> fmt::Result {
        for (position, &block) in self.body.blocks().iter().enumerate() {
            if position > 0 {
                writeln!(f, "\n{}:", self.blocks[block.index()])?;
            }
            for local in self.body.instructions(block) {
                let inst = &self.body[local];
                f.write_str("  ")?;
                if inst.ty != Type::VOID {
                    write!(f, "{} = ", self.value(local.into()))?;
                }
                self.write_instruction(f, local)?;
                self.printer.write_attachments(f, inst.metadata, ", ")?;
                f.write_str("\n")?;
            }
        }
        Ok(())
    }

    fn write_instruction(&self, f: &mut Formatter, local: Local) -> fmt::Result {
        let (inst, operands) = (&self.body[local], self.body.operands(local));
        if let Op::Call(site) = inst.op {
            return self.write_call(f, inst, site, operands);
        }
        let is_atomic =
            matches!(inst.op, Op::Load { atomic: Some(_), .. } | Op::Store { atomic: Some(_), .. });
        let (atomic, ty) = (if is_atomic { " atomic" } else { "" }, self.printer.ty(inst.ty));
        write!(f, "{}{atomic}{}", inst.op.name(), flags(inst.op, inst.flags))?;
        let all = self.all_typed(operands);
        let pair =
            fmt::from_fn(|f| write!(f, "{}, {}", self.typed(operands[0]), self.value(operands[1])));
        match inst.op {
            Op::Binary(_) => write!(f, " {pair}"),
            Op::ICmp(predicate) => write!(f, " {} {pair}", predicate.word()),
            Op::FCmp(predicate) => write!(f, " {} {pair}", predicate.word()),
            Op::Cast(_) => write!(f, " {all} to {ty}"),
            Op::Phi => {
                write!(f, " {ty} ")?;
                commas(
                    f,
                    self.body.incoming(local).map(|(value, block)| {
                        fmt::from_fn(move |f| {
                            write!(f, "[ {}, {} ]", self.value(value), self.value(block.into()))
                        })
                    }),
                )
            }
            Op::ExtractValue | Op::InsertValue => {
                let (values, indices) =
                    operands.split_at(if inst.op == Op::InsertValue { 2 } else { 1 });
                write!(f, " {}, ", self.all_typed(values))?;
                commas(f, indices.iter().map(|&index| self.value(index)))
            }
            Op::GetElementPtr { element } => write!(f, " {}, {all}", self.printer.ty(element)),
            Op::Ret if operands.is_empty() => f.write_str(" void"),
            Op::Unreachable => Ok(()),
            Op::Switch => {
                writeln!(f, " {} [", self.all_typed(&operands[..2]))?;
                operands[2..]
                    .chunks(2)
                    .try_for_each(|case| writeln!(f, "    {}", self.all_typed(case)))?;
                f.write_str("  ]")
            }
            _ => self.write_rest(f, inst, operands),
        }
    }

    /// What touches memory, and what is only its operands with their types.
    fn write_rest(&self, f: &mut Formatter, inst: &Inst, operands: &[Value]) -> fmt::Result {
        let (all, module) = (self.all_typed(operands), self.printer.module);
        match inst.op {
            Op::Alloca { element, align } => {
                let own = module.types.address_space(inst.ty).unwrap_or_default();
                let comma = if own.0 == 0 { "" } else { "," };
                write!(
                    f,
                    " {}, {all}, align {}{comma}{}",
                    self.printer.ty(element),
                    align.bytes(),
                    space(own)
                )
            }
            Op::Load { align, atomic } => {
                write!(
                    f,
                    " {}, {all}{}, align {}",
                    self.printer.ty(inst.ty),
                    order(atomic),
                    align.bytes()
                )
            }
            Op::Store { align, atomic } => {
                write!(f, " {all}{}, align {}", order(atomic), align.bytes())
            }
            Op::AtomicRmw { op, align, atomic } => {
                write!(f, " {} {all}{}, align {}", op.word(), order(Some(atomic)), align.bytes())
            }
            Op::CmpXchg { align, atomic, failure } => {
                write!(
                    f,
                    " {all}{} {}, align {}",
                    order(Some(atomic)),
                    failure.word(),
                    align.bytes()
                )
            }
            Op::Fence(atomic) => order(Some(atomic)).fmt(f),
            _ => write!(f, " {all}"),
        }
    }

    fn write_call(
        &self,
        f: &mut Formatter,
        inst: &Inst,
        site: CallSiteId,
        operands: &[Value],
    ) -> fmt::Result {
        let (printer, types) = (self.printer, &self.printer.module.types);
        let call = printer.module.call(site, operands);
        call.site.tail.iter().try_for_each(|tail| write!(f, "{} ", tail.word()))?;
        write!(f, "call{}", flags(inst.op, inst.flags))?;
        if call.site.convention != Convention::C {
            write!(f, " {}", call.site.convention.word())?;
        }
        let callee_space =
            space(types.address_space(self.type_of(operands[0])).unwrap_or_default());
        write!(f, "{}{callee_space} ", printer.attributes(&call.site.result_attributes))?;
        if let Some(count) = call.site.fixed_arguments {
            let fixed = call.arguments.iter().take(count as usize).map(|&it| self.type_of(it));
            types.write_signature(f, inst.ty, &fixed.collect::<Vec<_>>(), true)?;
        } else {
            printer.ty(inst.ty).fmt(f)?;
        }
        write!(f, " {}(", self.value(operands[0]))?;
        commas(
            f,
            call.arguments.iter().enumerate().map(|(position, &value)| {
                let attributes = printer.attributes(call.argument_attributes(position));
                fmt::from_fn(move |f| {
                    write!(
                        f,
                        "{}{attributes} {}",
                        printer.ty(self.type_of(value)),
                        self.value(value)
                    )
                })
            }),
        )?;
        write!(f, "){}", printer.group(&call.site.attributes))?;
        if !call.site.bundles.is_empty() {
            f.write_str(" [ ")?;
            commas(
                f,
                call.bundles()
                    .map(|(tag, values)| format!("{}({})", quoted(tag), self.all_typed(values))),
            )?;
            f.write_str(" ]")?;
        }
        Ok(())
    }
}

/// The scope and the ordering, each after a space.
fn order(atomic: Option<Atomic>) -> impl Display {
    fmt::from_fn(move |f| match atomic {
        None => Ok(()),
        Some(Atomic { ordering, scope: SyncScope::System }) => write!(f, " {}", ordering.word()),
        Some(Atomic { ordering, scope }) => {
            write!(f, " syncscope(\"{}\") {}", scope.word(), ordering.word())
        }
    })
}
