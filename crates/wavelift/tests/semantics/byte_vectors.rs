//! Random programs on vectors of bytes, which the importer keeps in dwords where it can. The
//! reference never does.

use std::fmt::Write;

use wavelift_runtime::Element::U8;
use wavelift_runtime::{Array, Case};

use crate::engine::{Engine, Random, kernel, one_chip, programs, report};
use crate::random::with_reference;

const VECTOR: &str = "vector<8xi8>";
const THREADS: u32 = 4;
/// Each thread has 32 bytes of each memory. The buffer ends within the last thread's.
const MEMORIES: [(&str, &str); 4] = [
    ("%global", "memref<128xi8>"),
    ("%shared", "memref<128xi8, #gpu.address_space<workgroup>>"),
    ("%own", "memref<128xi8, #gpu.address_space<private>>"),
    ("%buffer", "memref<115xi8, #amdgpu.address_space<fat_raw_buffer>>"),
];

struct Generator {
    random: Random,
    text: String,
    /// The vectors that are in scope.
    vectors: Vec<String>,
}

impl Generator {
    fn name(&self, kind: char) -> String {
        format!("%{kind}{}", self.text.len())
    }

    fn vector(&mut self) -> String {
        self.random.pick(&self.vectors[self.vectors.len().saturating_sub(4)..])
    }

    /// An element of some memory, and the types of an access there.
    fn place(&mut self) -> String {
        let ((memory, ty), at) = (self.random.pick(&MEMORIES), self.name('p'));
        let offset = self.random.pick(&[0, 1, 2, 4, 8, 13, 16, 24]);
        writeln!(self.text, "{at} = affine.apply affine_map<(t) -> (32 * t + {offset})>(%t)")
            .unwrap();
        format!("{memory}[{at}] : {ty}, {VECTOR}")
    }

    fn store(&mut self) {
        let (vector, place) = (self.vector(), self.place());
        writeln!(self.text, "vector.store {vector}, {place}").unwrap();
    }

    fn region(&mut self, arguments: &[String], depth: usize) {
        let outer = self.vectors.len();
        self.vectors.extend_from_slice(arguments);
        (0..self.random.below(4)).for_each(|_| self.statement(depth + 1));
        let (first, second) = (self.vector(), self.vector());
        writeln!(self.text, "scf.yield {first}, {second} : {VECTOR}, {VECTOR} }}").unwrap();
        self.vectors.truncate(outer);
    }

    fn statement(&mut self, depth: usize) {
        let (result, a, b) = (self.name('v'), self.vector(), self.vector());
        let types = format!("-> ({VECTOR}, {VECTOR}) {{");
        let operation = match self.random.below(if depth < 3 { 16 } else { 12 }) {
            0..3 => return self.store(),
            3..6 => format!("vector.load {}", self.place()),
            choice @ 6..10 => {
                let starts = [(); 2].map(|()| {
                    if choice == 6 { self.random.below(13) } else { 4 * self.random.below(4) }
                });
                let mask: Vec<_> = starts.iter().flat_map(|&start| start..start + 4).collect();
                format!("vector.shuffle {a}, {b} {mask:?} : {VECTOR}, {VECTOR}")
            }
            10 => format!("arith.constant dense<{}> : {VECTOR}", self.random.below(128)),
            11 => format!("arith.addi {a}, {b} : {VECTOR}"),
            choice => {
                if choice < 14 {
                    let [i, x, y] = ['i', 'x', 'y'].map(|kind| self.name(kind));
                    let carried = format!("iter_args({x} = {a}, {y} = {b}) {types}");
                    writeln!(self.text, "{result}:2 = scf.for {i} = %c0 to %t step %c1 {carried}")
                        .unwrap();
                    self.region(&[x, y], depth);
                } else {
                    writeln!(self.text, "{result}:2 = scf.if %is_early {types}").unwrap();
                    self.region(&[], depth);
                    self.text.push_str("else {\n");
                    self.region(&[], depth);
                }
                return self.vectors.extend([0, 1].map(|i| format!("{result}#{i}")));
            }
        };
        writeln!(self.text, "{result} = {operation}").unwrap();
        self.vectors.push(result);
    }
}

fn program(number: u64) -> String {
    let [(_, global), (_, shared), (_, own), (_, buffer)] = MEMORIES;
    let text = format!(
        "%t = gpu.thread_id x  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
         %is_early = arith.cmpi ule, %t, %c1 : index
         %buffer = amdgpu.fat_raw_buffer_cast %short : memref<115xi8> to {buffer}
         %start = affine.apply affine_map<(t) -> (32 * t)>(%t)
         %all = vector.load %global[%start] : {global}, vector<32xi8>
         vector.store %all, %shared[%start] : {shared}, vector<32xi8>
         vector.store %all, %own[%start] : {own}, vector<32xi8>
         %first = vector.load %global[%start] : {global}, {VECTOR}\n"
    );
    let mut generator = Generator { random: Random(number), text, vectors: vec!["%first".into()] };
    (0..8).for_each(|_| generator.statement(0));
    let (last, mut body) = (generator.vector(), generator.text);
    write!(
        body,
        "%a = vector.load %shared[%start] : {shared}, vector<32xi8>
         %b = vector.load %own[%start] : {own}, vector<32xi8>
         vector.store %a, %out[%t, %c0] : memref<4x72xi8>, vector<32xi8>
         affine.vector_store %b, %out[%t, 32] : memref<4x72xi8>, vector<32xi8>
         %c64 = arith.constant 64 : index
         vector.store {last}, %out[%t, %c64] : memref<4x72xi8>, {VECTOR}"
    )
    .unwrap();
    let arguments = format!("%global: {global}, %short: memref<115xi8>, %out: memref<4x72xi8>");
    kernel(&arguments, &format!("workgroup(%shared: {shared}) private(%own: {own}) kernel"), &body)
}

#[test]
fn random_programs_on_bytes() {
    let bytes = |values| Array::from_bits(U8, values);
    let case = [bytes(0..128), bytes(128..243), bytes(0..288).reshape(&[4, 72]).unwrap()]
        .into_iter()
        .fold(Case::new("k", [1; 3], [THREADS, 1, 1]), |case, it| case.checked(it.clone(), it));
    let check = |number: u64| {
        let source = program(number);
        one_chip(number as usize).into_iter().find_map(|chip| {
            let expected = with_reference(&source, &case, chip.wave_size).expect(&source);
            Some(format!("{source}\n{}", Engine::Simulator(chip).failure(&source, &expected)?))
        })
    };
    report(&programs(0..300).filter_map(check).take(2).collect::<Vec<_>>());
}
