//! The steps as CUDA, for the loops in `cuda/bssn`.

use std::fmt::Write;
use std::ops::Range;

use super::{Needs, field_mask, run};
use crate::bssn::fields::{CHI, MAX_FIELDS, METRIC, PARITY, SHIFT};
use crate::bssn::stencil::{self, PLAN_LENGTH, Part, TAPS};
use crate::bssn::{Diagnostic, Matter, Parameter, Slot, Step, pointwise, transported};
use crate::graph::{Language, Listing, Split, Substitution};
use crate::scheme::Scheme;
use crate::tensor::PAIRS;
use crate::{Expr, Function, Precision};

/// How printed CUDA reads an input from `p`, which is a `Point` of `bssn/point.cuh`.
fn input(slot: Slot) -> String {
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

/// The constants and small functions that the hand-written CUDA loops use.
pub fn prelude(scheme: Scheme) -> String {
    let width = scheme.ghost_width;
    let sizes = [
        ("RADIUS", width - 1),
        ("SPAN", stencil::span(width)),
        ("OVERRUNS_BELOW", (1..).find(|&extent| !stencil::overruns(width, extent)).unwrap_or(0)),
        ("FIRST_IMAGE", scheme.centring.image(1)),
        ("MAX_FIELDS", MAX_FIELDS),
        ("PARAMETERS", Parameter::COUNT),
        ("CHI", CHI),
        ("SHIFT", SHIFT),
        ("TAPS", TAPS),
        ("PLAN_LENGTH", PLAN_LENGTH),
    ];
    let mut text = constants(&sizes);
    for part in Part::ALL {
        text += &constants(&[(&format!("{part:?}").to_uppercase(), part.at(0, 0))]);
    }
    for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
        _ = writeln!(
            text,
            "constexpr unsigned ODD_{name} = {:#x}u;",
            field_mask(|field| PARITY[field][axis] < 0.0)
        );
    }
    text.extend(pointwise::functions().iter().chain([&stencil::plan(width)]).map(Function::cuda));
    text + &format!("#define make_plan plan_w{width}\n")
}

/// Declares each of `values` in CUDA.
pub fn constants(values: &[(&str, usize)]) -> String {
    values.iter().map(|(name, value)| format!("constexpr int {name} = {value};\n")).collect()
}

/// A chain of steps, arranged for a GPU that has one field at a time in shared memory.
///
/// While a field is there, its first derivatives are worked out and kept. There is no room to keep
/// the second derivatives, but the equations are affine in them. So their terms are added up at once,
/// as is the transport. All else is worked out after the last field.
pub struct Kernel {
    steps: Vec<Step>,
    /// The number of steps after which second derivatives reach the results only through `sums`.
    early_steps: usize,
    /// The slots that terms are added to.
    sums: Vec<Slot>,
    /// The fields whose rates include their transport.
    transported: u32,
    results: Vec<Slot>,
}

type Statements = Vec<(String, Expr)>;

impl Kernel {
    /// The whole rates of some fields.
    pub fn rates(matter: Matter, gauge: usize, fields: Range<usize>) -> Self {
        let (steps, rates) = (Step::rates(matter, gauge), fields.clone().map(Slot::Rate));
        let transported = transported(matter, gauge) & field_mask(|field| fields.contains(&field));
        Self {
            early_steps: steps.len(),
            steps,
            sums: rates.clone().collect(),
            transported,
            results: rates.collect(),
        }
    }

    /// The values of a diagnostic.
    pub fn diagnostic(what: Diagnostic, matter: Matter) -> Self {
        let sums = (0..6).map(Slot::Ricci).collect();
        Self { steps: what.steps(matter), early_steps: 1, sums, transported: 0, results: what.slots(matter) }
    }

    /// The function `differentiate`, and the constants that describe it.
    pub fn print(&self) -> String {
        let whole = Listing::record(|| {
            let point = run(&self.steps, input);
            self.results.iter().map(|&slot| (String::new(), point.get(slot))).collect()
        });
        let needs = Needs::of(&whole, input);

        let mut visits = fields_of(needs.first | needs.second | self.transported);
        visits.sort_by_key(|&field| (in_registers(field), needs.second >> field & 1));
        let kept = self.sums.len()
            + 3 * fields_of(needs.first).into_iter().filter(|&field| !in_registers(field)).count();

        let turns = Listing::record(|| self.statements(&visits, needs).0);
        let moves = |field| self.transported != 0 && (SHIFT..SHIFT + 3).contains(&field);
        let values = field_mask(|field| moves(field) || turns.reads(&input(Slot::Value(field))));
        let body = Listing::record(|| <[_; 2]>::from(self.statements(&visits, needs)).concat());
        let body = body.print(Language::Cuda, Precision::F64);
        let sizes = [("VISITS", visits.len()), ("KEPT", kept), ("RESULTS", self.results.len())];
        let order: Vec<_> = visits.iter().map(usize::to_string).collect();
        format!(
            "{}constexpr unsigned EARLY_VALUES = {values:#x}u, HAS_SECOND = {:#x}u, HAS_TRANSPORT = {:#x}u;\n\
             __device__ constexpr int visited(int turn) {{ constexpr int fields[] = {{{}}}; return fields[turn]; }}\n\
             template <class P, class Hook, class Out>\n\
             __device__ __forceinline__ void differentiate(P &p, Hook hook, Out out) {{\n{body}}}\n",
            constants(&sizes),
            needs.second,
            self.transported,
            order.join(", ")
        )
    }

    /// What is done during the turns of the fields, and what is done after them.
    fn statements(&self, visits: &[usize], needs: Needs) -> (Statements, Statements) {
        let (early, late) = self.steps.split_at(self.early_steps);
        let mut point = run(early, input);
        let mut rest: Vec<_> = self.sums.iter().map(|&slot| point.get(slot)).collect();
        let mut ricci: Vec<_> = (0..6).map(|n| point.get(Slot::Ricci(n))).collect();
        let (mut statements, mut started, mut stashed) = (Vec::new(), vec![false; rest.len()], Vec::new());
        for (turn, &field) in visits.iter().enumerate() {
            statements.push((format!("p.visit({turn}), hook({turn}), (void){{}}"), 0.0.into()));
            for axis in (0..3).filter(|_| needs.first >> field & 1 != 0) {
                let (derivative, place) = (point.get(Slot::First(field, axis)), rest.len() + stashed.len());
                if in_registers(field) {
                    statements.push(("(void){}".into(), derivative));
                } else {
                    statements.push((format!("p.keep({place}, {{}})"), derivative));
                    stashed.push((derivative, Expr::input(format!("p.kept({place})"))));
                }
            }
            let mut split = Split::by((0..6).map(|axes| point.get(Slot::Second(field, axes))));
            ricci.iter_mut().for_each(|value| *value = split.parts(*value).1);
            for (n, rest) in rest.iter_mut().enumerate() {
                let mut term;
                (term, *rest) = split.parts(*rest);
                if self.sums[n] == Slot::Rate(field) && self.transported >> field & 1 != 0 {
                    term += Expr::input(format!("p.transport({field})"));
                }
                if term.constant() != Some(0.0) {
                    let earlier = if started[n] { format!("p.kept({n}) + ") } else { String::new() };
                    statements.push((format!("p.keep({n}, {earlier}{{}})"), term));
                    started[n] = true;
                }
            }
        }
        for (n, &slot) in self.sums.iter().enumerate() {
            point.replace(
                slot,
                rest[n] + if started[n] { Expr::input(format!("p.kept({n})")) } else { 0.0.into() },
            );
        }
        late.iter().for_each(|step| step.apply(&mut point));

        let (mut stashed, mut after) = (Substitution::of(stashed), Vec::new());
        // The Ricci tensor needs the most registers, so it comes while the fewest are taken.
        if needs.second >> METRIC & 1 != 0 {
            after.extend(ricci.into_iter().map(|value| ("(void)opaque({})".into(), stashed.apply(value))));
        }
        let results = self.results.iter().enumerate();
        after.extend(results.map(|(n, &slot)| (format!("out({n}, {{}})"), stashed.apply(point.get(slot)))));
        (statements, after)
    }
}

fn fields_of(mask: u32) -> Vec<usize> {
    (0..MAX_FIELDS).filter(|field| mask >> field & 1 != 0).collect()
}

/// Whether a field's first derivatives stay in registers. The metric's are needed first, and it comes last.
fn in_registers(field: usize) -> bool {
    (METRIC..METRIC + 6).contains(&field)
}
