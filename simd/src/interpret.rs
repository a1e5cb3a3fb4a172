//! Runs a step that was not printed when the library was built, one point at a time.
//!
//! That is slow, but gives the bits of printed code. So a new system runs before it is listed in `build.rs`.

use std::sync::{Mutex, PoisonError};

use gridgraft_kernels::graph::Statement;
use gridgraft_kernels::system::print::rust::{Recorded, load, store};
use gridgraft_kernels::system::{Slot, Step};

use crate::steps::{Code, Routine, Values};
use crate::{F64, Scalar};

/// A step's statements, each with the slot that it reads or sets, if any.
pub(crate) type Program = [(Statement, Option<Slot>)];

/// The routine of `step`, which is recorded at its first use.
pub(crate) fn routine(step: Step) -> &'static Routine {
    static KNOWN: Mutex<Vec<&Routine>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(routine) = known.iter().find(|routine| routine.name == step.name) {
        return routine;
    }
    let Recorded { listing, reads, writes } = Recorded::new(step);
    let slot_of = |statement: &Statement| match statement {
        Statement::Input(text) => reads.iter().copied().find(|&slot| load(slot) == *text),
        Statement::Output(text, _) => writes.iter().copied().find(|&slot| store(slot) == *text),
        _ => None,
    };
    let program = Vec::from_iter(listing.statements().iter().map(|one| (one.clone(), slot_of(one))));
    let code = Code::Interpreted(program.leak());
    known.push(Box::leak(Box::new(Routine {
        name: step.name,
        reads: reads.leak(),
        writes: writes.leak(),
        code,
    })));
    known[known.len() - 1]
}

pub(crate) fn run(program: &Program, values: &mut Values, points: usize) {
    let mut t = vec![0.0_f64; program.len()];
    for x in 0..points {
        for (n, (statement, slot)) in program.iter().enumerate() {
            let slot = || slot.expect("an input or an output has a slot");
            t[n] = match *statement {
                Statement::Constant(value) => value,
                Statement::Input(_) => values.get(slot(), x),
                Statement::Neg(a) => -t[a],
                Statement::Binary("+", _, a, b) => t[a] + t[b],
                Statement::Binary("*", _, a, b) => t[a] * t[b],
                Statement::Binary("/", _, a, b) => t[a] / t[b],
                Statement::Binary(_, _, a, b) => f64::from(t[a] < t[b]),
                Statement::MulAdd(a, b, c) => t[a].mul_add(t[b], t[c]),
                Statement::Select(mask, a, b) => t[if t[mask] == 0.0 { b } else { a }],
                Statement::Call(name, a) => call(name, F64::splat(Scalar, t[a])).first(),
                Statement::Output(_, a) => {
                    values.strip_mut(slot())[x] = t[a];
                    continue;
                }
            };
        }
    }
}

fn call(name: &str, argument: F64<Scalar>) -> F64<Scalar> {
    match name {
        "fabs" => argument.fabs(),
        "sqrt" => argument.sqrt(),
        "rcbrt" => argument.rcbrt(),
        "normaliser" => argument.normaliser(),
        "exp" => argument.exp(),
        "log" => argument.log(),
        _ => panic!("there is no {name} in double precision"),
    }
}
