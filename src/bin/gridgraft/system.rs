//! Other programs and files, with errors that name them.

use std::env;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use gridgraft_runtime::{Result, ensure, error};

/// Names the file in an error from the system.
pub trait About<T> {
    fn about(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> About<T> for io::Result<T> {
    fn about(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| error!("{}: {cause}", path.as_ref().display()))
    }
}

/// The program that a variable such as `NM` names, or the usual one.
pub fn tool(variable: &str, usual: &str) -> Command {
    Command::new(env::var_os(variable).filter(|name| !name.is_empty()).unwrap_or(usual.into()))
}

/// Runs a command, and returns what it printed. If it fails, its complaint is the error.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output();
    let program = command.get_program().display();
    let output = output.map_err(|cause| error!("cannot run {program}: {cause}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() || complaint.trim().is_empty(), "{}", complaint.trim());
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Becomes this command line, which may start by setting variables, as one in a makefile may.
pub fn hand_over(words: &[OsString]) -> Result {
    Err(error!("cannot run env: {}", Command::new("env").args(words).exec()))
}

/// A word as a shell needs it.
pub fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._+-".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
