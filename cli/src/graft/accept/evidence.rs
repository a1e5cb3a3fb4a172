//! Whether the twin's run has all that the host's has: its numbers, its files and its lines.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use gridgraft_runtime::{Result, ensure, error, warn};
use regex_lite::Regex;

use super::rehearsal::Rehearsal;
use crate::graft::recipe::{Comparison, Output, Substitute, TOLERANCE};
use crate::system::{self, About};

/// Checks the run of a grafted program's twin against the program's own.
pub fn of_evolution(output: &Output, theirs: &Rehearsal, ours: &Rehearsal) -> Result {
    let comparison =
        Comparison { old: &theirs.folder, new: &ours.folder, tolerance: TOLERANCE, overlap_only: false };
    if let Err(cause) = (output.compare)(&comparison) {
        warn(cause);
        return Err(error!("the results were not shown to agree"));
    }
    other_files(theirs, ours, output.is_compared)?;
    match lost_line(&theirs.log, &ours.log)? {
        Some(line) => Err(error!("your routines print `{line}`, and gridgraft's do not")),
        None => Ok(()),
    }
}

/// Checks that no line of a twin's run says that something has stayed the host's.
pub fn of_full_use(ours: &Rehearsal) -> Result {
    let printed = ours.printed()?;
    let line = printed.lines().find(|line| line.starts_with("gridgraft: ") && line.contains(" stay"));
    line.map_or(Ok(()), |line| Err(error!("this input does not use all of gridgraft's routines: `{line}`")))
}

/// Checks the run of a substitute against that of the host's own program.
pub fn of_substitute(substitute: &Substitute, theirs: &Rehearsal, ours: &Rehearsal) -> Result {
    (substitute.compare)(&theirs.folder, &ours.folder)?;
    other_files(theirs, ours, |file| substitute.results.iter().any(|name| file == Path::new(name)))
}

/// Checks that the twin has written each other file of the host's, with each of its lines.
fn other_files(theirs: &Rehearsal, ours: &Rehearsal, is_compared: impl Fn(&Path) -> bool) -> Result {
    for file in system::files_under(&theirs.folder)? {
        let [expected, found] = [theirs, ours].map(|run| run.folder.join(&file));
        ensure!(found.is_file(), "your routines write {}, and gridgraft's do not", file.display());
        if !is_compared(&file)
            && let Some(line) = lost_line(&expected, &found)?
        {
            return Err(error!("your routines write `{line}` to {}, and gridgraft's do not", file.display()));
        }
    }
    Ok(())
}

/// A line that `expected` has more often than `found`.
fn lost_line(expected: &Path, found: &Path) -> Result<Option<String>> {
    let mut spare = BTreeMap::<_, isize>::new();
    for (shape, _) in lines(found)? {
        *spare.entry(shape).or_default() += 1;
    }
    for (shape, line) in lines(expected)? {
        let count = spare.entry(shape).or_default();
        *count -= 1;
        if *count < 0 {
            return Ok(Some(line));
        }
    }
    Ok(None)
}

/// Each line of a file but gridgraft's own, after its shape. The shape leaves out numbers and dates, since times and
/// sizes differ between runs. A binary file is one line, which gives its length.
fn lines(file: &Path) -> Result<Vec<(String, String)>> {
    static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
        let dates = r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun) [A-Z][a-z]{2}\b";
        Regex::new(&format!(r"{dates}|0x[0-9a-f]+|[-+]?[0-9.]+([eE][-+]?[0-9]+)?|\s"))
            .expect("the pattern is valid")
    });
    let bytes = fs::read(file).about(file)?;
    if bytes.contains(&0) {
        let length = format!("{} bytes", bytes.len());
        return Ok(vec![(length.clone(), length)]);
    }
    let text = String::from_utf8_lossy(&bytes);
    let own = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("gridgraft: "));
    Ok(own.map(|line| (UNSTEADY.replace_all(line, "").into_owned(), line.into())).collect())
}
