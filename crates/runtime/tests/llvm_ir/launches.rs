//! Structs, null pointers, hidden arguments, the dispatch packet and the modes of the descriptor.

use std::fs;

use wavelift_runtime::{Array, Case, Element, Simulator};
use wavelift_testkit::temp_dir;

use crate::{CHIPS, build};

fn words(values: &[i32]) -> Array {
    Array::from_bits(Element::I32, values.iter().map(|&value| value as u64))
}

fn arguments(more: &str) -> Case {
    let dir = temp_dir();
    let arrays: [(_, &[_]); 4] =
        [("in", &[41]), ("taken", &[-1]), ("out", &[0; 5]), ("want", &[200, 41, -3, 6, 1])];
    for (name, values) in arrays {
        fs::write(dir.path().join(name), words(values).to_npy()).unwrap();
    }
    let text = format!(
        r#"{{"kernel": "arguments", "grid": [1], "block": [1], "args": [
            {{"struct": [{{"scalar": 200, "type": "i8"}}, {{"buffer": "in", "expect": "taken"}},
                {{"scalar": -3, "type": "i16"}}, {{"scalar": 6.5, "type": "f32"}}, null]{more}}},
            null, {{"buffer": "out", "expect": "want"}}]}}"#
    );
    fs::write(dir.path().join("case.json"), text).unwrap();
    Case::read(&dir.path().join("case.json")).unwrap()
}

fn cases() -> [Case; 5] {
    let expect = |case: Case, want: &[i32]| case.checked(words(&vec![-1; want.len()]), words(want));
    let mut surroundings = Case::new("surroundings", [3, 2, 1], [8, 4, 1]);
    surroundings.launch.dynamic_lds = 40;
    surroundings = expect(surroundings, &[3, 2, 1, 4 << 16 | 8, 1, 0]);
    surroundings = expect(surroundings, &[4 << 16 | 8, 1, 24, 8, 1]);
    surroundings = expect(surroundings, &[2, 40, 56, 1, 0]);
    let doubles_least = |kernel, [single, double]: [u64; 2]| {
        let one = |element, bits| Array::from_bits(element, [bits]);
        let case = Case::new(kernel, [1; 3], [1; 3]);
        let case = case.checked(one(Element::F32, 1), one(Element::F32, single));
        case.checked(one(Element::F64, 1), one(Element::F64, double))
    };
    [
        arguments(""),
        arguments(r#", "offsets": [0, 8, 16, 20, 24]"#),
        surroundings,
        doubles_least("flushes_f32", [0, 2]),
        doubles_least("flushes_f64", [2, 0]),
    ]
}

#[test]
fn a_kernel_finds_what_its_launch_gave() {
    for (chip, level) in CHIPS.into_iter().flat_map(|chip| [(chip, "-O0"), (chip, "-O2")]) {
        let Some(object) = build(include_str!("launches.ll"), chip, level) else { return };
        for case in cases() {
            let verdict = case.run(&mut Simulator::new(), &object);
            let verdict = verdict.unwrap_or_else(|error| panic!("{chip} {level}: {error}"));
            assert!(verdict.passed(), "{chip} {level}: {verdict}");
        }
        let too_long = arguments(r#", "offsets": [0, 8, 16, 20, 32]"#);
        let error = too_long.run(&mut Simulator::new(), &object).unwrap_err().to_string();
        assert!(error.contains("takes 32 bytes here, and the struct has 40"), "{error}");
    }
}
