//! Blocks and instructions. This only reads them, and works out the types of their results. Their
//! rules are the verifier's.

use wavelift_base::{Diagnostic, Result, Span};

use super::Reader;
use super::cursor::Name;
use crate::{
    BinaryOp, CastOp, Flags, FloatPredicate, Inst, IntPredicate, Op, Type, TypeKind, Value,
};

/// An instruction, whose operands have been pushed to the reader's list.
pub(super) struct Parsed {
    pub op: Op,
    pub ty: Type,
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
    #[inline]
    fn statement(&mut self, operands: &mut Vec<Value>) -> Result<bool> {
        let start = self.cursor.at;
        let name = match self.cursor.peek() {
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
        let (span, metadata) = (self.cursor.span_from(start), self.attachments(true)?);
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
    #[inline]
    fn instruction(&mut self, operands: &mut Vec<Value>) -> Result<(Option<Parsed>, Flags)> {
        let (before, word) = (self.cursor, self.cursor.word());
        self.cursor.advance(word.len());
        // The `atomic` of a load or a store comes before its flags.
        let is_atomic = matches!(word, "load" | "store") && self.cursor.eat_word("atomic");
        let tail = crate::TailCall::from_word(word);
        if tail.is_some() {
            self.cursor.expect_word("call")?;
        }
        // The next block may have a label that is spelt like a flag.
        let flags = if word == "unreachable" { Flags::empty() } else { self.flags() };
        let parsed = match word {
            _ if word == "call" || tail.is_some() => {
                return Ok((self.call(tail, operands)?, flags));
            }
            "load" => self.load(is_atomic, operands)?,
            "store" => self.store(is_atomic, operands)?,
            "alloca" => self.alloca(operands)?,
            "atomicrmw" => self.atomic_rmw(operands)?,
            "cmpxchg" => self.compare_exchange(operands)?,
            "fence" => Parsed { op: Op::Fence(self.atomic()?), ty: Type::VOID },
            "phi" => self.phi(operands)?,
            "ret" | "br" | "switch" | "unreachable" => {
                Parsed { op: self.terminator(word, operands)?, ty: Type::VOID }
            }
            _ if let Some(op) = BinaryOp::from_word(word) => {
                Parsed { op: Op::Binary(op), ty: self.two_of_a_type(operands)? }
            }
            _ if let Some(op) = CastOp::from_word(word) => {
                operands.push(self.typed_value()?);
                self.cursor.expect_word("to")?;
                Parsed { op: Op::Cast(op), ty: self.ty()? }
            }
            _ => {
                let op = self.computation(word, operands)?.ok_or_else(|| unknown(before))?;
                Parsed { op, ty: self.result_type(op, operands, before.at)? }
            }
        };
        Ok((Some(parsed), flags))
    }

    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while self.cursor.peek_at(1).is_ascii_lowercase()
            && let Some(flag) = self.cursor.keyword(Flags::from_word)
        {
            flags |= flag;
        }
        flags
    }

    /// The instructions whose operands decide the type of their result.
    #[inline]
    fn computation(&mut self, word: &str, operands: &mut Vec<Value>) -> Result<Option<Op>> {
        let (op, count) = match word {
            "insertvalue" => (Op::InsertValue, 2),
            "extractvalue" => (Op::ExtractValue, 1),
            "insertelement" => (Op::InsertElement, 3),
            "extractelement" => (Op::ExtractElement, 2),
            "shufflevector" => (Op::ShuffleVector, 3),
            "select" => (Op::Select, 3),
            "fneg" => (Op::FNeg, 1),
            "freeze" => (Op::Freeze, 1),
            "getelementptr" => (Op::GetElementPtr { element: self.type_and_comma()? }, 1),
            "icmp" | "fcmp" => {
                let op = self.comparison(word)?;
                return self.two_of_a_type(operands).map(|_| Some(op));
            }
            _ => return Ok(None),
        };
        self.typed_values(count, operands)?;
        let has_indices =
            matches!(op, Op::InsertValue | Op::ExtractValue | Op::GetElementPtr { .. });
        while has_indices && self.cursor.eat_comma_before_operand() {
            operands.push(match op {
                Op::GetElementPtr { .. } => self.typed_value()?,
                _ => self.cursor.number("an index").map(|index| self.small_int(index))?,
            });
        }
        Ok(Some(op))
    }

    #[inline]
    pub(super) fn typed_values(&mut self, count: usize, operands: &mut Vec<Value>) -> Result<()> {
        for position in 0..count {
            if position > 0 {
                self.cursor.expect(b',')?;
            }
            operands.push(self.typed_value()?);
        }
        Ok(())
    }

    #[inline]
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
    pub(super) fn comparison(&mut self, word: &str) -> Result<Op> {
        if word == "icmp" {
            self.cursor.expect_keyword(IntPredicate::from_word, "a predicate").map(Op::ICmp)
        } else {
            self.cursor.expect_keyword(FloatPredicate::from_word, "a predicate").map(Op::FCmp)
        }
    }

    /// The type of the result, if the operands are right. There is at least one.
    #[inline]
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

    fn terminator(&mut self, word: &str, operands: &mut Vec<Value>) -> Result<Op> {
        match word {
            "unreachable" => Ok(Op::Unreachable),
            "ret" => {
                let ty = self.ty()?;
                if ty != Type::VOID {
                    operands.push(self.value(ty)?);
                }
                Ok(Op::Ret)
            }
            "br" if self.cursor.is_at_word("label") => {
                operands.push(self.label()?);
                Ok(Op::Br)
            }
            "br" => {
                self.value_and_label(operands)?;
                self.cursor.expect(b',')?;
                operands.push(self.label()?);
                Ok(Op::CondBr)
            }
            _ => {
                self.value_and_label(operands)?;
                self.cursor.expect(b'[')?;
                while !self.cursor.eat(b']') {
                    self.value_and_label(operands)?;
                }
                Ok(Op::Switch)
            }
        }
    }

    fn value_and_label(&mut self, operands: &mut Vec<Value>) -> Result<()> {
        operands.push(self.typed_value()?);
        self.cursor.expect(b',')?;
        self.label().map(|label| operands.push(label))
    }
}

#[cold]
fn unknown(cursor: super::Cursor) -> Box<Diagnostic> {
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
