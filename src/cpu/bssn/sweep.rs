//! Visits every row of a block, with its neighbourhood in a tile.
//!
//! A task is a band of rows in a slab of planes. It marches along z through a ring of planes, from w
//! below the row to w above it, where w is the span of the stencils.

use std::ops::Range;
use std::{array, mem};

use bytemuck::{Pod, Zeroable};

use gridgraft_kernels::bssn::stencil::{self, Part};
use gridgraft_kernels::scheme::Scheme;
use gridgraft_simd::bssn::{Plan, RUN, Run, make_plan};
use gridgraft_simd::{Isa, dispatch};
use parking_lot::Mutex;

use super::row::{Outputs, RUNS, Row, Workspace};
use super::tile::{BAND, LENGTH, Plane, Tile};
use crate::cpu::HostBuffer;
use crate::grid::Grid;
use crate::runtime::{Result, threads};

/// A task with fewer points costs more to hand to a thread than it saves.
const LEAST_TASK: usize = 512;

/// The fields to sweep over, and their grid.
pub struct Sweep<'a> {
    pub isa: Isa,
    pub scheme: Scheme,
    pub grid: &'a Grid,
    pub fields: &'a [&'a [f64]],
    pub parity: &'a [[f64; 3]],
    /// Other arrays that the visitor reads at each point.
    pub also_read: &'a [&'a [f64]],
}

/// The plans of a row's runs. They change only near the edges of the block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plans([Plan; RUNS]);

/// The memory of one thread, which is kept between sweeps.
struct Scratch(HostBuffer);

static SCRATCHES: Mutex<Vec<Scratch>> = Mutex::new(Vec::new());

impl Scratch {
    fn take(planes: usize) -> Result<Self> {
        let len = (size_of::<(Workspace, Plans)>() + planes * size_of::<Plane>()) / size_of::<f64>();
        let kept = SCRATCHES.try_lock().and_then(|mut kept| kept.pop()).filter(|kept| kept.0.len() >= len);
        kept.map_or_else(|| HostBuffer::new(len).map(Self), Ok)
    }

    fn keep(self) {
        if let Some(mut kept) = SCRATCHES.try_lock() {
            kept.push(self);
        }
    }

    fn parts(&mut self) -> (&mut Workspace, &mut Plans, &mut [Plane]) {
        let (workspace, rest) =
            bytemuck::cast_slice_mut::<_, u8>(&mut self.0).split_at_mut(size_of::<Workspace>());
        let (plans, planes) = rest.split_at_mut(size_of::<Plans>());
        (
            bytemuck::from_bytes_mut(workspace),
            bytemuck::from_bytes_mut(plans),
            bytemuck::cast_slice_mut(planes),
        )
    }
}

struct Task<'a> {
    y: Range<usize>,
    z: Range<usize>,
    /// For each plane in turn, the band of every output.
    outputs: Vec<&'a mut [f64]>,
}

/// `0..extent` in `count` nearly equal parts.
fn cut(extent: usize, count: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..count).map(move |n| n * extent / count..(n + 1) * extent / count)
}

impl Sweep<'_> {
    /// Calls `visit` on every row, from several threads. It fails only before the first call.
    pub fn run(
        &self,
        outputs: Vec<&mut [f64]>,
        visit: impl Fn(&Row, &mut Workspace, &mut Outputs) + Sync,
    ) -> Result {
        let tasks = self.tasks(outputs);
        let ring = 2 * self.span() + 1;
        let workers = threads::count().min(tasks.len());
        let mut scratches = (0..workers).map(|_| Scratch::take(ring)).collect::<Result<Vec<_>>>()?;
        let queue = Mutex::new(tasks.into_iter());
        threads::for_each(&mut scratches, |scratch| {
            for mut task in std::iter::from_fn(|| queue.lock().next()) {
                let nx = self.grid.shape.extents()[0];
                for runs in cut(nx.div_ceil(RUN), nx.div_ceil(LENGTH)) {
                    self.march(RUN * runs.start..nx.min(RUN * runs.end), &mut task, scratch, &visit);
                }
            }
        });
        scratches.into_iter().for_each(Scratch::keep);
        Ok(())
    }

    /// Cuts the block into the tasks that finish soonest, and gives each its part of the outputs.
    fn tasks<'a>(&self, mut outputs: Vec<&'a mut [f64]>) -> Vec<Task<'a>> {
        let [nx, ny, nz] = self.grid.shape.extents();
        let workers = threads::count().min(self.grid.shape.points().div_ceil(LEAST_TASK));
        let padding = 2 * self.span();
        let duration = |&(bands, slabs): &(usize, usize)| {
            // Copying a point into a tile costs about a tenth of working on it.
            let (y, z) = (ny.div_ceil(bands), nz.div_ceil(slabs));
            (bands * slabs).div_ceil(workers) * (10 * y * z + (y + padding) * (z + padding))
        };
        let fewest = ny.div_ceil(BAND);
        let cuts = (fewest..ny.min(fewest + workers))
            .flat_map(|bands| (1..=nz.min(workers)).map(move |slabs| (bands, slabs)));
        let (bands, slabs) = cuts.min_by_key(duration).unwrap_or((fewest, 1));

        let mut tasks = Vec::with_capacity(bands * slabs);
        for z in cut(nz, slabs) {
            let first = tasks.len();
            let room = z.len() * outputs.len();
            tasks.extend(cut(ny, bands).map(|y| Task { y, z: z.clone(), outputs: Vec::with_capacity(room) }));
            for _ in z {
                for task in &mut tasks[first..] {
                    for output in &mut outputs {
                        let (band, rest) = mem::take(output).split_at_mut(nx * task.y.len());
                        task.outputs.push(band);
                        *output = rest;
                    }
                }
            }
        }
        tasks
    }

    fn march(
        &self,
        x: Range<usize>,
        task: &mut Task,
        scratch: &mut Scratch,
        visit: impl Fn(&Row, &mut Workspace, &mut Outputs),
    ) {
        let Self { isa, scheme, fields, parity, .. } = *self;
        let (shape, depth) = (self.grid.shape, 2 * self.span() + 1);
        let tile = Tile { shape, scheme, x: x.clone(), y: task.y.clone(), fields, parity };
        let (workspace, plans, ring) = scratch.parts();
        // Planes are numbered from the start of the padding, so plane k is the lowest that k needs.
        let fill = |ring: &mut [Plane], plane: usize| {
            dispatch!(isa, |simd| tile.fill(simd, &mut ring[plane % depth], plane))
        };
        (task.z.start..task.z.start + depth - 1).for_each(|plane| fill(ring, plane));

        let (mut planned_for, mut plan_of_run, mut ahead) = (None, [0; RUNS], Vec::new());
        let outputs_per_plane = task.outputs.len() / task.z.len();
        for (k, bands) in task.z.clone().zip(task.outputs.chunks_mut(outputs_per_plane)) {
            fill(ring, k + depth - 1);
            let planes = array::from_fn(|tap| &ring[(k + tap) % depth]);
            for ((row, j), share) in task.y.clone().enumerate().zip(cut(tile.rows(), task.y.len())) {
                let room = [self.room(1, j), self.room(2, k)];
                if planned_for.replace(room) != Some(room) {
                    plan_of_run = self.plan(x.clone(), room, plans);
                }
                let (start, plans) = ([x.start, j, k], plan_of_run.map(|plan| &plans.0[plan]));
                let from = |first: usize| first..first + x.len();
                let (points, in_band) = (from(shape.index(start)), from(shape.index([x.start, row, 0])));

                // While it is worked on, each row asks for its own outputs, for what the next row
                // reads, and for its share of the next plane.
                let next_row = shape.index(if j + 1 < task.y.end {
                    [x.start, j + 1, k]
                } else {
                    [x.start, task.y.start, k + 1]
                });
                ahead.clear();
                ahead.extend(bands.iter().map(|band| band.as_ptr().wrapping_add(in_band.start)));
                ahead.extend(self.also_read.iter().map(|array| array.as_ptr().wrapping_add(next_row)));
                for wanted in share.map(|row| tile.points(row, k + depth)).filter(|points| !points.is_empty())
                {
                    ahead.extend(fields.iter().map(|field| field.as_ptr().wrapping_add(wanted.start)));
                }

                let plans = &plans[..x.len().div_ceil(RUN)];
                let row = Row { start, points, planes, count: fields.len(), j: row, plans, ahead: &ahead };
                visit(&row, workspace, &mut Outputs { bands, points: in_band });
            }
        }
    }

    fn span(&self) -> usize {
        stencil::span(self.scheme.ghost_width)
    }

    /// The three kinds of room that a plan asks for, at `index` along `axis`, as far as they matter.
    fn room(&self, axis: usize, index: usize) -> [usize; 3] {
        let (extent, centring) = (self.grid.shape.extents()[axis], self.scheme.centring);
        let below = index + self.grid.images(axis, centring);
        [below, extent.saturating_sub(index + 1), index + centring.images(extent)]
            .map(|room| room.min(self.span()))
    }

    /// Puts the spacing into the weights of the first and second derivatives.
    fn scale(&self, plan: &mut Plan) {
        for (axis, scale) in self.grid.spacing.map(f64::recip).into_iter().enumerate() {
            for (part, factor) in [(Part::First, scale), (Part::Second, scale * scale)] {
                let weights = &mut plan[part.at(axis, 0)..][..self.scheme.ghost_width];
                bytemuck::cast_slice_mut::<_, f64>(weights).iter_mut().for_each(|weight| *weight *= factor);
            }
        }
    }

    /// Makes the plans for a row with this room in y and z, and says which one each run has.
    fn plan(&self, x: Range<usize>, [y, z]: [[usize; 3]; 2], plans: &mut Plans) -> [usize; RUNS] {
        let (mut plan_of_run, mut latest) = ([0; RUNS], None);
        for (run, first) in x.step_by(RUN).enumerate() {
            let along_x: [_; RUN] = array::from_fn(|lane| self.room(0, first + lane));
            if latest.replace(along_x) == Some(along_x) {
                plan_of_run[run] = plan_of_run[run - 1];
                continue;
            }
            let room = [0, 1, 2].map(|kind| {
                [along_x, [y; RUN], [z; RUN]].map(|axis| Run(axis.map(|room| room[kind] as f64)))
            });
            make_plan(self.isa, self.scheme.ghost_width, &room, &mut plans.0[run]);
            self.scale(&mut plans.0[run]);
            plan_of_run[run] = run;
        }
        plan_of_run
    }
}
