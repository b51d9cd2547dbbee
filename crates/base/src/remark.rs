//! What the compiler says of the code that it chose.

use crate::Span;

/// What one operation became.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// The operation.
    pub span: Span,
    /// Whether it is shown even without `--explain`.
    pub warning: bool,
    /// A sentence that names the operation and its code.
    pub became: String,
    /// Why: the end of that sentence, after "because".
    pub because: Option<String>,
    /// What would change that.
    pub remedy: Option<String>,
}

/// The remarks on a kernel or a module.
pub struct Remarks {
    explain: bool,
    list: Vec<Remark>,
}

impl Remarks {
    /// An empty list. Without `explain` it keeps only warnings.
    pub fn new(explain: bool) -> Remarks {
        Remarks { explain, list: Vec::new() }
    }

    /// Adds a remark, whose text is made only if someone will read it.
    pub fn add(&mut self, warning: bool, remark: impl FnOnce() -> Remark) {
        if self.explain || warning {
            self.list.push(Remark { warning, ..remark() });
        }
    }

    /// Unrolling and vectors repeat an operation, and once is enough to say what it became.
    pub fn finish(mut self) -> Vec<Remark> {
        self.list.sort();
        self.list.dedup();
        self.list
    }
}
