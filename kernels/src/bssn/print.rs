//! How the steps are cut into functions for each back end.
//!
//! The CPU gets each step as a function of its own, so its code grows with the number of steps and
//! not with the number of their combinations. A GPU gets just the chain in use, as one graph.

use std::fmt::Write;

use super::fields::{CHI, MAX_FIELDS, PARITY, SHIFT};
use super::stencil::{self, PLAN_LENGTH, Part, TAPS};
use super::{Diagnostic, Matter, Parameter, Point, Slot, Step, pointwise, transported};
use crate::graph::{Language, Listing, Split};
use crate::scheme::{GHOST_WIDTHS, Scheme};
use crate::tensor::PAIRS;
use crate::{Expr, Function, Precision};

fn run(steps: &[Step], text_of: fn(Slot) -> String) -> Point {
    let mut point = Point::new(text_of);
    steps.iter().for_each(|step| step.apply(&mut point));
    point
}

/// A bit for each field for which `holds` is true.
fn field_mask(holds: impl Fn(usize) -> bool) -> u32 {
    (0..MAX_FIELDS).filter(|&field| holds(field)).map(|field| 1 << field).sum()
}

/// The plans, and the function `routine`, which gives the printed form of a step.
pub fn rust() -> String {
    let text_of = |slot: Slot| format!("F64::load(simd, &slots[{}].0[lane..])", slot.index());
    let (mut functions, mut arms) = (String::new(), String::new());
    for (number, step) in Step::all().enumerate() {
        let store = |&(slot, value): &(Slot, Expr)| {
            (format!("{{}}.store(&mut slots[{}].0[lane..])", slot.index()), value)
        };
        let listing = Listing::record(|| run(&[step], text_of).values().iter().map(store).collect());
        let first = field_mask(|field| (0..3).any(|axis| listing.reads(&text_of(Slot::First(field, axis)))));
        let second =
            field_mask(|field| (0..6).any(|axes| listing.reads(&text_of(Slot::Second(field, axes)))));
        let body = listing.print(Language::Rust, Precision::F64);
        let pattern = match step {
            Step::Matter(model) => format!("Matter(Matter::{model:?})"),
            _ => format!("{step:?}"),
        };
        _ = writeln!(
            functions,
            "#[inline(always)]\nfn step{number}<S: Simd>(simd: S, slots: &mut Slots) {{\n\
             for lane in lanes::<S>() {{\n{body}}}\n}}"
        );
        _ = writeln!(
            arms,
            "Step::{pattern} => Routine {{ run: |isa, slots| dispatch!(isa, |simd| step{number}(simd, slots)), \
             first: {first:#x}, second: {second:#x} }},"
        );
    }
    let plans: String = GHOST_WIDTHS.map(|width| stencil::plan(width).rust()).collect();
    format!(
        "{plans}{functions}pub fn routine(step: Step) -> Routine {{\nmatch step {{\n{arms}\
         _ => panic!(\"there is no {{step:?}}\"),\n}}\n}}\n"
    )
}

/// How printed CUDA reads an input from `p`, which is a `Point` of `bssn/point.cuh`.
fn cuda_input(slot: Slot) -> String {
    match slot {
        Slot::Value(field) => format!("p.value({field})"),
        Slot::First(field, axis) => format!("p.first({field}, {axis})"),
        Slot::Second(field, axes) => format!("p.second({field}, {}, {})", PAIRS[axes].0, PAIRS[axes].1),
        Slot::Source(n) => format!("p.source({n})"),
        Slot::Position(axis) => format!("p.position({axis})"),
        Slot::Parameter(n) => format!("p.block.parameters[{n}]"),
        _ => panic!("{slot:?} is read before a step has set it"),
    }
}

fn cuda_pass(name: &str, equations: impl FnOnce() -> Vec<(String, Expr)>) -> String {
    let body = Listing::record(equations).print(Language::Cuda, Precision::F64);
    format!(
        "template <class P, class Out>\n__device__ __forceinline__ void {name}(const P &p, Out out) {{\n{body}}}\n"
    )
}

/// The constants and small functions that the hand-written CUDA loops use.
pub fn cuda_prelude(scheme: Scheme, matter: Matter) -> String {
    let width = scheme.ghost_width;
    let sizes = [
        ("RADIUS", width - 1),
        ("SPAN", stencil::span(width)),
        ("OVERRUNS_BELOW", (1..).find(|&extent| !stencil::overruns(width, extent)).unwrap_or(0)),
        ("FIRST_IMAGE", scheme.centring.image(1)),
        ("FIELDS", matter.fields()),
        ("MAX_FIELDS", MAX_FIELDS),
        ("PARAMETERS", Parameter::COUNT),
        ("CHI", CHI),
        ("SHIFT", SHIFT),
        ("TAPS", TAPS),
        ("PLAN_LENGTH", PLAN_LENGTH),
    ];
    let parts = Part::ALL.map(|part| (format!("{part:?}").to_uppercase(), part.at(0, 0)));
    let sizes = sizes.map(|(name, value)| (name.to_owned(), value)).into_iter().chain(parts);
    let odd = |axis: usize| field_mask(|field| PARITY[field][axis] < 0.0);
    let masks = [
        ("ODD_X", odd(0)),
        ("ODD_Y", odd(1)),
        ("ODD_Z", odd(2)),
        ("TRANSPORTED", transported(matter, scheme.gauge)),
    ];

    let mut text: String = sizes.map(|(name, value)| format!("constexpr int {name} = {value};\n")).collect();
    text.extend(masks.map(|(name, mask)| format!("constexpr unsigned {name} = {mask:#x}u;\n")));
    text.extend(pointwise::functions().iter().chain([&stencil::plan(width)]).map(Function::cuda));
    text + &format!("#define make_plan plan_w{width}\n")
}

/// The rates in two passes, because all of their terms at once do not fit the registers.
///
/// `principal` sets `out[field]` to the terms with a second derivative. `lower_order` adds the rest.
pub fn cuda_rates(matter: Matter, gauge: usize) -> String {
    let parts = || {
        let point = run(&Step::rates(matter, gauge), cuda_input);
        let mut split = Split::by((0..6 * MAX_FIELDS).map(|n| point.get(Slot::Second(n / 6, n % 6))));
        let rates = point.values().iter().filter_map(|&(slot, rate)| match slot {
            Slot::Rate(field) => Some((field, split.parts(rate))),
            _ => None,
        });
        let nonzero = |part: Expr| Some(part).filter(|part| part.constant() != Some(0.0));
        rates.map(|(field, (principal, lower))| (field, nonzero(principal), lower)).collect::<Vec<_>>()
    };
    let principal = cuda_pass("principal", || {
        parts()
            .into_iter()
            .filter_map(|(field, principal, _)| Some((format!("out[{field}] = {{}}"), principal?)))
            .collect()
    });
    let lower_order = cuda_pass("lower_order", || {
        let operator = |principal: Option<Expr>| if principal.is_some() { "+=" } else { "=" };
        parts()
            .into_iter()
            .map(|(field, principal, lower)| (format!("out[{field}] {} {{}}", operator(principal)), lower))
            .collect()
    });
    principal + &lower_order
}

/// The function `diagnostic`, which sets `out[n]` to each value of `what`.
pub fn cuda_diagnostic(what: Diagnostic, matter: Matter) -> String {
    cuda_pass("diagnostic", || {
        let point = run(&what.steps(matter), cuda_input);
        what.slots(matter)
            .into_iter()
            .enumerate()
            .map(|(n, slot)| (format!("out[{n}] = {{}}"), point.get(slot)))
            .collect()
    })
}
