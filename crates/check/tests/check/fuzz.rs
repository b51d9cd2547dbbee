//! Mangled text through the assembler, and mangled code objects through the loader, the
//! disassembler and the checker. A panic prints the input that caused it.

use std::panic::{RefUnwindSafe, catch_unwind};

use wavelift_isa::object::CodeObject;
use wavelift_isa::text::{assemble, disassemble};
use wavelift_target::TargetId;
use wavelift_testkit::{Random, fuzz_rounds};

use crate::rules::{PROGRAMS, module};

fn modules() -> Vec<(TargetId, String)> {
    PROGRAMS
        .iter()
        .map(|&(_, target, program)| {
            (target.parse().unwrap(), module(target, &program.replace('+', "")))
        })
        .collect()
}

/// How many of the rounds `attempt` accepts.
fn accepted<T: std::fmt::Debug + RefUnwindSafe>(
    make: impl Fn(&mut Random) -> T,
    attempt: fn(&T) -> bool,
) -> usize {
    let (mut rounds, mut accepted) = (0, 0);
    for mut random in fuzz_rounds(3000) {
        let input = make(&mut random);
        accepted += usize::from(
            catch_unwind(|| attempt(&input)).unwrap_or_else(|_| panic!("on {input:?}")),
        );
        rounds += 1;
    }
    println!("{accepted} of {rounds} inputs were accepted");
    accepted
}

#[test]
fn the_assembler() {
    const AWKWARD: [&str; 23] = [
        "",
        "\n",
        " ",
        ",",
        ":",
        "[",
        "]",
        "(",
        "|",
        "-",
        "\"",
        "'",
        "é",
        "\\",
        "\r\n",
        "\u{feff}",
        "0x",
        "1e",
        "255",
        "65536",
        "-9223372036854775808",
        "0xffffffffffffffff",
        "\n  - ",
    ];
    let modules = modules();
    let words = |text: &str| -> Vec<String> {
        text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').map(String::from).collect()
    };
    let modules: Vec<_> = modules.iter().map(|(target, text)| (*target, words(text))).collect();
    let mangle = |random: &mut Random| {
        let (target, mut words) = modules[random.below(modules.len())].clone();
        for _ in 0..1 + random.below(3) {
            // The instructions are near the start, and deserve more than their share.
            let reach = random.pick(&[150, words.len()]);
            let (at, donor) = (random.below(reach), &modules[random.below(modules.len())].1);
            let word = if random.flip() {
                random.pick(&AWKWARD).into()
            } else {
                random.pick(&donor[..reach.min(donor.len())])
            };
            if random.flip() { words[at] = word } else { words.insert(at, word) }
        }
        (target, words.concat())
    };
    let attempt = |(target, text): &(TargetId, String)| match assemble(text, *target) {
        Ok(assembly) => load(&assembly.code_object),
        Err(errors) => {
            assert!(errors.iter().all(|error| text.get(error.span.clone()).is_some()));
            false
        }
    };
    assert!(accepted(mangle, attempt) > 100);
}

fn load(bytes: &[u8]) -> bool {
    let Ok(object) = CodeObject::parse(bytes) else { return false };
    wavelift_check::check(&object);
    disassemble(&object).contains(".text")
}

#[test]
fn the_loader() {
    let objects: Vec<_> = modules()
        .iter()
        .map(|(target, text)| assemble(text, *target).unwrap().code_object)
        .collect();
    let mangle = |random: &mut Random| {
        let mut bytes = random.pick(&objects);
        let code = CodeObject::parse(&bytes).unwrap().kernels[0].code.as_ptr().addr()
            - bytes.as_ptr().addr();
        for _ in 0..1 + random.below(4) {
            let at = if random.flip() {
                random.below(bytes.len())
            } else {
                code - 256 + random.below(320)
            };
            let run = random.pick(&[1, 1, 1, 4, 8]).min(bytes.len() - at);
            let flipped = bytes[at] ^ 1 << random.below(8);
            bytes[at..at + run].fill(random.pick(&[0, 0xff, flipped, flipped]));
        }
        bytes
    };
    assert!(accepted(mangle, |bytes: &Vec<u8>| load(bytes)) > 1000);
}
