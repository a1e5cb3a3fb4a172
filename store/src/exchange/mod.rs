//! Ghost zones, restriction and prolongation, among this rank's blocks and with other ranks.
//!
//! An [`Exchange`] is planned and checked once for each regrid. A run takes one launch for each block that is packed
//! or unpacked, however many peers there are, and waits for a GPU once. The host's adapter is the [`Network`].
//!
//! Each module below imports only those before it.

mod route;

mod network;

mod buffers;

mod layout;

mod block;

mod aliasing;

mod schedule;

mod plan;

mod cache;

mod owned;

mod rim;

mod run;

use std::slice;

use gridgraft_runtime::pages::Access;
use gridgraft_runtime::{Result, ensure, profile};

pub use self::block::Block;
pub use self::cache::PlanCache;
pub use self::network::{Message, Network};
pub use self::plan::{Exchange, Fields};
#[doc(hidden)]
pub use self::rim::LEAST_SPLIT_POINTS;
pub use self::route::{Place, Route};
use self::run::Run;
use crate::host_array::HostArray;
use crate::shared::lock;
use crate::store::Store;

/// The pieces of a host that sends its messages itself: an array for each route with a peer, in the routes' order.
/// A piece holds one segment, with its fields one after another.
#[derive(Debug, Default)]
pub struct Packed<'a> {
    /// Those that are read.
    pub arriving: Vec<HostArray<'a>>,
    /// Those that are written.
    pub leaving: Vec<HostArray<'a>>,
}

impl Exchange {
    /// Runs the queue and the exchange. The store's lock must be free. If `fields` is refused, nothing is written.
    pub fn run(&mut self, fields: &Fields, network: &mut impl Network) -> Result {
        if !self.has_messages() {
            return self.run_packed(&mut lock(), fields, &Packed::default());
        }
        let is_direct = network.takes_device_memory();
        let mut store = lock();
        let mut run = Run::start(&mut store, self, fields, is_direct)?;
        // A GPU is given its other work before the wait. The CPU would only keep the peers waiting.
        if run.is_on_gpu() {
            run.overlap(&mut store)?;
        }
        drop(store);

        let [receives, sends] = run.messages()?;
        network::post(network, &receives, &sends);
        let overlapped = run.overlap(&mut lock());
        // Even after a failure, the buffers must outlive the network's use of them.
        profile::apart("(waiting for messages)", 0, || network.wait());
        overlapped?;
        run.finish(&mut lock())
    }

    /// Runs the queue and the exchange, with the host's own arrays in the place of a network. Every remote end is
    /// peer 0. What leaves is complete on return.
    pub fn run_packed(&mut self, store: &mut Store, fields: &Fields, packed: &Packed) -> Result {
        let count = fields.signs.len();
        let fit = |arrays: &[HostArray], end: fn(&Route) -> Place| {
            let remote = self.routes.iter().filter(|route| matches!(end(route), Place::Peer(_)));
            let pieces = remote.map(|route| (end(route), count * route.segment.points()));
            pieces.eq(arrays.iter().map(|array| (Place::Peer(0), array.points())))
        };
        ensure!(
            fit(&packed.arriving, |route| route.source) && fit(&packed.leaving, |route| route.target),
            "the packed arrays do not fit their segments"
        );
        let mut run = Run::start(store, self, fields, false)?;
        let [receives, sends] = run.messages()?;
        if let Some(&Message { start, len, .. }) = receives.first() {
            // SAFETY: the message is in the CPU's memory, and is the network's until the run finishes.
            let mut rest = unsafe { slice::from_raw_parts_mut(start, len) };
            store.touch_all(&packed.arriving, Access::Read)?;
            for &array in &packed.arriving {
                let piece = rest.split_off_mut(..array.points()).expect("the pieces make up the message");
                piece.copy_from_slice(store.table().exposed(array, Access::Read).read().host());
            }
        }
        run.overlap(store)?;
        if let Some(&Message { start, len, .. }) = sends.first() {
            // SAFETY: the message is in the CPU's memory, and is the network's until the run finishes.
            let mut rest = unsafe { slice::from_raw_parts(start, len) };
            store.touch_all(&packed.leaving, Access::Write)?;
            for &array in &packed.leaving {
                let piece = rest.split_off(..array.points()).expect("the pieces make up the message");
                // SAFETY: no other view of the host's memory is in use.
                unsafe { store.table().exposed(array, Access::Write).write() }.host().copy_from_slice(piece);
            }
        }
        run.finish(store)
    }
}
