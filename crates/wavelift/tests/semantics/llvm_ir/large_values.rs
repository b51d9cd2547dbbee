//! Large aggregates and vectors that are changed a member at a time, and read in between.

use wavelift_target::Chip;

/// A kernel that hashes what it reads of the versions of one value, and the hash that it must store.
/// Each of the `steps` changes one of the last few versions, and reads another.
fn program(is_vector: bool, length: usize, steps: usize) -> (String, u32) {
    let (ty, kind, index) = match is_vector {
        true => (format!("<{length} x i128>"), "element", "i32 "),
        false => (format!("[{length} x i128]"), "value", ""),
    };
    let mut text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
          %v0 = freeze {ty} zeroinitializer
          %h0 = add i32 0, 0\n"
    );
    // For each version, the one that it was made from, and the place that then got its number.
    let (mut versions, mut hash) = (vec![(0, length)], 0u32);
    for new in 1..=steps {
        let (old, place) = (new.saturating_sub(1 + new % 3), new * 7919 % length);
        versions.push((old, place));
        let read = new.saturating_sub(new % 5);
        let at = versions[read.saturating_sub(new % 11)].1 % length;
        let mut history = std::iter::successors(Some(read), |&it| (it > 0).then(|| versions[it].0));
        let found = history.find(|&it| versions[it].1 == at).unwrap_or(0);
        hash = hash.wrapping_mul(31).wrapping_add(3 * found as u32);
        // A member has two parts, and each holds the number.
        let member = new as u128 * (1 << 64 | 1);
        text += &format!(
            "%v{new} = insert{kind} {ty} %v{old}, i128 {member}, {index}{place}
            %e{new} = extract{kind} {ty} %v{read}, {index}{at}
            %top{new} = lshr i128 %e{new}, 63
            %both{new} = add i128 %top{new}, %e{new}
            %word{new} = trunc i128 %both{new} to i32
            %m{new} = mul i32 %h{}, 31
            %h{new} = add i32 %m{new}, %word{new}\n",
            new - 1
        );
        if new % 100 == 0 {
            text += &format!("%whole{new} = freeze {ty} %v{new}\nbr label %b{new}\nb{new}:\n");
        }
    }
    (text + &format!("store i32 %h{steps}, ptr addrspace(1) %out\nret void\n}}\n"), hash)
}

#[test]
fn every_version_keeps_its_own_members() {
    let chip: &'static Chip = &Chip::all()[0];
    // A copy of the longest at each step would be more than a kernel may hold.
    for (length, steps) in [(7, 300), (257, 1000), (30_001, 3000)] {
        for is_vector in [false, true] {
            let (text, hash) = program(is_vector, length, steps);
            let stored = super::run(&text, "k", chip, &[0; 4]).unwrap();
            assert_eq!(stored, hash.to_le_bytes(), "{length} members");
        }
    }
}
