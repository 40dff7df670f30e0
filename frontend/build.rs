//! Puts this crate's source into the compile cache's key.

fn main() -> std::io::Result<()> {
    tuff_source_sum::export()
}
