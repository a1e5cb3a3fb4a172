//! The BSSN programs, and how they fit a GPU's shared memory.

use std::ops::Range;

use gridgraft_kernels::Function;
use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_kernels::bssn::print::cuda::{Kernel, constants, prelude};
use gridgraft_kernels::bssn::{Diagnostic, Matter, pointwise, stencil};
use gridgraft_kernels::scheme::Scheme;
use gridgraft_runtime::Result;

use crate::cuda::{Device, Module, OVERLAP, Program};

/// The size of a thread block in the kernels that use no tiles.
pub const FLAT_THREADS: usize = 128;

/// The doubles that a thread has use for in shared memory. What is left serves as L1 cache.
const FULL_STASH: usize = 62;

/// How a thread block divides its shared memory. See `tiles.cuh`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The points that it works on at a time, one for each thread.
    pub brick: [usize; 3],
    /// The number of tiles.
    ring: usize,
    /// The doubles in a tile.
    tile: usize,
    /// The doubles that each thread has to itself.
    stash: usize,
}

impl Layout {
    /// The fastest layout that fits a GPU of this architecture.
    pub fn new(scheme: Scheme, architecture: u32) -> Self {
        let kibibytes = match architecture {
            90..120 => 227,
            80 | 87 => 163,
            75 => 64,
            _ => 96,
        };
        let fitted = |(brick, ring, least_stash): ([usize; 3], usize, usize)| {
            let tile: usize =
                brick.map(|points| points + 2 * stencil::span(scheme.ghost_width)).iter().product();
            let room = (kibibytes * 1024 / size_of::<f64>()).checked_sub(ring * tile)?
                / brick.iter().product::<usize>();
            (room >= least_stash).then_some(Self { brick, ring, tile, stash: room.min(FULL_STASH) })
        };
        let choices = [
            ([16, 4, 4], 4, FULL_STASH),
            ([16, 4, 4], 3, 2 * GEOMETRY),
            ([16, 4, 4], 2, GEOMETRY),
            ([16, 4, 2], 2, GEOMETRY),
            ([8, 4, 2], 2, GEOMETRY),
        ];
        choices.into_iter().find_map(fitted).expect("the last choice fits 64 KiB at any order")
    }

    /// The size of a thread block.
    pub fn threads(self) -> usize {
        self.brick.iter().product()
    }

    /// The shared memory of a thread block.
    pub fn shared_bytes(self) -> usize {
        (self.ring * self.tile + self.stash * self.threads()) * size_of::<f64>()
    }

    /// A program around `kernel`, which ends in `rest`.
    fn tiled(self, scheme: Scheme, kernel: Kernel, rest: &str) -> String {
        let [x, y, z] = self.brick;
        let sizes = [
            ("BRICK_X", x),
            ("BRICK_Y", y),
            ("BRICK_Z", z),
            ("THREADS", self.threads()),
            ("RING", self.ring),
            ("STASH", self.stash),
        ];
        [
            &constants(&sizes),
            &with_site(scheme),
            &kernel.print(),
            include_str!("../kernels/bssn/tiles.cuh"),
            include_str!("../kernels/bssn/point.cuh"),
            rest,
        ]
        .concat()
    }
}

fn with_site(scheme: Scheme) -> String {
    prelude(scheme) + include_str!("../kernels/bssn/site.cuh")
}

/// The fields that one launch advances. All of them at once would not fit the registers.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Geometry,
    Matter,
}

impl Part {
    /// The parts that a model has.
    pub fn of(matter: Matter) -> impl Iterator<Item = Self> {
        [Self::Geometry, Self::Matter].into_iter().filter(move |part| !part.fields(matter).is_empty())
    }

    fn fields(self, matter: Matter) -> Range<usize> {
        match self {
            Self::Geometry => 0..GEOMETRY,
            Self::Matter => GEOMETRY..matter.fields(),
        }
    }
}

/// A program. Each is printed for just the combination in use.
#[derive(Clone, Copy, Debug)]
pub enum Variant {
    Enforce,
    Radiate(Scheme),
    Advance(Scheme, Matter, Part),
    Diagnose(Scheme, Matter, Diagnostic),
}

impl Variant {
    fn name(self) -> String {
        let stencils = |scheme: Scheme| format!("w{}-{:?}", scheme.ghost_width, scheme.centring);
        let name = match self {
            Self::Enforce => "enforce".into(),
            Self::Radiate(scheme) => format!("radiate-{}", stencils(scheme)),
            Self::Advance(scheme, matter, part) => {
                format!("advance-{matter:?}-{part:?}-{}-gauge{}", stencils(scheme), scheme.gauge)
            }
            Self::Diagnose(scheme, matter, what) => format!("{what:?}-{matter:?}-{}", stencils(scheme)),
        };
        format!("bssn-{name}").to_lowercase()
    }

    fn program(self, architecture: u32) -> Program {
        let flat = |printed: String, loops: &str| constants(&[("THREADS", FLAT_THREADS)]) + &printed + loops;
        let source = match self {
            Self::Enforce => flat(
                pointwise::functions().iter().map(Function::cuda).collect(),
                include_str!("../kernels/bssn/enforce.cu"),
            ),
            Self::Radiate(scheme) => flat(with_site(scheme), include_str!("../kernels/bssn/radiate.cu")),
            Self::Advance(scheme, matter, part) => {
                let fields = part.fields(matter);
                let rest =
                    constants(&[("FIRST_FIELD", fields.start)]) + include_str!("../kernels/bssn/advance.cu");
                Layout::new(scheme, architecture).tiled(
                    scheme,
                    Kernel::rates(matter, scheme.gauge, fields),
                    &rest,
                )
            }
            Self::Diagnose(scheme, matter, what) => {
                let rest = include_str!("../kernels/bssn/diagnose.cu");
                Layout::new(scheme, architecture).tiled(scheme, Kernel::diagnostic(what, matter), rest)
            }
        };
        Program { name: self.name(), source: [OVERLAP, &source].concat(), options: &[] }
    }

    pub fn load(self, device: &'static Device) -> Result<&'static Module> {
        device.module(&self.name(), || self.program(device.architecture))
    }
}

/// Every program of this family.
pub fn programs(scheme: Scheme, architecture: u32) -> Vec<Program> {
    let of_model = |matter| {
        let advance = Part::of(matter).map(move |part| Variant::Advance(scheme, matter, part));
        advance.chain([Variant::Diagnose(scheme, matter, Diagnostic::Constraints)])
    };
    let others = [
        Variant::Enforce,
        Variant::Radiate(scheme),
        Variant::Diagnose(scheme, Matter::Vacuum, Diagnostic::Curvature),
        Variant::Diagnose(scheme, Matter::Vacuum, Diagnostic::Weyl),
    ];
    Matter::ALL
        .into_iter()
        .flat_map(of_model)
        .chain(others)
        .map(|variant| variant.program(architecture))
        .collect()
}
