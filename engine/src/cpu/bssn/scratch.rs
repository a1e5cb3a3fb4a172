//! The memory that each thread of a sweep works in.

use gridgraft_runtime::Result;
use parking_lot::Mutex;

use super::plans::Plans;
use super::row::Workspace;
use super::tile::Plane;
use crate::cpu::HostBuffer;

/// The memory of one thread, which is kept between sweeps.
pub struct Scratch {
    /// The workspace, and then the ring of planes.
    memory: HostBuffer,
    plans: Plans,
}

static SCRATCHES: Mutex<Vec<Scratch>> = Mutex::new(Vec::new());

impl Scratch {
    /// One with a ring of at least this many planes.
    pub fn take(planes: usize) -> Result<Self> {
        let len = (size_of::<Workspace>() + planes * size_of::<Plane>()) / size_of::<f64>();
        let kept = SCRATCHES.lock().pop().filter(|kept| kept.memory.len() >= len);
        kept.map_or_else(|| Ok(Self { memory: HostBuffer::new(len)?, plans: Plans::default() }), Ok)
    }

    pub fn keep(mut self) {
        self.plans.trim();
        SCRATCHES.lock().push(self);
    }

    pub fn parts(&mut self) -> (&mut Workspace, &mut [Plane], &mut Plans) {
        let (workspace, planes) =
            bytemuck::cast_slice_mut::<_, u8>(&mut self.memory).split_at_mut(size_of::<Workspace>());
        (bytemuck::from_bytes_mut(workspace), bytemuck::cast_slice_mut(planes), &mut self.plans)
    }
}
