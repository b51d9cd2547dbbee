//! Rewrites a kernel's graph before it is imported. One that needs nothing is not copied.
//!
//! The module is shared between threads, so no constant can be added to it. A prepared body therefore
//! has two forms that LLVM's text lacks:
//!
//! - A phi with no edges is any value.
//! - An `alloca` whose operand is a pointer starts as a copy of what that points to.

mod inline;
mod promote;

use std::borrow::Cow;

use wavelift_base::Result;
use wavelift_llvm::{Body, FunctionId, Module};

use crate::analysis::Flowgraph;

pub(crate) fn prepare(module: &Module, kernel: FunctionId) -> Result<(Cow<'_, Body>, Flowgraph)> {
    let mut body = inline::inline(module, kernel)?;
    let graph = Flowgraph::of(module, &body);
    // Promotion keeps every block and edge, so the graph stays the same.
    if let Some(promoted) = promote::promote(module, &body, &graph) {
        body = Cow::Owned(promoted);
    }
    Ok((body, graph))
}
