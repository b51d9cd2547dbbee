//! What the two writers are given.

use wavelift_kir::{Fence, Fenced, Id, Kernel, Op, Order, Scope, Space, Type, Uses, Value};

use super::Helper;

/// Where the helpers of a unit are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Linkage {
    /// In the unit, for its own use.
    Internal,
    /// In a library.
    Import,
    /// In the unit, which is that library.
    Export,
}

/// All that goes into one file.
pub(crate) struct Unit<'a> {
    pub(crate) kernels: &'a [Function],
    pub(crate) helpers: &'a [Function],
    pub(crate) linkage: Linkage,
    pub(crate) native_f16: bool,
}

impl Unit<'_> {
    /// The helper that `value` calls, if it is a float atomic of a kernel.
    pub(crate) fn callee(&self, caller: &Function, value: Value) -> Option<&Function> {
        let kernel = &caller.kernel;
        let (Role::Kernel, Op::Atomic(access, kind)) = (caller.role, kernel.op(value)) else {
            return None;
        };
        let wanted = (kind, kernel.ty(value), access.space, access.scope);
        self.helpers.iter().find(|function| {
            matches!(function.role, Role::Helper(it) if (it.kind, it.ty, it.space, it.scope) == wanted)
        })
    }
}

/// How a function is entered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Kernel,
    /// Its parameters are a pointer and an operand. Its local memory starts at that pointer, it
    /// returns what it stores to private memory, and a float atomic in it is the native one.
    Helper(Helper),
}

/// One thing to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Instruction(Value),
    /// A barrier with the fences around it, as OpenCL has it.
    Barrier(Fenced),
}

/// A lowered kernel or a helper, without its dead code.
pub(crate) struct Function {
    pub(crate) kernel: Kernel,
    pub(crate) symbol: String,
    pub(crate) role: Role,
    pub(crate) uses: Uses,
    pub(crate) steps: Vec<Step>,
    /// The memories whose loads are volatile, so that no driver repeats them after a barrier.
    pub(super) volatile: &'static [Space],
}

impl Function {
    pub(super) fn new(kernel: Kernel, symbol: String, role: Role) -> Function {
        let uses = Uses::of(&kernel);
        let fence = |step: Option<&Step>, wanted| match step {
            Some(&Step::Instruction(value)) => match kernel.op(value) {
                Op::Fence(Fence { order, scope: Scope::Workgroup, memory }) if order == wanted => {
                    Some(memory)
                }
                _ => None,
            },
            _ => None,
        };
        let mut steps = Vec::new();
        for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
            let step = Step::Instruction(value);
            if kernel.op(value) == Op::Barrier {
                let released = fence(steps.last(), Order::Release);
                steps.truncate(steps.len() - usize::from(released.is_some()));
                steps.push(Step::Barrier(released.unwrap_or(Fenced::Workgroup)));
            } else if fence(Some(&step), Order::Acquire)
                .is_none_or(|memory| steps.last() != Some(&Step::Barrier(memory)))
            {
                steps.push(step);
            }
        }
        Function { kernel, symbol, role, uses, steps, volatile: &[] }
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.steps.iter().filter_map(|&step| match step {
            Step::Instruction(value) => Some(value),
            Step::Barrier(_) => None,
        })
    }

    /// The size of the values that are made before a barrier and used after it. A driver that runs
    /// the threads of a block in turn stores each of them for every thread.
    pub(crate) fn bytes_across_barriers(&self) -> u64 {
        let kernel = &self.kernel;
        // For each value that is not counted yet, how many barriers come before it.
        let mut made_after = vec![None; kernel.value_count()];
        let (mut barriers, mut bytes) = (0u32, 0);
        for &step in &self.steps {
            let Step::Instruction(value) = step else {
                barriers += 1;
                continue;
            };
            for &arg in kernel.args(value) {
                if made_after[arg.index()].take_if(|before| *before < barriers).is_some() {
                    bytes += u64::from(kernel.ty(arg).bytes());
                }
            }
            if kernel.constant(value).is_none() {
                kernel
                    .results(value)
                    .chain([value])
                    .for_each(|it| made_after[it.index()] = Some(barriers));
            }
        }
        bytes
    }

    /// The first instruction that needs the address of a segment.
    pub(crate) fn first_use_of_segment(&self) -> Option<Value> {
        let is_segment = |&arg: &Value| matches!(self.kernel.op(arg), Op::Segment(_));
        self.instructions().find(|&value| self.kernel.args(value).iter().any(is_segment))
    }

    /// The first instruction that makes or takes an `F64`.
    pub(crate) fn first_f64(&self) -> Option<Value> {
        let kernel = &self.kernel;
        self.instructions().find(|&value| {
            let values = kernel.args(value).iter().copied().chain(kernel.results(value));
            values.chain([value]).any(|value| kernel.ty(value) == Type::F64)
        })
    }

    /// The size that its subgroups must have, if it uses them.
    pub(crate) fn subgroup_size(&self) -> Option<u32> {
        let is_of_lanes =
            |value| matches!(self.kernel.op(value), Op::Shuffle | Op::Ballot | Op::Id(Id::Lane));
        self.instructions().any(is_of_lanes).then(|| self.kernel.signature.wave_size.lanes())
    }

    /// The size of the local, private or constant memory that it must declare, if any. An atomic on
    /// the last byte updates a whole word. Local memory that the launch sizes is a last parameter.
    pub(crate) fn memory_bytes(&self, space: Space) -> Option<u64> {
        let signature = &self.kernel.signature;
        let bytes = match space {
            Space::Workgroup if signature.has_dynamic_workgroup_memory => return None,
            Space::Workgroup => signature.workgroup_bytes,
            Space::Constant => signature.constants.len() as u64,
            _ => signature.private_bytes,
        };
        let reaches = |value| self.kernel.op(value).access().is_some_and(|it| it.space == space);
        let is_needed = matches!(self.role, Role::Kernel) && self.instructions().any(reaches);
        is_needed.then(|| bytes.max(1).next_multiple_of(4))
    }

    /// The contents of its constant memory, if it reads any.
    pub(crate) fn constants(&self) -> Option<Vec<u64>> {
        let (words, _) = self.kernel.signature.constants.as_chunks();
        self.memory_bytes(Space::Constant)?;
        Some(words.iter().map(|&word| u64::from_le_bytes(word)).collect())
    }

    /// Whether a driver must make a load or a store just as it is written.
    pub(crate) fn is_volatile(&self, value: Value) -> bool {
        let op = self.kernel.op(value);
        let is_guarded = |space| matches!(op, Op::Load(_)) && self.volatile.contains(&space);
        op.access().is_some_and(|access| access.flags.volatile || is_guarded(access.space))
    }

    /// Whether `store` is what a helper returns.
    pub(crate) fn is_return(&self, store: Value) -> bool {
        matches!(self.role, Role::Helper(_))
            && self.kernel.op(store).access().is_some_and(|it| it.space == Space::Private)
    }

    /// The live results of `owner`, each with its place among all.
    pub(crate) fn live_results(&self, owner: Value) -> impl Iterator<Item = (usize, Value)> {
        self.kernel.results(owner).enumerate().filter(|&(_, result)| self.uses.is_live(result))
    }

    /// The pointer that the global address `base` is, as a parameter's index. Drivers make better
    /// code of an offset from a pointer than of an integer.
    pub(crate) fn pointer(&self, base: Value) -> Option<usize> {
        let Op::Parameter { index, .. } = self.kernel.op(base) else { return None };
        let parameter = self.kernel.signature.parameters[index as usize];
        (parameter == wavelift_kir::Parameter::POINTER).then_some(index as usize)
    }
}
