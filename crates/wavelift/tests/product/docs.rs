//! The documentation: its generated tables, its examples and its links. CONTRIBUTING.md says how to
//! write an example.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

use wavelift::{Case, Compiler, Target};
use wavelift_amdgpu::{Backend, Controls, Pass};
use wavelift_from_mlir::ImportOptions;
use wavelift_kir::{Optimisation, Signature};
use wavelift_mlir::{NewOp, OpKind};
use wavelift_target::{TargetId, WaveSize};
use wavelift_testkit::{expect_file, temp_dir, workspace_root};

/// Two tests may rewrite one page, while a third reads it.
static PAGES: Mutex<()> = Mutex::new(());

/// Each `<!-- wavelift targets [CHIP] -->` is followed by that command's tables, up to `<!-- end -->`.
#[test]
fn the_tables_of_chips_are_current() {
    const OPEN: &str = "<!-- wavelift targets";
    const CLOSE: &str = "<!-- end -->";
    let _guard = PAGES.lock();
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

/// Whether the importer has a rule for `kind`. It is given one with too few operands, over which a rule
/// may trip, but only the lack of any rule gives this error.
pub fn is_compiled(kind: OpKind) -> bool {
    let source = "gpu.module @m { gpu.func @k(%narrow: f8E5M2) kernel { gpu.return } }";
    let mut ir = wavelift_mlir::read(source).unwrap();
    let kernel = wavelift_from_mlir::find_kernels(&ir).unwrap().remove(0);
    let block = ir.entry(ir.regions(kernel.op)[0]).unwrap();
    // AMD's conversions are found by their narrow floats.
    let operands = ir.arguments(block).iter().filter(|_| kind.dialect() == "amdgpu").collect();
    let bare = ir.create_op(&mut NewOp { kind, operands, ..NewOp::default() });
    for op in [bare].into_iter().chain(ir.take_ops(block)) {
        ir.append_op(block, op);
    }
    let options = ImportOptions::new(WaveSize::Wave64);
    let imported =
        catch_unwind(AssertUnwindSafe(|| wavelift_from_mlir::import(&ir, &kernel, &options)));
    let refusal = format!("cannot compile `{}` in a kernel", kind.name());
    !matches!(imported, Ok(Err(error)) if error.cause.contains(&refusal))
}

#[test]
fn the_table_of_operations_is_current() {
    let mut names: Vec<_> = (OpKind::KNOWN.iter().filter(|&&kind| is_compiled(kind)))
        .map(|kind| kind.name().split_once('.').unwrap())
        .collect();
    names.sort_unstable();
    assert!(names.contains(&("arith", "addi")) && !names.contains(&("gpu", "launch_func")));
    let row = |names: &[(&str, &str)]| {
        let operations: Vec<_> = names.iter().map(|&(_, name)| name).collect();
        format!("| `{}` | `{}` |\n", names[0].0, operations.join(" "))
    };
    let rows: String = names.chunk_by(|a, b| a.0 == b.0).map(row).collect();
    expect_table(
        "operations.md",
        "operations",
        &format!("| dialect | operations |\n|---|---|\n{rows}"),
    );
}

/// Holds what follows `<!-- MARK -->` in a page, up to `<!-- end -->`, to `table`.
pub fn expect_table(page: &str, mark: &str, table: &str) {
    let _guard = PAGES.lock();
    let (path, open) = (workspace_root().join("docs").join(page), format!("<!-- {mark} -->\n"));
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(&open).unwrap();
    let after = &rest[rest.find("<!-- end -->").unwrap()..];
    expect_file(&path, &format!("{before}{open}{table}{after}"))
        .unwrap_or_else(|difference| panic!("{difference}"));
}

type Outcome = Result<(), Box<dyn Error>>;

/// A Markdown file, as its fenced blocks and the numbered lines outside them.
struct Page {
    path: PathBuf,
    prose: Vec<(usize, String)>,
    blocks: Vec<Block>,
}

struct Block {
    line: usize,
    /// What follows the opening fence: the language, and then options.
    info: String,
    text: String,
}

impl Page {
    fn all() -> Vec<Page> {
        let root = workspace_root();
        let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
        let others = "README.md CHANGELOG.md CONTRIBUTING.md corpus/README.md examples/README.md";
        let mut paths: Vec<PathBuf> =
            docs.chain(others.split(' ').map(|it| root.join(it))).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
        paths.sort();
        paths.iter().map(|path| Page::read(path)).collect()
    }

    fn read(path: &Path) -> Page {
        let _guard = PAGES.lock();
        let text = fs::read_to_string(path).unwrap();
        let mut page = Page { path: path.to_owned(), prose: Vec::new(), blocks: Vec::new() };
        let mut lines = (1..).zip(text.lines());
        while let Some((number, line)) = lines.next() {
            let Some((indent, info)) = line.split_once("```").filter(|it| it.0.trim().is_empty())
            else {
                page.prose.push((number, line.to_owned()));
                continue;
            };
            let mut block = Block { line: number, info: info.to_owned(), text: String::new() };
            for (_, line) in lines.by_ref().take_while(|(_, line)| line.trim() != "```") {
                block.text.push_str(line.strip_prefix(indent).unwrap_or(line));
                block.text.push('\n');
            }
            page.blocks.push(block);
        }
        page
    }

    /// Whether GitHub gives one of its headings this anchor.
    fn has_anchor(&self, anchor: &str) -> bool {
        let headings = self.prose.iter().filter(|(_, line)| line.starts_with('#'));
        let mut anchors = headings.map(|(_, heading)| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        });
        anchors.any(|it| it == anchor)
    }
}

impl Block {
    fn has(&self, word: &str) -> bool {
        self.info.split(' ').any(|it| it == word)
    }

    fn option(&self, prefix: &str) -> Option<&str> {
        self.info.split(' ').find_map(|word| word.strip_prefix(prefix))
    }

    /// Checks it in `folder`, which has what the earlier blocks of its page have left.
    fn check(&self, folder: &Path) -> Outcome {
        if let Some(name) = self.option("file=") {
            fs::write(folder.join(name), &self.text)?;
        }
        let chip = self.option("target=").unwrap_or("gfx942");
        match self.info.split(' ').next().unwrap_or_default() {
            _ if self.has("ignore") => Ok(()),
            "console" => run_session(&self.text, folder),
            "mlir" | "llvm" => match (compile(&self.text, chip), self.has("refused")) {
                (Ok(()), true) => Err("it compiles, and should be refused".into()),
                (Err(_), true) => Ok(()),
                (outcome, false) => outcome,
            },
            "json" => read_case(&self.text, folder),
            "kir" => {
                let kernel = wavelift_kir::parse(&self.text, Optimisation::Full)?;
                Ok(wavelift_kir::verify(&kernel)?)
            }
            "mir" => read_machine_ir(&self.text, chip),
            // Other tests run the first two. The rest need more than the command, or are no programs.
            "rust" | "python" | "sh" | "c" | "toml" | "text" | "" => Ok(()),
            language => Err(format!("no test knows `{language}`; add the word `ignore`").into()),
        }
    }
}

/// Compiles for the chip that the source names, or else for `chip`.
fn compile(source: &str, chip: &str) -> Outcome {
    let target = Target::of_source(source)?.unwrap_or(chip.parse::<Target>()?);
    Compiler::new(target).compile(source)?;
    Ok(())
}

/// An array that the case names and the folder lacks gets a stand-in.
fn read_case(text: &str, folder: &Path) -> Outcome {
    let arrays = text.split('"').filter(|it| it.ends_with(".npy")).map(|name| folder.join(name));
    for array in arrays.filter(|array| !array.exists()) {
        fs::copy(folder.join("examples/sum_and_max/values.npy"), array)?;
    }
    let path = folder.join("block.json");
    fs::write(&path, text)?;
    Case::read(&path)?;
    Ok(())
}

fn read_machine_ir(text: &str, chip: &str) -> Outcome {
    let target: TargetId = chip.parse()?;
    let mut backend = Backend::new();
    backend.control(Pass::ALL.iter().fold(Controls::default(), |it, &pass| it.without(pass)));
    let kernel = Signature::new("k", target.chip.wave_size);
    backend.transform(text, &kernel, target).map_err(|error| error.cause)?;
    Ok(())
}

/// Runs each line that starts with `$` in a shell, and compares both streams with the lines below it.
/// A session that needs another program is not run.
fn run_session(text: &str, folder: &Path) -> Outcome {
    const PROGRAMS: [&str; 6] = ["wavelift", "cat", "cmp", "echo", "grep", "head"];
    let mut steps: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command, Vec::new())),
            None => steps.last_mut().ok_or("it must start with `$ `")?.1.push(line.trim_end()),
        }
    }
    let is_known = |part: &str| PROGRAMS.contains(&part.split(' ').next().unwrap_or_default());
    if !steps.iter().all(|(command, _)| command.split(" | ").all(is_known)) {
        return Ok(());
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_wavelift")).parent().unwrap();
    let search_path = format!("{}:{}", binaries.display(), env::var("PATH")?);
    for (command, shown) in steps {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(folder);
        let output = shell.env("PATH", &search_path).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let lines: Vec<&str> = printed.trim_end().lines().map(str::trim_end).collect();
        let length = shown.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
        let should_fail =
            command.ends_with("exits with 1") || shown.iter().any(|it| it.starts_with("error"));
        if output.status.success() == should_fail || !lines_match(&shown[..length], &lines) {
            return Err(
                format!("`{command}` gives {}, and prints:\n{printed}", output.status).into()
            );
        }
    }
    Ok(())
}

/// `...` stands for any lines if it is alone on its line, and otherwise for any text within one.
fn lines_match(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], _) => printed.is_empty(),
        ([first, rest @ ..], _) if first.trim() == "..." => {
            (0..=printed.len()).any(|skipped| lines_match(rest, &printed[skipped..]))
        }
        ([first, rest @ ..], [line, others @ ..]) => {
            line_matches(first, line) && lines_match(rest, others)
        }
        (_, []) => false,
    }
}

fn line_matches(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == line };
    let Some(tail) = line.strip_prefix(start) else { return false };
    (0..=tail.len()).filter_map(|at| tail.get(at..)).any(|tail| line_matches(rest, tail))
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (path, copy) = (entry.path(), to.join(entry.file_name()));
        if path.is_dir() {
            copy_folder(&path, &copy);
        } else {
            fs::copy(&path, &copy).unwrap();
        }
    }
}

#[test]
fn the_examples_work() {
    let (pages, mut faults) = (Page::all(), Vec::new());
    for page in &pages {
        // Examples write files, so each page gets copies of what it may read.
        let folder = temp_dir();
        let uses_corpus = page.blocks.iter().any(|block| block.text.contains("corpus/"));
        for name in ["examples"].into_iter().chain(uses_corpus.then_some("corpus")) {
            copy_folder(&workspace_root().join(name), &folder.path().join(name));
        }
        for block in &page.blocks {
            if let Err(fault) = block.check(folder.path()) {
                faults.push(format!("{}:{}: {fault}", page.path.display(), block.line));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    for language in ["console", "mlir", "llvm", "json", "kir", "mir"] {
        assert!(
            pages.iter().flat_map(|page| &page.blocks).any(|it| it.has(language)),
            "{language}"
        );
    }
}

#[test]
fn a_wrong_example_is_noticed() {
    let folder = temp_dir();
    let passes = |info: &str, text: &str| {
        Block { line: 0, info: info.into(), text: text.into() }.check(folder.path()).is_ok()
    };
    assert!(passes("console", "$ wavelift targets\n...\n| gfx942 ... 64 KiB ...\n...\n"));
    assert!(!passes("console", "$ wavelift targets\n...\n| gfx942 ... 65 KiB ...\n...\n"));
    assert!(!passes("console", "$ wavelift targets\n"));
    assert!(!passes("console", "$ wavelift check absent.hsaco\n...\n"));
    for language in ["mlir", "llvm", "json", "kir", "mir", "misspelt"] {
        assert!(!passes(language, "nonsense\n"), "{language}");
    }
}

#[test]
fn links_and_paths_lead_somewhere() {
    let mut faults = Vec::new();
    for page in Page::all() {
        let resolves = |link: &str| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = match file {
                "" => page.path.clone(),
                _ => page.path.parent().unwrap().join(file),
            };
            path.exists() && (anchor.is_empty() || Page::read(&path).has_anchor(anchor))
        };
        // A path with a placeholder, such as `NAME`, names no file.
        let is_path = |code: &&str| {
            code.starts_with("crates/")
                && code.chars().all(|c| c.is_ascii_lowercase() || "0123456789/._-".contains(c))
        };
        for (number, line) in &page.prose {
            let outside_code: String = line.split('`').step_by(2).collect();
            let links = outside_code.split("](").skip(1).filter_map(|rest| rest.split(')').next());
            let links = links.filter(|link| !link.contains("://") && !resolves(link));
            let paths = line.split('`').skip(1).step_by(2).filter(is_path);
            for broken in links.chain(paths.filter(|path| !workspace_root().join(path).exists())) {
                faults.push(format!("{}:{number}: {broken}", page.path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
