//! The loop of each [`Operator`] along a row, built once for each instruction set.

#![cfg_attr(not(feature = "flow"), allow(dead_code))]

use gridgraft_kernels::pass::Operator;

use crate::{F64, Isa, Simd};

/// The length of a row is a multiple of this, which is the most lanes of any instruction set.
pub const LANES: usize = 8;

/// Fills a row for each result, from a row for each argument. All have one length.
pub type Routine = fn(Isa, &[&[f64]], &mut [&mut [f64]]);

/// The routine of `operator`, if `build.rs` lists it.
pub fn routine(operator: Operator) -> Option<Routine> {
    let wanted = operator.name();
    printed::ROUTINES.iter().find(|(name, _)| *name == wanted).map(|&(_, routine)| routine)
}

/// A printed function of `N` values. Unlike a closure, it is always inlined.
trait Equations<const N: usize, const M: usize> {
    fn at<S: Simd>(simd: S, values: [F64<S>; N]) -> [F64<S>; M];
}

#[inline(always)]
fn along_row<S: Simd, E: Equations<N, M>, const N: usize, const M: usize>(
    simd: S,
    arguments: &[&[f64]],
    results: &mut [&mut [f64]],
) {
    let len = results[0].len();
    // With one length in sight, the compiler checks an index once for all rows.
    let mut rows: [&[f64]; N] = [&[]; N];
    for n in 0..N {
        rows[n] = &arguments[n][..len];
    }
    let results: &mut [_; M] = results.try_into().expect("the operator has so many results");
    for at in (0..len).step_by(F64::<S>::LANES) {
        let mut values = [F64::splat(simd, 0.0); N];
        for n in 0..N {
            values[n] = F64::load(simd, &rows[n][at..]);
        }
        let computed = E::at(simd, values);
        for m in 0..M {
            computed[m].store(&mut results[m][..len][at..]);
        }
    }
}

#[allow(missing_docs, unused, clippy::all)]
mod printed {
    use std::ops::{Add, Div, Mul, Neg};

    use super::*;
    use crate::dispatch;

    /// Defines `run`, in the module of a function with so many arguments and results.
    macro_rules! routine {
        ($function:ident, $arguments:literal, $results:literal) => {
            struct Printed;

            impl Equations<$arguments, $results> for Printed {
                #[inline(always)]
                fn at<S: Simd>(simd: S, values: [F64<S>; $arguments]) -> [F64<S>; $results] {
                    $function(simd, values)
                }
            }

            pub fn run(isa: Isa, arguments: &[&[f64]], results: &mut [&mut [f64]]) {
                dispatch!(isa, |simd| along_row::<_, Printed, $arguments, $results>(
                    simd, arguments, results
                ));
            }
        };
    }

    include!(concat!(env!("OUT_DIR"), "/operators.rs"));
}
