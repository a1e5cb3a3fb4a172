//! Prints the equations as Rust.

use std::path::PathBuf;
use std::{env, fs, io};

use gridgraft_kernels::pass::Operator;
use gridgraft_kernels::pointwise::Pointwise;
use gridgraft_kernels::system::print::rust;
use gridgraft_kernels::{
    Function, bssn, curvilinear, differences, flow, gradients, horizon, pointwise, shallow_water, wave, weno,
    wormhole,
};

fn main() -> io::Result<()> {
    let systems = [
        ("pointwise", pointwise::functions()),
        ("curvilinear", curvilinear::functions()),
        ("analysis", bssn::analysis::functions()),
        ("gradients", gradients::functions()),
        ("horizon", horizon::functions()),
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
    let mut steps = vec![wave::STEP, differences::STEP];
    let mut in_place = Vec::new();
    if cfg!(feature = "bssn") {
        steps.extend(bssn::steps());
        in_place.push(&bssn::ALGEBRAIC_CONSTRAINTS);
        in_place.extend(bssn::mclachlan::pointwise_functions());
    }
    let operators = if cfg!(feature = "flow") { flow::operators() } else { Vec::new() };
    fs::write(out.join("operators.rs"), operator_routines(&operators))?;
    fs::write(out.join("pointwise.rs"), pointwise_routines(&in_place))?;
    fs::write(out.join("steps.rs"), rust::module(&steps))?;
    fs::write(out.join("printed.rs"), systems.map(module).concat())
}

/// See `src/pointwise.rs`.
fn pointwise_routines(functions: &[&Pointwise]) -> String {
    routines(functions.iter().map(|function| {
        let passes: String = function.functions().iter().map(Function::rust).collect();
        (function.name.into(), format!("{passes}routine!({});", function.arrays))
    }))
}

/// See `src/operators.rs`.
fn operator_routines(operators: &[Operator]) -> String {
    routines(operators.iter().map(|operator| {
        let (name, [arguments, results]) = (operator.name(), operator.arity());
        let code = format!("{}routine!({name}, {arguments}, {results});", operator.function().rust());
        (name, code)
    }))
}

/// A module for each name and its code, which defines `run`, and the table `ROUTINES` of them all.
fn routines(named: impl Iterator<Item = (String, String)>) -> String {
    let mut modules = String::new();
    let mut table = String::new();
    for (name, code) in named {
        modules += &format!("mod {name} {{\nuse super::*;\n{code}\n}}\n");
        table += &format!("({name:?}, {name}::run),\n");
    }
    modules + &format!("pub static ROUTINES: &[(&str, Routine)] = &[\n{table}];\n")
}
