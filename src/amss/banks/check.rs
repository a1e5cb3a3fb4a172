//! What `GRIDGRAFT_CHECK` looks for: values that are not finite, and misused banks.

use std::fmt::Display;

use gridgraft_engine::bssn::Problem;
use gridgraft_engine::cpu::HostBuffer;
use gridgraft_engine::grid::{Fields, Segment};
use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_runtime::{Result, settings, warn};

use super::Tag;
use super::key::{FieldSet, Key};
use super::measure::norms;

pub fn is_on() -> bool {
    settings().is_ok_and(|settings| settings.check)
}

/// A digest of each host array of a bank, as the library last knew it. It is empty unless checking.
#[derive(Default)]
pub struct Watch(Vec<Option<u64>>);

impl Watch {
    /// Takes the chosen arrays as they are now.
    pub fn note(&mut self, key: &Key, chosen: FieldSet) {
        if is_on() {
            self.0.resize(MAX_FIELDS, None);
            key.read(chosen).for_each(|(field, array)| self.0[field] = Some(digest(array)));
        }
    }

    /// Warns, once for each change, if the host has written to these arrays of the bank.
    pub fn compare(&mut self, tag: Tag, key: &Key) {
        let mut changed = Vec::new();
        for (field, array) in key.read(FieldSet::range(0..self.0.len())) {
            let now = digest(array);
            if self.0[field].replace(now).is_some_and(|before| before != now) {
                let matter =
                    if key.count() == Matter::Scalar.fields() { Matter::Scalar } else { Matter::Maxwell };
                changed.push(matter.name(field));
            }
        }
        if !changed.is_empty() {
            warn(format_args!(
                "block {tag}: the host changed {} while the bank was in use; \
                 the bank does not see that without an upload",
                changed.join(", ")
            ));
        }
    }
}

/// Each step is one-to-one, so a change to a single value always shows.
fn digest(array: &[f64]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    array.iter().fold(0, |digest, value| (digest ^ value.to_bits()).wrapping_mul(ODD).rotate_left(29))
}

/// Reports the first value of `state` that is not finite, and says whether there was one.
pub fn report_non_finite(problem: &Problem, state: &Fields, place: impl Display) -> Result<bool> {
    let (grid, matter) = (&problem.grid, problem.physics.matter);
    let norms = norms(state, 0..matter.fields(), &Segment::whole(grid.shape))?;
    let Some(field) = norms.iter().position(|norm| !norm.largest.is_finite()) else { return Ok(false) };
    let mut values = HostBuffer::new(grid.shape.points())?;
    state.download([(field, &mut *values)])?;
    let index = values.iter().position(|value| !value.is_finite()).expect("the norm found one");
    let [i, j, k] = grid.shape.point(index);
    let [x, y, z] = [grid.coordinate(0, i), grid.coordinate(1, j), grid.coordinate(2, k)];
    warn(format_args!(
        "{} (field {field}) is {} at index ({i}, {j}, {k}), coordinates ({x:.6}, {y:.6}, {z:.6}), in {place}",
        matter.name(field),
        values[index]
    ));
    Ok(true)
}
