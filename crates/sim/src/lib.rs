//! A simulator of AMD GPUs that is a hostile witness: where hardware may do one of several things,
//! it does the one that breaks wrong code. `docs/simulator.md` lists what it checks.
//!
//! It sees only the bytes of a code object, and shares no rules with the compiler.
//!
//! | module | job |
//! |---|---|
//! | `gpu`, `descriptor`, `wave` | load a code object, and start waves as hardware does |
//! | `schedule`, `workgroup` | interleave waves; LDS and barriers |
//! | `program` | decode each instruction once, and check its registers |
//! | `execute` | run one instruction |
//! | `alu` | arithmetic on arrays of lanes |
//! | `memory`, `counters` | global memory, and the accesses that are still outstanding |
//! | `host` | answer hostcalls, and print |
//! | `generation` | how gfx9 to gfx12 differ |
//! | `timing` | the estimate of cycles |

mod alu;
mod counters;
mod descriptor;
mod execute;
mod fault;
mod generation;
mod gpu;
mod host;
mod memory;
mod program;
mod random;
mod registers;
mod schedule;
mod timing;
mod wave;
mod workgroup;

pub use fault::{Fault, FaultKind, Site};
pub use gpu::{Dispatch, Gpu, Options, Platform, Stats};
pub use host::Printed;
pub use memory::Allocation;
pub use timing::{Estimate, Limit, Pipe, Stall};
