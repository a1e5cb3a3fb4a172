//! Reads `TwoPunctureinput.par`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use gridgraft_runtime::{Result, ensure, error, warn};

use crate::problem::{Hole, Masses, Problem};

/// The name of the file.
pub const NAME: &str = "TwoPunctureinput.par";

const MOST_BYTES: u64 = 1 << 20;
const MOST_ON_AXIS: usize = 256;
const MOST_POINTS: usize = 1 << 22;

const KEYS: &str = "mp mm Mp Mm admtol b nA nB nphi Newtontol Newtonmaxit P_plusx P_plusy P_plusz \
                    P_minusx P_minusy P_minusz S_plusx S_plusy S_plusz S_minusx S_minusy S_minusz";

/// The problem in a file.
pub fn read(path: &Path) -> Result<Problem> {
    let mut bytes = Vec::new();
    let outcome = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    outcome.map_err(|cause| error!("cannot read {}: {cause}", path.display()))?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "{} has over {MOST_BYTES} bytes", path.display());
    parse(&String::from_utf8_lossy(&bytes)).map_err(|error| error.about(path.display()))
}

/// The problem in a file's text.
pub fn parse(text: &str) -> Result<Problem> {
    let values = Values::new(text)?;
    let positive = |key| values.number(key, "positive", |number| number > 0.0);
    let finite = |key: &str| values.number(key, "finite", |_| true);
    let vector = |name: String| -> Result<_> {
        Ok([finite(&(name.clone() + "x"))?, finite(&(name.clone() + "y"))?, finite(&(name + "z"))?])
    };
    let hole = |side| -> Result<_> {
        Ok(Hole { momentum: vector(format!("P_{side}"))?, spin: vector(format!("S_{side}"))? })
    };

    let masses = match [finite("mp")?, finite("mm")?] {
        [0.0, 0.0] => return Err(error!("mp and mm are both 0; make them negative to search for Mp and Mm")),
        bare if bare.iter().all(|&mass| mass >= 0.0) => Masses::Bare(bare),
        _ => Masses::Target { masses: [positive("Mp")?, positive("Mm")?], tolerance: positive("admtol")? },
    };
    let sizes = [
        values.count("nA", 6..=MOST_ON_AXIS)?,
        values.count("nB", 6..=MOST_ON_AXIS)?,
        values.count("nphi", 4..=MOST_ON_AXIS)?,
    ];
    values.number("nphi", "even", |count| count % 2.0 == 0.0)?;
    let points: usize = sizes.iter().product();
    ensure!(
        points <= MOST_POINTS,
        "nA, nB and nphi give {points} points, but there can be at most {MOST_POINTS}"
    );
    // It counts the host's own steps, and so is only checked.
    values.count("Newtonmaxit", 1..=i32::MAX as usize)?;
    Ok(Problem {
        holes: [hole("plus")?, hole("minus")?],
        masses,
        half_distance: positive("b")?,
        sizes,
        tolerance: positive("Newtontol")?,
    })
}

/// The last value of each key, and the number of its line.
struct Values<'a>(BTreeMap<&'static str, (&'a str, usize)>);

impl<'a> Values<'a> {
    fn new(text: &'a str) -> Result<Self> {
        ensure!(!text.contains('\0'), "it is not plain text; save it as UTF-8");
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let mut values = BTreeMap::new();
        for (line, number) in lines.map(|line| line.split('#').next().unwrap_or(line).trim()).zip(1..) {
            let parts =
                line.split_once('=').and_then(|(name, value)| Some((name.split_once("::")?, value.trim())));
            let Some(((group, key), value)) = parts else {
                ensure!(line.is_empty(), "line {number} is not of the form ABE::key = value");
                continue;
            };
            if group.trim().eq_ignore_ascii_case("ABE") {
                let value = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value);
                let key = known(key.trim(), number)?;
                values.extend(key.map(|key| (key, (value.trim(), number))));
            }
        }
        Ok(Self(values))
    }

    /// A finite number that `is_valid`, which the `rule` says in words.
    fn number(&self, key: &str, rule: &str, is_valid: impl Fn(f64) -> bool) -> Result<f64> {
        let &(text, line) = self.0.get(key).ok_or_else(|| error!("ABE::{key} is missing"))?;
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        let number = number.ok_or_else(|| {
            error!("line {line}: {key} is \"{text}\", but must be a finite number, such as -1.5e-3")
        })?;
        ensure!(is_valid(number), "line {line}: {key} is {text}, but must be {rule}");
        Ok(number)
    }

    fn count(&self, key: &str, range: RangeInclusive<usize>) -> Result<usize> {
        let rule = format!("a whole number from {} to {}", range.start(), range.end());
        Ok(self.number(key, &rule, |number| number.fract() == 0.0 && range.contains(&(number as usize)))?
            as usize)
    }
}

/// The key that is meant. Letter case matters only where it tells two keys apart.
fn known(typed: &str, line: usize) -> Result<Option<&'static str>> {
    let alike = Vec::from_iter(KEYS.split(' ').filter(|key| key.eq_ignore_ascii_case(typed)));
    match alike[..] {
        [] => {
            warn(format_args!("{NAME}: line {line}: ABE::{typed} is not a key of the solver, and is skipped"))
        }
        [bare, target] if !alike.contains(&typed) => {
            return Err(error!(
                "line {line}: {typed} could be {bare}, a bare mass, or {target}, a target mass"
            ));
        }
        _ => {}
    }
    Ok(alike.iter().copied().find(|&key| key == typed || alike.len() == 1))
}
