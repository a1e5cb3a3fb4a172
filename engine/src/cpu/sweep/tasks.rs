//! How a block is shared out among threads.

use std::mem;
use std::ops::Range;

use gridgraft_runtime::{Result, memory};

use crate::grid::Shape;

/// A task with fewer points costs more to hand to a thread than it saves.
const LEAST_POINTS: usize = 512;

/// A range along z is not halved into shorter ones than this, as their padding would cost too much.
const LEAST_LAYERS: usize = 4;

/// A band of rows in a range of planes.
pub struct Task<'a> {
    pub y: Range<usize>,
    pub z: Range<usize>,
    /// For each plane in turn, the band of every output.
    pub outputs: Vec<&'a mut [f64]>,
}

/// `0..extent` in `count` nearly equal parts.
pub fn cut(extent: usize, count: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..count).map(move |n| n * extent / count..(n + 1) * extent / count)
}

/// What decides the tasks of a sweep.
#[derive(Clone, Copy)]
pub struct Division {
    pub shape: Shape,
    pub threads: usize,
    /// The most rows in a task.
    pub band: usize,
    /// The rows, and the planes, that a task copies beside its own.
    pub padding: usize,
}

impl Division {
    /// The tasks in the order in which to take them, each with its part of the outputs.
    pub fn tasks<'a>(self, mut outputs: Vec<&'a mut [f64]>) -> Result<Vec<Task<'a>>> {
        let ([nx, ny, _], (bands, z_ranges)) = (self.shape.extents(), self.cuts());
        let mut tasks = Vec::with_capacity(bands * z_ranges.len());
        for z in z_ranges {
            let (first, room) = (tasks.len(), z.len() * outputs.len());
            for y in cut(ny, bands) {
                tasks.push(Task { y, z: z.clone(), outputs: memory::with_capacity(room)? });
            }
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
        Ok(tasks)
    }

    /// The number of bands, and the ranges along z, that finish soonest.
    fn cuts(self) -> (usize, Vec<Range<usize>>) {
        let [_, ny, nz] = self.shape.extents();
        let workers = self.threads.min(self.shape.points().div_ceil(LEAST_POINTS));
        let duration = |&(bands, z_ranges): &(usize, usize)| {
            // Copying a point into a tile costs about a tenth of working on it.
            let (y, z) = (ny.div_ceil(bands), nz.div_ceil(z_ranges));
            (bands * z_ranges).div_ceil(workers) * (10 * y * z + (y + self.padding) * (z + self.padding))
        };
        let fewest = ny.div_ceil(self.band);
        let cuts = (fewest..ny.min(fewest + workers))
            .flat_map(|bands| (1..=nz.min(workers)).map(move |z_ranges| (bands, z_ranges)));
        let (bands, z_ranges) = cuts.min_by_key(duration).unwrap_or((fewest, 1));

        // Threads are not equally fast, so the tasks get shorter towards the end.
        let mut z_ranges = Vec::from_iter(cut(nz, z_ranges));
        while let Some(last) = z_ranges.pop_if(|last| workers > 1 && last.len() >= 2 * LEAST_LAYERS) {
            let middle = last.start + last.len() / 2;
            z_ranges.extend([last.start..middle, middle..last.end]);
        }
        (bands, z_ranges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_goes_to_the_one_task_that_covers_it() {
        for (extents, threads) in [([3, 2, 2], 4), ([9, 37, 70], 1), ([9, 37, 70], 5), ([40, 64, 33], 16)] {
            let shape = Shape::new(extents).unwrap();
            let mut array = vec![0.0; shape.points()];
            for Task { y, z, outputs } in
                (Division { shape, threads, band: 16, padding: 6 }).tasks(vec![&mut array]).unwrap()
            {
                assert!(y.len() <= 16);
                for (k, band) in z.zip(outputs) {
                    band.iter_mut()
                        .zip(shape.index([0, y.start, k])..)
                        .for_each(|(v, at)| *v += at as f64 + 1.0);
                }
            }
            assert!(array.iter().zip(1..).all(|(&value, n)| value == f64::from(n)), "{extents:?}");
        }
    }

    #[test]
    fn the_last_tasks_are_short_unless_one_thread_takes_all() {
        let shape = Shape::new([128; 3]).unwrap();
        let z_ranges = |threads| Division { shape, threads, band: 8, padding: 6 }.cuts().1;
        assert_eq!(z_ranges(16), [0..64, 64..96, 96..112, 112..120, 120..124, 124..128]);
        assert_eq!(z_ranges(1).len(), 1);
    }
}
