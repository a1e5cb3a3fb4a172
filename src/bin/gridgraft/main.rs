//! The `gridgraft` command.

mod doctor;
mod hosts;
mod options;
mod self_check;
mod warm;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use gridgraft_runtime::{Result, error, warn};

const USAGE: &str = "\
Usage: gridgraft COMMAND

  doctor                   Show where work would run, and why. Check each back end.
  warm [OPTION...]         Compile every kernel into the cache, for nodes that have no NVRTC.
    --arch LIST            GPU architectures, such as sm_80,sm_90. Default: those of this node's GPUs.
    --order LIST           Orders of the BSSN stencils: 2, 4, 6 or 8. Or give --ghost-width: 2 to 5.
    --gauge LIST           Gauges: 0 to 7.
    --centring LIST        cell or vertex. These three default to the GRIDGRAFT_* settings.
  hosts OBJECT...          Say which of a host's object files gridgraft replaces, and how to link.
  help, version";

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
    match run(&Vec::from_iter(env::args_os().skip(1))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            warn(error);
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[std::ffi::OsString]) -> Result {
    let words = Vec::from_iter(arguments.iter().map(|word| word.to_string_lossy().trim().to_lowercase()));
    let words = Vec::from_iter(words.iter().map(String::as_str));
    match words[..] {
        [] | ["help", ..] => say!("{USAGE}"),
        _ if words.contains(&"--help") || words.contains(&"-h") => say!("{USAGE}"),
        ["version" | "--version" | "-v"] => say!("gridgraft {}", env!("CARGO_PKG_VERSION")),
        ["doctor"] => doctor::run()?,
        ["doctor" | "version" | "--version" | "-v", extra, ..] => {
            return Err(error!("{} takes no arguments, but got \"{extra}\"", words[0]));
        }
        ["warm", ref options @ ..] => warm::run(options)?,
        ["hosts", ..] => hosts::run(&Vec::from_iter(arguments[1..].iter().map(Into::into)))?,
        [command, ..] => return Err(error!("there is no command \"{command}\"; see `gridgraft help`")),
    }
    Ok(())
}
