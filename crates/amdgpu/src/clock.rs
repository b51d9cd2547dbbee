//! A rough clock for one wave. What it decides makes code faster or slower, and never wrong.

use wavelift_isa::{Format, Inst};
use wavelift_target::{Chip, Port, Timing};

use crate::footprint::Footprint;

pub(crate) struct Clock {
    timing: Timing,
    now: u32,
    /// When the pipe of products, and the ports of LDS and of memory, are free.
    free: [u32; 3],
}

impl Clock {
    pub fn new(chip: &Chip) -> Clock {
        Clock { timing: chip.timing(), now: 0, free: [0; 3] }
    }

    #[inline]
    pub fn now(&self) -> u32 {
        self.now
    }

    /// Moves on to `due`, and gives the time until which waiting on costs no more than another wait.
    pub fn wait_until(&mut self, due: u32) -> u32 {
        self.now = self.now.max(due);
        self.now.max(self.free[0]) + self.timing.issue.max(2)
    }

    /// Issues an instruction, and says when its access is complete.
    #[inline]
    pub fn issue(&mut self, Footprint { inst, reads, writes }: &Footprint, chip: &Chip) -> u32 {
        let (info, [products, lds, memory]) = (inst.op.info(), &mut self.free);
        if info.matrix.is_some() || info.format.is_valu() && !self.timing.has_matrix_pipe {
            self.now = self.now.max(*products);
            *products = self.now + inst.product(chip).map_or(0, |product| product.cycles(chip));
        }
        self.now += self.timing.issue;
        let (Port { width, latency }, free) = match info.format {
            Format::Ds => (self.timing.lds, lds),
            format if format.is_vmem() => (self.timing.memory, memory),
            _ => return self.now,
        };
        let dwords = [writes[0], reads[Inst::DATA]].map(|it| u32::from(it.end - it.start));
        let dwords =
            dwords[0].max(dwords[1]).max(info.access.map_or(0, |it| u32::from(it.bytes / 4)));
        let bytes = 4 * dwords * chip.wave_size.lanes();
        *free = self.now.max(*free) + bytes.div_ceil(width);
        *free + latency
    }
}
