//! The family of each intrinsic that is compiled, and why each of AMD's others is not. Errors and the
//! manual's tables are both made from this.

use super::hints::HintOp;
use super::{Intrinsic, stems};

/// Intrinsics that are refused for one reason.
#[derive(Debug, PartialEq, Eq)]
pub struct Absence {
    /// Their names after `llvm.amdgcn.`, with spaces between them. One `*` stands for any text.
    pub patterns: &'static str,
    /// It goes on from "an intrinsic that".
    pub reason: &'static str,
    /// What to do in its place.
    pub remedy: &'static str,
}

impl Absence {
    /// All of them. The first that fits a name counts.
    pub const ALL: &[Absence] = &[
        Absence {
            patterns: "add.max.* add.min.* pk.add.* cluster.* cooperative.* *.e5m3 cvt.f16.bf8 \
                cvt.f16.fp8 cvt.pk.bf8.f16 cvt.pk.fp8.f16 cvt.pk.f16.* cvt.scale.* cvt.scalef32.pk8.* \
                cvt.scalef32.pk16.* cvt.scalef32.sr.pk8.* cvt.scalef32.sr.pk16.* cvt.sr.bf8.f16 \
                cvt.sr.fp8.f16 cvt.sr.pk.* ds.atomic.* ds.load.tr* flat.load.monitor.* flat.prefetch \
                global.load.async.to.* global.load.monitor.* global.load.tr4.b64 global.load.tr6.b96 \
                global.prefetch global.store.async.* perm.pk16.* permlane.* s.barrier.init \
                s.barrier.join s.barrier.leave s.barrier.signal.var s.cluster.barrier \
                s.get.named.barrier.state s.monitor.sleep s.setprio.inc.wg s.wait.asynccnt \
                s.wait.tensorcnt s.wakeup.barrier sat.pk4.* tanh tensor.* swmmac.*.16x16x64.bf16 \
                swmmac.*.16x16x64.f16 swmmac.f16.16x16x128.* swmmac.f32.16x16x128.* \
                swmmac.i32.16x16x128.* wmma.bf16f32.* wmma.f16.16x16x64.* wmma.f32.16x16x64.* \
                wmma.f16.16x16x128.* wmma.f32.16x16x128.* wmma.f32.32x16x128.* wmma.scale*",
            reason: "only gfx1250 has, for which there is no back end",
            remedy: "have the front end build for one of `wavelift targets`",
        },
        Absence {
            patterns: "buffer.wbinvl1.sc log.clamp rcp.legacy rsq.legacy",
            reason: "only chips before gfx9 have",
            remedy: "have the front end build for one of `wavelift targets`",
        },
        Absence {
            patterns: "image.* ds.bvh.* cube* exp exp.* interp.* kill live.mask ps.live lds.direct.load \
                lds.param.load wqm wqm.* softwqm strict.wqm cs.chain call.whole.wave dead init.* \
                set.inactive.chain.arg implicit.buffer.ptr pops.* reloc.constant s.wait.event.* \
                s.sendmsghalt ds.*.gs.reg.rtn ds.ordered.* global.atomic.ordered.*",
            reason: "is for images, ray tracing or the stages of a graphics pipeline",
            remedy: "use buffers and ordinary arithmetic",
        },
        Absence {
            patterns: "struct.* *.format raw.tbuffer.* raw.ptr.tbuffer.*",
            reason: "needs a buffer with a stride or a format, whose bounds and conversions differ \
                between chips and are not in the simulator",
            remedy: "use a raw buffer, and compute the offset and the conversion",
        },
        Absence {
            patterns: "if else loop if.break end.cf unreachable lds.kernel.id div.scale div.fmas",
            reason: "is a step of LLVM's own back end, for branches, LDS or division",
            remedy: "use the IR from before `llc`, with `br` and `fdiv`",
        },
        Absence {
            patterns: "set.inactive strict.wwm wwm ds.bpermute.fi.b32",
            reason: "works on the registers of inactive lanes, which hold no value of the program",
            remedy: "use `wave.reduce.*`, or move it to where all lanes are active",
        },
        Absence {
            patterns: "ds.gws.*",
            reason: "needs a cooperative launch, for which the runtime reserves a global barrier",
            remedy: "count with atomics in global memory, or use several launches",
        },
        Absence {
            patterns: "endpgm s.sethalt s.getpc s.getreg s.dcache.* s.get.barrier.state \
                s.barrier.signal.isfirst",
            reason: "reads or changes a state of the hardware that LLVM IR gives no meaning to",
            remedy: "use `ret`, the ids, the clocks, fences and `s.barrier`",
        },
        Absence {
            patterns: "cvt.sr.bf16.f32 cvt.sr.f16.f32",
            reason: "rounds stochastically to 16 bits on gfx950, which the simulator cannot check",
            remedy: "add random bits below the last that is kept, and round towards zero",
        },
        Absence {
            patterns: "global.load.tr.*",
            reason: "transposes a tile from global memory on gfx12, which the simulator cannot check",
            remedy: "load the elements in the order of the product's layout",
        },
    ];

    /// The one for an intrinsic, and the pattern that fits it.
    pub fn of(name: &str) -> Option<(&'static Absence, &'static str)> {
        let name = name.strip_prefix("llvm.amdgcn.")?;
        let fits = |pattern: &&str| {
            stems(name).any(|stem| match pattern.split_once('*') {
                Some((start, end)) => stem.strip_prefix(start).is_some_and(|it| it.ends_with(end)),
                None => stem == *pattern,
            })
        };
        Absence::ALL.iter().find_map(|it| Some((it, it.patterns.split(' ').find(fits)?)))
    }
}

/// The family of an intrinsic that is compiled. Its name has no suffix for types.
pub fn intrinsic_family(name: &str) -> Option<&'static str> {
    Some(match Intrinsic::by_stem(name.strip_prefix("llvm.")?)? {
        Intrinsic::Integer(_) => "integers",
        Intrinsic::Float(_) => "floats",
        Intrinsic::Vector(_) => "vectors",
        Intrinsic::Copy(_) | Intrinsic::Masked(_) | Intrinsic::Memory(_) => "memory",
        Intrinsic::Hint(HintOp::Ignored) => "with no effect",
        Intrinsic::Hint(_) => "hints, barriers, traps and clocks",
        Intrinsic::Launch(_) => "the launch and pointers",
        Intrinsic::Lane(_) => "lanes",
        Intrinsic::Buffer(_) => "raw buffers",
        Intrinsic::Staging(_) => "copies into LDS, swaps and `s_setreg`",
        Intrinsic::Packed(_) => "matrix and dot products, and narrow floats",
        Intrinsic::Amd(_) | Intrinsic::Bits(_) | Intrinsic::RareFloat(_) => "arithmetic",
    })
}
