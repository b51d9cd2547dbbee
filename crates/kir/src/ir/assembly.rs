//! Inline assembly, whose operands have been given registers.

/// A piece of assembly. Its registers are only names: the back end allocates them afresh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    /// Its instructions.
    pub text: String,
    /// Where it finds each dword of its inputs.
    pub inputs: Vec<Register>,
    /// Where it leaves each dword of its outputs.
    pub outputs: Vec<Register>,
}

/// One register of an AMD chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// Its file.
    pub file: RegisterFile,
    /// Its place there.
    pub number: u16,
}

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    /// `s0` and on.
    Scalar,
    /// `v0` and on.
    Vector,
    /// `a0` and on.
    Accumulator,
    /// The halves of `vcc`.
    Condition,
}
