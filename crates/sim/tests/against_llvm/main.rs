//! Holds the simulator against LLVM, with no expected value written by hand.
//!
//! `llc` compiles each expression twice, once with operands that differ between lanes and once with
//! uniform ones, which brings in the scalar unit. LLVM's constant folder says what must come out.

mod expression;

use std::fmt::Write;
use std::fs;
use std::sync::OnceLock;

use expression::{Expression, INPUTS, Type, expressions};
use wavelift_isa::object::CodeObject;
use wavelift_sim::{Dispatch, Gpu, Options};
use wavelift_testkit::{Tool, temp_dir};

const IDENTITIES: [&str; 4] = [
    "private_memory(i32 %x, i32 %y)",
    "flat_addresses(i32 %x, i32 %y)",
    "a_table(i32 %x)",
    "a_scan(i32 %x)",
];

/// The value of every expression for every input; `None` where it is poison.
fn fold(opt: &Tool, expressions: &[Expression]) -> Vec<Option<u64>> {
    let mut module = String::from("declare void @keep(i64)\n");
    for head in IDENTITIES {
        writeln!(module, "define internal i32 @through_{head} alwaysinline {{ ret i32 %x }}")
            .unwrap();
    }
    for (n, Expression { operand, result, body, inputs }) in expressions.iter().enumerate() {
        let (t, r, bits) = (&operand.name, &result.name, result.bits());
        let widen = if bits == 64 { "bitcast" } else { "zext" };
        writeln!(module, "define void @e{n}() {{").unwrap();
        for (i, values) in inputs.iter().enumerate() {
            let mut text = String::new();
            for (name, value) in ["a", "b", "c"].into_iter().zip(values) {
                writeln!(text, "%{name} = bitcast i{} {value} to {t}", operand.bits()).unwrap();
            }
            writeln!(text, "{body}\n%bits = bitcast {r} %r to i{bits}").unwrap();
            writeln!(text, "%wide = {widen} i{bits} %bits to i64\ncall void @keep(i64 %wide)")
                .unwrap();
            module += &text.replace('%', &format!("%v{i}."));
        }
        module += "ret void }\n";
    }
    let folded = opt.stdout(["-S", "-passes=always-inline,function(instsimplify)"], module);
    let values = folded.lines().filter_map(|line| line.trim().strip_prefix("call void @keep(i64 "));
    values
        .map(|value| value.trim_end_matches(')').parse::<i64>().ok().map(|value| value as u64))
        .collect()
}

/// A kernel whose input is chosen by `id`. Every value has eight bytes of its buffer.
fn kernel(name: &str, id: &str, Expression { operand, result, body, .. }: &Expression) -> String {
    let (Type { name: t, .. }, Type { name: r, .. }) = (operand, result);
    format!(
        "define amdgpu_kernel void @{name}(
             ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {{
           %id = call i32 @llvm.amdgcn.{id}.id.x()
           %pa = getelementptr inbounds [3 x i64], ptr addrspace(1) %in, i32 %id
           %pb = getelementptr inbounds i64, ptr addrspace(1) %pa, i32 1
           %pc = getelementptr inbounds i64, ptr addrspace(1) %pa, i32 2
           %pr = getelementptr inbounds i64, ptr addrspace(1) %out, i32 %id
           %a = load {t}, ptr addrspace(1) %pa, align 8
           %b = load {t}, ptr addrspace(1) %pb, align 8
           %c = load {t}, ptr addrspace(1) %pc, align 8
           {body}
           store {r} %r, ptr addrspace(1) %pr
           ret void
         }}\n"
    )
}

/// The kernels of one expression: the id that chooses its input, its grid and its block.
const SHAPES: [(&str, usize, usize); 2] = [("workitem", 1, INPUTS), ("workgroup", INPUTS / 4, 1)];

fn check(chip: &str, flags: &[&str]) {
    static FOLDED: OnceLock<Vec<Option<u64>>> = OnceLock::new();
    let [Some(opt), Some(llc), Some(lld)] = ["opt", "llc", "ld.lld"].map(Tool::llvm) else {
        return;
    };
    let expressions = expressions();
    let folded = FOLDED.get_or_init(|| fold(&opt, &expressions));
    assert_eq!(folded.len(), expressions.len() * INPUTS);

    let mut module = String::from(include_str!("identities.ll"));
    for (n, expression) in expressions.iter().enumerate() {
        module.extend(SHAPES.map(|(id, ..)| kernel(&format!("{id}{n}"), id, expression)));
    }
    let dir = temp_dir();
    let [relocatable, linked] =
        ["k.o", "k.hsaco"].map(|name| dir.path().join(name).display().to_string());
    let target = ["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}")];
    let options = ["-amdgpu-atomic-optimizer-strategy=DPP", "-filetype=obj", "-o", &relocatable];
    llc.stdout(target.iter().chain(flags).chain(&options), module);
    lld.stdout(["-shared", &relocatable, "-o", &linked], "");
    let bytes = fs::read(linked).unwrap();
    let object = CodeObject::parse(&bytes).unwrap();

    let mut failures = String::new();
    let mut gpu = Gpu::load(&object, Options::default()).unwrap();
    for (n, (expression, want)) in expressions.iter().zip(folded.chunks(INPUTS)).enumerate() {
        let body = expression.body.replace('\n', "; ");
        assert!(want.iter().flatten().count() > INPUTS / 16, "LLVM does not fold {body}");
        for (id, grid, block) in SHAPES {
            let descriptor = object.kernel_named(&format!("{id}{n}")).unwrap().descriptor_address;
            if let Err(failure) = run(&mut gpu, descriptor, grid, block, expression, want) {
                writeln!(failures, "{id}{n}: {body}\n  {failure}").unwrap();
            }
        }
    }
    assert!(failures.is_empty(), "on {chip}:\n{failures}");
}

fn run(
    gpu: &mut Gpu,
    descriptor: u64,
    grid: usize,
    block: usize,
    expression: &Expression,
    want: &[Option<u64>],
) -> Result<(), String> {
    let inputs: Vec<u8> =
        expression.inputs.iter().flatten().flat_map(|x| x.to_le_bytes()).collect();
    let buffers =
        [gpu.allocate("the inputs", &inputs), gpu.allocate("the results", &[0; 8 * INPUTS])];
    let mut arguments = buffers.map(|buffer| buffer.address().to_le_bytes()).concat();
    arguments.resize(512, 0);
    let (grid, block) = ([grid as u32, 1, 1], [block as u32, 1, 1]);
    gpu.dispatch(&Dispatch {
        descriptor,
        grid,
        block,
        dynamic_lds_bytes: 0,
        arguments: &arguments,
    })
    .map_err(|fault| fault.to_string())?;

    let results =
        gpu.contents(buffers[1]).as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    for ((got, want), inputs) in
        results.zip(want).zip(&expression.inputs).take((grid[0] * block[0]) as usize)
    {
        if let Some(want) = want.filter(|&want| !expression.result.matches(got, want)) {
            return Err(format!("{inputs:x?} gives {got:#x}, not {want:#x}"));
        }
    }
    Ok(())
}

#[test]
fn gfx900() {
    check("gfx900", &[]);
}

#[test]
fn gfx950() {
    check("gfx950", &[]);
}

#[test]
fn gfx1030() {
    check("gfx1030", &[]);
}

#[test]
fn gfx1100() {
    check("gfx1100", &[]);
}

#[test]
fn gfx1201() {
    check("gfx1201", &[]);
}

#[test]
#[ignore = "takes three times as long as the rest"]
fn other_chips_and_other_ways_to_compile() {
    for chip in ["gfx906", "gfx908", "gfx90a", "gfx942", "gfx1151"] {
        check(chip, &[]);
    }
    for chip in ["gfx1030", "gfx1100", "gfx1201"] {
        check(chip, &["-mattr=+wavefrontsize64"]);
    }
    // Not gfx1100: there, `llc -O0` copies only 16 bits of each half of a 64-bit `bswap`.
    for chip in ["gfx900", "gfx942", "gfx1030", "gfx1201"] {
        check(chip, &["-O0"]);
    }
}
