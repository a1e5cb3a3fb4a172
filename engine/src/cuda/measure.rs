//! Norms, point values and the search for a NaN, on a GPU.

use std::ops::Range;
use std::{array, iter};

use gridgraft_kernels::system::Signs;
use gridgraft_kernels::system::print::cuda::constants;
use gridgraft_runtime::{Result, memory, threads};

use super::bus::LENT_BYTES;
use super::{Address, Device, DeviceBuffer, Program, Scratch};
use crate::backend::{Backend, NanSearch};
use crate::cuda_struct;
use crate::grid::{Array, Norm, Point, Sampling, Segment, Shape};

const NAME: &str = "measure";
const THREADS: usize = 256;
const WARP: usize = 32;
/// The fields of one launch.
const FIELDS: usize = 32;
/// The arrays of one search.
const SEARCHED: usize = 128;
/// So many doubles of the points' windows travel with the launch itself, and need no upload.
const FEW_WEIGHTS: usize = 64;
/// From so many values on, a thread for each keeps a GPU busy. Fewer get a warp each.
const MANY_VALUES: usize = 1 << 15;
/// The most nodes along an axis for which a value can have a thread.
const UNROLLED_NODES: usize = 10;

cuda_struct! {
    struct Reduction {
        /// The first point of the box, in each field.
        corners: [Address; FIELDS] => "const double *",
        /// The sum of squares and the largest value, for each field and thread block.
        partial: Address => "double2 *",
        extent: [u32; 3],
        size: [u32; 3],
    }

    #[derive(Default)]
    struct Searched {
        values: Address => "const double *",
        length: usize,
    }

    struct Search {
        /// Two flags: a value is not below +∞, and one is not above −∞. A NaN sets both.
        found: Address => "unsigned *",
        arrays: [Searched; SEARCHED],
    }

    struct Probe {
        fields: [Address; FIELDS] => "const double *",
        signs: [Signs; FIELDS],
        /// What `windows` would point to, if that is null.
        few_windows: [f64; FEW_WEIGHTS],
        /// For each point and axis, the first node's index and then the weights.
        windows: Address => "const double *",
        /// For each point, its fields.
        values: Address => "double *",
        extent: [u32; 3] => "int",
        nodes: u32 => "int",
        first_image: u32 => "int",
        field_count: u32,
        value_count: u32,
        /// From the values of one point to those of the next.
        stride: u32,
    }
}

pub fn program() -> Program {
    let structs =
        [Reduction::definition(), Searched::definition(), Search::definition(), Probe::definition()];
    let sizes = constants(&[("THREADS", THREADS), ("UNROLLED_NODES", UNROLLED_NODES)]);
    let source = sizes + &structs.concat() + include_str!("kernels/measure.cu");
    Program { name: NAME.into(), source, options: &[] }
}

/// See [`Backend::norms`].
pub fn norms(device: &'static Device, shape: Shape, fields: &[Array], region: &Segment) -> Result<Vec<Norm>> {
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

/// See [`Backend::search_for_nan`].
pub fn search_for_nan(device: &'static Device, arrays: &[Array]) -> Result<NanSearch> {
    const BLOCKS: usize = 32;
    let kernel = device.module(NAME, program)?.kernel(c"find_nan")?;
    let mut found = [0_u32; 2];
    let entry = |array: &Array| Searched {
        values: array.address(device.space(), array.points()),
        length: array.points(),
    };
    let loan = device.lend(&found, |found| {
        for arrays in arrays.chunks(SEARCHED) {
            let job =
                Search { found, arrays: array::from_fn(|n| arrays.get(n).map(entry).unwrap_or_default()) };
            let blocks = BLOCKS.min(arrays[0].points().div_ceil(8 * THREADS)).max(1);
            // SAFETY: both flags are at that address, and each array comes with its length.
            unsafe { kernel.launch([blocks, arrays.len(), 1], [THREADS, 1, 1], &job) }?;
        }
        Ok(())
    })?;
    Ok(Box::new(move || loan.collect(&mut found).map(|()| found == [1; 2])))
}

/// See [`Backend::interpolate`]. The points have one shape, centring and number of nodes.
pub fn interpolate(
    device: &'static Device,
    fields: &[(Array, Signs)],
    locate: &(dyn Fn(usize) -> Point + Sync),
    values: &mut [f64],
) -> Result {
    /// This bounds the memory that the points' weights take.
    const POINTS_A_LAUNCH: usize = 1 << 14;
    for (batch, values) in values.chunks_mut(POINTS_A_LAUNCH * fields.len()).enumerate() {
        let (first, count) = (batch * POINTS_A_LAUNCH, values.len() / fields.len());
        let windows = windows(locate, first..first + count)?;
        let model = &locate(first);
        if windows.len() <= FEW_WEIGHTS && size_of_val(values) <= LENT_BYTES {
            // SAFETY: the address is that of a copy of `values`.
            let loan = device.lend(values, |values| unsafe {
                sample(device, model, count, Windows::Few(&windows), fields, values)
            })?;
            loan.collect(values)?;
            continue;
        }
        let scratch = Scratch::take(device, 8 * (windows.len() + values.len()))?;
        let results = scratch.address() + 8 * windows.len() as Address;
        // SAFETY: the scratch has room for the windows and then the values.
        unsafe {
            device.upload([(windows.as_slice(), scratch.address())])?;
            sample(device, model, count, Windows::At(scratch.address()), fields, results)?;
            device.download([(values, results)])?;
        }
    }
    Ok(())
}

/// Points that are used again and again, whose weights stay on a GPU.
pub struct Probes {
    first: Point,
    count: usize,
    windows: DeviceBuffer,
}

impl Probes {
    /// At least one point, as for [`Backend::interpolate`].
    pub fn new(
        device: &'static Device,
        locate: &(dyn Fn(usize) -> Point + Sync),
        count: usize,
    ) -> Result<Self> {
        let weights = windows(locate, 0..count)?;
        let windows = DeviceBuffer::new(device, size_of_val(&*weights))?;
        // SAFETY: the buffer has this size.
        unsafe { device.upload([(weights.as_slice(), windows.address())]) }?;
        Ok(Self { first: locate(0), count, windows })
    }

    /// Queues the interpolation of `fields`, which leaves them at `values` for each point in turn.
    ///
    /// # Safety
    /// `values` has room for them, on the points' device.
    pub unsafe fn sample(&self, fields: &[(Array, Signs)], values: Address) -> Result {
        // SAFETY: the buffer holds the windows of these points, and the caller has room for their values.
        unsafe {
            sample(
                self.windows.device(),
                &self.first,
                self.count,
                Windows::At(self.windows.address()),
                fields,
                values,
            )
        }
    }
}

/// For each point and axis, the first node's index and then the weights.
fn windows(locate: &(dyn Fn(usize) -> Point + Sync), numbers: Range<usize>) -> Result<Vec<f64>> {
    const POINTS_A_TASK: usize = 256;
    let Point { shape, centring, windows: [model, ..] } = locate(numbers.start);
    let len = 1 + model.nodes;
    let mut windows = memory::collect(iter::repeat_n(0.0, 3 * len * numbers.len()))?;
    let tasks = windows.chunks_mut(3 * len * POINTS_A_TASK).zip(numbers.step_by(POINTS_A_TASK));
    threads::for_each(tasks, |(windows, first)| {
        for (windows, point) in windows.chunks_mut(3 * len).zip((first..).map(locate)) {
            for (packed, window) in windows.chunks_mut(len).zip(&point.windows) {
                assert_eq!((point.shape, point.centring, window.nodes), (shape, centring, model.nodes));
                packed[0] = window.first as f64;
                packed[1..].copy_from_slice(&window.weights[..window.nodes]);
            }
        }
    });
    Ok(windows)
}

/// Where a kernel finds the result of [`windows`].
#[derive(Clone, Copy)]
enum Windows<'a> {
    At(Address),
    /// In its parameter. There are at most [`FEW_WEIGHTS`].
    Few(&'a [f64]),
}

/// # Safety
/// `windows` holds those of `count` points from `first` on, and `values` has room for their fields.
unsafe fn sample(
    device: &'static Device,
    first: &Point,
    count: usize,
    windows: Windows,
    fields: &[(Array, Signs)],
    values: Address,
) -> Result {
    let are_many = count * fields.len() >= MANY_VALUES
        && first.windows[0].nodes <= UNROLLED_NODES
        && matches!(windows, Windows::At(_));
    let kernel = device.module(NAME, program)?.kernel(if are_many { c"sample_many" } else { c"sample" })?;
    let shape = first.shape;
    let (windows, few) = match windows {
        Windows::At(address) => (address, &[][..]),
        Windows::Few(few) => (0, few),
    };
    for (chunk, some) in fields.chunks(FIELDS).enumerate() {
        let job = Probe {
            fields: array::from_fn(|n| {
                some.get(n).map_or(0, |field| field.0.address(device.space(), shape.points()))
            }),
            signs: array::from_fn(|n| some.get(n).map_or([1.0; 3], |field| field.1)),
            few_windows: array::from_fn(|n| few.get(n).copied().unwrap_or(0.0)),
            windows,
            values: values + (8 * chunk * FIELDS) as Address,
            extent: shape.extents().map(|n| n as u32),
            nodes: first.windows[0].nodes as u32,
            first_image: first.centring.image(1) as u32,
            field_count: some.len() as u32,
            value_count: (count * some.len()) as u32,
            stride: fields.len() as u32,
        };
        let blocks = match are_many {
            true => [count.div_ceil(THREADS), some.len(), 1],
            false => [(count * some.len()).div_ceil(THREADS / WARP), 1, 1],
        };
        // SAFETY: the caller's contract, and a point's nodes lie in its shape.
        unsafe { kernel.launch(blocks, [THREADS, 1, 1], &job) }?;
    }
    Ok(())
}
