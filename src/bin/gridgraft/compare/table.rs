//! A `.dat` file: rows of numbers that start with the time, among comments.

use std::fs;
use std::path::Path;

use gridgraft_runtime::{Result, ensure, error};

use super::difference::Difference;
use crate::system::About;

/// The host prints at least this many digits, and drops trailing zeros.
const DIGITS: i32 = 8;

pub struct Table {
    rows: Vec<Vec<f64>>,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy(&fs::read(path).about(path)?).into_owned();
        // A run that is going, or was killed, may have written part of a row.
        let whole = text.rsplit_once('\n').map_or("", |(whole, _)| whole);
        let mut rows = Vec::new();
        for (number, line) in whole.lines().enumerate() {
            // The host writes its warnings among the rows.
            if !["#", "WARNING"].iter().any(|start| line.trim_start().starts_with(start)) {
                let row = line.split_whitespace().map(str::parse).collect::<Result<Vec<_>, _>>();
                let row = row
                    .map_err(|_| error!("{}: line {} is not a row of numbers", path.display(), number + 1))?;
                rows.extend(Some(row).filter(|row| !row.is_empty()));
            }
        }
        Ok(Self { rows })
    }

    pub fn times(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row[0]).collect()
    }

    /// Compares the rows that both tables have. `may_be_nan` takes the number of a column.
    pub fn compare(&self, other: &Self, may_be_nan: impl Fn(usize) -> bool) -> Result<Difference> {
        let mut difference = Difference::default();
        for (number, (old, new)) in self.rows.iter().zip(&other.rows).enumerate() {
            ensure!(
                old.len() == new.len(),
                "row {} has {} columns, against {}",
                number + 1,
                old.len(),
                new.len()
            );
            for (column, (&old, &new)) in old.iter().zip(new).enumerate() {
                difference.add([old, new], last_digit(old.abs().max(new.abs())), may_be_nan(column));
            }
        }
        Ok(difference)
    }

    /// The RMS distance between two tables of positions, and its ratio to the RMS of this one's.
    pub fn track_deviation(&self, other: &Self) -> (f64, f64) {
        let rows = self.rows.iter().zip(&other.rows);
        let pairs = Vec::from_iter(rows.flat_map(|(old, new)| old.iter().zip(new).skip(1)));
        let deviation: f64 = pairs.iter().map(|(old, new)| (*old - *new).powi(2)).sum();
        let size: f64 = pairs.iter().map(|(old, _)| old.powi(2)).sum();
        let share = if deviation == 0.0 { 0.0 } else { (deviation / size).sqrt() };
        ((3.0 * deviation / pairs.len() as f64).sqrt(), share)
    }
}

/// One unit in the last printed digit of a number, and a little for the rounding of this arithmetic.
fn last_digit(size: f64) -> f64 {
    1.001 * 10f64.powf(size.log10().floor() + f64::from(1 - DIGITS))
}
