//! `gridgraft accept`: runs a program and its twin on the user's own input. If they agree, it records the
//! fingerprints of the source that only the twin replaces.

pub mod evidence;
mod place;
pub mod rehearsal;

use std::env;
use std::path::{self, Path, PathBuf};

use clap::{ArgMatches, Command, arg, value_parser};
use gridgraft_runtime::{Result, ensure, error};

use self::place::Place;
use self::rehearsal::{Plan, Rehearsal};
use super::recipe::{Recipes, Substitute};
use super::record::Entry;
use super::twin::Pair;
use super::{WORK, record};
use crate::say;
use crate::system::{self, About};

pub fn command(recipes: Recipes) -> Command {
    let inputs = Vec::from_iter(recipes.iter().map(|recipe| recipe.twin_run.input)).join(" or ");
    let count = || value_parser!(u32).range(1..);
    Command::new("accept")
        .about("Check on your own input that gridgraft's routines give what your edited ones give, and record that.")
        .args([
            arg!([FOLDER] "The folder that was grafted and built, or CMake's build folder")
                .value_parser(value_parser!(PathBuf))
                .default_value("."),
            arg!(--input <FOLDER>)
                .help(format!("Where {inputs} and the initial data are, or HyPar's solver.inp, or a parameter file of Cactus [default: those of the last run]"))
                .value_parser(value_parser!(PathBuf)),
            arg!(--steps <COUNT> "How many steps to compare").value_parser(count()).default_value("2"),
            arg!(--ranks <COUNT> "How many ranks to run [default: as many as the front end ran, or 1 for an interpolation]")
                .value_parser(count()),
        ])
}

/// What the command line asks for.
pub struct Request<'a> {
    pub folder: &'a Path,
    pub input: Option<&'a Path>,
    pub steps: u32,
    pub ranks: Option<u32>,
}

impl<'a> Request<'a> {
    pub fn read(options: &'a ArgMatches) -> Self {
        Self {
            folder: options.get_one::<PathBuf>("FOLDER").expect("it has a default"),
            input: options.get_one::<PathBuf>("input").map(PathBuf::as_path),
            steps: *options.get_one("steps").expect("it has a default"),
            ranks: options.get_one("ranks").copied(),
        }
    }
}

pub fn run(request: &Request<'_>, recipes: Recipes) -> Result {
    let place = Place::find(request.folder, recipes)?;
    let given_input = request.input.map(|given| place::input_folder(place.recipe, given)).transpose()?;
    let mut plan = Plan {
        recipe: place.recipe,
        input: given_input.or_else(|| place.input()),
        steps: request.steps,
        ranks: request.ranks.or(place.ranks()).unwrap_or(1),
    };
    // The link's paths start here.
    env::set_current_dir(&place.build).about(&place.build)?;
    place.check_copy()?;
    let pairs = place.pairs()?;
    let vetoes = place.vetoes();
    if pairs.is_empty() {
        ensure!(vetoes.is_empty(), "not accepted: {}", vetoes.join("; and "));
        say!("There is nothing to accept: the link in {} has left no twin.", place.build.display());
    }
    for veto in vetoes {
        say!("{veto}. It stays yours in both runs.");
    }
    let mut refusals = Vec::new();
    let needs_one_rank =
        |entry: &Entry| plan.recipe.twin_run.needing_one_rank.contains(&entry.routine.as_str());
    if request.ranks.is_none() && pairs.iter().flat_map(|pair| &pair.unknown).any(needs_one_rank) {
        plan.ranks = 1;
    }
    for pair in &pairs {
        if let Err(error) = accept(pair, &place, &plan) {
            refusals.push(format!("{}: {error}", pair.program.display()));
        }
    }
    ensure!(refusals.is_empty(), "not accepted: {}", refusals.join("; and "));
    Ok(())
}

fn accept(pair: &Pair, place: &Place, plan: &Plan) -> Result {
    pair.check_fresh()?;
    let records = place.records(&pair.record)?;
    let recorded = records.iter().map(|path| record::read(path)).collect::<Result<Vec<_>>>()?;
    let name = pair.program.display();
    if pair.unknown.iter().all(|entry| recorded.iter().all(|entries| entries.contains(entry))) {
        say!("{name} is accepted already. The next build takes gridgraft's routines.");
        return Ok(());
    }
    let substitute = plan.recipe.substitute.as_ref().filter(|other| pair.program.ends_with(other.program));
    compare(pair, plan, substitute)?;
    record_accepted(&records, &pair.unknown)?;
    say!("{}", limits(plan, substitute.is_some()));
    Ok(())
}

/// Adds entries to some records, and says so. The record that lasts comes first.
pub fn record_accepted(records: &[PathBuf], entries: &[Entry]) -> Result {
    records.iter().try_for_each(|path| record::add(path, entries))?;
    let routines = Vec::from_iter(entries.iter().map(|entry| entry.routine.as_str()));
    say!("Accepted {} in {}. The next build takes gridgraft's.", routines.join(", "), records[0].display());
    Ok(())
}

/// Runs both programs. Their folders are kept only if they do not agree. `substitute` is given if the twin is one.
fn compare(pair: &Pair, plan: &Plan, substitute: Option<&Substitute>) -> Result {
    let scratch = Path::new(WORK).join("accept").join(pair.program.file_name().unwrap_or_default());
    let scratch = path::absolute(&scratch).about(&scratch)?;
    system::remove_folder(&scratch)?;
    let rehearse = |program: &Path, folder: &str, whose: &str| {
        let input = plan
            .input
            .as_ref()
            .map_or("no input".into(), |input| format!("the input in {}", input.display()));
        say!("Running {} with {whose} routines, on {input}.", pair.program.display());
        let folder = scratch.join(folder);
        match substitute {
            Some(substitute) => Rehearsal::run_once(program, folder, plan, substitute.input),
            None => Rehearsal::evolve(program, folder, plan),
        }
    };
    let theirs = rehearse(&pair.program, "host", "your")?;
    let ours = rehearse(&pair.twin, "twin", "gridgraft's")?;
    let verdict = match substitute {
        Some(substitute) => evidence::of_substitute(substitute, &theirs, &ours),
        None => evidence::of_evolution(&plan.recipe.output, &theirs, &ours),
    };
    verdict.map_err(|cause| error!("{cause} (both runs are in {})", scratch.display()))?;
    system::remove_folder(&scratch)
}

/// Says which edits the comparison of a program and its twin cannot show.
fn limits(plan: &Plan, is_substitute: bool) -> String {
    let unseen = match (is_substitute, plan.ranks) {
        (true, _) => "on another input",
        (false, 1) => "later, on another input, between ranks, or in a routine that these steps do not call",
        (false, _) => "later, on another input, or in a routine that these steps do not call",
    };
    format!(
        "This run cannot show an edit that acts only {unseen}. If yours is one, name its routine in GRAFT_KEEP."
    )
}
