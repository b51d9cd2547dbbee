//! The shapes in MLIR.

use super::Shape;

pub const SHAPES: [(&str, Shape); 6] = [
    ("straight line", straight_line),
    ("many branches", many_branches),
    ("many cf blocks", many_blocks),
    ("deep loops", deep_loops),
    ("many live values", many_live_values),
    ("many kernels", many_kernels),
];

const DATA: &str = "memref<1048576xf32>";

/// A kernel whose `body` starts from `%x0`, and ends with the value `last`.
fn kernel(name: &str, body: &str, last: &str) -> String {
    format!(
        "gpu.func @{name}(%data: {DATA}, %n: index) kernel
             attributes {{known_block_size = array<i32: 256, 1, 1>}} {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %id = gpu.thread_id x
           %x0 = memref.load %data[%id] : {DATA}
           {body}
           memref.store {last}, %data[%id] : {DATA}
           gpu.return
         }}\n"
    )
}

fn module(kernels: &str) -> String {
    format!("gpu.module @shapes {{\n{kernels}}}\n")
}

/// Three operations that load `%v{i}`, which no other `i` loads.
fn load(i: usize) -> String {
    format!(
        "%c{i} = arith.constant {} : index
         %i{i} = arith.addi %id, %c{i} : index
         %v{i} = memref.load %data[%i{i}] : {DATA}\n",
        7 * i
    )
}

/// Five operations that make `%x{i}` from the one before.
fn step(i: usize) -> String {
    format!(
        "{}%p{i} = arith.mulf %v{i}, %x{} : f32
         %x{i} = arith.addf %p{i}, %v{i} : f32\n",
        load(i),
        i - 1
    )
}

fn chain(name: &str, steps: usize, step: impl Fn(usize) -> String) -> String {
    kernel(name, &(1..=steps).map(step).collect::<String>(), &format!("%x{steps}"))
}

fn straight_line(operations: usize) -> String {
    module(&chain("k", operations / 5, step))
}

fn many_branches(operations: usize) -> String {
    module(&chain("k", operations / 9, |i| {
        format!(
            "%t{i} = arith.cmpf olt, %x{0}, %x0 : f32
             %x{i} = scf.if %t{i} -> f32 {{
               {1}%s{i} = arith.addf %v{i}, %x{0} : f32
               memref.store %s{i}, %data[%i{i}] : {DATA}
               scf.yield %s{i} : f32
             }} else {{
               scf.yield %x{0} : f32
             }}\n",
            i - 1,
            load(i)
        )
    }))
}

fn many_blocks(operations: usize) -> String {
    module(&chain("k", operations / 7, |i| {
        format!(
            "%t{i} = arith.cmpf olt, %x{0}, %x0 : f32
             cf.cond_br %t{i}, ^work{i}, ^join{i}(%x{0} : f32)
             ^work{i}:
             {1}%s{i} = arith.addf %v{i}, %x{0} : f32
             cf.br ^join{i}(%s{i} : f32)
             ^join{i}(%x{i}: f32):\n",
            i - 1,
            load(i)
        )
    }))
}

/// Forty nests, each of which is ten times as deep in the larger input.
fn deep_loops(operations: usize) -> String {
    const NESTS: usize = 40;
    const STEPS_IN_A_LEVEL: usize = 3;
    let depth = operations / NESTS / (5 * STEPS_IN_A_LEVEL + 2);
    let mut body = String::new();
    let mut last = 0;
    for _ in 0..NESTS {
        let mut results = Vec::new();
        for _ in 0..depth {
            body += &format!(
                "%r{last} = scf.for %k{last} = %zero to %n step %one iter_args(%x{} = %x{last}) -> f32 {{\n",
                last + 1
            );
            results.push(format!("%r{last}"));
            body.extend((last + 2..last + 2 + STEPS_IN_A_LEVEL).map(step));
            last += 1 + STEPS_IN_A_LEVEL;
        }
        let mut value = format!("%x{last}");
        for result in results.into_iter().rev() {
            body += &format!("scf.yield {value} : f32\n}}\n");
            value = result;
        }
        last += 1;
        body += &format!("%x{last} = arith.negf {value} : f32\n");
    }
    module(&kernel("k", &body, &format!("%x{last}")))
}

/// A barrier keeps every load before every use, so nearly all of the values must be spilled.
fn many_live_values(operations: usize) -> String {
    let count = operations / 4;
    let mut body: String = (1..=count).map(load).collect();
    body += "gpu.barrier\n";
    body.extend(
        (1..=count).map(|i| format!("%x{i} = arith.addf %x{}, %v{} : f32\n", i - 1, count + 1 - i)),
    );
    module(&kernel("k", &body, &format!("%x{count}")))
}

fn many_kernels(operations: usize) -> String {
    module(&(0..operations / 56).map(|i| chain(&format!("k{i}"), 10, step)).collect::<String>())
}
