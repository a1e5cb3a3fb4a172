//! Weighted sums, norms and point values of whole states on a GPU.

use std::array;
use std::ffi::CStr;
use std::ops::Range;

use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_runtime::Result;

use super::{Address, Device, Kernel, Program, Scratch};
use crate::cpu::interpolation::Point;
use crate::grid::{Fields, Norm, Segment};

const NAME: &str = "states";
const THREADS: usize = 256;
const WARP: usize = 32;

/// Every program of this family.
pub fn programs() -> Vec<Program> {
    vec![program()]
}

fn program() -> Program {
    let loops = include_str!("kernels/states.cu");
    let source = format!("constexpr int THREADS = {THREADS}, MAX_FIELDS = {MAX_FIELDS};\n{loops}");
    Program { name: NAME.into(), source, options: &[] }
}

fn kernel(device: &'static Device, name: &CStr) -> Result<Kernel> {
    device.module(NAME, program)?.kernel(name)
}

/// Queues the setting of the first `count` fields of `target` to a weighted sum of two or three states.
pub fn mix(device: &'static Device, target: &mut Fields, count: usize, terms: &[(f64, &Fields)]) -> Result {
    #[repr(C)]
    struct Mixture {
        target: Address,
        sources: [Address; 3],
        weights: [f64; 3],
        length: usize,
    }
    let fits = |state: &Fields| state.shape() == target.shape() && state.count() >= count;
    assert!(fits(target) && terms.iter().all(|(_, state)| fits(state)) && (2..=3).contains(&terms.len()));
    let job = Mixture {
        target: target.address(0),
        sources: array::from_fn(|n| terms.get(n).map_or(0, |(_, state)| state.address(0))),
        weights: array::from_fn(|n| terms.get(n).map_or(0.0, |&(weight, _)| weight)),
        length: count * target.stride(),
    };
    // SAFETY: each state has that length, with the padding between its fields.
    unsafe { kernel(device, c"mix")?.launch([job.length.div_ceil(2 * THREADS), 1, 1], [THREADS, 1, 1], &job) }
}

/// The norms of some fields over a box of the block's own points. Its size alone fixes the order of the sums.
pub fn norms(
    device: &'static Device,
    state: &Fields,
    fields: Range<usize>,
    region: &Segment,
) -> Result<Vec<Norm>> {
    #[repr(C)]
    struct Reduction {
        corner: Address,
        partial: Address,
        stride: usize,
        extent: [u32; 3],
        size: [u32; 3],
    }
    const MOST_BLOCKS: usize = 128;
    let (shape, first) = (state.shape(), region.first().map(|n| n as usize));
    let is_inside =
        (0..3).all(|axis| first[axis].saturating_add(region.size()[axis]) <= shape.extents()[axis]);
    assert!(is_inside && fields.end <= state.count());
    let blocks = region.points().div_ceil(8 * THREADS).min(MOST_BLOCKS);
    let mut partial = vec![[0.0; 2]; fields.len() * blocks];
    let scratch = Scratch::take(device, size_of_val(&*partial))?;
    let job = Reduction {
        corner: state.address(fields.start) + 8 * shape.index(first) as Address,
        partial: scratch.address(),
        stride: state.stride(),
        extent: shape.extents().map(|n| n as u32),
        size: region.size().map(|n| n as u32),
    };
    // SAFETY: the box lies in each field, and the scratch has room for each block's result.
    unsafe {
        kernel(device, c"reduce")?.launch([blocks, fields.len(), 1], [THREADS, 1, 1], &job)?;
        device.download([(partial.as_mut_slice(), scratch.address())])?;
    }
    let join = |norm: Norm, &[squares, largest]: &[f64; 2]| norm.join(Norm { squares, largest });
    Ok(partial.chunks(blocks).map(|field| field.iter().fold(Norm::default(), join)).collect())
}

/// Fills `values` with some fields, each given with its mirror signs, for each point in turn.
///
/// # Safety
/// The points were made for the shape of `state`, with cell centring and one number of nodes.
pub unsafe fn sample(
    device: &'static Device,
    state: &Fields,
    fields: &[(usize, [f64; 3])],
    points: &[Point],
    values: &mut [f64],
) -> Result {
    #[repr(C)]
    struct Probe {
        fields: [Address; MAX_FIELDS],
        signs: [[f64; 3]; MAX_FIELDS],
        windows: Address,
        values: Address,
        extent: [i32; 3],
        nodes: i32,
        field_count: u32,
        value_count: u32,
    }
    assert!(fields.len() <= MAX_FIELDS && values.len() == fields.len() * points.len());
    let mut windows = Vec::new();
    for window in points.iter().flat_map(Point::windows) {
        windows.push(window.first as f64);
        windows.extend(&window.weights[..window.nodes]);
    }
    let scratch = Scratch::take(device, 8 * (windows.len() + values.len()))?;
    let job = Probe {
        fields: array::from_fn(|n| fields.get(n).map_or(0, |&(field, _)| state.address(field))),
        signs: array::from_fn(|n| fields.get(n).map_or([1.0; 3], |&(_, signs)| signs)),
        windows: scratch.address(),
        values: scratch.address() + 8 * windows.len() as Address,
        extent: state.shape().extents().map(|n| n as i32),
        nodes: points[0].windows()[0].nodes as i32,
        field_count: fields.len() as u32,
        value_count: values.len() as u32,
    };
    // SAFETY: the caller's contract, and the scratch has room for the windows and the values.
    unsafe {
        device.upload([(windows.as_slice(), job.windows)])?;
        kernel(device, c"sample")?.launch(
            [values.len().div_ceil(THREADS / WARP), 1, 1],
            [THREADS, 1, 1],
            &job,
        )?;
        device.download([(values, job.values)])
    }
}
