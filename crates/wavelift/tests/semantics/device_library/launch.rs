//! Ids, sizes, and the memory that a generic pointer leads to.

use wavelift_runtime::{Array, Case, Element};

use crate::engine::{Engine, chips};

const GRID: [u64; 3] = [2, 3, 2];
const BLOCK: [u64; 3] = [5, 2, 3];

/// What each thread leaves in `%result`, in the order of the global linear ids.
fn results(engine: Engine, preamble: &str, attributes: &str, body: &str) -> Vec<u64> {
    let source = format!(
        "declare i64 @__ockl_get_global_linear_id()
        {preamble}
        define amdgpu_kernel void @k(ptr addrspace(1) %all) {attributes} {{
          %i = call i64 @__ockl_get_global_linear_id()
          %own = getelementptr i64, ptr addrspace(1) %all, i64 %i
          %given = load i32, ptr addrspace(1) %own
          {body}
          store i64 %result, ptr addrspace(1) %own
          ret void
        }}"
    );
    let threads = GRID.iter().chain(&BLOCK).product();
    let case = Case::new("k", GRID.map(|n| n as u32), BLOCK.map(|n| n as u32))
        .buffer(Array::from_bits(Element::I64, (0..threads).map(|i| i % 5)));
    let verdict = engine.run(&source, &case).unwrap_or_else(|error| panic!("{error} in {source}"));
    verdict.buffer(0).unwrap().bits().collect()
}

/// The global id of a thread along an axis, and the grid's and the block's size there.
fn along(thread: u64, axis: usize) -> [u64; 3] {
    let sizes = [0, 1, 2].map(|axis| GRID[axis] * BLOCK[axis]);
    match axis {
        0..3 => {
            [thread / sizes[..axis].iter().product::<u64>() % sizes[axis], GRID[axis], BLOCK[axis]]
        }
        _ => [0, 1, 1],
    }
}

#[test]
fn ids_and_sizes() {
    let functions: [(&str, fn([u64; 3]) -> u64); 8] = [
        ("global_id", |[id, ..]| id),
        ("local_id", |[id, _, block]| id % block),
        ("group_id", |[id, _, block]| id / block),
        ("global_offset", |_| 0),
        ("local_size", |[.., block]| block),
        ("enqueued_local_size", |[.., block]| block),
        ("num_groups", |[_, grid, _]| grid),
        ("global_size", |[_, grid, block]| grid * block),
    ];
    for (turn, (name, exact)) in functions.into_iter().enumerate() {
        let forms = [("%given", ""), ("1", ""), ("%given", r#""uniform-work-group-size"="true""#)];
        for (chip, (axis, attributes)) in
            chips(turn).into_iter().zip(forms.into_iter().cycle().skip(turn))
        {
            let callee = format!("i64 @__ockl_get_{name}");
            let (declaration, body) =
                (format!("declare {callee}(i32)"), format!("%result = call {callee}(i32 {axis})"));
            for (thread, got) in
                (0..).zip(results(Engine::Simulator(chip), &declaration, attributes, &body))
            {
                let axis = axis.parse().unwrap_or(thread as usize % 5);
                assert_eq!(
                    got,
                    exact(along(thread, axis)),
                    "{}: {name}({axis}) in {thread}",
                    chip.name
                );
            }
        }
    }
}

#[test]
fn linear_ids_and_dimensions() {
    let preamble = "declare i64 @__ockl_get_local_linear_id()\ndeclare i32 @__ockl_get_work_dim()";
    let body = "%local = call i64 @__ockl_get_local_linear_id()
        %count = call i32 @__ockl_get_work_dim()
        %wide = zext i32 %count to i64
        %high = mul i64 %wide, 1000
        %result = add i64 %high, %local";
    for chip in chips(0) {
        for (thread, got) in (0..).zip(results(Engine::Simulator(chip), preamble, "", body)) {
            let local = (0..3)
                .rfold(0, |outer, axis| outer * BLOCK[axis] + along(thread, axis)[0] % BLOCK[axis]);
            assert_eq!(got, 3000 + local, "{}", chip.name);
        }
    }
}

/// `%p` leads to workgroup memory if `%given` is 0, to private memory if it is 1, and else to global.
const ANY_POINTER: &str = "%variable = alloca i64, addrspace(5)
    store i64 11, ptr addrspace(5) %variable
    %thread = call i64 @__ockl_get_local_linear_id()
    %slot = getelementptr i64, ptr addrspace(3) @shared, i64 %thread
    store i64 10, ptr addrspace(3) %slot
    %local = addrspacecast ptr addrspace(3) %slot to ptr
    %private = addrspacecast ptr addrspace(5) %variable to ptr
    %global = addrspacecast ptr addrspace(1) %own to ptr
    %is0 = icmp eq i32 %given, 0
    %is1 = icmp eq i32 %given, 1
    %other = select i1 %is1, ptr %private, ptr %global
    %p = select i1 %is0, ptr %local, ptr %other";

fn check_pointers(declarations: &str, body: &str, wanted: [u64; 5]) {
    let preamble = format!(
        "@shared = addrspace(3) global [32 x i64] poison
        declare i64 @__ockl_get_local_linear_id()
        {declarations}"
    );
    for chip in chips(1) {
        let got =
            results(Engine::Simulator(chip), &preamble, "", &format!("{ANY_POINTER}\n{body}"));
        assert!(got.chunks(5).all(|five| five == wanted), "{}: {body}: {got:?}", chip.name);
    }
}

#[test]
fn address_tests() {
    for (name, own, wanted) in
        [("local", "%local", [1, 0, 0, 0, 0]), ("private", "%private", [0, 1, 0, 0, 0])]
    {
        let callee = format!("i1 @__ockl_is_{name}_addr");
        for (pointer, wanted) in
            [("%p", wanted), (own, [1; 5]), ("%global", [0; 5]), ("null", [0; 5])]
        {
            let body = format!("%is = call {callee}(ptr {pointer})\n%result = zext i1 %is to i64");
            check_pointers(&format!("declare {callee}(ptr)"), &body, wanted);
        }
    }
}

#[test]
fn casts_give_null_for_other_memory() {
    for (name, space, wanted) in [
        ("local", 3, [10, 9, 9, 9, 9]),
        ("private", 5, [9, 11, 9, 9, 9]),
        ("global", 1, [9, 9, 2, 3, 4]),
    ] {
        let ty = format!("ptr addrspace({space})");
        let body = format!(
            "%cast = call {ty} @__ockl_to_{name}(ptr %p)
              %is_null = icmp eq {ty} %cast, addrspacecast (ptr null to {ty})
              br i1 %is_null, label %none, label %some
            none:
              br label %end
            some:
              %found = load i64, {ty} %cast
              br label %end
            end:
              %result = phi i64 [9, %none], [%found, %some]"
        );
        check_pointers(&format!("declare {ty} @__ockl_to_{name}(ptr)"), &body, wanted);
    }
}

#[test]
fn results_and_atomic_sums_reach_any_memory() {
    let declarations = "declare float @__ocml_frexp_f32(float, ptr)
        declare void @__ockl_atomic_add_noret_f32(ptr, float)";
    let stored = "call float @__ocml_frexp_f32(float 40.0, ptr %p)\n%result = load i64, ptr %p";
    check_pointers(declarations, stored, [6; 5]);
    let added = "store float 1.5, ptr %p
        call void @__ockl_atomic_add_noret_f32(ptr %p, float 2.5)
        %sum = load atomic float, ptr %p monotonic, align 4
        %result = fptoui float %sum to i64";
    check_pointers(declarations, added, [4; 5]);
}

#[test]
fn a_wait_lasts_its_ticks() {
    let preamble = "declare i64 @__ockl_steadyctr_u64()\ndeclare void @__ockl_rtcwait_u32(i32)";
    let body = "%start = call i64 @__ockl_steadyctr_u64()
        call void @__ockl_rtcwait_u32(i32 500)
        %end = call i64 @__ockl_steadyctr_u64()
        %result = sub i64 %end, %start";
    for chip in chips(2) {
        let ticks = results(Engine::Simulator(chip), preamble, "", body);
        assert!(
            ticks.iter().all(|ticks| (500..1 << 32).contains(ticks)),
            "{}: {ticks:?}",
            chip.name
        );
    }
}
