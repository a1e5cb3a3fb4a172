//! The steps as Rust, for `gridgraft-simd`.

use std::fmt::Write;

use super::{Needs, run};
use crate::bssn::{Slot, Step, stencil};
use crate::graph::{Language, Listing};
use crate::scheme::GHOST_WIDTHS;
use crate::{Expr, Precision};

/// The statements between two fetches. At this pace the rates' steps fetch all that a stage needs.
const FETCH_EVERY: usize = 17;

/// The plans, and the function `routine`, which gives the printed form of a step.
pub fn rust() -> String {
    let (mut functions, mut arms) = (String::new(), String::new());
    for (number, step) in Step::all().enumerate() {
        let listing = Listing::record(|| run(&[step], input).values().iter().map(output).collect());
        let Needs { first, second } = Needs::of(&listing, input);
        let body = with_fetches(&listing.print(Language::Rust, Precision::F64));
        let pattern = match step {
            Step::Matter(model) => format!("Matter(Matter::{model:?})"),
            _ => format!("{step:?}"),
        };
        _ = writeln!(
            functions,
            "#[inline(always)]\n\
             fn step{number}<S: Simd>(simd: S, jets: &[Jets; RUNS], slots: &mut Slots, points: usize, ahead: &mut Ahead) {{\n\
             for vector in 0..vectors::<S>(points) {{\nlet (jets, slots) = at::<S>(vector, jets, slots);\n{body}}}\n}}"
        );
        _ = writeln!(
            arms,
            "Step::{pattern} => Routine {{ run: |isa, jets, slots, points, ahead| dispatch!(isa, |simd| step{number}(simd, jets, slots, points, ahead)), \
             first: {first:#x}, second: {second:#x} }},"
        );
    }
    let plans: String = GHOST_WIDTHS.map(|width| stencil::plan(width).rust()).collect();
    format!(
        "{plans}{functions}pub fn routine(step: Step) -> Routine {{\nmatch step {{\n{arms}\
         _ => panic!(\"there is no {{step:?}}\"),\n}}\n}}\n"
    )
}

/// Spreads fetches from `ahead` among the statements of `body`.
fn with_fetches(body: &str) -> String {
    let statements = Vec::from_iter(body.split_inclusive('\n'));
    let stretches = statements.chunks(FETCH_EVERY);
    let mut text = format!("let share = ahead.share::<S, {}>();\n", stretches.len());
    for (place, stretch) in stretches.enumerate() {
        _ = write!(text, "share.fetch({place});\n{}", stretch.concat());
    }
    text
}

fn input(slot: Slot) -> String {
    format!("F64::load(simd, &{})", place(slot))
}

fn output(&(slot, value): &(Slot, Expr)) -> (String, Expr) {
    (format!("{{}}.store(&mut {})", place(slot)), value)
}

/// Where printed code finds a slot, in the slices that start at the vector at hand.
fn place(slot: Slot) -> String {
    let (array, stride) = if slot.is_jet() { ("jets", "RUN") } else { ("slots", "STRIP") };
    format!("{array}[{} * {stride}..]", slot.index())
}
