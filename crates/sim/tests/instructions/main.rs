//! Kernels written by hand in assembly: what instructions do, and what the simulator refuses.

mod approximate;
mod coverage;
mod cycles;
mod examples;
mod faults;
mod harness;
mod ordering;
