//! LLVM's assembler, as the judge of encodings and of kernel descriptors.

use std::collections::BTreeMap;
use std::fs;

use crate::{Tool, temp_dir};

/// `llvm-mc` for one target id.
#[derive(Clone, Debug)]
pub struct LlvmMc {
    tool: Tool,
    arguments: Vec<String>,
}

/// An instruction as `llvm-mc` prints it again, and its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McInstruction {
    /// The text.
    pub text: String,
    /// The encoding. A byte that depends on a label is 0.
    pub bytes: Vec<u8>,
}

impl LlvmMc {
    /// The newest release that knows the chip of `target`. If there is none, the test is skipped.
    pub fn find(target: &str) -> Option<LlvmMc> {
        let mut parts = target.split(':');
        let chip = parts.next().unwrap_or_default();
        let tool = if LlvmMc::is_dropped(chip) {
            Tool::llvm_version("llvm-mc", 19)
        } else {
            Tool::llvm("llvm-mc")
        };
        let mut arguments = vec!["-triple=amdgcn-amd-amdhsa".to_owned(), format!("-mcpu={chip}")];
        arguments.extend(parts.map(|mode| {
            let (name, sign) = mode.split_at(mode.len() - 1);
            format!("-mattr={sign}{name}")
        }));
        Some(LlvmMc { tool: tool?, arguments })
    }

    /// Whether LLVM dropped `chip` after release 19.
    pub fn is_dropped(chip: &str) -> bool {
        matches!(chip, "gfx940" | "gfx941")
    }

    fn arguments<'a>(&'a self, more: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().map(String::as_str).chain(more.iter().copied())
    }

    /// What becomes of each of `lines`, which are single instructions: an encoding or a complaint.
    pub fn encode(&self, lines: &[String]) -> Vec<Result<McInstruction, String>> {
        let output = self.tool.output(self.arguments(&["-show-encoding"]), lines.join("\n") + "\n");
        let mut complaints = BTreeMap::new();
        for line in String::from_utf8_lossy(&output.stderr).lines() {
            if let Some((place, message)) =
                line.strip_prefix("<stdin>:").and_then(|line| line.split_once(": error: "))
            {
                let number =
                    place.split(':').next().and_then(|number| number.parse::<usize>().ok());
                complaints.insert(number.expect("an error has a line") - 1, message.to_owned());
            }
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut encoded = listing.lines().filter_map(|line| {
            let (text, bytes) = line.split_once("; encoding: [")?;
            let byte = |text: &str| {
                text.strip_prefix("0x").map_or(Some(0), |hex| u8::from_str_radix(hex, 16).ok())
            };
            let bytes = bytes.trim_end_matches(']').split(',').map(byte).collect::<Option<_>>()?;
            Some(McInstruction { text: text.trim().to_owned(), bytes })
        });
        let mut result = |i| {
            complaints.remove(&i).map_or_else(|| encoded.next().ok_or("no output".to_owned()), Err)
        };
        (0..lines.len()).map(&mut result).collect()
    }

    /// LLVM's name for the opcode of each of `lines`, and its operands, such as `Reg:VGPR0`.
    pub fn operands(&self, lines: &[String]) -> Vec<(String, Vec<String>)> {
        let listing = self.tool.stdout(self.arguments(&["-show-inst"]), lines.join("\n") + "\n");
        let instruction = |text: &str| {
            let mut parts = text
                .split("<MCOperand ")
                .map(|part| part.split(['>', '\n']).next().unwrap_or_default());
            let opcode = parts.next().and_then(|head| head.split(' ').nth(1)).expect("an opcode");
            (opcode.to_owned(), parts.map(str::to_owned).collect())
        };
        listing.split("<MCInst ").skip(1).map(instruction).collect()
    }

    /// The code object that `llvm-mc` and `ld.lld` make of a whole file, unless the linker is missing.
    pub fn link(&self, text: &str) -> Option<Vec<u8>> {
        let linker = Tool::llvm("ld.lld")?;
        let dir = temp_dir();
        let [object, linked] =
            ["a.o", "a.hsaco"].map(|name| dir.path().join(name).display().to_string());
        self.tool.stdout(self.arguments(&["-filetype=obj", "-o", &object]), text);
        linker.stdout(["-shared", "--no-undefined", &object, "-o", &linked], "");
        Some(fs::read(linked).expect("the linker wrote its output"))
    }
}
