//! Reads the solutions that HyPar writes: binary, text or Tecplot's, and the values on a body's surface.

use std::fs;
use std::path::Path;

use gridgraft_runtime::{Result, ensure, error};

use crate::system::{self, About};

/// Whether a file is a solution, by its name.
pub fn is_solution(path: &Path) -> bool {
    let name = system::name_of(path);
    let Some((stem, extension)) = name.split_once('.') else { return false };
    let root = stem.split('_').next().unwrap_or(stem);
    matches!(root, "op" | "surface") && (extension == "dat" || extension.starts_with("bin"))
}

/// The numbers of one file.
#[derive(Default)]
pub struct Solution {
    /// Those that say where the values are, and any that have no known columns.
    pub others: Vec<f64>,
    /// Rows of `columns` numbers. A row ends with a cell's variables.
    pub values: Vec<f64>,
    pub columns: usize,
    /// One unit in the last printed place, if that is a fixed one.
    pub rounding: f64,
}

impl Solution {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).about(path)?;
        let solution = match path.extension().and_then(|extension| extension.to_str()) {
            Some("dat") => Self::from_text(&String::from_utf8_lossy(&bytes)),
            Some("bin") => Self::from_binary(&bytes),
            // Parallel output is the ranks' grids and values one after another, with no header.
            _ => doubles(&bytes).map(|values| Self { values, columns: 1, ..Self::default() }),
        };
        let solution = solution.map_err(|error| error.about(path.display()))?;
        ensure!(!solution.values.is_empty(), "{} has no values", path.display());
        Ok(solution)
    }

    /// The numbers of dimensions and of variables, the extents, the grid, and each cell's variables.
    fn from_binary(bytes: &[u8]) -> Result<Self> {
        let integers = bytes.as_chunks().0.iter().map(|&integer| u32::from_ne_bytes(integer) as usize);
        let mut header = integers.clone().take(2);
        let (dimensions, columns) =
            header.next().zip(header.next()).ok_or_else(|| error!("it has no header"))?;
        let extents = Vec::from_iter(integers.skip(2).take(dimensions.min(8)));
        let mut others = doubles(&bytes[4 * (2 + extents.len())..])?;
        let grid: usize = extents.iter().sum();
        let count = extents.iter().fold(columns, |count, &extent| count.saturating_mul(extent));
        ensure!(
            others.len().checked_sub(grid) == Some(count),
            "its length is not that of a {extents:?} grid"
        );
        let values = others.split_off(grid);
        others.extend(extents.iter().map(|&extent| extent as f64));
        Ok(Self { others, values, columns, rounding: 0.0 })
    }

    fn from_text(text: &str) -> Result<Self> {
        let mut solution = Self::default();
        ensure!(text.ends_with('\n') || text.is_empty(), "its last line is cut short");
        let is_heading = |line: &str| {
            ["TITLE", "VARIABLES", "ZONE"].iter().any(|start| line.trim_start().starts_with(start))
        };
        for (number, line) in
            (1..).zip(text.lines()).filter(|(_, line)| !is_heading(line) && !line.trim().is_empty())
        {
            let row = line.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>();
            let row = row.map_err(|_| error!("line {number} has something that is no number"))?;
            if solution.columns == 0 {
                solution.columns = row.len();
                // Only a surface is printed with no exponent, to six places.
                solution.rounding = if line.contains(['e', 'E']) { 0.0 } else { 1.001e-6 };
            }
            if row.len() == solution.columns {
                solution.values.extend(row)
            } else {
                solution.others.extend(row)
            }
        }
        Ok(solution)
    }
}

fn doubles(bytes: &[u8]) -> Result<Vec<f64>> {
    let (whole, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "it is cut short");
    Ok(whole.iter().map(|&double| f64::from_ne_bytes(double)).collect())
}
