//! AMSS-NCKU's Fortran routines on plain arrays, at fourth order with cell centring and a mirror at z = 0.
//!
//! The baseline is a shared library of the host's own objects. A point is one of the block's, or one that a
//! transfer writes, or a whole call that gives one value.

use std::array;

use crate::Result;
use crate::arguments::{Arguments, Block};
use crate::host::{Host, Size, Work, Workload};

const SIZES: &[Size] = &[[32, 32, 16], [60, 60, 30]];
/// The depth of a transfer's slab, and its distance from the block's faces.
const SLAB: usize = 6;

/// Appends a routine's arguments.
type Fill = fn(&mut Arguments, Block) -> &mut Arguments;

/// The routines that work on each point of a block.
const SWEEPS: &[(&str, Fill)] = &[
    ("compute_rhs_z4c", |a, b| a.extents(b).each(&[0.0]).axes(b).fields(b, 2 * 25 + 41).switches(1, 1)),
    ("compute_rhs_bssn_escalar", |a, b| {
        a.extents(b).each(&[0.0]).axes(b).fields(b, 2 * 26 + 41).switches(1, 1)
    }),
    ("compute_rhs_empart", |a, b| a.extents(b).axes(b).fields(b, 42).switches(1, 1)),
    ("compute_constraint_fr", |a, b| a.extents(b).axes(b).fields(b, 29)),
    ("fderivs", |a, b| a.extents(b).fields(b, 4).axes(b).each(&[1.0; 3]).each(&[1, 1])),
    ("fdderivs", |a, b| a.extents(b).fields(b, 7).axes(b).each(&[1.0; 3]).each(&[1, 1])),
    ("lopsided", |a, b| a.extents(b).axes(b).fields(b, 5).each(&[1]).list(&[1.0; 3])),
    ("kodis", |a, b| a.extents(b).axes(b).fields(b, 2).mirror().each(&[0.15])),
    ("enforce_ga", |a, b| a.extents(b).fields(b, 12)),
    ("lowerboundset", |a, b| a.extents(b).fields(b, 1).each(&[-0.99999])),
    ("rungekutta4_rout", |a, b| a.extents(b).each(&[1e-9]).fields(b, 3).each(&[1])),
    ("sommerfeld_routbam", |a, b| a.extents(b).axes(b).bounds(b).fields(b, 2).each(&[1.0]).mirror()),
    ("sommerfeld_rout", |a, b| a.extents(b).axes(b).bounds(b).each(&[0.01]).fields(b, 4).mirror().each(&[1])),
    ("average", |a, b| a.extents(b).fields(b, 3)),
    ("average3", |a, b| a.extents(b).fields(b, 3)),
    ("average2", |a, b| a.extents(b).fields(b, 4)),
    ("average2p", |a, b| a.extents(b).fields(b, 4)),
    ("average2m", |a, b| a.extents(b).fields(b, 4)),
    ("getnp4", |a, b| a.extents(b).axes(b).fields(b, 40).each(&[1])),
    ("getnp4scalar", |a, b| a.extents(b).axes(b).fields(b, 41).each(&[1])),
    ("getnpem1", |a, b| a.extents(b).axes(b).fields(b, 15).each(&[1])),
    ("getnpem2", |a, b| a.extents(b).axes(b).fields(b, 15).each(&[1])),
    ("admmass_bssn", |a, b| a.extents(b).axes(b).fields(b, 20).each(&[1])),
    ("l2normhelper", |a, b| a.extents(b).axes(b).bounds(b).fields(b, 1).each(&[0.0]).each(&[3])),
];

/// Those that give one value.
const POINTS: &[(&str, Fill)] = &[
    ("global_interp", point),
    ("global_interp_ss", |a, b| point(a, b).each(&[0])),
    ("global_interpind", |a, b| point(a, b).list(&[4; 3]).list(&[0.1; 18]).each(&[0])),
    ("global_interpind1d", |a, b| point(a, b).list(&[4; 3]).list(&[0.1; 6]).each(&[0, 0])),
];

fn point(arguments: &mut Arguments, block: Block) -> &mut Arguments {
    arguments
        .extents(block)
        .axes(block)
        .fields(block, 1)
        .each(&[0.0])
        .each(&block.at([7; 3]))
        .each(&[6])
        .mirror()
}

pub fn workloads() -> Vec<Workload> {
    let workload = |name, prepare| Workload { name, cpu_sizes: SIZES, gpu_sizes: &[], prepare };
    let mut all = Vec::new();
    for (routines, is_sweep) in [(SWEEPS, true), (POINTS, false)] {
        for &(name, fill) in routines {
            let prepare = move |host: &Host, size: Size| {
                let points = if is_sweep { size.iter().product() } else { 1 };
                work(host, name, fill(&mut Arguments::default(), Block::centred(size, 0)), points)
            };
            all.push(workload(format!("fortran/{name}"), Box::new(prepare)));
        }
    }
    for name in ["copy", "prolong3", "restrict3"] {
        for (thin, axis) in ["x", "y", "z"].into_iter().enumerate() {
            let prepare = move |host: &Host, size| transfer(host, name, size, thin);
            all.push(workload(format!("fortran/{name}-{axis}"), Box::new(prepare)));
        }
    }
    all
}

/// A slab that is thin along one axis, between a block and one of the same size on its own level or the next.
fn transfer(host: &Host, name: &str, size: Size, thin: usize) -> Result<Work> {
    let (fine, other) = (Block::centred(size, 1), Block::centred(size, (name == "copy").into()));
    let low = [SLAB, SLAB, 0];
    let high = array::from_fn(|axis| if axis == thin { low[axis] + SLAB } else { size[axis] - SLAB });
    let mut arguments = Arguments::default();
    arguments.each(&[3]);
    for block in [other, fine] {
        arguments.list(&block.at([0; 3])).list(&block.at(size)).extents(block).fields(block, 1);
    }
    arguments.list(&fine.at(low)).list(&fine.at(high)).mirror();
    let cells: usize = (0..3).map(|axis| high[axis] - low[axis]).product();
    work(host, name, &arguments, if name == "restrict3" { cells / 8 } else { cells })
}

fn work(host: &Host, name: &str, arguments: &Arguments, points: usize) -> Result<Work> {
    let call = arguments.bind(host.symbol(&format!("{name}_"))?);
    // SAFETY: each list of arguments is that of the routine's name.
    Ok(Work { points, bytes: 0, repeat: Box::new(move || unsafe { call.make() }) })
}
