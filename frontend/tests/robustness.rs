//! Source as people save it, build options, other devices, and source past the limits.

use tuff_abi::{Hardware, Target};
use tuff_frontend::{Macro, Options, Output};

/// On a stack as large as the compiler driver gives.
fn compile_for(source: &[u8], options: &Options, target: &Target) -> Output<Vec<u32>> {
    std::thread::scope(|scope| {
        let job = || tuff_frontend::compile("a.cl", source, options, target);
        std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, job)
            .unwrap()
            .join()
            .unwrap()
    })
}

fn compile(source: impl AsRef<[u8]>) -> Output<Vec<u32>> {
    compile_for(source.as_ref(), &Options::default(), &Target::desktop())
}

#[track_caller]
fn fails_with(source: impl AsRef<[u8]>, message: &str) {
    let output = compile(source);
    assert!(
        output.result.is_none() && output.log.contains(message),
        "{}",
        output.log
    );
}

fn in_kernel(statements: &str) -> String {
    format!("kernel void k(global int *p, int n) {{ {statements} }}")
}

#[test]
fn an_error_shows_its_place_and_line() {
    let log = compile("#define A \\\n 1\nkernel void k(void) {\n\tint x = y;\n}").log;
    assert_eq!(
        log,
        "a.cl:4:10: error: use of undeclared identifier 'y'\n\tint x = y;\n\t        ^\n"
    );
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let plain = "#define A \\\n 1\n// note\nkernel void k(global int *p) { *p = A; }\n";
    let expected = compile(plain).result.unwrap();
    let variants = [
        [b"\xEF\xBB\xBF", plain.as_bytes()].concat(),
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        plain.replace("\\\n", "\\ \n").into(),
        plain.trim_end().into(),
        [plain.as_bytes(), b"\0\0"].concat(),
        [b"/* caf\xE9 */ // \xFF\n", plain.as_bytes()].concat(),
    ];
    for source in variants {
        let output = compile(source);
        assert_eq!(
            (output.result.as_ref(), output.log.as_str()),
            (Some(&expected), "")
        );
    }
    fails_with(
        plain
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
        "UTF-16",
    );
}

#[test]
fn every_kind_of_space_separates_tokens() {
    let plain = " # define A 1 \nkernel void k(global int *p) { *p = A + 2 ; }";
    let expected = compile(plain).result.unwrap();
    for space in "\u{85}\u{A0}\u{1680}\u{2003}\u{200B}\u{2028}\u{202F}\u{3000}\u{FEFF}".chars() {
        let output = compile(plain.replace(' ', &space.to_string()));
        assert_eq!(
            output.result.as_ref(),
            Some(&expected),
            "{space:?}: {}",
            output.log
        );
    }
    // The second byte of this letter is Latin-1's no-break space.
    assert_eq!(compile("constant int voilà = 1;").log, "");
}

#[test]
fn a_pragma_overrides_werror() {
    let options = Options {
        warnings_are_errors: true,
        ..Options::default()
    };
    for (pragma, builds) in [
        ("clang diagnostic ignored \"-Wmultichar\"", true),
        ("GCC diagnostic warning \"-Wall\"", true),
        ("clang diagnostic ignored \"-Wparentheses\"", false),
    ] {
        let source = format!("#pragma {pragma}\nconstant int a = 'ab';");
        let output = compile_for(source.as_bytes(), &options, &Target::desktop());
        assert_eq!(output.result.is_some(), builds, "{pragma}");
    }
}

#[test]
fn include_next_goes_on_from_the_next_folder() {
    let folders = [tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap()];
    let headers = [
        "#include_next <a.h>\nfirst",
        "second __has_include_next(<a.h>)",
    ];
    for (folder, text) in folders.iter().zip(headers) {
        std::fs::write(folder.path().join("a.h"), text).unwrap();
    }
    let options = Options {
        include_dirs: folders.iter().map(|folder| folder.path().into()).collect(),
        ..Options::default()
    };
    let output = tuff_frontend::preprocess("a.cl", b"#include <a.h>", &options, &Target::desktop());
    assert_eq!(output.result.unwrap(), "second 0\nfirst\n");
}

#[test]
fn options_reach_the_source() {
    let define = |text: &str| Macro::Define(text.into());
    let options = Options {
        macros: vec![
            define("S(x)=#x"),
            define("ONE"),
            define("GONE=2"),
            Macro::Undefine("GONE".into()),
        ],
        headers: vec![
            ("lib/a.h".into(), "#include \"b.h\"".into()),
            ("lib/b.h".into(), "#define B 2".into()),
        ],
        single_precision_constant: true,
        fast_relaxed_math: true,
        ..Options::default()
    };
    let source = b"#include <lib/a.h>\n#ifdef GONE\n#error\n#endif
        _Static_assert(sizeof S(ab) == 3 && ONE + B == 3 && sizeof 1.0 == 4 && __FAST_RELAXED_MATH__, \"\");";
    assert_eq!(compile_for(source, &options, &Target::desktop()).log, "");

    let warned = |options| compile_for(b"#warning careful", &options, &Target::desktop());
    assert!(
        warned(Options {
            warnings_are_errors: true,
            ..Options::default()
        })
        .result
        .is_none()
    );
    assert_eq!(
        warned(Options {
            no_warnings: true,
            warnings_are_errors: true,
            ..Options::default()
        })
        .log,
        ""
    );
}

#[test]
fn a_device_without_doubles_or_halves() {
    let target = Target::generic(Hardware {
        double: None,
        half: None,
        ..Hardware::desktop()
    });
    let log = |source: &str| compile_for(source.as_bytes(), &Options::default(), &target).log;
    assert_eq!(
        log(
            "kernel void k(global half *h, global float4 *f) { *f *= 0.1 * M_PI * vload_half(0, h); }"
        ),
        ""
    );
    assert!(log("double d(void);").contains("cl_khr_fp64"));
    assert!(log("float f(global half *h) { return *h; }").contains("cl_khr_fp16"));
}

#[test]
fn unreachable_functions_generate_nothing() {
    let kernel = in_kernel("*p = n;");
    let with_more = compile(format!(
        "int unused(int a) {{ return a * a; }} constant int table[] = {{1}}; {kernel}"
    ));
    assert_eq!(with_more.result.unwrap(), compile(kernel).result.unwrap());
    fails_with(
        format!("int absent(void); {}", in_kernel("*p = absent();")),
        "used but never defined",
    );
}

#[test]
fn assembly_is_an_error_only_where_a_kernel_reaches_it() {
    let function = "static void pause(void) { __asm__(\"nop\"); }";
    assert_eq!(compile(format!("{function} {}", in_kernel(""))).log, "");
    fails_with(
        format!("{function} {}", in_kernel("pause();")),
        "inline assembly",
    );
}

#[test]
fn nesting_is_bounded() {
    let shapes = [
        ("*p = ", "(", "n", ")", ";"),
        ("*p = ", "-(int)", "n", "", ";"),
        ("*p = ", "n ? 1 : ", "n", "", ";"),
        ("*p = ", "p[", "n", "]", ";"),
        ("*p = ", "max(n, ", "n", ")", ";"),
        ("*p = ", "({ int a = ", "n", "; a; })", ";"),
        ("", "{", "", "}", ""),
        ("", "if (n) *p = 1; else ", ";", "", ""),
        ("", "for (int i = 0; n; ) ", ";", "", ""),
        ("int ", "(", "a", ")", ";"),
        ("int a = ", "{", "1", "}", ";"),
        ("", "__typeof__(", "int", ")", " a;"),
    ];
    for (before, open, middle, close, after) in shapes {
        let source = |depth| {
            in_kernel(
                &[
                    before,
                    &open.repeat(depth),
                    middle,
                    &close.repeat(depth),
                    after,
                ]
                .concat(),
            )
        };
        assert_eq!(compile(source(1000)).log, "", "{open}");
        fails_with(source(50_000), "nested more than");
    }
    assert_eq!(
        compile(in_kernel(&format!("*p = n{};", " + n".repeat(15_000)))).log,
        ""
    );
    fails_with(
        in_kernel(&format!("*p = n{};", " + n".repeat(50_000))),
        "operators deep",
    );
    fails_with(
        in_kernel(&format!("if (n{}) *p = 1;", " && n".repeat(50_000))),
        "operators deep",
    );
    fails_with(
        in_kernel(&format!("int {}a;", "*".repeat(50_000))),
        "types are nested",
    );
    fails_with(in_kernel(&"struct { ".repeat(50_000)), "nested more than");
    fails_with(format!("#if {}1", "!".repeat(50_000)), "nested too deeply");
}

#[test]
fn expansion_and_size_are_bounded() {
    let doubling: String = (0..40)
        .map(|n| format!("#define P{} X(P{n})\n", n + 1))
        .collect();
    fails_with(
        format!("#define J(a) a##a\n#define X(a) J(a)\n{doubling} P40"),
        "expansion is too large",
    );
    fails_with(
        format!("#define F(a) a\n{}1{}", "F(".repeat(1100), ")".repeat(1100)),
        "nested more than",
    );
    let options = Options {
        headers: vec![("a.h".into(), "#include \"a.h\"".into())],
        ..Options::default()
    };
    assert!(
        compile_for(b"#include \"a.h\"", &options, &Target::desktop())
            .log
            .contains("nested more than")
    );
    fails_with("constant char a[1L << 30] = {1};", "cannot be larger");
    fails_with("typedef int a[1L << 62];", "too large");
    fails_with(
        "constant char a[] = {[0 ... 1 << 27] = 1};",
        "too many elements",
    );
    fails_with(in_kernel(&"n = ;".repeat(100)), "too many errors");
}

/// Every way of cutting a token out of a file, or of ending it early, gives a result or an error.
#[test]
fn damaged_source_never_panics() {
    for name in ["declarations", "control", "vectors", "layout"] {
        let text = std::fs::read_to_string(format!(
            "{}/tests/accepted/{name}.cl",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let cuts: Vec<usize> = text
            .match_indices(|c: char| c.is_ascii_punctuation())
            .map(|(at, _)| at)
            .collect();
        for pair in cuts.windows(2).step_by(3) {
            for source in [
                text[..pair[0]].to_owned(),
                [&text[..pair[0]], &text[pair[1]..]].concat(),
            ] {
                let output = tuff_frontend::compile(
                    "a.cl",
                    source.as_bytes(),
                    &Options::default(),
                    &Target::desktop(),
                );
                assert_eq!(
                    output.result.is_none(),
                    output.log.contains("error: "),
                    "{source}"
                );
            }
        }
    }
}
