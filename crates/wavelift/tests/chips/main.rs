//! One answer on every chip: atomics, buffers and IEEE min and max, compiled and then simulated.

mod amd_operations;
mod atomic;
mod awkward_pairs;
mod buffer_ends;
mod calls;
mod contention;
#[path = "../common/conversions.rs"]
mod conversions;
mod division;
mod errata;
mod families;
mod idle_lanes;
mod inline_assembly;
mod large_kernels;
mod matrix_cores;
mod memory_model;
mod narrow_floats;
mod narrow_products;
#[path = "../common/packed.rs"]
mod packed;
mod packed_intrinsics;
#[path = "../common/products.rs"]
mod products;
mod reports;
mod staging;
mod subgroup_mma;
mod support;
mod unlinked;
mod upstream_faults;
