//! Runs `examples.txt`, whose first lines explain it.

use std::fmt::Write;

use crate::harness::{FAMILIES, Test};

fn number(text: &str) -> u32 {
    let parsed = match text.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => {
            (text.parse::<i64>().ok().map(|n| n as u32)).or(text.parse().ok().map(f32::to_bits))
        }
    };
    parsed.unwrap_or_else(|| panic!("`{text}` is not a number"))
}

fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().map(|assignment| assignment.split_once('=').expect(assignment))
}

/// `name[index]`, or `name` and 0.
fn indexed(place: &str) -> (&str, usize) {
    place
        .split_once('[')
        .map_or((place, 0), |(name, rest)| (name, number(&rest[..rest.len() - 1]) as usize))
}

fn check(chip: &str, line: &str) -> Result<(), String> {
    let [inputs, body, outputs] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let flags = if chip.starts_with("gfx9") { 0x0002_7000 } else { 0x3102_7000 };
    let mut code =
        format!("s_mov_b64 s[24:25], s[28:29]; s_mov_b32 s26, 16; s_mov_b32 s27, {flags};");
    for assignment in assignments(inputs) {
        code += &match assignment {
            (register, "lane") => format!("v_mov_b32 {register}, v30;"),
            ("scc", value) => format!("s_cmp_eq_u32 1, {value};"),
            (register, value) => {
                let unit = if register.starts_with('v') && !register.starts_with("vcc") {
                    'v'
                } else {
                    's'
                };
                format!("{unit}_mov_b32 {register}, {:#x};", number(value))
            }
        };
    }
    code += body;
    code += "; wait; s_cselect_b32 s40, 1, 0; s_mov_b32 s41, exec_lo; s_mov_b64 exec, -1;";
    for (i, (place, _)) in assignments(outputs).enumerate() {
        let source = match indexed(place).0 {
            "memory" => continue,
            "scc" => "s40",
            "exec_lo" => "s41",
            register => register,
        };
        write!(
            code,
            "v_mov_b32 v29, {source}; global_store_b32 v31, v29, s[30:31] offset:{};",
            256 * i
        )
        .unwrap();
    }

    let outcome = Test::new(chip, &code).try_run().map_err(|fault| fault.to_string())?;
    for (i, (place, want)) in assignments(outputs).enumerate() {
        let got = match indexed(place) {
            ("memory", index) => outcome.memory[index],
            (_, lane) => outcome.results[64 * i + lane],
        };
        if got != number(want) {
            return Err(format!("{place} is {got:#x}"));
        }
    }
    Ok(())
}

#[test]
fn instructions_do_what_the_examples_say() {
    let (mut chips, mut failures, mut count) = (Vec::new(), String::new(), 0);
    for line in include_str!("examples.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix("on ") {
            Some("all") => chips = FAMILIES.to_vec(),
            Some(names) => chips = names.split(' ').collect(),
            None => {
                for chip in &chips {
                    count += 1;
                    if let Err(failure) = check(chip, line) {
                        writeln!(failures, "{chip}: {line}\n  {failure}").unwrap();
                    }
                }
            }
        }
    }
    assert!(failures.is_empty() && count > 300, "of {count} examples:\n{failures}");
}
