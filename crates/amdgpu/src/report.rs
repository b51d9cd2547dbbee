//! Why the back end refuses a kernel.

use std::cell::OnceCell;
use std::fmt;

use wavelift_base::{Diagnostic, Remark, Remarks, Result};
use wavelift_kir::{Kernel, Matrix, Op, Region, Signature, Uniformity, Value};
use wavelift_target::{Broadcasts, Chip};

use crate::regalloc::Frame;

/// The most that a launch can pass.
const MAX_ARGUMENT_BYTES: u64 = 4096;
/// Every chip can give a wave this much scratch: 8191 blocks of 1 KiB.
const MAX_SCRATCH_BYTES_PER_WAVE: u64 = 8191 * 1024;

/// An error about a whole kernel. The problem goes on from the kernel's name.
pub(crate) fn refusal(
    kernel: &Signature,
    problem: impl fmt::Display,
    remedy: &str,
) -> Box<Diagnostic> {
    Diagnostic::new(kernel.span, format!("kernel `{}` {problem}", kernel.name), remedy)
}

/// A fault of the back end's own, which it refuses to turn into wrong code.
pub(crate) fn internal_error(kernel: &Signature, fault: impl fmt::Display) -> Box<Diagnostic> {
    let problem = format_args!("met a fault in the compiler: {fault}");
    refusal(kernel, problem, "please report this, with the input")
}

/// Refuses a kernel that asks for more than the chip has.
pub fn check_limits(kernel: &Signature, chip: &Chip) -> Result<()> {
    let within = |what: &str, wanted: u64, limit: u64, remedy| {
        let problem = format_args!("needs {wanted} {what}, and {} allows {limit}", chip.name);
        if wanted <= limit { Ok(()) } else { Err(refusal(kernel, problem, remedy)) }
    };
    if kernel.wave_size != chip.wave_size {
        return Err(internal_error(kernel, "it was imported for another wave size"));
    }
    let threads = kernel.max_threads().into();
    within("threads in a block", threads, Signature::MAX_THREADS.into(), "use smaller blocks")?;
    let axes = ["workgroups along x", "workgroups along y", "workgroups along z"];
    for ((what, count), most) in
        axes.iter().zip(kernel.grid_size.unwrap_or([1; 3])).zip(chip.max_grid())
    {
        within(what, count.into(), most.into(), "put the longest dimension of the grid on x")?;
    }
    let remedy = "use smaller tiles, or keep some of the data in global memory";
    within("bytes of workgroup memory", kernel.workgroup_bytes, chip.lds_bytes.into(), remedy)?;
    let arguments = kernel.argument_layout().1.size().into();
    within(
        "bytes of arguments",
        arguments,
        MAX_ARGUMENT_BYTES,
        "pass them in a memref or behind a pointer",
    )?;
    check_scratch(kernel, kernel.private_bytes, chip)
}

/// Refuses a kernel with a matrix product that the chip lacks, or that needs lanes which it lacks.
pub fn check_products(kernel: &Kernel, chip: &Chip) -> Result<()> {
    let (uniformity, mut last_checked) = (OnceCell::new(), None);
    for &value in kernel.order() {
        let Op::Matrix(matrix @ Matrix { product, .. }) = kernel.op(value) else { continue };
        check_lanes(kernel, value, matrix, &uniformity)?;
        let negates = product.sums.bits() == 64 && matrix.broadcasts.blgp != 0;
        if last_checked.replace((product, negates)) == Some((product, negates)) {
            continue;
        }
        let has_it = |chip: &&Chip| {
            wavelift_isa::Op::for_matrix(product, chip).is_some()
                && (!negates || chip.has(wavelift_target::Feature::Mfma3))
        };
        if !has_it(&chip) {
            let names: Vec<&str> =
                Chip::all().iter().filter(has_it).map(|chip| chip.name).collect();
            let remedy = match names.join(", ") {
                names if names.is_empty() => {
                    "wavelift has it for no chip: docs/matrix-cores.md lists the shapes".into()
                }
                names => format!("these chips have it: {names}"),
            };
            let cause = format!(
                "{} has no {product}{}",
                chip.name,
                if negates { " that negates" } else { "" }
            );
            return Err(Diagnostic::new(kernel.span(value), cause, remedy));
        }
    }
    Ok(())
}

/// Under a condition, the last wave of a block may never get to the product.
fn check_lanes(
    kernel: &Kernel,
    value: Value,
    Matrix { product, broadcasts, .. }: Matrix,
    uniformity: &OnceCell<Uniformity>,
) -> Result<()> {
    // Only in the smallest products does each block keep to its own lanes.
    let stands_alone =
        product.size == 4 && product.sums.bits() < 64 && broadcasts == Broadcasts::default();
    let lanes = if stands_alone { 4 } else { product.lanes() };
    let threads = kernel.signature.max_threads();
    if kernel.signature.block_size.is_none() || threads.is_multiple_of(lanes) {
        return Ok(());
    }
    let uniformity = uniformity.get_or_init(|| Uniformity::in_block(kernel));
    let mut region = kernel.region_of(value);
    while region != Region::KERNEL {
        if uniformity.splits_wave(kernel, region) {
            return Ok(());
        }
        region = kernel.region_of(kernel.markers(region).open);
    }
    let cause = format!("this product needs {lanes} lanes, and a block has {threads} threads");
    let remedy = format!("make the size of a block a multiple of {lanes}");
    Err(Diagnostic::new(kernel.span(value), cause, remedy))
}

/// Refuses a kernel whose private memory and spilled registers do not fit.
pub(crate) fn check_scratch(kernel: &Signature, bytes: u64, chip: &Chip) -> Result<()> {
    let limit = MAX_SCRATCH_BYTES_PER_WAVE / u64::from(chip.wave_size.lanes());
    let problem =
        format_args!("needs {bytes} bytes of private memory, and {} allows {limit}", chip.name);
    if bytes <= limit {
        Ok(())
    } else {
        Err(refusal(kernel, problem, "keep large arrays in global memory"))
    }
}

/// Says that a kernel spills to scratch, which is slow, and what would give it more registers.
pub(crate) fn warn_of_spills(
    kernel: &Signature,
    frame: Frame,
    limit: Option<u32>,
    chip: &Chip,
    remarks: &mut Remarks,
) {
    let bytes = frame.scratch_bytes() - frame.private_bytes;
    if bytes == 0 {
        return;
    }
    let (threads, lanes) = (kernel.max_threads(), chip.wave_size.lanes());
    let for_block = chip.max_vgprs(threads.div_ceil(lanes).div_ceil(4));
    let (because, remedy) = if let Some(limit) = limit.filter(|&limit| limit < for_block) {
        (format!("it is held to {limit} registers"), "raise `--register-limit`, or leave it out")
    } else if chip.max_vgprs(kernel.waves_per_simd) < for_block {
        let cause = format!("it asks for {} waves on each SIMD", kernel.waves_per_simd);
        (cause, "ask for fewer with `amdgpu-waves-per-eu`, or use smaller tiles")
    } else if for_block == chip.max_vgprs(1) {
        let cause = format!("its values need more than the {for_block} registers of {}", chip.name);
        (cause, "use smaller tiles, or keep fewer values live at once")
    } else if kernel.block_size.is_some() || threads < Signature::MAX_THREADS {
        let cause = format!("a block of {threads} threads leaves each {for_block} registers");
        (cause, "use smaller blocks or smaller tiles")
    } else {
        let cause =
            format!("a block may have {threads} threads, which leaves each {for_block} registers");
        (cause, "give its block size, with `known_block_size` or `amdgpu-flat-work-group-size`")
    };
    remarks.add(true, || Remark {
        span: kernel.span,
        warning: true,
        became: format!("kernel `{}` spills {bytes} bytes of each thread to scratch", kernel.name),
        because: Some(because),
        remedy: Some(remedy.into()),
    });
}
