//! The built-ins that a kernel module calls by name.

/// The start of the name that clang gives each, and the library's function for it.
const IMPORTS: [(&str, &str); 10] = [
    // SPIR-V has an instruction for these six, but clang's own writer leaves them as calls.
    ("__to_global", "__generic_to_global"),
    ("__to_local", "__generic_to_local"),
    ("__to_private", "__generic_to_private"),
    ("_Z9mem_fencej", "__mem_fence"),
    ("_Z14read_mem_fencej", "__mem_fence"),
    ("_Z15write_mem_fencej", "__mem_fence"),
    ("_Z26async_work_group_copy_2D2DPU3AS3", "__copy_2d_to_local"),
    (
        "_Z26async_work_group_copy_2D2DPU3AS1",
        "__copy_2d_to_global",
    ),
    ("_Z26async_work_group_copy_3D3DPU3AS3", "__copy_3d_to_local"),
    (
        "_Z26async_work_group_copy_3D3DPU3AS1",
        "__copy_3d_to_global",
    ),
];

/// The library has these under clang's own names, one for each type and address space.
const OVERLOADED: [&str; 5] = [
    "_Z8atom_max",
    "_Z8atom_min",
    "_Z8atom_inc",
    "_Z8atom_dec",
    "_Z9atom_xchg",
];

/// The library's function for a built-in that a module imports under `name`.
pub fn imported_builtin(name: &str) -> Option<&str> {
    if OVERLOADED.iter().any(|start| name.starts_with(start)) {
        return Some(name);
    }
    let (_, function) = IMPORTS.iter().find(|(start, _)| name.starts_with(start))?;
    Some(function)
}
