//! Interned strings, and the attribute names that are known before any source is read.

/// An interned string: see [`Ir::text`](crate::Ir::text).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(super) u32);

macro_rules! keys {
    ($($constant:ident = $text:literal,)*) => {
        /// The names of the attributes of known operations. They are the same in every [`Ir`](crate::Ir).
        pub mod key {
            use super::Name;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Position { $($constant,)* }

            $(#[doc = concat!("`", $text, "`")]
            pub const $constant: Name = Name(Position::$constant as u32);)*
        }

        pub(super) const KEYS: &[&str] = &[$($text,)*];
    };
}

keys! {
    ABID = "abid",
    ALIGNMENT = "alignment",
    ARG_ATTRS = "arg_attrs",
    BLGP = "blgp",
    BLOCKS = "blocks",
    BOUNDS_CHECK = "boundsCheck",
    BRANCH_WEIGHTS = "branch_weights",
    BROADCAST_TYPE = "broadcast_type",
    CALLEE = "callee",
    CASES = "cases",
    CASE_OPERAND_SEGMENTS = "case_operand_segments",
    CASE_VALUES = "case_values",
    CBSZ = "cbsz",
    CLAMP = "clamp",
    CLUSTER_SIZE = "cluster_size",
    CLUSTER_STRIDE = "cluster_stride",
    CONDITION = "condition",
    CONSTANT = "constant",
    DIMENSION = "dimension",
    DISJOINT = "disjoint",
    FASTMATH = "fastmath",
    FASTMATH_FLAGS = "fastmathFlags",
    FUNCTION_TYPE = "function_type",
    GPU_KERNEL = "gpu.kernel",
    GPU_KNOWN_BLOCK_SIZE = "gpu.known_block_size",
    GPU_KNOWN_GRID_SIZE = "gpu.known_grid_size",
    HOST_SHARED = "hostShared",
    INDEXING_MAPS = "indexing_maps",
    INDEX_OFFSET = "indexOffset",
    INITIAL_VALUE = "initial_value",
    IN_BOUNDS = "in_bounds",
    IS_EXACT = "isExact",
    ITERATOR_TYPES = "iterator_types",
    K = "k",
    KERNEL = "kernel",
    KIND = "kind",
    KNOWN_BLOCK_SIZE = "known_block_size",
    KNOWN_GRID_SIZE = "known_grid_size",
    LLVM_ALIGN = "llvm.align",
    LLVM_NOALIAS = "llvm.noalias",
    LOWER_BOUND_MAP = "lowerBoundMap",
    M = "m",
    MAP = "map",
    MASK = "mask",
    MASK_DIM_SIZES = "mask_dim_sizes",
    MODE = "mode",
    MSG = "msg",
    N = "n",
    NAME = "name",
    NEGATE_A = "negateA",
    NEGATE_B = "negateB",
    NEGATE_C = "negateC",
    NONTEMPORAL = "nontemporal",
    NO_INLINE = "no_inline",
    OFFLOADING_HANDLER = "offloadingHandler",
    OFFSET = "offset",
    OFFSETS = "offsets",
    OP = "op",
    OPERAND_SEGMENT_SIZES = "operandSegmentSizes",
    OVERFLOW_FLAGS = "overflowFlags",
    PERMUTATION = "permutation",
    PERMUTATION_MAP = "permutation_map",
    PRED = "pred",
    PREDICATE = "predicate",
    PRIVATE_ATTRIB_ATTRS = "private_attrib_attrs",
    REASSOCIATION = "reassociation",
    REDUCTION_DIMS = "reduction_dims",
    REDUCE_PRECISION = "reducePrecision",
    RES_ATTRS = "res_attrs",
    ROUNDING_MODE = "roundingmode",
    SIZES = "sizes",
    STATIC_BASIS = "static_basis",
    STATIC_OFFSETS = "static_offsets",
    STATIC_OUTPUT_SHAPE = "static_output_shape",
    STATIC_POSITION = "static_position",
    STATIC_SIZES = "static_sizes",
    STATIC_STRIDES = "static_strides",
    STEP = "step",
    STRIDES = "strides",
    SUBWORD_OFFSET = "subwordOffset",
    SYM_NAME = "sym_name",
    SYM_VISIBILITY = "sym_visibility",
    TARGETS = "targets",
    TYPE = "type",
    UNIFORM = "uniform",
    UNSIGNED_A = "unsignedA",
    UNSIGNED_B = "unsignedB",
    UNSIGNED_CMP = "unsignedCmp",
    UPPER_BOUND = "upper_bound",
    UPPER_BOUND_MAP = "upperBoundMap",
    VALUE = "value",
    WIDTH = "width",
    WORKGROUP_ATTRIBUTIONS = "workgroup_attributions",
    WORKGROUP_ATTRIB_ATTRS = "workgroup_attrib_attrs",
}
