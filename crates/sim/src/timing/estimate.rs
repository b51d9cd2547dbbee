//! The result of a replay, and what limits it.

use std::cmp::Reverse;
use std::fmt;

use super::figures::{Figures, SIMDS};

/// A pipe that is held for this many percent of the time is the limit.
const SATURATED: u64 = 75;

/// A part of a compute unit that waves compete for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Pipe {
    Matrix,
    Vector,
    Transcendental,
    Scalar,
    Lds,
    Memory,
}

impl Pipe {
    pub(super) const ALL: [Pipe; 6] = {
        use Pipe::*;
        [Matrix, Vector, Transcendental, Scalar, Lds, Memory]
    };

    fn name(self) -> &'static str {
        ["matrix", "vector", "transcendental", "scalar", "LDS", "memory"][self as usize]
    }
}

/// What a wave spends its time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// Issuing one instruction after another, nops too.
    Issue,
    /// Waiting for a pipe that is in use.
    Pipes,
    /// Waiting for the result of its own arithmetic.
    Results,
    /// Fetching the target of a branch.
    Branches,
    /// Waiting for vector memory.
    Memory,
    /// Waiting for LDS.
    Lds,
    /// Waiting for scalar loads.
    ScalarLoads,
    /// Waiting for other waves.
    Barriers,
}

impl Stall {
    const ALL: [Stall; 8] = {
        use Stall::*;
        [Issue, Pipes, Results, Branches, Memory, Lds, ScalarLoads, Barriers]
    };

    fn name(self) -> &'static str {
        match self {
            Stall::Issue => "issuing instructions",
            Stall::Pipes => "waits for a pipe",
            Stall::Results => "waits for results",
            Stall::Branches => "taken branches",
            Stall::Memory => "waits for memory",
            Stall::Lds => "waits for LDS",
            Stall::ScalarLoads => "waits for scalar loads",
            Stall::Barriers => "barriers",
        }
    }
}

/// What keeps a kernel from being faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// This pipe is nearly always in use.
    Pipe(Pipe),
    /// No pipe is, and the waves spend the most time on this.
    Stall(Stall),
}

/// What a replay has counted.
#[derive(Default)]
pub(super) struct Tally {
    pub cycles: u64,
    pub instructions: u64,
    /// For each kind of pipe, summed over all of that kind.
    pub busy: [u64; Pipe::ALL.len()],
    /// How long products and transcendentals have held the vector pipes besides their own.
    pub lent_by_vector: u64,
    /// Summed over all waves.
    pub stalls: [u64; Stall::ALL.len()],
}

/// How a launch would fare on a compute unit that is kept full. It displays what limits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The cycles of that unit which the launch takes.
    pub cycles: u64,
    /// How many waves the unit holds.
    pub resident_waves: usize,
    /// These three are percentages, the last of the waves' time.
    busy: [u64; Pipe::ALL.len()],
    lent_by_vector: u64,
    stalls: [u64; Stall::ALL.len()],
}

impl Estimate {
    /// Scales a replay to the `instructions` of the launch.
    pub(super) fn new(tally: &Tally, figures: &Figures, waves: usize, instructions: u64) -> Self {
        let percent = |part: u64, whole: u64| (100 * part + whole / 2) / whole.max(1);
        let load = |cycles, pipe| {
            let count =
                if matches!(pipe, Pipe::Lds | Pipe::Memory) { figures.ports } else { SIMDS };
            percent(cycles, tally.cycles * count as u64)
        };
        let scaled = u128::from(tally.cycles) * u128::from(instructions);
        Estimate {
            cycles: scaled.div_ceil(tally.instructions.into()) as u64,
            resident_waves: waves,
            busy: Pipe::ALL.map(|pipe| load(tally.busy[pipe as usize], pipe)),
            lent_by_vector: load(tally.lent_by_vector, Pipe::Vector),
            stalls: tally.stalls.map(|cycles| percent(cycles, tally.stalls.iter().sum())),
        }
    }

    /// What keeps the kernel from being faster.
    pub fn limit(&self) -> Limit {
        let busy = |pipe: Pipe| self.busy[pipe as usize];
        // Where products and vector work shut each other out, the larger of the two is to blame.
        let larger =
            if busy(Pipe::Matrix) > busy(Pipe::Vector) { Pipe::Matrix } else { Pipe::Vector };
        let shared = (busy(Pipe::Vector) + self.lent_by_vector, larger);
        let loads = Pipe::ALL.map(|pipe| (busy(pipe), pipe));
        let (load, pipe) = loads.into_iter().fold(shared, |a, b| if b.0 > a.0 { b } else { a });
        // A wait for a pipe that is often idle only follows from the other stalls.
        let causes = Stall::ALL.into_iter().filter(|&stall| stall != Stall::Pipes);
        match causes.max_by_key(|&stall| self.stalls[stall as usize]) {
            Some(stall) if load < SATURATED => Limit::Stall(stall),
            _ => Limit::Pipe(pipe),
        }
    }
}

/// The shares that are not zero, the largest first.
fn shares<const N: usize>(names: [&str; N], percents: [u64; N]) -> String {
    let mut shares: Vec<_> = names.into_iter().zip(percents).filter(|share| share.1 > 0).collect();
    shares.sort_by_key(|share| Reverse(share.1));
    let words: Vec<_> = shares.iter().map(|(name, percent)| format!("{name} {percent}%")).collect();
    words.join(", ")
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.limit() {
            Limit::Pipe(pipe) => write!(f, "limited by the {} pipe", pipe.name())?,
            Limit::Stall(stall) => write!(f, "limited by {}", stall.name())?,
        }
        let waves = self.resident_waves as f64 / SIMDS as f64;
        write!(
            f,
            "\n  model: a full compute unit, at occupancy {waves}; not measured on hardware"
        )?;
        write!(f, "\n  pipes: {}", shares(Pipe::ALL.map(Pipe::name), self.busy))?;
        write!(f, "\n  waves: {}", shares(Stall::ALL.map(Stall::name), self.stalls))
    }
}
