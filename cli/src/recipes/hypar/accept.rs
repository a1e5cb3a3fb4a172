//! `gridgraft accept` in HyPar's tree. One program runs twice: with its own steps, and with gridgraft's.

use std::fs;
use std::path::{self, Path};

use gridgraft_runtime::{Result, ensure, error};

use super::settings::{self, Settings};
use super::solution::is_solution;
use super::trust::MODELS;
use super::{OUTPUT, tree};
use crate::graft::accept::rehearsal::{self, Rehearsal};
use crate::graft::accept::{Request, evidence};
use crate::graft::parts::Trial;
use crate::say;
use crate::system::About;

pub fn accept(request: &Request<'_>) -> Result {
    let top = path::absolute(tree::top_of(request.folder)).about(request.folder)?;
    let lacking = format!("{} has no grafted HyPar", request.folder.display());
    let Some(trial) = Trial::begin(&top, tree::programs(request.folder), &lacking)? else { return Ok(()) };
    let (program, mut edited) = (&trial.program, trial.edited.clone());
    let input =
        request.input.ok_or_else(|| error!("name the folder of a {} with --input", settings::NAME))?;
    let input = if input.is_file() { &path::absolute(input).about(input)?.with_file_name("") } else { input };
    let settings = Settings::read(input)?;
    edited.retain(|entry| {
        !MODELS.contains(&entry.routine.as_str()) || settings.get("model") == Some(&entry.routine)
    });
    ensure!(!edited.is_empty(), "this input uses none of the edited parts");

    let ranks = request.ranks.unwrap_or(1);
    let fingerprints = Vec::from_iter(edited.iter().map(|entry| entry.fingerprint.as_str())).join(" ");
    let scratch = trial.clear_scratch()?;
    let rehearse = |name: &str, whose: &str, kept: &str| {
        say!("Running {} with {whose} steps, on the input in {}.", program.display(), input.display());
        let folder = scratch.join(name);
        let is_input = |file: &Path| !is_solution(file) && !file.ends_with(settings::NAME);
        let copies = rehearsal::copy_files(input, &folder, is_input)?;
        fs::write(folder.join(settings::NAME), settings.shortened(request.steps, ranks == 1)?)
            .about(&folder)?;
        let mut command = rehearsal::launch(program, ranks)?;
        // Both runs trust the edits, so that both have the corrected viscous terms.
        command.env("GRAFT_ACCEPT", &fingerprints).env("GRAFT_KEEP", kept);
        Rehearsal::run(command, folder, &copies, settings::NAME)
    };
    let theirs = rehearse("host", "your", "step weights")?;
    let ours = rehearse("twin", "gridgraft's", "")?;
    let verdict = evidence::of_full_use(&ours).and_then(|()| evidence::of_evolution(&OUTPUT, &theirs, &ours));
    trial.conclude(verdict.map(|()| edited))
}
