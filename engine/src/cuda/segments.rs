//! Copying, restriction and prolongation of segments on a GPU.

use bytemuck::Zeroable;
use gridgraft_kernels::interpolation::Transfer;
use gridgraft_kernels::scheme::Discretisation;
use gridgraft_kernels::system::Signs;
use gridgraft_kernels::system::print::cuda::constants;
use gridgraft_runtime::Result;

use super::site::bits;
use super::{Address, Device, OVERLAP, Program};
use crate::backend::{Backend, Side};
use crate::grid::{Array, ArrayMut, Sampling, Segment};

const THREADS: usize = 256;
/// The fields of one launch.
const FIELDS: usize = 32;
/// The segments of one launch. A launch with a small parameter is quicker, so a few get a program of their own.
const FEW: usize = 6;
const SEGMENTS: usize = 62;
/// How many points a thread copies.
const POINTS_A_THREAD: usize = 2;

/// How many points along y, and along z, a thread interpolates its column to.
const GROUP: usize = 4;
/// The most columns that a tile reads along x.
const MAX_COLUMNS: usize = THREADS / 2;

/// The layouts of `Side`, `Segment` and `Job` in `segments.cuh`.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Block([Address; FIELDS], [u32; 3]);

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Row {
    packed: Address,
    from: [i32; 3],
    to: [u32; 3],
    size: [u32; 3],
    span: u32,
    end: u32,
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Job {
    sides: [Block; 2],
    odd: [u32; 3],
    segment_count: u32,
    segments: [Row; SEGMENTS],
}

/// Every call looks its program up by this, so it is not formatted.
fn name(between: Option<Discretisation>, rows: usize) -> String {
    let count = if rows == FEW { "-few" } else { "-many" };
    between.map_or_else(
        || ["copy", count].concat(),
        |Discretisation { ghost_width: w, centring }| {
            ["segments-w", &"012345"[w..=w], "-", centring.name(), count].concat()
        },
    )
}

/// The programs for copies, and for transfers between levels.
pub fn programs(discretisation: Discretisation) -> impl Iterator<Item = Program> {
    [None, Some(discretisation)]
        .into_iter()
        .flat_map(|between| [FEW, SEGMENTS].map(|rows| program(between, rows)))
}

fn program(between: Option<Discretisation>, rows: usize) -> Program {
    let sizes = constants(&[("THREADS", THREADS), ("FIELDS", FIELDS), ("SEGMENTS", rows)]);
    let copy = || constants(&[("POINTS_A_THREAD", POINTS_A_THREAD)]) + include_str!("kernels/copy.cu");
    let loops = between.map_or_else(copy, |Discretisation { ghost_width, centring }| {
        let vertex = centring.image(1);
        let table = |name: &str, transfer: Transfer, fine: isize| {
            let weights = transfer.stencil(ghost_width, centring, fine).weights;
            // A lone node is the lower of the middle two.
            let lead = if weights.len() == 1 { "0, ".repeat(ghost_width - 1) } else { String::new() };
            let weights: String = weights.iter().map(|weight| format!("{weight:e}, ")).collect();
            format!("__constant__ const double {name}[TAPS] = {{{lead}{weights}}};\n")
        };
        constants(&[("GROUP", GROUP), ("TAPS", 2 * ghost_width), ("VERTEX", vertex)])
            + &table("RESTRICT", Transfer::Restrict, 0)
            + &table("PROLONG_FIRST", Transfer::Prolong, 1 - vertex as isize)
            + &table("PROLONG_SECOND", Transfer::Prolong, 2 - vertex as isize)
            + include_str!("kernels/levels.cu")
    });
    let source = [OVERLAP, &sizes, include_str!("kernels/segments.cuh"), &loops].concat();
    Program { name: name(between, rows), source, options: &[] }
}

/// The points along x of one of a segment's tiles, and how many tiles there are.
fn tiling(sampling: Sampling, segment: &Segment) -> (usize, usize) {
    let Sampling::Between(transfer, discretisation) = sampling else {
        return (0, segment.points().div_ceil(THREADS * POINTS_A_THREAD));
    };
    let ([sx, sy, sz], taps) = (segment.size, 2 * discretisation.ghost_width);
    let vertex = discretisation.centring.image(1) as isize;
    let even_span = |widest: usize| sx.div_ceil(sx.div_ceil(widest));
    let (span, columns, [_, lead_y, lead_z]) = match transfer {
        Transfer::Restrict => {
            let span = even_span((MAX_COLUMNS - taps) / 2 + 1);
            (span, 2 * (span - 1) + taps, [0; 3])
        }
        Transfer::Prolong => {
            let span = even_span(2 * (MAX_COLUMNS - taps));
            (span, span / 2 + taps, segment.from.map(|first| (first - 1 + vertex).rem_euclid(2) as usize))
        }
    };
    let groups = (lead_y + sy).div_ceil(GROUP) * (lead_z + sz).div_ceil(GROUP);
    (span, sx.div_ceil(span) * groups.div_ceil(THREADS / columns))
}

/// See [`Backend::transfer`].
pub fn transfer(
    device: &'static Device,
    sampling: Sampling,
    source: Side<&[Array]>,
    target: Side<&mut [ArrayMut]>,
    signs: &[Signs],
    segments: &[Segment],
) -> Result {
    let (entry, count) = match (sampling, source, &target) {
        (Sampling::Copy, Side::Block(_, fields), Side::Packed(_)) => (c"pack", fields.len()),
        (Sampling::Copy, Side::Block(_, fields), Side::Block(..)) => (c"copy", fields.len()),
        (Sampling::Copy, Side::Packed(_), Side::Block(_, fields)) => (c"unpack", fields.len()),
        (Sampling::Between(Transfer::Restrict, _), Side::Block(_, fields), _) => {
            (c"restriction", fields.len())
        }
        (Sampling::Between(Transfer::Prolong, _), Side::Block(_, fields), _) => {
            (c"prolongation", fields.len())
        }
        _ => panic!("a packed source can only be copied to a block"),
    };
    let between =
        if let Sampling::Between(_, discretisation) = sampling { Some(discretisation) } else { None };
    let rows = if segments.len() <= FEW { FEW } else { SEGMENTS };
    let kernel = device.module(&name(between, rows), || program(between, rows))?.kernel(entry)?;
    let space = device.space();
    let address = |side: usize, n: usize, len: usize| match (side, source, &target) {
        (0, Side::Block(_, arrays) | Side::Packed(arrays), _) => arrays[n].address(space, len),
        (.., Side::Block(_, arrays) | Side::Packed(arrays)) => arrays[n].read().address(space, len),
    };
    let shapes = [source.shape(), target.shape()];
    let packed = shapes.iter().position(Option::is_none);

    for first in (0..count).step_by(FIELDS) {
        let (mut job, fields) = (Job::zeroed(), first..count.min(first + FIELDS));
        for (side, shape) in (0..2).filter_map(|side| Some((side, shapes[side]?))) {
            let Block(arrays, extents) = &mut job.sides[side];
            arrays
                .iter_mut()
                .zip(fields.clone())
                .for_each(|(array, n)| *array = address(side, n, shape.points()));
            *extents = shape.extents().map(|n| n as u32);
        }
        if between.is_some() {
            job.odd = [0, 1, 2].map(|axis| bits(signs[fields.clone()].iter().map(|signs| signs[axis] < 0.0)));
        }
        for (chunk, segments) in segments.chunks(SEGMENTS).enumerate() {
            let mut end = 0;
            job.segments[segments.len()..rows].fill(Row::zeroed());
            for (n, segment) in segments.iter().enumerate() {
                shapes[0].map_or(Ok(()), |shape| segment.check(shape, sampling))?;
                shapes[1].map_or(Ok(()), |shape| {
                    Segment::at(segment.to, segment.size).check(shape, Sampling::Copy)
                })?;
                let ((span, tiles), points) = (tiling(sampling, segment), segment.points());
                end += tiles;
                job.segments[n] = Row {
                    packed: packed.map_or(0, |side| {
                        address(side, chunk * SEGMENTS + n, count * points) + (8 * first * points) as Address
                    }),
                    from: segment.from.map(|n| n as i32),
                    to: segment.to.map(|n| n as u32),
                    size: segment.size.map(|n| n as u32),
                    span: span as u32,
                    end: end as u32,
                };
            }
            job.segment_count = segments.len() as u32;
            // SAFETY: the kernel takes the job up to its last row. Each segment lies within its arrays, and
            // each kernel starts by waiting.
            unsafe { kernel.overlapping().launch([end, fields.len(), 1], [THREADS, 1, 1], &job) }?;
        }
    }
    Ok(())
}
