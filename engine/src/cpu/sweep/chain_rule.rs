//! Turns the differences along a row of a curvilinear block into Cartesian derivatives.

use bytemuck::cast_slice_mut;
use gridgraft_kernels::curvilinear::{HESSIANS, JACOBIAN};
use gridgraft_kernels::system::Slot;
use gridgraft_kernels::system::print::rust::place;
use gridgraft_simd::printed::curvilinear::{cartesian_first, cartesian_second, velocity_along_axes};
use gridgraft_simd::steps::{Jet, RUN, RUNS, Strip, Values, lanes_up_to};
use gridgraft_simd::{F64, Simd};

use super::stencils::Wanted;
use super::taps::{load, store};

/// Where a jet has the first derivatives, and the second.
const FIRST: usize = place(Slot::First(0, 0)).2;
const SECOND: usize = place(Slot::Second(0, 0)).2;

/// The map of a row, which has been copied to its sources.
#[derive(Clone, Copy)]
pub struct ChainRule {
    /// The number of the source that the map starts at.
    pub map_start: usize,
    /// The number of points in the row.
    pub len: usize,
}

impl ChainRule {
    /// Sets `along_axes` to a Cartesian velocity's components along the block's own axes.
    #[inline(always)]
    pub fn velocity<S: Simd>(
        self,
        simd: S,
        values: &Values,
        cartesian: [&[f64]; 3],
        along_axes: &mut [Strip; 3],
    ) {
        let map = self.map(values.given);
        for x in (0..self.len).step_by(F64::<S>::LANES) {
            let mut velocity = [F64::splat(simd, 0.0); 3];
            for axis in 0..3 {
                velocity[axis] = F64::load_partial(simd, &cartesian[axis][x..]);
            }
            let jacobian = entries(simd, &map[JACOBIAN..], x / RUN, x % RUN);
            let turned = velocity_along_axes(simd, jacobian, velocity);
            for axis in 0..3 {
                turned[axis].store(&mut cast_slice_mut(&mut along_axes[axis])[x..]);
            }
        }
    }

    /// Replaces each derivative that is `wanted`. A field with second derivatives must have first ones too.
    #[inline(always)]
    pub fn derivatives<S: Simd>(self, simd: S, values: &mut Values, wanted: &[Wanted]) {
        let map = self.map(values.given);
        for run in 0..self.len.div_ceil(RUN).min(RUNS) {
            for lane in lanes_up_to::<S>(self.len - RUN * run) {
                let jacobian = entries(simd, &map[JACOBIAN..], run, lane);
                for (jets, wanted) in values.jets.iter_mut().zip(wanted) {
                    if !wanted.first {
                        continue;
                    }
                    let jet = &mut jets.0[run];
                    let first = parts(simd, jet, FIRST, lane);
                    if wanted.second {
                        let hessians = entries(simd, &map[HESSIANS..], run, lane);
                        let second = parts(simd, jet, SECOND, lane);
                        set_parts(
                            &cartesian_second(simd, jacobian, hessians, first, second),
                            jet,
                            SECOND,
                            lane,
                        );
                    }
                    set_parts(&cartesian_first(simd, jacobian, first), jet, FIRST, lane);
                }
            }
        }
    }

    #[inline(always)]
    fn map(self, given: &[Strip]) -> &[Strip] {
        &given[place(Slot::Source(self.map_start)).1..]
    }
}

/// A vector from each of the first `N` strips.
#[inline(always)]
fn entries<S: Simd, const N: usize>(simd: S, strips: &[Strip], run: usize, lane: usize) -> [F64<S>; N] {
    let strips = &strips[..N];
    let mut vectors = [F64::splat(simd, 0.0); N];
    for n in 0..N {
        vectors[n] = load(simd, &strips[n][run], lane);
    }
    vectors
}

/// A vector from each of `N` parts of a jet, from `first` on.
#[inline(always)]
fn parts<S: Simd, const N: usize>(simd: S, jet: &Jet, first: usize, lane: usize) -> [F64<S>; N] {
    let mut vectors = [F64::splat(simd, 0.0); N];
    for n in 0..N {
        vectors[n] = load(simd, &jet[first + n], lane);
    }
    vectors
}

#[inline(always)]
fn set_parts<S: Simd>(vectors: &[F64<S>], jet: &mut Jet, first: usize, lane: usize) {
    for (n, &vector) in vectors.iter().enumerate() {
        store(vector, &mut jet[first + n], lane);
    }
}
