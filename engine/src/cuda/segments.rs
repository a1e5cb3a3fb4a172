//! Packing, restriction and prolongation on a GPU. A call only queues kernels.
//!
//! The segment table travels in the kernel's parameter, so nothing is allocated or copied.

use std::ops::Range;

use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::interpolation::Transfer;
use gridgraft_kernels::scheme::{Centring, Scheme};
use gridgraft_runtime::Result;

use super::{Address, Device, Kernel, OVERLAP, Program};
use crate::grid::{Fields, Sampling, Segment};

const THREADS: usize = 256;
/// The segments of one launch. A kernel's parameter can have 4 KiB.
const MAX_SEGMENTS: usize = 64;
/// How many points a thread copies.
const POINTS_A_THREAD: usize = 2;

/// How many points along y, and along z, a thread interpolates its column to.
const GROUP: usize = 4;
/// The most columns that a tile reads along x.
const MAX_COLUMNS: usize = THREADS / 2;

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Row {
    offset: usize,

    first: [i32; 3],
    size: [i32; 3],
    span: i32,
    end: i32,
}

#[repr(C)]
struct Job {
    fields: Address,
    buffer: Address,
    stride: usize,
    extent: [i32; 3],
    field_count: i32,
    segment_count: i32,
    segments: [Row; MAX_SEGMENTS],
}

#[repr(C)]
struct SignedJob {
    job: Job,
    signs: [[f64; 3]; MAX_FIELDS],
}

/// Every program of this family.
pub fn programs(scheme: Scheme) -> Vec<Program> {
    vec![program(scheme.ghost_width)]
}

fn program(ghost_width: usize) -> Program {
    let weights = |transfer: Transfer| {
        let weights = transfer.stencil(ghost_width, Centring::Cell, 1).weights;
        weights.iter().map(|weight| format!("{weight:e}")).collect::<Vec<_>>().join(", ")
    };

    let source = format!(
        "constexpr int THREADS = {THREADS}, MAX_SEGMENTS = {MAX_SEGMENTS}, MAX_FIELDS = {MAX_FIELDS};\n\
         constexpr int POINTS_A_THREAD = {POINTS_A_THREAD}, GROUP = {GROUP}, TAPS = {};\n\
         __constant__ const double MIDWAY[] = {{{}}}, QUARTER[] = {{{}}};\n{OVERLAP}{}",
        2 * ghost_width,
        weights(Transfer::Restrict),
        weights(Transfer::Prolong),
        include_str!("kernels/segments.cu")
    );
    Program { name: format!("segments-w{ghost_width}"), source, options: &[] }
}

fn kernel(device: &'static Device, sampling: Sampling, name: &std::ffi::CStr) -> Result<Kernel> {
    let width = if let Sampling::Between(_, scheme) = sampling { scheme.ghost_width } else { 3 };
    let module = device.module(&format!("segments-w{width}"), || program(width))?;
    // SAFETY: each of them starts by waiting.
    module.kernel(name).map(|kernel| unsafe { kernel.overlapping() })
}

/// The points along x of one of a segment's tiles, and how many tiles there are.
fn tiling(sampling: Sampling, segment: &Segment) -> (usize, usize) {
    let Sampling::Between(transfer, scheme) = sampling else {
        return (0, segment.points().div_ceil(THREADS * POINTS_A_THREAD));
    };
    let ([sx, sy, sz], taps) = (segment.size(), 2 * scheme.ghost_width);
    let even_span = |widest: usize| sx.div_ceil(sx.div_ceil(widest));
    let (span, columns, [_, lead_y, lead_z]) = match transfer {
        Transfer::Restrict => {
            let span = even_span((MAX_COLUMNS - taps) / 2 + 1);
            (span, 2 * (span - 1) + taps, [0; 3])
        }
        Transfer::Prolong => {
            let span = even_span(2 * (MAX_COLUMNS - taps));
            (span, span / 2 + taps, segment.first().map(|first| usize::from(first % 2 == 0)))
        }
    };
    let groups = (lead_y + sy).div_ceil(GROUP) * (lead_z + sz).div_ceil(GROUP);
    (span, sx.div_ceil(span) * groups.div_ceil(THREADS / columns))
}

/// The parameter of each launch, with its number of tiles.
fn jobs(
    state: &Fields,
    fields: Range<usize>,
    sampling: Sampling,
    segments: &[Segment],
    buffer: Address,
) -> impl Iterator<Item = (Job, usize)> {
    assert!(fields.end <= state.count());
    segments.chunks(MAX_SEGMENTS).map(move |segments| {
        let mut job = Job {
            fields: state.address(fields.start),
            buffer,
            stride: state.stride(),
            extent: state.shape().extents().map(|n| n as i32),
            field_count: fields.len() as i32,
            segment_count: segments.len() as i32,
            segments: [Row::default(); MAX_SEGMENTS],
        };
        let mut end = 0;
        for (row, segment) in job.segments.iter_mut().zip(segments) {
            let (span, tiles) = tiling(sampling, segment);
            let (first, size) = (segment.first().map(|n| n as i32), segment.size().map(|n| n as i32));
            end += tiles;
            *row = Row { offset: segment.offset, first, size, span: span as i32, end: end as i32 };
        }
        (job, end)
    })
}

/// Queues the filling of `buffer` with segments of some fields, whose mirror signs are `signs`.
///
/// # Safety
/// `state` is on `device`, and the segments were checked against its shape with this `sampling`.
/// `buffer` is valid there for each segment's fields, from its offset on.
pub unsafe fn gather(
    device: &'static Device,
    state: &Fields,
    fields: Range<usize>,
    signs: &[[f64; 3]; MAX_FIELDS],
    sampling: Sampling,
    segments: &[Segment],
    buffer: Address,
) -> Result {
    let (kernel, count) = (|name| kernel(device, sampling, name), fields.len());
    jobs(state, fields, sampling, segments, buffer).try_for_each(|(job, tiles)| {
        let kernel = match sampling {
            // SAFETY: the caller's contract.
            Sampling::Copy => return unsafe { copy(kernel(c"pack")?, &job, tiles) },
            Sampling::Between(Transfer::Restrict, _) => kernel(c"restriction")?,
            Sampling::Between(Transfer::Prolong, _) => kernel(c"prolongation")?,
        };
        // SAFETY: the caller's contract, and `SignedJob` mirrors the kernel's struct.
        unsafe { kernel.launch([tiles, count, 1], [THREADS, 1, 1], &SignedJob { job, signs: *signs }) }
    })
}

/// Queues the copying of `buffer` to segments of some fields.
///
/// # Safety
/// As for [`gather`], with [`Sampling::Copy`].
pub unsafe fn scatter(
    device: &'static Device,
    state: &mut Fields,
    fields: Range<usize>,
    segments: &[Segment],
    buffer: Address,
) -> Result {
    let kernel = kernel(device, Sampling::Copy, c"unpack")?;
    // SAFETY: the caller's contract.
    jobs(state, fields, Sampling::Copy, segments, buffer)
        .try_for_each(|(job, tiles)| unsafe { copy(kernel, &job, tiles) })
}

/// # Safety
/// `kernel` is `pack` or `unpack`, and the memory that `job` names is valid.
unsafe fn copy(kernel: Kernel, job: &Job, tiles: usize) -> Result {
    let blocks = [tiles, job.field_count as usize, 1];
    // SAFETY: the caller's contract, and `Job` mirrors the kernel's struct.
    unsafe { kernel.launch(blocks, [THREADS, 1, 1], job) }
}
