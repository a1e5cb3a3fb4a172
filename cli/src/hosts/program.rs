//! Which routines of a linked program come from the library.

use std::iter;

use gridgraft_runtime::{Result, ensure};

use super::exports::{self, module_of};
use super::layout::sections;
use crate::graft::RECORD_SECTION;
use crate::objects::{self, Object};
use crate::recipes::amss::relink as amss;
use crate::recipes::hypar::relink as hypar;

pub fn report(program: &Object) -> Result<String> {
    let text_of = |section| {
        let bytes = objects::section(&program.file, section)?.unwrap_or_default();
        Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    let name = program.name();
    if let Some((replaced, kept)) = text_of(RECORD_SECTION)?.trim_end_matches('\0').split_once('\n') {
        let kept = Vec::from_iter(kept.lines().map(|line| line.trim_start_matches("gridgraft: ").to_owned()));
        let lists = sections([("From gridgraft", rows(replaced.split(' '))), ("In the host", kept)]);
        let shim = if amss::has_shim(program, &text_of(".strtab")?) || replaced.split(' ').any(is_amss) {
            format!(" {}", amss::HAS_SHIM)
        } else {
            String::new()
        };
        return Ok(format!("{name} is grafted.{shim}\n\n{lists}"));
    }

    let is_shared = text_of(".dynstr")?.contains("libgridgraft");
    let is_static = exports::holds_library(program);
    let local_names = text_of(".strtab")?;
    ensure!(
        is_shared || !local_names.is_empty(),
        "{name} is stripped, and does not load gridgraft, so nothing shows whose routines it has"
    );

    let is_legacy = |name: &&String| module_of(name).is_some() && !name.starts_with("gridgraft_");
    let mut ours = Vec::new();
    let mut own = Vec::new();
    ours.extend(program.needs.iter().filter(|_| is_shared).filter(is_legacy));
    ours.extend(program.weak_defines.iter().filter(|_| is_static).filter(is_legacy));
    for name in program.defines.iter().filter(is_legacy) {
        // Beside the archive, the host can define only the generic names.
        let is_archives = is_static && !exports::is_generic(name) && !name.starts_with(hypar::SHIMMED);
        if is_archives || hypar::is_shims(program, name) { ours.push(name) } else { own.push(name) }
    }
    let is_wrapped = hypar::is_wrapped(program);
    if let Some(is_wrapped) = is_wrapped {
        (if is_wrapped { &mut ours } else { &mut own }).extend(program.defines.get(hypar::WRAPPED));
    }
    let namesakes = exports::namesakes(iter::once(program));
    own.retain(|name| !namesakes.contains(&name.as_str()));
    ours.sort();

    let shim = if amss::has_shim(program, &local_names) { amss::HAS_SHIM } else { amss::LACKS_SHIM };
    let state = match (is_shared || is_static, ours.iter().chain(&own).any(|name| is_amss(name))) {
        (false, false) => "is not linked with gridgraft.".into(),
        (false, true) => format!("is not linked with gridgraft. {}", amss::HOW_TO_GRAFT),
        (true, false) if is_wrapped == Some(false) => {
            format!("is linked with gridgraft. {}", hypar::advice(program))
        }
        (true, false) => "is linked with gridgraft.".into(),
        (true, true) => format!("is linked with gridgraft. {shim}"),
    };
    let lists = sections([
        ("From gridgraft", rows(ours.into_iter().map(String::as_str))),
        ("In the host", rows(own.into_iter().map(String::as_str))),
        (
            "Its own, with names that clash with gridgraft's. They are used, and must not be hidden",
            rows(namesakes),
        ),
    ]);
    Ok(format!("{name} {state}\n\n{lists}").trim_end().into())
}

/// Whether a name is one that the library exports for AMSS-NCKU.
fn is_amss(name: &str) -> bool {
    module_of(name).is_some_and(amss::is_own_module)
}

/// Names, a few to a line.
fn rows<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    Vec::from_iter(names).chunks(4).map(|row| row.join("  ")).collect()
}
