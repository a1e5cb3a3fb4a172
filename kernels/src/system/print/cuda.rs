//! The steps as CUDA, for the loops in the engine's `cuda/kernels/sweep`.

use crate::graph::{Listing, Split, Substitution};
use crate::scheme::{Coordinates, Discretisation, Edges};
use crate::stencil::{self, PLAN_LENGTH, Part, TAPS};
use crate::system::{Point, Slot, Step, System};
use crate::tensor::PAIRS;
use crate::{Expr, Precision};

/// How printed CUDA reads an input from `p`, which is a `Point` of `point.cuh` or `curvilinear.cuh`.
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

/// The stencils' constants, the centred weights by order and radius, and the function `make_plan`.
pub fn stencils(
    Discretisation { ghost_width, centring, edges }: Discretisation,
    coordinates: Coordinates,
) -> String {
    let mut text = constants(&[
        ("RADIUS", ghost_width - 1),
        ("SPAN", stencil::span(ghost_width)),
        ("HALO", ghost_width),
        ("FIRST_IMAGE", centring.image(1)),
        ("INTERIOR_ONLY", (edges == Edges::Interior).into()),
        ("TAPS", TAPS),
        ("PLAN_LENGTH", PLAN_LENGTH),
    ]);
    for part in Part::ALL {
        text += &constants(&[(&format!("{part:?}").to_uppercase(), part.at(0, 0))]);
    }
    let centred =
        [1, 2].map(|order| Vec::from_iter((0..ghost_width).map(|radius| stencil::centred(order, radius))));
    let centred = format!("{centred:?}").replace('[', "{").replace(']', "}");
    text += &format!("__constant__ const double CENTRED[2][RADIUS + 1][RADIUS + 1] = {centred};\n");
    text += &stencil::plan(ghost_width, coordinates).cuda();
    text + &format!("#define make_plan {}\n", stencil::plan_name(ghost_width, coordinates))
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

/// How the turns of the fields are written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turns {
    /// One after another, each with its own copy of the stencils.
    Unrolled,
    /// As the cases of one loop. That runs a third more instructions, but takes half the room in the instruction cache.
    Looped,
}

impl Turns {
    fn opening(self) -> &'static str {
        match self {
            Self::Unrolled => "",
            Self::Looped => {
                "#pragma unroll 1\n    for (int turn = 0; turn < VISITS; ++turn) switch (p.visit(turn), turn) { default:;\n"
            }
        }
    }

    fn label(self, turn: usize) -> String {
        match self {
            Self::Unrolled => format!("p.visit({turn});"),
            Self::Looped if turn == 0 => String::new(),
            Self::Looped => format!("break; case {turn}:"),
        }
    }

    fn closing(self) -> &'static str {
        if self == Self::Looped { "}" } else { "" }
    }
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

    /// The fields in the order of their turns. Those with second derivatives take longest. They are spread among
    /// the others, so that the tiles are asked for at an even pace.
    fn visits(&self) -> Vec<usize> {
        let (fields, is_slow) = (&self.system.fields, |&field: &usize| self.has_second(field));
        let is_visited = |&field: &usize| {
            self.has_first(field) || is_slow(&field) || self.system.transports(field, self.results)
        };
        let (last, rest): (Vec<_>, Vec<_>) =
            (0..fields.len()).filter(is_visited).partition(|&field| fields[field].in_registers);
        let (slow, quick): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_slow);
        let slow_ones = slow.iter().enumerate().map(|(n, &field)| (n * quick.len(), field));
        let quick_ones = quick.iter().enumerate().map(|(n, &field)| (n * slow.len(), field));
        let mut visits = Vec::from_iter(slow_ones.chain(quick_ones));
        visits.sort_by_key(|&(place, _)| place);
        visits.into_iter().map(|(_, field)| field).chain(last).collect()
    }

    /// The function `differentiate`, and the constants that describe it.
    pub fn print(&self, turns: Turns) -> String {
        let System { fields, velocity, .. } = self.system;
        let (all, moves) = (0..fields.len(), |field| self.system.transports(field, self.results));
        let visits = self.visits();
        let is_kept = |&field: &usize| self.has_first(field) && !fields[field].in_registers;
        let kept = self.sums.len() + 3 * all.clone().filter(is_kept).count();

        let has_transport = all.clone().any(moves);
        let advects =
            |field| has_transport && velocity.is_some_and(|first| (first..first + 3).contains(&field));
        let during = Listing::record(|| self.statements(&visits, turns).0);
        let early =
            Vec::from_iter(all.clone().filter(|&f| advects(f) || during.reads(&input(Slot::Value(f)))));
        let place = |field| early.binary_search(&field).map_or(-1, |n| (kept + n) as isize);

        let body = Listing::record(|| <[_; 2]>::from(self.statements(&visits, turns)).concat());
        let [declarations, assignments] = body.print_unscoped(Precision::F64);
        let mask = |name: &str, has: fn(&Self, usize) -> bool| {
            let bits: u64 =
                (0..).zip(&visits).map(|(turn, &field)| u64::from(has(self, field)) << turn).sum();
            format!("constexpr unsigned long long {name} = {bits};  // a bit for each turn\n")
        };
        let visited: String = visits.iter().map(|field| format!("{field}, ")).collect();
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
            &format!("__constant__ const int VISITED[] = {{{visited}0}};\n"),
            &mask("HAS_FIRST", Self::has_first),
            &mask("HAS_SECOND", Self::has_second),
            &table("has_floor", fields.iter().map(|field| field.floored.into())),
            &table("early_place", all.map(place)),
            "template <class P, class Hook, class Out>\n\
             __device__ __forceinline__ void differentiate(P &p, Hook hook, Out out) {\n",
            &declarations,
            "    p.begin();\n",
            turns.opening(),
            &assignments,
            "}\n",
        ]
        .concat()
    }

    /// What is done during the turns of the fields, and what is done after them.
    fn statements(&self, visits: &[usize], turns: Turns) -> (Statements, Statements) {
        let (early, late) = self.steps.split_at(self.early_steps);
        let (fields, mut point) = (&self.system.fields, Point::after(early, input));
        let mut rest = Vec::from_iter(self.sums.iter().map(|&slot| point.get(slot)));
        let mut costliest = Vec::from_iter(self.system.costliest.iter().map(|&slot| point.get(slot)));
        let (mut statements, mut started, mut kept) = (Vec::new(), vec![false; rest.len()], Vec::new());
        for (turn, &field) in visits.iter().enumerate() {
            statements.push((format!("{} hook({turn}), (void){{}}", turns.label(turn)), 0.0.into()));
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
        statements.push((format!("{} (void){{}}", turns.closing()), 0.0.into()));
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
