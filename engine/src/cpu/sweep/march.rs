//! Visits every row of a task, with its neighbourhood in a tile.
//!
//! A task marches along z through a ring of planes, from w below the row to w above it, where w is the
//! span of the stencils.

use std::array;
use std::collections::BTreeMap;
use std::ops::{DerefMut, Range};

use gridgraft_kernels::scheme::{Coordinates, Discretisation};
use gridgraft_kernels::stencil::{self, TAPS};
use gridgraft_runtime::Result;
use gridgraft_simd::steps::{RUN, RUNS};
use gridgraft_simd::{Isa, dispatch};

use super::outputs::{Outputs, Writer};
use super::plans::{Kind, Plans, Room};
use super::prefetch::PrefetchList;
use super::row::{Row, Sizes, Workspace};
use super::scratch::Scratch;
use super::tasks::Task;
use super::tile::{BAND, LENGTH, PLANE_FIELDS, Plane, Tile};
use crate::cpu::l2_cache_bytes;
use crate::grid::{Geometry, Segment};

/// The fields to sweep over, and their geometry.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    pub isa: Isa,
    pub discretisation: Discretisation,
    pub geometry: &'a Geometry,
    /// The points that are visited.
    pub region: Segment,
    pub fields: &'a [&'a [f64]],
    pub signs: &'a [[f64; 3]],
    pub parameters: &'a [f64],
    pub sizes: Sizes,
    /// Other arrays that the visitor reads at each point, before its printed steps.
    pub read_early: &'a [&'a [f64]],
    /// Those that it reads after them.
    pub read_late: &'a [&'a [f64]],
}

impl Sweep<'_> {
    /// The tiles and the prefetches count on this.
    pub fn check_lengths(&self) {
        let mut arrays = self.fields.iter().chain(self.read_early).chain(self.read_late);
        assert!(arrays.all(|array| array.len() == self.geometry.shape.points()));
    }

    /// What one thread works in.
    pub fn scratch(&self) -> Result<Scratch> {
        let planes = (2 * self.span() + 1) * self.fields.len().div_ceil(PLANE_FIELDS);
        Scratch::take(self.sizes, planes, self.span())
    }

    /// Calls `visit` on a task's rows in `planes`, which run on from its first, each with its band of the outputs.
    pub fn march<'a, 'b: 'a>(
        &self,
        task: &Task,
        planes: impl Iterator<Item = (usize, impl DerefMut<Target = &'a mut [&'b mut [f64]]>)>,
        scratch: &mut Scratch,
        writer: &mut Writer,
        visit: impl Fn(&Row, &mut Workspace, &mut Outputs),
    ) {
        let (Self { isa, discretisation, fields, signs, .. }, x) = (*self, &task.x);
        let (shape, depth, groups) =
            (self.geometry.shape, 2 * self.span() + 1, fields.len().div_ceil(PLANE_FIELDS));
        let mirrored_above =
            [0, 1, 2].map(|axis| self.geometry.images_above(axis, discretisation.centring) > 0);
        let tile =
            Tile { shape, discretisation, mirrored_above, x: x.clone(), y: task.y.clone(), fields, signs };
        let is_cartesian = self.geometry.coordinates == Coordinates::Cartesian;
        let (mut workspace, ring, plans) = scratch.parts(self.sizes, self.parameters);
        // Planes are numbered from the start of the padding, so plane k is the lowest that k needs.
        let fill = |ring: &mut [Plane], rows: Range<usize>, plane: usize| {
            dispatch!(isa, |simd| tile.fill(simd, &mut ring[plane % depth * groups..], rows, plane));
        };
        (task.z.start..task.z.start + depth - 1)
            .for_each(|plane| fill(ring, tile.rows(plane, &task.z), plane));

        let along_x: Vec<_> =
            x.clone().step_by(RUN).map(|first| array::from_fn(|lane| self.room(0, first + lane))).collect();
        let mut list = PrefetchList::new(writer.count + self.read_early.len() + self.read_late.len());
        let (mut planned, mut latest) = (BTreeMap::new(), None);
        for (k, mut bands) in planes {
            fill(ring, tile.rows(k + depth - 1, &task.z), k + depth - 1);
            // Any plane will do for one that has no weight.
            let place = |tap: usize| {
                let above_lowest = (tap + tile.halo()).wrapping_sub(TAPS / 2);
                let has_weight = above_lowest < depth && tile.has_weight(k + above_lowest);
                (k + if has_weight { above_lowest } else { tile.halo() }) % depth * groups
            };
            let planes =
                Vec::from_iter((0..groups).map(|group| array::from_fn(|tap| &ring[place(tap) + group])));
            let z_room = self.room(2, k);
            for (row, j) in task.y.clone().enumerate() {
                let room = [self.room(1, j), z_room];
                let same_plans = latest.filter(|&(earlier, _)| earlier == room).map(|(_, numbers)| numbers);
                let numbers = same_plans.unwrap_or_else(|| {
                    *planned.entry(room).or_insert_with(|| self.plan(&along_x, room, plans))
                });
                latest = Some((room, numbers));
                let start = [x.start, j, k];
                let from = |first: usize| first..first + x.len();
                let (points, in_band) = (from(shape.index(start)), from(shape.index([x.start, row, 0])));

                let mut outputs = Outputs { bands: &mut bands, points: in_band, writer };
                let next =
                    if j + 1 < task.y.end { [x.start, j + 1, k] } else { [x.start, task.y.start, k + 1] };
                self.list_lines(&mut list, &points, &outputs, shape.index(next));

                let plans: [_; RUNS] = array::from_fn(|run| plans.get(numbers[run]));
                let row = Row {
                    start,
                    points,
                    planes: &planes,
                    j: row,
                    on_top: is_cartesian && (j + 1 == shape.extents()[1] || k + 1 == shape.extents()[2]),
                    pitch: tile.pitch(),
                    plans: &plans[..along_x.len()],
                    has_same_plans: same_plans.is_some(),
                    prefetches: list.lines(),
                };
                visit(&row, &mut workspace, &mut outputs);
            }
        }
    }

    /// Lists the memory that is used between the steps of the row at `points` and those of the row that
    /// starts at `next`. The hardware can follow a single field.
    fn list_lines(&self, list: &mut PrefetchList, points: &Range<usize>, outputs: &Outputs, next: usize) {
        list.clear();
        if self.fields.len() > 1 {
            dispatch!(self.isa, |_simd| {
                list.add(self.read_late, points.start, points.len());
                outputs.list_lines(list);
                list.add(self.read_early, next, points.len());
            });
        }
    }

    /// The most points of a tile along x and y. A smaller tile has more padding to copy, and a cut row
    /// makes the hardware fetch its other part in vain. That pays only if the ring of planes then fits
    /// the L2 cache.
    pub fn tile_size(&self) -> [usize; 2] {
        let (nx, padding) = (self.region.size[0], 2 * self.span());
        let fits = |&[length, band]: &[usize; 2]| {
            let row = self.fields.len() * (nx.min(length) + 2 * RUN);
            (padding + 1) * (band + padding) * row * size_of::<f64>() <= l2_cache_bytes()
        };
        let sizes = [[LENGTH, BAND], [LENGTH, BAND / 2], [LENGTH / 2, BAND], [LENGTH / 2, BAND / 2]];
        sizes.into_iter().find(fits).unwrap_or(sizes[0])
    }

    fn span(&self) -> usize {
        stencil::span(self.discretisation.ghost_width)
    }

    /// The room at `index` along `axis`, as far as it matters.
    fn room(&self, axis: usize, index: usize) -> Room {
        let (extent, centring) = (self.geometry.shape.extents()[axis], self.discretisation.centring);
        let images = self.geometry.images(axis, centring);
        [
            index + images,
            extent.saturating_sub(index + 1) + self.geometry.images_above(axis, centring),
            index + stencil::room_for_advection(extent, images),
        ]
        .map(|room| room.min(self.span()) as u8)
    }

    /// The number of each run's plan, in a row with this room in y and z.
    fn plan(&self, along_x: &[[Room; RUN]], across: [Room; 2], plans: &mut Plans) -> [usize; RUNS] {
        let mut numbers = [0; RUNS];
        for (run, rooms) in along_x.iter().enumerate() {
            numbers[run] = if run > 0 && *rooms == along_x[run - 1] {
                numbers[run - 1]
            } else {
                let rooms = array::from_fn(|n| if n < RUN { rooms[n] } else { across[n - RUN] });
                let ghost_width = self.discretisation.ghost_width as u8;
                plans.number(self.isa, Kind { ghost_width, coordinates: self.geometry.coordinates, rooms })
            };
        }
        numbers
    }
}
