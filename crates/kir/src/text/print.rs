//! Prints a kernel. What is dead is left out.

use std::fmt;

use super::fields::Fields;
use super::spelling;
use crate::analysis::Uses;
use crate::eval::float_from_bits;
use crate::ir::{Kernel, Message, Op, Signature, Type, Value};
use crate::range::Range;

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print_signature(self.signature.clone(), f)?;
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

fn print_signature(mut signature: Signature, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let parameters = join(signature.parameters.iter_mut().map(|parameter| {
        let fields = Fields::print(|fields| spelling::parameter_fields(parameter, fields));
        spelling::parameter_name(*parameter) + &fields
    }));
    let fields = Fields::print(|fields| spelling::signature_fields(&mut signature, fields));
    writeln!(f, "kernel {:?}({parameters}){fields} {{", signature.name)?;
    for (i, object) in signature.objects.iter_mut().enumerate() {
        let fields = Fields::print(|fields| spelling::object_fields(object, fields));
        writeln!(f, "  object {i} = {}{fields}", spelling::placement_name(object.placement))?;
    }
    for (i, piece) in signature.assembly.iter().enumerate() {
        writeln!(f, "  // assembly {i} = {:?}", piece.text)?;
    }
    for Message { stream, format } in &signature.host.messages {
        write!(f, "  message {} ", spelling::word(stream))?;
        format.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        writeln!(f)?;
    }
    for bytes in signature.constants.chunks(32) {
        f.write_str("  constants ")?;
        bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        writeln!(f)?;
    }
    Ok(())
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
                let results = self.define_live(kernel.markers(region).close);
                self.open(&format!("{results}if {} {{", self.name(kernel.arg(value, 0))))
            }
            Op::Else(region) => {
                self.pass_on("yield", kernel.args(value), kernel.markers(region).close)?;
                self.depth -= 1;
                self.open("} else {")
            }
            Op::Loop(region) => {
                let results = self.define_live(kernel.markers(region).close);
                let first = self.passed(kernel.args(value), value);
                let carried = self.define_live(value);
                let fields = match (kernel.markers(region).finite, kernel.markers(region).rolled) {
                    (true, true) => " [finite, rolled]",
                    (true, false) => " [finite]",
                    (false, true) => " [rolled]",
                    (false, false) => "",
                };
                self.open(&format!("{results}loop{fields} ({carried}{first}) {{"))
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
            mut op => {
                let own = std::iter::once(value).filter(|&value| kernel.ty(value).bits() > 0);
                let results = self.define(own.chain(kernel.results(value)));
                let args = join(kernel.args(value).iter().map(|&arg| self.name(arg)));
                let moved = kernel.moved(value).0;
                let fields = Fields::print(|fields| spelling::op_fields(&mut op, moved, fields));
                self.line(format!("{results}{}{fields} {args}", spelling::name(op)).trim_end())
            }
        }
    }

    fn define_live(&mut self, owner: Value) -> String {
        let live: Vec<Value> =
            self.kernel.results(owner).filter(|&it| self.uses.is_live(it)).collect();
        self.define(live.into_iter())
    }

    fn define(&mut self, values: impl Iterator<Item = Value>) -> String {
        let text = join(values.map(|value| {
            self.names[value.index()] = self.named;
            self.named += 1;
            let name = if self.uses.is_live(value) { self.name(value) } else { "_".into() };
            let is_carried = self.kernel.op(value) == Op::Result
                && matches!(self.kernel.op(self.kernel.owner(value).0), Op::Loop(_));
            let range = if is_carried { promise(self.kernel.range(value)) } else { String::new() };
            format!("{name}: {}{range}", self.kernel.ty(value))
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
        match self.kernel.constant(value) {
            None => format!("v{}", self.names[value.index()]),
            Some(bits) => constant(self.kernel.ty(value), bits),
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

/// Its type is `i32` or `f32` unless it says another.
fn constant(ty: Type, bits: u64) -> String {
    let digits = match ty {
        Type::I1 => return (bits == 1).to_string(),
        _ if ty.is_integer() => ty.signed(bits).to_string(),
        _ if ty.is_packed() || float_from_bits(bits, ty).is_nan() => {
            return format!("{bits:#x}_{ty}");
        }
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        _ => format!("{:?}", float_from_bits(bits, ty)),
    };
    if matches!(ty, Type::I32 | Type::F32) { digits } else { format!("{digits}_{ty}") }
}

/// What a loop promises of a value that it carries. Every other range follows from those.
fn promise(range: Range) -> String {
    let unbounded = Range::full(range.ty()).with_zeros(range.zeros());
    let ((min, max), (least, most)) = (range.unsigned(), range.signed());
    let interval = match most.abs_diff(least) < max - min {
        _ if range == unbounded => String::new(),
        true => format!(" in {least} {most}"),
        false => format!(" in {min} {max}"),
    };
    match range.zeros() {
        zeros @ 1..64 => format!("{interval} by {}", 1u64 << zeros),
        _ => interval,
    }
}
