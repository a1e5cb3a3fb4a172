//! Reads the command line, and runs the subcommand that it names.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command, arg, value_parser};
use gridgraft_runtime::{Result, error, warn};

use crate::graft::recipe::{Recipe, Recipes};
use crate::graft::{self, record};
use crate::recipes::amss::punctures;
use crate::recipes::{EXTENSIONS, extension_in};
use crate::{compare, doctor, hosts, report, say, warm};

/// The subcommands that take no file's name, so that letter case matters nowhere in their arguments.
const WITHOUT_FILES: [&str; 3] = ["doctor", "punctures", "warm"];

/// Runs the command on this process's arguments. The first recipe serves wherever nothing tells which host is meant.
///
/// # Panics
/// If there is no recipe.
pub fn main(recipes: &'static [&'static Recipe]) -> ExitCode {
    match run(env::args_os().skip(1).collect(), Recipes::new(recipes)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            warn(error);
            ExitCode::FAILURE
        }
    }
}

fn command(recipes: Recipes) -> Command {
    let objects = arg!([OBJECT]... "A program, a build folder, or object files and libraries")
        .allow_hyphen_values(true)
        .value_parser(value_parser!(PathBuf));
    Command::new("gridgraft")
        .bin_name("gridgraft")
        .no_binary_name(true)
        .allow_external_subcommands(true)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .flatten_help(true)
        .override_usage("gridgraft COMMAND")
        .subcommands([
            Command::new("doctor").about("Show where work would run, and why. Check each back end."),
            warm::command(),
            graft::tree::command(recipes),
            graft::accept::command(recipes),
            compare::command(recipes),
            report::command(),
            launcher("compile"),
            launcher("link").arg(arg!(--library <FILE>).value_parser(value_parser!(PathBuf))),
            punctures::command(),
            Command::new("hosts")
                .about("Say what a program takes from gridgraft, or which object files gridgraft replaces.")
                .arg(objects),
            Command::new("version").long_flag("version").short_flag('v').about("Print the version."),
            Command::new("help").about("Print this page."),
        ])
        .subcommands(EXTENSIONS.map(|extension| {
            let paths = arg!(<PATH>...).num_args(2..).value_parser(value_parser!(PathBuf));
            Command::new(extension.header_command).hide(true).arg(paths)
        }))
}

/// A subcommand that stands in front of one of the host's tools. Only the GNUmakefile and the CMake package call it.
fn launcher(name: &'static str) -> Command {
    Command::new(name).hide(true).args([
        arg!(--recipe <NAME>),
        arg!(--record <FILE>).value_parser(value_parser!(PathBuf)).default_value(record::NAME),
        arg!(<WORD>...).last(true).value_parser(value_parser!(OsString)),
    ])
}

/// What a launcher's command line says.
struct Launch<'a> {
    recipe: &'static Recipe,
    record: &'a PathBuf,
    /// The host's own command.
    words: Vec<OsString>,
}

impl<'a> Launch<'a> {
    fn read(options: &'a ArgMatches, recipes: Recipes) -> Result<Self> {
        Ok(Self {
            recipe: recipes.named(options.get_one::<String>("recipe").map(String::as_str))?,
            record: options.get_one("record").expect("it has a default"),
            words: options.get_many("WORD").into_iter().flatten().cloned().collect(),
        })
    }
}

fn run(arguments: Vec<OsString>, recipes: Recipes) -> Result {
    if asks_for_help(&arguments) {
        say!("{}", command(recipes).render_help().to_string().trim_end());
        return Ok(());
    }
    let name = folded(&arguments[0]);
    let matches = command(recipes).try_get_matches_from(with_case_folded(arguments)).map_err(|refusal| {
        let text = refusal.to_string();
        let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        error!("{cause}; see `gridgraft help`")
    })?;
    match matches.subcommand() {
        Some(("graft", options)) => {
            let request = graft::tree::Request::read(options);
            match extension_in(request.folder) {
                Some(extension) if request.is_undo => (extension.undo)(request.folder),
                Some(extension) => (extension.graft)(request.folder, request.library),
                None => graft::tree::run(&request, recipes),
            }
        }
        Some(("accept", options)) => {
            let request = graft::accept::Request::read(options);
            match extension_in(request.folder) {
                Some(extension) => (extension.accept)(&request),
                None => graft::accept::run(&request, recipes),
            }
        }
        Some(("compare", options)) => compare::run(options, recipes),
        Some(("report", options)) => report::run(options, recipes),
        Some(("compile", options)) => {
            let launch = Launch::read(options, recipes)?;
            graft::compile::run(launch.recipe, launch.words, launch.record)
        }
        Some(("link", options)) => {
            let launch = Launch::read(options, recipes)?;
            let library = options.get_one::<PathBuf>("library").map(PathBuf::as_path);
            graft::link::run(launch.recipe, launch.words, library, launch.record)
        }
        Some(("punctures", options)) => punctures::run(options),
        Some(("doctor", _)) => doctor::run(),
        Some(("warm", options)) => warm::run(options),
        Some(("hosts", options)) => {
            let named = Vec::from_iter(options.get_many("OBJECT").into_iter().flatten().cloned());
            hosts::run(&named, recipes)
        }
        Some(("version", _)) => {
            say!("gridgraft {}", env!("CARGO_PKG_VERSION"));
            Ok(())
        }
        other => {
            let extension = EXTENSIONS.into_iter().find(|extension| extension.header_command == name);
            let ((_, options), extension) = other
                .zip(extension)
                .ok_or_else(|| error!("there is no command \"{name}\"; see `gridgraft help`"))?;
            let paths = Vec::from_iter(
                options.get_many::<PathBuf>("PATH").into_iter().flatten().map(PathBuf::as_path),
            );
            (extension.write_header)(paths[0], paths[1], &paths[2..])
        }
    }
}

/// A word in lower case, with no spaces around it.
fn folded(word: &OsString) -> String {
    word.to_string_lossy().trim().to_lowercase()
}

/// Whether the help page is wanted. It is given even beside arguments that clap would refuse.
fn asks_for_help(arguments: &[OsString]) -> bool {
    let names_help = arguments.first().is_none_or(|name| folded(name) == "help");
    let mut own = arguments.iter().map(folded).take_while(|word| word != "--");
    names_help || own.any(|word| word == "--help" || word == "-h")
}

/// The arguments with those words folded that cannot name a file. clap can ignore case only in values.
fn with_case_folded(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let takes_no_file = arguments.first().is_some_and(|name| WITHOUT_FILES.contains(&folded(name).as_str()));
    let count = if takes_no_file { arguments.len() } else { 1 };
    for word in arguments.iter_mut().take(count) {
        *word = folded(word).into();
    }
    arguments
}
