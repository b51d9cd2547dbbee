//! The printer: [`Ir`] as the text that `mlir-opt` prints, down to its names and its spaces.
//!
//! Like MLIR's, it runs twice. The first run only notes which attributes get an alias.

mod aliases;
mod attributes;
mod custom;
mod llvm_types;
mod names;
mod numbers;
mod properties;
mod types;

use std::fmt;

use aliases::Aliases;
pub(crate) use attributes::affine_results;
use custom::Cursor;
pub(crate) use custom::CustomForms;
use names::Names;
pub(crate) use properties::{is_default, uncovered};

use crate::{Attr, Block, Diagnostic, Ir, Op, OpKind, Region, Result, Value};

/// How a module is printed.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Whether every operation is in generic form.
    pub generic: bool,
    /// Whether locations are shown.
    pub locations: bool,
    /// Whether attributes are spelt out where they are used.
    pub no_aliases: bool,
}

pub(crate) fn print(ir: &Ir, options: PrintOptions, forms: CustomForms) -> Result<String> {
    let mut printer = Printer {
        ir,
        options,
        forms,
        text: String::new(),
        indent: 0,
        names: Names::of(ir, options.generic),
        aliases: Aliases::default(),
        default_dialect: "builtin",
        cursor: Cursor::at(ir.root()),
        depth: 0,
        too_large: None,
    };
    if !options.no_aliases {
        printer.aliases.start_collecting();
        printer.operation(ir.root());
        printer.aliases.assign_names();
        printer.text.clear();
    }
    printer.alias_definitions(false);
    printer.operation(ir.root());
    printer.put("\n");
    printer.alias_definitions(true);
    if let Some(metadata) = ir.file_metadata() {
        write!(printer, "\n{metadata}\n");
    }
    match printer.too_large {
        None => Ok(printer.text),
        Some(op) => {
            let cause = "this has a type or an attribute that is too large to print";
            Err(Diagnostic::new(ir.span(op), cause, "nest fewer aliases in each other"))
        }
    }
}

/// What a region leaves out, because its operation's syntax implies it.
#[derive(Clone, Copy)]
pub(crate) struct Implied {
    pub arguments: bool,
    pub terminator: bool,
}

impl Implied {
    pub const NOTHING: Implied = Implied { arguments: false, terminator: false };
    pub const ARGUMENTS: Implied = Implied { arguments: true, terminator: false };
}

pub(crate) struct Printer<'a> {
    pub ir: &'a Ir,
    options: PrintOptions,
    forms: CustomForms,
    text: String,
    indent: usize,
    names: Names,
    aliases: Aliases,
    /// The dialect that operations leave out of their names here.
    default_dialect: &'static str,
    cursor: Cursor,
    /// How many types and attributes are open.
    depth: usize,
    too_large: Option<Op>,
}

impl Printer<'_> {
    pub fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Lets `write!` print, with no error to handle.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        let _ = fmt::Write::write_fmt(&mut self.text, arguments);
    }

    pub fn newline(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', self.indent));
    }

    /// Items with commas between them.
    pub fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            each(self, item);
        }
    }

    pub fn value(&mut self, value: Value) {
        self.names.write_use(value, &mut self.text);
    }

    /// A value's name, without printing it.
    pub fn name_of(&self, value: Value) -> String {
        let mut name = String::new();
        self.names.write_use(value, &mut name);
        name
    }

    pub fn values(&mut self, values: &[Value]) {
        self.commas(values, |printer, &value| printer.value(value));
    }

    pub fn types_of(&mut self, values: &[Value]) {
        self.commas(values, |printer, &value| printer.ty(printer.ir.type_of(value)));
    }

    pub fn block_name(&mut self, block: Block) {
        write!(self, "^bb{}", self.ir.block_position(block));
    }

    fn operation(&mut self, op: Op) {
        let outer = std::mem::replace(&mut self.cursor, Cursor::at(op));
        let location = self.location_of(op).filter(|_| self.options.locations);
        if let Some(location) = location {
            self.note_trailing_location(location);
        }
        self.names.write_definitions(self.ir.results(op), &mut self.text);
        if !self.options.generic && (self.forms.exists)(self.ir, op) {
            self.custom_operation(op);
        } else {
            self.generic_operation(op);
        }
        if self.options.locations && !self.aliases.is_collecting() {
            self.put(" loc(");
            self.location_or_alias(location);
            self.put(")");
        }
        self.cursor = outer;
    }

    /// An operation that the syntax implies is where its parent is.
    fn location_of(&self, op: Op) -> Option<Attr> {
        self.ir.location(op).or_else(|| self.ir.location(self.ir.parent(op)?))
    }

    fn generic_operation(&mut self, op: Op) {
        let ir = self.ir;
        self.string(ir.op_name(op).as_bytes());
        self.put("(");
        self.values(ir.operands(op));
        self.put(")");
        if !ir.successors(op).is_empty() {
            self.put("[");
            self.commas(ir.successors(op), |printer, &block| printer.block_name(block));
            self.put("]");
        }
        let (properties, attrs) = properties::split(ir, op, self.forms.covers);
        // MLIR numbers the aliases of properties after those of regions and types.
        if !self.aliases.is_collecting() {
            self.entries(" <{", &properties, "}>");
        }
        if !ir.regions(op).is_empty() {
            self.put(" (");
            self.commas(ir.regions(op), |printer, &region| {
                printer.any_region(region, Implied::NOTHING, true);
            });
            self.put(")");
        }
        self.entries(" {", &attrs, "}");
        self.put(" : ");
        self.function_type(ir.operand_types(op), ir.result_types(op));
        if self.aliases.is_collecting() && ir.kind(op) != OpKind::Unknown {
            self.entries("", &properties, "");
        }
    }

    pub fn region(&mut self, region: Region, implied: Implied) {
        self.any_region(region, implied, false);
    }

    fn any_region(&mut self, region: Region, implied: Implied, labels_empty_block: bool) {
        let ir = self.ir;
        let dialect = match ir.kind(self.cursor.op) {
            OpKind::FuncFunc => "func",
            OpKind::Module => "builtin",
            _ => "",
        };
        let outer = std::mem::replace(&mut self.default_dialect, dialect);
        let predecessors = ir.predecessors(region);
        self.put("{");
        for block in ir.blocks(region) {
            let is_entry = ir.block_position(block) == 0;
            let has_arguments = !implied.arguments && !ir.arguments(block).is_empty();
            if !is_entry || has_arguments || labels_empty_block && ir.last_op(block).is_none() {
                self.label(block, &predecessors[ir.block_position(block)]);
            }
            let hidden = ir.last_op(block).filter(|&last| {
                // MLIR would drop the attributes of such a terminator.
                is_entry
                    && implied.terminator
                    && ir.kind(last).is_terminator()
                    && ir.attrs(last).is_empty()
            });
            self.indent += 2;
            for op in ir.ops(block).filter(|&op| Some(op) != hidden) {
                self.newline();
                self.operation(op);
            }
            self.indent -= 2;
        }
        self.newline();
        self.put("}");
        self.default_dialect = outer;
    }

    fn label(&mut self, block: Block, predecessors: &[(Block, usize)]) {
        self.newline();
        self.block_name(block);
        let arguments = self.ir.arguments(block);
        if !arguments.is_empty() {
            self.put("(");
            self.commas(arguments.iter(), |printer, argument| {
                printer.argument(argument, ": ", None)
            });
            self.put(")");
        }
        self.put(":");
        match predecessors.len() {
            _ if self.ir.block_position(block) == 0 => return,
            0 => self.put("  // no predecessors"),
            1 => self.put("  // pred: "),
            count => write!(self, "  // {count} preds: "),
        }
        self.commas(predecessors, |printer, &(block, _)| printer.block_name(block));
    }

    /// `%name: type {attributes} loc(...)`
    pub fn argument(&mut self, argument: Value, colon: &str, attributes: Option<Attr>) {
        self.value(argument);
        self.put(colon);
        self.ty(self.ir.type_of(argument));
        self.optional_dictionary(attributes);
        if self.options.locations {
            let location = self.ir.argument_location(argument).or(self.location_of(self.cursor.op));
            self.put(" loc(");
            self.spelt_location(location);
            self.put(")");
        }
    }

    /// Prints a part of a type or an attribute, unless aliases have made it endless.
    fn bounded(&mut self, print: impl FnOnce(&mut Self)) {
        const ALLOWANCE: usize = 16 << 20;
        if self.depth > 2 * crate::MAX_NESTING || self.text.len() > self.ir.text_budget(ALLOWANCE) {
            self.too_large.get_or_insert(self.cursor.op);
        }
        if self.too_large.is_none() {
            self.depth += 1;
            print(self);
            self.depth -= 1;
        }
    }
}
