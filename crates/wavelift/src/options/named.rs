//! Options as text, under the names of the command line's flags.

use std::str::FromStr;

use super::{Atomics, FloatAtomics, FpContract, MemrefAbi, Options, Pass};
use crate::Diagnostic;

/// An option and its value.
#[derive(Clone, Copy)]
pub(crate) struct Named<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: &'a str,
}

impl Named<'_> {
    pub(crate) fn switch(self) -> Result<bool, Diagnostic> {
        self.one_of(&[("true", true), ("false", false)])
    }

    pub(crate) fn number<T: FromStr>(self) -> Result<T, Diagnostic> {
        self.value.parse().map_err(|_| self.refusal("give a positive whole number"))
    }

    fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        let found = choices.iter().find(|(word, _)| *word == self.value);
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
            self.refusal(format!("it takes {}", words.join(", ")))
        })
    }

    fn refusal(self, remedy: impl Into<String>) -> Diagnostic {
        let Named { name, value } = self;
        Diagnostic::error(format!("`{value}` is no value for the option `{name}`"))
            .with_remedy(remedy)
    }
}

impl Options {
    /// `others` are the options that the caller has looked for already.
    pub(crate) fn set(&mut self, option: Named, others: &[&str]) -> Result<(), Diagnostic> {
        match option.name {
            "atomics" => self.atomics = option.one_of(ATOMICS)?,
            "disable-pass" => self.passes = self.passes.without(option.one_of(PASSES)?.setting()),
            "explain" => self.explain = option.switch()?,
            "float-atomics" => self.float_atomics = option.one_of(FLOAT_ATOMICS)?,
            "fp-contract" => self.fp_contract = option.one_of(FP_CONTRACT)?,
            "kernel" => self.only = Some(option.value.into()),
            "memref-abi" => self.memref_abi = option.one_of(MEMREF_ABI)?,
            name => {
                let mut names = [NAMES, others].concat();
                names.sort_unstable();
                return Err(Diagnostic::error(format!("there is no option `{name}`"))
                    .with_remedy(format!("the options are {}", names.join(", "))));
            }
        }
        Ok(())
    }
}

const NAMES: &[&str] =
    &["atomics", "disable-pass", "explain", "float-atomics", "fp-contract", "kernel", "memref-abi"];

const ATOMICS: &[(&str, Atomics)] =
    &[("device", Atomics::Device), ("system", Atomics::System), ("relaxed", Atomics::Relaxed)];

const FLOAT_ATOMICS: &[(&str, FloatAtomics)] = &[
    ("auto", FloatAtomics::Auto),
    ("native", FloatAtomics::Native),
    ("emulated", FloatAtomics::Emulated),
    ("inline", FloatAtomics::Inline),
];

const FP_CONTRACT: &[(&str, FpContract)] = &[("on", FpContract::On), ("fast", FpContract::Fast)];

const MEMREF_ABI: &[(&str, MemrefAbi)] =
    &[("auto", MemrefAbi::Auto), ("descriptor", MemrefAbi::Descriptor)];

const PASSES: &[(&str, Pass)] = &[
    ("unroll", Pass::Unroll),
    ("promote", Pass::Promote),
    ("induction", Pass::Induction),
    ("hoist", Pass::Hoist),
    ("batch", Pass::Batch),
    ("regroup", Pass::Regroup),
    ("forward", Pass::Forward),
    ("pack", Pass::Pack),
];
