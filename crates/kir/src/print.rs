//! The text of a kernel, for `--emit kir` and for tests. It leaves out what is dead.

use std::fmt::{self, Write};

use crate::analysis::Uses;
use crate::eval::float_from_bits;
use crate::ir::{Access, Domain, Kernel, Op, ParameterKind, Permute, Predicate, Value};

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signature = &self.signature;
        let parameters = signature.parameters.iter().map(|parameter| match parameter.kind {
            ParameterKind::Pointer => "pointer".into(),
            ParameterKind::WorkgroupPointer => "workgroup pointer".into(),
            ParameterKind::SharedPointer => "shared pointer".into(),
            ParameterKind::Value if parameter.count == 1 => parameter.ty.to_string(),
            ParameterKind::Value => format!("{} x {}", parameter.count, parameter.ty),
        });
        write!(f, "kernel {:?}({})", signature.name, join(parameters))?;
        if let Some(size) = signature.block_size {
            write!(f, " block {size:?}")?;
        }
        for (name, bytes) in [
            ("workgroup", signature.workgroup_bytes),
            ("private", signature.private_bytes),
            ("constant", signature.constants.len() as u64),
        ] {
            if bytes > 0 {
                write!(f, " {name} {bytes}")?;
            }
        }
        writeln!(f, " {{")?;
        let names = vec![0; self.value_count()];
        let mut printer =
            Printer { kernel: self, uses: Uses::of(self), names, named: 0, depth: 1, f };
        for &value in self.order() {
            if printer.uses.is_live(value) {
                printer.instruction(value)?;
            }
        }
        writeln!(f, "}}")
    }
}

struct Printer<'a, 'f> {
    kernel: &'a Kernel,
    uses: Uses,
    /// Values are numbered as they are printed, so that dead ones leave no gaps.
    names: Vec<u32>,
    named: u32,
    depth: usize,
    f: &'a mut fmt::Formatter<'f>,
}

impl Printer<'_, '_> {
    fn instruction(&mut self, value: Value) -> fmt::Result {
        let kernel = self.kernel;
        match kernel.op(value) {
            Op::If(region) => {
                let results = self.define(kernel.results(kernel.markers(region).close));
                self.open(&format!("{results}if {} {{", self.name(kernel.arg(value, 0))))
            }
            Op::Else(region) => {
                self.pass_on("yield", kernel.args(value), kernel.markers(region).close)?;
                self.depth -= 1;
                self.open("} else {")
            }
            Op::Loop(region) => {
                let results = self.define(kernel.results(kernel.markers(region).close));
                let first = self.passed(kernel.args(value), value);
                let carried: Vec<Value> =
                    kernel.results(value).filter(|&r| self.uses.is_live(r)).collect();
                let carried = self.define(carried.into_iter());
                self.open(&format!("{results}loop ({carried}{first}) {{"))
            }
            Op::ExitIf(region) => {
                let finals = self.passed(&kernel.args(value)[1..], kernel.markers(region).close);
                self.line(&format!("exit ({finals}) if {}", self.name(kernel.arg(value, 0))))
            }
            Op::EndIf(_) => {
                self.pass_on("yield", kernel.args(value), value)?;
                self.close()
            }
            Op::Continue(region) => {
                self.pass_on("continue", kernel.args(value), kernel.markers(region).open)?;
                self.close()
            }
            op => {
                let own = std::iter::once(value).filter(|&value| kernel.ty(value).bits() > 0);
                let results = self.define(own.chain(kernel.results(value)));
                let args = join(kernel.args(value).iter().map(|&arg| self.name(arg)));
                self.line(format!("{results}{} {args}", mnemonic(op)).trim_end())
            }
        }
    }

    fn define(&mut self, values: impl Iterator<Item = Value>) -> String {
        let text = join(values.map(|value| {
            self.names[value.index()] = self.named;
            self.named += 1;
            let name = if self.uses.is_live(value) { self.name(value) } else { "_".into() };
            format!("{name}: {}", self.kernel.ty(value))
        }));
        if text.is_empty() { text } else { text + " = " }
    }

    /// The values that become the live results of `owner`.
    fn passed(&self, values: &[Value], owner: Value) -> String {
        let live = values.iter().enumerate().filter(|&(i, _)| self.uses.is_live(owner.result(i)));
        join(live.map(|(_, &value)| self.name(value)))
    }

    fn pass_on(&mut self, verb: &str, values: &[Value], owner: Value) -> fmt::Result {
        let passed = self.passed(values, owner);
        if passed.is_empty() { Ok(()) } else { self.line(&format!("{verb} {passed}")) }
    }

    fn name(&self, value: Value) -> String {
        let ty = self.kernel.ty(value);
        match self.kernel.constant(value) {
            None => format!("v{}", self.names[value.index()]),
            Some(bits) if ty.bits() == 1 => (bits == 1).to_string(),
            Some(bits) if ty.is_integer() => ty.signed(bits).to_string(),
            Some(bits) if ty.is_packed() => format!("{bits:#010x}"),
            Some(bits) => format!("{:?}", float_from_bits(bits, ty)),
        }
    }

    fn open(&mut self, text: &str) -> fmt::Result {
        self.line(text)?;
        self.depth += 1;
        Ok(())
    }

    fn close(&mut self) -> fmt::Result {
        self.depth -= 1;
        self.line("}")
    }

    fn line(&mut self, text: &str) -> fmt::Result {
        writeln!(self.f, "{:indent$}{text}", "", indent = 2 * self.depth.min(40))
    }
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn mnemonic(op: Op) -> String {
    let text = match op {
        Op::Parameter { index, element: 0 } => format!("parameter {index}"),
        Op::Parameter { index, element } => format!("parameter {index}[{element}]"),
        Op::Id(id) => format!("{id:?}"),
        Op::Compound(op) => format!("{op:?}"),
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Convert(conversion) => format!("convert.{conversion:?}"),
        Op::Compare(predicate) => format!("compare.{}", predicate_name(predicate)),
        Op::MakeBuffer { bounds_check } => {
            format!("buffer.{}checked", if bounds_check { "" } else { "un" })
        }
        Op::Permute(Permute { permutation, rows, banks, fills_with_zero }) => {
            let missing = if fills_with_zero { "zero" } else { "old" };
            format!("permute<{permutation:?}, rows {rows:#x}, banks {banks:#x}, else {missing}>")
        }
        Op::Hint(hint) => format!("{hint:?}"),
        Op::Matrix(matrix) => format!("matrix<{}>", matrix.product),
        Op::Load(access) => format!("load{}", access_suffix(access)),
        Op::Store(access) => format!("store{}", access_suffix(access)),
        Op::Atomic(access, kind) => format!("atomic.{kind}{}", access_suffix(access)),
        Op::CompareSwap(access) => format!("compareswap{}", access_suffix(access)),
        Op::Fence(fence) => format!("{:?}.{:?} {:?}", fence.order, fence.scope, fence.memory),
        _ => format!("{op:?}"),
    };
    text.to_lowercase()
}

fn predicate_name(predicate: Predicate) -> String {
    let order =
        ["no", "lt", "eq", "le", "gt", "ne", "ge", "rd"][usize::from(predicate.outcomes & 7)];
    match predicate.domain {
        Domain::Unsigned if predicate == predicate.swapped() => order.into(),
        Domain::Unsigned => format!("u{order}"),
        Domain::Signed => format!("s{order}"),
        Domain::Float if predicate.holds(None) => format!("fu{order}"),
        Domain::Float => format!("fo{order}"),
    }
}

fn access_suffix(access: Access) -> String {
    let mut text = format!(".{:?}", access.space);
    if access.scope != wavelift_target::Scope::Thread {
        let _ = write!(text, ".{:?}", access.scope);
    }
    if access.flags.volatile {
        text += ".volatile";
    }
    if access.displacement != 0 {
        let _ = write!(text, " [{:+}]", access.displacement);
    }
    text
}
