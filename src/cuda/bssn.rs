//! The BSSN equations on a GPU.

use gridgraft_kernels::bssn::fields::{MAX_FIELDS, METRIC};
use gridgraft_kernels::bssn::{Diagnostic, Matter, Parameter, pointwise, print};
use gridgraft_kernels::scheme::Scheme;

use super::{Address, Device, Module, Program};
use crate::bssn::{Problem, Radiation, Update};
use crate::grid::{Faces, Fields};
use crate::runtime::Result;

/// The points that one thread block covers.
const BRICK: [usize; 3] = [16, 4, 2];
const THREADS: usize = BRICK[0] * BRICK[1] * BRICK[2];

/// The programs. Each is printed for just the combination in use.
#[derive(Clone, Copy, Debug)]
enum Variant {
    Enforce,
    Advance(Scheme, Matter),
    Diagnose(Scheme, Matter, Diagnostic),
}

impl Variant {
    fn name(self) -> String {
        let stencils = |scheme: Scheme| format!("w{}-{:?}", scheme.ghost_width, scheme.centring);
        match self {
            Self::Enforce => "bssn-enforce".into(),
            Self::Advance(scheme, matter) => {
                format!("bssn-advance-{matter:?}-{}-gauge{}", stencils(scheme), scheme.gauge)
            }
            Self::Diagnose(scheme, matter, what) => format!("bssn-{what:?}-{matter:?}-{}", stencils(scheme)),
        }
        .to_lowercase()
    }

    fn program(self) -> Program {
        let point = |scheme, matter| {
            print::cuda_prelude(scheme, matter) + include_str!("../../kernels/cuda/bssn/point.cuh")
        };
        let (printed, loops) = match self {
            Self::Enforce => (
                pointwise::functions().iter().map(|function| function.cuda()).collect(),
                include_str!("../../kernels/cuda/bssn/enforce.cu"),
            ),
            Self::Advance(scheme, matter) => (
                point(scheme, matter) + &print::cuda_rates(matter, scheme.gauge),
                include_str!("../../kernels/cuda/bssn/advance.cu"),
            ),
            Self::Diagnose(scheme, matter, what) => (
                point(Scheme { gauge: 0, ..scheme }, matter) + &print::cuda_diagnostic(what, matter),
                include_str!("../../kernels/cuda/bssn/diagnose.cu"),
            ),
        };
        Program {
            name: self.name(),
            source: format!("constexpr int THREADS = {THREADS};\n{printed}{loops}"),
            options: &[],
        }
    }

    fn load(self, device: &'static Device) -> Result<&'static Module> {
        device.module(&self.name(), || self.program())
    }
}

/// Every program of this family.
pub fn programs(scheme: Scheme) -> Vec<Program> {
    let of_model = |matter| {
        [Variant::Advance(scheme, matter), Variant::Diagnose(scheme, matter, Diagnostic::Constraints)]
    };
    let others = [
        Variant::Enforce,
        Variant::Diagnose(scheme, Matter::Given, Diagnostic::Curvature),
        Variant::Diagnose(scheme, Matter::Vacuum, Diagnostic::Weyl),
    ];
    Matter::ALL.into_iter().flat_map(of_model).chain(others).map(Variant::program).collect()
}

/// The layout of `Block` in `point.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Block {
    state: Address,
    sources: Address,
    stride: usize,
    origin: [f64; 3],
    spacing: [f64; 3],
    scale: [f64; 3],
    parameters: [f64; Parameter::COUNT],
    extent: [u32; 3],
    images: [u32; 3],
    tiles: [u32; 2],
}

impl Block {
    fn new(Problem { grid, physics }: &Problem, state: &Fields, sources: Option<&Fields>) -> Self {
        let extents = grid.shape.extents();
        Self {
            state: state.address(0),
            sources: sources.map_or(0, |sources| sources.address(0)),
            stride: state.stride(),
            origin: grid.origin,
            spacing: grid.spacing,
            scale: grid.spacing.map(f64::recip),
            parameters: physics.parameters(),
            extent: extents.map(|extent| extent as u32),
            images: [0, 1, 2].map(|axis| grid.images(axis, physics.scheme.centring) as u32),
            tiles: [0, 1].map(|axis| extents[axis].div_ceil(BRICK[axis]) as u32),
        }
    }

    /// The grid of thread blocks that covers the points.
    fn bricks(&self) -> [usize; 3] {
        [(0..3).map(|axis| (self.extent[axis] as usize).div_ceil(BRICK[axis])).product(), 1, 1]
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
    dissipation: f64,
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
    // SAFETY: the layout is the kernel's, and it touches twelve of the state's fields.
    unsafe {
        kernel.launch(
            [points.div_ceil(THREADS), 1, 1],
            [THREADS, 1, 1],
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
    let module = Variant::Advance(physics.scheme, physics.matter).load(device)?;
    let block = Block::new(problem, input, sources);
    if let Some(radiation) = update.radiation {
        radiate(module, block, physics.matter, radiation, output)?;
    }
    let stage = Stage {
        block,
        start: update.start.address(0),
        frozen_values: update.frozen_values.address(0),
        sum: sum.address(0),
        output: output.address(0),
        dissipation: physics.dissipation.max(0.0),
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
    // SAFETY: the layout is the kernel's, and every array has the block's shape and the model's fields.
    unsafe { module.kernel(c"advance")?.launch(block.bricks(), BRICK, &stage) }
}

/// Leaves the rates of the boundary's points in `rates`, where the stage picks them up.
fn radiate(
    module: &Module,
    block: Block,
    matter: Matter,
    radiation: &Radiation,
    rates: &mut Fields,
) -> Result {
    #[repr(C)]
    struct Radiate(Block, Address, [f64; MAX_FIELDS], [[f64; 3]; MAX_FIELDS], u32);

    let [nx, ny, nz] = rates.shape().extents();
    let largest_face = (nx * ny).max(nx * nz).max(ny * nz);
    let arguments =
        Radiate(block, rates.address(0), radiation.speed, radiation.parity, face_bits(radiation.faces));
    let blocks = [largest_face.div_ceil(THREADS), matter.fields(), 6];
    // SAFETY: as in `advance`.
    unsafe { module.kernel(c"radiate_faces")?.launch(blocks, [THREADS, 1, 1], &arguments) }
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
    let block = Block::new(problem, state, sources);
    // SAFETY: as in `advance`, and `results` has a field for each of the diagnostic's values.
    unsafe { module.kernel(c"diagnose")?.launch(block.bricks(), BRICK, &Diagnose(block, results.address(0))) }
}
