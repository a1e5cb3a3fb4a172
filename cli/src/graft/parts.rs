//! Which parts of a host have been edited, where a graft [adds source](super::added). A part is a list of whole files.
//!
//! Each build writes a header for the added source, which decides at run time what it may stand in for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, slice};

use gridgraft_runtime::{Result, error, warn};

use super::accept::record_accepted;
use super::command_line::Language;
use super::record::{self, Entry};
use super::source::token_lines;
use super::trust::Trust;
use super::{RECORD_SECTION, WORK};
use crate::system::{self, About};
use crate::{objects, say};

/// Stands between an edited part's name and its fingerprint, in a program's record.
const EDITED: &str = ": its source is neither known nor accepted. Its fingerprint is ";

/// What `gridgraft accept` says last.
const LIMITS_OF_ACCEPTING: &str = "This run cannot show an edit that acts only later, or on another input. If yours is one, delete its line.";

/// Writes the header, unless it is as it should be. `tree` has the record of what is accepted, and `known` the
/// fingerprints of the known releases. Each of `parts` has a name and its files.
pub fn write_header(
    header: &Path,
    tree: &Path,
    known: &'static str,
    parts: &[(&str, Vec<PathBuf>)],
) -> Result {
    let trust = Trust::load(known, &tree.join(record::NAME))?;
    let [mut stock, mut trusted, mut edited, mut fingerprints] = [const { Vec::<String>::new() }; 4];
    let mut kept = String::new();
    for (part, files) in parts {
        let fingerprint = fingerprint(files)?;
        stock.extend(trust.is_known(part, &fingerprint).then(|| part.to_string()));
        if trust.covers(part, &fingerprint, &BTreeSet::new()) {
            trusted.push(part.to_string());
        } else {
            warn(format_args!("{part}{EDITED}{fingerprint}. See `gridgraft accept`."));
            kept += &format!("{part}{EDITED}{fingerprint}\\n");
            edited.push(part.to_string());
            fingerprints.push(fingerprint);
        }
    }
    let macros = [
        ("KNOWN_PARTS", stock.join(" ")),
        ("EDITED_PARTS", edited.join(" ")),
        ("EDITED_FINGERPRINTS", fingerprints.join(" ")),
        ("RECORD", format!("{}\\n{kept}", trusted.join(" "))),
    ];
    let text = macros.map(|(name, value)| format!("#define GRIDGRAFT_{name} \"{value}\"\n")).concat();
    if fs::read_to_string(header).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(header, text).about(header)
}

/// What `gridgraft accept` has to decide in one tree.
pub struct Trial {
    /// The program that was built last with a graft.
    pub program: PathBuf,
    /// Its edited parts that are not yet accepted.
    pub edited: Vec<Entry>,
    /// The folder for the two runs.
    scratch: PathBuf,
    record: PathBuf,
}

impl Trial {
    /// The trial for a tree's programs. If no part needs one, it says so. `lacking` is the error if none is grafted.
    pub fn begin(tree: &Path, programs: Vec<PathBuf>, lacking: &str) -> Result<Option<Self>> {
        let record = tree.join(record::NAME);
        let (program, edited) =
            to_accept(programs, &record)?.ok_or_else(|| error!("{lacking}; graft it, and build it"))?;
        if edited.is_empty() {
            say!("There is nothing to accept in {}.", program.display());
            return Ok(None);
        }
        let scratch = tree.join(WORK).join("accept");
        Ok(Some(Self { program, edited, scratch, record }))
    }

    /// Removes any earlier runs, and gives the folder for the new ones.
    pub fn clear_scratch(&self) -> Result<&Path> {
        system::remove_folder(&self.scratch)?;
        Ok(&self.scratch)
    }

    /// Records the parts that the runs have shown to agree. After a refusal the runs stay, to be looked at.
    pub fn conclude(&self, verdict: Result<Vec<Entry>>) -> Result {
        let place = self.scratch.display();
        let shown = verdict.map_err(|cause| error!("not accepted: {cause} (both runs are in {place})"))?;
        system::remove_folder(&self.scratch)?;
        record_accepted(slice::from_ref(&self.record), &shown)?;
        say!("{LIMITS_OF_ACCEPTING}");
        Ok(())
    }
}

/// The one of some programs that was built last with a graft, and those of its edited parts that `record` lacks.
fn to_accept(mut programs: Vec<PathBuf>, record: &Path) -> Result<Option<(PathBuf, Vec<Entry>)>> {
    let recorded = record::read(record)?;
    let entry = |(part, fingerprint): (&str, &str)| Entry {
        fingerprint: fingerprint.into(),
        routine: part.into(),
        scheme: BTreeSet::new(),
    };
    programs.sort_by_key(|program| program.metadata().and_then(|about| about.modified()).ok());
    for program in programs.into_iter().rev() {
        if let Some(bytes) = objects::section(&program, RECORD_SECTION)? {
            let text = String::from_utf8_lossy(&bytes);
            let edited = text.lines().filter_map(|line| line.split_once(EDITED)).map(entry);
            return Ok(Some((program, edited.filter(|entry| !recorded.contains(entry)).collect())));
        }
    }
    Ok(None)
}

/// A digest of the declarations and the source among some files, without their layout and comments.
fn fingerprint(files: &[PathBuf]) -> Result<String> {
    let mut words = Vec::new();
    for path in files {
        let Some(kind) = Kind::of(path) else { continue };
        let text = String::from_utf8_lossy(&fs::read(path).about(path)?).into_owned();
        words.push(system::name_of(path));
        match kind {
            Kind::Source(language) => words.extend(token_lines(&text, language).into_iter().flatten()),
            Kind::Declarations => {
                let code = text.lines().filter_map(|line| line.split('#').next());
                words.extend(code.flat_map(str::split_whitespace).map(String::from));
            }
        }
    }
    Ok(system::digest(words.join(" ")))
}

/// The files that a part is built from.
enum Kind {
    Source(Language),
    /// A file of a build system, in which `#` starts a comment.
    Declarations,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "h" | "hh" | "hpp" | "hxx" | "inc" => Some(Self::Source(Language::Cxx)),
            "ccl" | "defn" | "deps" => Some(Self::Declarations),
            _ => Language::of(path).map(Self::Source),
        }
    }
}
