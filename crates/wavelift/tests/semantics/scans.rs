//! `vector.scan`, alone and as a step of a scan across the waves of a block.

use wavelift_runtime::Case;

use crate::engine::{Random, engines, kernel, report};
use crate::scalar::Scalar::*;

const SHAPE: [usize; 3] = [2, 3, 4];

#[test]
fn each_dimension_is_scanned() {
    let kinds: [(&str, fn(u32, u32) -> u32); 3] = [
        ("add", u32::wrapping_add),
        ("mul", u32::wrapping_mul),
        ("maxsi", |a, b| (a as i32).max(b as i32) as u32),
    ];
    let mut random = Random(1);
    let input: Vec<u32> = (0..24).map(|_| random.bits() as u32).collect();
    for turn in 0..6 {
        let (along, is_inclusive, (kind, combine)) = (turn % 3, turn < 3, kinds[turn / 2]);
        let (length, stride) = (SHAPE[along], SHAPE[along + 1..].iter().product::<usize>());
        let others = (0..3).filter(|&dim| dim != along).map(|dim| format!("{}x", SHAPE[dim]));
        let (slice, count) = (format!("vector<{}i32>", others.collect::<String>()), 24 / length);
        let body = format!(
            "%zero = arith.constant 0 : index
            %flat = vector.load %in[%zero] : memref<24xi32>, vector<24xi32>
            %source = vector.shape_cast %flat : vector<24xi32> to vector<2x3x4xi32>
            %start = vector.load %in[%zero] : memref<24xi32>, vector<{count}xi32>
            %initial = vector.shape_cast %start : vector<{count}xi32> to {slice}
            %all, %last = vector.scan <{kind}>, %source, %initial
              {{inclusive = {is_inclusive}, reduction_dim = {along} : i64}} : vector<2x3x4xi32>, {slice}
            %a = vector.shape_cast %all : vector<2x3x4xi32> to vector<24xi32>
            %b = vector.shape_cast %last : {slice} to vector<{count}xi32>
            vector.store %a, %out[%zero] : memref<24xi32>, vector<24xi32>
            vector.store %b, %ends[%zero] : memref<{count}xi32>, vector<{count}xi32>"
        );
        let (mut all, mut ends) = ([0; 24], Vec::new());
        for line in 0..count {
            let places = (0..length).map(|i| (line / stride * length + i) * stride + line % stride);
            let initial = (!is_inclusive).then_some(input[line]);
            let terms: Vec<u32> =
                initial.into_iter().chain(places.clone().map(|at| input[at])).collect();
            for (i, at) in places.clone().enumerate() {
                all[at] = terms[..=i].iter().copied().reduce(combine).unwrap().into();
            }
            ends.push(all[places.clone().next_back().unwrap()]);
        }
        let arguments =
            format!("%in: memref<24xi32>, %out: memref<24xi32>, %ends: memref<{count}xi32>");
        let case = Case::new("k", [1; 3], [1; 3])
            .buffer(I32.array(input.iter().map(|&it| it.into())))
            .checked(I32.array([0; 24]), I32.array(all))
            .checked(I32.array(vec![0; count]), I32.array(ends));
        let source = kernel(&arguments, "kernel", &body);
        report(
            &engines(turn).iter().filter_map(|it| it.failure(&source, &case)).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_scan_crosses_waves() {
    let mut random = Random(2);
    let input: Vec<u64> = (0..3 * 1024).map(|_| random.bits() >> 32).collect();
    let running = |sum: &mut u32, &next: &u64| {
        *sum = sum.wrapping_add(next as u32);
        Some(u64::from(*sum))
    };
    let sums = I32.array(input.chunks(1024).flat_map(|row| row.iter().scan(0, running)));
    let case = Case::new("prefix_sums", [3, 1, 1], [256, 1, 1]);
    let case = case.checked(I32.array(input.iter().copied()), sums);
    let failure = |engine: crate::engine::Engine| engine.failure(include_str!("scans.mlir"), &case);
    report(&(0..11).flat_map(engines).filter_map(failure).collect::<Vec<_>>());
}
