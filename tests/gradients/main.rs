//! GBS's operators against calculus, and against plain loops over the flat index.
//!
//! `make test-gradients` runs these again on the portable lanes and on the emulated GPU.

#![cfg(feature = "gradients")]

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use gridgraft::gbs::symbols::*;
use gridgraft::support::{gridgraft_last_error, gridgraft_set_error_handler};
use proptest::prelude::*;

type Grid = [usize; 3];
type Symbol =
    unsafe extern "C" fn(*const f64, *mut f64, *const c_int, *const c_int, *const c_int, *const f64);
type Taps = &'static [(isize, f64)];

const SAME: Taps = &[(0, 1.0)];
const CENTRED: Taps = &[(-2, 1.0 / 12.0), (-1, -2.0 / 3.0), (1, 2.0 / 3.0), (2, -1.0 / 12.0)];
const STAGGERED: Taps = &[(-1, 1.0 / 24.0), (0, -9.0 / 8.0), (1, 9.0 / 8.0), (2, -1.0 / 24.0)];
const MIDPOINT: Taps = &[(-1, -1.0 / 16.0), (0, 9.0 / 16.0), (1, 9.0 / 16.0), (2, -1.0 / 16.0)];
const UNTOUCHED: f64 = -777.0;

struct Operator {
    name: &'static str,
    symbol: Symbol,
    /// Along x, y and z.
    taps: [Taps; 3],
    /// The axis of the derivative, if it is one.
    axis: Option<usize>,
}

unsafe extern "C" fn interpolate(
    f: *const f64,
    out: *mut f64,
    nx: *const c_int,
    ny: *const c_int,
    nz: *const c_int,
    _: *const f64,
) {
    // SAFETY: the caller's contract.
    unsafe { interp_v2n_fd4_cuda_(f, out, nx, ny, nz) }
}

const OPERATORS: [Operator; 6] = [
    Operator { name: "gradx_n2n", symbol: gradx_n2n_fd4_cuda_, taps: [CENTRED, SAME, SAME], axis: Some(0) },
    Operator { name: "grady_n2n", symbol: grady_n2n_fd4_cuda_, taps: [SAME, CENTRED, SAME], axis: Some(1) },
    Operator { name: "gradz_n2n", symbol: gradz_n2n_fd4_cuda_, taps: [SAME, SAME, CENTRED], axis: Some(2) },
    Operator {
        name: "grady_v2n",
        symbol: grady_v2n_fd4_cuda_,
        taps: [SAME, STAGGERED, MIDPOINT],
        axis: Some(1),
    },
    Operator {
        name: "gradz_v2n",
        symbol: gradz_v2n_fd4_cuda_,
        taps: [SAME, MIDPOINT, STAGGERED],
        axis: Some(2),
    },
    Operator { name: "interp_v2n", symbol: interpolate, taps: [SAME, MIDPOINT, MIDPOINT], axis: None },
];

impl Operator {
    fn apply(&self, grid: Grid, factor: f64, f: &[f64]) -> Vec<f64> {
        assert_eq!(f.len(), grid.iter().product());
        let ([nx, ny, nz], mut out) = (grid.map(|extent| extent as c_int), vec![UNTOUCHED; f.len()]);
        // SAFETY: both arrays cover the grid.
        unsafe { (self.symbol)(f.as_ptr(), out.as_mut_ptr(), &nx, &ny, &nz, &factor) };
        out
    }

    /// The largest error on a plane wave, in a box of side 1 with `n` cells and more ghosts than it needs.
    fn error_on_a_wave(&self, n: usize) -> f64 {
        const WAVE: [f64; 3] = [3.0, 4.0, 5.0];
        let (grid, spacing) = ([n + 4, n + 6, n + 5], 1.0 / n as f64);
        let point = |i: usize| [i / grid[1] % grid[0], i % grid[1], i / (grid[0] * grid[1])];
        let phase = |i| (0..3).map(|axis| WAVE[axis] * spacing * point(i)[axis] as f64).sum::<f64>();
        let f: Vec<_> = (0..grid.iter().product()).map(|i| phase(i).sin()).collect();
        let out = self.apply(grid, 1.0 / spacing, &f);
        let shift = if self.name.ends_with("v2n") { 0.5 * spacing * (WAVE[1] + WAVE[2]) } else { 0.0 };
        let exact = |angle: f64| self.axis.map_or(angle.sin(), |axis| WAVE[axis] * angle.cos());
        let inside = (0..f.len()).filter(|&i| point(i).iter().all(|index| (2..n + 2).contains(index)));
        inside.map(|i| (out[i] - exact(phase(i) + shift)).abs()).max_by(f64::total_cmp).unwrap()
    }

    fn assert_matches_a_plain_loop(&self, grid: Grid) {
        let (f, [nx, ny, _]) = (noise(grid.iter().product(), 1), grid.map(|extent| extent as isize));
        let mut taps = Vec::new();
        for (x, a) in self.taps[0] {
            for (y, b) in self.taps[1] {
                taps.extend(self.taps[2].iter().map(|(z, c)| (y + ny * (x + nx * z), a * b * c)));
            }
        }
        let factor = if self.axis.is_some() { -1.75 } else { 1.0 };
        for (i, value) in self.apply(grid, factor, &f).into_iter().enumerate() {
            let term = |&(offset, weight): &(isize, f64)| {
                Some(factor * weight * f.get(i.checked_add_signed(offset)?)?)
            };
            let expected = taps.iter().map(term).sum::<Option<f64>>().unwrap_or(UNTOUCHED);
            assert!(
                (value - expected).abs() < 1e-14,
                "{} on {grid:?} at {i}: {value}, not {expected}",
                self.name
            );
        }
    }
}

fn noise(len: usize, seed: usize) -> Vec<f64> {
    (0..len).map(|i| ((i * i + seed) as f64).sin()).collect()
}

/// Checks the parallel gradient, written over the component `target`, or with 3 to an array of its own.
fn assert_gradpar_matches_a_plain_loop(grid: Grid, target: usize) {
    let (plane, [nx, ny, nz]) = (grid[0] * grid[1], grid.map(|extent| extent as c_int));
    let (b_x, b_y, b_z) = (noise(plane, 5), noise(plane, 6), 0.7);
    let before = [0, 1, 2, 3].map(|seed| noise(plane * grid[2], seed));
    let mut after = before.clone();
    let f = after.each_mut().map(|field| field.as_mut_ptr());
    // SAFETY: the arrays have the sizes that the grid implies.
    unsafe {
        gradpar_fd4_cuda_(f[2], f[1], b_y.as_ptr(), b_x.as_ptr(), f[0], &b_z, f[target], &nx, &ny, &nz)
    };
    for (i, value) in after[target].iter().enumerate() {
        let expected = b_x[i % plane] * before[0][i] + b_y[i % plane] * before[1][i] + b_z * before[2][i];
        assert!((value - expected).abs() < 1e-14, "{grid:?} into {target} at {i}: {value}, not {expected}");
    }
    assert!((0..4).all(|field| field == target || after[field] == before[field]), "an input changed");
}

#[test]
fn each_operator_converges_at_fourth_order() {
    for operator in &OPERATORS {
        let [coarse, fine] = [15, 30].map(|n| operator.error_on_a_wave(n));
        let order = (coarse / fine).log2();
        assert!(
            (3.95..4.05).contains(&order),
            "{}: order {order:.2} from {coarse:e} and {fine:e}",
            operator.name
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn stencils_wrap_at_edges_and_keep_the_rest(grid in [0..7_usize, 0..40, 0..12]) {
        OPERATORS.iter().for_each(|operator| operator.assert_matches_a_plain_loop(grid));
    }

    #[test]
    fn gradpar_works_in_place_or_not(grid in [0..7_usize, 0..40, 0..12], target in 0..4_usize) {
        assert_gradpar_matches_a_plain_loop(grid, target);
    }
}

#[test]
fn grids_of_many_tasks_have_no_seams() {
    for grid in [[37, 59, 41], [1, 1, 140_001], [130, 301, 5]] {
        OPERATORS.iter().for_each(|operator| operator.assert_matches_a_plain_loop(grid));
        assert_gradpar_matches_a_plain_loop(grid, 1);
    }
}

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    extern "C" fn carry_on(_: *const c_char) {}
    gridgraft_set_error_handler(Some(carry_on));
    let assert_refused = |cause: &str| {
        // SAFETY: the library returns a C string.
        let line = unsafe { CStr::from_ptr(gridgraft_last_error()) }.to_string_lossy();
        assert!(line.contains(cause), "\"{line}\" does not say \"{cause}\"");
    };
    let mut memory = noise(1000, 0);
    let (f, b, out) =
        (memory.as_mut_ptr(), memory.as_ptr().wrapping_add(300), memory.as_mut_ptr().wrapping_add(500));
    let (n, huge, fact) = (&6, &c_int::MAX, &1.0);
    // SAFETY: each call is refused before it uses an array.
    unsafe {
        gradx_n2n_fd4_cuda_(f, out, n, &-6, n, fact);
        assert_refused("gradx_n2n_fd4_cuda_: ny is -6");
        gradx_n2n_fd4_cuda_(f, out, huge, huge, huge, fact);
        assert_refused("more than memory can hold");
        grady_n2n_fd4_cuda_(f, out, n, n, ptr::null(), fact);
        assert_refused("nz is null");
        gradz_n2n_fd4_cuda_(f, out, n, n, n, ptr::null());
        assert_refused("fact is null");
        grady_v2n_fd4_cuda_(ptr::null(), out, n, n, n, fact);
        assert_refused("f is null");
        gradz_v2n_fd4_cuda_(f, out.byte_add(4), n, n, n, fact);
        assert_refused("not aligned");
        interp_v2n_fd4_cuda_(f, f, n, n, n);
        assert_refused("overlaps f at");
        gradpar_fd4_cuda_(f, f, b, b, out.add(1), fact, out, n, n, n);
        assert_refused("overlaps f_x at");
        gradpar_fd4_cuda_(f, f, out, b, f, fact, out, n, n, n);
        assert_refused("overlaps b_y at");
    }
    assert_eq!(memory, noise(1000, 0));
}
