//! Hands the linker the board's memory map, the sections that go in it, and defmt's table.

fn main() {
    let memory_map = std::env::var("TICKGATE_MEMORY_MAP").expect(".cargo/config.toml sets it");
    println!("cargo::rerun-if-env-changed=TICKGATE_MEMORY_MAP");
    for script in [&memory_map, concat!(env!("CARGO_MANIFEST_DIR"), "/sections.x")] {
        println!("cargo::rerun-if-changed={script}");
        println!("cargo::rustc-link-arg=-T{script}");
    }
    println!("cargo::rustc-link-arg=-Tdefmt.x");
}
