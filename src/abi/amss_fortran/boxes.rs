//! Turns the boxes by which the host names arrays and regions into indices.

use std::ffi::c_int;
use std::fmt;

use gridgraft_kernels::scheme::Centring;

use crate::abi::pointers::value;
use crate::grid::Shape;
use crate::runtime::Result;
use crate::{ensure, error};

/// How far, in spacings, round-off may leave a corner short of its index.
const SLACK: f64 = 0.4;

/// The two corners of a box: cell faces, or with vertex centring the outermost points.
#[derive(Clone, Copy, Debug)]
pub struct Corners {
    low: [f64; 3],
    high: [f64; 3],
}

impl Corners {
    /// # Safety
    /// Each pointer is null or points to three doubles.
    #[inline]
    pub unsafe fn read(prefix: &str, low: *const f64, high: *const f64) -> Result<Self> {
        // SAFETY: the caller's contract.
        unsafe {
            let low = value(format_args!("{prefix}lo"), low.cast())?;
            Ok(Self { low, high: value(format_args!("{prefix}hi"), high.cast())? })
        }
    }
}

impl fmt::Display for Corners {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} to {:?}", self.low, self.high)
    }
}

/// An array's box and extents.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// What the names of its arguments start with.
    prefix: &'static str,
    corners: Corners,
    pub shape: Shape,
}

impl Block {
    /// # Safety
    /// Each pointer is null or points to three values.
    #[inline]
    pub unsafe fn read(
        prefix: &'static str,
        low: *const f64,
        high: *const f64,
        ex: *const c_int,
    ) -> Result<Self> {
        // SAFETY: the caller's contract.
        let (corners, ex) =
            unsafe { (Corners::read(prefix, low, high)?, value(format_args!("{prefix}ex"), ex.cast())?) };
        Ok(Self { prefix, corners, shape: Shape::new(ex).map_err(|error| error!("{prefix}{error}"))? })
    }

    /// The number of spacings that the box spans along `axis`.
    #[inline]
    fn intervals(&self, axis: usize, centring: Centring) -> usize {
        self.shape.extents()[axis] - centring.image(1)
    }

    #[inline]
    fn length(&self, axis: usize) -> f64 {
        self.corners.high[axis] - self.corners.low[axis]
    }

    /// Refuses a region that reaches more than half a `unit` outside the box along `axis`.
    #[inline]
    fn check_holds(&self, region: Corners, axis: usize, unit: f64) -> Result {
        let (low, high) = (self.corners.low[axis] - 0.5 * unit, self.corners.high[axis] + 0.5 * unit);
        let Self { prefix, corners, .. } = self;
        ensure!(
            low <= region.low[axis] && region.high[axis] <= high,
            "lo to hi is {region}, but must lie in {prefix}lo to {prefix}hi, which is {corners}"
        );
        Ok(())
    }
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { prefix, corners, shape } = self;
        write!(formatter, "{prefix}lo to {prefix}hi is {corners} and {prefix}ex is {shape}")
    }
}

/// A source and a target whose grids fit each other.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub source: Block,
    pub target: Block,
    centring: Centring,
    /// The spacing of the finer grid.
    unit: [f64; 3],
    /// The target's spacing in that unit.
    step: usize,
}

/// The points of a target that lie in a region.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// The index of the first in the target.
    pub start: [usize; 3],
    /// How far it lies from the source's low corner, in spacings of the finer grid.
    pub offset: [isize; 3],
    pub count: [usize; 3],
}

impl Pair {
    /// `steps` holds the spacings of the source and the target, in units of the finer one.
    #[inline]
    pub fn new(source: Block, target: Block, steps: [usize; 2], centring: Centring) -> Result<Self> {
        let mut unit = [0.0; 3];
        for axis in 0..3 {
            let units = |block: &Block, step: usize| (block.intervals(axis, centring) * step) as f64;
            let (in_source, in_target) = (units(&source, steps[0]), units(&target, steps[1]));
            // A single vertex has no spacing of its own.
            unit[axis] = if in_source > 0.0 {
                source.length(axis) / in_source
            } else {
                target.length(axis) / in_target
            };
            ensure!(
                unit[axis].is_finite()
                    && (target.length(axis) - in_target * unit[axis]).abs() < SLACK * unit[axis],
                "{source}, and {target}, but their spacings must be positive and as {} to {}",
                steps[0],
                steps[1]
            );
        }
        Ok(Self { source, target, centring, unit, step: steps[1] })
    }

    /// Refuses a region that does not lie in both boxes.
    #[inline]
    pub fn select(&self, region: Corners) -> Result<Selection> {
        let mut selection = Selection::default();
        for axis in 0..3 {
            let (unit, origin) = (self.unit[axis], self.target.corners.low[axis]);
            self.source.check_holds(region, axis, unit)?;
            self.target.check_holds(region, axis, unit)?;
            let per_unit = unit.recip();
            let index = |x: f64| ((x - origin) * per_unit / self.step as f64 + SLACK) as usize;
            let start = index(region.low[axis]);
            let end =
                (index(region.high[axis]) + self.centring.image(1)).min(self.target.shape.extents()[axis]);
            ensure!(start <= end, "lo to hi is {region}, but lo must not lie above hi");
            let shift = (origin - self.source.corners.low[axis]) * per_unit;
            selection.start[axis] = start;
            selection.offset[axis] = (shift + SLACK.copysign(shift)) as isize + (start * self.step) as isize;
            selection.count[axis] = end - start;
        }
        Ok(selection)
    }
}
