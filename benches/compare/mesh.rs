//! Whole steps on the library's arrays, with the calls that a grafted AMSS-NCKU makes. A point is one stage of one cell.

use std::ffi::{c_int, c_void};
use std::{array, ptr, slice};

use gridgraft_kernels::bssn::fields::{CHI, GAMMA, GEOMETRY, LAPSE, METRIC, PARITY, SPEED};

use crate::Result;
use crate::arguments::{Arguments, Block};
use crate::host::{Host, Size, Work, Workload, call};

const SIZES: &[Size] = &[[32, 32, 16], [60, 60, 30]];
/// The depth of the fine box's buffer zone.
const BUFFER: usize = 6;
/// The sets of a level's arrays. The matter, the curvature and the constraints follow them.
const NOW: usize = 0;
const SUM: usize = 3;
const REST: usize = 4 * GEOMETRY;
const ARRAYS: usize = REST + 41;

pub fn workloads() -> [Workload; 3] {
    let workload =
        |name: &str, prepare| Workload { name: name.into(), cpu_sizes: SIZES, gpu_sizes: SIZES, prepare };
    [
        workload("mesh/level", Box::new(|host, size| two_boxes(host, size, 3))),
        workload("mesh/level-order6", Box::new(|host, size| two_boxes(host, size, 4))),
        workload("mesh/step", Box::new(two_levels)),
    ]
}

/// A refined level of two boxes, as around two black holes.
fn two_boxes(host: &Host, size: Size, ghost_width: c_int) -> Result<Work> {
    let symbols = Symbols::of(host, ghost_width)?;
    let mut boxes = [(); 2].map(|()| Level::new(symbols, Block::centred(size, 1), 1).with_ripples());
    Ok(Work {
        points: 2 * 4 * size.iter().product::<usize>(),
        bytes: 0,
        repeat: Box::new(move || step(&mut boxes)),
    })
}

/// The fine box takes two steps to the coarse one's, and then moves.
fn two_levels(host: &Host, size: Size) -> Result<Work> {
    let symbols = Symbols::of(host, 3)?;
    let [coarse, mut fine] = [0, 1].map(|level| Level::new(symbols, Block::centred(size, level), level));
    let mut coarse = coarse.with_ripples();
    fine.take(&coarse, &[[[0; 3], size]]);
    let inside = [[BUFFER, BUFFER, 0], size.map(|cells| cells - BUFFER)];
    let buffer = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)].map(|(axis, side)| {
        let mut slab = [[0; 3], size];
        slab[1 - side][axis] = inside[side][axis];
        slab
    });
    let mut shift = 2.0 * coarse.block.spacing;
    let repeat = move || {
        step(slice::from_mut(&mut coarse));
        for _ in 0..2 {
            step(slice::from_mut(&mut fine));
            fine.take(&coarse, &buffer);
        }
        coarse.take(&fine, &[inside]);
        let Block { low: [x, y, z], .. } = fine.block;
        let moved = Level::new(symbols, Block { low: [x + shift, y, z], ..fine.block }, 1);
        moved.take(&coarse, &[[[0; 3], size]]);
        moved.take(&fine, &[inside]);
        (fine, shift) = (moved, -shift);
    };
    Ok(Work { points: 3 * 4 * size.iter().product::<usize>(), bytes: 0, repeat: Box::new(repeat) })
}

fn step(boxes: &mut [Level]) {
    for (stage, (from, to)) in (0..).zip([(NOW, 1), (1, 2), (2, 1), (1, 2)]) {
        boxes.iter().for_each(|level| level.stage(stage, level.set(from), level.set(to)));
        boxes[0].take(&boxes[0], &[]);
    }
    for level in boxes {
        let (now, later) = level.arrays.split_at_mut(2 * GEOMETRY);
        now[..GEOMETRY].swap_with_slice(&mut later[..GEOMETRY]);
    }
}

#[derive(Clone, Copy)]
struct Symbols {
    alloc: *const c_void,
    free: *const c_void,
    transfer: *const c_void,
    enforce: *const c_void,
    rates: *const c_void,
    radiate: *const c_void,
    freeze: *const c_void,
    update: *const c_void,
    floor: *const c_void,
}

impl Symbols {
    /// Also sets the order.
    fn of(host: &Host, ghost_width: c_int) -> Result<Self> {
        let configure = host.symbol("gridgraft_amss_configure")?;
        // SAFETY: this is the signature.
        unsafe { call!(configure(ghost_width, 0, 0) == 0) };
        Ok(Self {
            alloc: host.symbol("gridgraft_array_alloc")?,
            free: host.symbol("gridgraft_array_free")?,
            transfer: host.symbol("gridgraft_amss_transfer")?,
            enforce: host.symbol("enforce_ga_")?,
            rates: host.symbol("compute_rhs_bssn_")?,
            radiate: host.symbol("sommerfeld_routbam_")?,
            freeze: host.symbol("sommerfeld_rout_")?,
            update: host.symbol("rungekutta4_rout_")?,
            floor: host.symbol("lowerboundset_")?,
        })
    }
}

/// `gridgraft_amss_block`, `gridgraft_amss_segment` and `gridgraft_amss_field`.
#[repr(C)]
struct Side(*const [c_int; 3], *const [[f64; 3]; 2], [usize; 3], *const *mut f64, c_int, [f64; 6]);
#[repr(C)]
struct Segment(Side, Side, *const [f64; 3], *const [f64; 3], *const [c_int; 3], usize);
#[repr(C)]
struct Field(c_int, [f64; 3]);

struct Level {
    symbols: Symbols,
    block: Block,
    level: c_int,
    extents: [c_int; 3],
    corners: [[f64; 3]; 2],
    axes: [Vec<f64>; 3],
    arrays: [*mut f64; ARRAYS],
}

impl Level {
    fn new(symbols: Symbols, block: Block, level: c_int) -> Self {
        let (alloc, bytes) = (symbols.alloc, block.points() * size_of::<f64>());
        Self {
            symbols,
            block,
            level,
            extents: block.extents(),
            corners: block.corners(),
            axes: array::from_fn(|axis| block.axis(axis)),
            // SAFETY: this is the signature.
            arrays: array::from_fn(|_| unsafe { call!(@returning *mut f64, alloc(bytes)) }),
        }
    }

    fn set(&self, number: usize) -> &[*mut f64] {
        &self.arrays[number * GEOMETRY..][..GEOMETRY]
    }

    fn with_ripples(self) -> Self {
        for (values, &array) in self.block.ripples(GEOMETRY).zip(&self.arrays) {
            // SAFETY: both have the block's size.
            unsafe { ptr::copy_nonoverlapping(values.as_ptr(), array, values.len()) };
        }
        self
    }

    #[rustfmt::skip]
    fn stage(&self, stage: c_int, from: &[*mut f64], to: &[*mut f64]) {
        let Symbols { enforce, rates, radiate, freeze, update, floor, .. } = self.symbols;
        let (ex, [x, y, z], [low, high]) = (&self.extents, self.axes.each_ref().map(Vec::as_ptr), &self.corners);
        let (now, sum, dt) = (self.set(NOW), self.set(SUM), self.block.spacing / 4.0);
        let (slopes, co) = if stage == 0 { (sum, 0) } else { (to, 1) };
        let (time, dissipation, switches) = (0.0, 0.15, [1, self.level, co]);
        let [symmetry, level, co] = &switches;
        // SAFETY: these are the signatures, and the arrays have the block's size.
        unsafe {
            Arguments::default().address(ex).arrays(&from[METRIC..GAMMA]).bind(enforce).make();
            Arguments::default().address(ex).address(&time).address(x).address(y).address(z).arrays(from).arrays(slopes)
                .arrays(&self.arrays[REST..]).address(symmetry).address(level).address(&dissipation).address(co)
                .bind(rates).make_checked();
            for n in 0..GEOMETRY {
                if self.level == 0 {
                    call!(radiate(ex, x, y, z, &low[0], &low[1], &low[2], &high[0], &high[1], &high[2], slopes[n], from[n],
                        &SPEED[n], &PARITY[n], symmetry));
                }
                call!(update(ex, &dt, now[n], to[n], sum[n], &stage));
                if self.level > 0 {
                    call!(freeze(ex, x, y, z, &low[0], &low[1], &low[2], &high[0], &high[1], &high[2], &dt, now[CHI],
                        now[LAPSE], now[n], to[n], &PARITY[n], symmetry, &1));
                }
            }
            call!(floor(ex, to[CHI], &-0.99999));
        }
    }

    fn side(&self) -> Side {
        Side(&self.extents, &self.corners, [0; 3], self.arrays.as_ptr(), self.level, [0.0; 6])
    }

    /// Fills some boxes from `source`. They are given in the cells of the finer of the two, or else in the source's.
    fn take(&self, source: &Self, boxes: &[[Size; 2]]) {
        let cells = if self.level > source.level { self.block } else { source.block };
        let places = Vec::from_iter(boxes.iter().map(|corners| {
            let [low, high] = corners.map(|cell| cells.at(cell));
            (low, high, array::from_fn(|axis| ((high[axis] - low[axis]) / self.block.spacing) as c_int))
        }));
        let segments = Vec::from_iter(
            places.iter().map(|(low, high, shape)| Segment(source.side(), self.side(), low, high, shape, 0)),
        );
        let fields: [_; GEOMETRY] = array::from_fn(|n| Field(n as c_int, PARITY[n]));
        let (transfer, count) = (self.symbols.transfer, segments.len() as c_int);
        // SAFETY: the structs are those of the header, and all that they point to outlives the call.
        unsafe { call!(transfer(segments.as_ptr(), count, &fields, &fields, GEOMETRY as c_int) == 0) };
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        let free = self.symbols.free;
        // SAFETY: each came from `gridgraft_array_alloc`.
        self.arrays.iter().for_each(|&array| unsafe { call!(free(array)) });
    }
}
