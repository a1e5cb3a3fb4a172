//! Prints the equations as Rust.

use std::path::PathBuf;
use std::{env, fs, io};

use gridgraft_kernels::system::print::rust;
use gridgraft_kernels::{Function, bssn, gradients, pointwise, shallow_water, weno, wormhole};

fn main() -> io::Result<()> {
    let systems = [
        ("pointwise", pointwise::functions()),
        ("analysis", bssn::analysis::functions()),
        ("gradients", gradients::functions()),
        ("shallow_water", shallow_water::functions()),
        ("weno", weno::functions()),
        ("wormhole", wormhole::functions()),
    ];
    let module = |(name, functions): (&str, Vec<Function>)| {
        let functions: String = functions.iter().map(Function::rust).collect();
        format!("pub mod {name} {{\nuse super::*;\n{functions}}}\n")
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
    let steps = if cfg!(feature = "bssn") { bssn::steps() } else { Vec::new() };
    fs::write(out.join("steps.rs"), rust::module(&steps))?;
    fs::write(out.join("printed.rs"), systems.map(module).concat())
}
