//! Integrals over a detector's sphere. They are summed along each ring where the fields are, and only those
//! sums reach the CPU.

mod cpu;
mod cuda;
mod given;
mod harmonics;
mod in_box;
mod in_shell;
mod quadrature;
mod rings;

use std::f64::consts::TAU;

use gridgraft_kernels::system::Signs;
use gridgraft_runtime::Result;

pub use self::cuda::program;
pub use self::given::Given;
use self::harmonics::Harmonics;
pub use self::harmonics::MAX_DEGREE;
pub use self::in_shell::InShell;
use self::quadrature::Integrand;
pub use self::quadrature::{OnSphere, Sphere};

impl Sphere {
    /// For each ring in turn, the sums over the nodes that lie in this rank's blocks.
    fn ring_sums(&self, fields: &impl OnSphere, integrand: Integrand) -> Result<Vec<f64>> {
        let mut total = vec![0.0; self.rings.len() * integrand.sums()];
        for sums in fields.ring_sums(self, integrand)? {
            total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        Ok(total)
    }

    /// This rank's share of the ADM mass, momentum and angular momentum. What the mirrors cancel is 0.
    pub fn adm_integrals(&self, fields: &impl OnSphere) -> Result<[f64; 7]> {
        let sums = self.ring_sums(fields, Integrand::Flux)?;
        // A momentum is odd under its own mirror, and an angular momentum under the other two.
        let signs = |n: usize| {
            [0, 1, 2].map(|axis| if n > 0 && ((n - 1) % 3 == axis) == (n < 4) { -1.0 } else { 1.0 })
        };
        Ok(std::array::from_fn(|n| {
            let copies: f64 = images(fields.mirrors()).map(|image| sign(signs(n), image)).sum();
            let sum: f64 = sums.chunks(7).zip(&self.weights).map(|(ring, weight)| weight * ring[n]).sum();
            if copies == 0.0 { 0.0 } else { copies * sum * self.radius * self.radius * self.step }
        }))
    }

    /// This rank's share of a complex field's modes, times the radius, in the harmonics of spin weight −`spin`.
    /// They are those with l from `spin` to `max_degree`, and m from −l to l.
    pub fn modes(&self, fields: &impl OnSphere, spin: usize, max_degree: usize) -> Result<Vec<[f64; 2]>> {
        let sums = self.ring_sums(fields, Integrand::Fourier(max_degree + 1))?;
        let harmonics = Harmonics::on(&self.rings, spin, max_degree);
        let mode = |(m, polar): &(isize, [Vec<f64>; 2])| {
            let mut mode = [0.0; 2];
            for image @ [x, y, z] in images(fields.mirrors()) {
                // The mirrors in x and y turn φ into π − φ and −φ.
                let turn = if x && m % 2 != 0 { -1.0 } else { 1.0 };
                let sense = if (x != y) != (*m < 0) { -1.0 } else { 1.0 };
                let [real, imaginary] = [0, 1].map(|part| turn * sign(fields.signs()[part], image));
                let rings = sums.chunks(4 * (max_degree + 1)).map(|ring| &ring[4 * m.unsigned_abs()..]);
                for ((ring, weight), polar) in rings.zip(&self.weights).zip(&polar[usize::from(z)]) {
                    mode[0] += weight * polar * (real * ring[0] + sense * imaginary * ring[3]);
                    mode[1] += weight * polar * (imaginary * ring[1] - sense * real * ring[2]);
                }
            }
            mode.map(|part| part * self.radius * self.step / TAU.sqrt())
        };
        Ok(harmonics.modes.iter().map(mode).collect())
    }
}

/// Each choice among the mirrors, the empty one too.
fn images(mirrors: [bool; 3]) -> impl Iterator<Item = [bool; 3]> {
    let all = (0..8).map(|bits| [0, 1, 2].map(|axis| bits >> axis & 1 == 1));
    all.filter(move |image| (0..3).all(|axis| mirrors[axis] || !image[axis]))
}

fn sign(signs: Signs, image: [bool; 3]) -> f64 {
    (0..3).filter(|&axis| image[axis]).map(|axis| signs[axis]).product()
}
