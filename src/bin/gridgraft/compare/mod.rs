//! `gridgraft compare`: whether two runs of AMSS-NCKU agree.

mod difference;
mod dump;
mod run;
mod table;

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{ArgMatches, Command, arg, value_parser};
use gridgraft_runtime::{Result, ensure};

use self::difference::Difference;
use self::dump::Dump;
use self::run::{Run, TRACKS};
use self::table::Table;
use crate::say;

/// How many faults of the dumps are listed.
const LISTED: usize = 10;

pub fn command() -> Command {
    let folder = |name| clap::Arg::new(name).required(true).value_parser(value_parser!(PathBuf));
    let tolerance = |text: &str| text.parse().ok().filter(|limit| (0.0..f64::INFINITY).contains(limit));
    Command::new("compare").about("Say whether two runs of AMSS-NCKU agree.").args([
        folder("OLD").help("The first run's output folder"),
        folder("NEW").help("The second run's"),
        arg!(--tolerance <LIMIT> "The largest difference that passes, beyond a table's printed digits")
            .value_parser(move |text: &str| tolerance(text).ok_or("it must be a number, 0 or more"))
            .default_value("1e-10"),
    ])
}

pub fn run(options: &ArgMatches) -> Result {
    let run = |name| Run::open(options.get_one::<PathBuf>(name).expect("it is required"));
    let runs = [run("OLD")?, run("NEW")?];
    ensure!(runs[0].folder != runs[1].folder, "OLD and NEW are one folder, {}", runs[0].folder.display());
    let tolerance = *options.get_one("tolerance").expect("it has a default");
    let mut comparison = Comparison { runs: &runs, tolerance, faults: 0, values: 0 };
    if runs[0].end != runs[1].end {
        let [old, new] =
            runs.each_ref().map(|run| run.end.map_or("no step".into(), |end| format!("t = {end}")));
        say!("The old run reaches {old}, and the new one {new}. They are compared where they overlap.");
    }
    comparison.dumps();
    comparison.tables();
    ensure!(comparison.faults == 0, "the runs do not agree");
    ensure!(
        comparison.values > 0,
        "there is nothing to compare: the runs share no result from after their start"
    );
    say!("The runs agree within {tolerance:e}.");
    Ok(())
}

struct Comparison<'a> {
    runs: &'a [Run; 2],
    tolerance: f64,
    faults: usize,
    /// How many evolved values were compared.
    values: usize,
}

impl Comparison<'_> {
    /// The names with this extension in either run.
    fn names(&self, extension: &str) -> BTreeSet<String> {
        self.runs
            .iter()
            .flat_map(Run::names)
            .filter(|name| name.ends_with(extension))
            .map(Into::into)
            .collect()
    }

    fn paths(&self, name: &str) -> [PathBuf; 2] {
        self.runs.each_ref().map(|run| run.path(name))
    }

    /// Which run lacks a file, if one does.
    fn lacking(&self, name: &str) -> Option<usize> {
        self.runs.iter().position(|run| !run.names().any(|other| other == name))
    }

    fn fault(&mut self, cause: impl std::fmt::Display) {
        self.faults += 1;
        say!("FAULT  {cause}");
    }

    fn judge(&self, name: &str, difference: &Difference) -> Result {
        difference.check(self.tolerance).map_err(|error| error.about(name))
    }

    fn dumps(&mut self) {
        let (mut compared, mut later, mut shared_nans, mut faults) = (0, 0, 0, Vec::new());
        let mut worst: Option<(f64, String)> = None;
        for name in self.names(".bin") {
            match self.dump(&name) {
                Ok(Some(difference)) => {
                    compared += 1;
                    shared_nans += difference.shared_nans;
                    faults.extend(self.judge(&name, &difference).err());
                    if worst.as_ref().is_none_or(|(largest, _)| difference.largest > *largest) {
                        worst = Some((difference.largest, name));
                    }
                }
                Ok(None) => later += 1,
                Err(error) => faults.push(error),
            }
        }
        match worst {
            Some((largest, name)) => say!("{compared} dumps: largest difference {largest:.1e}, in {name}"),
            None => say!("No dumps were compared."),
        }
        if later > 0 {
            say!("{later} dumps are from after the shorter run's end.");
        }
        if shared_nans > 0 {
            say!("{shared_nans} values of constraints are NaN in both runs.");
        }
        faults.iter().take(LISTED).for_each(|fault| self.fault(fault));
        if faults.len() > LISTED {
            self.fault(format_args!("and {} more dumps", faults.len() - LISTED));
        }
    }

    /// `None` for a dump that only the longer run could have written.
    fn dump(&mut self, name: &str) -> Result<Option<Difference>> {
        let paths = self.paths(name);
        if let Some(lacking) = self.lacking(name) {
            let time = Dump::read(&paths[1 - lacking])?.time();
            let is_later = self.runs[lacking].stopped_before(time, &self.runs[1 - lacking]);
            ensure!(is_later, "{} is missing", paths[lacking].display());
            return Ok(None);
        }
        let (old, new) = (Dump::read(&paths[0])?, Dump::read(&paths[1])?);
        let difference = old.compare(&new, is_constraint(name)).map_err(|error| error.about(name))?;
        self.values += if old.time() > 0.0 { difference.count } else { 0 };
        Ok(Some(difference))
    }

    fn tables(&mut self) {
        for name in self.names(".dat") {
            if let Err(error) = self.table(&name) {
                self.fault(error);
            }
        }
    }

    fn table(&mut self, name: &str) -> Result {
        let paths = self.paths(name);
        if let Some(lacking) = self.lacking(name) {
            let is_later = self.runs[lacking].stopped_before_snapshot(name, &self.runs[1 - lacking]);
            ensure!(is_later, "{} is missing", paths[lacking].display());
            say!("{name}: from after the shorter run's end");
            return Ok(());
        }
        let tables = [Table::read(&paths[0])?, Table::read(&paths[1])?];
        let about = |error: gridgraft_runtime::Error| error.about(name);
        let holds_constraints = is_constraint(name);
        let may_be_nan = |column| holds_constraints || is_signature(name, column);
        let difference = tables[0].compare(&tables[1], may_be_nan).map_err(about)?;
        let times = tables.each_ref().map(Table::times);
        let short = usize::from(times[1].len() < times[0].len());
        let rows = times[short].len();
        let extra = if rows == times[1 - short].len() {
            String::new()
        } else {
            format!(" of {}", times[1 - short].len())
        };
        say!("{name}: {rows}{extra} rows, largest difference {:.1e}", difference.largest);
        if name == TRACKS && rows > 0 {
            let (distance, share) = tables[0].track_deviation(&tables[1]);
            say!(
                "tracks: RMS deviation {distance:.1e}, or {share:.1e} of the holes' RMS distance from the origin"
            );
        }
        let is_series = run::snapshot(name).is_none();
        if is_series && times[short].iter().any(|&time| time > 0.0) {
            self.values += difference.count;
        }
        if let Some(&next) = times[1 - short].get(rows) {
            let is_later = is_series && self.runs[short].stopped_by(next, &self.runs[1 - short]);
            ensure!(is_later, "{} lacks its rows from {next} on", paths[short].display());
        }
        self.judge(name, &difference)
    }
}

/// Whether a file holds constraints. They are not evolved, and that of f(R) is NaN wherever it is undefined.
fn is_constraint(name: &str) -> bool {
    name.contains("_Cons_") || name.contains("constraint")
}

/// Whether a column holds a horizon's signature, which the host leaves as NaN at the pole.
fn is_signature(name: &str, column: usize) -> bool {
    name.starts_with("ah") && column == 2
}
