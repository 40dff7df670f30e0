// Offsets and the count are in words.
struct Run {
    before_offset: u32,
    after_offset: u32,
    target_offset: u32,
    count: u32,
}

var<immediate> run: Run;

@group(0) @binding(0) var<storage, read> before: array<u32>;
@group(0) @binding(1) var<storage, read> after: array<u32>;
@group(0) @binding(2) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= run.count {
        return;
    }
    let value = after[run.after_offset + id.x];
    let changes = value ^ before[run.before_offset + id.x];
    if changes == 0u {
        return;
    }
    // The top bit of each byte that has changed, then all of its bits.
    let tops = (((changes & 0x7f7f7f7fu) + 0x7f7f7f7fu) | changes) & 0x80808080u;
    let mask = (tops >> 7u) * 0xffu;
    let at = run.target_offset + id.x;
    destination[at] = (destination[at] & ~mask) | (value & mask);
}
