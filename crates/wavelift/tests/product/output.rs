//! Writing an output destroys nothing.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use wavelift_runtime::{Array, Element};
use wavelift_testkit::{TempDir, Tool, temp_dir};

const WAVELIFT: &str = env!("CARGO_BIN_EXE_wavelift");
const SOURCE: &str =
    "gpu.module @m { gpu.func @k(%a: memref<1xi8>, %b: memref<1xi8>) kernel { gpu.return } }";
const CASE: &str = r#"{"kernel": "k", "grid": [1], "block": [1],
    "args": [{"buffer": "a.npy"}, {"buffer": "a.npy", "expect": "arg1.npy"}]}"#;
/// Each writes `out/arg0.npy`.
const WRITERS: [&str; 2] =
    ["compile k.mlir --target=gfx942 -o out/arg0.npy", "run k.mlir --save out"];
const OUTPUT: &str = "out/arg0.npy";
const NOBODY: u32 = 65534;

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let (folder, array) = (Folder(temp_dir()), Array::from_bits(Element::I8, [7]).to_npy());
        fs::create_dir(folder.at("out")).unwrap();
        for (name, contents) in [
            ("k.mlir", SOURCE.as_bytes()),
            ("k.s", b"s_endpgm"),
            ("case.json", CASE.as_bytes()),
            ("a.npy", &array),
            ("arg1.npy", &array),
            ("old", b"old"),
        ] {
            fs::write(folder.at(name), contents).unwrap();
        }
        folder
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.at(name)).unwrap()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.at(name), Permissions::from_mode(mode)).unwrap();
    }

    fn outputs(&self) -> usize {
        fs::read_dir(self.at("out")).unwrap().count()
    }

    fn is_roots(&self) -> bool {
        fs::metadata(self.at("old")).unwrap().uid() == 0
    }

    /// The error is what it printed.
    fn run_by(&self, command: &mut Command, line: &str) -> Result<(), String> {
        let output = command.args(line.split(' ')).current_dir(self.0.path()).output().unwrap();
        if output.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into())
        }
    }

    fn run(&self, line: &str) -> Result<(), String> {
        self.run_by(&mut Command::new(WAVELIFT), line)
    }
}

#[test]
fn an_input_is_never_the_output() {
    let folder = Folder::new();
    symlink("k.mlir", folder.at("link")).unwrap();
    fs::hard_link(folder.at("k.mlir"), folder.at("twin")).unwrap();
    for line in [
        "compile k.mlir --target=gfx942 -o k.mlir",
        "compile k.mlir --target=gfx942 --emit=asm -o out/../k.mlir",
        "compile link --target=opencl -o k.mlir",
        "compile k.mlir --target=gfx942 -o twin",
        "compile - --target=gfx942 -o k.mlir",
        "opt k.mlir -o link",
        "asm k.s --target=gfx942 -o ./k.s",
        "run k.mlir --save .",
    ] {
        let mut command = Command::new(WAVELIFT);
        let error = folder.run_by(command.stdin(File::open(folder.at("k.mlir")).unwrap()), line);
        assert!(error.unwrap_err().contains("it is the input"), "{line}");
    }
    for input in ["../k.mlir", "../case.json", "../a.npy"] {
        symlink(input, folder.at("out/arg1.npy")).unwrap();
        assert!(folder.run(WRITERS[1]).unwrap_err().contains("it is the input"), "{input}");
        fs::remove_file(folder.at("out/arg1.npy")).unwrap();
    }
    assert_eq!((folder.read("k.mlir"), folder.read("case.json")), (SOURCE.into(), CASE.into()));
    assert!(folder.outputs() == 0 && !folder.at("arg0.npy").exists(), "a part was saved");
}

#[test]
fn a_link_stays_a_link() {
    for (line, target) in WRITERS.iter().flat_map(|line| ["old", "new"].map(|it| (line, it))) {
        let folder = Folder::new();
        symlink("../between", folder.at(OUTPUT)).unwrap();
        symlink(target, folder.at("between")).unwrap();
        folder.run(line).unwrap();
        assert!(folder.at(OUTPUT).is_symlink() && folder.at("between").is_symlink());
        assert!(folder.read(target).len() > 100);
    }
}

#[test]
fn a_file_keeps_its_mode_its_owner_and_its_other_names() {
    for line in WRITERS {
        let folder = Folder::new();
        fs::copy(folder.at("old"), folder.at(OUTPUT)).unwrap();
        folder.set_mode(OUTPUT, 0o444);
        assert!(folder.run(line).unwrap_err().contains("read-only"));
        assert_eq!(folder.read(OUTPUT), b"old");

        folder.set_mode(OUTPUT, 0o600);
        if folder.is_roots() {
            chown(folder.at(OUTPUT), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let facts =
            || fs::metadata(folder.at(OUTPUT)).map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
        let before = facts();
        folder.run(line).unwrap();
        let new = folder.read(OUTPUT);
        assert!(facts() == before && new.len() > 100);

        fs::write(folder.at(OUTPUT), "old").unwrap();
        fs::hard_link(folder.at(OUTPUT), folder.at("twin")).unwrap();
        folder.run(line).unwrap();
        assert!(facts() == before && folder.read("twin") == new);
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_named_unless_the_file_can() {
    let folder = Folder::new();
    // Nothing stops root, and another user may not reach the program where it was built.
    let run = || {
        let mut command = Command::new(folder.at("wavelift"));
        if folder.is_roots() {
            command.uid(NOBODY).gid(NOBODY);
        }
        folder.run_by(&mut command, WRITERS[0])
    };
    let Some(cp) = Tool::on_path("cp") else { return };
    cp.stdout([WAVELIFT.into(), folder.at("wavelift")], "");
    for (name, mode) in [(".", 0o755), ("k.mlir", 0o644), ("out", 0o555)] {
        folder.set_mode(name, mode);
    }
    assert!(run().unwrap_err().contains("no file can be made in the folder out"));
    folder.set_mode("out", 0o755);
    fs::write(folder.at(OUTPUT), "old").unwrap();
    folder.set_mode(OUTPUT, 0o666);
    folder.set_mode("out", 0o555);
    run().unwrap();
    folder.set_mode("out", 0o755);
    assert!(folder.read(OUTPUT).starts_with(b"\x7fELF"));
}

#[test]
fn a_process_that_dies_while_writing_leaves_only_the_old_file() {
    let Some(shell) = Tool::on_path("sh") else { return };
    let folder = Folder::new();
    let die = || {
        let mut command = shell.command();
        command.args(["-c", "ulimit -c 0; ulimit -f 1; exec \"$0\" \"$@\"", WAVELIFT]);
        folder.run_by(&mut command, WRITERS[0]).unwrap_err();
    };
    die();
    assert_eq!(folder.outputs(), 0);
    fs::write(folder.at(OUTPUT), "old").unwrap();
    die();
    fs::hard_link(folder.at(OUTPUT), folder.at("twin")).unwrap();
    die();
    assert_eq!((folder.outputs(), folder.read(OUTPUT)), (1, b"old".into()));
}

#[test]
fn a_pipe_stays_a_pipe() {
    let Some(mkfifo) = Tool::on_path("mkfifo") else { return };
    for line in WRITERS {
        let folder = Folder::new();
        let pipe = folder.at(OUTPUT);
        mkfifo.stdout([&pipe], "");
        let reader = std::thread::spawn(|| fs::read(pipe).unwrap());
        folder.run(line).unwrap();
        assert!(fs::metadata(folder.at(OUTPUT)).unwrap().file_type().is_fifo());
        assert!(reader.join().unwrap().len() > 100);
    }
}
