//! Sets the cells just inside an immersed body. No probe reads such a cell, so their order does not matter.

use std::array;

use gridgraft_engine::gather::{Places, SampledBlock, Samples};
use gridgraft_engine::grid::{MAX_EXTENT, Operand, PassJob, Segment, Shape};
use gridgraft_engine::memory::{Buffer, view_mut};
use gridgraft_kernels::flow::body;
use gridgraft_kernels::interpolation::Window;
use gridgraft_kernels::pass::Pass;
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::Result;

use super::block::Block;
use super::problem::{Body, BodyCell, Ramp};

/// At most [`MAX_EXTENT`] of a block's cells in a body. They are worked on as one row.
pub struct BodyCells {
    pub pass: Pass,
    ramp: Ramp,
    /// The pass's constants, after the body's strength.
    constants: Vec<f64>,
    /// The probes and the cells themselves, each with room for their variables.
    samples: [(Samples, Buffer); 2],
    depths: Buffer,
    places: Places,
    values: Vec<Buffer>,
}

impl BodyCells {
    /// All of a block's.
    pub fn of(block: &Block, body: &Body) -> Result<Vec<Self>> {
        let is_own =
            |cell: &&BodyCell| (0..3).all(|axis| block.patch.cells[axis].contains(&cell.index[axis]));
        let mut cells = Vec::from_iter(body.cells.iter().filter(is_own));
        cells.sort_by_key(|cell| [2, 1, 0].map(|axis| cell.index[axis]));
        cells.chunks(MAX_EXTENT).map(|cells| Self::new(block, body, cells)).collect()
    }

    fn new(block: &Block, body: &Body, cells: &[&BodyCell]) -> Result<Self> {
        let Block { backend, shape, ref patch, .. } = *block;
        let variables = block.scheme.variables();
        let local = |cell: &BodyCell| array::from_fn(|axis| patch.local(axis, cell.index[axis] as isize));
        let samples = |nodes: usize, window: &dyn Fn(&BodyCell, usize) -> Window| -> Result<_> {
            let sampled =
                SampledBlock { shape, centring: Centring::Cell, mirrors: [[false; 2]; 3], nodes: [nodes; 3] };
            let samples =
                Samples::new(sampled, cells.len(), |n| Ok(array::from_fn(|axis| window(cells[n], axis))))?;
            Ok((samples, backend.allocate(variables * cells.len(), 1)?.remove(0)))
        };
        let probes =
            samples(2, &|cell, axis| window(patch.local(axis, cell.probe[axis]), &cell.weights[axis]));
        let own = samples(1, &|cell, axis| window(local(cell)[axis], &[1.0]))?;
        let indices = Vec::from_iter(
            cells.iter().map(|cell| shape.index(local(cell).map(|index: isize| index as usize))),
        );
        Ok(Self {
            pass: body::pass(body.temperature.is_some()),
            ramp: body.ramp,
            constants: body
                .temperature
                .map_or(Vec::new(), |[wall, tolerance]| vec![block.gamma, wall, tolerance]),
            samples: [probes.map_err(|error| error.about("a probe of the body"))?, own],
            depths: backend.import(&[&Vec::from_iter(cells.iter().map(|cell| cell.depth))])?.remove(0),
            places: Places::new(shape, &indices)?,
            values: backend.allocate(cells.len(), variables)?,
        })
    }

    /// Sets them in a state whose ghosts are filled.
    pub fn set(&mut self, block: &Block, state: &mut [Buffer], time: f64) -> Result {
        let (backend, variables) = (block.backend, state.len());
        let fields = Vec::from_iter(state.iter().map(|field| (field.array(), [1.0; 3])));
        let mut inputs = Vec::new();
        for (samples, values) in &mut self.samples {
            backend.sample(samples, &fields, values.array_mut())?;
            let array = values.array();
            inputs.extend((0..variables).map(|start| Operand {
                array,
                start,
                strides: [variables as isize, 0, 0],
            }));
        }
        inputs.push(Operand::along(self.depths.array(), 0, [0; 3]));

        let row = Shape::new([self.places.count() as i32, 1, 1])?;
        let constants = [&[self.ramp.strength(time)], &self.constants[..]].concat();
        backend.run_pass(
            &PassJob::new(&self.pass, inputs, &constants, row, Segment::whole(row)),
            &mut view_mut(&mut self.values),
        )?;
        let mut pairs = self.values.iter().zip(state);
        pairs.try_for_each(|(values, field)| {
            backend.scatter(&self.places, values.array(), &mut [field.array_mut()])
        })
    }
}

fn window(first: isize, weights: &[f64]) -> Window {
    Window {
        first,
        nodes: weights.len(),
        weights: array::from_fn(|node| weights.get(node).copied().unwrap_or(0.0)),
    }
}
