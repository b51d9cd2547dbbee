//! AMD's device library, which is built in: `__ocml_*` and `__ockl_*`.
//!
//! A name gives a [`Routine`], and that gives the types which its calls must have. The functions that
//! are only another name for an intrinsic are imported as that one.

mod helpers;
mod lanes;
mod launch;
mod math;
mod print;
mod prototype;

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::{Assumptions, AtomicKind, Binary, Builder, Clock, Predicate, Scope};
use wavelift_kir::{Segment, Space, Type, Value, Values};
use wavelift_llvm::AddressSpace;

use crate::Importer;
use crate::memory::Manner;
use crate::values::Slot;
use helpers::Helper;
use lanes::Collective;
use launch::{Launch, Query};
use math::Math;
pub(crate) use print::Part;
use print::Printing;
use prototype::{Prototype, Shape};

#[derive(Clone, Copy)]
enum Routine {
    Math(Math),
    Helper(Helper),
    Collective(Collective),
    Query(Query),
    Printing(Printing),
    /// A generic pointer in this address space, or null if it leads elsewhere.
    Cast(AddressSpace),
    AtomicAdd,
    /// Waits for so many ticks of the steady clock.
    Wait,
}

impl Routine {
    fn named(name: &str) -> Option<Routine> {
        if let Some(name) = name.strip_prefix("__ocml_") {
            return Math::named(name).map(Routine::Math);
        }
        if let Some(printing) = Printing::named(name) {
            return Some(Routine::Printing(printing));
        }
        Some(match name.strip_prefix("__ockl_")? {
            "to_global" => Routine::Cast(AddressSpace::GLOBAL),
            "to_local" => Routine::Cast(AddressSpace::LOCAL),
            "to_private" => Routine::Cast(AddressSpace::PRIVATE),
            "atomic_add_noret_f32" => Routine::AtomicAdd,
            "rtcwait_u32" => Routine::Wait,
            name if let Some(query) = Query::named(name) => Routine::Query(query),
            name if let Some(helper) = Helper::named(name) => Routine::Helper(helper),
            name => Routine::Collective(Collective::named(name)?),
        })
    }

    fn prototype(self) -> Prototype {
        match self {
            Routine::Math(math) => math.prototype(),
            Routine::Helper(helper) => helper.prototype(),
            Routine::Collective(collective) => collective.prototype(),
            Routine::Query(query) => query.prototype(),
            Routine::Printing(printing) => printing.prototype(),
            Routine::Cast(space) => {
                Prototype::new(Shape::Pointer(space), &[Shape::Pointer(AddressSpace::GENERIC)])
            }
            Routine::AtomicAdd => {
                Prototype::new(Shape::Void, &[Shape::Destination, Shape::scalar(Type::F32)])
            }
            Routine::Wait => Prototype::new(Shape::Void, &[Shape::WORD]),
        }
    }

    fn needs_amd_chip(self) -> bool {
        match self {
            Routine::Collective(collective) => collective.sees_waves(),
            Routine::Query(Query::Dimensions) | Routine::Wait => true,
            _ => false,
        }
    }
}

/// The intrinsic that has the arguments and the meaning of a function of the library.
pub(crate) fn synonym(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("__ockl_")? {
        "add_sat_i32" | "add_sat_i64" => "llvm.sadd.sat",
        "add_sat_u32" | "add_sat_u64" => "llvm.uadd.sat",
        "sub_sat_i32" | "sub_sat_i64" => "llvm.ssub.sat",
        "sub_sat_u32" | "sub_sat_u64" => "llvm.usub.sat",
        "popcount_u32" | "popcount_u64" => "llvm.ctpop",
        "bitalign_u32" => "llvm.fshr",
        "bytealign_u32" => "llvm.amdgcn.alignbyte",
        "bfe_i32" => "llvm.amdgcn.sbfe",
        "bfe_u32" => "llvm.amdgcn.ubfe",
        "mul24_i32" => "llvm.amdgcn.mul.i24",
        "mul24_u32" => "llvm.amdgcn.mul.u24",
        "fdot2" => "llvm.amdgcn.fdot2",
        "sdot2" => "llvm.amdgcn.sdot2",
        "udot2" => "llvm.amdgcn.udot2",
        "sdot4" => "llvm.amdgcn.sdot4",
        "udot4" => "llvm.amdgcn.udot4",
        "sdot8" => "llvm.amdgcn.sdot8",
        "udot8" => "llvm.amdgcn.udot8",
        "is_local_addr" => "llvm.amdgcn.is.shared",
        "is_private_addr" => "llvm.amdgcn.is.private",
        "cyclectr_u64" | "memtime_u64" => "llvm.readcyclecounter",
        "steadyctr_u64" | "memrealtime_u64" => "llvm.readsteadycounter",
        _ => return None,
    })
}

/// Why a function is not there, and what to do.
fn absence(name: &str) -> (&'static str, &'static str) {
    let own = name.strip_prefix("__ockl_").or(name.strip_prefix("__ocml_"));
    let is_among =
        |starts: &[&str]| own.is_some_and(|own| starts.iter().any(|it| own.starts_with(it)));
    if is_among(&["dm_", "devmem_"]) {
        ("allocates memory, which needs the host", "pass a buffer as an argument")
    } else if is_among(&["hostcall_", "call_host_", "hsa_", "sanitizer_"]) {
        (
            "talks to the host, which wavelift cannot compile",
            "write to a buffer that the host reads",
        )
    } else if is_among(&["image_"]) {
        ("uses an image, which wavelift cannot compile", "pass a buffer in its place")
    } else if is_among(&["grid_", "multi_grid_", "gws_"]) {
        (
            "needs a cooperative launch, which wavelift does not have",
            "split the kernel where its grid waits",
        )
    } else if own.is_some() {
        (
            "names no function that wavelift's device library has",
            "docs/math.md lists those that it has",
        )
    } else {
        (
            "is of a function that has no body",
            "define it in this module: wavelift links with nothing",
        )
    }
}

impl Importer<'_> {
    /// A call of a function that has no body and is no intrinsic.
    pub(crate) fn library_call(&mut self, name: &str) -> Result<Slot> {
        if name == "printf" {
            return self.printf();
        }
        let Some(routine) = Routine::named(name) else {
            let (cause, remedy) = absence(name);
            return self.refuse(cause, remedy);
        };
        let numbers = self.numbers_passed(&routine.prototype())?;
        if routine.needs_amd_chip() {
            self.amd_chip()?;
        }
        let results = match routine {
            Routine::Math(math) => {
                let results = math.build(&mut self.b, &numbers);
                self.store_surplus(results)?
            }
            Routine::Helper(helper) => smallvec![helper.build(&mut self.b, &numbers)],
            Routine::Collective(collective) => {
                let launch = self.launch();
                smallvec![collective.build(&mut self.b, &numbers, launch, &mut self.wave_totals)]
            }
            Routine::Query(query) => smallvec![self.launch().answer(&mut self.b, query, &numbers)],
            Routine::Printing(printing) => smallvec![self.printing(printing, &numbers)?],
            Routine::Cast(space) => smallvec![self.cast_or_null(space)?],
            Routine::AtomicAdd => self.add_atomically(numbers[0])?,
            Routine::Wait => wait(&mut self.b, numbers[0]),
        };
        Ok(self.new_slot(&results))
    }

    /// Checks the call's types, and gives the parts of its arguments that are not pointers.
    fn numbers_passed(&mut self, prototype: &Prototype) -> Result<Values> {
        let (types, pairs) = (&self.module.types, prototype.parameters.iter().zip(self.arguments));
        let is_right = prototype.result.admits(types, self.inst.ty)
            && prototype.parameters.len() == self.arguments.len()
            && pairs.clone().all(|(shape, &argument)| shape.admits(types, self.type_of(argument)));
        if !is_right {
            let remedy = format!("call it as `{prototype}`");
            return self.refuse("has arguments or a result of the wrong types", &remedy);
        }
        let mut numbers = Values::new();
        for (shape, &argument) in pairs {
            if matches!(shape, Shape::Numbers(..) | Shape::Complex(_)) {
                numbers.extend(self.parts_of(argument)?);
            }
        }
        Ok(numbers)
    }

    /// Stores the values that follow the call's own result where its last argument points.
    fn store_surplus(&mut self, mut results: Values) -> Result<Values> {
        let surplus: Values = results.drain(self.layout(self.inst.ty)?.len as usize..).collect();
        if let (Some(&first), Some(&destination)) = (surplus.first(), self.arguments.last()) {
            let manner = Manner::aligned(self.b.ty(first).bytes().into());
            let pointer = self.pointer(destination, 0)?;
            self.write_through(pointer, manner, &mut |this, to| {
                this.b.store(to, &surplus);
                Ok(())
            })?;
        }
        Ok(results)
    }

    fn launch(&self) -> Launch {
        let is_uniform = self
            .function
            .attributes
            .string("uniform-work-group-size")
            .is_some_and(|it| it != "false");
        let has_hidden_arguments = self.options.chip.is_some();
        Launch { has_hidden_arguments, has_partial_groups: has_hidden_arguments && !is_uniform }
    }

    fn cast_or_null(&mut self, space: AddressSpace) -> Result<Value> {
        let generic = self.arguments[0];
        let is_local = self.points_into(generic, Segment::Workgroup)?;
        let is_private = self.points_into(generic, Segment::Private)?;
        let (is_elsewhere, null) = match space {
            AddressSpace::LOCAL => (self.b.not(is_local), self.b.int(Type::I32, -1)),
            AddressSpace::PRIVATE => (self.b.not(is_private), self.b.int(Type::I32, -1)),
            _ => (self.b.binary(Binary::Or, is_local, is_private), self.b.int(Type::I64, 0)),
        };
        let pointer = self.pointer(generic, 0)?;
        let cast = self.in_space(pointer, space)?.bits.value();
        Ok(self.b.select(is_elsewhere, null, cast))
    }

    /// The function stands for the chip's own instruction, with all that that assumes.
    fn add_atomically(&mut self, addend: Value) -> Result<Values> {
        let mut manner = Manner { is_atomic: true, ..Manner::aligned(4) };
        manner.flags.assumptions = Assumptions::Metadata {
            no_fine_grained_memory: true,
            no_remote_memory: true,
            may_flush: true,
        };
        let pointer = self.pointer(self.arguments[0], 0)?;
        self.update_through(pointer, manner, &[], &mut |this, address| {
            let scope = match address.space {
                Space::Private => Scope::Thread,
                Space::Workgroup => Scope::Workgroup,
                _ => Scope::Device,
            };
            this.b.atomic(address, scope, AtomicKind::Add, addend);
            Ok(Values::new())
        })
    }
}

fn wait(b: &mut Builder, ticks: Value) -> Values {
    let (start, ticks) = (b.clock(Clock::RealTime), b.first_lane(ticks));
    let ticks = b.zero_extend(ticks, Type::I64);
    b.begin_loop(&[]);
    let now = b.clock(Clock::RealTime);
    let elapsed = b.binary(Binary::Sub, now, start);
    let is_over = b.compare(Predicate::UGE, elapsed, ticks);
    b.exit_if(is_over, &[]);
    b.end_loop(&[])
}
