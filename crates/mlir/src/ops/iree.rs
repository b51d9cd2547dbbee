//! What IREE, and Wave through it, wrap kernels in. Their other operations are host code.

use super::definition::prelude::*;
use super::function::MODULE;

pub(super) const EXECUTABLE: Definition = MODULE;

pub(super) const EXPORT: Definition = Definition {
    attrs: &[Needs(key::SYM_NAME, Text), May(key::SUBGROUP_SIZE, Int)],
    structure: Structure::Unknown,
    ..PLAIN
};

pub(super) const SUBSPAN: Definition = Definition {
    operands: &[one(Any), one(INDEX)],
    results: &[one(Of(A))],
    classes: &[MemRef],
    ..PLAIN
};
