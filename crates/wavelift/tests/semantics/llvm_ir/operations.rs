//! Each instruction and intrinsic at each type, on awkward values, against `lli`.

use std::fmt::Write;

use wavelift_testkit::Tool;

use super::{THREADS, run};
use crate::engine::{Random, one_chip, report};

/// Three operands come first, and then a slot for each result. A slot holds four `i128`.
const SLOT: usize = 64;
const WIDTHS: [u32; 14] = [1, 3, 8, 13, 16, 24, 32, 33, 48, 64, 65, 96, 127, 128];

/// A function of one thread's slots, whose operands `%x`, `%y` and `%z` have one type.
pub(super) struct Function {
    count: usize,
    pub text: String,
    /// What each result is.
    results: Vec<String>,
    names: usize,
}

impl Function {
    pub(super) fn new(element: &str, bits: u32, count: usize) -> Function {
        let mut f = Function { count, text: String::new(), results: Vec::new(), names: 0 };
        for (n, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (wide, at) = (f.of("i128"), f.slot(n));
            let loaded = f.value(&format!("load {wide}, ptr {at}, align 16"));
            let narrow = f.resized(&loaded, 128, bits, "zext");
            let (from, to) = (f.of(&format!("i{bits}")), f.of(element));
            writeln!(f.text, "%{name} = bitcast {from} {narrow} to {to}").unwrap();
        }
        f
    }

    /// The scalar, or the vector of it.
    fn of(&self, element: &str) -> String {
        if self.count == 1 { element.into() } else { format!("<{} x {element}>", self.count) }
    }

    fn constant(&self, element: &str, value: impl std::fmt::Display) -> String {
        if self.count == 1 { value.to_string() } else { format!("splat ({element} {value})") }
    }

    pub(super) fn value(&mut self, instruction: &str) -> String {
        self.names += 1;
        writeln!(self.text, "%v{} = {instruction}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    pub(super) fn slot(&mut self, number: usize) -> String {
        self.value(&format!("getelementptr i8, ptr %slots, i32 {}", number * SLOT))
    }

    fn resized(&mut self, value: &str, from: u32, to: u32, extension: &str) -> String {
        let op = if from == to { "bitcast" } else { ["trunc", extension][usize::from(from < to)] };
        let [from, to] = [from, to].map(|bits| self.of(&format!("i{bits}")));
        self.value(&format!("{op} {from} {value} to {to}"))
    }

    /// Stores integers of so many bits.
    pub(super) fn keep(&mut self, bits: u32, instruction: &str) {
        let result = self.value(instruction);
        let (wide, at) =
            (self.resized(&result, bits, 128, "zext"), self.slot(3 + self.results.len()));
        writeln!(self.text, "store {} {wide}, ptr {at}, align 16", self.of("i128")).unwrap();
        self.results.push(instruction.into());
    }

    fn keep_scalar(&mut self, bits: u32, instruction: &str) {
        let count = std::mem::replace(&mut self.count, 1);
        self.keep(bits, instruction);
        self.count = count;
    }

    /// Stores floats, with one value for every NaN.
    fn keep_float(&mut self, (element, bits): (&str, u32), instruction: &str) {
        let (ty, flags, result) = (self.of(element), self.of("i1"), self.value(instruction));
        let int = self.of(&format!("i{bits}"));
        let is_nan = self.value(&format!("fcmp uno {ty} {result}, {result}"));
        let raw = self.value(&format!("bitcast {ty} {result} to {int}"));
        let ones = self.constant(&format!("i{bits}"), -1);
        self.keep(bits, &format!("select {flags} {is_nan}, {int} {ones}, {int} {raw}"));
        *self.results.last_mut().unwrap() = instruction.into();
    }

    /// How wavelift's results differ from the host's, for operands that `operand` draws.
    pub(super) fn failures(
        &self,
        host: &Host,
        turn: usize,
        operand: impl Fn(&mut Random) -> u128,
    ) -> Vec<String> {
        let (row, mut random) = ((3 + self.results.len()) * SLOT, Random(turn as u64));
        let mut bytes = vec![0; THREADS * row];
        for own in bytes.chunks_mut(row) {
            own[..3 * SLOT].as_chunks_mut().0.fill_with(|| operand(&mut random).to_le_bytes());
        }
        let body = format!("define void @body(ptr %slots) {{\n{}ret void\n}}\n", self.text);
        let expected = on_host(host, &body, &bytes, row);
        let kernel = format!(
            "{body}define amdgpu_kernel void @k(ptr %all) \"amdgpu-flat-work-group-size\"=\"64,64\" {{
               %thread = call i32 @llvm.amdgcn.workitem.id.x()
               %own = getelementptr [{row} x i8], ptr %all, i32 %thread
               call void @body(ptr %own)
               ret void
             }}"
        );
        let mut failures = Vec::new();
        for chip in one_chip(turn) {
            let got = match run(&kernel, "k", chip, &bytes) {
                Ok(got) => got,
                Err(error) => return vec![format!("{}, {}: {error}", chip.name, self.results[0])],
            };
            for (n, instruction) in self.results.iter().enumerate() {
                let numbers = |bytes: &[u8], at: usize| -> Vec<u128> {
                    let words = bytes[at..][..16 * self.count].as_chunks().0.iter();
                    words.map(|&word| u128::from_le_bytes(word)).collect()
                };
                failures.extend((0..bytes.len()).step_by(row).find_map(|start| {
                    let [got, want] =
                        [&got, &expected].map(|it| numbers(it, start + (3 + n) * SLOT));
                    let operands = [0, 1, 2].map(|i| numbers(&bytes, start + i * SLOT));
                    let values = format!("{operands:x?} give {got:x?}, not {want:x?}");
                    (got != want).then(|| format!("{}: {instruction}: {values}", chip.name))
                }));
            }
        }
        failures
    }
}

pub(super) struct Host {
    opt: Tool,
    lli: Tool,
}

impl Host {
    pub(super) fn find() -> Option<Host> {
        Some(Host { opt: Tool::llvm("opt")?, lli: Tool::llvm("lli")? })
    }
}

fn on_host(host: &Host, body: &str, bytes: &[u8], row: usize) -> Vec<u8> {
    let (size, escaped): (_, String) =
        (bytes.len(), bytes.iter().map(|byte| format!("\\{byte:02x}")).collect());
    let program = format!(
        "{body}@all = global [{size} x i8] c\"{escaped}\", align 16
         declare i64 @write(i32, ptr, i64)
         define i32 @main() {{
           br label %again
         again:
           %thread = phi i32 [ 0, %0 ], [ %next, %again ]
           %own = getelementptr [{row} x i8], ptr @all, i32 %thread
           call void @body(ptr %own)
           %next = add i32 %thread, 1
           %is_last = icmp eq i32 %next, {THREADS}
           br i1 %is_last, label %end, label %again
         end:
           call i64 @write(i32 1, ptr @all, i64 {size})
           ret i32 0
         }}"
    );
    // The host's back end crashes on some vectors of odd elements.
    let scalars = host.opt.stdout(["-S", "-passes=scalarizer<load-store>"], program);
    let output = host.lli.output(["-O1"], scalars);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn awkward_integer(bits: u32, random: &mut Random) -> u128 {
    let any = u128::from(random.bits()) << 64 | u128::from(random.bits());
    let (near, place) = (random.below(5) as u128, random.below(bits as usize));
    match random.below(6) {
        0 => near.wrapping_sub(2),
        1 => (1u128 << (bits - 1)).wrapping_add(near).wrapping_sub(2),
        2 => (1u128 << place).wrapping_add(near).wrapping_sub(2),
        3 => any >> (127 - place),
        4 => !(any >> (127 - place)),
        _ => any,
    }
}

fn integer_arithmetic(f: &mut Function, bits: u32) {
    let element = format!("i{bits}");
    let (ty, flags) = (f.of(&element), f.of("i1"));
    let [zero, one, minus_one] = [0, 1, -1].map(|it| f.constant(&element, it));
    for op in ["add", "sub", "mul", "and", "or", "xor"] {
        f.keep(bits, &format!("{op} {ty} %x, %y"));
    }
    for predicate in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
        f.keep(1, &format!("icmp {predicate} {ty} %x, %y"));
    }
    for to in WIDTHS {
        for extension in ["zext", "sext"].into_iter().take(1 + usize::from(to > bits)) {
            let resized = f.resized("%x", bits, to, extension);
            f.keep(to, &format!("freeze {} {resized} ; {extension}", f.of(&format!("i{to}"))));
        }
    }
    for (float, op) in FLOATS.into_iter().flat_map(|it| [(it, "sitofp"), (it, "uitofp")]) {
        f.keep_float(float, &format!("{op} {ty} %x to {}", f.of(float.0)));
    }
    if bits == 1 {
        return;
    }
    let count = f.value(&format!("urem {ty} %y, {}", f.constant(&element, bits)));
    for count in [count, one.clone(), f.constant(&element, bits - 1)] {
        for op in ["shl", "lshr", "ashr"] {
            f.keep(bits, &format!("{op} {ty} %x, {count}"));
        }
        for name in ["sshl.sat", "ushl.sat"] {
            f.keep(bits, &format!("call {ty} @llvm.{name}({ty} %x, {ty} {count})"));
        }
    }
    let mut divisor = "%y".to_owned();
    for forbidden in [zero, minus_one] {
        let is_forbidden = f.value(&format!("icmp eq {ty} %y, {forbidden}"));
        divisor = f.value(&format!("select {flags} {is_forbidden}, {ty} {one}, {ty} {divisor}"));
    }
    for divisor in [divisor, f.constant(&element, 3), f.constant(&element, -4)] {
        for op in ["udiv", "urem", "sdiv", "srem"] {
            f.keep(bits, &format!("{op} {ty} %x, {divisor}"));
        }
    }
}

fn integer_intrinsics(f: &mut Function, bits: u32) {
    let (ty, flags) = (f.of(&format!("i{bits}")), f.of("i1"));
    let (x, both) = (format!("{ty} %x"), format!("{ty} %x, {ty} %y"));
    let mut call = |names: &str, arguments: &str| {
        for name in names.split(' ') {
            f.keep(bits, &format!("call {ty} @llvm.{name}({arguments})"));
        }
    };
    call("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat", &both);
    call(if bits.is_multiple_of(16) { "ctpop bitreverse bswap" } else { "ctpop bitreverse" }, &x);
    call("abs ctlz cttz", &format!("{x}, i1 false"));
    call("fshl fshr", &format!("{both}, {ty} %z"));
    for name in ["scmp", "ucmp"] {
        f.keep(8, &format!("call {} @llvm.{name}({both})", f.of("i8")));
    }
    for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
        let pair = format!("{{ {ty}, {flags} }}");
        let made = f.value(&format!("call {pair} @llvm.{name}.with.overflow({both})"));
        f.keep(bits, &format!("extractvalue {pair} {made}, 0 ; {name}"));
        f.keep(1, &format!("extractvalue {pair} {made}, 1 ; {name}"));
    }
}

fn vector_operations(f: &mut Function, bits: u32) {
    let (element, count) = (format!("i{bits}"), f.count);
    let (ty, indices) = (f.of(&element), f.of("i32"));
    for name in ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] {
        f.keep_scalar(bits, &format!("call {element} @llvm.vector.reduce.{name}({ty} %x)"));
    }
    let any = f.value("load i32, ptr %slots");
    let index = f.value(&format!("urem i32 {any}, {count}"));
    let picked = format!("extractelement {ty} %y, i32 {index}");
    f.keep_scalar(bits, &picked);
    let picked = f.value(&picked);
    f.keep(bits, &format!("insertelement {ty} %z, {element} {picked}, i32 {index}"));
    let places: Vec<_> = (0..count).map(|n| format!("i32 {}", (3 * n + 1) % (2 * count))).collect();
    f.keep(bits, &format!("shufflevector {ty} %x, {ty} %y, {indices} <{}>", places.join(", ")));
    f.keep(bits, &format!("call {ty} @llvm.vector.reverse({ty} %x)"));
    let whole = bits * count as u32;
    if whole <= 128 {
        f.keep_scalar(whole, &format!("bitcast {ty} %x to i{whole}"));
        let loaded = f.value("load i128, ptr %slots");
        let op = if whole == 128 { "bitcast" } else { "trunc" };
        let narrow = f.value(&format!("{op} i128 {loaded} to i{whole}"));
        f.keep(bits, &format!("bitcast i{whole} {narrow} to {ty}"));
    }
}

/// They use the slots of the operands, so they come last.
fn masked_accesses(f: &mut Function, bits: u32) {
    let (ty, flags, size) = (f.of(&format!("i{bits}")), f.of("i1"), bits / 8);
    let mask = format!("{flags} {}", f.value(&format!("icmp slt {ty} %y, %z")));
    let places: Vec<_> = (0..f.count).map(|n| format!("i32 {}", (n * 3 + 2) % 4)).collect();
    let offsets = format!("{} <{}>", f.of("i32"), places.join(", "));
    let pointers = f.value(&format!("getelementptr i{bits}, ptr %slots, {offsets}"));
    let (one, each) =
        (format!("ptr align {size} %slots"), format!("{} align {size} {pointers}", f.of("ptr")));
    for (load, store, at) in [
        ("load", "store", &one),
        ("gather", "scatter", &each),
        ("expandload", "compressstore", &one),
    ] {
        f.keep(bits, &format!("call {ty} @llvm.masked.{load}({at}, {mask}, {ty} %z)"));
        writeln!(f.text, "call void @llvm.masked.{store}({ty} %y, {at}, {mask})").unwrap();
        f.keep(bits, &format!("load {ty}, ptr %slots, align 16 ; {store}"));
    }
}

fn atomics(f: &mut Function, bits: u32) {
    let names =
        "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
    let at = f.value(&format!("getelementptr i{bits}, ptr %slots, i32 1"));
    let updates =
        names.split(' ').map(|name| format!("atomicrmw {name} ptr {at}, i{bits} %y seq_cst"));
    for update in updates {
        writeln!(f.text, "store atomic i{bits} %x, ptr {at} release, align {}", bits / 8).unwrap();
        f.keep(bits, &update);
        f.keep(128, &format!("load i128, ptr %slots ; {update}"));
    }
    for expected in ["%x", "%y"] {
        writeln!(f.text, "store i{bits} %x, ptr {at}").unwrap();
        let pair =
            f.value(&format!("cmpxchg ptr {at}, i{bits} {expected}, i{bits} %z acq_rel monotonic"));
        f.keep(1, &format!("extractvalue {{ i{bits}, i1 }} {pair}, 1"));
        f.keep(bits, &format!("load atomic i{bits}, ptr {at} acquire, align {}", bits / 8));
    }
}

fn integers(count_of: impl Fn(usize) -> usize) {
    let Some(host) = Host::find() else { return };
    let mut failures = Vec::new();
    for (turn, bits) in WIDTHS.into_iter().enumerate() {
        let mut f = Function::new(&format!("i{bits}"), bits, count_of(turn));
        integer_arithmetic(&mut f, bits);
        integer_intrinsics(&mut f, bits);
        if f.count > 1 {
            vector_operations(&mut f, bits);
        }
        match (bits, f.count) {
            (8 | 16 | 32 | 64, 1) => atomics(&mut f, bits),
            (8 | 16 | 32 | 64, _) => masked_accesses(&mut f, bits),
            _ => {}
        }
        failures.extend(f.failures(&host, turn + f.count, |random| awkward_integer(bits, random)));
    }
    report(&failures);
}

#[test]
fn integers_of_any_width() {
    integers(|_| 1);
}

#[test]
fn vectors_of_integers() {
    integers(|turn| [4, 3, 4, 2, 3][turn % 5]);
}

/// The host's runtime need not have the conversions of `bfloat`, which the tests of MLIR cover.
const FLOATS: [(&str, u32); 3] = [("half", 16), ("float", 32), ("double", 64)];

/// Never a signalling NaN, whose treatment may differ.
fn awkward_float(bits: u32, random: &mut Random) -> u128 {
    let fraction_bits = [10, 23, 52][bits.ilog2() as usize - 4];
    let top = (1 << (bits - 1 - fraction_bits)) - 1;
    let exponent = match random.below(8) {
        0 => 0,
        1 => top,
        2 => random.below(top),
        3 => {
            (top / 2 + random.pick(&[7, 8, 15, 16, 31, 32, 63, 64, 127]) - random.below(2)).min(top)
        }
        _ => top / 2 + random.below(8) - 2,
    };
    let dropped = random.pick(&[0, 0, fraction_bits - 1, fraction_bits - 3, fraction_bits]);
    let mut fraction = random.bits() >> (64 - fraction_bits) >> dropped << dropped;
    if exponent == top && fraction != 0 {
        fraction |= 1 << (fraction_bits - 1);
    }
    ((random.bits() & 1) << (bits - 1) | (exponent as u64) << fraction_bits | fraction).into()
}

fn float_operations(f: &mut Function, float @ (element, bits): (&str, u32)) {
    let (ty, flags) = (f.of(element), f.of("i1"));
    let (x, both) = (format!("{ty} %x"), format!("{ty} %x, {ty} %y"));
    for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        f.keep_float(float, &format!("{op} {x}, %y"));
    }
    for predicate in "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split(' ')
    {
        f.keep(1, &format!("fcmp {predicate} {x}, %y"));
    }
    let exponent = f.value(&format!("call {} @llvm.fptosi.sat({ty} %y)", f.of("i32")));
    let mut call = |names: &str, arguments: &str| {
        for name in names.split(' ') {
            f.keep_float(float, &format!("call {ty} @llvm.{name}({arguments})"));
        }
    };
    call("fabs floor ceil trunc rint nearbyint round roundeven sqrt canonicalize", &x);
    call("minimum maximum minimumnum maximumnum copysign", &both);
    // The host rounds these twice for `half`.
    if bits > 16 {
        call("fma", &format!("{both}, {ty} %z"));
        call("ldexp", &format!("{x}, {} {exponent}", ty.replace(element, "i32")));
    }
    for name in ["minnum", "maxnum"] {
        let chosen = f.value(&format!("call {ty} @llvm.{name}({both})"));
        f.keep_float(float, &format!("fadd {ty} {chosen}, zeroinitializer ; {name}"));
    }
    for classes in (0..10).map(|bit| 1 << bit).chain([3, 0x204, 0x1f8, 0x3fc, 0x60, 0x155]) {
        f.keep(1, &format!("call {flags} @llvm.is.fpclass({x}, i32 {classes})"));
    }
    for other in FLOATS.into_iter().filter(|other| other.1 != bits) {
        let op = if other.1 < bits { "fptrunc" } else { "fpext" };
        f.keep_float(other, &format!("{op} {x} to {}", f.of(other.0)));
    }
    // The host does not turn a NaN of `half` into 0.
    let is_left_out =
        f.value(&format!("fcmp {} {x}, %x", if bits == 16 { "uno" } else { "false" }));
    let number = f.value(&format!("select {flags} {is_left_out}, {ty} zeroinitializer, {x}"));
    for (to, name) in WIDTHS.into_iter().flat_map(|to| [(to, "fptosi"), (to, "fptoui")]) {
        f.keep(to, &format!("call {} @llvm.{name}.sat({ty} {number})", f.of(&format!("i{to}"))));
    }
    for name in ["fadd", "fmul"].into_iter().filter(|_| f.count > 1).collect::<Vec<_>>() {
        let total = format!("call {element} @llvm.vector.reduce.{name}({element} 1.0, {x})");
        let count = std::mem::replace(&mut f.count, 1);
        f.keep_float(float, &total);
        f.count = count;
    }
}

#[test]
fn floats_and_vectors_of_them() {
    let Some(host) = Host::find() else { return };
    let mut failures = Vec::new();
    for (turn, count) in [1, 2, 3].into_iter().enumerate() {
        for (n, float @ (element, bits)) in FLOATS.into_iter().enumerate() {
            let mut f = Function::new(element, bits, count);
            float_operations(&mut f, float);
            failures.extend(f.failures(&host, 4 * turn + n, |random| awkward_float(bits, random)));
        }
    }
    report(&failures);
}
