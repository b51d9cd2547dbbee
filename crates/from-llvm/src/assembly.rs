//! Inline assembly: its constraints choose a register for each operand, which goes into the text.

use std::fmt::Write;

use wavelift_base::Result;
use wavelift_kir::{Assembly, Register, RegisterFile, Values};
use wavelift_llvm::{self as llvm, TypeKind};

use crate::Importer;
use crate::values::Slot;

const FILES: [(char, RegisterFile, u16); 3] = [
    ('s', RegisterFile::Scalar, 96),
    ('v', RegisterFile::Vector, 256),
    ('a', RegisterFile::Accumulator, 256),
];

/// What an operand of the text stands for.
#[derive(Clone, Copy)]
enum Operand {
    Registers(Register, u16),
    Number(i64),
}

impl Operand {
    fn registers(self) -> impl Iterator<Item = Register> {
        let (first, count) = match self {
            Operand::Registers(first, count) => (first, count),
            Operand::Number(_) => (Register { file: RegisterFile::Scalar, number: 0 }, 0),
        };
        (0..count).map(move |i| Register { number: first.number + i, ..first })
    }

    fn write(self, text: &mut String) -> std::fmt::Result {
        let (Register { file, number }, count) = match self {
            Operand::Registers(first, count) => (first, count),
            Operand::Number(number) => return write!(text, "{number}"),
        };
        match FILES.iter().find(|it| it.1 == file) {
            Some((letter, ..)) if count == 1 => write!(text, "{letter}{number}"),
            Some((letter, ..)) => write!(text, "{letter}[{number}:{}]", number + count - 1),
            None => text.write_str(if count == 2 {
                "vcc"
            } else {
                ["vcc_lo", "vcc_hi"][usize::from(number)]
            }),
        }
    }
}

/// The registers that `text` starts with the name of, such as `v1` or `s[2:3]`.
fn named_registers(text: &str) -> Option<Operand> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let condition = |number, count| {
        Operand::Registers(Register { file: RegisterFile::Condition, number }, count)
    };
    let word = text.split(|c| !is_word(c)).next()?;
    let &(_, file, _) = FILES.iter().find(|it| word.starts_with(it.0))?;
    let (first, last) = match word {
        "vcc" => return Some(condition(0, 2)),
        "vcc_lo" | "vcc_hi" => return Some(condition((word == "vcc_hi").into(), 1)),
        _ if word.len() > 1 => (&word[1..], &word[1..]),
        _ => {
            let range = text[1..].strip_prefix('[')?.split(']').next()?;
            range.split_once(':').unwrap_or((range, range))
        }
    };
    let [number, last] = [first, last].map(|it| it.trim().parse::<u8>().ok().map(u16::from));
    Some(Operand::Registers(Register { file, number: number? }, (last? + 1).checked_sub(number?)?))
}

/// The registers that a piece names itself, or has been given for an operand.
struct Taken([[bool; 256]; FILES.len()]);

impl Taken {
    fn by(piece: &llvm::Assembly) -> Taken {
        let mut taken = Taken([[false; 256]; FILES.len()]);
        for text in [&piece.text, &piece.constraints] {
            let starts = text.match_indices(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            // No name of a register is long, which bounds the search for its end.
            let name = |(at, gap): (usize, &str)| {
                text.get(at + gap.len()..text.floor_char_boundary(at + 24))
            };
            for operand in starts.filter_map(name).filter_map(named_registers) {
                operand.registers().for_each(|register| taken.take(register));
            }
        }
        taken
    }

    fn take(&mut self, Register { file, number }: Register) {
        if let Some(index) = FILES.iter().position(|it| it.1 == file) {
            self.0[index][usize::from(number)] = true;
        }
    }

    /// So many free registers of the file with this letter, aligned as any instruction needs them.
    fn next(&mut self, letter: char, count: u16) -> Option<Operand> {
        let index = FILES.iter().position(|it| it.0 == letter)?;
        let (_, file, size) = FILES[index];
        let mut starts =
            (0..=size.checked_sub(count)?).step_by(count.next_power_of_two().min(4).into());
        let number =
            starts.find(|&it| !self.0[index][it.into()..(it + count).into()].contains(&true))?;
        let operand = Operand::Registers(Register { file, number }, count);
        operand.registers().for_each(|register| self.take(register));
        Some(operand)
    }
}

impl Importer<'_> {
    pub(crate) fn assembly(
        &mut self,
        piece: &llvm::Assembly,
        arguments: &[llvm::Value],
    ) -> Result<Slot> {
        let constraints: Vec<&str> =
            piece.constraints.split(',').filter(|it| !it.is_empty()).collect();
        let touches_memory = constraints.contains(&"~{memory}");
        let result_types = match self.module.types.kind(self.inst.ty) {
            TypeKind::Struct { fields, .. } => fields.to_vec(),
            _ => Some(self.inst.ty).filter(|&ty| ty != llvm::Type::VOID).into_iter().collect(),
        };
        let outputs = constraints.iter().filter_map(|it| it.strip_prefix('='));
        let inputs = constraints.iter().filter(|it| !it.starts_with(['=', '~']));
        if outputs.clone().count() != result_types.len()
            || inputs.clone().count() != arguments.len()
        {
            let cause = "has other operands than its constraints, or one in memory";
            return self.refuse(cause, "give each result and argument a register");
        }

        let (mut taken, mut operands, mut words) = (Taken::by(piece), Vec::new(), Values::new());
        for (constraint, &ty) in outputs.zip(&result_types) {
            let dwords = self.operand_dwords(ty)?;
            operands.push(self.registers_for(
                constraint.trim_start_matches('&'),
                dwords,
                &mut taken,
            )?);
        }
        for (constraint, &argument) in inputs.zip(arguments) {
            let (dwords, own) =
                (self.operand_dwords(self.type_of(argument))?, self.words_of(argument)?);
            let tied = constraint.parse::<usize>().ok().filter(|&it| it < result_types.len());
            let value = self.value(argument)?;
            let number = self
                .b
                .constant(value)
                .filter(|_| dwords <= 2 && self.length(self.type_of(argument)) == 1);
            let may_be_number =
                !constraint.starts_with('{') && constraint.contains(|c| "inIJABC".contains(c));
            let operand = match (tied, number) {
                (Some(output), _) if operands[output].registers().count() == own.len() => {
                    operands[output]
                }
                (_, Some(bits)) if may_be_number => Operand::Number(self.b.ty(value).signed(bits)),
                _ => self.registers_for(constraint, dwords, &mut taken)?,
            };
            words.extend(own.into_iter().take(operand.registers().count()));
            operands.push(operand);
        }

        let text = self.filled_in(&piece.text, &operands)?;
        let (outputs, inputs) = operands.split_at(result_types.len());
        let registers =
            |operands: &[Operand]| operands.iter().flat_map(|it| it.registers()).collect();
        let assembly = Assembly { text, inputs: registers(inputs), outputs: registers(outputs) };
        let mut results =
            self.run_assembly(assembly, piece.has_side_effects, touches_memory, &words)?;
        let mut parts = Values::new();
        for (output, ty) in outputs.iter().zip(result_types) {
            let own: Values = results.drain(..output.registers().count()).collect();
            parts.extend(self.parts_from_words(ty, &own)?);
        }
        Ok(self.new_slot(&parts))
    }

    fn run_assembly(
        &mut self,
        assembly: Assembly,
        has_side_effects: bool,
        touches_memory: bool,
        inputs: &[wavelift_kir::Value],
    ) -> Result<Values> {
        let code = assembly.text.lines().filter_map(|line| line.split(';').next()).map(str::trim);
        let code: Vec<&str> = code.filter(|line| !line.is_empty()).collect();
        // These two need no assembler, and so serve on any device.
        if code.is_empty() || code == ["s_trap 2"] {
            let aborts = self.b.boolean(!code.is_empty());
            self.b.trap_if(aborts);
            if touches_memory && code.is_empty() && self.options.chip.is_some() {
                self.pin_accesses();
            }
            let (zero, given) =
                (self.b.u32(0), |it| assembly.inputs.iter().position(|own| own == it));
            return Ok(assembly
                .outputs
                .iter()
                .map(|it| given(it).map_or(zero, |at| inputs[at]))
                .collect());
        }
        self.amd_chip()?;
        let only_computes = code.iter().all(|line| line.starts_with("v_"));
        let (has_effects, outputs) =
            (has_side_effects || touches_memory || !only_computes, assembly.outputs.clone());
        let mut results = self.b.assembly(assembly, has_effects, inputs);
        for (result, output) in results.iter_mut().zip(outputs) {
            if matches!(output.file, RegisterFile::Scalar | RegisterFile::Condition) {
                *result = self.b.first_lane(*result);
            }
        }
        if touches_memory {
            self.pin_accesses();
        }
        Ok(results)
    }

    fn operand_dwords(&mut self, ty: llvm::Type) -> Result<u16> {
        match self.scalar(ty)?.bits() {
            1 => self.refuse("has an operand of one bit", "use an integer as wide as the wave"),
            bits => Ok((bits as usize * self.length(ty)).div_ceil(32).min(1 << 10) as u16),
        }
    }

    fn registers_for(&self, constraint: &str, dwords: u16, taken: &mut Taken) -> Result<Operand> {
        let operand = match constraint.strip_prefix('{') {
            Some(name) => match named_registers(name) {
                // The first register may stand for all.
                Some(Operand::Registers(first, count)) => {
                    let room = if first.file == RegisterFile::Condition { 2 } else { 256 };
                    let operand = Operand::Registers(first, dwords);
                    Some(operand).filter(|_| {
                        first.number + dwords <= room && (count == 1 || count >= dwords)
                    })
                }
                _ => None,
            },
            None if constraint.contains(['v', 'V']) => taken.next('v', dwords),
            None if constraint.contains('a') => taken.next('a', dwords),
            None if constraint.contains(['s', 'r']) => taken.next('s', dwords),
            None => None,
        };
        operand.into_iter().flat_map(Operand::registers).for_each(|register| taken.take(register));
        let cause = || format!("has the constraint `{constraint}`, which wavelift cannot meet");
        let remedy = "use `v`, `s` or `a`, the name of such a register, or `i` for a constant";
        operand.map_or_else(|| self.refuse(&cause(), remedy), Ok)
    }

    /// The text, with each `$N` and `${N}` replaced.
    fn filled_in(&self, template: &str, operands: &[Operand]) -> Result<String> {
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            let braced = after.strip_prefix('{').and_then(|it| it.split_once('}'));
            let name;
            (name, rest) = braced.unwrap_or(after.split_at(digits));
            let (number, modifier) = name.split_once(':').unwrap_or((name, ""));
            let operand =
                match (number.parse().ok().and_then(|it: usize| operands.get(it)), modifier) {
                    (None, "") if let Some(after) = rest.strip_prefix('$') => {
                        text.push('$');
                        rest = after;
                        continue;
                    }
                    (Some(&operand), "" | "c" | "r") => operand,
                    (Some(&Operand::Number(number)), "n") => Operand::Number(number.wrapping_neg()),
                    _ => {
                        let cause =
                            format!("has `${{{name}}}` in its assembly, which names no operand");
                        return self.refuse(&cause, "use `$0` for the first operand, and so on");
                    }
                };
            operand.write(&mut text).expect("a string takes any text");
        }
        Ok(text + rest)
    }
}
