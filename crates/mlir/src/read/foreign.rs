//! Passes over host code whose syntax is unknown, when only the kernels of a file are wanted.
//!
//! Custom syntax does not say where an operation ends, so this goes by how MLIR prints: an operation
//! ends with a line on which its brackets are closed. What is passed over must never hold a kernel.

use wavelift_base::Result;

use super::{HostCode, Parser};
use crate::{OpKind, TypeKind, key};

/// An unknown name in one of these is more likely a slip than host code.
const KERNEL_DIALECTS: [&str; 15] = [
    "affine", "amdgpu", "arith", "builtin", "cf", "func", "gpu", "index", "llvm", "math", "memref",
    "rocdl", "scf", "ub", "vector",
];

/// The operations that are written without their dialect.
const SHORT_NAMES: [&str; 5] = ["module", "return", "call", "call_indirect", "constant"];

fn mentions(text: &str, operation: &str) -> bool {
    let ends = |rest: &str| !rest.starts_with(|c: char| c == '_' || c.is_ascii_alphanumeric());
    text.split(operation).skip(1).any(ends)
}

impl<'s> Parser<'s> {
    /// Reads the body of a function, or passes over what cannot be read of host code.
    pub(crate) fn function_body(&mut self) -> Result<()> {
        let (start, arguments) = (self.at, self.op.arguments.clone());
        let Err(error) = self.region_with_block(None) else { return Ok(()) };
        let is_kernel = self.pending_attr(key::GPU_KERNEL).is_some();
        if !std::mem::take(&mut self.met_unknown_syntax)
            || self.host_code == HostCode::Read
            || is_kernel
        {
            return Err(error);
        }
        self.skip_braces(start)?;
        self.op.new.regions.clear();
        if !mentions(&self.source[start..self.last_end], OpKind::GpuLaunch.name()) {
            let region = self.empty_region();
            self.ir.mark_unread(region, *error);
            return Ok(());
        }
        (self.at, self.op.arguments) = (start, arguments);
        let outer = std::mem::replace(&mut self.host_code, HostCode::AroundLaunch);
        let read = self.region_with_block(None);
        (self.host_code, self.met_unknown_syntax) = (outer, false);
        read
    }

    /// Makes the pending operation an unknown one with no operands, if it may be passed over. Its
    /// `name` has just been read.
    pub(super) fn pass_over(&mut self, name: &str) -> Result<bool> {
        let is_foreign = name.split_once('.').is_some_and(|(it, _)| !KERNEL_DIALECTS.contains(&it));
        let may = match self.host_code {
            HostCode::Read => false,
            HostCode::Optional => is_foreign && self.parent.is_module(),
            HostCode::AroundLaunch => true,
        };
        let back = (self.at, self.last_end);
        let code = [OpKind::GpuLaunch, OpKind::GpuFunc, OpKind::FuncFunc, OpKind::LlvmFunc];
        if !may || self.skip_rest().map(|text| code.iter().any(|it| mentions(text, it.name())))? {
            (self.at, self.last_end) = back;
            return Ok(false);
        }
        self.op.new.unknown_name = Some(self.ir.intern(name));
        let count = self.op.named_results();
        if count > MOST_RESULTS {
            return Err(self.expected("fewer results"));
        }
        let unknown = self.ir.intern_type(TypeKind::Opaque(key::UNKNOWN_TYPE));
        self.op.new.results.resize(count, unknown);
        Ok(true)
    }

    /// Takes the rest of an operation, and gives its text.
    pub(crate) fn skip_rest(&mut self) -> Result<&'s str> {
        let (start, mut depth) = (self.last_end, 0usize);
        while self.at < self.source.len() && (depth > 0 || !self.starts_operation()) {
            let end = match self.peek() {
                b'"' => self.end_of_string(self.at)?,
                b')' | b']' | b'}' if depth == 0 => break,
                byte => {
                    depth += usize::from(b"([{".contains(&byte));
                    depth -= usize::from(b")]}".contains(&byte));
                    self.next_span().end as usize
                }
            };
            self.advance_to(end);
        }
        Ok(&self.source[start..self.last_end])
    }

    /// Whether the next token is the first of its line, and does not go on from the line before.
    fn starts_operation(&self) -> bool {
        let (before, word) = (&self.source[..self.last_end], self.peek_word());
        self.source[self.last_end..self.at].contains(['\n', '\r'])
            && !(before.ends_with([',', '=', ':']) || before.ends_with("->"))
            && (b"%\"^#!".contains(&self.peek())
                || self.sees("{-#")
                || word.contains('.')
                || SHORT_NAMES.contains(&word))
    }
}

/// `%name:count` must not ask for memory without bound.
const MOST_RESULTS: usize = 64;
