//! A short run of one program in a scratch folder, on copies of the user's input.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use gridgraft_runtime::{Result, ensure};

use crate::graft::recipe::Recipe;
use crate::system::{self, About};

/// The extensions of what a build leaves beside the input.
const BUILT: [&str; 2] = ["o", "mod"];

/// What to run a program and its twin on.
pub struct Plan {
    pub recipe: &'static Recipe,
    /// The folder of the user's input. A host may need none.
    pub input: Option<PathBuf>,
    pub steps: u32,
    pub ranks: u32,
}

/// A run that has ended well. Its folder holds only what it wrote.
pub struct Rehearsal {
    pub folder: PathBuf,
    /// The file of all that it printed.
    pub log: PathBuf,
}

impl Rehearsal {
    /// Runs the host's main program for the plan's steps.
    pub fn evolve(program: &Path, folder: PathBuf, plan: &Plan) -> Result<Self> {
        let twin_run = &plan.recipe.twin_run;
        let copies = copy_input(plan, &folder)?;
        let parameters = folder.join(twin_run.input);
        if parameters.is_file() {
            let text = fs::read(&parameters).about(&parameters)?;
            fs::write(&parameters, (twin_run.shorten)(&text, plan.steps)).about(&parameters)?;
            mark(&parameters)?;
            if let Some(results) = twin_run.results_folder {
                fs::create_dir(folder.join(results)).about(&folder)?;
            }
        }
        Self::run(launch(program, plan.ranks)?, folder, &copies, twin_run.input)
    }

    /// Runs a program on one rank, with its parameter file `input` as the user has it.
    pub fn run_once(program: &Path, folder: PathBuf, plan: &Plan, input: &str) -> Result<Self> {
        let copies = copy_input(plan, &folder)?;
        Self::run(launch(program, 1)?, folder, &copies, input)
    }

    /// All that it printed.
    pub fn printed(&self) -> Result<String> {
        fs::read(&self.log).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).about(&self.log)
    }

    /// Moves its folder, with the log beside it.
    pub fn moved_to(self, folder: PathBuf) -> Result<Self> {
        let log = folder.with_extension("log");
        fs::rename(&self.folder, &folder).and_then(|()| fs::rename(&self.log, &log)).about(&folder)?;
        Ok(Self { folder, log })
    }

    /// Runs a command in a folder. `copies` are the files that were put there, and `input` names the parameter file.
    pub fn run(mut command: Command, folder: PathBuf, copies: &[PathBuf], input: &str) -> Result<Self> {
        let log = folder.with_extension("log");
        let file = File::create(&log).about(&log)?;
        command.current_dir(&folder).stdin(Stdio::null()).stdout(file.try_clone().about(&log)?).stderr(file);
        let status = command.status().about(command.get_program())?;
        let hint = if folder.join(input).is_file() {
            String::new()
        } else {
            format!("; name the folder of {input} with --input")
        };
        ensure!(status.success(), "a run died ({status}), and {} has its output{hint}", log.display());

        // An earlier run's results would agree with themselves.
        let is_untouched =
            |copy: &&PathBuf| copy.metadata().and_then(|copy| copy.modified()).is_ok_and(|time| time == MARK);
        copies.iter().filter(is_untouched).try_for_each(|copy| fs::remove_file(copy).about(copy))?;
        Ok(Self { folder, log })
    }
}

/// The command that starts a program on some ranks, from any folder.
pub fn launch(program: &Path, ranks: u32) -> Result<Command> {
    let program = path::absolute(program).about(program)?;
    if ranks == 1 {
        return Ok(Command::new(program));
    }
    let mut command = system::tool("MPIRUN", "mpirun");
    command.args(["-np", &ranks.to_string()]).arg(program);
    // A rank at rest would run none of the code that sends messages.
    command.env("GRIDGRAFT_RANKS", "all");
    Ok(command)
}

/// The time that the copies of the input are given, to tell them from what a run writes.
const MARK: SystemTime = SystemTime::UNIX_EPOCH;

fn mark(file: &Path) -> Result {
    File::open(file).and_then(|file| file.set_modified(MARK)).about(file)
}

/// Makes the folder, with a copy of each file that the run may read.
fn copy_input(plan: &Plan, folder: &Path) -> Result<Vec<PathBuf>> {
    let Some(input) = &plan.input else {
        return fs::create_dir_all(folder).about(folder).map(|()| Vec::new());
    };
    let mut not_input = BUILT.to_vec();
    not_input.extend(plan.recipe.twin_run.not_input);
    copy_files(input, folder, |file| {
        !not_input.iter().any(|&other| file.extension().is_some_and(|own| own == other))
    })
}

/// Makes a folder, with a copy of each wanted file of another.
pub fn copy_files(input: &Path, folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(folder).about(folder)?;
    let mut copies = Vec::new();
    for entry in fs::read_dir(input).about(input)?.flatten() {
        let file = entry.path();
        if file.is_file() && is_wanted(&file) {
            let copy = folder.join(entry.file_name());
            fs::read(&file).and_then(|bytes| fs::write(&copy, bytes)).about(&file)?;
            mark(&copy)?;
            copies.push(copy);
        }
    }
    Ok(copies)
}
