//! Compiles each WGSL shader to a Rust array of SPIR-V words.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv::Op;
use std::{env, fs, path::Path};

fn main() {
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    let read = |name: &str| {
        let path = format!("src/{name}.wgsl");
        println!("cargo::rerun-if-changed={path}");
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
    };
    let sources = [
        ("copy_bytes", read("rect") + &read("copy_bytes")),
        ("copy_vectors", read("rect") + &read("copy_vectors")),
        ("merge", read("merge")),
    ];
    for (name, source) in sources {
        let words = compile(&source);
        fs::write(
            Path::new(&out).join(format!("{name}.rs")),
            format!("{words:?}"),
        )
        .expect("OUT_DIR is writable");
    }
}

fn compile(source: &str) -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    let mut words =
        spv::write_vec(&module, &info, &options, None).expect("a valid module can be written");
    relax_atomics(&mut words);
    words
}

/// naga gives relaxed atomics a storage class in their semantics, which Vulkan forbids. Makes those 0.
fn relax_atomics(words: &mut [u32]) {
    const HEADER: usize = 5;
    let mut at = HEADER;
    let mut unsigned = None;
    let mut zero = None;
    while at < words.len() {
        let length = (words[at] >> 16) as usize;
        let op = Op::from_u32(words[at] & 0xffff);
        match (op, &mut words[at + 1..at + length]) {
            (Some(Op::TypeInt), [id, 32, 0]) => unsigned = Some(*id),
            (Some(Op::Constant), [ty, id, 0]) if Some(*ty) == unsigned => zero = Some(*id),
            (Some(Op::AtomicAnd | Op::AtomicOr), [.., semantics, _]) => {
                *semantics = zero.expect("the shader has a 0u")
            }
            _ => {}
        }
        at += length;
    }
}
