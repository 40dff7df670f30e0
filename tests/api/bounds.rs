//! `TUFF_CHECK=bounds`. The setting is read once, so the work is done by another run of this program.

use crate::process::{is_rerun, rerun};
use crate::raw::*;

const STRAYS: &str = "constant int table[4] = {1, 2, 3, 4};
int peek(const global int *p, int at) { return p[at]; }
kernel void test(global int *out, global const int *in, local int *shared, int n) {
    int own[4] = {0}, i = get_global_id(0);
    local int tile[4];
    if (i != 1) return;
    out[n] = 7;
    out[0] = peek(in, -1) + table[n] + 10;
    own[n] = 1, tile[n] = 2;
    shared[n] = 3;
    atomic_inc(out + n + 1);
    global int *both[2] = {out, (global int *)in};
    out[1] = both[n & 1][1000] + own[n & 3] + 20;
    vstore2((int2)(30, 40), 0, out + 3);
}";

/// Does nothing unless accesses are checked, since it would damage this process.
#[test]
fn strays() {
    if std::env::var_os("TUFF_CHECK").is_none() {
        return;
    }
    let gpu = tuff();
    let whole = gpu.buffer(&[-1i32; 64]).unwrap();
    let input = gpu.buffer(&[5i32; 4]).unwrap();
    let part = make!(clCreateSubBuffer(
        whole.raw(),
        0,
        CL_BUFFER_CREATE_TYPE_REGION,
        source(&[0usize, 16])
    ));
    let kernel = gpu.program(STRAYS, "").kernel("test").unwrap();
    kernel
        .set_args(&[&whole, &input, &Local(16), &4i32])
        .unwrap();
    set_mem(&kernel, 0, part);
    gpu.enqueue(&kernel, &[2], &[2]).unwrap();
    assert_eq!(gpu.read(&whole).unwrap()[..6], [10, 20, -1, 30, -1, -1]);
    call!(clReleaseMemObject(part));
}

#[test]
fn bad_accesses_are_skipped_and_reported() {
    let [_, report] = rerun(
        &["--exact", "bounds::strays"],
        &[("TUFF_CHECK", "bounds".as_ref())],
    );
    let expected = [
        "7: it writes 4 bytes at offset 16 of an object of 16",
        "2: it reads 4 bytes at offset -4 of an object of 16",
        "8: it reads 4 bytes at offset 16 of an object of 16",
        "9: it writes 4 bytes at offset 16 of an object of 16",
        "10: it writes 4 bytes at offset 16 of an object of 16",
        "11: it atomically accesses 4 bytes at offset 20 of an object of 16",
        "13: it reads 4 bytes outside its objects",
        "14: it writes 4 bytes at offset 16 of an object of 16",
    ];
    let expected =
        expected.map(|end| format!("tuff: kernel test, work-item (1, 0, 0), <source>:{end}\n"));
    assert_eq!(report, expected.concat());
}

/// Does nothing unless accesses are checked, since a GPU may fault on it.
#[test]
fn misaligned() {
    if std::env::var_os("TUFF_CHECK").is_none() {
        return;
    }
    let source = "kernel void test(global ulong *out, int at) {
        ulong own[2] = {0, 0};
        *(uint *)((uchar *)own + at) = 0x04030201;
        *out = own[0];
    }";
    let gpu = tuff();
    let out = gpu.buffer(&[0u64]).unwrap();
    gpu.run(source, "", &[&out, &3i32], &[1], &[]);
    assert_eq!(gpu.read(&out).unwrap(), [0x04030201 << 24]);
}

#[test]
fn a_misaligned_access_is_made_and_reported() {
    let [_, report] = rerun(
        &["--exact", "bounds::misaligned"],
        &[("TUFF_CHECK", "bounds".as_ref())],
    );
    let expected = "<source>:3: it writes 4 bytes at an address that is not a multiple of 4\n";
    assert_eq!(
        report,
        format!("tuff: kernel test, work-item (0, 0, 0), {expected}")
    );
}

#[test]
fn a_flood_from_one_site_is_one_report_and_hides_nothing() {
    if is_rerun() {
        let text = r#"kernel void test(global int *p) {
        size_t i = get_global_id(0);
        p[i + 1] = 1;
        if (i + 1 != get_global_size(0)) return;
        p[0] = p[-1];
        printf("<the last>");
    }"#;
        let gpu = tuff();
        let kernel = gpu.program(text, "").kernel("test").unwrap();
        let one = gpu.buffer(&[0i32]).unwrap();
        for items in [1 << 18, 1 << 18, 100] {
            gpu.launch(&kernel, &[&one], &[items], &[]).unwrap();
        }
        return;
    }
    let [out, report] = rerun(
        &[
            "--exact",
            "bounds::a_flood_from_one_site_is_one_report_and_hides_nothing",
        ],
        &[("TUFF_CHECK", "bounds".as_ref())],
    );
    assert_eq!(out.matches("<the last>").count(), 3, "{out}");
    assert_eq!(report.lines().count(), 2, "{report}");
    assert!(
        report.contains(":3: it writes") && report.contains(":5: it reads"),
        "{report}"
    );
}

#[test]
fn right_programs_are_unchanged() {
    let filter = ["launches::", "images::", "process::prints"];
    let [_, report] = rerun(&filter, &[("TUFF_CHECK", "bounds".as_ref())]);
    assert!(!report.contains("tuff: kernel"), "{report}");
}
