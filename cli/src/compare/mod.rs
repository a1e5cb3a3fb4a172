//! `gridgraft compare`: whether two runs of a host agree. The host's recipe reads their files.

pub mod difference;

use std::path::PathBuf;

use clap::{ArgMatches, Command, arg, value_parser};
use gridgraft_runtime::Result;

use crate::graft::recipe::{Comparison, Recipes, TOLERANCE};
use crate::recipes::{EXTENSIONS, output_in};

pub fn command(recipes: Recipes) -> Command {
    let folder = |name| clap::Arg::new(name).required(true).value_parser(value_parser!(PathBuf));
    let tolerance = |text: &str| text.parse().ok().filter(|limit| (0.0..f64::INFINITY).contains(limit));
    let others = EXTENSIONS.map(|extension| extension.name).join(" or ");
    Command::new("compare")
        .about(format!("Say whether two runs of {}, {others} agree.", recipes.names()))
        .args([
        folder("OLD").help("The first run's output folder"),
        folder("NEW").help("The second run's"),
        arg!(--tolerance <LIMIT>)
            .help(format!(
                "The largest difference that passes, beyond a table's printed digits [default: {TOLERANCE:e}]"
            ))
            .value_parser(move |text: &str| tolerance(text).ok_or("it must be a number, 0 or more")),
        arg!(--overlap "Let one run end earlier than the other, and compare them only where they overlap"),
    ])
}

pub fn run(options: &ArgMatches, recipes: Recipes) -> Result {
    let folder = |name| options.get_one::<PathBuf>(name).expect("it is required");
    let comparison = Comparison {
        old: folder("OLD"),
        new: folder("NEW"),
        tolerance: options.get_one("tolerance").copied().unwrap_or(TOLERANCE),
        overlap_only: options.get_flag("overlap"),
    };
    let (_, output) = output_in(comparison.old, recipes);
    (output.compare)(&comparison)
}
