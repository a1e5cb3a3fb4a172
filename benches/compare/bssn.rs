//! AMSS-NCKU's kernels, on a block with a mirror at z = 0.
//!
//! A substep's figure is the mean of the four stages, of which the first asks for the constraints.

use std::ffi::{c_int, c_void};
use std::{array, ptr};

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{GEOMETRY, PARITY, SPEED};

use crate::Result;
use crate::arguments::{self, Arguments};
use crate::host::{Host, Size, Work, Workload, call, host_array};

const SIZES: &[Size] = &[[32, 32, 32], [60, 60, 30], [128, 128, 128]];
const SPACING: f64 = 0.125;
const TAG: *const c_void = ptr::without_provenance(0x1000);

pub fn workloads() -> Vec<Workload> {
    let workload = |name: &str, prepare| Workload {
        name: format!("bssn/{name}"),
        cpu_sizes: SIZES,
        gpu_sizes: SIZES,
        prepare,
    };
    let step = |name, matter, level, download| {
        workload(name, Box::new(move |host, size| substep(host, size, matter, level, download)))
    };
    vec![
        step("substep", Matter::Vacuum, 1, false),
        step("substep-constraints", Matter::Vacuum, 1, true),
        step("substep-outer", Matter::Vacuum, 0, false),
        step("substep-matter", Matter::Given, 1, false),
        step("substep-scalar", Matter::Scalar, 1, false),
        step("substep-em", Matter::Maxwell, 1, false),
        workload("rhs", Box::new(right_hand_side)),
        workload("prolong", Box::new(|host, size| transfer(host, size, true))),
        workload("restrict", Box::new(|host, size| transfer(host, size, false))),
        workload("halo", Box::new(halo)),
    ]
}

/// The host's side of a block.
#[derive(Clone, Copy)]
struct Block {
    cells: arguments::Block,
    ex: [c_int; 3],
    points: usize,
    axes: [*mut f64; 3],
    bounds: [[f64; 3]; 2],
}

impl Block {
    fn new(size: Size) -> Self {
        let cells = arguments::Block { size, low: [-1.0, -1.0, 0.0], spacing: SPACING };
        Self {
            cells,
            ex: cells.extents(),
            points: cells.points(),
            axes: array::from_fn(|axis| host_array(cells.axis(axis))),
            bounds: cells.corners(),
        }
    }

    fn key(&self, count: usize) -> *mut *mut f64 {
        host_array(self.cells.ripples(count).map(host_array).collect())
    }

    /// The least traffic of moving this many doubles for each point.
    fn bytes(&self, doubles: usize) -> usize {
        doubles * self.points * size_of::<f64>()
    }
}

/// The coupling of the scalar field. Every library that is timed asks its host for it.
#[unsafe(no_mangle)]
extern "C" fn set_escalar_parameter_(a2: &mut f64, _: &mut f64, _: &mut f64, _: &mut f64, _: &mut f64) {
    *a2 = 2.5;
}

#[rustfmt::skip]
fn substep(host: &Host, size: Size, matter: Matter, level: c_int, download: bool) -> Result<Work> {
    let step = host.symbol(match matter {
        Matter::Vacuum | Matter::Given => "bssn_cuda_rk4_substep",
        Matter::Scalar => "bssn_escalar_cuda_rk4_substep",
        Matter::Maxwell => "bssn_em_cuda_rk4_substep",
    })?;
    let constraints = host.symbol("bssn_cuda_download_constraint_outputs")?;
    let block = Block::new(size);
    let Block { ex, axes: [x, y, z], bounds, .. } = block;
    let [now, a, b] = [(); 3].map(|()| block.key(matter.fields()));
    let (sources, residuals) = (block.key(matter.sources()), block.key(if download { 7 } else { 0 }));
    let (radiative, vacuum) = (c_int::from(level == 0), c_int::from(matter == Matter::Vacuum));
    let repeat = move || {
        for (stage, (from, to)) in (0..).zip([(now, a), (a, b), (b, a), (a, b)]) {
            // The three symbols differ only in the sources and in the flag for a vacuum.
            macro_rules! substep {
                ($($sources:ident)?; $($vacuum:ident)?) => {
                    call!(step(TAG, &ex, x, y, z, from, to, $($sources,)? &SPEED, &PARITY, &bounds, &0.01, &0.0,
                        &stage, &radiative, &1, &level, &0.15, &c_int::min(stage, 1), $(&$vacuum,)? &1, &1, &-0.99999) == 0)
                };
            }
            // SAFETY: these are the signatures, and the arrays have the sizes that the arguments imply.
            unsafe {
                match matter {
                    Matter::Vacuum | Matter::Given => substep!(sources; vacuum),
                    Matter::Scalar => substep!(;),
                    Matter::Maxwell => substep!(sources;),
                }
                if download && stage == 0 {
                    call!(constraints(&ex, residuals) == 0);
                }
            }
        }
    };
    // A step reads or writes a whole state 17 times, and each stage rewrites the metric and A.
    let bytes = block.bytes(17 * matter.fields() + 4 * (12 + matter.sources()));
    Ok(Work { points: 4 * block.points, bytes, repeat: Box::new(repeat) })
}

fn right_hand_side(host: &Host, size: Size) -> Result<Work> {
    let (rhs, block) = (host.symbol("compute_rhs_bssn_")?, Block::new(size));
    let mut arguments = Arguments::default();
    arguments.extents(block.cells).each(&[0.0]).axes(block.cells).fields(block.cells, 89).switches(0, 1);
    let call = arguments.bind(rhs);
    // SAFETY: as in `substep`.
    let repeat = move || unsafe { call.make_checked() };
    Ok(Work { points: block.points, bytes: block.bytes(82), repeat: Box::new(repeat) })
}

/// The largest region that fits. A point is one that is written.
#[rustfmt::skip]
fn transfer(host: &Host, size: Size, prolong: bool) -> Result<Work> {
    let verb = if prolong { "prolong" } else { "restrict" };
    let transfer = host.symbol(&format!("bssn_cuda_{verb}_state_batch_to_device_buffer_for_host_views"))?;
    let block = Block::new(size);
    let (ex, key, count) = (block.ex, block.key(GEOMETRY), GEOMETRY as c_int);
    let [sx, sy, sz] = if prolong { ex } else { ex.map(|extent| (extent - 4) / 2) };
    let points = (sx * sy * sz) as usize;
    let buffer = host.array(vec![0.0_f64; GEOMETRY * points])?;
    // SAFETY: as in `substep`.
    let repeat = move || unsafe {
        if prolong {
            call!(transfer(TAG, key, count, buffer, &ex, sx, sy, sz, 4, 4, 4, 0, 0, 0, &PARITY) == 0);
        } else {
            call!(transfer(TAG, key, count, buffer, &ex, sx, sy, sz, 2, 2, 2, &PARITY) == 0);
        }
    };
    let read = if prolong { points / 8 } else { block.points };
    Ok(Work { points, bytes: GEOMETRY * (points + read) * size_of::<f64>(), repeat: Box::new(repeat) })
}

/// Packs and unpacks six faces, three points deep. A point is one that is moved.
fn halo(host: &Host, size: Size) -> Result<Work> {
    let pack = host.symbol("bssn_cuda_pack_state_segments_to_device_buffer_for_host_views")?;
    let unpack = host.symbol("bssn_cuda_unpack_state_segments_from_device_buffer_for_host_views")?;
    let block = Block::new(size);
    let (ex, key, count) = (block.ex, block.key(GEOMETRY), GEOMETRY as c_int);
    let mut offset = 0;
    let table: [[c_int; 8]; 6] = array::from_fn(|face| {
        let (axis, mut low, mut size) = (face / 2, [0; 3], ex);
        (low[axis], size[axis]) = (if face % 2 == 0 { 3 } else { ex[axis] - 6 }, 3);
        let points = size.iter().product();
        offset += count * points;
        [low[0], low[1], low[2], size[0], size[1], size[2], points, offset - count * points]
    });
    let doubles = offset as usize;
    let buffer = host.array(vec![0.0_f64; doubles])?;
    let repeat = move || {
        for exchange in [pack, unpack] {
            // SAFETY: as in `substep`.
            unsafe { call!(exchange(TAG, key, count, buffer, &ex, 6, &table) == 0) };
        }
    };
    Ok(Work {
        points: 2 * doubles / GEOMETRY,
        bytes: 4 * doubles * size_of::<f64>(),
        repeat: Box::new(repeat),
    })
}
