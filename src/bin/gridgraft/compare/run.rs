//! The files of one run, and how far it got.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gridgraft_runtime::Result;

use super::table::Table;
use crate::system::About;

/// The table of the black holes' positions.
pub const TRACKS: &str = "bssn_BH.dat";

pub struct Run {
    pub folder: PathBuf,
    files: BTreeMap<String, PathBuf>,
    /// The last time of its tracks.
    pub end: Option<f64>,
    /// The time between their last two rows.
    interval: f64,
}

impl Run {
    /// Takes the folder of the files, or either of the front end's two above it.
    pub fn open(given: &Path) -> Result<Self> {
        let inner = ["AMSS_NCKU_output/binary_output", "binary_output"].map(|name| given.join(name));
        let folder = inner.into_iter().find(|folder| folder.is_dir()).unwrap_or(given.into());
        let folder = folder.canonicalize().about(&folder)?;
        let mut files = list(&folder)?;
        // The horizon finder writes where the program runs.
        if let Some(above) = folder.parent().filter(|_| folder.ends_with("binary_output")) {
            files.extend(
                list(above)?
                    .into_iter()
                    .filter(|(name, _)| name.starts_with("ah") || name.starts_with("infoah")),
            );
        }
        let times = Table::read(&folder.join(TRACKS)).map(|table| table.times()).unwrap_or_default();
        let interval = if let [.., before, last] = times[..] { last - before } else { 0.0 };
        Ok(Self { folder, files, end: times.last().copied(), interval })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.files.get(name).cloned().unwrap_or_else(|| self.folder.join(name))
    }

    /// Whether this run may have stopped before it wrote a row of this time, while `other` went on.
    pub fn stopped_by(&self, time: f64, other: &Self) -> bool {
        self.end < other.end && self.end.is_none_or(|end| time >= end)
    }

    /// The same for a dump. A step's row has the time at its start, and its dumps the time at its end.
    pub fn stopped_before(&self, time: f64, other: &Self) -> bool {
        self.stopped_by(time - 1.01 * other.interval, other)
    }

    /// The same for a numbered table, which does not hold its time.
    pub fn stopped_before_snapshot(&self, name: &str, other: &Self) -> bool {
        let is_last = |(series, number)| {
            !self.names().filter_map(snapshot).any(|own| own.0 == series && own.1 > number)
        };
        self.end < other.end && snapshot(name).is_some_and(|found| found.1 > 0 && is_last(found))
    }
}

/// The series and the number of a table such as `ah01_00024.dat`, which shows one moment.
pub fn snapshot(name: &str) -> Option<(&str, u32)> {
    let (series, number) = name.strip_suffix(".dat")?.rsplit_once('_')?;
    Some((series, number.parse().ok()?))
}

fn list(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    fs::read_dir(folder).and_then(|entries| entries.map(|entry| entry.map(named)).collect()).about(folder)
}
