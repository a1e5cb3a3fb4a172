//! A binary dump of one field on one box.

use std::fs;
use std::path::Path;

use bytemuck::{pod_collect_to_vec, pod_read_unaligned};
use gridgraft_runtime::{Result, ensure};

use super::difference::Difference;
use crate::system::About;

/// The time, three extents of four bytes each, and the box's six bounds.
const HEADER: usize = 68;

pub struct Dump {
    header: Vec<u8>,
    values: Vec<f64>,
}

impl Dump {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).about(path)?;
        let (header, values) = bytes.split_at_checked(HEADER).unwrap_or_default();
        let size = |extents: &[u8]| {
            pod_read_unaligned::<[u32; 3]>(extents).map(u128::from).iter().product::<u128>() * 8
        };
        ensure!(
            header.get(8..20).map(size) == Some(values.len() as u128),
            "{} is cut short, or is no dump",
            path.display()
        );
        Ok(Self { header: header.into(), values: pod_collect_to_vec(values) })
    }

    pub fn time(&self) -> f64 {
        pod_read_unaligned(&self.header[..8])
    }

    pub fn compare(&self, other: &Self, may_be_nan: bool) -> Result<Difference> {
        // Another compiler may round the time or a bound differently.
        let numbers =
            |dump: &Self| [vec![dump.time()], pod_collect_to_vec::<u8, f64>(&dump.header[20..])].concat();
        let is_close = |(a, b): (f64, f64)| (a - b).abs() <= 1e-12 * a.abs().max(1.0);
        let is_alike = self.header[8..20] == other.header[8..20]
            && numbers(self).into_iter().zip(numbers(other)).all(is_close);
        ensure!(is_alike, "the times or the grids differ");
        let mut difference = Difference::default();
        for (&old, &new) in self.values.iter().zip(&other.values) {
            difference.add([old, new], 0.0, may_be_nan);
        }
        Ok(difference)
    }
}
