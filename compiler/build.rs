//! Sums up the compiler's source, so that no build of it takes another's cache entries.

fn main() -> std::io::Result<()> {
    let sum = tuff_source_sum::compute()?;
    println!("cargo::rustc-env=TUFF_COMPILER_SUM={sum}");
    Ok(())
}
