//! `opt` and `translate`. They take flags as LLVM's tools do: with one dash or two, and with the
//! name of a pass as a flag. No general parser of arguments does that.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use wavelift::{Error, Opt, Severity};

use super::files::{self, Input};
use super::report::{Failure, Outcome, misuse};

const OPT_HELP: &str = "\
Run upstream's AMDGPU passes on an MLIR file, as mlir-opt does

Usage: wavelift opt [FILE] [FLAG]... [PASS]...

Passes:
  --amdgpu-emulate-atomics=chipset=CHIP   Make loops of the buffer atomics that the chip lacks;
                                          with the option `maxnum`, fmax ignores a NaN
  --convert-amdgpu-to-rocdl=chipset=CHIP  Lower raw buffers and barriers
  --pass-pipeline=TEXT                    Passes as builtin.module(func.func(PASS{OPTIONS}), ...)

Flags, with one dash or two:
  --mlir-print-op-generic                 Print every operation in generic form
  --mlir-print-debuginfo                  Print locations
  --mlir-print-local-scope                Print attributes in place, without aliases
";

const TRANSLATE_HELP: &str = "\
Translate the llvm and rocdl dialects to LLVM IR, as mlir-translate does

Usage: wavelift translate --mlir-to-llvmir [FILE] [FLAG]...

Flags, with one dash or two:
";

const SHARED_HELP: &str =
    "  -o OUT                                  Where to write [default: standard output]
  --split-input-file[=MARKER]             Treat the parts between `// -----` as separate files
  --verify-diagnostics                    Require just the errors that `expected-error` announces
  --allow-unregistered-dialect            Accept operations of dialects that upstream lacks
";

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Words {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Opt,
    Translate,
}

#[derive(Default)]
struct Invocation {
    opt: Opt,
    file: Option<PathBuf>,
    output: Option<PathBuf>,
    translates: bool,
    wants_help: bool,
}

pub fn run(tool: Tool, Words { words }: Words) -> Outcome {
    let Invocation { opt, file, output, translates, wants_help } = parse(tool, words)?;
    if wants_help {
        let own = if tool == Tool::Opt { OPT_HELP } else { TRANSLATE_HELP };
        return files::write(None, [own, SHARED_HELP].concat().as_bytes());
    }
    if tool == Tool::Translate && !translates {
        return Err(misuse("no translation is named", "pass `--mlir-to-llvmir`"));
    }
    let file = file.unwrap_or("-".into());
    let input = Input::read(&file)?;
    let source = input.source()?;
    let printed =
        if translates { opt.translate(source.text) } else { opt.run(source.name, source.text) };
    source.show_first(&printed.diagnostics);
    let failed =
        printed.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    // The good parts of a split file are still shown, but replace no file.
    let output = files::named(&output, &file);
    if !failed || output.is_none() {
        files::write(output, printed.text.as_bytes())?;
    }
    if failed { Err(Failure::Refused) } else { Ok(()) }
}

fn parse(tool: Tool, words: Vec<OsString>) -> Outcome<Invocation> {
    let (mut it, mut words) = (Invocation::default(), words.into_iter());
    while let Some(word) = words.next() {
        let Some(flag) =
            word.to_str().filter(|word| word.len() > 1).and_then(|word| word.strip_prefix('-'))
        else {
            if it.file.replace(word.into()).is_some() {
                return Err(misuse(
                    "there is more than one input file",
                    "give one, or none for standard input",
                ));
            }
            continue;
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut required = || {
            let value = value.map(OsString::from).or_else(|| words.next());
            value.ok_or_else(|| misuse(format_args!("`{name}` needs a value"), "give it one"))
        };
        let is_on = || match value {
            None | Some("true" | "1") => Ok(true),
            Some("false" | "0") => Ok(false),
            Some(value) => {
                Err(misuse(format_args!("`{name}` cannot be `{value}`"), "use `true` or `false`"))
            }
        };
        let opt = std::mem::take(&mut it.opt);
        it.opt = match (name, tool) {
            ("o" | "output", _) => {
                it.output = Some(required()?.into());
                opt
            }
            ("h" | "help", _) | ("mlir-to-llvmir", Tool::Translate) => {
                *(if name == "mlir-to-llvmir" { &mut it.translates } else { &mut it.wants_help }) =
                    true;
                opt
            }
            ("split-input-file", _) => opt.split_input(value),
            ("verify-diagnostics", _) => opt.verify_diagnostics(value == Some("all") || is_on()?),
            ("allow-unregistered-dialect", _) => opt.allow_unregistered_dialects(is_on()?),
            // There is one thread anyway, and the passes' output is always verified.
            ("mlir-disable-threading" | "verify-each", _) => is_on().map(|_| opt)?,
            (_, Tool::Translate) => {
                return Err(misuse(
                    format_args!("`translate` has no flag `{name}`"),
                    "its one translation is `--mlir-to-llvmir`",
                ));
            }
            ("mlir-print-op-generic", _) => opt.print_generic(is_on()?),
            ("mlir-print-debuginfo", _) => opt.print_locations(is_on()?),
            ("mlir-print-local-scope", _) => opt.print_without_aliases(is_on()?),
            ("pass-pipeline" | "p", _) => {
                opt.pipeline(&required()?.to_string_lossy()).map_err(wrong_usage)?
            }
            _ => opt.pass(name, value.unwrap_or_default()).map_err(wrong_usage)?,
        };
    }
    Ok(it)
}

fn wrong_usage(error: Error) -> Failure {
    let diagnostic = &error.diagnostics()[0];
    misuse(&diagnostic.message, diagnostic.remedy.as_deref().unwrap_or_default())
}
