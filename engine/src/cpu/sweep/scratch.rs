//! The memory that each thread of a sweep works in.

use bytemuck::Pod;
use gridgraft_runtime::Result;
use gridgraft_simd::steps::{Jets, Strip, Values};
use parking_lot::Mutex;

use super::mixed::InnerRows;
use super::plans::Plans;
use super::row::{Shared, Sizes, Workspace};
use super::tile::Plane;
use crate::memory::HostBuffer;

/// The memory of one thread, which is kept between sweeps.
pub struct Scratch {
    /// The workspace, and then the ring of planes.
    memory: HostBuffer<u8>,
    plans: Plans,
}

static SCRATCHES: Mutex<Vec<Scratch>> = Mutex::new(Vec::new());

impl Scratch {
    /// One with room for such a workspace, this many planes, and the plans of stencils of this span.
    pub fn take(sizes: Sizes, planes: usize, span: usize) -> Result<Self> {
        let strips = 3 + sizes.sources + sizes.locals + 2 * sizes.fields;
        let workspace =
            size_of::<Shared>() + sizes.fields * size_of::<(Jets, InnerRows)>() + strips * size_of::<Strip>();
        let bytes = workspace + planes * size_of::<Plane>();
        let kept = SCRATCHES.lock().pop().filter(|kept| kept.memory.len() >= bytes);
        let mut scratch = match kept {
            Some(kept) => kept,
            None => Self { memory: HostBuffer::new(bytes)?, plans: Plans::default() },
        };
        scratch.plans.make_room(span).map(|()| scratch)
    }

    pub fn keep(self) {
        SCRATCHES.lock().push(self);
    }

    pub fn parts<'a>(
        &'a mut self,
        sizes: Sizes,
        parameters: &'a [f64],
    ) -> (Workspace<'a>, &'a mut [Plane], &'a mut Plans) {
        let rest = &mut &mut *self.memory;
        let values = Values {
            jets: take(rest, sizes.fields),
            given: take(rest, 3 + sizes.sources),
            parameters,
            locals: take(rest, sizes.locals),
            rates: take(rest, sizes.fields),
        };
        let workspace = Workspace {
            values,
            transport: take(rest, sizes.fields),
            along_z: take(rest, sizes.fields),
            shared: &mut take(rest, 1)[0],
        };
        (workspace, take(rest, rest.len() / size_of::<Plane>()), &mut self.plans)
    }
}

fn take<'a, T: Pod>(bytes: &mut &'a mut [u8], count: usize) -> &'a mut [T] {
    bytemuck::cast_slice_mut(bytes.split_off_mut(..count * size_of::<T>()).expect("the scratch has room"))
}
