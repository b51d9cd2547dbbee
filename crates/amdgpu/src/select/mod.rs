//! Instruction selection, in one forward pass.
//!
//! An operation runs on the scalar unit if that has the instruction and no operand is in a vector
//! register. Fusing is optimistic: an instruction that absorbs another leaves it in place, and
//! cleaning drops it later. A boolean is a lane mask whose inactive bits are garbage, and a value
//! of 8 or 16 bits has garbage above it.

mod aliasing;
mod assembly;
mod bytes;
mod caches;
mod clobbers;
mod compound;
mod control;
mod emit;
mod entry;
mod float;
mod integer;
mod lanes;
mod matrix;
mod memory;
mod mixed;
mod neighbours;
mod ordering;
mod packed;
mod predicate;
mod staging;
mod wide;

use std::cell::OnceCell;

use wavelift_isa::object;
use wavelift_kir::{Conversion, Kernel, Op, Type, Uniformity, Uses, Value};
use wavelift_target::{Chip, MatrixProduct};

pub(crate) use self::assembly::read_assembly;
use crate::mir::{Arg, Function, Memory, Node};

/// Where a value is: one operand for each of its dwords. A buffer is one wide register, and any
/// scalar offset.
type Place = [Arg; 2];

/// What selection has learnt about a value.
#[derive(Clone, Copy, Default)]
struct Notes {
    place: Place,
    /// Its instruction absorbed another, so absorbing it in turn would save nothing.
    is_fused: bool,
    /// It is a narrow load whose only use extends its sign.
    wants_sign: bool,
    /// It is a narrow value with copies of its sign above it if `wants_sign`, and zeros if not.
    is_extended: bool,
    /// It is a load that no write to its memory can precede.
    precedes_writes: bool,
    /// It is an `If` whose second arm computes nothing.
    has_empty_else: bool,
    /// It is a load or a pair that an earlier load has made too.
    is_done: bool,
    /// A shift to the left reads it, and could absorb it if it is a sum.
    is_shifted: bool,
    /// How often it is read by instructions that could take it as the `F16` that it was made from.
    mixed_reads: u8,
    /// It is a 16-bit value whose only use is as the high half of this pair.
    high_half_of: Option<Value>,
}

struct Selector<'a> {
    kernel: &'a Kernel,
    /// The instructions of each piece of its inline assembly.
    assembly: &'a [Vec<wavelift_isa::Inst>],
    chip: &'a Chip,
    uses: Uses,
    uniformity: Uniformity,
    notes: Vec<Notes>,
    /// Found when the first `if` asks.
    last_reads: OnceCell<Vec<u32>>,
    function: &'a mut Function,
    copies: emit::CopyCache,
    regions: Vec<control::OpenRegion>,
    accesses: neighbours::AccessOrder,
    held_store: Option<memory::HeldStore>,
    lds_rebase: Option<memory::Rebase>,
    /// The address of the kernel's constant memory.
    constants: Place,
    /// What an access to global memory may touch, if it names no object.
    exposed: Memory,
    targets: staging::Targets,
    /// The last product and its instruction. Most kernels have only one kind.
    last_product: Option<(MatrixProduct, wavelift_isa::Op)>,
    /// Room for the operands of one product.
    product_dwords: Vec<Arg>,
}

/// Fills `function` with the instructions of a lowered kernel, and says how it is launched.
pub(crate) fn select(
    kernel: &Kernel,
    assembly: &[Vec<wavelift_isa::Inst>],
    chip: &Chip,
    function: &mut Function,
) -> object::Signature {
    function.clear();
    let mut selector = Selector {
        kernel,
        assembly,
        chip,
        uses: Uses::of(kernel),
        uniformity: Uniformity::of(kernel),
        notes: vec![Notes::default(); kernel.value_count()],
        last_reads: OnceCell::new(),
        function,
        copies: emit::CopyCache::default(),
        regions: Vec::new(),
        accesses: neighbours::AccessOrder::default(),
        held_store: None,
        lds_rebase: None,
        constants: [Arg::Const(0); 2],
        exposed: aliasing::exposed(kernel),
        targets: staging::Targets::default(),
        last_product: None,
        product_dwords: Vec::new(),
    };
    selector.function.barriers_align = ordering::barriers_align(kernel, chip);
    selector.look_ahead();
    let signature = selector.read_inputs();
    for &value in kernel.order() {
        if selector.uses.is_live(value) {
            let start = selector.function.nodes.len();
            selector.instruction(value);
            selector.name_memory(value, start);
            if kernel.signature.stages {
                selector.mind_copies(value, start);
            }
        }
    }
    selector.push(Node::new(wavelift_isa::Op::SEndpgm, &[], &[]));
    signature
}

impl Selector<'_> {
    fn instruction(&mut self, value: Value) {
        let ty = self.kernel.ty(value);
        if self.accesses.values.get(self.accesses.next) == Some(&value) {
            self.accesses.next += 1;
        }
        let place = match self.kernel.op(value) {
            Op::Const(_) | Op::Result | Op::Parameter { .. } | Op::Id(_) | Op::Segment(_) => return,
            Op::DynamicStart | Op::Function(_) => unreachable!("a finished kernel has none"),
            Op::Assembly { index, has_effects } => return self.assembly(value, index, has_effects),
            Op::Unary(op) if ty.is_float() => self.float_unary(value, op),
            Op::Unary(op) => self.count_bits(value, op),
            Op::Binary(op) => match ty {
                Type::I1 => self.logic(value, op),
                Type::I32 => word(self.integer(value, op)),
                Type::I64 => self.wide(value, op),
                _ => self.float_binary(value, op),
            },
            Op::Fma => self.fma(value),
            Op::Compound(op) => spread(self.compound(value, op)),
            Op::Compare(predicate) => self.compare(value, predicate),
            Op::Select => self.choose(value),
            Op::Convert(conversion) => self.convert(value, conversion),
            Op::Pair if self.notes[value.index()].is_done => return,
            Op::Pair | Op::Low | Op::High => self.halves(value),
            Op::MakeBuffer { bounds_check } => self.descriptor(value, bounds_check),
            Op::Descriptor => self.descriptor_of_words(value),
            Op::ScalarOffset => [self.word_of(value, 0), self.in_scalar(self.word_of(value, 1))],
            Op::PickInRow(pick) => word(self.pick_in_row(value, pick)),
            Op::Pull => word(self.pull(value)),
            Op::Push => word(self.through_crossbar(wavelift_isa::Op::DsPermuteB32, value)),
            Op::Clock(clock) => self.clock(clock),
            Op::Shuffle => word(self.shuffle(value)),
            Op::Permute(permute) => word(self.permute(value, permute)),
            Op::FirstLane => word(self.in_scalar(self.word_of(value, 0))),
            Op::Ballot => self.ballot(value),
            Op::LanesBelow => word(self.lanes_below(self.place_of(value, 0))),
            Op::Matrix(matrix) => return self.matrix(value, matrix),
            Op::Load(access) => return self.load(value, access),
            Op::Store(access) => return self.store(value, access),
            Op::Atomic(access, kind) => self.atomic(value, access, Some(kind)),
            Op::CompareSwap(access) => self.atomic(value, access, None),
            Op::Stage(access, staging) => return self.stage(value, access, staging),
            Op::LoadTransposed(access, elements) => {
                return self.load_transposed(value, access, elements);
            }
            Op::SwapRows(swap) => return self.swap_rows(value, swap),
            Op::SetRegister(field) => return self.set_register(value, field),
            Op::Fence(fence) => return self.fence(fence),
            Op::Barrier => return self.barrier(),
            Op::Hint(hint) => return self.hint(hint),
            Op::Trap => return self.trap(),
            Op::Print(_) => unreachable!("a print has become hostcalls"),
            Op::Interrupt => return self.interrupt(self.word_of(value, 0)),
            Op::If(region) => return self.begin_if(region),
            Op::Else(region) => return self.begin_else(region),
            Op::EndIf(region) => return self.end_if(region),
            Op::Loop(region) => return self.begin_loop(region),
            Op::ExitIf(region) => return self.exit_loop(region),
            Op::Continue(region) => return self.end_loop(region),
        };
        self.notes[value.index()].place = place;
    }

    /// Notes what an instruction must know of those after it.
    fn look_ahead(&mut self) {
        let kernel = self.kernel;
        let mut follows_else = false;
        self.accesses.values.reserve(kernel.order().len() / 2);
        let mut clobbers = clobbers::Clobbers::new(kernel);
        for &value in kernel.order().iter().filter(|&&value| self.uses.is_live(value)) {
            let op = kernel.op(value);
            if !op.is_pure() && !op.crosses_lanes() {
                self.accesses.values.push(value);
                clobbers.pass(value, |load| self.notes[load.index()].precedes_writes = true);
            }
            match op {
                Op::Convert(Conversion::SignExtend) => {
                    let narrow = kernel.arg(value, 0);
                    self.notes[narrow.index()].wants_sign = self.uses.count(narrow) == 1;
                }
                Op::Binary(wavelift_kir::Binary::Shl) => {
                    self.notes[kernel.arg(value, 0).index()].is_shifted = true
                }
                Op::Pair if kernel.ty(value).is_packed() => {
                    let halves = [0, 1].map(|i| kernel.arg(value, i));
                    if halves.iter().all(|&half| self.can_absorb(value, half)) {
                        self.notes[halves[1].index()].high_half_of = Some(value);
                    }
                }
                Op::Stage(_, staging) => self.targets.add(staging.target),
                Op::Fma | Op::Binary(_) => mixed::note_reads(kernel, value, &mut self.notes),
                Op::EndIf(region) if follows_else => {
                    self.notes[kernel.markers(region).open.index()].has_empty_else = true;
                }
                _ => {}
            }
            follows_else = matches!(op, Op::Else(_));
        }
    }

    #[inline]
    fn place(&self, value: Value) -> Place {
        match &self.notes[value.index()].place {
            [Arg::None, _] => self.place_of_constant(value),
            place => *place,
        }
    }

    /// Any other value that has no place yet gets none.
    fn place_of_constant(&self, value: Value) -> Place {
        let Some(bits) = self.kernel.constant(value) else { return [Arg::None; 2] };
        let ty = self.kernel.ty(value);
        // Extending the sign makes small negative numbers inline constants.
        let bits = if ty.is_integer() { ty.signed(bits) as u64 } else { bits };
        let high = if self.dwords(ty) == 2 { Arg::Const((bits >> 32) as u32) } else { Arg::None };
        [Arg::Const(bits as u32), high]
    }

    /// The place of argument `i` of `value`.
    #[inline]
    fn place_of(&self, value: Value, i: usize) -> Place {
        self.place(self.kernel.arg(value, i))
    }

    /// The low dword of `value`.
    #[inline]
    fn word(&self, value: Value) -> Arg {
        match &self.notes[value.index()].place[0] {
            Arg::None => self.place_of_constant(value)[0],
            word => *word,
        }
    }

    /// The low dword of argument `i` of `value`.
    #[inline]
    fn word_of(&self, value: Value, i: usize) -> Arg {
        self.word(self.kernel.arg(value, i))
    }

    #[inline]
    fn dwords(&self, ty: Type) -> usize {
        let bits = if ty == Type::I1 { self.chip.wave_size.lanes() } else { ty.bits() };
        bits.div_ceil(32) as usize
    }

    /// Whether `user` may do the work of its argument `inner` as well as its own. An argument from
    /// another region was hoisted out of a loop, or runs under other lanes.
    #[inline]
    fn can_absorb(&self, user: Value, inner: Value) -> bool {
        self.uses.count(inner) == 1
            && !self.notes[inner.index()].is_fused
            && self.kernel.region_of(inner) == self.kernel.region_of(user)
    }

    /// The arguments of `inner`, if `op` made it and `user` may absorb it.
    #[inline]
    fn absorb(
        &self,
        user: Value,
        inner: Value,
        op: wavelift_kir::Binary,
    ) -> Option<(Value, Value)> {
        self.kernel.as_binary(inner, op).filter(|_| self.can_absorb(user, inner))
    }

    /// The two arguments of `value`, in both orders.
    #[inline]
    fn either_order(&self, value: Value) -> [(Value, Value); 2] {
        let (a, b) = (self.kernel.arg(value, 0), self.kernel.arg(value, 1));
        [(a, b), (b, a)]
    }
}

/// The place of a value of one dword.
#[inline]
fn word(arg: Arg) -> Place {
    [arg, Arg::None]
}

/// The place of a value of one or two dwords that is in one operand.
#[inline]
fn spread(arg: Arg) -> Place {
    match arg {
        Arg::Reg(reg) if reg.width == 2 => [reg.part(0).into(), reg.part(1).into()],
        _ => word(arg),
    }
}

/// The dwords that a place has.
#[inline]
fn parts(place: &Place) -> &[Arg] {
    &place[..if place[1] == Arg::None { 1 } else { 2 }]
}

#[inline]
fn is_scalar(place: Place) -> bool {
    !place[0].is_vector() && !place[1].is_vector()
}
