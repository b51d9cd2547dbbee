//! The part of AMD's runtime that serves a running kernel: hostcalls, and the printf buffer.

mod buffer;
mod calls;
mod format;

use crate::fault::{Fault, fault};
use crate::memory::Memory;
use crate::random::Random;

/// What a kernel has printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    /// To standard output.
    pub output: Vec<u8>,
    /// To standard error, as a failed assertion does.
    pub errors: Vec<u8>,
}

impl Printed {
    /// This, and then `next`.
    pub fn followed_by(mut self, next: &Printed) -> Printed {
        self.output.extend(&next.output);
        self.errors.extend(&next.errors);
        self
    }
}

#[derive(Default)]
pub(crate) struct Host {
    listener: Option<calls::Listener>,
    buffer: Option<buffer::PrintfBuffer>,
    pub printed: Printed,
}

impl Host {
    /// The address of the hostcall buffer.
    pub fn listen(&mut self, memory: &mut Memory, random: &mut Random) -> u64 {
        self.listener.get_or_insert_with(|| calls::Listener::new(memory, random)).address()
    }

    /// The address of the printf buffer.
    pub fn buffer(&mut self, formats: &[String], memory: &mut Memory, random: &mut Random) -> u64 {
        let new = || buffer::PrintfBuffer::new(formats, memory, random);
        self.buffer.get_or_insert_with(new).address()
    }

    /// The host sleeps until a wave interrupts it with the number of its event.
    pub fn interrupt(&mut self, event: u32, memory: &mut Memory) -> Result<(), Fault> {
        match &mut self.listener {
            Some(listener) => listener.wake(event, memory, &mut self.printed),
            None => fault!(HostCall, "the kernel interrupts the host, and has no hostcall buffer"),
        }
    }

    /// Prints what a kernel that has ended left in the printf buffer.
    pub fn end_launch(&mut self, memory: &mut Memory) -> Result<(), Fault> {
        self.buffer.as_ref().map_or(Ok(()), |buffer| buffer.drain(memory, &mut self.printed))
    }
}

/// The unsigned number in up to eight bytes.
fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}
