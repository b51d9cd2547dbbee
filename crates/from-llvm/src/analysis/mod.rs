//! What the importer must know of a body before it walks it.

mod def_use;
mod flowgraph;
mod provenance;

pub(crate) use def_use::DefUse;
pub(crate) use flowgraph::{Flowgraph, Node};
pub(crate) use provenance::{Memory, Provenance, Provenances, Root};
