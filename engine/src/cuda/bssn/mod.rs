//! The BSSN equations on a GPU.

mod variant;

use gridgraft_kernels::bssn::fields::{MAX_FIELDS, METRIC};
use gridgraft_kernels::bssn::{Diagnostic, Parameter};

pub use self::variant::programs;
use self::variant::{FLAT_THREADS, Layout, Part, Variant};
use super::{Address, Device};
use crate::bssn::{Problem, Radiation, Update};
use crate::grid::{Faces, Fields};
use gridgraft_runtime::Result;

/// The layout of `Block` in `site.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Block {
    state: Address,
    sources: Address,
    stride: usize,
    origin: [f64; 3],
    spacing: [f64; 3],
    scale: [f64; 3],
    dissipation: f64,
    parameters: [f64; Parameter::COUNT],
    extent: [u32; 3],
    images: [u32; 3],
    bricks: [u32; 3],
}

impl Block {
    fn new(
        Problem { grid, physics }: &Problem,
        layout: Layout,
        state: &Fields,
        sources: Option<&Fields>,
    ) -> Self {
        let extents = grid.shape.extents();
        let [x, y, z] = [0, 1, 2].map(|axis| extents[axis].div_ceil(layout.brick[axis]) as u32);
        Self {
            state: state.address(0),
            sources: sources.map_or(0, |sources| sources.address(0)),
            stride: state.stride(),
            origin: grid.origin,
            spacing: grid.spacing,
            scale: grid.spacing.map(f64::recip),
            dissipation: physics.dissipation.max(0.0),
            parameters: physics.parameters(),
            extent: extents.map(|extent| extent as u32),
            images: [0, 1, 2].map(|axis| grid.images(axis, physics.scheme.centring) as u32),
            bricks: [x, x * y, x * y * z],
        }
    }
}

/// The layout of `Stage` in `advance.cu`.
#[repr(C)]
struct Stage {
    block: Block,
    start: Address,
    frozen_values: Address,
    sum: Address,
    output: Address,
    weight: f64,
    dt: f64,
    chi_floor: f64,
    first: u32,
    last: u32,
    frozen_faces: u32,
    radiative_faces: u32,
    radiative_fields: u32,
}

fn bits(flags: impl IntoIterator<Item = bool>) -> u32 {
    flags.into_iter().enumerate().map(|(bit, flag)| u32::from(flag) << bit).sum()
}

fn face_bits(faces: Faces) -> u32 {
    bits(faces.low.into_iter().chain(faces.high))
}

/// See [`crate::bssn::enforce`].
pub(crate) fn enforce(device: &'static Device, state: &mut Fields) -> Result {
    #[repr(C)]
    struct Enforce(Address, usize, usize);

    assert!(state.count() >= METRIC + 12);
    let points = state.shape().points();
    let kernel = Variant::Enforce.load(device)?.kernel(c"enforce_constraints")?;
    // SAFETY: the layout is the kernel's. It waits, and then touches twelve of the state's fields.
    unsafe {
        kernel.overlapping().launch(
            [points.div_ceil(FLAT_THREADS), 1, 1],
            [FLAT_THREADS, 1, 1],
            &Enforce(state.address(METRIC), state.stride(), points),
        )
    }
}

/// See [`crate::bssn::advance`], which checks that the arrays fit the problem.
pub(crate) fn advance(
    device: &'static Device,
    problem: &Problem,
    input: &Fields,
    sources: Option<&Fields>,
    update: &Update,
    sum: &mut Fields,
    output: &mut Fields,
) -> Result {
    let physics = &problem.physics;
    let layout = Layout::new(physics.scheme, device.architecture);
    let block = Block::new(problem, layout, input, sources);
    if let Some(radiation) = update.radiation {
        radiate(device, problem, block, radiation, output)?;
    }
    let stage = Stage {
        block,
        start: update.start.address(0),
        frozen_values: update.frozen_values.address(0),
        sum: sum.address(0),
        output: output.address(0),
        weight: update.stage.weight,
        dt: update.stage.fraction * update.dt,
        chi_floor: update.chi_floor,
        first: update.stage.first.into(),
        last: update.stage.last.into(),
        frozen_faces: face_bits(update.frozen),
        radiative_faces: update.radiation.map_or(0, |radiation| face_bits(radiation.faces)),
        radiative_fields: update
            .radiation
            .map_or(0, |radiation| bits(radiation.speed.map(|speed| speed != 0.0))),
    };
    // A thread block fills a multiprocessor, and stays on it from brick to brick.
    let blocks = device.multiprocessors.min(block.bricks[2] as usize);
    Part::of(physics.matter).try_for_each(|part| {
        let kernel =
            Variant::Advance(physics.scheme, physics.matter, part).load(device)?.kernel(c"advance")?;
        // SAFETY: the layout is the kernel's, and it waits. Every array has the block's shape and the model's fields.
        unsafe {
            kernel.with_shared(layout.shared_bytes())?.overlapping().launch(
                [blocks, 1, 1],
                [layout.threads(), 1, 1],
                &stage,
            )
        }
    })
}

/// Leaves the rates of the boundary's points in `rates`, where the stage picks them up.
fn radiate(
    device: &'static Device,
    Problem { physics, .. }: &Problem,
    block: Block,
    radiation: &Radiation,
    rates: &mut Fields,
) -> Result {
    #[repr(C)]
    struct Radiate(Block, Address, [f64; MAX_FIELDS], [[f64; 3]; MAX_FIELDS], u32);

    let [nx, ny, nz] = rates.shape().extents();
    let largest_face = (nx * ny).max(nx * nz).max(ny * nz);
    let arguments =
        Radiate(block, rates.address(0), radiation.speed, radiation.parity, face_bits(radiation.faces));
    let blocks = [largest_face.div_ceil(FLAT_THREADS), physics.matter.fields(), 6];
    let kernel = Variant::Radiate(physics.scheme).load(device)?.kernel(c"radiate_faces")?;
    // SAFETY: as in `advance`.
    unsafe { kernel.launch(blocks, [FLAT_THREADS, 1, 1], &arguments) }
}

/// See [`crate::bssn::diagnose`], which checks that the arrays fit the problem.
pub(crate) fn diagnose(
    device: &'static Device,
    problem: &Problem,
    what: Diagnostic,
    state: &Fields,
    sources: Option<&Fields>,
    results: &mut Fields,
) -> Result {
    #[repr(C)]
    struct Diagnose(Block, Address);

    let module = Variant::Diagnose(problem.physics.scheme, problem.physics.matter, what).load(device)?;
    let layout = Layout::new(problem.physics.scheme, device.architecture);
    let kernel = module.kernel(c"diagnose")?.with_shared(layout.shared_bytes())?;
    let block = Block::new(problem, layout, state, sources);
    // SAFETY: as in `advance`, and `results` has a field for each of the diagnostic's values.
    unsafe {
        kernel.overlapping().launch(
            [block.bricks[2] as usize, 1, 1],
            [layout.threads(), 1, 1],
            &Diagnose(block, results.address(0)),
        )
    }
}
