//! The parts of the documentation that are generated, or that make promises.

use std::fs;

use wavelift::Target;
use wavelift_testkit::{expect_file, workspace_root};

/// Each `<!-- wavelift targets [CHIP] -->` is followed by that command's tables, up to `<!-- end -->`.
#[test]
fn the_tables_of_chips_are_current() {
    const OPEN: &str = "<!-- wavelift targets";
    const CLOSE: &str = "<!-- end -->";
    let path = workspace_root().join("docs/targets.md");
    let page = fs::read_to_string(&path).unwrap();
    let mut parts = page.split(OPEN);
    let mut current = parts.next().unwrap().to_owned();
    for part in parts {
        let (chip, rest) = part.split_once("-->").unwrap();
        let tables = match chip.trim() {
            "" => Target::overview(),
            chip => {
                let description = chip.parse::<Target>().unwrap().description();
                description.split_once("## Atomics\n\n").unwrap().1.to_owned()
            }
        };
        current +=
            &format!("{OPEN}{chip}-->\n{tables}{CLOSE}{}", rest.split_once(CLOSE).unwrap().1);
    }
    assert!(current.contains("| gfx1201 "));
    expect_file(&path, &current).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn every_flag_is_in_the_manual() {
    let manual = fs::read_to_string(workspace_root().join("docs/command-line.md")).unwrap();
    for command in ["compile", "run", "asm", "disasm", "check", "targets"] {
        assert!(manual.contains(&format!("`{command} ")), "{command}");
        let help = crate::command_line::wavelift(&[command, "--help"]).succeeds().stdout;
        let flags =
            help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help");
        for flag in flags {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    }
}
