//! Which names a kernel can have in OpenCL C, whose keywords, types and functions are all global.

const RESERVED: &str = "\
    auto break case const constant continue default do else enum extern false for generic global \
    goto if inline kernel local main pipe private read_only read_write register restrict return \
    signed sizeof static struct switch true typedef union uniform unsigned vec_step void volatile \
    while write_only abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atanh \
    atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance \
    dot erf erfc exp expm fabs fast_distance fast_length fast_normalize fdim floor fma fmax fmin \
    fmod fract frexp hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless \
    islessequal islessgreater isnan isnormal isnotequal isordered isunordered ldexp length lgamma \
    lgamma_r log logb log1p atan2pi mad mad_hi mad_sat max maxmag mem_fence min minmag mix modf mul \
    mul_hi nan nextafter normalize popcount pow pown powr prefetch printf radians read_mem_fence \
    remainder remquo rhadd rint rootn rotate round rsqrt select shuffle sign signbit sin sincos \
    sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample write_mem_fence \
    bool char uchar short ushort int uint long ulong half float double quad complex imaginary \
    atomic_add atomic_sub atomic_xchg atomic_inc atomic_dec atomic_cmpxchg atomic_min atomic_max \
    atomic_and atomic_or atomic_xor atomic_int atomic_uint atomic_long atomic_ulong atomic_float \
    atomic_double atomic_half f16_to_float float_to_f asm typeof defined kernel_exec bit_reverse \
    create_user_event retain_event release_event set_user_event_status is_valid_event \
    is_valid_reserve_id capture_event_profiling_info read_pipe write_pipe reserve_read_pipe \
    reserve_write_pipe commit_read_pipe commit_write_pipe bitfield_insert bitfield_extract_signed \
    bitfield_extract_unsigned ndrange_1D ndrange_2D ndrange_3D";

const RESERVED_STARTS: &str = "\
    _ any_ as_ async_work_group_ atom_ atomic_compare_ atomic_exchange atomic_fetch_ atomic_flag \
    atomic_init atomic_load atomic_store atomic_work_item_ cl_ clk_ convert_ enqueue_ get_ half_ \
    intel_ memory_order memory_scope native_ read_image sub_group_ to_ vload vstore wait_group_ \
    wavelift_ work_group_ write_image CLK_ amd_bf amd_bitalign amd_bytealign amd_lerp amd_max3 \
    amd_median3 amd_min3 amd_mqsad amd_msad amd_pack amd_qsad amd_sad amd_unpack arm_dot \
    dot_4x8packed_ dot_acc_sat";

/// Whether a kernel can be called `name`.
pub(crate) fn is_free(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        // Macros are in capitals, and types end so.
        && name.contains(|c: char| c.is_ascii_lowercase())
        && !name.ends_with("_t")
        && !RESERVED.split(' ').any(|word| word == stem)
        && !RESERVED_STARTS.split(' ').any(|start| name.starts_with(start))
}

/// Drivers make the names of files from a kernel's.
const LONGEST: usize = 128;

/// A name that no driver uses, for the kernel at `index` in its module. It is no other kernel's.
pub(crate) fn escaped(name: &str, index: usize) -> String {
    let mut symbol = String::from("wavelift_kernel_");
    for byte in name.bytes() {
        match byte {
            b'Z' => symbol += "ZZ",
            _ if byte.is_ascii_alphanumeric() || byte == b'_' => symbol.push(byte.into()),
            _ => symbol += &format!("Z{byte:02x}"),
        }
        if symbol.len() > LONGEST {
            return format!("wavelift_long_kernel_{index}");
        }
    }
    symbol
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_would_clash_are_changed() {
        for name in ["saxpy", "atomic_max_f64", "matmul_reg8x8", "clamp_int", "Sum"] {
            assert!(is_free(name), "{name}");
        }
        for name in ["dot", "exp2", "float4", "kernel", "a.b", "0a", "NAN", "get_local_id", "größe"]
        {
            assert!(!is_free(name), "{name}");
        }
        assert_eq!(escaped("a.b", 0), "wavelift_kernel_aZ2eb");
        assert_ne!(escaped("a.b", 0), escaped("aZ2eb", 0));
    }
}
