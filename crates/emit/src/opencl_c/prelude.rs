//! What stands before the kernels. A file has only the parts that it uses.

use std::collections::BTreeSet;

/// A part of the prelude, in the order in which they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Halves,
    Doubles,
    Atomics64,
    /// The type with this name, for memory that may be accessed as any other type too.
    Untyped(&'static str),
    Fence,
    /// The macros for atomics of the device's scope, on integers of so many bits.
    DeviceAtomics(u32),
    FromHalf,
    ToHalf,
}

const START: &str = "\
// Written by wavelift. Build it with -cl-fp32-correctly-rounded-divide-sqrt, and with -cl-std=CL3.0
// or CL2.0 if the device has either.
#pragma OPENCL FP_CONTRACT OFF
";

const ATOMICS_64: &str = "\
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
";

const FENCE: &str = "
#if __OPENCL_C_VERSION__ == 200 || __OPENCL_C_VERSION__ >= 300 \\
    && defined(__opencl_c_atomic_order_acq_rel) && defined(__opencl_c_atomic_scope_device)
#define FENCE(order, scope, memory) \\
    atomic_work_item_fence(memory, memory_order_##order, memory_scope_##scope)
#else
#define FENCE(order, scope, memory) mem_fence(memory)
#endif
";

/// The functions of OpenCL C 1.2 promise only the scope of a workgroup, so they are the last resort.
fn device_atomics(bits: u32) -> String {
    let has_type =
        if bits == 64 { " \\\n    && defined(cl_khr_int64_extended_atomics)" } else { "" };
    format!(
        "
#if (__OPENCL_C_VERSION__ == 200 \\
    || __OPENCL_C_VERSION__ >= 300 && defined(__opencl_c_atomic_scope_device)){has_type}
#define ATOMIC_{bits}(scoped, plain, space, type, at, value) \\
    scoped((volatile space atomic_##type *)(at), value, memory_order_relaxed, memory_scope_device)
#define COMPARE_SWAP_{bits}(plain, space, type, at, seen, value) \\
    (atomic_compare_exchange_strong_explicit((volatile space atomic_##type *)(at), &seen, value, \\
        memory_order_relaxed, memory_order_relaxed, memory_scope_device), seen)
#else
#define ATOMIC_{bits}(scoped, plain, space, type, at, value) plain((volatile space type *)(at), value)
#define COMPARE_SWAP_{bits}(plain, space, type, at, seen, value) \\
    plain((volatile space type *)(at), seen, value)
#endif
"
    )
}

const FROM_HALF: &str = "
static float f16_to_float(ushort bits) {
    any_ushort place = bits;
    return vload_half(0, (private const half *)&place);
}
";

const TO_HALF: &str = "
static ushort float_to_f16(float value) {
    any_ushort place;
    vstore_half_rte(value, 0, (private half *)&place);
    return place;
}
";

pub(super) fn text(needs: &BTreeSet<Need>) -> String {
    let mut needs = needs.clone();
    if needs.contains(&Need::FromHalf) || needs.contains(&Need::ToHalf) {
        needs.insert(Need::Untyped("ushort"));
    }
    let part = |need| match need {
        Need::Halves => "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".into(),
        Need::Doubles => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n".into(),
        Need::Atomics64 => ATOMICS_64.into(),
        Need::Untyped(name) => format!("typedef {name} __attribute__((may_alias)) any_{name};\n"),
        Need::Fence => FENCE.into(),
        Need::DeviceAtomics(bits) => device_atomics(bits),
        Need::FromHalf => FROM_HALF.into(),
        Need::ToHalf => TO_HALF.into(),
    };
    [START.into()].into_iter().chain(needs.into_iter().map(part)).collect()
}
