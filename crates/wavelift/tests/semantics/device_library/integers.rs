//! The functions on bits and fields, against their definitions in wide integers.

use wavelift_runtime::Element::{F16, F32};

use super::{Call, Checks, bits, number};
use crate::engine::Random;

/// Arguments that are often at the ends of a range, or of a field's.
fn points() -> Vec<[u128; 4]> {
    let mut random = Random(6);
    let mut argument = || {
        let (any, edge) = (random.bits(), 1u64 << random.pick(&[0, 5, 7, 15, 23, 31, 32, 63]));
        let fields = random.pick(&[0x8000_8000, 0x7fff_7fff, 0x8888_8888, 0x00ff_0080]);
        u128::from(random.pick(&[
            any,
            any,
            any % 40,
            edge,
            edge - 1,
            !edge,
            edge.wrapping_neg(),
            fields,
        ]))
    };
    (0..512).map(|_| [argument(), argument(), argument(), argument() & 1]).collect()
}

/// Field `i` of those of this width.
fn field(whole: i128, width: u32, i: u32, is_signed: bool) -> i128 {
    let at_top = whole << (128 - width * (i + 1));
    if is_signed { at_top >> (128 - width) } else { (at_top as u128 >> (128 - width)) as i128 }
}

fn distances(x: i128, y: i128, width: u32, is_masked: bool) -> i128 {
    let fields = (0..32 / width).map(|i| [x, y].map(|word| field(word, width, i, false)));
    fields.filter(|&[_, y]| !is_masked || y != 0).map(|[x, y]| (x - y).abs()).sum()
}

/// An integer type, by its suffix.
#[derive(Clone, Copy)]
struct Integer {
    width: u32,
    is_signed: bool,
}

impl Integer {
    fn named(suffix: &str) -> Integer {
        Integer { width: suffix[1..].parse().unwrap(), is_signed: suffix.starts_with('i') }
    }

    fn wrapped(self, x: i128) -> i128 {
        field(x, self.width, 0, self.is_signed)
    }

    fn saturated(self, x: i128) -> i128 {
        let least = if self.is_signed { -1 << (self.width - 1) } else { 0 };
        x.clamp(least, least + (1 << self.width) - 1)
    }

    fn narrowed(self, x: i128, width: u32) -> i128 {
        if width == 0 { 0 } else { field(x, width, 0, self.is_signed) }
    }
}

#[test]
fn functions_of_one_type() {
    let (all, words) = ("i32 u32 i64 u64", "i32 u32");
    let functions: [(&str, &str, usize, fn(Integer, [i128; 3]) -> i128); 20] = [
        ("clz", "u8 u16 u32 u64", 1, |ty, [x, ..]| (x.leading_zeros() - (128 - ty.width)).into()),
        ("ctz", "u8 u16 u32 u64", 1, |ty, [x, ..]| x.trailing_zeros().min(ty.width).into()),
        ("popcount", "u32 u64", 1, |_, [x, ..]| x.count_ones().into()),
        ("mul_hi", all, 2, |ty, [x, y, _]| x.wrapping_mul(y) >> ty.width),
        ("mul24", words, 2, |ty, [x, y, _]| ty.narrowed(x, 24) * ty.narrowed(y, 24)),
        ("add_sat", all, 2, |ty, [x, y, _]| ty.saturated(x + y)),
        ("sub_sat", all, 2, |ty, [x, y, _]| ty.saturated(x - y)),
        ("min3", words, 3, |_, [x, y, z]| x.min(y).min(z)),
        ("max3", words, 3, |_, [x, y, z]| x.max(y).max(z)),
        ("median3", words, 3, |_, [x, y, z]| z.clamp(x.min(y), x.max(y))),
        ("bfe", words, 3, |ty, [x, start, width]| {
            ty.narrowed(x >> (start & 31), width as u32 & 31)
        }),
        ("bfm", "u32", 2, |_, [width, start, _]| ((1 << (width & 31)) - 1) << (start & 31)),
        ("bitalign", "u32", 3, |_, [x, y, count]| (x << 32 | y) >> (count & 31)),
        ("bytealign", "u32", 3, |_, [x, y, count]| (x << 32 | y) >> (8 * (count & 3))),
        ("lerp", "u32", 3, |_, words| {
            let bytes = (0..4).map(|i| (8 * i, words.map(|word| field(word, 8, i, false))));
            bytes.map(|(place, [x, y, z])| ((x + y + z % 2) / 2) << place).sum()
        }),
        ("sad", "u32", 3, |_, [x, y, z]| distances(x, y, 8, false) + z),
        ("msad", "u32", 3, |_, [x, y, z]| distances(x, y, 8, true) + z),
        ("sadhi", "u32", 3, |_, [x, y, z]| (distances(x, y, 8, false) << 16) + z),
        ("sadw", "u32", 3, |_, [x, y, z]| distances(x, y, 16, false) + z),
        ("sadd", "u32", 3, |_, [x, y, z]| (x - y).abs() + z),
    ];
    let mut checks = Checks::default();
    for (name, suffixes, count, exact) in functions {
        for suffix in suffixes.split(' ') {
            let (ty, written) = (Integer::named(suffix), suffix.replace('u', "i"));
            let call = Call::new(
                &format!("__ockl_{name}_{suffix}"),
                &written,
                &[written.as_str(); 3][..count],
            );
            checks.each(&call, &points(), |[x, y, z, _], [got, _]| {
                ty.wrapped(got as i128)
                    == ty.wrapped(exact(ty, [x, y, z].map(|it| ty.wrapped(it as i128))))
            });
        }
    }
    for (name, is_masked) in [("__ockl_qsad_u64", false), ("__ockl_mqsad_u64", true)] {
        checks.each(
            &Call::new(name, "i64", &["i64", "i32", "i64"]),
            &points(),
            |arguments, [got, _]| {
                let [x, y, z, _] = arguments.map(|it| it as i128);
                (0..4).all(|i| {
                    (distances(x >> (8 * i), y, 8, is_masked) + (z >> (16 * i))) as u16
                        == (got >> (16 * i)) as u16
                })
            },
        );
    }
    checks.finish();
}

#[test]
fn dot_products() {
    let mut checks = Checks::default();
    for (count, factor) in [(2, "<2 x i16>"), (4, "<4 x i8>"), (8, "i32")] {
        for (prefix, ty) in [("s", Integer::named("i32")), ("u", Integer::named("u32"))] {
            let call = Call::new(
                &format!("__ockl_{prefix}dot{count}"),
                "i32",
                &[factor, factor, "i32", "i1"],
            );
            checks.each(&call, &points(), |[x, y, z, saturates], [got, _]| {
                let product = |i| {
                    [x, y]
                        .map(|word| field(word as i128, 32 / count, i, ty.is_signed))
                        .iter()
                        .product::<i128>()
                };
                let sum = (0..count).map(product).sum::<i128>() + ty.wrapped(z as i128);
                ty.wrapped(got as i128)
                    == if saturates == 1 { ty.saturated(sum) } else { ty.wrapped(sum) }
            });
        }
    }
    let [x, y] =
        [[1.5, -2.0], [4.0, 0.25]].map(|[low, high]| bits(F16, low) | bits(F16, high) << 16);
    let call = Call::new("__ockl_fdot2", "float", &["<2 x half>", "<2 x half>", "float", "i1"]);
    let points = [0, 1].map(|clamps| [x, y, bits(F32, 10.0), clamps]);
    checks.each(&call, &points, |[.., clamps], [got, _]| {
        number(F32, got) == [15.5, 1.0][clamps as usize]
    });
    checks.finish();
}

#[test]
fn functions_of_floats() {
    let mut checks = Checks::default();
    for (element, ty) in [(F16, "half"), (F32, "float")] {
        let orders = [[-1.0, 2.0, 3.0], [3.0, -1.0, 2.0], [2.0, 3.0, -1.0]];
        let points = orders.map(|[x, y, z]| [x, y, z, z].map(|it| bits(element, it)));
        for (name, want) in [("min3", -1.0), ("median3", 2.0), ("max3", 3.0)] {
            let call = Call::new(&format!("__ockl_{name}_{}", element.name()), ty, &[ty; 3]);
            checks.each(&call, &points, |_, [got, _]| number(element, got) == want);
        }
    }
    for byte in 0..4 {
        let call = Call::new(&format!("__ockl_unpack{byte}_f32"), "float", &["i32"]);
        checks.each(&call, &points(), |[x, ..], [got, _]| {
            number(F32, got) == f64::from((x >> (8 * byte)) as u8)
        });
    }
    let floats =
        [300.0, 2.5, -7.0, 3.5].into_iter().fold(0, |vector, x| vector << 32 | bits(F32, x));
    let call = Call::new("__ockl_pack_u32", "i32", &["<4 x float>"]);
    checks.each(&call, &[[floats; 4]], |_, [got, _]| got == 0xff02_0004);
    checks.finish();
}
