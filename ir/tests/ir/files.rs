//! Each file in `passes/` names its passes on the first line, then has a module, a line `====`, and
//! the last function as those passes must leave it. `BLESS=1` rewrites the expectations.

use std::fs;
use tuff_ir::text::parse;

#[test]
fn passes_give_what_their_files_expect() {
    let files: Vec<_> = fs::read_dir("tests/ir/passes")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!files.is_empty());
    for path in files {
        let text = fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once("====\n").unwrap();
        let mut module = parse(input).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        for pass in input.lines().next().unwrap().split_whitespace().skip(1) {
            crate::run_pass(&mut module, pass);
        }
        let actual = module.functions.last().unwrap().1.to_string();
        if std::env::var_os("BLESS").is_some() {
            fs::write(&path, format!("{input}====\n{actual}")).unwrap();
        } else {
            assert_eq!(actual, expected, "{path:?}");
        }
    }
}

#[test]
fn the_verifier_names_each_broken_invariant() {
    for (body, problem) in [
        (
            "b0 (v0:i32)\n v1:i64 = iadd v0 v0\n return",
            "cannot give i64",
        ),
        ("b0 (v0:i32)\n jump b1\nb1 (v1:i32)\n return", "wrong types"),
        ("b0 (v0:i32)\n branch v0 b1 b1\nb1\n return", "wrong types"),
        ("b0\n jump b0", "leads to the entry"),
        (
            "b0 (v0:f32)\n v1:f32x2 = compose v0 v0 v0\n return",
            "compose cannot give f32x2",
        ),
        (
            "b0 (v0:f16x2)\n v1:f16 = extract.2 v0\n return",
            "extract.2 cannot give f16",
        ),
        (
            "b0 (v0:i64)\n v1:i32 = group.shuffle v0 0:i32\n return",
            "group.shuffle cannot",
        ),
        (
            "b0 (v0:bool)\n v1:i32 = group.ballot v0\n return",
            "group.ballot cannot",
        ),
        (
            "b0\n v0:f32x4 = image.fetch binding.0:image 0:i32\n return",
            "image.fetch cannot",
        ),
        (
            "b0\n v0:i32 = image.query binding.0:sampler 0:i32\n return",
            "image.query cannot",
        ),
        (
            "b0\n store.global.4 buffer.0:i64 binding.0:image\n return",
            "store.global.4 cannot",
        ),
        (
            "b0\n v0:i32 = bitcast binding.0:image\n return",
            "bitcast cannot",
        ),
        (
            "b0\n atomic.add.global buffer.0:i64 1:i32 0:i32\n return",
            "atomic.add.global cannot",
        ),
        (
            "b0 (v0:bool)\n branch v0 b1 b2\nb1\n v1:i32 = zext v0\n jump b2\nb2\n v2:i32 = iadd v1 v1\n return",
            "does not dominate",
        ),
    ] {
        let module = parse(&format!("function f0 test\n{body}")).unwrap();
        let error = tuff_ir::verify(module.functions.last().unwrap().1).unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn the_parser_names_the_line_that_it_cannot_read() {
    let error = parse("function f0 test\nb0\n  v0:i32 = iadd v9 1:i32\n").unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 3: cannot read `v0:i32 = iadd v9 1:i32`"
    );
}
