//! The checker against LLVM, on the wait states after a matrix product. Both must ask for the same
//! number before each kind of instruction, which also stands in for what the guides' tables lack.

use std::collections::HashSet;

use wavelift_isa::object::{self, CodeObject, Kernel, Resources};
use wavelift_isa::{Extension, Inst, Op, Operand, Operand::*};
use wavelift_target::{Chip, MatrixElement, MatrixProduct, ProductKind};
use wavelift_testkit::{LlvmMc, Tool};

use super::{judged, mir, steps};
use crate::engine::report;

/// One product of each size, kind and speed, with f32 factors, with f64 and with others.
fn products(chip: &Chip) -> Vec<(Op, MatrixProduct)> {
    let mut kinds = HashSet::new();
    let all = Op::ALL.iter().filter(|op| op.exists_on(chip));
    let kind = |it: &MatrixProduct| {
        let own_unit =
            Some(it.factors[0]).filter(|it| matches!(it, MatrixElement::F32 | MatrixElement::F64));
        (it.size, it.blocks, it.kind, it.mixes_formats(), own_unit)
    };
    all.filter_map(|&op| Some((op, op.info().matrix?)))
        .filter(|(_, it)| kinds.insert(kind(it)))
        .collect()
}

/// A sparse product writes where it adds.
fn multiply((op, product): (Op, MatrixProduct), [result, factor, addend]: [Operand; 3]) -> Inst {
    match product.kind {
        ProductKind::Dense => Inst::new(op, &[result], &[factor, Vgpr(4), addend]),
        ProductKind::Sparse => Inst::new(op, &[addend], &[factor, Vgpr(4), Vgpr(14), addend]),
        ProductKind::Scaled => Inst {
            extension: Extension::Scales([14, 15]),
            ..Inst::new(op, &[result], &[factor, Vgpr(4), addend])
        },
    }
}

/// Each product writes from `a0` on and adds from `a32` on.
fn pairs(chip: &Chip) -> Vec<[Inst; 2]> {
    let mut pairs = Vec::new();
    for earlier in products(chip) {
        let mut followers = vec![
            Inst::new(Op::VAccvgprReadB32, &[Vgpr(8)], &[Agpr(0)]),
            Inst::new(Op::VAccvgprWriteB32, &[Agpr(0)], &[Int(0)]),
            Inst::new(Op::VAccvgprWriteB32, &[Agpr(32)], &[Int(0)]),
        ];
        for later in products(chip) {
            for [factor, addend] in [[Agpr(0), Agpr(96)], [Vgpr(0), Agpr(0)], [Vgpr(0), Agpr(2)]] {
                followers.push(multiply(later, [Agpr(96), factor, addend]));
            }
        }
        let addend = if earlier.1.is_sparse() { Agpr(0) } else { Agpr(32) };
        let first = multiply(earlier, [Agpr(0), Vgpr(0), addend]);
        pairs.extend(followers.into_iter().map(|second| [first, second]));
    }
    pairs
}

/// A kernel `kN` for each pair, with `gap(N)` wait states in it.
fn code_object(pairs: &[[Inst; 2]], chip: &Chip, gap: impl Fn(usize) -> i32) -> Vec<u8> {
    let kernel = |(n, &[first, second]): (usize, &[Inst; 2])| {
        let nops = (0..gap(n)).map(|_| Inst::control(Op::SNop, 0));
        let mut code = Vec::new();
        for inst in [first].into_iter().chain(nops).chain([second, Inst::control(Op::SEndpgm, 0)]) {
            inst.encode_into(chip, &mut code).unwrap();
        }
        let resources = Resources { vgprs: 16, agprs: 128, ..Resources::default() };
        Kernel { name: format!("k{n}"), code, resources, ..Kernel::default() }
    };
    let kernels: Vec<_> = pairs.iter().enumerate().map(kernel).collect();
    object::write(chip.name.parse().unwrap(), &kernels).unwrap()
}

#[test]
fn the_checker_asks_for_as_many_as_llvm() {
    let mut failures = Vec::new();
    for name in ["gfx908", "gfx90a", "gfx942", "gfx950"] {
        let (Some(mc), Some(llc)) = (LlvmMc::find(name), Tool::llvm("llc")) else { return };
        let chip = Chip::by_name(name).unwrap();
        let pairs = pairs(chip);
        let module = mir::module(&[(String::new(), code_object(&pairs, chip, |_| 0))], chip, &mc);
        let mut gaps = vec![0; pairs.len()];
        for (kernel, steps) in steps(&judged(&module, chip, &llc), chip) {
            gaps[kernel[1..].parse::<usize>().unwrap()] = steps[1].wait_states;
        }
        let [enough, too_few] = [0, 1].map(|less| {
            let bytes = code_object(&pairs, chip, |n| gaps[n] - less);
            let findings = wavelift_check::check(&CodeObject::parse(&bytes).unwrap());
            let errors = findings.into_iter().filter(|finding| !finding.rule.is_advice());
            errors.map(|finding| finding.kernel).collect::<HashSet<_>>()
        });
        for (n, (pair, gap)) in pairs.iter().zip(gaps).enumerate() {
            let kernel = format!("k{n}");
            if enough.contains(&kernel) || too_few.contains(&kernel) != (gap > 0) {
                let [first, second] = pair.map(|inst| inst.display(chip).to_string());
                failures.push(format!("{name}: LLVM puts {gap} between `{first}` and `{second}`"));
            }
        }
    }
    report(&failures);
}
