//! One kernel's body: its values, and its structured control flow as blocks.

use std::collections::BTreeSet;

use wavelift_kir::{Kernel, Op, Region, Type, Uses, Value};
use wavelift_target::{Feature, Settings};

use super::operand::{Operand, Ty};

/// A kernel that is being written.
pub(super) struct Function<'a> {
    pub(super) kernel: &'a Kernel,
    /// Which kernel of the module it is.
    pub(super) index: usize,
    pub(super) settings: &'a Settings,
    pub(super) uses: Uses,
    declarations: &'a mut BTreeSet<String>,
    body: String,
    /// What each value became.
    operands: Vec<Option<Operand>>,
    temporaries: u32,
    /// The label of the block that is being written.
    pub(super) block: String,
    /// For each open region, the block in which its first arm ended, or from which its loop exits.
    sources: Vec<String>,
}

impl<'a> Function<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        index: usize,
        settings: &'a Settings,
        declarations: &'a mut BTreeSet<String>,
    ) -> Function<'a> {
        Function {
            kernel,
            index,
            settings,
            uses: Uses::of(kernel),
            declarations,
            body: String::new(),
            operands: vec![None; kernel.value_count()],
            temporaries: 0,
            block: "entry".into(),
            sources: Vec::new(),
        }
    }

    /// The whole definition.
    pub(super) fn write(mut self) -> String {
        let header = self.header();
        for &value in self.kernel.order() {
            if self.uses.is_live(value) {
                self.instruction(value);
            }
        }
        format!("{header} {{\nentry:\n{}  ret void\n}}\n", self.body)
    }

    fn instruction(&mut self, value: Value) {
        let result = match self.kernel.op(value) {
            Op::If(region) => return self.begin_if(value, region),
            Op::Else(region) => return self.begin_else(region),
            Op::EndIf(region) => return self.end_if(value, region),
            Op::Loop(region) => return self.begin_loop(value, region),
            Op::ExitIf(region) => return self.exit_if(value, region),
            Op::Continue(region) => return self.end_loop(value, region),
            Op::Matrix(matrix) => return self.matrix(value, matrix),
            Op::Load(access) => return self.load(value, access),
            Op::Store(access) => return self.store(value, access),
            Op::Fence(fence) => return self.fence(fence),
            Op::Barrier => return self.barrier(),
            Op::Hint(hint) => return self.hint(hint),
            Op::Trap => return self.trap(value),
            Op::Const(_) | Op::Result | Op::DynamicStart => return,
            op @ (Op::Segment(_)
            | Op::Compound(_)
            | Op::Descriptor
            | Op::ScalarOffset
            | Op::PickInRow(_)
            | Op::Push
            | Op::Clock(_)) => self.amd_operation(value, op),
            Op::Atomic(access, kind) => self.atomic(value, access, kind),
            Op::CompareSwap(access) => self.compare_swap(value, access),
            Op::MakeBuffer { bounds_check } => self.descriptor(value, bounds_check),
            Op::Parameter { index, element } => self.parameter(index, element),
            Op::Id(id) => self.id(id),
            Op::Shuffle => self.shuffle(value),
            Op::Permute(permute) => self.permute(permute, self.args(value)),
            Op::FirstLane => self.intrinsic("amdgcn.readfirstlane", &[self.arg(value, 0)]),
            Op::Ballot => self.ballot(value),
            Op::LanesBelow => self.lanes_below(self.arg(value, 0)),
            Op::Unary(op) => self.unary(op, self.arg(value, 0)),
            Op::Binary(op) => self.binary(value, op),
            Op::Fma => self.intrinsic("fma", &self.args::<3>(value)),
            Op::Compare(predicate) => self.compare_arguments(value, predicate),
            Op::Select => self.select(self.args(value)),
            Op::Convert(conversion) => self.convert(value, conversion),
            Op::Pair => self.pair(value),
            Op::Low => self.half(value, 0),
            Op::High => self.half(value, 1),
        };
        self.define(value, result);
    }

    fn trap(&mut self, value: Value) {
        let n = value.index();
        emit!(self, "br {}, label %trap{n}, label %past{n}", self.arg(value, 0));
        self.begin_block(format!("trap{n}"));
        if self.settings.target.chip.has(Feature::IgnoredTrapBug) {
            // What llc 22 makes of `llvm.trap` there can crash it, so this does as the back end does.
            self.pin_accesses("s_trap 2");
            self.line("store volatile i32 0, ptr addrspace(1) null");
        } else {
            self.call_for_effect("trap", &[]);
        }
        self.fall_into(format!("past{n}"));
    }

    fn begin_if(&mut self, marker: Value, region: Region) {
        let n = region.index();
        emit!(self, "br {}, label %then{n}, label %else{n}", self.arg(marker, 0));
        self.begin_block(format!("then{n}"));
    }

    fn begin_else(&mut self, region: Region) {
        let n = region.index();
        emit!(self, "br label %join{n}");
        let first_arm = self.begin_block(format!("else{n}"));
        self.sources.push(first_arm);
    }

    fn end_if(&mut self, marker: Value, region: Region) {
        let second_arm = self.fall_into(format!("join{}", region.index()));
        let first_arm = self.sources.pop().unwrap_or_default();
        self.merge(marker, &[&first_arm, &second_arm]);
    }

    /// The phis name what the loop continues with before that exists, so its latch gives it names.
    fn begin_loop(&mut self, marker: Value, region: Region) {
        let n = region.index();
        let before = self.fall_into(format!("loop{n}"));
        for (i, result) in self.live_results(marker) {
            let (first, ty) = (self.arg(marker, i), self.kernel.ty(result));
            let phi = compute!(
                self,
                ty,
                "phi {} [ {}, %{before} ], [ %next{n}.{i}, %latch{n} ]",
                first.ty,
                first.bare
            );
            self.define(result, phi);
        }
    }

    fn exit_if(&mut self, marker: Value, region: Region) {
        let n = region.index();
        emit!(self, "br {}, label %exit{n}, label %body{n}", self.arg(marker, 0));
        let exiting = self.begin_block(format!("body{n}"));
        self.sources.push(exiting);
    }

    fn end_loop(&mut self, marker: Value, region: Region) {
        let n = region.index();
        let last = self.fall_into(format!("latch{n}"));
        for (i, _) in self.live_results(self.kernel.markers(region).open) {
            let next = self.arg(marker, i);
            emit!(self, "%next{n}.{i} = phi {} [ {}, %{last} ]", next.ty, next.bare);
        }
        emit!(self, "br label %loop{n}");
        self.begin_block(format!("exit{n}"));
        let exiting = self.sources.pop().unwrap_or_default();
        self.merge(marker, &[&exiting]);
    }

    /// Defines the results of `owner` by phis of what comes from `blocks`.
    fn merge(&mut self, owner: Value, blocks: &[&str]) {
        for (i, result) in self.live_results(owner) {
            let values = self.kernel.merged_values(owner, i).into_iter().flatten();
            let incoming: Vec<String> = (values.zip(blocks))
                .map(|(value, block)| format!("[ {}, %{block} ]", self.operand(value).bare))
                .collect();
            let ty = Ty::from(self.kernel.ty(result));
            let phi = compute!(self, ty, "phi {ty} {}", incoming.join(", "));
            self.define(result, phi);
        }
    }

    pub(super) fn live_results(&self, owner: Value) -> Vec<(usize, Value)> {
        let results = self.kernel.results(owner).enumerate();
        results.filter(|&(_, result)| self.uses.is_live(result)).collect()
    }

    /// Starts a block, and gives the label of the one that has ended.
    pub(super) fn begin_block(&mut self, label: String) -> String {
        self.body.extend(["\n", &label, ":\n"]);
        std::mem::replace(&mut self.block, label)
    }

    /// Likewise, with a branch from the one to the other.
    pub(super) fn fall_into(&mut self, label: String) -> String {
        emit!(self, "br label %{label}");
        self.begin_block(label)
    }

    pub(super) fn line(&mut self, text: &str) {
        self.body.extend(["  ", text, "\n"]);
    }

    /// A name that no other value has.
    pub(super) fn fresh_name(&mut self) -> String {
        self.temporaries += 1;
        format!("%v{}", self.temporaries)
    }

    pub(super) fn temporary(&mut self, ty: impl Into<Ty>, instruction: &str) -> Operand {
        let name = self.fresh_name();
        emit!(self, "{name} = {instruction}");
        Operand::new(ty, name)
    }

    pub(super) fn define(&mut self, value: Value, operand: Operand) {
        self.operands[value.index()] = Some(operand);
    }

    pub(super) fn operand(&self, value: Value) -> Operand {
        match self.kernel.constant(value) {
            Some(bits) => Operand::constant(self.kernel.ty(value), bits),
            None => self.operands[value.index()].clone().expect("a value precedes its uses"),
        }
    }

    pub(super) fn arg(&self, value: Value, i: usize) -> Operand {
        self.operand(self.kernel.arg(value, i))
    }

    pub(super) fn args<const N: usize>(&self, value: Value) -> [Operand; N] {
        std::array::from_fn(|i| self.arg(value, i))
    }

    /// Calls `llvm.NAME`, which is overloaded on the type of its first argument and of its result.
    pub(super) fn intrinsic(&mut self, name: &str, args: &[Operand]) -> Operand {
        self.call(args[0].ty, &format!("{name}.{}", args[0].ty.suffix()), args)
    }

    /// Calls `llvm.NAME`.
    pub(super) fn call(&mut self, result: impl Into<Ty>, name: &str, args: &[Operand]) -> Operand {
        let result = result.into();
        let call = self.declared(result, name, args);
        self.temporary(result, &call)
    }

    pub(super) fn call_for_effect(&mut self, name: &str, args: &[Operand]) {
        let call = self.declared(Type::Void.into(), name, args);
        self.line(&call);
    }

    /// The text of a call, whose callee is now declared.
    fn declared(&mut self, result: Ty, name: &str, args: &[Operand]) -> String {
        let list =
            |show: fn(&Operand) -> String| args.iter().map(show).collect::<Vec<_>>().join(", ");
        let types = list(|arg| arg.ty.to_string());
        self.declarations.insert(format!("declare {result} @llvm.{name}({types})\n"));
        format!("call {result} @llvm.{name}({})", list(Operand::to_string))
    }
}
