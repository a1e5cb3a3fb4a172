//! All segments and fields of one of the host's transfers.

mod geometry;
mod segment;

use std::ffi::c_int;

use gridgraft_engine::grid::Shape;
use gridgraft_kernels::scheme::Discretisation;
use gridgraft_runtime::{Result, profile};
use gridgraft_store::exchange::{self, Block, Exchange, Packed, PlanCache};
use parking_lot::Mutex;

use self::geometry::{Geometry, in_segment};
pub use self::segment::gridgraft_amss_segment;
use super::blocks::{Fields, gridgraft_amss_block, gridgraft_amss_field};
use crate::abi::numbers::at_least;
use crate::abi::pointers::{array, host_array, value};
use crate::amss::scheme::scheme;
use crate::amss::symbols::arguments;
use crate::entry::entry;
use crate::mesh::network::{Callbacks, gridgraft_network};

/// Copies, restricts or prolongs each segment, by its blocks' levels. Field n goes from `from[n]` to `to[n]`.
///
/// Every source is read before any target is written, and a later segment overwrites an earlier one. What is
/// packed is complete on return. The call also starts all queued work, even with no segments. Returns 0, or 1
/// with nothing written if an argument is bad.
///
/// A source's low face is a mirror if it lies in a plane through 0. A segment that needs points beyond any other
/// face is refused.
///
/// # Safety
/// There are `count` segments, and `field_count` fields in each list. Each block's arrays have its shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_transfer(
    segments: *const gridgraft_amss_segment,
    count: c_int,
    from: *const gridgraft_amss_field,
    to: *const gridgraft_amss_field,
    field_count: c_int,
) -> c_int {
    // SAFETY: the lists have the lengths that are given, and each block's arrays have its shape.
    entry("gridgraft_amss_transfer", || unsafe {
        transfer(segments, count, [from, to], field_count, [true; 3], Remote::Packed)
    })
}

/// `gridgraft_amss_transfer`, for a host that has only the mirrors of `symmetry`: 0 for none, 1 for z = 0, and 2 for
/// all three planes.
///
/// # Safety
/// That of `gridgraft_amss_transfer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_transfer_with_symmetry(
    segments: *const gridgraft_amss_segment,
    count: c_int,
    from: *const gridgraft_amss_field,
    to: *const gridgraft_amss_field,
    field_count: c_int,
    symmetry: c_int,
) -> c_int {
    entry("gridgraft_amss_transfer_with_symmetry", || {
        let mirrors = arguments::mirrors(symmetry)?;
        // SAFETY: the lists have the lengths that are given, and each block's arrays have its shape.
        unsafe { transfer(segments, count, [from, to], field_count, mirrors, Remote::Packed) }
    })
}

/// `gridgraft_amss_transfer_with_symmetry`, with the messages to and from other ranks. No segment's `packed` is read.
///
/// If a block of segment n has no arrays, it is on the rank `peers[n]`. That rank makes this call too, and lists the
/// segments that go each way between the two in the same order. If any segment has a peer, `post` and then `wait` are
/// called once. All that goes to one peer is one message, cut into parts of at most `GRIDGRAFT_MESSAGE_BYTES`.
///
/// # Safety
/// That of `gridgraft_amss_transfer`. There are `count` peers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_exchange(
    segments: *const gridgraft_amss_segment,
    peers: *const c_int,
    count: c_int,
    from: *const gridgraft_amss_field,
    to: *const gridgraft_amss_field,
    field_count: c_int,
    symmetry: c_int,
    network: *const gridgraft_network,
) -> c_int {
    entry("gridgraft_amss_exchange", || {
        let mirrors = arguments::mirrors(symmetry)?;
        // SAFETY: the lists have the lengths that are given, and each block's arrays have its shape. The network's
        // functions are the host's own.
        unsafe {
            let peers = if count > 0 { array("peers", peers, count as usize)? } else { &[] };
            let remote = Remote::Network(peers, Callbacks::read(network)?);
            transfer(segments, count, [from, to], field_count, mirrors, remote)
        }
    })
}

/// How a call reaches the blocks that have no arrays.
enum Remote<'a> {
    /// Through each segment's `packed`.
    Packed,
    /// Through messages. Each segment has its peer.
    Network(&'a [c_int], Callbacks),
}

/// Finds the plan of some segments, or checks them and makes one, and then moves them all.
///
/// # Safety
/// That of `gridgraft_amss_transfer`.
unsafe fn transfer(
    segments: *const gridgraft_amss_segment,
    count: c_int,
    [from, to]: [*const gridgraft_amss_field; 2],
    field_count: c_int,
    mirrors: [bool; 3],
    remote: Remote,
) -> Result {
    static PLANS: Mutex<PlanCache<Geometry>> = Mutex::new(PlanCache::new());

    // SAFETY: each list has `field_count` records.
    let [from, to] =
        unsafe { [Fields::read("from", from, field_count)?, Fields::read("to", to, field_count)?] };
    let segments = match at_least("count", count, 0)? {
        // SAFETY: the list has `count` segments.
        count @ 1.. if field_count > 0 => unsafe { array("segments", segments, count) }?,
        _ => return gridgraft_store::lock().flush(),
    };
    let discretisation = scheme()?.discretisation();
    let peer = |number: usize| if let Remote::Network(peers, _) = remote { peers[number] } else { 0 };
    // SAFETY: each segment's pointers are null or valid.
    let (geometry, [sources, targets]) = unsafe { Geometry::read(segments, peer, mirrors, discretisation) }?;
    let known = PLANS.lock().take(&geometry);
    let mut exchange = known.map_or_else(|| plan(&geometry, discretisation), Ok)?;
    profile::points(geometry.points().sum());

    // SAFETY: each block's arrays have its shape.
    let [sources, targets] = unsafe { [with_arrays(&sources, &from)?, with_arrays(&targets, &to)?] };
    let fields = exchange::Fields { sources, targets, signs: &from.signs };
    match remote {
        Remote::Network(_, mut network) => exchange.run(&fields, &mut network)?,
        Remote::Packed => {
            // SAFETY: a segment's `packed` has room for its points in each field.
            let packed = unsafe { packed(segments, &geometry, from.signs.len()) }?;
            exchange.run_packed(&mut gridgraft_store::lock(), &fields, &packed)?;
        }
    }
    PLANS.lock().put(geometry, exchange);
    Ok(())
}

fn plan(geometry: &Geometry, discretisation: Discretisation) -> Result<Exchange> {
    profile::count("transfers planned", 1);
    geometry.plan(discretisation)
}

/// The arrays of `fields` on each of some blocks of this rank's.
///
/// # Safety
/// Each block's arrays have its shape.
unsafe fn with_arrays<'a>(blocks: &[&gridgraft_amss_block], fields: &Fields) -> Result<Vec<Block<'a>>> {
    // SAFETY: the block has three extents, and arrays of that shape.
    let one = |block: &&gridgraft_amss_block| unsafe {
        let shape = Shape::new(value("shape", block.shape.cast())?)?;
        Ok(Block { shape, arrays: fields.on(block, shape.points())? })
    };
    blocks.iter().map(one).collect()
}

/// The `packed` arrays of those segments that have points, and an end with no arrays. They have been planned.
///
/// # Safety
/// Each such array has room for its segment's points in so many fields.
unsafe fn packed<'a>(
    segments: &[gridgraft_amss_segment],
    geometry: &Geometry,
    fields: usize,
) -> Result<Packed<'a>> {
    let mut packed = Packed::default();
    for (number, (segment, points)) in segments.iter().zip(geometry.points()).enumerate() {
        let pieces = match [segment.source, segment.target].map(|block| block.arrays.is_null()) {
            [true, _] if points > 0 => &mut packed.arriving,
            [_, true] if points > 0 => &mut packed.leaving,
            _ => continue,
        };
        // SAFETY: the caller's contract.
        pieces.push(
            unsafe { host_array("packed", segment.packed, fields * points) }.map_err(in_segment(number))?,
        );
    }
    Ok(packed)
}
