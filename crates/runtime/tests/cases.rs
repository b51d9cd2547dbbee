//! Case files, arrays and comparison, as a user meets them.

use std::fs;

use wavelift_runtime::{Argument, Array, Case, Device, Element, Error, Launch, Stats, Tolerance};
use wavelift_testkit::{corpus, temp_dir};

fn floats(values: &[f32]) -> Array {
    Array::from_bits(Element::F32, values.iter().map(|value| value.to_bits().into()))
}

/// Reads a case with these entries in `args`. It has two f32, two i32 and four bytes, as `x`, `n` and `b`.
fn read(args: &str) -> Result<Case, String> {
    let dir = temp_dir();
    fs::write(dir.path().join("x.npy"), floats(&[1.0, 2.0]).to_npy()).unwrap();
    fs::write(dir.path().join("n.npy"), Array::from_bits(Element::I32, [1, 2]).to_npy()).unwrap();
    fs::write(dir.path().join("b.npy"), Array::from_bits(Element::U8, [1, 2, 3, 15]).to_npy())
        .unwrap();
    let text = format!(r#"{{"kernel": "k", "grid": [2], "block": [4, 2, 1], "args": [{args}]}}"#);
    fs::write(dir.path().join("case.json"), text).unwrap();
    Case::read(&dir.path().join("case.json")).map_err(|error| error.to_string())
}

/// A device whose kernel does nothing.
struct Idle;

impl Device for Idle {
    fn launch(&mut self, _: &[u8], _: &mut Launch) -> Result<Option<Stats>, Error> {
        Ok(None)
    }
}

#[test]
fn scalars_take_the_bits_of_their_type() {
    for (value, ty, element, bits) in [
        ("-1", "i8", Element::I8, 0xff),
        ("255", "i8", Element::I8, 0xff),
        ("true", "i1", Element::Bool, 1),
        ("18446744073709551615", "i64", Element::I64, u64::MAX),
        ("2.5", "f16", Element::F16, 0x4100),
        ("-0.0", "f32", Element::F32, 0x8000_0000),
        ("\"-inf\"", "bf16", Element::Bf16, 0xff80),
        ("-1.5", "f8E4M3FN", Element::F8E4M3Fn, 0xbc),
        ("\"nan\"", "f8E5M2FNUZ", Element::F8E5M2Fnuz, 0x80),
        ("0.25", "f8E8M0FNU", Element::F8E8M0Fnu, 125),
        ("3", "f64", Element::F64, 3f64.to_bits()),
    ] {
        let case = read(&format!(r#"{{"scalar": {value}, "type": "{ty}"}}"#)).unwrap();
        assert_eq!(case.launch.args, [Argument::scalar(element, bits)], "{value} : {ty}");
    }
    let launch = read(r#"{"scalar": -7, "type": "index"}"#).unwrap().launch;
    assert_eq!((launch.grid, launch.args), ([2, 1, 1], vec![Argument::Index(-7)]));
}

#[test]
fn floats_of_fewer_than_eight_bits_are_packed() {
    for (ty, bytes) in [("f4E2M1FN", &[0x21, 0xf3][..]), ("f6E2M3FN", &[0x81, 0x30, 0x3c])] {
        let case =
            read(&format!(r#"{{"buffer": "b.npy", "expect": "b.npy", "type": "{ty}"}}"#)).unwrap();
        let packed = Array::from_bits(Element::U8, bytes.iter().copied());
        assert_eq!(case.expectations[0].array, packed);
        assert_eq!(case.launch.args, [Argument::Buffer(packed)]);
    }
}

#[test]
fn a_wrong_entry_is_refused_with_its_cause() {
    for (entry, cause) in [
        (r#"{"scalar": 256, "type": "i8"}"#, "from -128 to 255, not 256"),
        (r#"{"scalar": 1.5, "type": "i32"}"#, "whole number"),
        (r#"{"scalar": 1e9, "type": "f16"}"#, "too large for f16"),
        (r#"{"scalar": 500, "type": "f8E4M3FN"}"#, "too large for f8E4M3FN"),
        (r#"{"buffer": "n.npy", "type": "f4E2M1FN"}"#, "save one value in each byte"),
        (r#"{"scalar": 1, "type": "int"}"#, "unknown type `int`"),
        (r#"{"scalar": 1}"#, "missing key `type`"),
        (r#"{"buffer": "x.npy", "expected": "x.npy"}"#, "unknown key `expected`"),
        (r#"{"buffer": "x.npy", "expect": "n.npy"}"#, "holds 2xf32 but `expect` holds 2xi32"),
        (r#"{"buffer": "x.npy", "expect": "x.npy", "rtol": -1}"#, "not negative"),
        (r#"{"buffer": "none.npy"}"#, "cannot read"),
        (r#"{"buffer": "case.json"}"#, "not a .npy file"),
        (r#"{"struct": []}"#, "one or more fields"),
        (r#"{"struct": [null], "offsets": [0, 8]}"#, "for each field"),
        (r#"{"struct": [{"struct": [null]}]}"#, "an inner struct's fields one by one"),
        ("{}", "either `scalar` and `type`, or `buffer`"),
    ] {
        let error = read(entry).unwrap_err();
        assert!(error.contains("case.json:1: argument 0: ") && error.contains(cause), "{error}");
    }
    assert!(read(r#"{"scalar": NaN, "type": "f32"}"#).unwrap_err().contains("as strings"));
    assert!(read("{").unwrap_err().contains("not valid JSON"));
}

#[test]
fn arrays_are_written_as_numpy_writes_them() {
    let files = corpus().into_iter().flat_map(|kernel| fs::read_dir(kernel.dir).unwrap().flatten());
    let paths: Vec<_> = files
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|e| e == "npy"))
        .collect();
    assert!(paths.len() > 100);
    for path in paths {
        let file = fs::read(&path).unwrap();
        assert!(Array::from_npy(&file).unwrap().to_npy() == file, "{}", path.display());
    }
}

#[test]
fn big_endian_and_column_major_arrays_are_converted() {
    let header = b"{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
    let data = [1u16, 4, 2, 5, 3, 6].map(u16::to_be_bytes).concat();
    let file = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header, &data].concat();
    assert_eq!(Array::from_npy(&file).ok(), Array::from_bits(Element::I16, 1..=6).reshape(&[2, 3]));
    for length in 0..file.len() {
        assert!(Array::from_npy(&file[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn every_version_of_the_format_is_read() {
    let header = b"{'descr': '|b1', 'fortran_order': False, 'shape': (), }\n";
    for (version, length_bytes) in [(1, 2), (2, 4), (3, 4)] {
        let length = &(header.len() as u32).to_le_bytes()[..length_bytes];
        let file = [&b"\x93NUMPY"[..], &[version, 0], length, header, &[1]].concat();
        assert_eq!(Array::from_npy(&file).ok(), Array::from_bits(Element::Bool, [1]).reshape(&[]));
    }
}

#[test]
fn floats_match_by_their_bits_unless_there_is_a_tolerance() {
    let accepts = |tolerance: Tolerance, got: f32, want: f32| {
        tolerance.accepts(Element::F32, got.to_bits().into(), want.to_bits().into())
    };
    let (exact, loose) = (Tolerance::default(), Tolerance { rtol: 0.1, atol: 0.5 });
    assert!(accepts(exact, -f32::NAN, f32::NAN) && !accepts(exact, -0.0, 0.0));
    assert!(accepts(loose, 11.5, 10.0) && !accepts(loose, 11.6, 10.0));
    assert!(!accepts(loose, f32::NAN, 1.0) && !accepts(loose, f32::MAX, f32::INFINITY));
    assert!(!loose.accepts(Element::I32, 100, 101));
}

#[test]
fn a_mismatch_shows_the_first_elements_that_differ() {
    let [got, want] =
        [[1.0, -0.0, 3.0, 4.0], [1.0, 0.0, 3.0, 4.5]].map(|x| floats(&x).reshape(&[2, 2]).unwrap());
    let verdict = Case::new("k", [1; 3], [1; 3])
        .scalar(Element::I32, 0)
        .checked(got, want)
        .run(&mut Idle, &[])
        .unwrap();
    assert!(!verdict.passed());
    assert_eq!(
        verdict.to_string(),
        "k: wrong values in 1 of 1 checked buffers\n\
         argument 1: 2 of 4 elements differ\n  \
         [0, 1]: got -0.0 (0x80000000), expected 0.0 (0x00000000)\n  \
         [1, 1]: got 4.0 (0x40800000), expected 4.5 (0x40900000)"
    );
}

#[test]
fn saved_buffers_are_named_by_their_place_among_the_arguments() {
    let case = read(r#"{"scalar": 1, "type": "i32"}, {"buffer": "x.npy"}"#).unwrap();
    let dir = temp_dir();
    let results = dir.path().join("new/results");
    case.run(&mut Idle, &[]).unwrap().save(&results).unwrap();
    let names: Vec<_> =
        fs::read_dir(&results).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(names, ["arg1.npy"]);
    assert_eq!(fs::read(results.join("arg1.npy")).unwrap(), floats(&[1.0, 2.0]).to_npy());
}
