//! What a kernel needs of the host while it runs.

use std::sync::Arc;

/// Where the host writes a message. Each has the number by which AMD's runtime knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    /// Standard output.
    Output = 0,
    /// Standard error.
    Errors = 1,
}

/// What an [`Op::Print`](crate::Op::Print) prints.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    /// Where it goes.
    pub stream: Stream,
    /// A format of `printf` with no zero byte. Its conversions take numbers, and suit the arguments.
    pub format: Arc<[u8]>,
}

/// The services of the host that a kernel uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostServices {
    /// The messages that its prints name.
    pub messages: Vec<Message>,
    /// Whether it uses the hostcall buffer. A launch then needs atomics between device and host.
    pub has_calls: bool,
    /// The entries of `llvm.printf.fmts`, if it writes their arguments to the printf buffer.
    pub buffered_formats: Option<Arc<[String]>>,
}
