//! Functions that are not inlined, and the stack that they and `alloca` of any size take memory from.

use wavelift_base::Result;

use super::{Builder, Values};
use crate::calls::{self, Definition, Stack, Word};
use crate::ir::Binary::{Add, And, UMin};
use crate::ir::{Kernel, Object, Op, Step, Type, Value};

#[derive(Default)]
pub(super) struct Functions {
    stack: Option<Stack>,
    defined: Vec<Definition>,
    /// While one is being built, the address of its private memory.
    locals: Option<Value>,
}

impl Builder {
    /// Gives each thread a stack. This comes before all control flow.
    pub fn reserve_stack(&mut self, bytes: u32) {
        let stack = Stack::reserve(self, bytes);
        self.functions.stack = Some(stack);
    }

    /// The stack, if the kernel has one.
    pub fn stack(&self) -> Option<Stack> {
        self.functions.stack
    }

    /// Starts the next function, and gives its parameters. Functions are numbered from 0. They come
    /// after [`Self::reserve_stack`], and before the kernel's own code.
    pub fn begin_function(&mut self, parameters: &[Type]) -> Values {
        let condition = self.append(Op::Function(Step::Define), Type::I1, &[]);
        self.begin_if(condition);
        let types = [Type::I32].into_iter().chain(parameters.iter().copied());
        let enter = self.verbatim(Op::Function(Step::Enter), Type::Void, &[], types);
        self.functions.defined.push(Definition { enter, local_bytes: 0 });
        self.functions.locals = Some(enter.result(0));
        self.results(enter).skip(1).collect()
    }

    /// Ends a function, which returns these.
    pub fn end_function(&mut self, results: &[Value]) {
        self.append(Op::Function(Step::Return), Type::Void, results);
        self.end_if(&[]);
        self.functions.locals = None;
    }

    /// Calls a function, which may be yet to come.
    pub fn call(&mut self, function: u32, arguments: &[Value], results: &[Type]) -> Values {
        let op = Op::Function(Step::Call(function));
        let call = self.verbatim(op, Type::Void, arguments, results.iter().copied());
        self.results(call).collect()
    }

    /// The kernel, which may have functions. It is an error if they make it too large.
    pub fn finish_calls(mut self) -> Result<Kernel> {
        let Functions { stack, defined, .. } = std::mem::take(&mut self.functions);
        let (optimisation, kernel) = (self.optimisation, self.finish());
        match stack.filter(|_| !defined.is_empty()) {
            Some(stack) => calls::lower(&kernel, stack, &defined, optimisation),
            None => Ok(kernel),
        }
    }

    /// Reserves private memory in the frame of the function that is being built, if one is.
    pub(super) fn allocate_in_frame(&mut self, bytes: u64, align: u32) -> Option<(Object, Value)> {
        let (locals, stack) = self.functions.locals.zip(self.functions.stack)?;
        let used = &mut self.functions.defined.last_mut()?.local_bytes;
        let offset = used.next_multiple_of(align.min(Stack::ALIGN).into());
        let slack = align.saturating_sub(Stack::ALIGN);
        // A frame that is larger than any stack overflows when it is entered.
        *used = (offset + bytes.min(1 << 32) + u64::from(slack)).min(1 << 32);
        let address = self.binary_int(Add, locals, (offset + u64::from(slack)) as i64);
        Some((stack.object, self.binary_int(And, address, -i64::from(align))))
    }
}

impl Stack {
    /// Takes an `I64` number of bytes, until the function returns or [`Self::restore`] frees them.
    pub fn take(self, b: &mut Builder, bytes: Value, align: u32) -> (Object, Value) {
        let (top, align) = (self.save(b), i64::from(align.max(Stack::ALIGN)));
        let rounded = |b: &mut Builder, value, align: i64| {
            let above = b.binary_int(Add, value, align - 1);
            b.binary_int(And, above, -align)
        };
        let start = rounded(b, top, align.min(Stack::MAX_BYTES.into()));
        let bytes = b.binary_int(UMin, bytes, 2 * i64::from(Stack::MAX_BYTES));
        let bytes = b.truncate(bytes, Type::I32);
        let bytes = rounded(b, bytes, Stack::ALIGN.into());
        let end = b.binary(Add, start, bytes);
        self.check(b, end);
        self.restore(b, end);
        (self.object, start)
    }

    /// The address of its first free byte.
    pub fn save(self, b: &mut Builder) -> Value {
        self.get(b, Word::Top)
    }

    /// Frees what was taken since [`Self::save`] gave `top`.
    pub fn restore(self, b: &mut Builder, top: Value) {
        self.set(b, Word::Top, top);
    }
}
