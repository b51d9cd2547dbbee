//! Reads `expressions.txt`, and gives each expression its inputs.

use wavelift_testkit::Random;

/// How many sets of inputs each expression gets.
pub const INPUTS: usize = 192;

/// An LLVM type of up to 64 bits.
#[derive(Clone, Debug)]
pub struct Type {
    pub name: String,
    pub lanes: u32,
    pub lane_bits: u32,
    /// For a float, the stored bits of its significand.
    pub mantissa: Option<u32>,
}

impl Type {
    fn parse(word: &str) -> Type {
        let (lanes, element) = match word.strip_prefix('<') {
            Some(vector) => (vector[..1].parse().unwrap(), &vector[2..vector.len() - 1]),
            None => (1, word),
        };
        let (element, lane_bits, mantissa) = match element {
            "f16" | "half" => ("half", 16, Some(10)),
            "bfloat" => ("bfloat", 16, Some(7)),
            "f32" | "float" => ("float", 32, Some(23)),
            "f64" => ("double", 64, Some(52)),
            integer => (integer, integer[1..].parse().unwrap(), None),
        };
        let name = if lanes == 1 { element.into() } else { format!("<{lanes} x {element}>") };
        Type { name, lanes, lane_bits, mantissa }
    }

    pub fn bits(&self) -> u32 {
        self.lanes * self.lane_bits
    }

    fn lane_mask(&self) -> u64 {
        u64::MAX >> (64 - self.lane_bits)
    }

    fn is_nan(&self, bits: u64) -> bool {
        let magnitude = self.lane_mask() >> 1;
        self.mantissa.is_some_and(|m| bits & magnitude > magnitude >> m << m)
    }

    /// Whether the bits are the same, but for the payloads of NaNs.
    pub fn matches(&self, got: u64, want: u64) -> bool {
        (0..self.lanes).all(|lane| {
            let [got, want] = [got, want].map(|x| x >> (lane * self.lane_bits) & self.lane_mask());
            got == want || self.is_nan(got) && self.is_nan(want)
        })
    }

    /// An awkward value, a small one or any at all. NaNs are quiet.
    fn pick(&self, random: &mut Random) -> u64 {
        let (all, sign) = (self.lane_mask(), 1 << (self.lane_bits - 1));
        let mut lane = || {
            let (choice, noise) = (random.bits() as usize, random.bits());
            let Some(m) = self.mantissa else {
                let choices = [
                    0,
                    1,
                    all,
                    sign,
                    sign - 1,
                    noise & 15,
                    noise & 63,
                    noise,
                    noise,
                    noise >> (noise & 63),
                ];
                return choices[choice % choices.len()] & all;
            };
            let (infinity, one, fraction) =
                (all >> 1 >> m << m, all >> 2 >> m << m, noise >> (64 - m));
            let near = |base: u64| base + ((noise >> 4 & 7) << m) + fraction;
            let choices = [
                [0, 1, one, infinity, infinity - 1, infinity + 1, 1 << m, one + (3 << (m - 1))]
                    [noise as usize >> 8 & 7],
                near(0),
                near(one - (2 << m)),
                near(one + (6 << m)),
                near(infinity - (8 << m)),
                noise,
            ];
            let bits = (choices[choice % choices.len()] | noise << (self.lane_bits - 1)) & all;
            bits | u64::from(self.is_nan(bits)) << (m - 1)
        };
        (0..self.lanes).map(|i| lane() << (i * self.lane_bits)).sum()
    }
}

/// One line of the file, at one type.
pub struct Expression {
    pub operand: Type,
    pub result: Type,
    /// One instruction on each line.
    pub body: String,
    pub inputs: Vec<[u64; 3]>,
}

pub fn expressions() -> Vec<Expression> {
    let mut random = Random::new(1);
    let mut expressions = Vec::new();
    for line in include_str!("expressions.txt").lines().filter(|line| !line.starts_with('#')) {
        let Some((head, body)) = line.split_once(": ") else { continue };
        let (types, result) = head.split_once(" -> ").map_or((head, None), |(t, r)| (t, Some(r)));
        let types = types.split(' ').flat_map(|word| match word {
            "int" => vec!["i16", "i32", "i64", "<2xi16>"],
            "float" => vec!["f16", "f32", "f64"],
            "pairs" => vec!["<2xhalf>", "<2xfloat>"],
            word => vec![word],
        });
        for operand in types.map(Type::parse) {
            expressions.push(Expression {
                body: instantiate(body, &operand),
                result: result.map_or(operand.clone(), Type::parse),
                inputs: (0..INPUTS).map(|_| [(); 3].map(|()| operand.pick(&mut random))).collect(),
                operand,
            });
        }
    }
    expressions
}

fn instantiate(body: &str, ty: &Type) -> String {
    let mut body =
        body.replace("xi32>", " x i32>").replace("xhalf>", " x half>").replace("; ", "\n");
    if let Some((before, rest)) = body.split_once("K(") {
        let (number, after) = rest.split_once(')').unwrap();
        body = match ty.name.split_once(" x ") {
            Some((_, element)) => {
                format!("{before}splat ({} {number}){after}", element.trim_end_matches('>'))
            }
            None => format!("{before}{number}{after}"),
        };
    }
    body.replace('T', &ty.name)
}
