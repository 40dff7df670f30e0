@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
// The destination again, for words that a row shares with its neighbours.
@group(0) @binding(2) var<storage, read_write> edges: array<atomic<u32>>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    // A row that starts in the last byte of a word touches this many words.
    let unit = locate(id.x, (rect.width + 6u) / 4u);
    let word = unit.target_row / 4u + unit.index;
    let start = max(word * 4u, unit.target_row);
    let end = min(word * 4u + 4u, unit.target_row + rect.width);
    if !unit.inside || start >= end {
        return;
    }

    let count = end - start;
    let at = unit.source_row + (start - unit.target_row);
    let skip = at % 4u;
    var value = source[at / 4u] >> (skip * 8u);
    if skip + count > 4u {
        value |= source[at / 4u + 1u] << (32u - skip * 8u);
    }

    if count == 4u {
        destination[word] = value;
    } else {
        let shift = start % 4u * 8u;
        let mask = ((1u << (count * 8u)) - 1u) << shift;
        atomicAnd(&edges[word], ~mask);
        atomicOr(&edges[word], (value << shift) & mask);
    }
}
