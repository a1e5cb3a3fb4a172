//! A complex field that is given at each node of a whole sphere.

use gridgraft_kernels::system::Signs;
use gridgraft_runtime::Result;

use super::cpu;
use super::quadrature::{Integrand, OnSphere, Sphere};
use super::rings::Rings;

/// The real and the imaginary part at each node, ring by ring.
pub struct Given<'a>(pub &'a [[f64; 2]]);

impl OnSphere for Given<'_> {
    fn mirrors(&self) -> [bool; 3] {
        [false; 3]
    }

    fn signs(&self) -> &[Signs] {
        &[[1.0; 3]; 2]
    }

    fn ring_sums(&self, sphere: &Sphere, integrand: Integrand) -> Result<Vec<Vec<f64>>> {
        let rings = Rings::new(sphere, |_, _| Ok(true))?;
        Ok(vec![cpu::ring_sums(&rings, integrand, |node, values| values.copy_from_slice(&self.0[node]))])
    }
}
