//! A system's programs, and how they fit a GPU's shared memory and registers.

use std::ops::Range;

use gridgraft_kernels::scheme::Discretisation;
use gridgraft_kernels::stencil;
use gridgraft_kernels::system::print::cuda::{Kernel, constants, stencils};
use gridgraft_kernels::system::{Output, System};
use gridgraft_runtime::Result;

use crate::cuda::model::shared_bytes;
use crate::cuda::parameter::MOST_BYTES;
use crate::cuda::{Device, Module, OVERLAP, Program, pointwise, site};
use crate::grid::Shape;

/// The most results of one launch. More would not fit the registers.
const MOST_RESULTS: usize = 24;

/// The doubles that a thread has use for in shared memory. What is left serves as L1 cache.
const FULL_PRIVATE: usize = 62;

/// How a thread block divides its shared memory. See `tiles.cuh`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The points that it works on at a time, one for each thread.
    brick: [usize; 3],
    /// The number of tiles.
    ring: usize,
    /// The doubles in a tile.
    tile: usize,
    /// The doubles that each thread has to itself.
    private: usize,
}

impl Layout {
    /// The fastest layout that fits a GPU of this architecture.
    pub fn new(discretisation: Discretisation, architecture: u32) -> Self {
        let fitted = |(brick, ring, least): ([usize; 3], usize, usize)| {
            let tile: usize =
                brick.map(|points| points + 2 * stencil::span(discretisation.ghost_width)).iter().product();
            let room = (shared_bytes(architecture) / size_of::<f64>()).checked_sub(ring * tile)?
                / brick.iter().product::<usize>();
            (room >= least).then_some(Self { brick, ring, tile, private: room.min(FULL_PRIVATE) })
        };
        let choices = [
            ([16, 4, 4], 4, FULL_PRIVATE),
            ([16, 4, 4], 3, 2 * MOST_RESULTS),
            ([16, 4, 4], 2, MOST_RESULTS),
            ([16, 4, 2], 2, MOST_RESULTS),
            ([8, 4, 2], 2, MOST_RESULTS),
        ];
        choices.into_iter().find_map(fitted).expect("the last choice fits 64 KiB at any order")
    }

    /// The size of a thread block.
    pub fn threads(self) -> usize {
        self.brick.iter().product()
    }

    /// The shared memory of a thread block.
    pub fn shared_bytes(self) -> usize {
        (self.ring * self.tile + self.private * self.threads()) * size_of::<f64>()
    }

    /// The number of bricks along each axis of a block.
    pub fn bricks(self, shape: Shape) -> [usize; 3] {
        [0, 1, 2].map(|axis| shape.extents()[axis].div_ceil(self.brick[axis]))
    }

    /// The number of bricks in a block.
    pub fn brick_count(self, shape: Shape) -> usize {
        self.bricks(shape).iter().product()
    }
}

/// What a program does with a system.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Stage,
    Evaluate(&'a Output),
}

/// A program. Each is printed for just the combination in use.
pub struct Variant<'a> {
    system: &'a System,
    discretisation: Discretisation,
    purpose: Purpose<'a>,
    /// The fields of a stage, or the slots of an output, that it gives.
    pub results: Range<usize>,
}

impl<'a> Variant<'a> {
    /// The programs that together give every result.
    pub fn all(
        system: &'a System,
        discretisation: Discretisation,
        purpose: Purpose<'a>,
    ) -> impl Iterator<Item = Self> {
        let count =
            if let Purpose::Evaluate(output) = purpose { output.slots.len() } else { system.fields.len() };
        // One more costs a few spills, where a launch of its own would work out the geometry again.
        let most = if count == MOST_RESULTS + 1 { count } else { MOST_RESULTS };
        let part =
            move |first| Self { system, discretisation, purpose, results: first..count.min(first + most) };
        (0..count).step_by(most).map(part)
    }

    /// How many blocks fit the kernel's parameter.
    pub fn batch(&self) -> usize {
        let System { fields, sources, parameters, .. } = self.system;
        let results = self.results.len() * if matches!(self.purpose, Purpose::Stage) { 3 } else { 1 };
        let block = size_of::<site::Chart>() + 32 + 8 * (fields.len() + sources + results);
        (MOST_BYTES.saturating_sub(56 + 8 * parameters + 12 * fields.len()) / block).max(1)
    }

    fn name(&self) -> String {
        let (name, verb) = match self.purpose {
            Purpose::Stage => (&self.system.name, "stage"),
            Purpose::Evaluate(output) => (&output.name, "evaluate"),
        };
        let Discretisation { ghost_width, centring } = self.discretisation;
        format!("{verb}-{name}-from{}-w{ghost_width}-{}", self.results.start, centring.name())
    }

    fn program(&self, architecture: u32) -> Program {
        let (output, rest) = match self.purpose {
            Purpose::Stage => (&self.system.rates(), include_str!("../kernels/sweep/stage.cu")),
            Purpose::Evaluate(output) => (output, include_str!("../kernels/sweep/evaluate.cu")),
        };
        let layout = Layout::new(self.discretisation, architecture);
        let sizes = constants(&[
            ("BRICK_X", layout.brick[0]),
            ("BRICK_Y", layout.brick[1]),
            ("BRICK_Z", layout.brick[2]),
            ("THREADS", layout.threads()),
            ("RING", layout.ring),
            ("PRIVATE", layout.private),
            ("BATCH", self.batch()),
            ("FIRST_FIELD", self.results.start),
            ("MOST_RESULTS", MOST_RESULTS),
        ]);
        let source = [
            OVERLAP,
            &sizes,
            &pointwise::printed(),
            &stencils(self.discretisation),
            site::SOURCE,
            &Kernel::new(self.system, &output.steps, &output.slots[self.results.clone()]).print(),
            include_str!("../kernels/sweep/tiles.cuh"),
            include_str!("../kernels/sweep/point.cuh"),
            rest,
        ];
        Program { name: self.name(), source: source.concat(), options: &[] }
    }

    pub fn load(&self, device: &'static Device) -> Result<&'static Module> {
        device.module(&self.name(), || self.program(device.architecture))
    }
}

/// The programs that take a stage of `system`.
pub fn stage_programs(system: &System, discretisation: Discretisation, architecture: u32) -> Vec<Program> {
    Variant::all(system, discretisation, Purpose::Stage)
        .map(|variant| variant.program(architecture))
        .collect()
}

/// The programs that compute `output`.
pub fn output_programs(
    system: &System,
    output: &Output,
    discretisation: Discretisation,
    architecture: u32,
) -> Vec<Program> {
    Variant::all(system, discretisation, Purpose::Evaluate(output))
        .map(|variant| variant.program(architecture))
        .collect()
}
