@group(0) @binding(0) var<storage, read> source: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> destination: array<vec4<u32>>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let unit = locate(id.x, rect.width / 16u);
    if unit.inside {
        destination[unit.target_row / 16u + unit.index] = source[unit.source_row / 16u + unit.index];
    }
}
