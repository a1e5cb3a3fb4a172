//! Whether two runs of HyPar agree, as their solutions show.

use std::collections::BTreeSet;
use std::path::Path;

use gridgraft_runtime::{Result, ensure, error};

use super::settings::{self, Settings};
use super::solution::{Solution, is_solution};
use crate::compare::difference::Difference;
use crate::graft::recipe::Comparison;
use crate::say;
use crate::system::{self, About};

/// Whether a folder holds a run.
pub fn is_in(folder: &Path) -> bool {
    folder.join(settings::NAME).is_file() || !solutions_in(folder).is_empty()
}

fn solutions_in(folder: &Path) -> BTreeSet<String> {
    system::entries(folder)
        .iter()
        .filter(|path| is_solution(path))
        .map(|path| system::name_of(path))
        .collect()
}

/// Prints how two runs differ, and fails unless they agree.
pub fn compare(comparison: &Comparison<'_>) -> Result {
    let folders = [comparison.old, comparison.new];
    let [old, new] = folders.map(|folder| folder.canonicalize().about(folder));
    ensure!(old? != new?, "OLD and NEW are one folder, {}", comparison.old.display());
    let settings = Settings::read(comparison.old).ok();
    let model = settings.as_ref().and_then(|settings| settings.get("model")).unwrap_or_default();
    let is_gas = model.starts_with("navierstokes") || model.starts_with("euler");
    let gas_variables = settings.filter(|_| is_gas).map(|settings| settings.count("nvars")).transpose()?;

    let names = folders.map(solutions_in);
    let mut faults = 0;
    let mut differences = Vec::new();
    for name in &names[0] | &names[1] {
        let lacking = (0..2).find(|&run| !names[run].contains(&name));
        let verdict = match lacking {
            Some(_) if comparison.overlap_only => continue,
            Some(run) => Err(error!(
                "{} lacks it; if that is meant, --overlap compares what both have",
                folders[run].display()
            )),
            None => {
                difference(folders.map(|folder| folder.join(&name)), gas_variables).and_then(|difference| {
                    differences.push((difference.largest, name.clone()));
                    difference.check(comparison.tolerance)
                })
            }
        };
        if let Err(cause) = verdict {
            faults += 1;
            say!("FAULT  {name}: {cause}");
        }
    }
    if let Some((largest, name)) = differences.iter().max_by(|one, other| one.0.total_cmp(&other.0)) {
        say!("{} solutions: largest relative difference {largest:.1e}, in {name}", differences.len());
    }
    ensure!(faults == 0, "the runs do not agree");
    ensure!(!differences.is_empty(), "there is nothing to compare: the runs share no solution");
    // With `op_overwrite yes` a file has no number, and only the last of a run's summaries shows that it has ended.
    let has_ended = |folder: &Path| {
        system::entries(folder).iter().any(|path| system::name_of(path).starts_with("errors"))
    };
    for folder in folders.into_iter().filter(|_| !comparison.overlap_only) {
        ensure!(
            has_ended(folder),
            "{} has no errors.dat, so it has not ended; if that is meant, use --overlap",
            folder.display()
        );
    }
    let has_evolved = differences.iter().any(|(_, name)| !name.contains("_00000."));
    ensure!(has_evolved, "there is nothing to compare: the runs share no solution from after their start");
    say!("The runs agree within {:e}.", comparison.tolerance);
    Ok(())
}

/// How two files differ, with each column in units of its scale.
fn difference(paths: [impl AsRef<Path>; 2], gas_variables: Option<usize>) -> Result<Difference> {
    let [old, new] = [Solution::read(paths[0].as_ref())?, Solution::read(paths[1].as_ref())?];
    let sizes = |solution: &Solution| [solution.others.len(), solution.values.len(), solution.columns];
    ensure!(sizes(&old) == sizes(&new), "the grids differ in size");
    let is_of_cells = system::name_of(paths[0].as_ref()).starts_with("op");
    let scales = scales(&old, gas_variables.filter(|_| is_of_cells));

    let mut difference = Difference::default();
    for ((&old_value, &new_value), scale) in old.values.iter().zip(&new.values).zip(scales.iter().cycle()) {
        difference.add([old_value / scale, new_value / scale], old.rounding / scale, false);
    }
    old.others.iter().zip(&new.others).for_each(|(&old, &new)| difference.add([old, new], 0.0, false));
    Ok(difference)
}

/// The largest magnitude in each column. A gas at rest has only rounding errors for its momenta, so those get √(ρE).
fn scales(solution: &Solution, gas_variables: Option<usize>) -> Vec<f64> {
    let largest = |column: usize| {
        let finite =
            solution.values.iter().skip(column).step_by(solution.columns).filter(|value| value.is_finite());
        finite.fold(0.0, |largest: f64, value| largest.max(value.abs()))
    };
    let mut scales = Vec::from_iter((0..solution.columns).map(largest));
    let first_variable = gas_variables.and_then(|count| solution.columns.checked_sub(count));
    if let Some([density, momenta @ .., energy]) = first_variable.map(|first| &mut scales[first..]) {
        momenta.fill((*density * *energy).sqrt());
    }
    scales.into_iter().map(|scale| if scale > 0.0 { scale } else { 1.0 }).collect()
}
