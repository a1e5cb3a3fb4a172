//! Norms and point values on a GPU. Both wait for their results.

use std::array;

use gridgraft_kernels::system::Signs;
use gridgraft_kernels::system::print::cuda::constants;
use gridgraft_runtime::{Result, memory};

use super::{Address, Device, Program, Scratch};
use crate::backend::Backend;
use crate::grid::{Array, Norm, Point, Sampling, Segment, Shape};

const NAME: &str = "measure";
const THREADS: usize = 256;
const WARP: usize = 32;
/// The fields of one launch.
const FIELDS: usize = 32;

pub fn program() -> Program {
    let source = constants(&[("THREADS", THREADS), ("FIELDS", FIELDS)]) + include_str!("kernels/measure.cu");
    Program { name: NAME.into(), source, options: &[] }
}

/// See [`Backend::norms`].
pub fn norms(device: &'static Device, shape: Shape, fields: &[Array], region: &Segment) -> Result<Vec<Norm>> {
    #[repr(C)]
    struct Reduction {
        corners: [Address; FIELDS],
        partial: Address,
        extent: [u32; 3],
        size: [u32; 3],
    }
    const MOST_BLOCKS: usize = 128;
    region.check(shape, Sampling::Copy)?;
    let blocks = region.points().div_ceil(8 * THREADS).min(MOST_BLOCKS);
    let mut partial = vec![[0.0; 2]; fields.len() * blocks];
    let scratch = Scratch::take(device, size_of_val(&*partial))?;
    let corner =
        |field: &Array| field.address(device.space(), shape.points()) + 8 * region.start_in(shape) as Address;
    for (chunk, fields) in fields.chunks(FIELDS).enumerate() {
        let job = Reduction {
            corners: array::from_fn(|n| fields.get(n).map_or(0, corner)),
            partial: scratch.address() + (16 * chunk * FIELDS * blocks) as Address,
            extent: shape.extents().map(|n| n as u32),
            size: region.size.map(|n| n as u32),
        };
        let kernel = device.module(NAME, program)?.kernel(c"reduce")?;
        // SAFETY: the box lies in each field, and the scratch has room for each block's result.
        unsafe { kernel.launch([blocks, fields.len(), 1], [THREADS, 1, 1], &job) }?;
    }
    // SAFETY: the scratch has this size.
    unsafe { device.download([(partial.as_mut_slice(), scratch.address())]) }?;
    let join = |norm: Norm, &[squares, largest]: &[f64; 2]| norm.join(Norm { squares, largest });
    Ok(partial.chunks(blocks).map(|field| field.iter().fold(Norm::default(), join)).collect())
}

/// See [`Backend::interpolate`]. The points have one shape, centring and number of nodes.
pub fn interpolate(
    device: &'static Device,
    fields: &[(Array, Signs)],
    locate: &dyn Fn(usize) -> Point,
    values: &mut [f64],
) -> Result {
    #[repr(C)]
    struct Probe {
        fields: [Address; FIELDS],
        signs: [Signs; FIELDS],
        windows: Address,
        values: Address,
        extent: [u32; 3],
        nodes: u32,
        first_image: u32,
        field_count: u32,
        value_count: u32,
        stride: u32,
    }
    /// This bounds the memory that the points' weights take.
    const POINTS_A_LAUNCH: usize = 1 << 14;
    let kernel = device.module(NAME, program)?.kernel(c"sample")?;
    for (batch, values) in values.chunks_mut(POINTS_A_LAUNCH * fields.len()).enumerate() {
        let (first, count) = (batch * POINTS_A_LAUNCH, values.len() / fields.len());
        let Point { shape, centring, windows: [model, ..] } = locate(first);
        let mut windows = memory::with_capacity(3 * count * (1 + model.nodes))?;
        for point in (first..first + count).map(locate) {
            for window in point.windows {
                assert_eq!((point.shape, point.centring, window.nodes), (shape, centring, model.nodes));
                windows.push(window.first as f64);
                windows.extend(&window.weights[..window.nodes]);
            }
        }
        let scratch = Scratch::take(device, 8 * (windows.len() + values.len()))?;
        let results = scratch.address() + 8 * windows.len() as Address;
        // SAFETY: the scratch has room for the windows and then the values.
        unsafe { device.upload([(windows.as_slice(), scratch.address())]) }?;
        for (chunk, some) in fields.chunks(FIELDS).enumerate() {
            let job = Probe {
                fields: array::from_fn(|n| {
                    some.get(n).map_or(0, |field| field.0.address(device.space(), shape.points()))
                }),
                signs: array::from_fn(|n| some.get(n).map_or([1.0; 3], |field| field.1)),
                windows: scratch.address(),
                values: results + (8 * chunk * FIELDS) as Address,
                extent: shape.extents().map(|n| n as u32),
                nodes: model.nodes as u32,
                first_image: centring.image(1) as u32,
                field_count: some.len() as u32,
                value_count: (count * some.len()) as u32,
                stride: fields.len() as u32,
            };
            // SAFETY: as above, and a point's nodes lie in its shape.
            unsafe {
                kernel.launch([(count * some.len()).div_ceil(THREADS / WARP), 1, 1], [THREADS, 1, 1], &job)
            }?;
        }
        // SAFETY: as above.
        unsafe { device.download([(values, results)]) }?;
    }
    Ok(())
}
