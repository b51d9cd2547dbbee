//! The host's half of a hostcall.
//!
//! It sees only the stores that have reached memory, and it looks only after an interrupt that finds
//! the doorbell's value changed. So a wave that leaves out a step waits for ever, or sends garbage.

use std::collections::HashMap;

use super::format::{self, Words};
use super::{Printed, number};
use crate::fault::{Fault, fault};
use crate::memory::{Allocation, Memory};
use crate::random::Random;

/// More than the waves that are ever resident, and a power of two.
const PACKETS: usize = 128;
/// Older releases of the device library pass on only 8 bits of it.
const EVENT: u32 = 0x5b;
const PRINTF: u64 = 2;
/// The longest message that is kept, in bytes.
const LONGEST_MESSAGE: usize = 1 << 20;

// One allocation holds it all: six fields, the signal, its mailbox, the headers and the payloads.
const READY: usize = 32;
const SIGNAL: usize = 64;
const MAILBOX: usize = 128;
const HEADERS: usize = 192;
const PAYLOADS: usize = HEADERS + 24 * PACKETS;
const BYTES: usize = PAYLOADS + 4096 * PACKETS;

pub(super) struct Listener {
    buffer: Allocation,
    /// The doorbell's value when the host last looked.
    rung: u64,
    /// The messages that have begun and not ended, by their numbers.
    messages: HashMap<u64, Vec<u8>>,
    begun: u64,
}

fn put(bytes: &mut [u8], at: usize, word: u64) {
    bytes[at..][..8].copy_from_slice(&word.to_le_bytes());
}

fn word(bytes: &[u8], at: usize) -> u64 {
    number(&bytes[at..][..8])
}

impl Listener {
    pub fn new(memory: &mut Memory, random: &mut Random) -> Listener {
        let buffer = memory.allocate("the hostcall buffer", &vec![0xa5; BYTES], 0, random);
        let (bytes, at) = (memory.contents_mut(buffer), |offset| buffer.address() + offset as u64);
        let last = PACKETS as u64 - 1;
        let fields = [at(HEADERS), at(PAYLOADS), at(SIGNAL), last, 0, last];
        let signal = [1, 1, at(MAILBOX), EVENT.into()];
        for (start, words) in [(0, &fields[..]), (SIGNAL, &signal[..])] {
            words.iter().enumerate().for_each(|(i, &it)| put(bytes, start + 8 * i, it));
        }
        // 0 ends a stack, so packet 0 starts with a tag.
        let below = [0, PACKETS as u64].into_iter().chain(1..last);
        below.enumerate().for_each(|(packet, next)| put(bytes, HEADERS + 24 * packet, next));
        Listener { buffer, rung: 1, messages: HashMap::new(), begun: 0 }
    }

    pub fn address(&self) -> u64 {
        self.buffer.address()
    }

    pub fn wake(&mut self, event: u32, memory: &mut Memory, to: &mut Printed) -> Result<(), Fault> {
        if event != EVENT {
            fault!(HostCall, "the interrupt names event {event:#x}, and the host's is {EVENT:#x}");
        }
        let bytes = memory.contents_mut(self.buffer);
        if std::mem::replace(&mut self.rung, word(bytes, SIGNAL + 8)) == self.rung {
            return Ok(());
        }
        let mut entry = word(bytes, READY);
        put(bytes, READY, 0);
        while entry != 0 {
            let packet = entry as usize % PACKETS;
            let header = HEADERS + 24 * packet;
            let (lanes, request) = (word(bytes, header + 8), word(bytes, header + 16));
            if request != PRINTF | 1 << 32 {
                let (service, control) = (request as u32, request >> 32);
                fault!(
                    HostCall,
                    "a packet asks for service {service} with the flags {control:#x}, and the \
                     simulator has only printf, which is service 2 with the flag 1"
                );
            }
            for lane in crate::alu::lanes(lanes) {
                self.serve(&mut bytes[PAYLOADS + 4096 * packet + 64 * lane..][..64], to)?;
            }
            entry = word(bytes, header);
            put(bytes, header + 16, PRINTF);
        }
        Ok(())
    }

    /// Adds one lane's slot to its message, and answers in the slot's first word.
    fn serve(&mut self, slot: &mut [u8], to: &mut Printed) -> Result<(), Fault> {
        let mut descriptor = word(slot, 0);
        let (begins, ends) = (descriptor & 1 != 0, descriptor & 2 != 0);
        if begins {
            self.begun += 1;
            self.messages.insert(self.begun, Vec::new());
            descriptor = descriptor & 0xfe | self.begun << 8;
        }
        let Some(mut message) = self.messages.remove(&(descriptor >> 8)) else {
            fault!(HostCall, "a packet has the descriptor {descriptor:#x}, which no message has");
        };
        message.extend(&slot[8..][..8 * (descriptor as usize >> 5 & 7)]);
        if message.len() > LONGEST_MESSAGE {
            fault!(Unsupported, "a message for the host has more than {LONGEST_MESSAGE} bytes");
        }
        if !ends {
            self.messages.insert(descriptor >> 8, message);
            put(slot, 0, descriptor);
            return Ok(());
        }
        let (stream, mut words) = match message.split_first_chunk() {
            Some((&[0, 0, 0, 0, 0, 0, 0, 0], rest)) => (&mut to.output, Words(rest)),
            Some((&[1, 0, 0, 0, 0, 0, 0, 0], rest)) => (&mut to.errors, Words(rest)),
            _ => fault!(HostCall, "a message for the host does not start with a stream's number"),
        };
        let before = stream.len();
        format::print(stream, words.text(), &mut words)?;
        put(slot, 0, (stream.len() - before) as u64);
        Ok(())
    }
}
