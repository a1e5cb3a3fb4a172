//! Blocks, and data to put on them.

use std::array;
use std::ffi::c_int;

use gridgraft::amss::scheme::scheme;
use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::CHI;
use gridgraft_kernels::scheme::Centring;

use crate::common::{Block, State};

pub const FULL: c_int = 0;
pub const EQUATORIAL: c_int = 1;
pub const OCTANT: c_int = 2;

/// The axes differ, so that a mix-up shows. Each is exact in binary, and so is every coordinate.
pub const SPACING: [f64; 3] = [0.125, 0.093_75, 0.156_25];

/// A block in this process's centring. `corner` is in points from the origin.
pub fn spaced(corner: [c_int; 3], ex: [c_int; 3], spacing: [f64; 3], symmetry: c_int) -> Block {
    let inset = if scheme().unwrap().centring == Centring::Cell { 0.5 } else { 0.0 };
    let mut block = Block::new(ex);
    block.axes =
        array::from_fn(|a| (0..ex[a]).map(|n| (f64::from(corner[a] + n) + inset) * spacing[a]).collect());
    block.symmetry = symmetry;
    block
}

/// A block that starts at the origin.
pub fn block(ex: [c_int; 3], symmetry: c_int) -> Block {
    spaced([0; 3], ex, SPACING, symmetry)
}

/// The unit cube, with `margin` more points on each side that is not a mirror.
pub fn cube(refinement: c_int, margin: usize, symmetry: c_int) -> Block {
    let (cells, margin) = ([4, 5, 6].map(|cells| cells * refinement), margin as c_int);
    let below = if symmetry == OCTANT { 0 } else { margin };
    let ex = cells.map(|cells| below + cells + 1 + margin);
    spaced([-below; 3], ex, cells.map(|cells| 1.0 / f64::from(cells)), symmetry)
}

pub fn spacing(block: &Block) -> [f64; 3] {
    block.axes.each_ref().map(|axis| axis[1] - axis[0])
}

/// The indices of each point of a block of these extents.
pub fn indices([nx, ny, nz]: [c_int; 3]) -> impl Iterator<Item = [c_int; 3]> {
    (0..nx * ny * nz).map(move |n| [n % nx, n / nx % ny, n / (nx * ny)])
}

/// A state that has `fields(coordinates)` at each point.
pub fn sample(block: &Block, fields: impl Fn([f64; 3]) -> Vec<f64>) -> State {
    let points: Vec<_> = block.positions().map(fields).collect();
    State::new((0..points[0].len()).map(|field| points.iter().map(|point| point[field]).collect()).collect())
}

/// A rough state, and its sources. χ keeps away from 1, where the damping of gauges 2 to 5 has a pole.
pub fn rough(block: &Block, matter: Matter) -> (State, State) {
    let mut state = block.state(matter.fields(), 0);
    state.arrays[CHI].iter_mut().for_each(|chi| *chi -= 0.5);
    (state, block.state(matter.sources(), 1))
}

/// The values in the box of `ex` points from `corner` on.
pub fn cut(block: &Block, arrays: &[Vec<f64>], corner: [c_int; 3], ex: [c_int; 3]) -> Vec<Vec<f64>> {
    let places: Vec<_> =
        indices(ex).map(|point| block.index(array::from_fn(|a| corner[a] + point[a]))).collect();
    arrays.iter().map(|array| places.iter().map(|&place| array[place]).collect()).collect()
}

/// A component's sign under the mirror along `axis`: −1 for each index along it. H is a pseudovector,
/// and Kphi a pseudoscalar.
pub fn sign(name: &str, axis: usize) -> f64 {
    let flips =
        name.matches(['x', 'y', 'z'][axis]).count() + usize::from(name.starts_with('H') || name == "Kphi");
    if flips.is_multiple_of(2) { 1.0 } else { -1.0 }
}

pub fn field_names(matter: Matter) -> Vec<&'static str> {
    (0..matter.fields()).map(|field| matter.name(field)).collect()
}

/// The mean of `fields` and its seven mirror images.
pub fn symmetrised(
    names: Vec<&'static str>,
    fields: impl Fn([f64; 3]) -> Vec<f64>,
) -> impl Fn([f64; 3]) -> Vec<f64> {
    let flips = |image: usize| (0..3).filter(move |axis| image >> axis & 1 == 1);
    let signs: [Vec<f64>; 8] = array::from_fn(|image| {
        names.iter().map(|name| flips(image).map(|axis| sign(name, axis)).product()).collect()
    });
    move |position| {
        let mut mean = vec![0.0; signs[0].len()];
        for (image, signs) in signs.iter().enumerate() {
            let mut x = position;
            flips(image).for_each(|axis| x[axis] = -x[axis]);
            mean.iter_mut().zip(fields(x)).zip(signs).for_each(|((mean, f), sign)| *mean += sign * f / 8.0);
        }
        mean
    }
}

pub fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

pub fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(j, k)| a[j] * b[k] - a[k] * b[j])
}
