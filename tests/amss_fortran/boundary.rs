use gridgraft::amss::symbols::fortran::boundary::{sommerfeld_rout_, sommerfeld_routbam_};

use crate::host::*;

const UNTOUCHED: f64 = 7.0;

/// A block in the corner of an octant, and a box that has its high x and z faces but not its y face.
struct Corner {
    block: Block,
    bounds: [f64; 6],
}

impl Corner {
    fn new() -> Self {
        let block = Block::new([0; 3], [11, 9, 8], 0.1);
        Self { bounds: [0.0, 0.0, 0.0, block.high[0], 5.0, block.high[2]], block }
    }

    fn expected(&self, on_faces: impl Fn([f64; 3]) -> f64) -> Vec<f64> {
        let last = |at: [f64; 3], axis: usize| self.block.axes[axis].last() == Some(&at[axis]);
        self.block.sample(|at| if last(at, 0) || last(at, 2) { on_faces(at) } else { UNTOUCHED })
    }

    fn rate(&self, rhs: &mut [f64], f: &[f64], speed: f64) {
        let [x, y, z] = self.block.axes.each_ref().map(|axis| axis.as_ptr());
        let ([a, b, c, d, e, g], ex, soa) = (&self.bounds, self.block.ex.as_ptr(), SIGNS.as_ptr());
        // SAFETY: the fields were sampled on the block.
        unsafe {
            sommerfeld_routbam_(ex, x, y, z, a, b, c, d, e, g, rhs.as_mut_ptr(), f.as_ptr(), &speed, soa, &2)
        }
    }

    /// `metric` serves as both chi and the lapse.
    fn step(&self, dt: f64, metric: &[f64], old: &[f64], new: &mut [f64], mode: i32) {
        let [x, y, z] = self.block.axes.each_ref().map(|axis| axis.as_ptr());
        let ([a, b, c, d, e, g], ex, soa) = (&self.bounds, self.block.ex.as_ptr(), SIGNS.as_ptr());
        let (chi, old, new) = (metric.as_ptr(), old.as_ptr(), new.as_mut_ptr());
        // SAFETY: the fields were sampled on the block.
        unsafe { sommerfeld_rout_(ex, x, y, z, a, b, c, d, e, g, &dt, chi, chi, old, new, soa, &2, &mode) }
    }
}

fn radius(at: [f64; 3]) -> f64 {
    at.iter().map(|x| x * x).sum::<f64>().sqrt()
}

#[test]
fn the_radiative_rate_is_exact_for_a_quadratic() {
    in_every_scheme(|_| {
        let corner = Corner::new();
        let field = corner.block.sample(|[x, y, z]| x * z * (1.0 + y * y));
        for speed in [1.4, -0.5] {
            let mut rates = corner.block.sample(|_| UNTOUCHED);
            assert_light(|| corner.rate(&mut rates, &field, speed));
            let exact = |[x, y, z]: [f64; 3]| -speed * x * z * (3.0 + 5.0 * y * y) / radius([x, y, z]);
            assert_close(&rates, &corner.expected(exact), 1e-13);
        }
    });
}

#[test]
fn a_face_is_frozen_or_follows_its_rays() {
    in_every_scheme(|_| {
        let (corner, exact, dt) = (Corner::new(), polynomial(6), 0.3);
        let (old, metric) = (corner.block.sample(exact), corner.block.sample(|_| 0.64 - 1.0));
        let mut new = corner.block.sample(|_| UNTOUCHED);
        assert_light(|| corner.step(dt, &metric, &old, &mut new, 1));
        assert_eq!(new, corner.expected(exact));
        assert_light(|| corner.step(dt, &metric, &old, &mut new, 0));
        let carried = |at: [f64; 3]| {
            let shrink = 1.0 - 0.64 * 0.8 * dt / radius(at);
            shrink * exact(at.map(|x| shrink * x))
        };
        assert_close(&new, &corner.expected(carried), 1e-13);
    });
}

#[test]
fn a_ray_that_leaves_the_block_is_refused_before_any_is_traced() {
    let corner = Corner::new();
    let (old, mut metric) = (corner.block.sample(|_| 1.0), corner.block.sample(|_| 0.0));
    *metric.last_mut().unwrap() = 1e4;
    let mut new = corner.block.sample(|_| UNTOUCHED);
    assert_fatal("the ray back from", || corner.step(0.05, &metric, &old, &mut new, 0));
    assert!(new.iter().all(|&value| value == UNTOUCHED));
}
