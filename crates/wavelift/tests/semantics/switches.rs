//! Switches of many cases, in both languages, whose blocks end, fall through, or are shared.

use wavelift_runtime::Element::I32;
use wavelift_runtime::{Array, Case};

use crate::engine::{Engine, Random, kernel, one_chip, report};

const THREADS: usize = 128;
const ROUNDS: u32 = 3;

/// In a loop, a switch on a word of the input leads to blocks that each add their number to a total.
struct Switch {
    /// Each value, and its block.
    cases: Vec<(i32, usize)>,
    /// Where each block goes on: to a later one, to the next round, or out of the loop.
    next: Vec<Next>,
}

#[derive(Clone, Copy)]
enum Next {
    Block(usize),
    Round,
    End,
}

impl Switch {
    fn random(random: &mut Random, [cases, blocks]: [usize; 2], falls_one_in: usize) -> Switch {
        let next = |block: usize| match block + 1 + random.below(2) {
            later if later < blocks && random.one_in(falls_one_in) => Next::Block(later),
            _ if random.one_in(9) => Next::End,
            _ => Next::Round,
        };
        let next = (0..blocks).map(next).collect();
        Switch { cases: (0..cases).map(|n| (3 * n as i32 - 50, n % blocks)).collect(), next }
    }

    fn total(&self, word: i32) -> u32 {
        let mut total = 0u32;
        for round in 0..ROUNDS {
            let case = self.cases.iter().find(|case| case.0 == word + 3 * round as i32);
            let mut next = case.map_or(Next::Round, |case| Next::Block(case.1));
            while let Next::Block(block) = next {
                (total, next) =
                    (total.wrapping_mul(3).wrapping_add(block as u32), self.next[block]);
            }
            if let Next::End = next {
                break;
            }
        }
        total
    }

    fn label(next: Next) -> String {
        match next {
            Next::Block(block) => format!("b{block}"),
            Next::Round => "round".into(),
            Next::End => "end".into(),
        }
    }

    fn mlir(&self) -> String {
        let case = |(value, block): &(i32, usize)| format!(", {value}: ^b{block}(%total : i32)");
        let block = |(n, &next): (usize, &Next)| {
            format!(
                "^b{n}(%x{n}: i32): %k{n} = arith.constant {n} : i32  %p{n} = arith.muli %x{n}, %three : i32
                 %s{n} = arith.addi %p{n}, %k{n} : i32  memref.store %s{n}, %m[%t] : memref<{THREADS}xi32>
                 cf.br ^{}(%s{n} : i32)\n",
                Switch::label(next)
            )
        };
        let body = format!(
            "%zero = arith.constant 0 : i32  %three = arith.constant 3 : i32  %last = arith.constant {} : i32
             %t = gpu.thread_id x  %word = memref.load %m[%t] : memref<{THREADS}xi32>
             cf.br ^head(%zero, %zero : i32, i32)
             ^head(%i: i32, %total: i32): %tested = arith.addi %word, %i : i32
               cf.switch %tested : i32, [default: ^round(%total : i32){}]
             {}
             ^round(%kept: i32): %more = arith.addi %i, %three : i32  %goes_on = arith.cmpi ult, %more, %last : i32
               cf.cond_br %goes_on, ^head(%more, %kept : i32, i32), ^end(%kept : i32)
             ^end(%result: i32): memref.store %result, %m[%t] : memref<{THREADS}xi32>",
            3 * ROUNDS,
            String::from_iter(self.cases.iter().map(case)),
            String::from_iter(self.next.iter().enumerate().map(block)),
        );
        kernel(&format!("%m: memref<{THREADS}xi32>"), "kernel", &body)
    }

    fn llvm_ir(&self) -> String {
        let case = |(value, block): &(i32, usize)| format!("i32 {value}, label %b{block}\n");
        let block = |(n, &next): (usize, &Next)| {
            format!(
                "b{n}: %x{n} = load i32, ptr addrspace(5) %total  %p{n} = mul i32 %x{n}, 3  %s{n} = add i32 %p{n}, {n}
                 store i32 %s{n}, ptr addrspace(5) %total  store i32 %s{n}, ptr %own  br label %{}\n",
                Switch::label(next)
            )
        };
        format!(
            "define amdgpu_kernel void @k(ptr %m) {{
             start: %total = alloca i32, addrspace(5)  store i32 0, ptr addrspace(5) %total
               %t = call i32 @llvm.amdgcn.workitem.id.x()  %own = getelementptr i32, ptr %m, i32 %t
               %word = load i32, ptr %own  br label %head
             head: %i = phi i32 [ 0, %start ], [ %more, %round ]  %tested = add i32 %word, %i
               switch i32 %tested, label %round [ {} ]
             {}
             round: %more = add i32 %i, 3  %goes_on = icmp ult i32 %more, {}  br i1 %goes_on, label %head, label %end
             end: %result = load i32, ptr addrspace(5) %total  store i32 %result, ptr %own  ret void
             }}",
            String::from_iter(self.cases.iter().map(case)),
            String::from_iter(self.next.iter().enumerate().map(block)),
            3 * ROUNDS,
        )
    }
}

fn check(shapes: &[([usize; 2], usize)]) {
    let mut failures = Vec::new();
    for (turn, &(size, falls_one_in)) in shapes.iter().enumerate() {
        let mut random = Random(turn as u64);
        let switch = Switch::random(&mut random, size, falls_one_in);
        let word = |_| random.pick(&switch.cases).0 + random.pick(&[0, 0, 0, 0, 1, -6]);
        let words: Vec<i32> = (0..THREADS).map(word).collect();
        let case = Case::new("k", [1; 3], [THREADS as u32, 1, 1]).checked(
            Array::from_bits(I32, words.iter().map(|&word| (word as u32).into())),
            Array::from_bits(I32, words.iter().map(|&word| switch.total(word).into())),
        );
        for (chip, source) in
            one_chip(turn).into_iter().flat_map(|it| [(it, switch.mlir()), (it, switch.llvm_ir())])
        {
            let failure = Engine::Simulator(chip).failure(&source, &case);
            failures.extend(failure.map(|why| format!("{size:?}, {source:.10}: {why}")));
        }
    }
    report(&failures);
}

#[test]
fn of_every_shape() {
    let sizes = [[5, 5], [9, 9], [30, 30], [70, 70], [200, 7], [200, 60], [300, 300]];
    check(&sizes.map(|size| [1, 3, 1000].map(|falls_one_in| (size, falls_one_in))).concat());
}

#[test]
fn of_ten_thousand_cases() {
    check(&[([10_000; 2], usize::MAX), ([10_000; 2], 2)]);
}
