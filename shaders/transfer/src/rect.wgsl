// Offsets, pitches and the width are in bytes.
struct Rect {
    source_offset: u32,
    source_row_pitch: u32,
    source_slice_pitch: u32,
    target_offset: u32,
    target_row_pitch: u32,
    target_slice_pitch: u32,
    width: u32,
    rows: u32,
    slices: u32,
}

var<immediate> rect: Rect;

// One invocation's work: a unit of the row that starts at these offsets.
struct Unit {
    inside: bool,
    index: u32,
    source_row: u32,
    target_row: u32,
}

fn locate(invocation: u32, units_in_row: u32) -> Unit {
    let line = invocation / units_in_row;
    let slice = line / rect.rows;
    let row = line - slice * rect.rows;
    return Unit(
        slice < rect.slices,
        invocation - line * units_in_row,
        rect.source_offset + row * rect.source_row_pitch + slice * rect.source_slice_pitch,
        rect.target_offset + row * rect.target_row_pitch + slice * rect.target_slice_pitch,
    );
}
