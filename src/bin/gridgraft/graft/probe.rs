//! Runs the host's Fortran routines and ours on the same trials, each in a small program of its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gridgraft_runtime::{Result, ensure, error};

use super::glue::Workshop;
use super::link_line::LinkLine;
use super::routines::{Fortran, STOCK_FAULT};
use super::trials::{self, Arguments, Scheme};
use crate::system::{self, About};

/// The two programs.
pub struct Probe<'a> {
    workshop: &'a Workshop,
    theirs: PathBuf,
    ours: PathBuf,
    scheme: Scheme,
}

impl<'a> Probe<'a> {
    /// Links a caller of these routines with the host's objects, and another with gridgraft.
    pub fn new(
        workshop: &'a Workshop,
        line: &LinkLine,
        routines: &[&Fortran],
        host_objects: &[OsString],
        gridgraft: &[OsString],
    ) -> Result<Self> {
        let list: String = routines.iter().map(|routine| format!(" X({})", routine.name)).collect();
        workshop.write("routines.h", format!("#define GRAFT_ROUTINES(X){list}\n"))?;
        let caller = OsString::from(workshop.compile("caller.cpp", &[])?);
        let link = |name: &str, inputs: &[OsString]| {
            let program = workshop.path(name);
            let mut command = line.for_other(&program, &[std::slice::from_ref(&caller), inputs].concat());
            system::run(&mut command)
                .map_err(|error| error.about("cannot link the trial of the host's routines"))?;
            Ok(program)
        };
        let (theirs, ours) = (link("theirs", host_objects)?, link("ours", gridgraft)?);
        let printed = system::run(&mut quiet(&ours))
            .map_err(|error| error.about("a graft must be built where its programs can run"))?;
        let scheme = printed.trim().split_once(' ').and_then(|(width, centring)| {
            Some(Scheme { ghost_width: width.parse().ok()?, vertex: centring == "vertex" })
        });
        let scheme = scheme.ok_or_else(|| error!("{} printed {printed:?}", ours.display()))?;
        Ok(Self { workshop, theirs, ours, scheme })
    }

    /// How the host's routine differs from ours, if it does.
    pub fn difference(&self, routine: &Fortran) -> Result<Option<String>> {
        let difference = self.compare(routine, routine.name)?;
        let (faulty, twin) = STOCK_FAULT;
        let is_stock_fault =
            difference.is_some() && routine.name == faulty && self.compare(routine, twin)?.is_none();
        Ok(difference.filter(|_| !is_stock_fault))
    }

    fn compare(&self, routine: &Fortran, our_name: &str) -> Result<Option<String>> {
        for level in 0..trials::COUNT {
            let mut arguments = Arguments::new(self.scheme, level);
            (routine.trial)(&mut arguments);
            let (output, expected) = self.call(&self.ours, our_name, &arguments)?;
            ensure!(
                has_returned(&output),
                "gridgraft's {our_name} failed trial {level} ({}): {}",
                output.status,
                String::from_utf8_lossy(&output.stderr).trim()
            );
            let (output, found) = self.call(&self.theirs, routine.name, &arguments)?;
            if !has_returned(&output) {
                return Ok(Some("it stops on a trial that gridgraft's passes".into()));
            }
            if output.stdout != RETURNED || !output.stderr.is_empty() {
                return Ok(Some("it prints something".into()));
            }
            let differs = |(a, b): (&Vec<f64>, &Vec<f64>)| {
                !agree(a, b, arguments.tolerance()) && !trials::is_never_set(b)
            };
            if let Some(at) = expected.iter().zip(&found).position(differs) {
                return Ok(Some(format!(
                    "its results differ from gridgraft's, first in argument {}",
                    at + 1
                )));
            }
        }
        Ok(None)
    }

    /// What the program printed, and the arguments after the call.
    fn call(&self, program: &Path, routine: &str, arguments: &Arguments) -> Result<(Output, Vec<Vec<f64>>)> {
        let mut bytes = Vec::new();
        for values in &arguments.values {
            bytes.extend(size_of_val(&values[..]).to_ne_bytes());
            bytes.extend_from_slice(bytemuck::cast_slice(values));
        }
        let file = self.workshop.write("arguments", bytes)?;
        let output = quiet(program).arg(routine).arg(&file).output().about(program)?;
        let mut after = bytemuck::pod_collect_to_vec::<u8, f64>(&fs::read(&file).about(&file)?).into_iter();
        let after = arguments.values.iter().map(|values| after.by_ref().skip(1).take(values.len()).collect());
        Ok((output, after.collect()))
    }
}

/// The caller's last words.
const RETURNED: &[u8] = b"returned\n";

fn has_returned(output: &Output) -> bool {
    output.status.success() && output.stdout.windows(RETURNED.len()).any(|window| window == RETURNED)
}

/// A command that ignores the user's settings, and leaves any GPU alone.
fn quiet(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().to_ascii_uppercase().starts_with(b"GRIDGRAFT_") {
            command.env_remove(name);
        }
    }
    command.env("GRIDGRAFT_BACKEND", "cpu").env("GRIDGRAFT_THREADS", "1");
    command
}

/// Whether two arrays differ by no more than a share of the first one's largest value.
fn agree(expected: &[f64], found: &[f64], tolerance: f64) -> bool {
    let allowed = tolerance * expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
    expected.iter().zip(found).all(|(a, b)| a.to_bits() == b.to_bits() || (a - b).abs() <= allowed)
}
