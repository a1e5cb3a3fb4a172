//! The `gridgraft` command.

mod doctor;
mod hosts;
mod punctures;
mod self_check;
mod warm;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Command, arg, value_parser};
use gridgraft_runtime::{Result, error, warn};

/// Prints a line. A reader that has gone, as `head` does, is not an error.
macro_rules! say {
    ($($line:tt)*) => {
        $crate::print_line(format_args!($($line)*))
    };
}
use say;

fn print_line(line: std::fmt::Arguments<'_>) {
    _ = writeln!(io::stdout(), "{line}");
}

fn main() -> ExitCode {
    match run(env::args_os().skip(1).collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            warn(error);
            ExitCode::FAILURE
        }
    }
}

fn command() -> Command {
    let objects = arg!([OBJECT]... "Object files and archives").allow_hyphen_values(true);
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
            Command::new("punctures")
                .about("Solve for the initial data of TwoPunctureinput.par, as TwoPunctureABE does."),
            Command::new("hosts")
                .about("Say which of a host's object files gridgraft replaces, and how to link.")
                .arg(objects.value_parser(value_parser!(PathBuf))),
            Command::new("version").long_flag("version").short_flag('v').about("Print the version."),
            Command::new("help").about("Print this page."),
        ])
}

fn run(mut arguments: Vec<OsString>) -> Result {
    // Letter case and spaces matter only in the names of files.
    let words = Vec::from_iter(arguments.iter().map(|word| word.to_string_lossy().trim().to_lowercase()));
    let first = words.first().map_or("help", String::as_str);
    if first == "help" || words.iter().any(|word| word == "--help" || word == "-h") {
        say!("{}", command().render_help().to_string().trim_end());
        return Ok(());
    }
    let folded = if first == "hosts" { 1 } else { words.len() };
    arguments.splice(..folded, words[..folded].iter().map(Into::into));
    let matches = command().try_get_matches_from(arguments).map_err(|refusal| {
        let text = refusal.to_string();
        error!(
            "{}; see `gridgraft help`",
            text.lines().next().unwrap_or_default().trim_start_matches("error: ")
        )
    })?;
    match matches.subcommand() {
        Some(("punctures", _)) => punctures::run()?,
        Some(("doctor", _)) => doctor::run()?,
        Some(("warm", options)) => warm::run(options)?,
        Some(("hosts", named)) => {
            hosts::run(&Vec::from_iter(named.get_many("OBJECT").into_iter().flatten().cloned()))?
        }
        Some(("version", _)) => say!("gridgraft {}", env!("CARGO_PKG_VERSION")),
        _ => return Err(error!("there is no command \"{first}\"; see `gridgraft help`")),
    }
    Ok(())
}
