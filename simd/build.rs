//! Prints the equations as Rust.

use std::path::PathBuf;
use std::{env, fs, io};

use gridgraft_kernels::{Function, bssn, gradients, shallow_water, weno, wormhole};

fn main() -> io::Result<()> {
    let systems = [
        ("pointwise", bssn::pointwise::functions()),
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
    fs::write(out.join("bssn.rs"), bssn::print::rust())?;
    fs::write(out.join("printed.rs"), systems.map(module).concat())
}
