//! The WENO5 weights against what they are for, and against the formulas as the papers print them.
//!
//! `make test-weno` runs these again on the portable lanes and on the emulated GPU.

#![cfg(feature = "weno")]

use std::array;
use std::ffi::{CStr, c_int};

use gridgraft::hypar::weights::symbols::gridgraft_weno5_weights;
use gridgraft::support::gridgraft_last_error;
use proptest::prelude::*;

const SCHEMES: [&str; 4] = ["Jiang-Shu", "mapped", "Z", "Yamaleev-Carpenter"];
const UNTOUCHED: f64 = -777.0;

#[derive(Clone, Debug)]
struct Call {
    dim: Vec<c_int>,
    ghosts: c_int,
    nvars: c_int,
    dir: c_int,
    layout: c_int,
    scheme: c_int,
    eps: f64,
    /// `crweno`, `low_end` and `high_end`.
    flags: [bool; 3],
    offset: i64,
    /// What `size` has beyond the least that it may be.
    spare: i64,
}

/// One side of a face, for one variable of one field.
struct Side {
    /// The face's number along `dir`.
    face: c_int,
    /// From upwind to downwind.
    cells: [f64; 5],
    weights: [f64; 3],
}

/// Every point of a box, the first axis fastest.
fn points(extents: &[c_int]) -> impl Iterator<Item = Vec<c_int>> {
    let stride = |axis: usize| extents[..axis].iter().product::<c_int>();
    (0..stride(extents.len())).map(move |i| (0..extents.len()).map(|d| i / stride(d) % extents[d]).collect())
}

impl Call {
    fn new(dim: &[c_int], dir: c_int, layout: c_int, scheme: c_int, eps: f64) -> Self {
        Self {
            dim: dim.into(),
            ghosts: 3,
            nvars: 2,
            dir,
            layout,
            scheme,
            eps,
            flags: [false; 3],
            offset: 0,
            spare: 0,
        }
    }

    fn stored(&self, point: usize, points: usize, variable: usize) -> usize {
        if self.layout == 0 { point * self.nvars as usize + variable } else { variable * points + point }
    }

    fn send(&self, [f, u]: [*const f64; 2], [w1, w2, w3]: [*mut f64; 3], size: i64) -> c_int {
        let (&Self { ghosts, nvars, dir, layout, scheme, eps, offset, .. }, dim) = (self, self.dim.as_ptr());
        let (ndims, [crweno, low, high]) = (self.dim.len() as c_int, self.flags.map(c_int::from));
        // SAFETY: the callers pass arrays of the right sizes, or arguments that are refused.
        unsafe {
            gridgraft_weno5_weights(
                ndims, dim, ghosts, nvars, dir, layout, scheme, eps, crweno, low, high, f, u, w1, w2, w3,
                offset, size,
            )
        }
    }

    /// The weights of `value(field, variable, cell)`. It checks that nothing else is written.
    fn run(&self, value: impl Fn(usize, usize, &[c_int]) -> f64) -> Vec<Side> {
        let (dir, nvars) = (self.dir as usize, self.nvars as usize);
        let padded: Vec<_> = self.dim.iter().map(|extent| extent + 2 * self.ghosts).collect();
        let cells: Vec<Vec<_>> =
            points(&padded).map(|at| at.iter().map(|i| i - self.ghosts).collect()).collect();
        let mut fields = [0, 1].map(|_| vec![0.0; cells.len() * nvars]);
        for (number, cell) in cells.iter().enumerate() {
            for (field, variable) in (0..2 * nvars).map(|i| (i % 2, i / 2)) {
                fields[field][self.stored(number, cells.len(), variable)] = value(field, variable, cell);
            }
        }
        let mut extents = self.dim.clone();
        extents[dir] += 1;
        let faces: Vec<_> = points(&extents).collect();
        let size = (self.offset + self.spare) as usize + faces.len() * nvars;
        let mut weights = [0, 1, 2].map(|_| vec![UNTOUCHED; 4 * size]);
        let pointers = weights.each_mut().map(|array| array.as_mut_ptr());
        assert_eq!(self.send(fields.each_ref().map(|field| field.as_ptr()), pointers, size as i64), 0);

        let mut sides = Vec::new();
        for (number, face) in faces.iter().enumerate() {
            for (run, variable) in (0..4 * nvars).map(|i| (i % 4, i / 4)) {
                let cells = if run < 2 { [-3, -2, -1, 0, 1] } else { [2, 1, 0, -1, -2] }.map(|shift| {
                    let mut cell = face.clone();
                    cell[dir] += shift;
                    value(run % 2, variable, &cell)
                });
                let at = self.offset as usize + run * size + self.stored(number, faces.len(), variable);
                let weights = weights.each_mut().map(|array| std::mem::replace(&mut array[at], UNTOUCHED));
                sides.push(Side { face: face[dir], cells, weights });
            }
        }
        assert!(
            weights.concat().iter().all(|&weight| weight == UNTOUCHED),
            "{self:?} wrote outside its runs"
        );
        sides
    }

    fn published_weights(&self, side: &Side) -> [f64; 3] {
        let ([a, b, c, d, e], [crweno, low, high]) = (side.cells, self.flags);
        let is_end = (low && side.face == 0) || (high && side.face == self.dim[self.dir as usize]);
        let optimal = if crweno && !is_end { [0.2, 0.5, 0.3] } else { [0.1, 0.6, 0.3] };
        let beta = [
            13.0 / 12.0 * (a - 2.0 * b + c).powi(2) + (a - 4.0 * b + 3.0 * c).powi(2) / 4.0,
            13.0 / 12.0 * (b - 2.0 * c + d).powi(2) + (b - d).powi(2) / 4.0,
            13.0 / 12.0 * (c - 2.0 * d + e).powi(2) + (3.0 * c - 4.0 * d + e).powi(2) / 4.0,
        ];
        let normalised = |alpha: &dyn Fn(usize, f64) -> f64| {
            let alpha: [f64; 3] = array::from_fn(|k| alpha(k, optimal[k]));
            alpha.map(|value| value / alpha.iter().sum::<f64>())
        };
        let with_tau = |tau: f64| normalised(&|k, o| o * (1.0 + (tau / (beta[k] + self.eps)).powi(2)));
        let w = normalised(&|k, o| o / (beta[k] + self.eps).powi(2));
        match self.scheme {
            0 => w,
            1 => normalised(&|k, o| {
                w[k] * (o + o * o - 3.0 * o * w[k] + w[k] * w[k]) / (o * o + w[k] * (1.0 - 2.0 * o))
            }),
            2 => with_tau((beta[2] - beta[0]).abs()),
            _ => with_tau((a - 4.0 * b + 6.0 * c - 4.0 * d + e).powi(2)),
        }
    }

    fn assert_matches_the_papers(&self, value: impl Fn(usize, usize, &[c_int]) -> f64) {
        for side in self.run(value) {
            let (weights, expected) = (side.weights, self.published_weights(&side));
            let is_close = (0..3).all(|k| (weights[k] - expected[k]).abs() < 1e-12);
            assert!(is_close, "{self:?} at face {}: {weights:?}, not {expected:?}", side.face);
        }
    }
}

impl Side {
    /// The value at the face, from the cells' averages.
    fn reconstruction(&self) -> f64 {
        let [a, b, c, d, e] = self.cells;
        let candidates = [2.0 * a - 7.0 * b + 11.0 * c, -b + 5.0 * c + 2.0 * d, 2.0 * c + 5.0 * d - e];
        (0..3).map(|k| self.weights[k] * candidates[k] / 6.0).sum()
    }
}

fn noise(field: usize, variable: usize, cell: &[c_int]) -> f64 {
    let seed =
        cell.iter().fold(field as f64 + 2.0 * variable as f64, |seed, &i| 1.7 * seed + f64::from(i + 9));
    (seed * seed).sin()
}

/// Each scheme, in each layout and direction, on `n` cells along that direction.
fn variants(n: c_int, eps: f64) -> impl Iterator<Item = Call> {
    points(&[3, 2, 4]).map(move |choice| {
        let mut dim = [3, 2, 2];
        dim[choice[0] as usize] = n;
        Call::new(&dim, choice[0], choice[1], choice[2], eps)
    })
}

#[test]
fn smooth_data_converges_at_fifth_order() {
    let error = |call: &Call| {
        let spacing = 1.0 / f64::from(call.dim[call.dir as usize]);
        let exact = |face: c_int| (2.0 * spacing * f64::from(face)).exp();
        let average = |cell: c_int| (exact(cell + 1) - exact(cell)) / (2.0 * spacing);
        let sides = call.run(|_, _, cell| average(cell[call.dir as usize]));
        sides
            .iter()
            .map(|side| (side.reconstruction() - exact(side.face)).abs())
            .max_by(f64::total_cmp)
            .unwrap()
    };
    for (coarse, fine) in variants(25, 1e-40).zip(variants(50, 1e-40)) {
        let order = (error(&coarse) / error(&fine)).log2();
        assert!((4.9..5.1).contains(&order), "{}, {fine:?}: order {order:.2}", SCHEMES[fine.scheme as usize]);
    }
}

#[test]
fn a_step_has_no_overshoot() {
    // The optimal weights would overshoot by 0.18.
    for call in variants(11, 1e-6) {
        for side in call.run(|field, _, cell| f64::from((cell[call.dir as usize] < 5) == (field == 0))) {
            let value = side.reconstruction();
            assert!((-1e-10..1.0 + 1e-10).contains(&value), "{call:?}: {value} at face {}", side.face);
        }
    }
}

#[test]
fn tiny_eps_and_extreme_values_stay_in_range() {
    // A power of two keeps the differences exact, so that a flat stretch has a roughness of zero.
    for (eps, exponent) in [(1e-40, 30), (1e-100, 0), (1e-6, 100), (1e-140, -216), (1e120, 216)] {
        let height = 2_f64.powi(exponent);
        // The square of tau / eps overflows in the papers' own form of the last two schemes.
        for call in variants(9, eps).filter(|call| call.scheme < 2 || height * height / eps < 1e70) {
            call.assert_matches_the_papers(|field, variable, cell| {
                height * (0.6 * noise(field, variable, cell)).round()
            });
        }
    }
}

#[test]
fn grids_of_many_tasks_have_no_seams() {
    for (dim, dir, layout) in [(&[9001][..], 0, 0), (&[23, 19, 11], 0, 1), (&[23, 19, 11], 2, 0)] {
        Call { flags: [true; 3], ..Call::new(dim, dir, layout, 1, 1e-6) }.assert_matches_the_papers(noise);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn any_call_matches_the_papers(
        dim in prop::collection::vec(1..10, 1..=3),
        (ghosts, nvars, dir, layout, scheme) in (3..6, 1..6, 0..6, 0..2, 0..4),
        (flags, offset, spare) in (any::<[bool; 3]>(), 0..9_i64, 0..9_i64),
    ) {
        let dir = dir % dim.len() as c_int;
        let call = Call { dim, ghosts, nvars, dir, layout, scheme, eps: 1e-6, flags, offset, spare };
        call.assert_matches_the_papers(noise);
    }
}

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    let (field, mut weights) = ([1.0; 2 * 10 * 9], [[UNTOUCHED; 4 * 30]; 3]);
    let (f, w) = (field.as_ptr(), weights.each_mut().map(|array| array.as_mut_ptr()));
    let good = || Call::new(&[4, 3], 0, 0, 0, 1e-6);
    let assert_refused = |status: c_int, cause: &str| {
        // SAFETY: the library returns a C string.
        let line = unsafe { CStr::from_ptr(gridgraft_last_error()) }.to_string_lossy();
        assert!(status != 0 && line.contains(cause), "status {status}: \"{line}\" does not say \"{cause}\"");
    };
    for (call, cause) in [
        (Call { dim: vec![], ..good() }, "ndims is 0"),
        (Call { dim: vec![1; 4], ..good() }, "ndims is 4"),
        (Call { dim: vec![4, 0], ..good() }, "dim is [4, 0]"),
        (Call { dim: vec![c_int::MAX; 3], ..good() }, "more than memory can hold"),
        (Call { ghosts: 2, ..good() }, "ghosts is 2"),
        (Call { nvars: 0, ..good() }, "nvars is 0"),
        (Call { dir: 2, ..good() }, "dir is 2"),
        (Call { dir: -1, ..good() }, "dir is -1"),
        (Call { layout: 2, ..good() }, "layout is 2"),
        (Call { scheme: 4, ..good() }, "scheme is 4"),
        (Call { offset: -1, ..good() }, "offset is -1"),
        (Call { offset: 1, ..good() }, "size is 30"),
        (Call { offset: i64::MAX, ..good() }, "size is 30"),
    ] {
        assert_refused(call.send([f, f], w, 30), cause);
    }
    assert_refused(good().send([f, f], w, -30), "size is -30");
    assert_refused(good().send([f, f], w, i64::MAX), "more than memory can hold");
    assert_refused(good().send([f, std::ptr::null()], w, 30), "u is null");
    assert_refused(good().send([f, f], [w[0], w[1], w[1]], 30), "overlaps w2");
    assert_eq!(weights, [[UNTOUCHED; 4 * 30]; 3]);
}
