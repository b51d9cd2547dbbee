//! Writes C with defined behaviour that is rich in what MLIR's programs lack: generic pointers that
//! lead to any memory, type punning, structs by value, bit fields, copies, `goto` and wide integers.

use crate::engine::Random;

/// The bytes of global memory that a thread has: two regions, and a hash of its variables.
pub const ROW: usize = 2 * REGION + 16;
/// The bytes that a pointer of the program leads to.
const REGION: usize = 64;

const PRELUDE: &str = "
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
typedef signed char s8; typedef short s16; typedef int s32; typedef long s64;
typedef unsigned __int128 u128; typedef unsigned _BitInt(24) u24; typedef _BitInt(77) s77;
typedef u8 bytes4 __attribute__((ext_vector_type(4)));
typedef u16 halves4 __attribute__((ext_vector_type(4)));
typedef u32 words4 __attribute__((ext_vector_type(4)));
typedef struct { u8 a; u32 b; u16 c[3]; u64 d; u32 e : 5; s32 f : 11; u8 *at; u32 g[14]; } Large;
typedef struct { u32 a; u16 b; } Small;
static const u16 table[16] = {3, 141, 59, 26, 535, 8979, 32, 384, 626, 43, 38327, 9, 50, 288, 4, 1971};
";

const SCALARS: [(&str, &str); 10] = [
    ("u8", "a"),
    ("s8", "b"),
    ("u16", "c"),
    ("s16", "d"),
    ("u32", "e"),
    ("s32", "f"),
    ("u64", "g"),
    ("u128", "h"),
    ("u24", "m"),
    ("s77", "n"),
];
const FIELDS: [&str; 8] = ["s.a", "s.b", "s.c[1]", "s.d", "s.e", "s.f", "t.a", "t.b"];
const VECTORS: [(&str, &str); 3] = [("bytes4", "v"), ("halves4", "w"), ("words4", "z")];

struct Generator {
    random: Random,
    /// The counters of the loops around, which are small.
    counters: Vec<String>,
    /// How many functions come before this one.
    callable: usize,
    labels: usize,
}

impl Generator {
    /// An index below `end`.
    fn index(&mut self, end: usize) -> String {
        match self.random.below(4) {
            0 | 1 if !self.counters.is_empty() => {
                format!("(u32){} % {end}", self.random.pick(&self.counters))
            }
            0..=2 => self.random.below(end).to_string(),
            _ => format!("(u32){} % {end}", self.number(1)),
        }
    }

    fn pointer(&mut self) -> &'static str {
        self.random.pick(&["p", "p", "q", "s.at", "global", "(global + 64)", "shared", "own"])
    }

    /// An aligned place in a region, as a `ty` of so many bytes.
    fn cell(&mut self, ty: &str, size: usize) -> String {
        format!("(({ty} *){})[{}]", self.pointer(), self.index(REGION / size))
    }

    fn place(&mut self) -> String {
        match self.random.below(10) {
            0..=3 => self.random.pick(&SCALARS).1.into(),
            4 => self.random.pick(&FIELDS).into(),
            5 => format!("array[{}]", self.index(6)),
            6 => format!("{}[{}]", self.random.pick(&VECTORS).1, self.index(4)),
            7 if self.random.one_in(2) => format!("s.g[{}]", self.index(14)),
            _ => {
                let cells = [
                    ("u8", 1),
                    ("s8", 1),
                    ("u16", 2),
                    ("s16", 2),
                    ("u32", 4),
                    ("u64", 8),
                    ("volatile u32", 4),
                ];
                let (ty, size) = self.random.pick(&cells);
                self.cell(ty, size)
            }
        }
    }

    fn number(&mut self, depth: usize) -> String {
        if depth == 0 {
            return match self.random.below(6) {
                0 => format!("{}ul", self.random.bits() >> self.random.below(64)),
                1 if !self.counters.is_empty() => self.random.pick(&self.counters),
                _ => self.random.pick(&SCALARS).1.into(),
            };
        }
        let (ty, bits) = self.random.pick(&[("u32", 32), ("u32", 32), ("u64", 64), ("u128", 128)]);
        let [x, y] = [(); 2].map(|()| format!("({ty}){}", self.number(depth - 1)));
        let text = match self.random.below(16) {
            0..=4 => format!("{x} {} {y}", self.random.pick(&["+", "-", "*", "&", "|", "^"])),
            5 => format!("{x} {} ({y} % {bits})", self.random.pick(&["<<", ">>"])),
            6 if bits < 128 => format!("{x} {} ({y} | 1)", self.random.pick(&["/", "%"])),
            6 | 7 => format!(
                "(s64){x} {} {}",
                self.random.pick(&["/", "%", ">>"]),
                1 + self.random.below(40)
            ),
            8 => format!("{} ? {x} : {y}", self.condition()),
            9 => format!("table[{}]", self.index(16)),
            10 => format!(
                "__builtin_{}({x})",
                self.random.pick(&["popcountl", "bswap32", "bswap64", "bitreverse32"])
            ),
            11 => format!(
                "__builtin_elementwise_{}({x}, {y})",
                self.random.pick(&["add_sat", "sub_sat", "min", "max"])
            ),
            _ => self.place(),
        };
        format!("({text})")
    }

    fn condition(&mut self) -> String {
        let ty = self.random.pick(&["u8", "s8", "s16", "u32", "s32", "s64"]);
        let [x, y] = [(); 2].map(|()| format!("({ty}){}", self.number(0)));
        match self.random.below(8) {
            0 => format!(
                "({} {} {})",
                self.condition(),
                self.random.pick(&["&&", "||"]),
                self.condition()
            ),
            1 => format!("(p == {})", self.pointer()),
            2 => format!("({x} & 1)"),
            _ => format!("({x} {} {y})", self.random.pick(&["<", "<=", ">", "!="])),
        }
    }

    fn simple_statement(&mut self) -> String {
        let (pointer, other, number) = (self.pointer(), self.pointer(), self.number(2));
        match self.random.below(20) {
            0 => format!(
                "{} = {} ? {pointer} : {other};",
                self.random.pick(&["p", "q", "s.at"]),
                self.condition()
            ),
            1 => format!(
                "__builtin_memmove({pointer} + {}, {other} + {}, {});",
                self.index(20),
                self.index(20),
                self.index(44)
            ),
            2 => format!(
                "__builtin_memset({pointer} + {}, {number}, {});",
                self.index(20),
                self.index(44)
            ),
            3 => format!(
                "__builtin_memcpy(&g, {pointer} + {}, {});",
                self.index(56),
                1 + self.random.below(8)
            ),
            4 => format!(
                "__builtin_memcpy({pointer} + {}, array, {});",
                self.index(40),
                self.index(25)
            ),
            5 | 6 => {
                let kind = self.random.below(3);
                let ((ty, name), op) = (VECTORS[kind], self.random.pick(&["+", "*", "^", "-"]));
                let (cell, source) = (self.cell(ty, 4 << kind), self.random.pick(&VECTORS).1);
                match self.random.below(3) {
                    0 => format!("{cell} = {name}.yzxw;"),
                    1 => format!("{name} {op}= {cell};"),
                    _ => format!("{name} {op}= __builtin_convertvector({source}.wwyx, {ty});"),
                }
            }
            7 => {
                let (ty, size) = self.random.pick(&[("u8", 1), ("s16", 2), ("u32", 4), ("u64", 8)]);
                let op = self.random.pick(&["add", "sub", "and", "xor", "max", "min"]);
                format!(
                    "g += __atomic_fetch_{op}(&{}, {number}, __ATOMIC_RELAXED);",
                    self.cell(ty, size)
                )
            }
            8 => format!("r = r * 0.375f + (s16){number}; e ^= (s32)r;"),
            9 => format!("f = __builtin_mul_overflow((s32){number}, (s32)e, &d);"),
            10 | 11 if self.callable > 0 => {
                let (callee, result) =
                    (self.random.below(self.callable), self.random.pick(&["s", "spare"]));
                format!(
                    "{result} = f{callee}(s, t, {number}, {pointer}, {other}, global); s.at = {other}; g ^= spare.d;"
                )
            }
            _ => format!("{} = {number};", self.place()),
        }
    }

    fn counted_loop(&mut self, depth: usize) -> String {
        let (i, end) = (format!("i{}", self.counters.len()), self.index(7));
        let (ty, step) =
            (self.random.pick(&["s32", "u32", "s64", "u64", "u8"]), 1 + self.random.below(3));
        self.counters.push(i.clone());
        let mut body = self.block(depth - 1);
        if self.random.one_in(2) {
            let leave = self.random.pick(&["break", "continue", "goto end"]);
            body += &format!("if {} {leave};\n{}", self.condition(), self.simple_statement());
        }
        self.counters.pop();
        let start = format!("for ({ty} last{i} = {end}, {i} =");
        match self.random.below(4) {
            0 => format!("{start} last{i}; {i} > 0; {i}--) {{\n{body}}}"),
            1 => format!("{start} 0; {i} != last{i}; {i}++) {{\n{body}}}"),
            2 => format!("{start} 1; {i} <= last{i}; {i} *= 2) {{\n{body}}}"),
            _ => format!("{start} 0; {i} < last{i}; {i} += {step}) {{\n{body}}}"),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.random.below(if depth == 0 { 1 } else { 12 }) {
            1 => format!("if {} {{\n{}}}", self.condition(), self.block(depth - 1)),
            2 => format!(
                "if {} {{\n{}}} else {{\n{}}}",
                self.condition(),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            3 | 4 => self.counted_loop(depth),
            5 => {
                let (tested, count) = (self.number(1), self.random.pick(&[2, 4, 11]));
                let case = |n: usize| {
                    let end = self.random.pick(&["break;", "break;", ""]);
                    format!("case {}: {} {end}\n", n * 3 % 16, self.simple_statement())
                };
                format!(
                    "switch ((u32){tested} % 16) {{\n{}default: e++; }}",
                    String::from_iter((0..count).map(case))
                )
            }
            6 => {
                // A loop with two entries.
                self.labels += 1;
                let (n, first, second) = (self.labels, self.block(depth - 1), self.block(0));
                let [enters, repeats] = [(); 2].map(|()| self.condition());
                format!(
                    "if {enters} goto b{n};\na{n}:;\n{first}b{n}:;\n{second}if ({repeats} && fuel-- > 0) goto a{n};"
                )
            }
            _ => self.simple_statement(),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        (0..1 + self.random.below(3)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn function(&mut self, depth: usize) -> String {
        let declared = |(n, (ty, name))| {
            format!("{ty} {name} = (u128)seed * {}ul >> 3; ", 0x9e37_79b9_7f4a_7c15_u64 >> n)
        };
        let variables: String = SCALARS.into_iter().enumerate().map(declared).collect();
        let statements: String = (0..depth + 1).map(|_| self.block(depth)).collect();
        let names =
            SCALARS.iter().map(|it| it.1).chain(FIELDS).chain(["(h >> 64)", "(s64)(n >> 30)"]);
        let hashed: String = names.map(|name| format!("sum = sum * 31 + {name}; ")).collect();
        let own_hash = match self.random.one_in(2) {
            true => "for (int i = 0; i < 8; i++) sum = sum * 31 + ((u64 *)own)[i];",
            false => "",
        };
        format!(
            "static Large f{}(Large s, Small t, u64 seed, u8 *p, u8 *shared, u8 *global) {{
{variables}
u8 own[64] __attribute__((aligned(16))) = {{1, 2, 3}}, *q = own;
u32 array[6] = {{e, 5, f}}; bytes4 v = a; halves4 w = c; words4 z = e; float r = 0; int fuel = 3; Large spare = {{}};
{statements}end:;
u64 sum = 0; {hashed}{own_hash}
for (int i = 0; i < 4; i++) sum = sum * 31 + v[i] + 3 * w[i] + 5 * z[i] + array[i + 2] + s.g[3 * i];
s.d = sum; s.b ^= sum >> 32;
return s;
}}
",
            self.callable
        )
    }
}

/// A kernel `k` and a `main`, which both give each of so many threads its [`ROW`].
pub fn program(number: u64, threads: usize) -> String {
    let mut generator =
        Generator { random: Random(number), counters: Vec::new(), callable: 0, labels: 0 };
    let (mut functions, last) = (String::new(), generator.random.below(3));
    for n in 0..=last {
        generator.callable = n;
        functions += &generator.function(if n == last { 2 } else { 1 });
    }
    let definitions = format!(
        "{functions}
static void body(u8 *global, u8 *shared) {{
  u64 *words = (u64 *)global;
  __builtin_memcpy(shared, global + 32, 64);
  Large s = {{words[1], words[2], {{1, 2, 3}}, words[3], 4, -5, shared}};
  words[16] = f{last}(s, (Small){{words[4], 7}}, words[17], global, shared, global).d;
  for (int i = 0; i < 8; i++) words[17] = words[17] * 31 + ((u64 *)shared)[i];
}}"
    );
    around(&definitions, threads)
}

/// The same, for definitions that end with a function `body`.
pub fn around(definitions: &str, threads: usize) -> String {
    format!(
        "{PRELUDE}{definitions}
#ifdef __AMDGCN__
static __attribute__((address_space(3), loader_uninitialized, aligned(16))) u8 lds[{threads}][64];
__attribute__((amdgpu_kernel, amdgpu_flat_work_group_size(1, {threads}))) void k(u8 *all) {{
  u32 thread = __builtin_amdgcn_workitem_id_x();
  body(all + thread * {ROW}, (u8 *)lds[thread]);
}}
#else
#include <stdio.h>
static __attribute__((aligned(16))) u8 all[{threads}][{ROW}], shared[64];
int main(void) {{
  fread(all, sizeof all, 1, stdin);
  for (int thread = 0; thread < {threads}; thread++) body(all[thread], shared);
  fwrite(all, sizeof all, 1, stdout);
}}
#endif
"
    )
}
