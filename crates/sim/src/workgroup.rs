//! What the waves of a workgroup share: LDS and the barrier.

use std::mem;
use std::ops::Range;
use std::rc::{Rc, Weak};

use crate::fault::{Fault, fault};
use crate::memory::Purpose;
use crate::random::Random;
use crate::wave::Wave;

/// A write to LDS that was still outstanding when its wave reached a barrier.
struct Unwaited {
    wave: u32,
    address: u64,
    bytes: Range<usize>,
}

/// A copy to LDS. It has landed when its wave's counter lets go of this.
pub(crate) struct CopyInFlight {
    pub wave: u32,
    /// That of its instruction.
    pub address: u64,
}

pub(crate) struct Workgroup {
    pub id: [u32; 3],
    lds: Vec<u8>,
    lds_bytes: usize,
    /// The latest copy to each dword of LDS. It is empty until there is one.
    copies: Vec<Weak<CopyInFlight>>,
    /// The waves that have not ended.
    members: u32,
    /// Those of them that have signalled the barrier in this round.
    arrived: u32,
    round: u64,
    arriving: Vec<Unwaited>,
    unwaited: Vec<Unwaited>,
}

impl Workgroup {
    pub fn new(id: [u32; 3], waves: u32, lds_bytes: usize, random: &mut Random) -> Workgroup {
        Workgroup {
            id,
            lds: random.bytes(lds_bytes.next_multiple_of(4)),
            lds_bytes,
            copies: Vec::new(),
            members: waves,
            arrived: 0,
            round: 0,
            arriving: Vec::new(),
            unwaited: Vec::new(),
        }
    }

    /// The bytes of LDS that `wave` asks for.
    #[inline]
    pub fn lds(
        &mut self,
        wave: u32,
        offset: u32,
        count: usize,
        purpose: Purpose,
    ) -> Result<&mut [u8], Fault> {
        purpose.check((offset as i32).into(), count, "the kernel's LDS", self.lds_bytes)?;
        let bytes = offset as usize..offset as usize + count;
        for Unwaited { wave: writer, address, bytes: written } in &self.unwaited {
            if *writer != wave && written.start < bytes.end && bytes.start < written.end {
                fault!(
                    MissingWait,
                    "missing wait: {} touches LDS offset {offset}, which wave {writer} wrote at \
                     {address:#x} without waiting for the write before the barrier",
                    purpose.noun()
                );
            }
        }
        let copies = self.copies.get(bytes.start / 4..bytes.end.div_ceil(4)).unwrap_or_default();
        if let Some(copy) = copies.iter().find_map(Weak::upgrade) {
            let CopyInFlight { wave, address } = *copy;
            fault!(
                MissingWait,
                "missing wait: {} touches LDS offset {offset} before the copy that wave {wave} \
                 started at {address:#x} is sure to have landed",
                purpose.noun()
            );
        }
        Ok(&mut self.lds[bytes])
    }

    /// Takes whole dwords from a copy.
    pub fn receive(
        &mut self,
        offset: u32,
        data: &[u8],
        copy: &Rc<CopyInFlight>,
    ) -> Result<(), Fault> {
        let (start, size) = (offset as usize, self.lds_bytes);
        Purpose::Store.check((offset as i32).into(), data.len(), "the kernel's LDS", size)?;
        self.lds[start..][..data.len()].copy_from_slice(data);
        self.copies.resize(self.lds.len() / 4, Weak::new());
        self.copies[start / 4..][..data.len() / 4].fill(Rc::downgrade(copy));
        Ok(())
    }

    pub fn signal(&mut self, wave: &mut Wave) -> Result<(), Fault> {
        if wave.signalled.replace(self.round) == Some(self.round) {
            fault!(Hang, "the wave signals the barrier twice without waiting for it");
        }
        for write in wave.counters.lds() {
            let unwaited = |bytes| Unwaited { wave: wave.index, address: write.address, bytes };
            self.arriving.extend(write.lds_writes.iter().cloned().map(unwaited));
        }
        self.arrived += 1;
        self.open_if_complete();
        Ok(())
    }

    /// A wave that has ended no longer holds the barrier up.
    pub fn leave(&mut self, wave: &Wave) {
        self.members -= 1;
        self.arrived -= u32::from(self.holds(wave));
        self.open_if_complete();
    }

    /// Whether the round that `wave` signalled is still incomplete.
    pub fn holds(&self, wave: &Wave) -> bool {
        wave.signalled == Some(self.round)
    }

    pub fn has_ended(&self) -> bool {
        self.members == 0
    }

    fn open_if_complete(&mut self) {
        if self.arrived == self.members {
            (self.round, self.arrived) = (self.round + 1, 0);
            self.unwaited = mem::take(&mut self.arriving);
        }
    }
}
