//! Why a run stopped, and where.

use std::fmt;

use crate::Printed;

/// The kinds of fault, for callers that tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// The kernel descriptor or the shape of the grid is one that hardware would not start.
    Launch,
    /// The chip has no such instruction, or does not allow these operands.
    IllegalInstruction,
    /// The chip can do this, but the simulator cannot.
    Unsupported,
    /// A register lies beyond those that the kernel descriptor asks for.
    UnallocatedRegister,
    /// Something depends on a memory access that no wait has covered.
    MissingWait,
    /// An address is outside its memory, misaligned, or not writable.
    BadAddress,
    /// The kernel ran `s_trap` or halted.
    Trap,
    /// The kernel does not end.
    Hang,
    /// What the kernel asks of the host is malformed.
    HostCall,
}

/// The instruction that faulted, and who ran it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// The instruction's address in the code object, as a disassembler shows it.
    pub address: u64,
    /// Its text.
    pub instruction: String,
    /// The workgroup's id.
    pub workgroup: [u32; 3],
    /// The wave's place in its workgroup.
    pub wave: u32,
    /// The lane at fault, or else the first active one. `None` if no lane is active.
    pub lane: Option<u32>,
}

/// What stopped a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: FaultKind,
    message: String,
    lane: Option<u32>,
    site: Option<Site>,
    printed: Printed,
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        let (message, printed) = (message.into(), Printed::default());
        Fault(Box::new(Details { kind, message, lane: None, site: None, printed }))
    }

    pub(crate) fn in_lane(mut self, lane: usize) -> Fault {
        self.0.lane = Some(lane as u32);
        self
    }

    pub(crate) fn at(mut self, site: Site) -> Fault {
        self.0.site = Some(Site { lane: self.0.lane.or(site.lane), ..site });
        self
    }

    /// The same fault, after this had been printed.
    pub fn after(mut self, printed: Printed) -> Fault {
        self.0.printed = printed.followed_by(&self.0.printed);
        self
    }

    /// What had been printed before it.
    pub fn printed(&self) -> &Printed {
        &self.0.printed
    }

    /// What kind of fault it is.
    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    /// Where it happened, unless that was before the first instruction.
    pub fn site(&self) -> Option<&Site> {
        self.0.site.as_ref()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Every thread may have failed an assertion, and the first few say enough.
        const MOST_LINES: usize = 4;
        f.write_str(&self.0.message)?;
        let errors = String::from_utf8_lossy(&self.0.printed.errors);
        errors.lines().take(MOST_LINES).try_for_each(|line| write!(f, "\n  {line}"))?;
        if let more @ 1.. = errors.lines().skip(MOST_LINES).count() {
            write!(f, "\n  and {more} more")?;
        }
        let Some(Site { address, instruction, workgroup, wave, lane }) = self.site() else {
            return Ok(());
        };
        write!(f, "\n  at {address:#x}: {instruction}\n  in workgroup {workgroup:?}, wave {wave}")?;
        match lane {
            Some(lane) => write!(f, ", lane {lane}"),
            None => write!(f, ", with no lane active"),
        }
    }
}

impl std::error::Error for Fault {}

/// Returns a fault of the named kind, with a formatted message.
macro_rules! fault {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::Fault::new($crate::FaultKind::$kind, format!($($message)*)))
    };
}
pub(crate) use fault;
