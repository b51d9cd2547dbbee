//! Holds a kernel's descriptor against its code and its metadata.
//!
//! The bit fields are spelt out here, apart from the code that writes them.

use wavelift_isa::object::{CodeObject, LoadedKernel};
use wavelift_isa::{Format, Inst};
use wavelift_target::{Chip, Feature, WaveSize};

use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};
use crate::registers::{self, Register};

/// What a descriptor gives each wave.
pub(crate) struct Allowance {
    /// Where firmware starts a kernel whose arguments it has preloaded.
    pub(crate) prologue_bytes: u64,
    pub(crate) vgprs: u32,
    agprs: u32,
    /// With the reserved ones. RDNA gives every wave all of them.
    sgprs: Option<u32>,
    lds_bytes: u32,
    scratch_bytes: u32,
    kernarg_bytes: u32,
    has_scratch: bool,
    has_dynamic_stack: bool,
    user_sgprs: u32,
    user_sgprs_enabled: u32,
    system_sgprs: u32,
}

impl Allowance {
    pub(crate) fn read(bytes: &[u8; 64], chip: &Chip) -> Allowance {
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|i| bytes[at + i]));
        let field = |at: usize, first: u32, width: u32| word(at) >> first & ((1 << width) - 1);
        let (rsrc3, rsrc1, rsrc2, properties) = (44, 48, 52, 56);
        let unified = chip.has(Feature::UnifiedRegisters);
        let vector_share = (field(rsrc1, 0, 6) + 1)
            * if unified || chip.wave_size == WaveSize::Wave32 { 8 } else { 4 };
        let vgprs =
            if unified { vector_share.min((field(rsrc3, 0, 6) + 1) * 4) } else { vector_share };
        let preloaded = field(properties, 16, 7);
        let enabled = [4, 2, 2, 2, 2, 2, 1]
            .into_iter()
            .zip(0..)
            .map(|(size, bit)| size * field(properties, bit, 1));
        Allowance {
            prologue_bytes: if preloaded > 0 { 256 } else { 0 },
            vgprs,
            agprs: if unified { vector_share - vgprs } else { vector_share },
            sgprs: chip.has(Feature::CountedSgprs).then(|| (field(rsrc1, 6, 4) + 1) * 8),
            lds_bytes: word(0),
            scratch_bytes: word(4),
            kernarg_bytes: word(8),
            has_scratch: field(rsrc2, 0, 1) != 0,
            has_dynamic_stack: field(properties, 11, 1) != 0,
            user_sgprs: field(rsrc2, 1, 5),
            user_sgprs_enabled: enabled.sum::<u32>() + preloaded,
            system_sgprs: field(rsrc2, 7, 4).count_ones(),
        }
    }
}

pub(crate) fn check(
    object: &CodeObject,
    kernel: &LoadedKernel,
    allowance: &Allowance,
    graph: &Graph,
    findings: &mut Findings,
) {
    check_fields(kernel, allowance, graph.chip, findings);
    check_registers(allowance, graph, object.target.may_replay(), findings);
    check_arguments_pointer(allowance, graph, findings);
    if let Some(node) = graph.nodes.iter().find(|node| exceeds_scratch(node, allowance)) {
        let bytes = if allowance.has_scratch { allowance.scratch_bytes } else { 0 };
        findings.at(
            Rule::Descriptor,
            node,
            format_args!(
                "it reaches beyond the {bytes} bytes of scratch that the descriptor asks for"
            ),
        );
    }
    if let Some(last) = graph.nodes.last() {
        let fetched = u64::from(graph.chip.prefetched_bytes());
        let after = object.bytes_at(last.address).map_or(0, <[u8]>::len) as u64 - last.size;
        if after < fetched {
            findings.at(
                Rule::Padding,
                last,
                format_args!("{after} bytes follow it, and hardware may fetch {fetched}"),
            );
        }
    }
}

fn check_fields(
    kernel: &LoadedKernel,
    allowance: &Allowance,
    chip: &Chip,
    findings: &mut Findings,
) {
    let mut report =
        |message: String| findings.at_address(Rule::Descriptor, kernel.descriptor_address, message);
    // A descriptor may leave the size of the arguments unsaid.
    let kernarg_bytes = Some(allowance.kernarg_bytes)
        .filter(|&bytes| bytes != 0)
        .unwrap_or(kernel.signature.kernarg_bytes);
    for (what, given, described) in [
        ("LDS", allowance.lds_bytes, kernel.resources.lds_bytes),
        ("scratch", allowance.scratch_bytes, kernel.resources.scratch_bytes),
        ("arguments", kernarg_bytes, kernel.signature.kernarg_bytes),
    ] {
        if given != described {
            report(format!(
                "the descriptor has {given} bytes of {what}, and the metadata {described}"
            ));
        }
    }
    if allowance.lds_bytes > chip.lds_bytes {
        report(format!(
            "the descriptor asks for {} bytes of LDS, and {} has {}",
            allowance.lds_bytes, chip.name, chip.lds_bytes
        ));
    }
    if allowance.user_sgprs < allowance.user_sgprs_enabled {
        report(format!(
            "the descriptor enables {} user SGPRs, and counts {}",
            allowance.user_sgprs_enabled, allowance.user_sgprs
        ));
    }
    let filled = allowance.user_sgprs + allowance.system_sgprs;
    if chip.has(Feature::UserSgprInit16Bug) && chip.wave_size == WaveSize::Wave32 && filled < 16 {
        report(format!(
            "a wave on {} must start with 16 SGPRs filled, and the descriptor fills {filled}",
            chip.name
        ));
    }
    if !kernel.entry_address.is_multiple_of(256) {
        report(format!(
            "the kernel starts at {:#x}, which is not a multiple of 256",
            kernel.entry_address
        ));
    }
}

/// Reports the first register of each file that lies beyond the wave's share.
fn check_registers(
    allowance: &Allowance,
    graph: &Graph,
    may_replay: bool,
    findings: &mut Findings,
) {
    let touched = || {
        graph.nodes.iter().flat_map(|node| {
            node.reads.iter().chain(&node.writes).map(move |&register| (node, register))
        })
    };
    // On gfx9, `vcc`, the replay mask and the scratch base lie at the top of the share, in this order.
    let reserved = match touched().any(|(_, register)| matches!(register, Register::FlatScratch(_)))
    {
        uses_base if uses_base || graph.chip.has(Feature::ArchitectedScratch) => 6,
        _ if may_replay => 4,
        _ => 2 * u32::from(touched().any(|(_, register)| register.is_vcc())),
    };
    let sgprs = allowance.sgprs.map_or(u32::MAX, |count| count - reserved);
    type File = fn(u8) -> Register;
    let files: [(File, u32); 3] = [
        (Register::Vector, allowance.vgprs),
        (Register::Accumulation, allowance.agprs),
        (Register::Scalar, sgprs),
    ];
    for (file, count) in files {
        let Ok(first_beyond) = u8::try_from(count) else { continue };
        if let Some((node, register)) =
            touched().find(|(_, register)| (file(first_beyond)..=file(u8::MAX)).contains(register))
        {
            findings.at(
                Rule::Descriptor,
                node,
                format_args!(
                    "{register} is beyond the {count} such registers that the descriptor asks for"
                ),
            );
        }
    }
}

/// A scalar load's address must come from somewhere: from an instruction, or from the launcher.
fn check_arguments_pointer(allowance: &Allowance, graph: &Graph, findings: &mut Findings) {
    let mut written: Vec<_> = graph.nodes.iter().flat_map(|node| &node.writes).collect();
    written.sort_unstable();
    let is_undefined = |register: &Register| {
        matches!(*register, Register::Scalar(n) if u32::from(n) >= allowance.user_sgprs_enabled)
            && written.binary_search(&register).is_err()
    };
    let mut loads = graph.nodes.iter().filter(|node| node.format() == Format::Smem);
    let found = loads.find_map(|node| {
        Some((node, registers::source(node.inst(), Inst::BASE, graph.chip).find(is_undefined)?))
    });
    if let Some((node, register)) = found {
        findings.at(Rule::Descriptor, node, format_args!("its address is in {register}, which neither the descriptor nor any instruction fills"));
    }
}

fn exceeds_scratch(node: &Node, allowance: &Allowance) -> bool {
    let inst = node.inst();
    let Some(access) = inst.op.info().access.filter(|_| node.format() == Format::Scratch) else {
        return false;
    };
    let is_fixed = !inst.src[Inst::ADDRESS].is_some() && !inst.src[Inst::BASE].is_some();
    let end = if is_fixed { i64::from(inst.imm) + i64::from(access.bytes) } else { 1 };
    !allowance.has_scratch || !allowance.has_dynamic_stack && end > allowance.scratch_bytes.into()
}
