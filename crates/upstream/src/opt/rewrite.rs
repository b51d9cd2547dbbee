//! Builds the operations that take the place of one.

use wavelift_mlir::{
    Attr, AttrKind, Block, Ir, Name, NamedAttr, NewOp, Op, OpKind, Type, Value, key,
};

pub(super) struct Rewriter<'a> {
    pub ir: &'a mut Ir,
    /// New operations go to its end.
    pub block: Block,
    /// What they replace, whose location they take.
    pub old: Op,
    /// The attributes, regions and successors of the next one.
    pub next: NewOp,
}

impl<'a> Rewriter<'a> {
    pub fn new(ir: &'a mut Ir, block: Block, old: Op) -> Rewriter<'a> {
        Rewriter { ir, block, old, next: NewOp::default() }
    }

    pub fn with_attr(&mut self, name: Name, value: Attr) -> &mut Self {
        self.next.attrs.push(NamedAttr { name, value });
        self
    }

    pub fn with(&mut self, name: Name, kind: AttrKind) -> &mut Self {
        let value = self.ir.intern_attr(kind);
        self.with_attr(name, value)
    }

    pub fn with_text(&mut self, name: Name, text: &str) -> &mut Self {
        let text = self.ir.intern(text);
        self.with(name, AttrKind::String(text))
    }

    pub fn with_ints(&mut self, name: Name, ints: &[i64], ty: Type) -> &mut Self {
        let ints = self.ir.intern_ints(ints);
        self.with(name, AttrKind::DenseArray(ints, ty))
    }

    /// Makes an operation that is in no block yet.
    pub fn detached(&mut self, kind: OpKind, groups: &[&[Value]], result: Option<Type>) -> Op {
        if kind.has_segment_sizes() {
            let sizes: Vec<i64> = groups.iter().map(|group| group.len() as i64).collect();
            self.with_ints(key::OPERAND_SEGMENT_SIZES, &sizes, Type::I32);
        }
        (self.next.kind, self.next.span) = (kind, self.ir.span(self.old));
        self.next.operands.extend(groups.concat());
        self.next.results.extend(result);
        let op = self.ir.create_op(&mut self.next);
        if let Some(location) = self.ir.location(self.old) {
            self.ir.set_location(op, location);
        }
        op
    }

    /// Appends an operation with no result.
    pub fn effect(&mut self, kind: OpKind, groups: &[&[Value]]) {
        let op = self.detached(kind, groups, None);
        self.ir.append_op(self.block, op);
    }

    /// Appends an operation with one result.
    pub fn value(&mut self, kind: OpKind, groups: &[&[Value]], ty: Type) -> Value {
        let op = self.detached(kind, groups, Some(ty));
        self.ir.append_op(self.block, op);
        self.ir.results(op).at(0)
    }

    /// Appends an operation whose result has the type of its operands.
    pub fn binary(&mut self, kind: OpKind, a: Value, b: Value) -> Value {
        self.value(kind, &[&[a, b]], self.ir.type_of(a))
    }

    /// A block, in no region yet, and its one argument.
    pub fn block_with_argument(&mut self, ty: Type) -> (Block, Value) {
        let block = self.ir.create_block();
        let argument = self.ir.set_arguments(block, [ty].into_iter()).at(0);
        if let Some(location) = self.ir.location(self.old) {
            self.ir.set_argument_location(argument, location);
        }
        (block, argument)
    }
}
