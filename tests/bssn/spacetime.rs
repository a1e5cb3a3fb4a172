//! The BSSN fields of any spacetime, from their definitions, around the origin of its coordinates.

use std::array;
use std::ffi::c_int;

use gridgraft_kernels::tensor::{PAIRS, delta};

use crate::common::Block;
use crate::grids::{cross, dot};

/// x, y, z and t.
pub type Event = [f64; 4];
pub const TIME: usize = 3;
pub const ORIGIN: Event = [0.0; 4];

/// The widest spacing of [`neighbourhood`].
const SPACING: f64 = 1.0 / 128.0;

/// A stencil of fourth order errs by at most h⁴ f⁽⁵⁾ / 20. The fields here are of order one or less, and have
/// no pole within a distance of one, so f⁽⁵⁾ < 5!. That makes 6h⁴, or 2e-8.
const TRUNCATION: f64 = 6.0 * SPACING * SPACING * SPACING * SPACING;

/// The smallest block in which the origin has its full stencils. The axes differ, so that a mix-up shows.
pub fn neighbourhood() -> Block {
    const RADIUS: c_int = 3;
    let mut block = Block::new([2 * RADIUS + 1; 3]);
    block.axes =
        [1.0, 0.75, 0.875].map(|share| (-RADIUS..=RADIUS).map(|n| f64::from(n) * share * SPACING).collect());
    block
}

/// The value of each array of a [`neighbourhood`] at the origin.
pub fn at_origin(arrays: &[Vec<f64>]) -> Vec<f64> {
    arrays.iter().map(|array| array[array.len() / 2]).collect()
}

#[track_caller]
pub fn assert_within_truncation(what: &str, found: &[f64], exact: &[f64]) {
    assert_eq!(found.len(), exact.len(), "{what}");
    for (n, (found, exact)) in found.iter().zip(exact).enumerate() {
        assert!((found - exact).abs() < TRUNCATION, "{what}: number {n} is {found:e}, and not {exact:e}");
    }
}

pub fn sum(term: impl Fn(usize) -> f64) -> f64 {
    (0..3).map(term).sum()
}

/// f′(x), to about twelve digits.
pub fn derivative(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    const STEP: f64 = 1.0 / 512.0;
    let difference = |n: f64| f(x + n * STEP) - f(x - n * STEP);
    (45.0 * difference(1.0) - 9.0 * difference(2.0) + difference(3.0)) / (60.0 * STEP)
}

pub fn partial(axis: usize, f: impl Fn(Event) -> f64, event: Event) -> f64 {
    derivative(|x| f(array::from_fn(|n| if n == axis { x } else { event[n] })), event[axis])
}

/// The 3+1 split of a metric at one event.
pub struct Split {
    pub alpha: f64,
    pub beta_u: [f64; 3],
    pub gamma_dd: [[f64; 3]; 3],
    pub gamma_uu: [[f64; 3]; 3],
    pub determinant: f64,
}

impl Split {
    pub fn new(g_dd: impl Fn(usize, usize) -> f64) -> Self {
        let gamma_dd @ [a, b, c] = array::from_fn(|i| array::from_fn(|j| g_dd(i, j)));
        let determinant = dot(a, cross(b, c));
        let gamma_uu = [cross(b, c), cross(c, a), cross(a, b)].map(|row| row.map(|x| x / determinant));
        let beta_d = array::from_fn(|i| g_dd(TIME, i));
        let beta_u = gamma_uu.map(|row| dot(row, beta_d));
        Self {
            alpha: (dot(beta_u, beta_d) - g_dd(TIME, TIME)).sqrt(),
            beta_u,
            gamma_dd,
            gamma_uu,
            determinant,
        }
    }

    /// The component of a covector along the slice's unit normal.
    pub fn along_normal(&self, covector: impl Fn(usize) -> f64) -> f64 {
        (covector(TIME) - sum(|i| self.beta_u[i] * covector(i))) / self.alpha
    }

    fn chi(&self) -> f64 {
        1.0 / self.determinant.cbrt()
    }
}

pub trait Spacetime {
    fn split(&self, event: Event) -> Split;

    /// The 24 fields of the geometry, as the host stores them. B is zero.
    fn geometry(&self, event: Event) -> Vec<f64> {
        let d =
            |axis, quantity: &dyn Fn(Split) -> f64| partial(axis, |near| quantity(self.split(near)), event);
        let here = self.split(event);
        let chi = here.chi();

        // Kᵢⱼ is minus half the Lie derivative of γᵢⱼ along the normal.
        let stretch = |i: usize, j| sum(|k| here.gamma_dd[i][k] * d(j, &|s| s.beta_u[k])) / here.alpha;
        let k_dd: [[f64; 3]; 3] = array::from_fn(|i| {
            array::from_fn(|j| {
                let change = here.along_normal(|axis| d(axis, &|s| s.gamma_dd[i][j]));
                (stretch(i, j) + stretch(j, i) - change) / 2.0
            })
        });
        let trace = sum(|i| dot(here.gamma_uu[i], k_dd[i]));

        let metric = PAIRS.map(|(i, j)| chi * here.gamma_dd[i][j] - delta(i, j));
        let curvature = PAIRS.map(|(i, j)| chi * (k_dd[i][j] - here.gamma_dd[i][j] * trace / 3.0));
        let gamma_u = [0, 1, 2].map(|i| -sum(|j| d(j, &|s| s.gamma_uu[i][j] / s.chi())));
        [&[chi - 1.0, trace][..], &metric, &curvature, &gamma_u, &[here.alpha - 1.0], &here.beta_u, &[0.0; 3]]
            .concat()
    }
}
