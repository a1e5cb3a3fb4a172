//! Passes on the CPU. A thread takes some rows of the box, and calls each operator on a strip of points at a time.

mod plan;

use std::mem;
use std::ops::Range;

use gridgraft_kernels::pass::{Origin, Pass};
use gridgraft_runtime::{Result, threads};
use gridgraft_simd::Isa;
use gridgraft_simd::operators::LANES;

use self::plan::{Place, Plan};
use super::segments::share_out;
use crate::grid::{ArrayMut, PassJob};
use crate::memory::CACHE_LINE;

/// The most points of a strip. It is an odd number of cache lines, so the rows of scratch spread over the cache's sets.
const STRIP: usize = 17 * LANES;
/// Rows that are shorter than this are copied, several to a strip.
const SHORT_ROW: usize = 3 * LANES;
/// The most arguments of an operator, and the most results.
const MOST_ARGUMENTS: usize = 48;
const MOST_RESULTS: usize = 12;
/// The points that are worth a task's set-up, and those beyond which a task gains nothing more.
const TASK_POINTS: Range<usize> = 512..8192;

/// See [`crate::Backend::load_passes`].
pub fn load(pass: &Pass) -> Result {
    Plan::of(pass).map(drop)
}

/// See [`crate::Backend::run_pass`].
pub fn run(isa: Isa, job: &PassJob, outputs: &mut [ArrayMut]) -> Result {
    job.check(outputs)?;
    let plan = Plan::of(job.pass)?;
    let read = |(input, offset)| {
        let start = job.start_of(input, offset);
        Read { values: job.inputs[input.0].array.host(), start, strides: job.inputs[input.0].strides }
    };
    let work = Work { isa, job, plan: &plan, reads: job.pass.reads().map(read).collect() };

    let [length, height, depth] = job.region.size;
    let task_points =
        (job.region.points() / (4 * threads::count())).clamp(TASK_POINTS.start, TASK_POINTS.end);
    let (row_count, task_rows) = (height * depth, task_points.div_ceil(length));
    let mut rests = Vec::from_iter(outputs.iter_mut().map(|output| &mut output.host()[work.stored_at(0)..]));
    let tasks = (0..row_count).step_by(task_rows).map(|first| {
        let rows = first..row_count.min(first + task_rows);
        let span = if rows.end < row_count { work.stored_at(rows.end) } else { job.shape.points() }
            - work.stored_at(first);
        (
            rows,
            Vec::from_iter(
                rests.iter_mut().map(|rest| rest.split_off_mut(..span).expect("the rows are in order")),
            ),
        )
    });
    share_out(job.region.points() * job.pass.origins.len(), tasks, |(rows, mut parts)| {
        work.task(rows, &mut parts)
    });
    Ok(())
}

/// Where one of a pass's reads finds its values.
struct Read<'a> {
    values: &'a [f64],
    start: isize,
    strides: [isize; 3],
}

/// The same columns of one row of the box, or of several. Rows are numbered through all planes.
struct Strip {
    rows: Range<usize>,
    columns: Range<usize>,
}

struct Work<'a> {
    isa: Isa,
    job: &'a PassJob<'a>,
    plan: &'a Plan,
    reads: Vec<Read<'a>>,
}

impl Work<'_> {
    /// The indices of a row along y and z, within the box.
    fn position(&self, row: usize) -> [usize; 2] {
        [row % self.job.region.size[1], row / self.job.region.size[1]]
    }

    /// Where an output stores the first point of a row.
    fn stored_at(&self, row: usize) -> usize {
        let ([i, j, k], [dj, dk]) = (self.job.region.to, self.position(row));
        self.job.shape.index([i, j + dj, k + dk])
    }

    /// Fills some rows. Each of `parts` starts at the first point of those.
    fn task(&self, rows: Range<usize>, parts: &mut [&mut [f64]]) {
        let padding = CACHE_LINE / size_of::<f64>();
        let mut memory = vec![0.0; (self.plan.row_count + self.reads.len()) * STRIP + padding];
        let skipped = memory.as_ptr().align_offset(CACHE_LINE).min(padding);
        let (scratch, copies) = memory[skipped..].split_at_mut(self.plan.row_count * STRIP);
        for (row, origin) in scratch.chunks_mut(STRIP).zip(&self.plan.uniform) {
            row.fill(match *origin {
                Origin::Constant(number) => self.job.constants[number],
                Origin::Literal(value) => value,
                _ => unreachable!("nothing else is uniform"),
            });
        }

        let length = self.job.region.size[0];
        let strip_rows = if length < SHORT_ROW { STRIP / length } else { 1 };
        let strip_columns = length.div_ceil(length.div_ceil(STRIP)).next_multiple_of(LANES);
        for first_row in rows.clone().step_by(strip_rows) {
            for first_column in (0..length).step_by(strip_columns) {
                let strip = Strip {
                    rows: first_row..rows.end.min(first_row + strip_rows),
                    columns: first_column..length.min(first_column + strip_columns),
                };
                self.strip(&strip, scratch, copies, self.stored_at(rows.start), parts);
            }
        }
    }

    /// Computes a strip, and stores it in `parts`, which start at the index `first` of the outputs.
    fn strip(
        &self,
        strip: &Strip,
        scratch: &mut [f64],
        copies: &mut [f64],
        first: usize,
        parts: &mut [&mut [f64]],
    ) {
        let width = strip.columns.len();
        let len = (width * strip.rows.len()).next_multiple_of(LANES);
        let positions = Vec::from_iter(strip.rows.clone().map(|row| self.position(row)));
        let reads = self.reads.iter().zip(copies.chunks_mut(STRIP));
        let reads = Vec::from_iter(
            reads.map(|(read, copy)| read.values_of(&positions, &strip.columns, &mut copy[..len])),
        );
        let mut rows = Vec::from_iter(scratch.chunks_mut(STRIP).map(|row| &mut row[..len]));

        for step in &self.plan.steps {
            let mut results: [&mut [f64]; MOST_RESULTS] = Default::default();
            let results = &mut results[..step.results.len()];
            results
                .iter_mut()
                .zip(&step.results)
                .for_each(|(result, &row)| mem::swap(result, &mut rows[row]));
            let mut arguments: [&[f64]; MOST_ARGUMENTS] = [&[]; MOST_ARGUMENTS];
            for (argument, &place) in arguments.iter_mut().zip(&step.arguments) {
                *argument = values_at(place, &reads, &rows);
            }
            (step.routine)(self.isa, &arguments, results);
            results
                .iter_mut()
                .zip(&step.results)
                .for_each(|(result, &row)| mem::swap(result, &mut rows[row]));
        }

        for (number, row) in strip.rows.clone().enumerate() {
            let start = self.stored_at(row) + strip.columns.start - first;
            for (part, &place) in parts.iter_mut().zip(&self.plan.outputs) {
                part[start..][..width]
                    .copy_from_slice(&values_at(place, &reads, &rows)[number * width..][..width]);
            }
        }
    }
}

#[inline(always)]
fn values_at<'a>(place: Place, reads: &[&'a [f64]], rows: &'a [&mut [f64]]) -> &'a [f64] {
    match place {
        Place::Read(number) => reads[number],
        Place::Row(number) => rows[number],
    }
}

impl Read<'_> {
    /// Its values on a strip, and any others up to the length of `copy`. They are copied only if they do not lie together.
    #[inline(always)]
    fn values_of<'a>(
        &'a self,
        rows: &[[usize; 2]],
        columns: &Range<usize>,
        copy: &'a mut [f64],
    ) -> &'a [f64] {
        let [step, row_step, plane_step] = self.strides;
        let start_of = |[j, k]: [usize; 2]| {
            self.start + columns.start as isize * step + j as isize * row_step + k as isize * plane_step
        };
        if let (&[row], 1) = (rows, step)
            && let Some(together) = self.values[start_of(row) as usize..].get(..copy.len())
        {
            return together;
        }
        for (values, &row) in copy.chunks_mut(columns.len()).zip(rows) {
            let start = start_of(row);
            if step == 0 {
                values.fill(self.values[start as usize]);
            } else {
                values
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(value, i)| *value = self.values[(start + i * step) as usize]);
            }
        }
        copy
    }
}
