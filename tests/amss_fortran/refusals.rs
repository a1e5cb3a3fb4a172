//! Arguments that would give wrong numbers with no sign of it are refused, and nothing is written.

use std::array;
use std::ffi::CStr;

use gridgraft::amss::symbols::fortran::boundary::{sommerfeld_rout_, sommerfeld_routbam_};
use gridgraft::amss::symbols::fortran::differences::{fdderivs_, fderivs_, kodis_, lopsided_};
use gridgraft::amss::symbols::fortran::point::global_interp_;
use gridgraft::amss::symbols::fortran::pointwise::rungekutta4_rout_;
use gridgraft::amss::symbols::fortran::transfer::{copy_, prolong3_, restrict3_};
use gridgraft::amss::symbols::rhs::compute_rhs_bssn_;
use gridgraft::support::gridgraft_last_error;

use self::Symbol::*;
use crate::host::*;

const H: f64 = 0.1;
const UNTOUCHED: f64 = 7.0;

#[derive(Clone, Copy, Debug)]
enum Symbol {
    First,
    Second,
    Advection,
    Dissipation,
    Interpolation,
    Radiation,
    Rays,
    RightHandSide,
    RungeKutta,
    Duplicate,
    Prolong,
    Restrict,
}

const WITH_COORDINATES: [Symbol; 8] =
    [First, Second, Advection, Dissipation, Interpolation, Radiation, Rays, RightHandSide];

/// Arguments that every symbol accepts, until a test changes one.
struct Call {
    block: Block,
    signs: [f64; 3],
    bounds: [f64; 6],
    dt: f64,
    eps: f64,
    /// How far the target of a transfer is moved, in the finer of the two spacings.
    offset: [f64; 3],
    /// Where the second output starts, from the first, if it is not an array of its own.
    second_output: Option<usize>,
}

impl Call {
    fn new() -> Self {
        let block = Block::new([3; 3], [19, 12, 13], H);
        let bounds = array::from_fn(|n| [block.low, block.high][n / 3][n % 3]);
        Self { block, signs: SIGNS, bounds, dt: 0.01, eps: 0.1, offset: [0.0; 3], second_output: None }
    }

    fn with(change: impl FnOnce(&mut Self)) -> Self {
        let mut call = Self::new();
        change(&mut call);
        call
    }

    /// Gives the error, if any, and all outputs. The fields do not depend on the coordinates that are passed.
    fn run(&self, symbol: Symbol) -> (Option<String>, Vec<f64>) {
        let field = Self::new().block.sample(|[x, y, z]| 0.01 * (x + 2.0 * y - 3.0 * z).sin());
        let (f, len, ex) = (field.as_ptr(), field.len(), self.block.ex.as_ptr());
        let mut outputs = vec![UNTOUCHED; 55 * len];
        let start = outputs.as_mut_ptr();
        let out = |n: usize| start.wrapping_add(self.second_output.filter(|_| n == 1).unwrap_or(n * len));
        let [x, y, z] = self.block.axes.each_ref().map(|axis| axis.as_ptr());
        let Self { signs: [sx, sy, sz], bounds: [a, b, c, d, e, g], dt, eps, .. } = self;
        let (soa, [px, py, pz]) = (self.signs.as_ptr(), self.block.axes.each_ref().map(|axis| axis[3]));

        // The target of a transfer, which lies inside the block. All of it is the region.
        let (corner, spacing) = match symbol {
            Prolong => (14, H / 2.0),
            Restrict => (4, H * 2.0),
            _ => (7, H),
        };
        let to = Block::new([corner; 3], [2; 3], spacing);
        let [low, high]: [[f64; 3]; 2] =
            [to.low, to.high].map(|at| array::from_fn(|a| at[a] + self.offset[a] * spacing.min(H)));
        let (lo, hi, t_ex) = (low.as_ptr(), high.as_ptr(), to.ex.as_ptr());
        let (s_lo, s_hi) = (self.block.low.as_ptr(), self.block.high.as_ptr());

        macro_rules! right_hand_side {
            ([$($rate:literal)*], [$($source:literal)*], [$($other:literal)*]) => {
                compute_rhs_bssn_(
                    ex, &0.0, x, y, z, $([f; 24][$rate],)* $(out($rate),)* $([f; 10][$source],)*
                    $(out(24 + $other),)* &0, &0, eps, &0,
                )
            };
        }
        let mut status = 0;
        // SAFETY: every field and output holds the block, which is larger than the target of a transfer.
        let fatal = fatal_error(|| unsafe {
            match symbol {
                First => fderivs_(ex, f, out(0), out(1), out(2), x, y, z, sx, sy, sz, &0, &0),
                Second => {
                    let [xx, xy, xz, yy, yz, zz] = array::from_fn(out);
                    fdderivs_(ex, f, xx, xy, xz, yy, yz, zz, x, y, z, sx, sy, sz, &0, &0)
                }
                Advection => lopsided_(ex, x, y, z, f, out(0), f, f, f, &0, soa),
                Dissipation => kodis_(ex, x, y, z, f, out(0), soa, &0, eps),
                Interpolation => global_interp_(ex, x, y, z, f, out(0), &px, &py, &pz, &4, soa, &0),
                Radiation => sommerfeld_routbam_(ex, x, y, z, a, b, c, d, e, g, out(0), f, &1.0, soa, &0),
                Rays => sommerfeld_rout_(ex, x, y, z, a, b, c, d, e, g, dt, f, f, f, out(0), soa, &0, &0),
                RightHandSide => {
                    status = right_hand_side!(
                        [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23],
                        [0 1 2 3 4 5 6 7 8 9],
                        [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30]
                    )
                }
                RungeKutta => rungekutta4_rout_(ex, dt, f, out(0), out(1), &1),
                Duplicate => copy_(&3, lo, hi, t_ex, out(0), s_lo, s_hi, ex, f, lo, hi),
                Prolong => prolong3_(&3, s_lo, s_hi, ex, f, lo, hi, t_ex, out(0), lo, hi, soa, &0),
                Restrict => restrict3_(&3, lo, hi, t_ex, out(0), s_lo, s_hi, ex, f, lo, hi, soa, &0),
            }
        });
        // SAFETY: it is a C string.
        let last_error = || unsafe { CStr::from_ptr(gridgraft_last_error()) }.to_string_lossy().into_owned();
        (fatal.or_else(|| (status != 0).then(last_error)), outputs)
    }

    #[track_caller]
    fn assert_refused(&self, symbols: &[Symbol], words: &str) {
        for &symbol in symbols {
            let (error, outputs) = self.run(symbol);
            assert!(
                error.as_ref().is_some_and(|error| error.contains(words)),
                "{symbol:?}: {error:?} should say {words:?}"
            );
            assert!(outputs.iter().all(|&value| value == UNTOUCHED), "{symbol:?} wrote something");
        }
    }

    /// Checks that the results are those of the unchanged call.
    #[track_caller]
    fn assert_accepted(&self, symbols: &[Symbol], tolerance: f64) {
        for &symbol in symbols {
            let ((error, found), (_, expected)) = (self.run(symbol), Self::new().run(symbol));
            assert_eq!(error, None, "{symbol:?}");
            assert!(found.iter().any(|&value| value != UNTOUCHED), "{symbol:?} wrote nothing");
            assert_close(&found, &expected, tolerance);
        }
    }
}

#[test]
fn coordinates_that_are_not_uniform_are_refused() {
    let faults: [fn(&mut [f64]); 6] = [
        |x| (2..x.len()).for_each(|n| x[n] = x[n - 1] + 1.05 * (x[n - 1] - x[n - 2])),
        |x| x[x.len() - 1] += 1e-3 * H,
        |x| x[5] = f64::NAN,
        |x| x[0] = f64::NAN,
        |x| x[x.len() - 1] = f64::INFINITY,
        |x| x.reverse(),
    ];
    for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
        for fault in faults {
            Call::with(|call| fault(&mut call.block.axes[axis]))
                .assert_refused(&WITH_COORDINATES, &format!(": {name}"));
        }
    }
}

#[test]
fn coordinates_may_carry_rounding_even_of_single_precision() {
    let summed = |x: &mut Vec<f64>| (1..x.len()).for_each(|n| x[n] = x[n - 1] + H);
    Call::with(|call| call.block.axes.iter_mut().for_each(summed)).assert_accepted(&WITH_COORDINATES, 1e-12);
    Call::with(|call| call.block.axes.iter_mut().flatten().for_each(|x| *x = f64::from(*x as f32)))
        .assert_accepted(&WITH_COORDINATES, 1e-5);
}

#[test]
fn a_sign_must_be_1_or_minus_1() {
    let symbols = [First, Second, Advection, Dissipation, Interpolation, Radiation, Rays, Prolong, Restrict];
    for (n, wrong) in [0.0, 0.5, -2.0, f64::NAN].into_iter().enumerate() {
        Call::with(|call| call.signs[n % 3] = wrong).assert_refused(&symbols, "each sign must be 1 or -1");
    }
}

#[test]
fn the_outer_boundary_must_be_a_box() {
    for n in 0..6 {
        Call::with(|call| call.bounds[n] = f64::NAN).assert_refused(&[Radiation, Rays], "xmin to zmax is");
        Call::with(|call| call.bounds.swap(n, (n + 3) % 6))
            .assert_refused(&[Radiation, Rays], "xmin to zmax is");
    }
}

#[test]
fn the_time_step_and_the_dissipation_must_be_finite() {
    for wrong in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        Call::with(|call| call.dt = wrong).assert_refused(&[Rays, RungeKutta], &format!("dt is {wrong}"));
        Call::with(|call| call.eps = wrong)
            .assert_refused(&[Dissipation, RightHandSide], &format!("eps is {wrong}"));
    }
}

#[test]
fn boxes_must_be_in_line_but_for_rounding() {
    let symbols = [Duplicate, Prolong, Restrict];
    for axis in 0..3 {
        for offset in [0.5, -0.5, 0.25, -0.05] {
            Call::with(|call| call.offset[axis] = offset)
                .assert_refused(&symbols, "whole number of the finer");
        }
        for offset in [1e-5, -1e-5] {
            Call::with(|call| call.offset[axis] = offset).assert_accepted(&symbols, 0.0);
        }
    }
}

#[test]
fn two_outputs_must_not_overlap() {
    let points = Call::new().block.ex.iter().product::<i32>() as usize;
    for offset in [0, points - 1] {
        Call::with(|call| call.second_output = Some(offset))
            .assert_refused(&[First, Second, RungeKutta], "overlaps");
    }
}
