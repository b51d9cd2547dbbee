//! Every operation, in many variations, on a chip of each kind: the encoder, the decoder, the
//! printer, the assembler and `llvm-mc` must all agree.

use std::collections::BTreeMap;

use wavelift_isa::text::assemble;
use wavelift_isa::*;
use wavelift_target::{Chip, Encoding, Feature};
use wavelift_testkit::{LlvmMc, McInstruction, Random};

use crate::chip;
use crate::samples::{in_short_form, pairs, plain, variations};

/// `WAVELIFT_SAMPLES` asks for more variations of each operation than this.
const SAMPLES: usize = 12;

fn samples(chip: &Chip) -> Vec<Issue> {
    let count = std::env::var("WAVELIFT_SAMPLES").map_or(SAMPLES, |count| count.parse().unwrap());
    let mut random = Random::new(chip.elf_machine.into());
    let mut samples =
        pairs(chip, &mut random, 20 * count * usize::from(chip.has(Feature::DualIssue)));
    for &op in Op::ALL.iter().filter(|op| op.exists_on(chip)) {
        let start =
            plain(op, chip).unwrap_or_else(|| panic!("no {} is legal on {}", op.name(), chip.name));
        samples.extend(variations(start, chip, &mut random, count).into_iter().map(Issue::Single));
    }
    samples
}

/// Collects disagreements, and shows one of each kind for each mnemonic.
#[derive(Default)]
struct Faults(BTreeMap<(String, String), String>);

impl Faults {
    fn add(&mut self, kind: impl ToString, text: &str, detail: impl std::fmt::Debug) {
        let mnemonic = text.split(' ').next().unwrap_or_default().to_owned();
        let line = format!("{text}   {detail:02x?}");
        let shortest = self.0.entry((kind.to_string(), mnemonic)).or_insert(line.clone());
        if line.len() < shortest.len() {
            *shortest = line;
        }
    }

    fn assert_none(self, chip: &Chip) {
        let lines: Vec<_> = self
            .0
            .iter()
            .map(|((kind, _), line)| format!("{}: {kind}: {line}", chip.name))
            .collect();
        assert!(lines.is_empty(), "\n{}", lines.join("\n"));
    }
}

/// The decoder shows what the encoder put in the place of an absent offset.
fn as_decoded(mut issue: Issue, chip: &Chip) -> Issue {
    if let Issue::Single(Inst { op, src: [.., offset], .. }) = &mut issue {
        *offset = match (op.format(), *offset) {
            (Format::Buffer, Operand::None) if op.info().access.is_some() => match chip.encoding {
                Encoding::Gfx12 => Operand::NULL,
                _ => Operand::Int(0),
            },
            (Format::Smem, Operand::NULL) => Operand::None,
            _ => *offset,
        };
    }
    issue
}

/// What `llvm-mc` makes of each text. On gfx12 it must be asked to take halves of registers.
fn by_llvm(chip: &Chip, texts: &[String]) -> Option<Vec<Result<McInstruction, String>>> {
    let mut results = LlvmMc::find(chip.name)?.encode(texts);
    if chip.has(Feature::True16) && !chip.has(Feature::HalfRegisterNames) {
        let with_halves = LlvmMc::find(&format!("{}:real-true16+", chip.name))?.encode(texts);
        for ((result, with_halves), text) in results.iter_mut().zip(with_halves).zip(texts) {
            if [".l", ".h", "op_sel"].iter().any(|word| text.contains(word)) {
                *result = with_halves;
            }
        }
    }
    Some(results)
}

fn agrees_on(name: &str) {
    let chip = chip(name);
    let mut faults = Faults::default();
    let (mut texts, mut encodings) = (Vec::new(), Vec::new());
    for issue in samples(chip) {
        let encoded = issue.encode(chip).unwrap();
        let bytes: Vec<u8> = encoded.bytes().collect();
        let text = as_decoded(issue, chip).display(chip).to_string();
        let decoded = decode(chip, &bytes);
        if decoded != Ok((as_decoded(issue, chip), bytes.len())) {
            faults.add(
                "decodes differently",
                &text,
                decoded.map(|(issue, _)| issue.display(chip).to_string()),
            );
        }
        if let Issue::Single(inst) = issue {
            assert_eq!(inst.size(chip) as usize, bytes.len(), "{text}");
            let long =
                if inst.op.has_long_form(chip) { Inst { form: Form::Long, ..inst } } else { inst };
            match long.shortened(chip).encode(chip) {
                Ok(shortest) if shortest.len() <= encoded.len() => {}
                Ok(_) if inst.op.info().recode.is_some() && inst.names_halves(chip) => {}
                shortest => faults.add("is badly shortened", &text, shortest),
            }
        }
        match assemble(&text, chip.into()) {
            Ok(assembly) if assembly.instructions[0].1 == encoded => {}
            Ok(assembly) => faults.add("assembles differently", &text, assembly.instructions[0].1),
            Err(errors) => faults.add("does not assemble", &text, &errors[0].message),
        }
        texts.push(text);
        encodings.push(bytes);
    }
    if let Some(theirs) = by_llvm(chip, &texts) {
        for ((text, ours), theirs) in texts.iter().zip(&encodings).zip(theirs) {
            match theirs {
                Ok(theirs) if theirs.bytes != *ours => {
                    faults.add("llvm-mc encodes differently", text, (ours, theirs.bytes))
                }

                Ok(_) => {}
                Err(complaint) => faults.add(complaint, text, ()),
            }
        }
    }
    faults.assert_none(chip);
}

macro_rules! on_chips {
    ($($chip:ident)*) => {$(
        #[test]
        fn $chip() {
            agrees_on(stringify!($chip));
        }
    )*};
}

on_chips!(gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1200);

/// Each chip has the operations that `llvm-mc` gives it, and no others of the table.
#[test]
fn features_gate_what_llvm_gates() {
    for chip in Chip::all().iter().chain(Chip::generic()) {
        let mut samples = Vec::new();
        for &op in Op::ALL {
            let has_it = |other: &&Chip| other.encoding == chip.encoding && op.exists_on(other);
            let Some(owner) = [chip].into_iter().chain(Chip::all()).find(has_it) else { continue };
            let inst = in_short_form(plain(op, owner).unwrap(), owner);
            samples.push((inst.encode(owner).unwrap(), op, inst.display(owner).to_string()));
        }
        let texts: Vec<_> = samples.iter().map(|(.., text)| text.clone()).collect();
        let Some(theirs) = by_llvm(chip, &texts) else { continue };
        let mut faults = Faults::default();
        for ((ours, op, text), theirs) in samples.iter().zip(theirs) {
            let same = theirs.is_ok_and(|theirs| ours.bytes().eq(theirs.bytes));
            // Release 19 still took some instructions that CDNA3 does not have.
            // It also takes the old names of the products of f64, whose opcodes have not changed.
            let is_alias = matches!(op, Op::VMfmaEarly16x16x4F64 | Op::VMfmaEarly4x4x4F64);
            if same != op.exists_on(chip) && !(same && (is_alias || LlvmMc::is_dropped(chip.name)))
            {
                faults.add(if same { "only llvm-mc has" } else { "llvm-mc lacks" }, text, ());
            }
        }
        faults.assert_none(chip);
    }
}

#[test]
fn any_bytes_decode_or_are_refused() {
    let mut random = Random::new(1);
    for chip in ["gfx900", "gfx950", "gfx1030", "gfx1100", "gfx1200"].map(chip) {
        let mut decoded = 0;
        for _ in 0..100_000 {
            // Sparse bits reach further into the decoder than even ones do.
            let mut word = || (random.bits() & random.bits()) as u32;
            let words = [word() ^ word() << 26, word(), word()];
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            if let Ok((issue, size)) = decode(chip, &bytes[..random.pick(&[3, 4, 8, 12, 12])]) {
                assert!(!issue.display(chip).to_string().is_empty() && size <= bytes.len());
                decoded += 1;
            }
        }
        assert!(decoded > 1000, "{}: {decoded}", chip.name);
    }
}

#[test]
fn both_halves_of_a_pair_can_read_one_register_on_gfx12_alone() {
    let pair = "v_dual_sub_f32 v0, v2, v4 :: v_dual_sub_f32 v1, v3, v4";
    assert!(assemble(pair, chip("gfx1200").into()).is_ok());
    assert!(assemble(pair, chip("gfx1100").into()).is_err());
    assert!(assemble(&pair.replacen("v4", "v8", 1), chip("gfx1200").into()).is_err());
}

#[test]
fn an_unknown_instruction_is_skipped_whole() {
    for (name, unknown) in [
        ("gfx950", "buffer_load_format_x v1, s[4:7], 0 offen lds"),
        ("gfx942", "scratch_load_lds_dword v2, off"),
        ("gfx942", "tbuffer_load_format_x v1, off, s[4:7], s1"),
        ("gfx1030", "image_sample v[0:3], [v4, v6], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D"),
        ("gfx1100", "v_cubeid_f32 v0, v1, 0x7e000200, v3"),
        ("gfx1100", "exp mrt0 v0, v1, v2, v3"),
        ("gfx1200", "v_cvt_pk_fp8_f32 v1, v2, v3 row_mirror"),
        ("gfx1200", "global_load_tr_b64 v[0:1], v2, s[0:1]"),
    ] {
        let Some(mc) = LlvmMc::find(name) else { return };
        let encoded = mc.encode(&[unknown.into(), "s_endpgm".into()]);
        let [first, last] = [0, 1].map(|i| encoded[i].clone().expect(unknown).bytes);
        let code = [&first[..], &last].concat();
        let read: Vec<_> = decode_all(chip(name), &code).map(|(at, it)| (at, it.is_ok())).collect();
        assert_eq!(read, [(0, false), (first.len(), true)], "{unknown}");
    }
}

/// The literal is itself an instruction, which must not show.
#[test]
fn a_refused_instruction_takes_its_unnamed_literal_along() {
    const S_NOP: &str = "0xbf800000";
    for (built_for, read_as, text, stray_bits) in [
        ("gfx1151", "gfx1100", "s_fmaak_f32 s0, s1, s2, K", 0),
        ("gfx1151", "gfx1100", "s_fmamk_f32 s0, s1, K, s2", 0),
        ("gfx900", "gfx900", "s_setreg_imm32_b32 hwreg(1), K", 1 << 16),
        ("gfx1030", "gfx1030", "s_setreg_imm32_b32 hwreg(1), K", 1 << 16),
        ("gfx1200", "gfx1200", "s_setreg_imm32_b32 hwreg(1), K", 1 << 16),
        // These become a source that does not exist.
        ("gfx900", "gfx900", "v_madak_f32 v0, 0, v1, K", 220),
        ("gfx1030", "gfx1030", "v_fmamk_f32 v0, s0, K, v1", 220),
        ("gfx1200", "gfx1200", "v_fmaak_f32 v0, s0, v1, K", 220),
    ] {
        let assembly = assemble(&text.replace('K', S_NOP), chip(built_for).into()).unwrap();
        let mut code: Vec<u8> = assembly.instructions[0].1.bytes().collect();
        code.iter_mut().zip(u32::to_le_bytes(stray_bits)).for_each(|(byte, bits)| *byte |= bits);
        let read: Vec<_> = decode_all(chip(read_as), &code).map(|(_, it)| it.is_ok()).collect();
        assert_eq!(read, [false], "{text}");
    }
}

fn shortened(chip_name: &str, text: &str) -> String {
    let chip = chip(chip_name);
    // gfx11's long form takes the most operands, so the text is read as that chip's.
    let reader = if chip.encoding == Encoding::Gfx9 { crate::chip("gfx1030") } else { chip };
    let Issue::Single(inst) = assemble(text, reader.into()).unwrap().instructions[0].0 else {
        panic!()
    };
    inst.shortened(chip).display(chip).to_string()
}

#[test]
fn shortening_keeps_the_meaning() {
    for (chip, long, short) in [
        ("gfx942", "v_sub_f32_e64 v0, v1, 0x1234", "v_subrev_f32_e32 v0, 0x1234, v1"),
        ("gfx942", "v_lshlrev_b32_e64 v0, v1, s2", "v_lshlrev_b32_e64 v0, v1, s2"),
        ("gfx942", "v_add_f32_e64 v0, -v1, s2", "v_add_f32_e64 v0, -v1, s2"),
        ("gfx942", "v_add_f32_e64 v0, v1, -|0x41200000|", "v_add_f32_e32 v0, 0xc1200000, v1"),
        ("gfx900", "v_fma_f32 v0, v1, v2, v0", "v_fma_f32 v0, v1, v2, v0"),
        ("gfx942", "v_fma_f32 v0, v1, s2, v0", "v_fmac_f32_e32 v0, s2, v1"),
        ("gfx1100", "v_fma_f32 v0, v1, s2, 0x1234", "v_fmaak_f32 v0, s2, v1, 0x1234"),
        ("gfx1100", "v_fma_f32 v0, 0x1234, v1, v2", "v_fmamk_f32 v0, v1, 0x1234, v2"),
        ("gfx1100", "v_cmp_lt_i32_e64 vcc_lo, v1, 5", "v_cmp_gt_i32_e32 vcc_lo, 5, v1"),
        ("gfx1100", "v_cmp_lt_i32_e64 s0, v1, 5", "v_cmp_lt_i32_e64 s0, v1, 5"),
        ("gfx1100", "v_sub_f16_e64 v0.l, v1.h, s2", "v_subrev_f16_e32 v0.l, s2, v1.h"),
        ("gfx1100", "v_add_f16_e64 v128.l, v1.l, v2.l", "v_add_f16_e64 v128.l, v1.l, v2.l"),
        ("gfx1100", "s_mov_b32 s0, -200", "s_movk_i32 s0, 0xff38"),
        ("gfx1100", "s_mov_b32 s0, 0x8000", "s_mov_b32 s0, 0x8000"),
        ("gfx1100", "s_add_i32 s0, 200, s0", "s_addk_i32 s0, 0xc8"),
        ("gfx1100", "s_add_i32 s0, s1, 200", "s_add_i32 s0, s1, 0xc8"),
        ("gfx1100", "s_cmp_lt_u32 0x8000, s1", "s_cmpk_gt_u32 s1, 0x8000"),
        ("gfx1100", "s_cmp_lt_u32 s1, -200", "s_cmp_lt_u32 s1, 0xffffff38"),
        ("gfx1200", "s_cmp_lt_u32 s1, 200", "s_cmp_lt_u32 s1, 0xc8"),
    ] {
        assert_eq!(shortened(chip, long), short, "{chip}");
    }
}
