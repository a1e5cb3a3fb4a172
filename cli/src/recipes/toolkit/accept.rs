//! `gridgraft accept` in a Cactus tree. One program runs twice: as it was built, and told to trust its edited thorns.

use std::fs;
use std::path;

use gridgraft_runtime::{Result, ensure, error};

use super::OUTPUT;
use super::parameters::Parameters;
use super::tree::{self, THORN};
use crate::graft::accept::rehearsal::{self, Rehearsal};
use crate::graft::accept::{Request, evidence};
use crate::graft::parts::Trial;
use crate::graft::record::Entry;
use crate::say;
use crate::system::About;

/// The fields that both runs write along the axes, with the thorn that must be active for each.
const FIELDS: [(&str, &str); 3] = [
    (
        "ADMBase",
        "ADMBase::metric ADMBase::curv ADMBase::lapse ADMBase::shift ADMBase::dtlapse ADMBase::dtshift",
    ),
    ("ML_BSSN", "ML_BSSN::ML_Gamma ML_BSSN::ML_dtshift"),
    ("WeylScal4", "WeylScal4::Psi4r WeylScal4::Psi4i"),
];

/// The parameter file, from each run's folder. It is not among the files that are compared.
const INPUT: &str = "../accept.par";

pub fn accept(request: &Request<'_>) -> Result {
    let tree = path::absolute(request.folder).about(request.folder)?;
    let lacking = format!("{} has no program with the thorn {THORN}", tree.display());
    let Some(trial) = Trial::begin(&tree, tree::programs(&tree), &lacking)? else { return Ok(()) };
    let program = &trial.program;
    let input = request.input.filter(|input| !input.is_dir());
    let parameters = Parameters::read(input.ok_or_else(|| error!("name a parameter file with --input"))?)?;
    let ranks = request.ranks.unwrap_or(1);
    let scratch = trial.clear_scratch()?;
    let rehearse = |name: &str, whose: &str, trusts: bool| {
        say!("Running {} with {whose} routines.", program.display());
        // Cactus prints its working folder, so both runs have the same one.
        let folder = scratch.join("run");
        let text = shortened(&parameters, request.steps, trusts);
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(INPUT), text)).about(&folder)?;
        let mut command = rehearsal::launch(program, ranks)?;
        command.arg(INPUT);
        Rehearsal::run(command, folder, &[], INPUT)?.moved_to(scratch.join(name))
    };
    let theirs = rehearse("host", "your", false)?;
    let ours = rehearse("twin", "gridgraft's", true)?;
    trial.conclude(judge(&theirs, &ours, trial.edited.clone()))
}

/// The edited thorns that the runs have shown to agree with gridgraft.
fn judge(theirs: &Rehearsal, ours: &Rehearsal, mut edited: Vec<Entry>) -> Result<Vec<Entry>> {
    let their_log = theirs.printed()?;
    edited.retain(|entry| their_log.contains(&format!("gridgraft: thorn {} stays", entry.routine)));
    ensure!(!edited.is_empty(), "this parameter file activates none of the edited thorns");
    evidence::of_full_use(ours)?;
    evidence::of_evolution(&OUTPUT, theirs, ours)?;
    Ok(edited)
}

/// The parameters for a fresh run of at least `steps` coarse steps, which writes only in its own folder.
fn shortened(parameters: &Parameters, steps: u32, trusts: bool) -> String {
    let mut text = parameters.without(|name| {
        let own_name = name.rsplit(':').next().unwrap_or(name);
        let is_place =
            own_name.ends_with("_directory") || (own_name.contains("out") && own_name.ends_with("_dir"));
        let starts = ["recover", "checkpoint", "out1d_", "trust_edited_thorns", "cctk_itlast", "parfile_"];
        is_place || own_name == "terminate" || starts.iter().any(|start| own_name.starts_with(start))
    });
    let is_named = |thorn: &str| text.to_lowercase().contains(&thorn.to_lowercase());
    let fields = Vec::from_iter(FIELDS.iter().filter(|(thorn, _)| is_named(thorn)).map(|(_, names)| *names));
    let step = "2 ** (Carpet::max_refinement_levels - 1)";
    text += &format!(
        "\nActiveThorns = \"{THORN} CarpetIOASCII\"\n\
         {THORN}::trust_edited_thorns = {}\n\
         IO::parfile_write = \"no\"\n\
         Cactus::terminate = \"iteration\"\n\
         Cactus::cctk_itlast = {steps} * {step}\n\
         IOASCII::out1D_criterion = \"divisor\"\n\
         IOASCII::out1D_every = {step}\n\
         IOASCII::out1D_vars = \"{}\"\n",
        if trusts { "yes" } else { "no" },
        fields.join(" ")
    );
    text
}
