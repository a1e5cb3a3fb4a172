//! The steps as Rust, for `gridgraft-simd`.

use std::fmt::Write;

use super::{Needs, run};
use crate::bssn::{Slot, Step, stencil};
use crate::graph::{Language, Listing};
use crate::scheme::GHOST_WIDTHS;
use crate::{Expr, Precision};

/// The plans, and the function `routine`, which gives the printed form of a step.
pub fn rust() -> String {
    let text_of = |slot: Slot| {
        format!(
            "F64::load(simd, &{}[{}].0[lane..])",
            if slot.is_jet() { "jets" } else { "slots" },
            slot.index()
        )
    };
    let (mut functions, mut arms) = (String::new(), String::new());
    for (number, step) in Step::all().enumerate() {
        let store = |&(slot, value): &(Slot, Expr)| {
            (format!("{{}}.store(&mut slots[{}].0[lane..])", slot.index()), value)
        };
        let listing = Listing::record(|| run(&[step], text_of).values().iter().map(store).collect());
        let Needs { first, second } = Needs::of(&listing, text_of);
        let body = listing.print(Language::Rust, Precision::F64);
        let pattern = match step {
            Step::Matter(model) => format!("Matter(Matter::{model:?})"),
            _ => format!("{step:?}"),
        };
        _ = writeln!(
            functions,
            "#[inline(always)]\nfn step{number}<S: Simd>(simd: S, jets: &Jets, slots: &mut Slots, points: usize) {{\n\
             for lane in lanes_up_to::<S>(points) {{\n{body}}}\n}}"
        );
        _ = writeln!(
            arms,
            "Step::{pattern} => Routine {{ run: |isa, jets, slots, points| dispatch!(isa, |simd| step{number}(simd, jets, slots, points)), \
             first: {first:#x}, second: {second:#x} }},"
        );
    }
    let plans: String = GHOST_WIDTHS.map(|width| stencil::plan(width).rust()).collect();
    format!(
        "{plans}{functions}pub fn routine(step: Step) -> Routine {{\nmatch step {{\n{arms}\
         _ => panic!(\"there is no {{step:?}}\"),\n}}\n}}\n"
    )
}
