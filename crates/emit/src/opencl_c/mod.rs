//! Writes OpenCL C: one statement for each operation, in the kernel's own `if` and loop structure.
//!
//! The text is OpenCL C 1.2 unless it has native float atomics or the scope of the system.

mod expression;
mod memory;
mod names;
mod prelude;

use std::collections::BTreeSet;

use wavelift_base::Result;
use wavelift_kir::{Fenced, Op, ParameterKind, Space, Type, Value};

pub(crate) use names::{escaped, is_free};
use prelude::Need;

use crate::opencl::unsupported;
use crate::portable::{Function, Linkage, Role, Step, Unit};

pub(crate) fn write(unit: &Unit) -> Result<String> {
    let (mut needs, mut text) = (BTreeSet::new(), String::new());
    for function in unit.helpers.iter().chain(unit.kernels) {
        let names = vec![String::new(); function.kernel.value_count()];
        let (needs, text) = (&mut needs, &mut text);
        Writer { unit, function, needs, text, names, variables: 0, depth: 0 }.function()?;
    }
    Ok(prelude::text(&needs) + &text)
}

/// Writes one function.
struct Writer<'a> {
    unit: &'a Unit<'a>,
    function: &'a Function,
    needs: &'a mut BTreeSet<Need>,
    text: &'a mut String,
    /// How each value is referred to.
    names: Vec<String>,
    variables: usize,
    depth: usize,
}

/// Integers are unsigned, and 16-bit floats are their bits.
fn type_name(ty: Type) -> &'static str {
    match (ty, ty.bits()) {
        (Type::F32, _) => "float",
        (Type::F64, _) => "double",
        (_, 1) => "bool",
        (_, 8) => "uchar",
        (_, 16) => "ushort",
        (_, 32) => "uint",
        _ => "ulong",
    }
}

/// The element of a vector is an argument of its own.
fn parameter_name(index: usize, element: u32, count: u32) -> String {
    if count == 1 { format!("arg{index}") } else { format!("arg{index}_{element}") }
}

/// No byte of `text` can end the literal, or start an escape or a trigraph.
fn string_literal(text: &[u8]) -> String {
    let letter = |&byte: &u8| match byte {
        b'\n' => "\\n".into(),
        b' '..=b'~' if !b"\"?\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.iter().map(letter).collect::<String>())
}

fn fence_flags(memory: Fenced) -> &'static str {
    match memory {
        Fenced::All | Fenced::Global => "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
        Fenced::Workgroup => "CLK_LOCAL_MEM_FENCE",
    }
}

impl Writer<'_> {
    fn function(&mut self) -> Result<()> {
        let function = self.function;
        let signature = &function.kernel.signature;
        if function.first_f64().is_some() || signature.parameters.iter().any(|p| p.ty == Type::F64)
        {
            self.needs.insert(Need::Doubles);
        }
        self.line("");
        let head = self.head();
        if matches!(function.role, Role::Helper(_)) && self.unit.linkage == Linkage::Import {
            self.line(&format!("{head};"));
            return Ok(());
        }
        self.open(&head);
        for (space, name) in
            [(Space::Workgroup, "local uchar shared"), (Space::Private, "uchar own")]
        {
            if let Some(bytes) = function.memory_bytes(space) {
                self.line(&format!("{name}[{bytes}] __attribute__((aligned(16)));"));
            }
        }
        if let Some(words) = function.constants() {
            self.line("constant ulong tables[] __attribute__((aligned(16))) = {");
            for row in words.chunks(4) {
                let row: String = row.iter().map(|word| format!(" {word:#018x},")).collect();
                self.line(&format!(" {row}"));
            }
            self.line("};");
        }
        if signature.has_dynamic_workgroup_memory {
            self.line("local uchar *shared = (local uchar *)words;");
        }
        for &step in &function.steps {
            match step {
                Step::Barrier(memory) => self.line(&format!("barrier({});", fence_flags(memory))),
                Step::Instruction(value) => self.instruction(value)?,
            }
        }
        self.close();
        Ok(())
    }

    /// Writes the attributes, and gives what comes before the body.
    fn head(&mut self) -> String {
        let Function { kernel, symbol, role, .. } = self.function;
        if let Role::Helper(helper) = role {
            let (ty, space) = (type_name(helper.ty), memory::qualifier(helper.space));
            let storage = if self.unit.linkage == Linkage::Internal { "static " } else { "" };
            return format!("{storage}{ty} {symbol}({space} uchar *arg0, {ty} arg1)");
        }
        if let Some([x, y, z]) = kernel.signature.block_size {
            self.line(&format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"));
        }
        if let Some(size) = self.function.subgroup_size() {
            self.line(&format!("__attribute__((intel_reqd_sub_group_size({size})))"));
        }
        let mut parameters = Vec::new();
        for (index, parameter) in kernel.signature.parameters.iter().enumerate() {
            parameters.extend((0..parameter.count).map(|element| {
                let name = parameter_name(index, element, parameter.count);
                match parameter.kind {
                    ParameterKind::Pointer => format!("global uchar *{name}"),
                    _ => format!("{} {name}", type_name(parameter.ty)),
                }
            }));
        }
        if kernel.signature.has_dynamic_workgroup_memory {
            parameters.push("local ulong *words".into());
        }
        match parameters.len() {
            0 => format!("kernel void {symbol}(void)"),
            1..=3 => format!("kernel void {symbol}({})", parameters.join(", ")),
            _ => format!("kernel void {symbol}(\n    {})", parameters.join(",\n    ")),
        }
    }

    fn instruction(&mut self, value: Value) -> Result<()> {
        let (function, kernel) = (self.function, &self.function.kernel);
        let args = kernel.args(value);
        match kernel.op(value) {
            Op::Parameter { index, element } => {
                let count = kernel.signature.parameters[index as usize].count;
                let cast = if function.pointer(value).is_some() { "(ulong)" } else { "" };
                let name = parameter_name(index as usize, element, count);
                self.names[value.index()] = format!("{cast}{name}");
            }
            Op::If(region) => {
                self.declare_results(kernel.markers(region).close);
                self.open(&format!("if ({})", self.name(args[0])));
            }
            Op::Else(region) => {
                self.assign_results(kernel.markers(region).close, args);
                self.depth -= 1;
                self.open("} else");
            }
            Op::EndIf(_) => {
                self.assign_results(value, args);
                self.close();
            }
            Op::Loop(region) => {
                self.declare_results(kernel.markers(region).close);
                for (i, result) in function.live_results(value) {
                    self.define(result, &self.name(args[i]));
                }
                self.open("for (;;)");
            }
            Op::ExitIf(region) => {
                self.open(&format!("if ({})", self.name(args[0])));
                self.assign_results(kernel.markers(region).close, &args[1..]);
                self.line("break;");
                self.close();
            }
            Op::Continue(region) => {
                self.assign_results(kernel.markers(region).open, args);
                self.close();
            }
            Op::Fence(fence) => self.fence(fence),
            Op::Print(message) => {
                let format = &kernel.signature.host.messages[message as usize].format;
                let args: String = args.iter().map(|&it| format!(", {}", self.name(it))).collect();
                self.line(&format!("printf({}{args});", string_literal(format)));
            }
            op if op.access().is_some() => self.access(value)?,
            _ => {
                let expression = self.expression(value);
                self.define(value, &expression.ok_or_else(|| unsupported(kernel, value))?);
            }
        }
        Ok(())
    }

    fn name(&self, value: Value) -> String {
        let kernel = &self.function.kernel;
        match kernel.constant(value) {
            Some(bits) => expression::literal(kernel.ty(value), bits),
            None => self.names[value.index()].clone(),
        }
    }

    /// A new variable, and its type.
    fn variable(&mut self, like: Value) -> (String, &'static str) {
        self.variables += 1;
        (format!("v{}", self.variables), type_name(self.function.kernel.ty(like)))
    }

    fn define(&mut self, value: Value, expression: &str) {
        let (name, ty) = self.variable(value);
        self.line(&format!("{ty} {name} = {expression};"));
        self.names[value.index()] = name;
    }

    fn declare_results(&mut self, owner: Value) {
        for (_, result) in self.function.live_results(owner) {
            let (name, ty) = self.variable(result);
            self.line(&format!("{ty} {name};"));
            self.names[result.index()] = name;
        }
    }

    /// Assigns all at once: a value that an earlier assignment would overwrite is copied first.
    fn assign_results(&mut self, owner: Value, values: &[Value]) {
        let mut assignments = Vec::new();
        for (i, result) in self.function.live_results(owner) {
            let mut source = self.name(values[i]);
            if (owner.result(0)..result).contains(&values[i]) {
                let (copy, ty) = self.variable(result);
                self.line(&format!("{ty} {copy} = {source};"));
                source = copy;
            }
            assignments.push(format!("{} = {source};", self.name(result)));
        }
        assignments.iter().for_each(|assignment| self.line(assignment));
    }

    fn line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("    ", self.depth).chain([line, "\n"]));
    }

    fn open(&mut self, head: &str) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        if self.text.ends_with("} else {\n") {
            self.text.truncate(self.text.len() - " else {\n".len());
            self.text.push('\n');
        } else {
            self.line("}");
        }
    }
}
