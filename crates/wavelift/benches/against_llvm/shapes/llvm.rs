//! The shapes in LLVM IR.

use super::Shape;

pub const SHAPES: [(&str, Shape); 9] = [
    ("insertvalue chain", insertvalue_chain),
    ("phi of many edges", phi_of_many_edges),
    ("many phis", many_phis),
    ("many blocks", many_blocks),
    ("deep loop nests", deep_loop_nests),
    ("wide switch", wide_switch),
    ("many allocas", many_allocas),
    ("debug metadata", debug_metadata),
    ("matrix products", matrix_products),
];

/// A kernel whose `body` starts from `%x0` in the block `%entry`, and ends with the value `last`.
fn kernel(body: &str, last: &str) -> String {
    format!(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %n) #0 {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %data, i32 %id
  %x0 = load float, ptr addrspace(1) %own
{body}  store float {last}, ptr addrspace(1) %own
  ret void
}}
attributes #0 = {{ "amdgpu-flat-work-group-size"="1,256" }}
"#
    )
}

/// The lines for each number from 1 to `count`.
fn each(count: usize, lines: impl Fn(usize) -> String) -> String {
    (1..=count).map(lines).collect()
}

/// Two operations that load `%v{i}`, which no other `i` loads.
fn load(i: usize, ty: &str) -> String {
    format!(
        "  %at{i} = getelementptr {ty}, ptr addrspace(1) %own, i32 {}
  %v{i} = load {ty}, ptr addrspace(1) %at{i}\n",
        7 * i
    )
}

/// Four operations that make `%x{i}` from the one before.
fn step(i: usize) -> String {
    format!(
        "{}  %p{i} = fmul float %v{i}, %x{}\n  %x{i} = fadd float %p{i}, %v{i}\n",
        load(i, "float"),
        i - 1
    )
}

/// One aggregate, ten times as large in the larger input, is filled and read an element at a time.
fn insertvalue_chain(operations: usize) -> String {
    let count = operations / 4;
    let ty = format!("[{count} x float]");
    let link = |i: usize| {
        let before = i - 1;
        format!(
            "  %y{i} = fmul float %x{before}, %x0
  %a{i} = insertvalue {ty} %a{before}, float %y{i}, {before}
  %e{i} = extractvalue {ty} %a{i}, {before}
  %x{i} = fadd float %e{i}, %x{before}\n"
        )
    };
    let start = format!("  %a0 = insertvalue {ty} poison, float %x0, 0\n");
    kernel(&(start + &each(count, link)), &format!("%x{count}"))
}

/// A tree of branches, whose leaves all lead to one last block.
fn phi_of_many_edges(operations: usize) -> String {
    let count = operations / 7;
    let fork = |i| {
        let (left, right) = (2 * i, 2 * i + 1);
        format!(
            "b{i}:\n  %t{i} = fcmp olt float %x0, {i}.0\n  br i1 %t{i}, label %b{left}, label %b{right}\n"
        )
    };
    let leaves = count + 1..=2 * count + 1;
    let leaf = |i| {
        format!("b{i}:\n{}  %s{i} = fadd float %v{i}, %x0\n  br label %end\n", load(i, "float"))
    };
    let edges: Vec<String> = leaves.clone().map(|i| format!("[ %s{i}, %b{i} ]")).collect();
    let blocks = each(count, fork) + &leaves.map(leaf).collect::<String>();
    kernel(&format!("  br label %b1\n{blocks}end:\n  %r = phi float {}\n", edges.join(", ")), "%r")
}

/// One loop carries them all, so nearly all live in memory.
fn many_phis(operations: usize) -> String {
    let count = operations / 4;
    let phis =
        each(count, |i| format!("  %c{i} = phi float [ {i}.0, %entry ], [ %x{i}, %loop ]\n"));
    let updates = each(count, |i| {
        format!("  %p{i} = fmul float %c{i}, %x0\n  %x{i} = fadd float %p{i}, %x{}\n", i - 1)
    });
    let body = format!(
        "  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
{phis}{updates}  %next = add i32 %k, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %end
end:\n"
    );
    kernel(&body, &format!("%x{count}"))
}

fn many_blocks(operations: usize) -> String {
    let count = operations / 7;
    let diamond = |i: usize| {
        let before = i - 1;
        format!(
            "  %t{i} = fcmp olt float %x{before}, %x0
  br i1 %t{i}, label %work{i}, label %join{i}
work{i}:
{}  %s{i} = fadd float %v{i}, %x{before}
  br label %join{i}
join{i}:
  %x{i} = phi float [ %x{before}, %join{before} ], [ %s{i}, %work{i} ]\n",
            load(i, "float")
        )
    };
    kernel(&format!("  br label %join0\njoin0:\n{}", each(count, diamond)), &format!("%x{count}"))
}

/// Forty nests, each of which is ten times as deep in the larger input.
fn deep_loop_nests(operations: usize) -> String {
    const NESTS: usize = 40;
    const STEPS_IN_A_LEVEL: usize = 3;
    let depth = operations / NESTS / (4 * STEPS_IN_A_LEVEL + 6);
    let (mut body, mut block, mut last) = (String::new(), "entry".to_owned(), 0);
    for _ in 0..NESTS {
        let first = last + 1;
        let heads = (0..depth).map(|level| first + level * (1 + STEPS_IN_A_LEVEL));
        let result = first + depth * (1 + STEPS_IN_A_LEVEL) - 1;
        for head in heads.clone() {
            body += &format!(
                "  br label %head{head}
head{head}:
  %k{head} = phi i32 [ 0, %{block} ], [ %next{head}, %latch{head} ]
  %x{head} = phi float [ %x{last}, %{block} ], [ %x{result}, %latch{head} ]\n"
            );
            body.extend((head + 1..=head + STEPS_IN_A_LEVEL).map(step));
            (block, last) = (format!("head{head}"), head + STEPS_IN_A_LEVEL);
        }
        for head in heads.rev() {
            body += &format!(
                "  br label %latch{head}
latch{head}:
  %next{head} = add i32 %k{head}, 1
  %again{head} = icmp slt i32 %next{head}, %n
  br i1 %again{head}, label %head{head}, label %after{head}
after{head}:\n"
            );
            block = format!("after{head}");
        }
    }
    kernel(&body, &format!("%x{last}"))
}

fn wide_switch(operations: usize) -> String {
    let count = operations / 6;
    let cases = each(count, |i| format!("    i32 {}, label %case{i}\n", 3 * i));
    let arms = each(count, |i| {
        format!("case{i}:\n{}  %s{i} = fadd float %v{i}, %x0\n  br label %end\n", load(i, "float"))
    });
    let edges = each(count, |i| format!(", [ %s{i}, %case{i} ]"));
    let end = format!("end:\n  %r = phi float [ %x0, %entry ]{edges}\n");
    kernel(&format!("  switch i32 %n, label %end [\n{cases}  ]\n{arms}{end}"), "%r")
}

/// As clang leaves its variables without optimisation. Each is written on two paths.
fn many_allocas(operations: usize) -> String {
    let count = operations / 8;
    let allocas = each(count, |i| format!("  %slot{i} = alloca float, addrspace(5)\n"));
    let uses = each(count, |i| {
        let before = i - 1;
        format!(
            "  store float %x{before}, ptr addrspace(5) %slot{i}
  %t{i} = fcmp olt float %x{before}, %x0
  br i1 %t{i}, label %work{i}, label %join{i}
work{i}:
  %s{i} = fmul float %x{before}, %x0
  store float %s{i}, ptr addrspace(5) %slot{i}
  br label %join{i}
join{i}:
  %x{i} = load float, ptr addrspace(5) %slot{i}\n"
        )
    });
    kernel(&(allocas + &uses), &format!("%x{count}"))
}

/// Each operation has a place, a scope and a variable of its own.
fn debug_metadata(operations: usize) -> String {
    let count = operations / 4;
    let body = each(count, |i| {
        let (place, variable) = (3 * i + 1, 3 * i + 2);
        format!(
            "  %x{i} = fadd float %x{}, %x0, !dbg !{place}
    #dbg_value(float %x{i}, !{variable}, !DIExpression(), !{place})\n",
            i - 1
        )
    });
    let nodes = each(count, |i| {
        let (scope, place, variable) = (3 * i, 3 * i + 1, 3 * i + 2);
        format!(
            r#"!{scope} = distinct !DILexicalBlock(scope: !2, file: !1, line: {i}, column: 3)
!{place} = !DILocation(line: {i}, column: 7, scope: !{scope})
!{variable} = !DILocalVariable(name: "x{i}", scope: !{scope}, file: !1, line: {i})
"#
        )
    });
    let unit = r#"!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "k.c", directory: "")
!2 = distinct !DISubprogram(name: "k", file: !1, spFlags: DISPFlagDefinition, unit: !0)
"#;
    kernel(&body, &format!("%x{count}")).replacen("#0 {", "#0 !dbg !2 {", 1) + unit + &nodes
}

/// One block, whose accumulators take nearly all of the registers of gfx942.
fn matrix_products(operations: usize) -> String {
    const ACCUMULATORS: usize = 28;
    const TILE: &str = "<16 x float>";
    let count = operations / 3;
    let product = |i: usize| {
        let accumulator = match i.checked_sub(ACCUMULATORS) {
            Some(earlier @ 1..) => format!("%m{earlier}"),
            _ => "zeroinitializer".into(),
        };
        format!(
            "{}  %m{i} = call {TILE} @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %v{i}, <4 x half> %v{}, {TILE} {accumulator}, i32 0, i32 0, i32 0)\n",
            load(i, "<4 x half>"),
            i.saturating_sub(5).max(1)
        )
    };
    let stores = each(ACCUMULATORS, |n| {
        format!(
            "  %out{n} = getelementptr {TILE}, ptr addrspace(1) %own, i32 {}
  store {TILE} %m{}, ptr addrspace(1) %out{n}\n",
            64 * n,
            count + 1 - n
        )
    });
    kernel(&(each(count, product) + &stores), "%x0")
}
