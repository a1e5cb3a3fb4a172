//! The bricks that a sweep cuts a block into, and how they fit a GPU's shared memory.

use std::iter;

use gridgraft_kernels::scheme::Discretisation;
use gridgraft_kernels::stencil;
use gridgraft_kernels::system::System;
use gridgraft_kernels::system::print::cuda::constants;

use crate::cuda::model::shared_bytes;
use crate::grid::Shape;

/// The most results of one launch. More would not fit the registers.
pub const MOST_RESULTS: usize = 24;

/// The doubles that a thread has use for in shared memory. What is left serves as L1 cache.
const FULL_PRIVATE: usize = 62;

/// The doubles that shared memory serves at once.
const BANKS: usize = 16;

/// A brick that divides AMSS-NCKU's moving boxes, of 60×60×30. It takes as long as the usual one.
const WIDE: [usize; 3] = [20, 4, 3];

/// How a thread block divides its shared memory. See `tiles.cuh`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The points that it works on at a time, one for each thread.
    brick: [usize; 3],
    /// The number of tiles.
    ring: usize,
    /// The distance from one row of a tile to the next.
    row: usize,
    /// The doubles in all the tiles.
    tiles: usize,
    /// The doubles that each thread has to itself.
    private: usize,
}

impl Layout {
    /// The fastest layout that fits a GPU of this architecture.
    pub fn new(discretisation: Discretisation, architecture: u32) -> Self {
        let choices = [
            ([16, 4, 4], 4, FULL_PRIVATE),
            ([16, 4, 4], 3, 2 * MOST_RESULTS),
            ([16, 4, 4], 2, MOST_RESULTS),
            ([16, 4, 2], 2, MOST_RESULTS),
            ([8, 4, 2], 2, MOST_RESULTS),
        ];
        let fitted = |choice| Self::fitted(choice, discretisation, architecture);
        choices.into_iter().find_map(fitted).expect("the last choice fits 64 KiB at any order")
    }

    /// That one, and the wide one where it fits. Each takes seconds to compile, so systems with matter go without.
    pub fn for_stage(
        system: &System,
        discretisation: Discretisation,
        architecture: u32,
    ) -> impl Iterator<Item = Self> + Clone + use<> {
        let is_small = system.sources == 0 && system.fields.len() <= MOST_RESULTS + 1;
        let wide = Self::fitted((WIDE, 4, FULL_PRIVATE), discretisation, architecture).filter(|_| is_small);
        iter::once(Self::new(discretisation, architecture)).chain(wide)
    }

    /// The layout with this brick and ring, if it leaves each thread at least so many doubles.
    fn fitted(
        (brick, ring, least): ([usize; 3], usize, usize),
        discretisation: Discretisation,
        architecture: u32,
    ) -> Option<Self> {
        let [width, rows, planes] =
            brick.map(|points| points + 2 * stencil::span(discretisation.ghost_width));
        // A warp's reads run on from one wide row to the next. They stay in different banks if the gap between the
        // two is a multiple of `BANKS`. A second tile fills most of that gap.
        let (abreast, row) = if brick == WIDE {
            (2, brick[0] + (2 * width - brick[0]).next_multiple_of(BANKS))
        } else {
            (1, width)
        };
        let tiles = ring / abreast * row * rows * planes;
        let room = (shared_bytes(architecture) / size_of::<f64>()).checked_sub(tiles)?
            / brick.iter().product::<usize>();
        (room >= least).then_some(Self { brick, ring, row, tiles, private: room.min(FULL_PRIVATE) })
    }

    pub fn is_wide(self) -> bool {
        self.brick == WIDE
    }

    /// The size of a thread block.
    pub fn threads(self) -> usize {
        self.brick.iter().product()
    }

    /// The shared memory of a thread block.
    pub fn shared_bytes(self) -> usize {
        (self.tiles + self.private * self.threads()) * size_of::<f64>()
    }

    /// The number of bricks along each axis of a block.
    pub fn bricks(self, shape: Shape) -> [usize; 3] {
        [0, 1, 2].map(|axis| shape.extents()[axis].div_ceil(self.brick[axis]))
    }

    /// The number of bricks in a block.
    pub fn brick_count(self, shape: Shape) -> usize {
        self.bricks(shape).iter().product()
    }

    /// What the kernels know of it.
    pub fn constants(self) -> String {
        constants(&[
            ("BRICK_X", self.brick[0]),
            ("BRICK_Y", self.brick[1]),
            ("BRICK_Z", self.brick[2]),
            ("THREADS", self.threads()),
            ("RING", self.ring),
            ("ROW", self.row),
            ("PRIVATE", self.private),
        ])
    }
}
