//! Blocks and instructions. This only reads them, and works out the types of their results. Their
//! rules are the verifier's.

use wavelift_base::{Diagnostic, Result, Span};

use super::Reader;
use super::cursor::{Cursor, Name};
use crate::{
    BinaryOp, CastOp, Flags, FloatPredicate, Inst, IntPredicate, Op, TailCall, Type, TypeKind,
    Value,
};

/// An instruction, whose operands have been pushed to the reader's list.
pub(super) struct Parsed {
    pub op: Op,
    pub ty: Type,
}

/// What the first word of an instruction says about the rest.
#[derive(Clone, Copy)]
enum Opcode {
    Binary(BinaryOp),
    Cast(CastOp),
    /// It has so many operands with their types, and perhaps indices, which decide its own type.
    Computation(Op, usize),
    ICmp,
    FCmp,
    GetElementPtr,
    Call(Option<TailCall>),
    Load,
    Store,
    Alloca,
    AtomicRmw,
    CmpXchg,
    Fence,
    Phi,
    Ret,
    Br,
    Switch,
    Unreachable,
    Unknown,
}

impl Opcode {
    /// Passes the next word. The commonest are compared in place, without a search for their end.
    #[inline(always)]
    fn read(cursor: &mut Cursor) -> Opcode {
        use Opcode::Computation;
        match cursor.peek() {
            b'i' if cursor.eat_word("insertelement") => Computation(Op::InsertElement, 3),
            b'i' if cursor.eat_word("insertvalue") => Computation(Op::InsertValue, 2),
            b'i' if cursor.eat_word("icmp") => Opcode::ICmp,
            b'e' if cursor.eat_word("extractelement") => Computation(Op::ExtractElement, 2),
            b'e' if cursor.eat_word("extractvalue") => Computation(Op::ExtractValue, 1),
            b's' if cursor.eat_word("select") => Computation(Op::Select, 3),
            b'a' if cursor.eat_word("add") => Opcode::Binary(BinaryOp::Add),
            b'a' if cursor.eat_word("and") => Opcode::Binary(BinaryOp::And),
            b'x' if cursor.eat_word("xor") => Opcode::Binary(BinaryOp::Xor),
            b'b' if cursor.eat_word("bitcast") => Opcode::Cast(CastOp::Bitcast),
            b'c' if cursor.eat_word("call") => Opcode::Call(None),
            b'g' if cursor.eat_word("getelementptr") => Opcode::GetElementPtr,
            b'l' if cursor.eat_word("lshr") => Opcode::Binary(BinaryOp::LShr),
            b's' if cursor.eat_word("shl") => Opcode::Binary(BinaryOp::Shl),
            b'm' if cursor.eat_word("mul") => Opcode::Binary(BinaryOp::Mul),
            b'o' if cursor.eat_word("or") => Opcode::Binary(BinaryOp::Or),
            b'f' if cursor.eat_word("fmul") => Opcode::Binary(BinaryOp::FMul),
            b'f' if cursor.eat_word("fadd") => Opcode::Binary(BinaryOp::FAdd),
            b'l' if cursor.eat_word("load") => Opcode::Load,
            _ => Opcode::read_other(cursor),
        }
    }

    fn read_other(cursor: &mut Cursor) -> Opcode {
        let word = cursor.word();
        cursor.advance(word.len());
        match word {
            _ if let Some(op) = BinaryOp::from_word(word) => Opcode::Binary(op),
            _ if let Some(op) = CastOp::from_word(word) => Opcode::Cast(op),
            "shufflevector" => Opcode::Computation(Op::ShuffleVector, 3),
            "fneg" => Opcode::Computation(Op::FNeg, 1),
            "freeze" => Opcode::Computation(Op::Freeze, 1),
            "fcmp" => Opcode::FCmp,
            "store" => Opcode::Store,
            "alloca" => Opcode::Alloca,
            "atomicrmw" => Opcode::AtomicRmw,
            "cmpxchg" => Opcode::CmpXchg,
            "fence" => Opcode::Fence,
            "phi" => Opcode::Phi,
            "ret" => Opcode::Ret,
            "br" => Opcode::Br,
            "switch" => Opcode::Switch,
            "unreachable" => Opcode::Unreachable,
            _ => TailCall::from_word(word).map_or(Opcode::Unknown, |tail| Opcode::Call(Some(tail))),
        }
    }
}

const EXCEPTIONS: [&str; 8] = [
    "invoke",
    "landingpad",
    "resume",
    "catchswitch",
    "catchpad",
    "catchret",
    "cleanuppad",
    "cleanupret",
];

pub(super) fn is_instruction_word(word: &str) -> bool {
    matches!(word, "ret" | "br" | "switch" | "unreachable" | "phi" | "fneg" | "freeze" | "alloca")
        || matches!(word, "load" | "store" | "fence" | "atomicrmw" | "cmpxchg" | "extractvalue")
        || matches!(word, "insertvalue" | "call" | "tail" | "musttail" | "notail")
        || matches!(word, "indirectbr" | "callbr" | "va_arg")
        || Reader::is_expression_word(word)
        || EXCEPTIONS.contains(&word)
}

impl<'s> Reader<'s> {
    /// The blocks of a function, in their braces.
    pub(super) fn blocks(&mut self) -> Result<()> {
        self.cursor.expect(b'{')?;
        let mut operands = Vec::new();
        loop {
            self.begin_block()?;
            while !self.statement(&mut operands)? {}
            while self.cursor.is_at_word("uselistorder") {
                self.cursor.advance(self.cursor.line_length());
            }
            if self.cursor.eat(b'}') {
                return Ok(());
            }
        }
    }

    fn begin_block(&mut self) -> Result<()> {
        let (start, word) = (self.cursor.at, self.cursor.word());
        let name = if !self.cursor.is_at_label() {
            None
        } else if word.bytes().all(|byte| byte.is_ascii_digit()) {
            Some(self.cursor.name(0)?)
        } else {
            self.cursor.advance(word.len());
            Some(Name::Text(word.into()))
        };
        let span = self.cursor.span_from(start);
        if name.is_some() {
            self.cursor.expect(b':')?;
        }
        let block = self.body.create_block();
        self.body.begin_block(block);
        self.scope.define(name, block.into(), span)
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    #[inline(always)]
    fn statement(&mut self, operands: &mut Vec<Value>) -> Result<bool> {
        let start = self.cursor.at;
        let name = match self.cursor.peek() {
            b'%' if let Some(number) = self.cursor.try_number(1) => Some(Name::Number(number)),
            b'%' => Some(self.cursor.name(1)?),
            b'#' if self.cursor.word_at(1).starts_with("dbg_") => {
                self.cursor.skip_token()?;
                return self.cursor.skip_group().map(|()| false);
            }
            _ if self.cursor.peek() == b'}' || self.cursor.is_at_label() => {
                let remedy = "end it with `br`, `switch`, `ret` or `unreachable`";
                let cause = "the block before this has no terminator";
                return Err(Diagnostic::new(self.cursor.token_span(), cause, remedy));
            }
            _ => None,
        };
        let name_span = self.cursor.span_from(start);
        if name.is_some() {
            self.cursor.expect(b'=')?;
        }
        operands.clear();
        let (parsed, flags) = self.instruction(operands)?;
        let (span, metadata) = (self.cursor.span_from(start), self.instruction_attachments()?);
        let Some(Parsed { op, ty }) = parsed else { return Ok(false) };
        let local = self.body.push(Inst { op, ty, flags, metadata, span }, operands);
        if ty != Type::VOID {
            self.scope.define(name, local.into(), name_span)?;
        } else if name.is_some() {
            let cause = format!("this `{}` has no result to name", op.name());
            return Err(Diagnostic::new(name_span, cause, "remove the name"));
        }
        Ok(op.is_terminator())
    }

    /// `None` for a call that only carries debug information or aliasing scopes.
    #[inline(always)]
    fn instruction(&mut self, operands: &mut Vec<Value>) -> Result<(Option<Parsed>, Flags)> {
        let (before, start) = (self.cursor, self.cursor.at);
        let opcode = Opcode::read(&mut self.cursor);
        // The `atomic` of a load or a store comes before its flags.
        let is_atomic =
            matches!(opcode, Opcode::Load | Opcode::Store) && self.cursor.eat_word("atomic");
        if let Opcode::Call(Some(_)) = opcode {
            self.cursor.expect_word("call")?;
        }
        // The next block may have a label that is spelt like a flag.
        let flags = if let Opcode::Unreachable = opcode { Flags::empty() } else { self.flags() };
        let without_result = |op| Parsed { op, ty: Type::VOID };
        let parsed = match opcode {
            Opcode::Binary(op) => Parsed { op: Op::Binary(op), ty: self.two_of_a_type(operands)? },
            Opcode::Cast(op) => {
                operands.push(self.typed_value()?);
                self.cursor.expect_word("to")?;
                Parsed { op: Op::Cast(op), ty: self.ty()? }
            }
            Opcode::Computation(op, count) => self.computation(op, count, operands, start)?,
            Opcode::GetElementPtr => {
                let op = Op::GetElementPtr { element: self.type_and_comma()? };
                self.computation(op, 1, operands, start)?
            }
            Opcode::ICmp | Opcode::FCmp => {
                let op = self.comparison(matches!(opcode, Opcode::FCmp))?;
                self.two_of_a_type(operands)?;
                Parsed { op, ty: self.result_type(op, operands, start)? }
            }
            Opcode::Call(tail) => return Ok((self.call(tail, operands)?, flags)),
            Opcode::Load => self.load(is_atomic, operands)?,
            Opcode::Store => self.store(is_atomic, operands)?,
            Opcode::Alloca => self.alloca(operands)?,
            Opcode::AtomicRmw => self.atomic_rmw(operands)?,
            Opcode::CmpXchg => self.compare_exchange(operands)?,
            Opcode::Fence => without_result(Op::Fence(self.atomic()?)),
            Opcode::Phi => self.phi(operands)?,
            Opcode::Ret => without_result(self.ret(operands)?),
            Opcode::Br => without_result(self.branch(operands)?),
            Opcode::Switch => without_result(self.switch(operands)?),
            Opcode::Unreachable => without_result(Op::Unreachable),
            Opcode::Unknown => return Err(unknown(before)),
        };
        Ok((Some(parsed), flags))
    }

    #[inline(always)]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        // Far more often a type is next, and these tests spare the usual ones a search for their end.
        while self.cursor.peek_at(1).is_ascii_lowercase()
            && !(self.cursor.is_at("float")
                || self.cursor.is_at("half")
                || self.cursor.is_at("ptr"))
            && let Some(flag) = self.cursor.keyword(Flags::from_word)
        {
            flags |= flag;
        }
        flags
    }

    /// The instructions whose operands decide the type of their result.
    #[inline(always)]
    fn computation(
        &mut self,
        op: Op,
        count: usize,
        operands: &mut Vec<Value>,
        start: usize,
    ) -> Result<Parsed> {
        self.typed_values(count, operands)?;
        let has_indices =
            matches!(op, Op::InsertValue | Op::ExtractValue | Op::GetElementPtr { .. });
        while has_indices && self.cursor.eat_comma_before_operand() {
            operands.push(match op {
                Op::GetElementPtr { .. } => self.typed_value()?,
                _ => self.cursor.number("an index").map(|index| self.small_int(index))?,
            });
        }
        Ok(Parsed { op, ty: self.result_type(op, operands, start)? })
    }

    #[inline(always)]
    pub(super) fn typed_values(&mut self, count: usize, operands: &mut Vec<Value>) -> Result<()> {
        for position in 0..count {
            if position > 0 {
                self.cursor.expect(b',')?;
            }
            operands.push(self.typed_value()?);
        }
        Ok(())
    }

    #[inline(always)]
    fn two_of_a_type(&mut self, operands: &mut Vec<Value>) -> Result<Type> {
        let ty = self.ty()?;
        operands.push(self.value(ty)?);
        self.cursor.expect(b',')?;
        operands.push(self.value(ty)?);
        Ok(ty)
    }

    pub(super) fn type_and_comma(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.cursor.expect(b',').map(|()| ty)
    }

    /// The predicate after `icmp` or `fcmp`.
    pub(super) fn comparison(&mut self, is_float: bool) -> Result<Op> {
        if is_float {
            self.cursor.expect_keyword(FloatPredicate::from_word, "a predicate").map(Op::FCmp)
        } else {
            self.cursor.expect_keyword(IntPredicate::from_word, "a predicate").map(Op::ICmp)
        }
    }

    /// The type of the result, if the operands are right. There is at least one.
    #[inline(always)]
    pub(super) fn result_type(&mut self, op: Op, operands: &[Value], start: usize) -> Result<Type> {
        let types = &self.module.types;
        let (first, last) = (self.type_of(operands[0]), operands[operands.len() - 1]);
        let (element, count) = match op {
            Op::ExtractElement => return Ok(types.scalar(first)),
            Op::Select => return Ok(self.type_of(last)),
            Op::ExtractValue => {
                let span = self.cursor.span_from(start);
                return crate::verify::indexed_member(&self.module, first, &operands[1..], span);
            }
            Op::ICmp(_) | Op::FCmp(_) => (Type::I1, types.vector_length(first)),
            Op::ShuffleVector => (types.scalar(first), types.vector_length(self.type_of(last))),
            Op::GetElementPtr { .. } => {
                let length = |&operand| types.vector_length(self.type_of(operand));
                (types.scalar(first), operands.iter().find_map(length))
            }
            _ => return Ok(first),
        };
        count
            .map_or(Ok(element), |count| self.make_type(TypeKind::Vector { element, count }, start))
    }

    fn phi(&mut self, operands: &mut Vec<Value>) -> Result<Parsed> {
        let ty = self.ty()?;
        // In a block that nothing branches to, a phi has no values.
        let mut has_more = self.cursor.peek() == b'[';
        while has_more {
            self.cursor.expect(b'[')?;
            operands.push(self.value(ty)?);
            self.cursor.expect(b',')?;
            operands.push(self.value(Type::LABEL)?);
            self.cursor.expect(b']')?;
            has_more = self.cursor.eat_comma_before_operand();
        }
        Ok(Parsed { op: Op::Phi, ty })
    }

    fn ret(&mut self, operands: &mut Vec<Value>) -> Result<Op> {
        let ty = self.ty()?;
        if ty != Type::VOID {
            operands.push(self.value(ty)?);
        }
        Ok(Op::Ret)
    }

    fn branch(&mut self, operands: &mut Vec<Value>) -> Result<Op> {
        if self.cursor.is_at_word("label") {
            operands.push(self.label()?);
            return Ok(Op::Br);
        }
        self.value_and_label(operands)?;
        self.cursor.expect(b',')?;
        operands.push(self.label()?);
        Ok(Op::CondBr)
    }

    fn switch(&mut self, operands: &mut Vec<Value>) -> Result<Op> {
        self.value_and_label(operands)?;
        self.cursor.expect(b'[')?;
        while !self.cursor.eat(b']') {
            self.value_and_label(operands)?;
        }
        Ok(Op::Switch)
    }

    fn value_and_label(&mut self, operands: &mut Vec<Value>) -> Result<()> {
        operands.push(self.typed_value()?);
        self.cursor.expect(b',')?;
        self.label().map(|label| operands.push(label))
    }
}

#[cold]
fn unknown(cursor: Cursor) -> Box<Diagnostic> {
    let word = cursor.word();
    let span = Span::new(cursor.at, cursor.at + word.len());
    let remedy = match word {
        "indirectbr" | "callbr" => "branch with `br` or `switch`",
        "va_arg" => "give the function a fixed list of parameters",
        _ if EXCEPTIONS.contains(&word) => {
            "a kernel has no exceptions: compile with `-fno-exceptions`"
        }
        "define" | "declare" | "attributes" => return cursor.unexpected("`}`"),
        _ if cursor.peek().is_ascii_alphabetic() && word.len() < cursor.rest().len() => {
            let cause = format!("unknown instruction `{word}`");
            return Diagnostic::new(span, cause, "use the instructions of LLVM 17 to 24");
        }
        _ if cursor.peek().is_ascii_alphabetic() => {
            return cursor.moved_to(span.end as usize).unexpected("the rest of an instruction");
        }
        _ => return cursor.unexpected("an instruction"),
    };
    Diagnostic::new(span, format!("the instruction `{word}` is not supported"), remedy)
}
