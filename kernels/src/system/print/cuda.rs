//! The steps as CUDA, for the loops in the engine's `cuda/kernels/sweep`.

use crate::graph::{Language, Listing, Split, Substitution};
use crate::scheme::Discretisation;
use crate::stencil::{self, PLAN_LENGTH, Part, TAPS};
use crate::system::{Point, Slot, Step, System};
use crate::tensor::PAIRS;
use crate::{Expr, Precision};

/// How printed CUDA reads an input from `p`, which is a `Point` of `point.cuh`.
fn input(slot: Slot) -> String {
    match slot {
        Slot::Value(field) => format!("p.value({field})"),
        Slot::First(field, axis) => format!("p.first({field}, {axis})"),
        Slot::Second(field, axes) => format!("p.second({field}, {}, {})", PAIRS[axes].0, PAIRS[axes].1),
        Slot::Source(n) => format!("p.source({n})"),
        Slot::Position(axis) => format!("p.position({axis})"),
        Slot::Parameter(n) => format!("p.equations.parameters[{n}]"),
        Slot::Local(_) | Slot::Rate(_) => format!("unset /* {slot:?} */"),
    }
}

/// The stencils' constants, and the function `make_plan`.
pub fn stencils(Discretisation { ghost_width, centring }: Discretisation) -> String {
    let mut text = constants(&[
        ("RADIUS", ghost_width - 1),
        ("SPAN", stencil::span(ghost_width)),
        ("FIRST_IMAGE", centring.image(1)),
        ("TAPS", TAPS),
        ("PLAN_LENGTH", PLAN_LENGTH),
    ]);
    for part in Part::ALL {
        text += &constants(&[(&format!("{part:?}").to_uppercase(), part.at(0, 0))]);
    }
    text + &stencil::plan(ghost_width).cuda() + &format!("#define make_plan plan_w{ghost_width}\n")
}

/// Declares each of `values` in CUDA.
pub fn constants(values: &[(&str, usize)]) -> String {
    values.iter().map(|(name, value)| format!("constexpr int {name} = {value};\n")).collect()
}

/// Declares a function that looks up `values`. The compiler folds it away.
fn table(name: &str, values: impl IntoIterator<Item = isize>) -> String {
    let values: String = values.into_iter().map(|value| format!("{value}, ")).collect();
    format!(
        "__device__ constexpr int {name}(int n) {{ constexpr int all[] = {{{values}0}}; return all[n]; }}\n"
    )
}

/// A chain of steps, arranged for a GPU that has one field at a time in shared memory.
///
/// While a field is there, its first derivatives are worked out and kept. There is no room to keep
/// the second derivatives, but the equations are affine in them. So their terms are added up at once,
/// as is the transport. All else is worked out after the last field.
pub struct Kernel<'a> {
    system: &'a System,
    steps: &'a [Step],
    results: &'a [Slot],
    /// The inputs that the results need.
    reads: Vec<Slot>,
    /// The number of steps after which second derivatives reach the results only through `sums`.
    early_steps: usize,
    /// The slots that terms are added to.
    sums: &'a [Slot],
}

type Statements = Vec<(String, Expr)>;

impl<'a> Kernel<'a> {
    /// The kernel that gives `results` by `steps`, which belong to `system`.
    pub fn new(system: &'a System, steps: &'a [Step], results: &'a [Slot]) -> Self {
        let reads = |steps: &[Step]| {
            let stores =
                |point: &Point| results.iter().map(|&slot| (String::new(), point.get(slot))).collect();
            Point::listing(steps, input, stores).1
        };
        let is_direct = system.costliest.is_empty()
            || results.iter().any(|slot| matches!(slot, Slot::Rate(_)))
            || reads(&steps[1..]).iter().any(|slot| matches!(slot, Slot::Second(..)));
        let (early_steps, sums) = if is_direct { (steps.len(), results) } else { (1, &system.costliest[..]) };
        Self { system, steps, results, reads: reads(steps), early_steps, sums }
    }

    fn has_first(&self, field: usize) -> bool {
        (0..3).any(|axis| self.reads.contains(&Slot::First(field, axis)))
    }

    fn has_second(&self, field: usize) -> bool {
        (0..6).any(|axes| self.reads.contains(&Slot::Second(field, axes)))
    }

    /// The function `differentiate`, and the constants that describe it.
    pub fn print(&self) -> String {
        let System { fields, velocity, .. } = self.system;
        let (all, moves) = (0..fields.len(), |field| self.system.transports(field, self.results));
        let is_visited = |&field: &usize| self.has_first(field) || self.has_second(field) || moves(field);
        let mut visits = Vec::from_iter(all.clone().filter(is_visited));
        visits.sort_by_key(|&field| (fields[field].in_registers, self.has_second(field)));
        let is_kept = |&field: &usize| self.has_first(field) && !fields[field].in_registers;
        let kept = self.sums.len() + 3 * all.clone().filter(is_kept).count();

        let has_transport = all.clone().any(moves);
        let advects =
            |field| has_transport && velocity.is_some_and(|first| (first..first + 3).contains(&field));
        let turns = Listing::record(|| self.statements(&visits).0);
        let early =
            Vec::from_iter(all.clone().filter(|&f| advects(f) || turns.reads(&input(Slot::Value(f)))));
        let place = |field| early.binary_search(&field).map_or(-1, |n| (kept + n) as isize);

        let body = Listing::record(|| <[_; 2]>::from(self.statements(&visits)).concat());
        let sizes = [
            ("FIELDS", fields.len()),
            ("SOURCES", self.system.sources),
            ("PARAMETERS", self.system.parameters),
            ("VISITS", visits.len()),
            ("KEPT", kept),
            ("RESULTS", self.results.len()),
            ("HAS_TRANSPORT", has_transport.into()),
            ("HAS_VELOCITY", velocity.is_some().into()),
            ("VELOCITY", velocity.unwrap_or(0)),
        ];
        [
            &constants(&sizes),
            &table("visited", visits.iter().map(|&field| field as isize)),
            &table("has_second", all.clone().map(|field| self.has_second(field).into())),
            &table("has_floor", fields.iter().map(|field| field.floored.into())),
            &table("early_place", all.map(place)),
            "template <class P, class Hook, class Out>\n\
             __device__ __forceinline__ void differentiate(P &p, Hook hook, Out out) {\n",
            &body.print(Language::Cuda, Precision::F64),
            "}\n",
        ]
        .concat()
    }

    /// What is done during the turns of the fields, and what is done after them.
    fn statements(&self, visits: &[usize]) -> (Statements, Statements) {
        let (early, late) = self.steps.split_at(self.early_steps);
        let (fields, mut point) = (&self.system.fields, Point::after(early, input));
        let mut rest = Vec::from_iter(self.sums.iter().map(|&slot| point.get(slot)));
        let mut costliest = Vec::from_iter(self.system.costliest.iter().map(|&slot| point.get(slot)));
        let (mut statements, mut started, mut kept) = (Vec::new(), vec![false; rest.len()], Vec::new());
        for (turn, &field) in visits.iter().enumerate() {
            statements.push((format!("p.visit({turn}), hook({turn}), (void){{}}"), 0.0.into()));
            for axis in (0..3).filter(|_| self.has_first(field)) {
                let (derivative, place) = (point.get(Slot::First(field, axis)), rest.len() + kept.len());
                if fields[field].in_registers {
                    statements.push(("(void){}".into(), derivative));
                } else {
                    statements.push((format!("p.keep({place}, {{}})"), derivative));
                    kept.push((derivative, Expr::input(format!("p.kept({place})"))));
                }
            }
            let mut split = Split::by((0..6).map(|axes| point.get(Slot::Second(field, axes))));
            costliest.iter_mut().for_each(|value| *value = split.parts(*value).1);
            for (n, rest) in rest.iter_mut().enumerate() {
                let mut term;
                (term, *rest) = split.parts(*rest);
                if self.system.transports(field, &self.sums[n..=n]) {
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
            let terms = if started[n] { Expr::input(format!("p.kept({n})")) } else { 0.0.into() };
            point.values.push((slot, rest[n] + terms));
        }
        late.iter().for_each(|step| (step.record)(&mut point));

        let (mut kept, mut after) = (Substitution::of(kept), Vec::new());
        // These come while the fewest registers are taken, if the results need them at all.
        if (0..fields.len()).any(|field| fields[field].in_registers && self.has_second(field)) {
            after.extend(costliest.into_iter().map(|value| ("(void)opaque({})".into(), kept.apply(value))));
        }
        let results = self.results.iter().enumerate();
        after.extend(results.map(|(n, &slot)| (format!("out({n}, {{}})"), kept.apply(point.get(slot)))));
        (statements, after)
    }
}
