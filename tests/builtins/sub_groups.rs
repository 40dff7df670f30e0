//! Sub-group functions in control flow that only some of a work-group's sub-groups take.

use tuff_tests::{Gpu, tuff};

/// Which sub-groups take part.
const CONDITIONS: [&str; 3] = ["group == 0", "group != 0", "group % 2 == 1"];

/// Runs `statements` in the chosen sub-groups. They leave `ok` true, and may use a word of `shared` and
/// of `scratch` for each work-item. Then all meet at a barrier, and read what another sub-group wrote.
fn check(gpu: &Gpu, statements: &str) {
    const ITEMS: usize = 128;
    // No hardware has sub-groups of 4 alone, so they are parts of its own.
    let narrow = (
        "__attribute__((intel_reqd_sub_group_size(4)))",
        CONDITIONS[2],
    );
    for (size, condition) in CONDITIONS
        .map(|condition| ("", condition))
        .into_iter()
        .chain([narrow])
    {
        let source = format!(
            "{size} kernel void test(global int *results, global int *scratch) {{
                local int shared[{ITEMS}], verdicts[{ITEMS}];
                int id = get_local_id(0), group = get_sub_group_id();
                int lane = get_sub_group_local_id(), lanes = get_sub_group_size();
                int next = id - lane + (lane + 1) % lanes;
                bool ok = true;
                if ({condition}) {{ {statements} }}
                verdicts[id] = ok ? id : -1;
                barrier(CLK_LOCAL_MEM_FENCE);
                results[{ITEMS} - 1 - id] = verdicts[{ITEMS} - 1 - id];
            }}"
        );
        let results = gpu.buffer(&[-2; ITEMS]).unwrap();
        let scratch = gpu.buffer(&[0; ITEMS]).unwrap();
        let options = "-cl-std=CL3.0";
        gpu.run(&source, options, &[&results, &scratch], &[ITEMS], &[ITEMS]);
        let expected: Vec<i32> = (0..ITEMS as i32).collect();
        let results = gpu.read(&results).unwrap();
        assert_eq!(results, expected, "{size} if ({condition}) {statements}");
    }
}

fn with_sub_groups() -> Option<Gpu> {
    Some(tuff()).filter(|gpu| gpu.device().has_extension("cl_khr_subgroup_ballot"))
}

#[test]
fn barriers_that_some_sub_groups_skip() {
    let Some(gpu) = with_sub_groups() else { return };
    for (memory, fence) in [("shared", "LOCAL"), ("scratch", "GLOBAL")] {
        // Each sub-group passes values round its ring a different number of times.
        let statements = format!(
            "{memory}[id] = lane;
            for (int round = 0; round <= group; round++) {{
                sub_group_barrier(CLK_{fence}_MEM_FENCE);
                int passed = {memory}[next];
                sub_group_barrier(CLK_{fence}_MEM_FENCE, memory_scope_sub_group);
                {memory}[id] = passed;
            }}
            sub_group_barrier(0);
            ok = {memory}[id] == (lane + group + 1) % lanes;"
        );
        check(&gpu, &statements);
    }
}

#[test]
fn fences_that_some_sub_groups_skip() {
    let Some(gpu) = with_sub_groups() else { return };
    for fence in [
        "mem_fence(CLK_LOCAL_MEM_FENCE)",
        "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group)",
        "atomic_store_explicit((global atomic_int *)scratch + id, 1, memory_order_release, memory_scope_work_group)",
    ] {
        check(
            &gpu,
            &format!("for (int round = 0; round <= group; round++) {fence};"),
        );
    }
}

#[test]
fn collectives_that_some_sub_groups_skip() {
    let Some(gpu) = with_sub_groups() else { return };
    let statements = "
        ok &= sub_group_all(lane < lanes) && sub_group_any(lane == 1) && !sub_group_any(id < 0);
        ok &= sub_group_broadcast(id, 1) == id - lane + 1;
        ok &= sub_group_broadcast_first((long)id << 32) == (long)(id - lane) << 32;
        ok &= sub_group_elect() == (lane == 0);
        ok &= sub_group_non_uniform_all_equal(group) && !sub_group_non_uniform_all_equal(id);
        ok &= sub_group_ballot_bit_count(sub_group_ballot(lane & 1)) == lanes / 2;
        ok &= sub_group_shuffle(id, (lane + 1) % lanes) == next;
        ok &= sub_group_shuffle_xor(id, 1) == (id ^ 1);
        ok &= sub_group_rotate(id, 1) == next;
        ok &= sub_group_scan_exclusive_add(1) == lane;
        ok &= sub_group_scan_inclusive_max((float)id) == id;
        ok &= sub_group_reduce_min((ulong)id) == id - lane;
        ok &= sub_group_clustered_reduce_add(lane, 2) == (lane | 1) * 2 - 1;
        for (int round = 0; round <= group; round++)
            ok &= sub_group_reduce_add(round) == round * lanes;";
    check(&gpu, statements);
}
