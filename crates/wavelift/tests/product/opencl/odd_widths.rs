//! Odd widths, a scan and a memref whose memory is chosen at run time, on each driver.

use wavelift::{Launch, opencl};

use super::{Driver, NO_SPIRV};

const SOURCE: &str = "gpu.module @m {
  gpu.func @k(%digits: memref<16xi4>, %wide: memref<16xi128>) kernel {
    %t = gpu.thread_id x
    %own = memref.alloca() : memref<16xi128>
    %seed = arith.constant 0x2360ed051fc65da44385df649fccf645 : i128
    memref.store %seed, %own[%t] : memref<16xi128>
    %digit = memref.load %digits[%t] : memref<16xi4>
    %is_odd = arith.trunci %digit : i4 to i1
    %chosen = arith.select %is_odd, %own, %wide : memref<16xi128>
    %x = memref.load %chosen[%t] : memref<16xi128>
    %factor = arith.extsi %digit : i4 to i128
    %product = arith.muli %x, %factor : i128
    memref.store %product, %wide[%t] : memref<16xi128>
    %three = vector.broadcast %digit : i4 to vector<3xi4>
    %initial = vector.broadcast %digit : i4 to vector<i4>
    %sums, %last = vector.scan <add>, %three, %initial {inclusive = true, reduction_dim = 0 : i64}
      : vector<3xi4>, vector<i4>
    %tripled = vector.extract %last[] : i4 from vector<i4>
    memref.store %tripled, %digits[%t] : memref<16xi4>
    gpu.return
  }
}";

#[test]
fn they_are_right() {
    const SEED: i128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
    let digits = |factor: u8| -> [u8; 8] {
        std::array::from_fn(|at| [0, 1].map(|i| (2 * at as u8 + i) * factor % 16))
            .map(|[low, high]| low | high << 4)
    };
    let product = |t: i8| {
        let x = if t % 2 == 1 { SEED } else { (1 << 64) + 1 };
        let product = x.wrapping_mul((t << 4 >> 4).into());
        [product as u64, (product >> 64) as u64]
    };
    let check = |device| {
        let mut program = opencl::Compiler::new().build(SOURCE, device).unwrap();
        let (mut packed, mut wide) = (digits(1), [1u64; 32]);
        let launch = Launch::new("k", [1; 3], [16, 1, 1]).buffer(&mut packed).buffer(&mut wide);
        launch.run_opencl(&mut program).unwrap();
        assert_eq!(packed, digits(3));
        assert_eq!(wide[..], (0..16).flat_map(product).collect::<Vec<_>>());
    };
    Driver::Pocl3.run(&[], check);
    Driver::Pocl7.run(&[], check);
    Driver::Intel.run(&[], check);
    Driver::Intel.run(&[NO_SPIRV], check);
}
