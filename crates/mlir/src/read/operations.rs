//! The syntax that all operations share: result names, the generic form, regions and blocks.

use super::repeats::Line;
use super::scope::Use;
use super::{HostCode, Parser};
use crate::ops::Structure;
use crate::{
    Attr, AttrKind, Block, Diagnostic, NewOp, Op, OpKind, Region, Result, Span, Type, Value,
};

/// An operation that is being read.
#[derive(Default)]
pub(crate) struct PendingOp<'s> {
    pub new: NewOp,
    pub uses: Vec<Use<'s>>,
    /// How many of `uses` belong to each group of operands so far.
    pub groups: Vec<i64>,
    /// The types that the custom syntax has named.
    pub slots: [Option<Type>; 4],
    /// The arguments that the custom syntax has declared for the next region.
    pub arguments: Vec<Argument<'s>>,
    result_names: Vec<(&'s str, u32, Span)>,
}

impl PendingOp<'_> {
    /// How many results have a name before the `=`.
    pub fn named_results(&self) -> usize {
        self.result_names.iter().map(|&(_, count, _)| count as usize).sum()
    }
}

/// An argument of a block.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'s> {
    name: &'s str,
    span: Span,
    pub ty: Type,
    location: Option<WrittenLocation<'s>>,
}

impl<'s> Argument<'s> {
    pub fn at(self, location: Option<WrittenLocation<'s>>) -> Self {
        Argument { location, ..self }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum WrittenLocation<'s> {
    Known(Attr),
    /// An alias that is not defined yet. MLIR prints them at the end of the file.
    Alias(&'s str, Span),
}

#[derive(Clone, Copy)]
enum Located {
    Op(Op),
    Argument(Value),
}

pub(super) struct DeferredLocation<'s> {
    owner: Located,
    alias: &'s str,
    span: Span,
}

impl<'s> Parser<'s> {
    /// Reads an operation, and puts it at the end of `block`.
    pub(super) fn operation(&mut self, block: Block) -> Result<()> {
        if self.peek() == b'%' {
            self.result_names()?;
        }
        let (start, line) = (self.at, self.line());
        let op = match line.and_then(|line| self.repeat(line)) {
            Some(model) => self.operation_like(model, start)?,
            None => self.new_operation(block, line)?,
        };
        self.ir.append_op(block, op);
        if self.ir.kind(op) == OpKind::CfAssert {
            self.note_line(op);
        }
        if let Some(location) = self.trailing_location()?.or_else(|| self.place(self.ir.span(op))) {
            self.locate(Located::Op(op), location);
        }
        self.name_results(op)
    }

    fn new_operation(&mut self, block: Block, line: Option<Line>) -> Result<Op> {
        let is_generic = self.peek() == b'"';
        if is_generic { self.generic_operation() } else { self.custom_operation() }?;
        let (texts, before) = (line.and_then(|line| self.texts(line)), self.ir.last_op(block));
        self.resolve_operands()?;
        self.adapt(block, is_generic)?;
        let op = self.ir.create_op(&mut self.op.new);
        self.op.new.kind = OpKind::Unknown;
        // An older shape may need operations of its own before it.
        if let Some((line, texts)) = line.zip(texts).filter(|_| self.ir.last_op(block) == before) {
            self.remember(line, op, texts);
        }
        Ok(op)
    }

    #[inline]
    fn operation_like(&mut self, model: Op, start: usize) -> Result<Op> {
        self.resolve_operands()?;
        let span = Span::new(start, start + self.ir.span(model).range().len());
        let op = self.ir.create_op_like(model, &self.op.new.operands, span);
        self.op.new.operands.clear();
        Ok(op)
    }

    #[inline]
    fn resolve_operands(&mut self) -> Result<()> {
        for mention in &self.op.uses {
            self.op.new.operands.push(self.scopes.resolve(&mut self.ir, mention)?);
        }
        self.op.uses.clear();
        Ok(())
    }

    fn result_names(&mut self) -> Result<()> {
        loop {
            let (start, name) = (self.at, self.sigil_name(b'%', "a name such as `%x`")?);
            let span = self.span_from(start);
            let count = if self.eat(":") { self.unsigned()? } else { 1 };
            self.op.result_names.push((name, count, span));
            if !self.eat(",") {
                return self.expect("=");
            }
        }
    }

    fn name_results(&mut self, op: Op) -> Result<()> {
        let results = self.ir.results(op);
        let named = self.op.named_results();
        if named != results.len() && !self.op.result_names.is_empty() {
            let (name, count) = (self.ir.op_name(op), results.len());
            let cause = format!("this `{name}` has {count} result(s), but {named} are named");
            return Err(Diagnostic::new(self.ir.span(op), cause, "name each result once"));
        }
        let mut next = 0;
        for &(name, count, span) in &self.op.result_names {
            self.scopes.define(&self.ir, name, span, results.slice(next, count as usize))?;
            next += count as usize;
        }
        self.op.result_names.clear();
        Ok(())
    }

    fn generic_operation(&mut self) -> Result<()> {
        let (start, name) = (self.at, self.string()?);
        self.op.new.span = self.span_from(start);
        let kind = OpKind::from_name(&name);
        self.op.new.unknown_name = kind.is_none().then(|| self.ir.intern(&name));
        self.op.new.kind = kind.unwrap_or_default();
        self.list("(", ")", Self::operand)?;
        if self.sees("[") {
            self.list("[", "]", Self::successor)?;
        }
        if self.eat("<") {
            self.required_attrs()?;
            self.expect(">")?;
            self.op.new.properties = self.op.new.attrs.len();
        }
        if self.sees("(") {
            self.list("(", ")", |parser| parser.region().map(drop))?;
        }
        self.attrs()?;
        self.expect(":")?;
        self.function_type()
    }

    /// `(a, b) -> c`: the types of all operands and results.
    pub(crate) fn function_type(&mut self) -> Result<()> {
        let (start, mut count) = (self.at, 0);
        self.list("(", ")", |parser| {
            let ty = parser.ty()?;
            if let Some(mention) = parser.op.uses.get_mut(count) {
                mention.ty = Some(ty);
            }
            count += 1;
            Ok(())
        })?;
        if count != self.op.uses.len() {
            let cause = format!("there are {count} type(s) for {} operand(s)", self.op.uses.len());
            return Err(self.error_from(start, cause, "list one type for each operand"));
        }
        self.expect("->")?;
        self.op_result_types()
    }

    /// What follows an arrow, as the types of the operation's results.
    pub(crate) fn op_result_types(&mut self) -> Result<()> {
        let mut results = std::mem::take(&mut self.op.new.results);
        self.result_types(&mut results)?;
        self.op.new.results = results;
        Ok(())
    }

    /// `a, b`, as the types of the operation's results.
    pub(crate) fn listed_result_types(&mut self) -> Result<()> {
        loop {
            let ty = self.ty()?;
            self.op.new.results.push(ty);
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// An attribute dictionary, if there is one.
    #[inline]
    pub(crate) fn attrs(&mut self) -> Result<()> {
        if self.peek() == b'{' && !self.sees("{-#") { self.required_attrs() } else { Ok(()) }
    }

    pub(crate) fn required_attrs(&mut self) -> Result<()> {
        let mut attrs = std::mem::take(&mut self.op.new.attrs);
        self.dictionary(&mut attrs)?;
        self.op.new.attrs = attrs;
        Ok(())
    }

    /// Adds an operand, whose type is yet to come.
    #[inline]
    pub(crate) fn operand(&mut self) -> Result<()> {
        let (start, name) = (self.at, self.sigil_name(b'%', "a value such as `%x`")?);
        let mut index = 0;
        if self.peek() == b'#' && self.byte_at(self.at + 1).is_ascii_digit() {
            self.at += 1;
            index = self.unsigned()?;
        }
        self.op.uses.push(Use { name, index, span: self.span_from(start), ty: None });
        Ok(())
    }

    /// Adds the operand at an offset, if one is there, and gives its end. The cursor is left anywhere.
    #[inline]
    pub(super) fn operand_at(&mut self, start: usize, ty: Type) -> Option<usize> {
        let mut end = self.end_of_name(start + 1);
        (self.byte_at(start) == b'%' && end > start + 1).then_some(())?;
        let (name, mut index) = (&self.source[start..end], 0);
        if self.byte_at(end) == b'#' && self.byte_at(end + 1).is_ascii_digit() {
            self.at = end + 1;
            (index, end) = (self.unsigned().ok()?, self.last_end);
        }
        self.op.uses.push(Use { name, index, span: Span::new(start, end), ty: Some(ty) });
        Some(end)
    }

    pub(crate) fn successor(&mut self) -> Result<()> {
        let (start, name) = (self.at, self.sigil_name(b'^', "a block such as `^bb1`")?);
        let span = self.span_from(start);
        self.op.new.successors.push(self.scopes.use_block(&mut self.ir, name, span));
        Ok(())
    }

    /// The name of an argument of the next region. Its type is `index` until the caller sets another.
    pub(crate) fn argument(&mut self) -> Result<Argument<'s>> {
        let (start, name) = (self.at, self.sigil_name(b'%', "a name such as `%x`")?);
        Ok(Argument { name, span: self.span_from(start), ty: Type::INDEX, location: None })
    }

    /// `%name: type`
    pub(crate) fn typed_argument(&mut self) -> Result<Argument<'s>> {
        let argument = self.argument()?;
        self.expect(":")?;
        Ok(Argument { ty: self.ty()?, ..argument })
    }

    #[inline(always)]
    pub(crate) fn trailing_location(&mut self) -> Result<Option<WrittenLocation<'s>>> {
        if self.eat("loc") { self.written_location().map(Some) } else { Ok(None) }
    }

    fn written_location(&mut self) -> Result<WrittenLocation<'s>> {
        self.expect("(")?;
        let start = self.at;
        if self.peek() == b'#' {
            let alias = self.sigil_name(b'#', "a location")?;
            let span = self.span_from(start);
            if !alias.contains('.') && self.eat(")") {
                return Ok(WrittenLocation::Alias(alias, span));
            }
            self.at = start;
        }
        let location = self.location()?;
        self.expect(")").map(|()| WrittenLocation::Known(location))
    }

    fn locate(&mut self, owner: Located, location: WrittenLocation<'s>) {
        match (location, owner) {
            (WrittenLocation::Alias(alias, span), _) => {
                self.deferred_locations.push(DeferredLocation { owner, alias, span });
            }
            (WrittenLocation::Known(at), Located::Op(op)) => self.ir.set_location(op, at),
            (WrittenLocation::Known(at), Located::Argument(value)) => {
                self.ir.set_argument_location(value, at);
            }
        }
    }

    pub(super) fn resolve_deferred_locations(&mut self) -> Result<()> {
        for DeferredLocation { owner, alias, span } in std::mem::take(&mut self.deferred_locations)
        {
            let is_location =
                |&attr: &Attr| matches!(self.ir.attr_kind(attr), AttrKind::Location(_));
            let Some(location) = self.attr_aliases.get(alias).copied().filter(is_location) else {
                let cause = format!("`{alias}` is not defined as a location");
                return Err(Diagnostic::new(span, cause, format!("add `{alias} = loc(...)`")));
            };
            self.locate(owner, WrittenLocation::Known(location));
        }
        Ok(())
    }

    /// Adds a region with no blocks.
    pub(crate) fn empty_region(&mut self) -> Region {
        let region = self.ir.create_region();
        self.op.new.regions.push(region);
        region
    }

    /// Reads a region of the pending operation. Its entry block takes the pending `arguments`.
    pub(crate) fn region(&mut self) -> Result<Region> {
        let kind = self.op.new.kind;
        let structure = kind.definition().structure;
        let region = self.empty_region();
        self.expect("{")?;

        let mut inner = self.spare_ops.pop().unwrap_or_default();
        std::mem::swap(&mut inner.arguments, &mut self.op.arguments);
        let outer = std::mem::replace(&mut self.op, inner);
        let outer_dialect = self.default_dialect;
        self.default_dialect = match kind {
            OpKind::FuncFunc => "func",
            OpKind::Module => "builtin",
            _ => outer_dialect,
        };
        self.scopes.enter(matches!(structure, Structure::Module | Structure::Function));
        let (host_code, parent) = (self.host_code, std::mem::replace(&mut self.parent, kind));
        if matches!(kind, OpKind::GpuModule | OpKind::GpuLaunch) {
            self.host_code = HostCode::Read;
        }
        let read = self.nested(|parser| parser.blocks(region));
        // An error unwinds all this too, since `function_body` may go on after it.
        let left = self.scopes.leave();
        (self.default_dialect, self.host_code, self.parent) = (outer_dialect, host_code, parent);
        let inner = std::mem::replace(&mut self.op, outer);
        read.and(left)?;
        self.spare_ops.push(inner);
        Ok(region)
    }

    /// Reads a region that has a block even if none is written, and whose terminator may be left out.
    pub(crate) fn region_with_block(&mut self, terminator: Option<OpKind>) -> Result<()> {
        let region = self.region()?;
        let block = self.ir.blocks(region).last().unwrap_or_else(|| {
            let block = self.ir.create_block();
            self.ir.append_block(region, block);
            block
        });
        let is_ended =
            self.ir.last_op(block).is_some_and(|last| self.ir.kind(last).is_terminator());
        if let Some(kind) = terminator.filter(|_| !is_ended) {
            let op =
                self.ir.create_op(&mut NewOp { kind, span: self.op.new.span, ..NewOp::default() });
            self.ir.append_op(block, op);
        }
        Ok(())
    }

    /// The inside of a region, and its closing brace.
    fn blocks(&mut self, region: Region) -> Result<()> {
        let mut current = None;
        if !self.op.arguments.is_empty() {
            if self.peek() == b'^' {
                let cause = "the first block has a label, but its arguments are already named";
                return Err(Diagnostic::new(self.next_span(), cause, "remove the label"));
            }
            let block = self.ir.create_block();
            current = Some(self.start_block(region, block)?);
        }
        while !self.eat("}") {
            let block = match current {
                _ if self.peek() == b'^' => {
                    let block = self.label()?;
                    current = Some(self.start_block(region, block)?);
                    continue;
                }
                _ if self.at == self.source.len() => return Err(self.expected("`}`")),
                Some(block) => block,
                None => {
                    let block = self.ir.create_block();
                    *current.insert(self.start_block(region, block)?)
                }
            };
            self.operation(block)?;
        }
        Ok(())
    }

    /// `^name(%a: type):`
    fn label(&mut self) -> Result<Block> {
        let (start, name) = (self.at, self.sigil_name(b'^', "a label such as `^bb1`")?);
        let span = self.span_from(start);
        if self.sees("(") {
            self.list("(", ")", |parser| {
                let mut argument = parser.typed_argument()?;
                argument.location = parser.trailing_location()?;
                parser.op.arguments.push(argument);
                Ok(())
            })?;
        }
        self.expect(":")?;
        self.scopes.define_block(&mut self.ir, name, span)
    }

    fn start_block(&mut self, region: Region, block: Block) -> Result<Block> {
        self.ir.append_block(region, block);
        let values = self.ir.set_arguments(block, self.op.arguments.iter().map(|a| a.ty));
        for position in 0..values.len() {
            let Argument { name, span, location, .. } = self.op.arguments[position];
            self.scopes.define(&self.ir, name, span, values.slice(position, 1))?;
            if let Some(location) = location.or_else(|| self.place(span)) {
                self.locate(Located::Argument(values.at(position)), location);
            }
        }
        self.op.arguments.clear();
        Ok(block)
    }
}
