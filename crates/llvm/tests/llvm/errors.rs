//! What is refused, where, and in which words.

use wavelift_llvm::{read, refuse_bitcode};
use wavelift_testkit::Tool;

use crate::{EVERY_FORM, function};

/// `«` marks where the error starts.
#[track_caller]
fn assert_refused(marked: &str, cause: &str) {
    let Err(error) = read(&marked.replace('«', "")) else { panic!("accepted: {marked:.400}") };
    assert!(error.cause.contains(cause), "{error}: {marked:.400}");
    if let Some(start) = marked.find('«') {
        assert_eq!(error.span.start as usize, start, "{error}: {marked:.400}");
    }
}

/// Instructions that LLVM refuses too.
const INVALID_BODIES: &[(&str, &str)] = &[
    ("%a = add i32 %i, «%gone", "the value `%gone` is not defined"),
    ("br label «%gone", "the block `%gone` is not defined"),
    ("%a = fadd float «%i, %x", "has type `i32`, but is used as `float`"),
    ("%a = add i32 «%b, 1\n%b = fneg float %x", "has type `float`, but is used as `i32`"),
    ("br label «%i", "is used as `label`"),
    ("«%i = add i32 1, 1", "`%i` is defined twice"),
    ("%5 = add i32 1, 1\n«%4 = add i32 1, 1", "out of order"),
    ("«%a = store i32 1, ptr %p", "no result to name"),
    ("%a = add i32 1, 1\n«next:", "has no terminator"),
    ("«%a = add i32 %b, 1\n%b = add i32 1, 1", "before its definition"),
    ("«%a = add i32 %a, 1", "before its definition"),
    (
        "br i1 %c, label %l, label %r\nl: %a = add i32 1, 1\nbr label %r\nr: «%b = add i32 %a, 1",
        "before its definition",
    ),
    ("br label %l\nl: «%a = phi i32 [ %b, %0 ]\n%b = add i32 1, 1", "before its definition"),
    ("br i1 %c, label %l, label %r\nl: br label %r\nr: «%a = phi i32 [ 1, %l ]", "lacks a value"),
    ("br i1 %c, label %r, label %r\nr: «%a = phi i32 [ 1, %0 ]", "lacks a value"),
    ("br label %r\nr: «%a = phi i32 [ 1, %r ]", "lacks a value"),
    ("br label %r\nr: «%a = phi i32 [ 1, %0 ], [ 1, %r ]", "more values"),
    (
        "br i1 %c, label %r, label %r\nr: «%a = phi i32 [ 1, %0 ], [ 2, %0 ]",
        "two values for one block",
    ),
    ("br label %r\nr: %a = add i32 1, 1\n«%b = phi i32 [ 1, %0 ]", "comes after another"),
    ("«br label %0", "branches to the entry"),
    ("«br i32 %i, label %r, label %r\nr:", "`br` of `i32, label, label`"),
    ("«switch i32 %i, label %r [ i32 1, label %r i32 1, label %r ]\nr:", "`switch`"),
    ("«switch i32 %i, label %r [ i32 %i, label %r ]\nr:", "`switch`"),
    ("«ret i32 1", "returns `i32` from a function that returns `void`"),
    ("«%a = add float %x, %x", "`add` of `float, float`"),
    ("«%a = fneg i32 %i", "`fneg`"),
    ("«%a = icmp eq float %x, %x", "`icmp`"),
    ("%a = icmp «oeq i32 %i, %i", "expected a predicate"),
    ("«%a = select i32 %i, i32 1, i32 2", "`select`"),
    ("«%a = select i1 %c, i32 1, i64 2", "`select`"),
    ("«%a = trunc i32 %i to i64", "`trunc` of `i32` to `i64`"),
    ("«%a = zext <4 x i32> %v to <2 x i64>", "`zext`"),
    ("«%a = bitcast i32 %i to double", "`bitcast`"),
    ("«%a = bitcast ptr %p to i64", "`bitcast`"),
    ("«%a = bitcast ptr %p to ptr addrspace(1)", "`bitcast`"),
    ("«%a = addrspacecast ptr %p to ptr", "`addrspacecast`"),
    ("«%a = extractelement i32 %i, i32 0", "`extractelement`"),
    ("«%a = insertelement <4 x i32> %v, float %x, i32 0", "`insertelement`"),
    ("«%a = shufflevector <4 x i32> %v, <4 x i32> %v, <4 x i32> %v", "`shufflevector`"),
    ("«%a = shufflevector <4 x i32> %v, <4 x i32> %v, <1 x i32> <i32 8>", "`shufflevector`"),
    ("%a = «extractvalue { i8 } poison, 1", "has no such member"),
    ("%a = «extractvalue <4 x i32> %v, 1", "has no such member"),
    ("«%a = insertvalue { i8 } poison, i32 1, 0", "`insertvalue`"),
    ("«%a = getelementptr { i8 }, ptr %p, i32 0, i32 %i", "`getelementptr`"),
    ("«%a = getelementptr i8, ptr %p, i32 0, i32 0", "`getelementptr`"),
    ("«%a = getelementptr i8, i32 %i, i32 0", "`getelementptr`"),
    ("«%a = load i32, i32 %i", "`load`"),
    ("«%a = load label, ptr %p", "has no size"),
    ("%a = load i32, ptr %p, align «3", "a power of two"),
    ("«%a = load atomic i32, ptr %p release, align 4", "`load`"),
    ("«%a = atomicrmw add ptr %p, float %x monotonic", "`atomicrmw`"),
    ("«%a = atomicrmw add ptr %p, i24 1 monotonic, align 4", "`atomicrmw`"),
    ("«%a = cmpxchg ptr %p, i32 1, i32 2 seq_cst release", "`cmpxchg`"),
    ("«fence monotonic", "`fence`"),
    ("«%a = and nsw i32 1, 1", "cannot be `nsw`"),
    ("«%a = load i64, ptr %p, !range !{i32 0, i32 1}", "`!range` does not suit `i64`"),
    ("%a = fneg float %x, !fpmath «!{i32 1}", "does not suit its attachment"),
    ("%a = add i32 1, 1, !dbg «!7", "`!7` is not defined"),
    ("call void «@gone()", "`@gone` is not defined"),
    ("call «void (i64) %p(i32 1)", "do not suit `void (i64)`"),
    ("%a = «frobnicate i32 1", "unknown instruction `frobnicate`"),
    ("%a = add i32 1 «2", "expected `,`, but found `2`"),
];

const INVALID_FILES: &[(&str, &str)] = &[
    ("@g = global float «1", "no constant of type `float`"),
    ("@g = global i32 «1.0", "no constant of type `i32`"),
    ("@g = global float «0x3FB999999999999A", "no constant of type `float`"),
    ("@g = global half «1.0e9", "no constant of type `half`"),
    ("@g = global i32 «null", "no constant of type `i32`"),
    ("@g = global [2 x i8] «c\"abc\"", "no constant of type `[2 x i8]`"),
    ("@g = global [2 x i8] «[i8 1]", "no constant of type `[2 x i8]`"),
    ("@g = global { i8 } { «i16 1 }", "is used as `i8`"),
    ("@g = global i64 «ptrtoint (i32 1 to i64)", "`ptrtoint`"),
    ("@g = global ptr «@h\n@h = addrspace(3) global i8 0", "is used as `ptr`"),
    ("@g = global i8 0\n«@g = global i8 0", "defined twice"),
    ("%t = type { i8 }\n«%t = type { i8 }", "defined twice"),
    ("!0 = !{}\n!0 = «!{}", "defined twice"),
    ("@g = global «%gone zeroinitializer", "the type `%gone` is not defined"),
    ("«%t = type { i8, [2 x %u] }\n%u = type { %t }", "`%t` is inside itself"),
    ("@g = global «<0 x i8> undef", "a vector has 1 to"),
    ("@g = global «<2 x { i8 }> undef", "cannot hold"),
    ("@g = global «i0 0", "an integer has 1 to"),
    ("define amdgpu_kernel i32 «@k() { ret i32 0 }", "is a kernel"),
    ("define void «@llvm.own() { ret void }", "is an intrinsic"),
    ("declare void «@f(i32 byval(i32))", "`byval` does not suit `i32`"),
    ("define void @f()«", "the text ends"),
    ("@g = global [1 x i8] c«\"a", "string is never closed"),
    ("«/* a", "comment is never closed"),
    ("!0 = !DIFile«(filename: \"a\"", "bracket is never closed"),
];

#[test]
fn what_llvm_refuses() {
    let bodies = INVALID_BODIES.iter().map(|&(body, cause)| (function(body), cause));
    let all: Vec<_> =
        bodies.chain(INVALID_FILES.iter().map(|&(text, cause)| (text.into(), cause))).collect();
    all.iter().for_each(|(text, cause)| assert_refused(text, cause));
    let Some(assembler) = Tool::llvm("llvm-as") else { return };
    for (text, _) in all {
        let output = assembler.output(["--disable-output"], text.replace('«', ""));
        assert!(!output.status.success(), "LLVM accepts {text}");
    }
}

#[test]
fn what_no_kernel_can_have() {
    let bodies = [
        ("«invoke void %p() to label %r unwind label %r\nr:", "`invoke` is not supported"),
        ("«indirectbr ptr %p, []", "`indirectbr` is not supported"),
        ("«callbr void asm \"\", \"\"() to label %r []\nr:", "`callbr` is not supported"),
        ("%a = «va_arg ptr %p, i32", "`va_arg` is not supported"),
        ("store ptr «blockaddress(@f, %0), ptr %p", "`blockaddress` is not supported"),
        ("%a = load <«vscale x 4 x i8>, ptr %p", "a scalable vector"),
        ("fence syncscope(«\"block\") acquire", "no scope `block`"),
        ("«call void @f(i32 1)", "but is called as `void (i32)`"),
    ];
    bodies.iter().for_each(|(body, cause)| assert_refused(&function(body), cause));
    for (text, cause) in [
        ("target triple = «\"x86_64-pc-linux-gnu\"", "is for `x86_64-pc-linux-gnu`"),
        ("target triple = «\"amdgcn-amd-amdpal\"", "is for `amdgcn-amd-amdpal`"),
        ("target datalayout = «\"e-p3:64:64\"", "not AMDGPU's data layout"),
        ("module «asm \"s_nop 0\"", "`module asm`"),
        ("declare «x86_stdcallcc void @f()", "calling convention"),
        ("«@a = alias i8, ptr @a", "alias of an alias"),
    ] {
        assert_refused(text, cause);
    }
    for bitcode in [b"BC\xc0\xde\x35\x14", b"\xde\xc0\x17\x0b\0\0"] {
        assert!(refuse_bitcode(bitcode).unwrap_err().remedy.contains("llvm-dis"));
        assert_refused(&String::from_utf8_lossy(bitcode), "bitcode");
    }
}

#[test]
fn what_is_past_a_limit() {
    const MANY: usize = 50_000;
    let chain = |link: &str| {
        let definition =
            |n: usize| format!("%t{n} = type {}\n", link.replace('@', &format!("%t{}", n + 1)));
        String::from_iter((0..MANY).map(definition)) + &format!("%t{MANY} = type {{}}")
    };
    let reversed = |text: String| text.lines().rev().collect::<Vec<_>>().join("\n");
    let declarations = String::from_iter((0..MANY).map(|n| format!("declare void @f{n}() #0\n")));
    for (text, cause) in [
        (format!("@g = global {}", "[1 x ".repeat(MANY)), "64 deep"),
        (format!("@g = global {}", "{ ".repeat(MANY)), "64 deep"),
        (format!("@g = global {}", "void (".repeat(MANY)), "64 deep"),
        (format!("@g = global i64 {}", "add (i64 ".repeat(MANY)), "64 deep"),
        (chain("{ @ }"), "64 deep"),
        (reversed(chain("{ @ }")), "64 deep"),
        (reversed(chain("{ @, @ }")), "2^48"),
        ("@g = global [18446744073709551615 x i64] undef".into(), "2^48"),
        ("@g = global [4294967296 x [4294967296 x {}]] undef".into(), "2^48"),
        ("@g = global [18446744073709551616 x i8] undef".into(), "below 2^64"),
        ("@g = global <4294967297 x i8> undef".into(), "a vector has 1 to 65536"),
        ("@g = global i8388608 0".into(), "an integer has 1 to 65536"),
        (format!("@g = global half 0.{}", "1".repeat(MANY)), "no constant of type `half`"),
        (function("%a = load [65537 x i8], ptr %p"), "at most 65536 scalars"),
        (function("store [65537 x {}] zeroinitializer, ptr %p"), "at most 65536 scalars"),
        (format!("{declarations}attributes #0 = {{ {} }}", "cold ".repeat(MANY)), "too large"),
    ] {
        assert_refused(&text, cause);
    }
}

#[test]
fn deep_control_flow_and_metadata_need_no_stack() {
    const DEPTH: usize = 30_000;
    let heads = (0..DEPTH).map(|n| format!("br label %head{n}\nhead{n}:\n"));
    let ends =
        (0..DEPTH).rev().map(|n| format!("br i1 %c, label %head{n}, label %after{n}\nafter{n}:\n"));
    let text = function(&String::from_iter(heads.chain(ends)))
        + &format!("!0 = {}{}", "!{".repeat(DEPTH), "}".repeat(DEPTH));
    let blocks = move || {
        read(&text).unwrap().functions.values().next().unwrap().body.as_ref().unwrap().block_count()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(blocks).unwrap();
    assert_eq!(thread.join().unwrap(), 2 * DEPTH + 1);
}

#[test]
fn text_that_is_cut_short_is_refused() {
    let first_use = EVERY_FORM.find("@later").unwrap();
    for end in first_use..EVERY_FORM.trim_end().len() {
        let error =
            read(&EVERY_FORM[..end]).err().unwrap_or_else(|| panic!("{}", &EVERY_FORM[..end]));
        assert!(error.span.end as usize <= end);
    }
}
