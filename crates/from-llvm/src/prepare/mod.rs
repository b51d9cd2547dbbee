//! Rewrites the graph of a kernel or a function before it is imported. One that needs nothing is not copied.
//!
//! The module is shared between threads, so no constant can be added to it. A prepared body therefore
//! has three forms that LLVM's text lacks:
//!
//! - A phi with no edges is any value.
//! - An `alloca` whose operand is a pointer starts as a copy of what that points to.
//! - A call through a pointer is what is left when no function has that address.

mod calls;
mod inline;
mod promote;

use std::borrow::Cow;

use wavelift_llvm::{Body, FunctionId, Module};

pub(crate) use self::calls::{Calls, function_address};
use crate::analysis::Flowgraph;

pub(crate) fn prepare<'a>(
    module: &'a Module,
    function: FunctionId,
    calls: &Calls,
) -> (Cow<'a, Body>, Flowgraph) {
    let mut body = inline::inline(module, function, calls);
    let graph = Flowgraph::of(module, &body);
    // Promotion keeps every block and edge, so the graph stays the same.
    if let Some(promoted) = promote::promote(module, &body, &graph) {
        body = Cow::Owned(promoted);
    }
    (body, graph)
}
