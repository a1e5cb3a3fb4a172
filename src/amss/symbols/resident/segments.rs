//! The two routines behind every symbol that packs, unpacks, restricts or prolongs.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::{array, slice};

use gridgraft_engine::Backend;
use gridgraft_engine::cuda::{Address, Place};
use gridgraft_engine::grid::{Sampling, Segment, Shape};
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::interpolation::Transfer;
use gridgraft_runtime::{Result, ensure, profile};

use super::arguments::{cell_centred_scheme, field, field_count, optional_key, table, tag};
use crate::abi::numbers::within;
use crate::abi::pointers::{self, check};
use crate::amss::banks::{Buffer, Key, MAX_SEGMENTS, Selection};
use crate::amss::symbols::arguments::shape;
use crate::amss::{PLACEMENT, banks};

/// A segment as the host gives it.
#[derive(Clone, Copy)]
pub struct Region {
    first: [isize; 3],
    size: [c_int; 3],
}

impl Region {
    /// A box to copy or to restrict to.
    pub fn new(first: [c_int; 3], size: [c_int; 3]) -> Self {
        Self { first: first.map(|n| n as isize), size }
    }

    /// A box to prolong to. The host's fine index i lies at the coarse index i/2 + ¼ − lbc.
    pub fn fine(first: [c_int; 3], lbc: [c_int; 3], size: [c_int; 3]) -> Self {
        Self { first: array::from_fn(|axis| first[axis] as isize - 2 * lbc[axis] as isize + 1), size }
    }

    pub fn is_empty(self) -> bool {
        self.size.iter().any(|&n| n <= 0)
    }

    pub fn check(self, shape: Shape, sampling: Sampling) -> Result<Segment> {
        Segment::new(shape, sampling, self.first, self.size)
    }
}

/// Where a call's points are.
#[derive(Clone, Copy)]
pub enum Regions {
    /// In one region, at the start of the buffer.
    One(Region),
    /// In `segment_count` rows of `segment_meta`.
    Table(c_int, *const c_int),
}

impl Regions {
    /// The checked segments. Empty ones are left out, but a lone region to interpolate to may not be empty.
    ///
    /// # Safety
    /// A table is null or has that many rows.
    unsafe fn read(self, shape: Shape, sampling: Sampling) -> Result<Vec<Segment>> {
        let (count, meta) = match self {
            Self::One(region) if region.is_empty() && sampling == Sampling::Copy => return Ok(Vec::new()),
            Self::One(region) => return Ok(vec![region.check(shape, sampling)?]),
            Self::Table(..=0, _) => return Ok(Vec::new()),
            Self::Table(count, meta) => (within("segment_count", count, 0..=MAX_SEGMENTS)?, meta),
        };
        let width = if matches!(sampling, Sampling::Between(Transfer::Prolong, _)) { 11 } else { 8 };
        // SAFETY: the caller's contract.
        let rows = unsafe { pointers::array("segment_meta", meta, count * width) }?.chunks(width).enumerate();
        let read =
            |(n, row)| read_row(row, shape, sampling).map_err(|e| e.about(format_args!("segment {n}")));
        rows.map(read).filter_map(Result::transpose).collect()
    }
}

fn read_row(row: &[c_int], shape: Shape, sampling: Sampling) -> Result<Option<Segment>> {
    let triple = |at: usize| [row[at], row[at + 1], row[at + 2]];
    let (region, points, offset) = match sampling {
        Sampling::Copy => (Region::new(triple(0), triple(3)), row[6], row[7]),
        Sampling::Between(Transfer::Restrict, _) => (Region::new(triple(5), triple(0)), row[3], row[4]),
        Sampling::Between(Transfer::Prolong, _) => {
            (Region::fine(triple(5), triple(8), triple(0)), row[3], row[4])
        }
    };
    if region.is_empty() {
        return Ok(None);
    }
    let mut segment = region.check(shape, sampling)?;
    let (size, expected) = (region.size, segment.points());
    ensure!(
        usize::try_from(points) == Ok(expected),
        "points is {points}, but the size {size:?} has {expected}"
    );
    segment.offset = within("offset", offset, 0..=c_int::MAX as usize)?;
    Ok(Some(segment))
}

/// Refuses segments that would be written to the same part of the buffer.
fn check_apart(segments: &[Segment], fields: usize) -> Result {
    let precedes = |a: &Segment, b: &Segment| a.offset + fields * a.points() <= b.offset;
    if !segments.is_sorted_by(precedes) {
        let mut sorted = segments.to_vec();
        sorted.sort_by_key(|segment| segment.offset);
        for pair in sorted.windows(2) {
            let (first, second) = (pair[0].offset, pair[1].offset);
            ensure!(precedes(&pair[0], &pair[1]), "the segments at the offsets {first} and {second} overlap");
        }
    }
    Ok(())
}

/// The host's buffer, under the name that the symbol gives it. Any kind of memory serves as either.
#[derive(Clone, Copy)]
pub enum Memory {
    /// `host_buffer`, which is complete when the call returns.
    Host(*mut f64),
    /// `device_buffer`, which is ordered on the default stream.
    Device(*mut f64),
}

impl Memory {
    /// Finds out where it is. `piece` borrows a part of one that the CPU can use.
    fn locate<P>(self, of: &Selection, piece: impl Fn(*mut f64, usize) -> P) -> Result<Buffer<P>> {
        let (Self::Host(pointer) | Self::Device(pointer)) = self;
        let is_queued = matches!(self, Self::Device(_));
        check(if is_queued { "device_buffer" } else { "host_buffer" }, pointer)?;
        let address = pointer.addr() as Address;
        match (Place::of(pointer)?, PLACEMENT.backend()?) {
            (Place::Device(device), _) => return Ok(Buffer::Device(device, address)),
            (Place::Managed(_), Backend::Cuda(device)) if is_queued => {
                return Ok(Buffer::Device(device, address));
            }
            (Place::Managed(device), _) => device.finish()?,
            (Place::Host, _) => {}
        }
        let piece = |s: &Segment| piece(pointer.wrapping_add(s.offset), of.fields.len() * s.points());
        Ok(Buffer::Host(of.segments.iter().map(piece).collect()))
    }
}

/// The fields of a bank that a call is about.
pub struct Bank {
    block_tag: *mut c_void,
    ex: *const c_int,
    key: *const *mut f64,
    state_count: c_int,
    state_index: Option<c_int>,
}

impl Bank {
    /// The first `state_count` fields of the bank of `key`, or of the current one if that is null.
    pub fn keyed(block_tag: *mut c_void, key: *const *mut f64, state_count: c_int, ex: *const c_int) -> Self {
        Self { block_tag, ex, key, state_count, state_index: None }
    }

    /// The first `state_count` fields of the current bank.
    pub fn current(block_tag: *mut c_void, state_count: c_int, ex: *const c_int) -> Self {
        Self::keyed(block_tag, std::ptr::null(), state_count, ex)
    }

    /// One field of the same bank.
    pub fn only(self, state_index: c_int) -> Self {
        Self { state_index: Some(state_index), ..self }
    }

    /// Checks the arguments, and runs `work` unless there are no points.
    ///
    /// # Safety
    /// The pointers are null or valid, as for the symbols.
    unsafe fn select(
        &self,
        regions: Regions,
        sampling: Sampling,
        work: impl FnOnce(&Selection) -> Result,
    ) -> Result {
        let count = field_count(self.state_count)?;
        let fields: Range<usize> = match self.state_index {
            Some(index) => field("state_index", index).map(|field| field..field + 1)?,
            None => 0..count,
        };
        // SAFETY: the caller's contract.
        let shape = unsafe { shape(self.ex) }?;
        // SAFETY: as above.
        let (segments, key): (_, Option<Key>) =
            unsafe { (regions.read(shape, sampling)?, optional_key(self.key, count, shape)?) };
        profile::points(segments.iter().map(Segment::points).sum());
        if segments.is_empty() {
            return Ok(());
        }
        work(&Selection { tag: tag(self.block_tag), shape, key: key.as_ref(), fields, segments: &segments })
    }

    /// # Safety
    /// As for [`Bank::select`]. The buffer holds every segment.
    unsafe fn gather(&self, regions: Regions, sampling: Sampling, soa: *const f64, buffer: Memory) -> Result {
        // SAFETY: the caller's contract. The segments were checked with this sampling, and lie apart.
        unsafe {
            self.select(regions, sampling, |selection| {
                let (count, even) = (selection.fields.len(), [1.0; 3]);
                check_apart(selection.segments, count)?;
                let signs = if soa.is_null() {
                    [even; MAX_FIELDS]
                } else {
                    table("state_soa", soa.cast(), count, even)?
                };
                let buffer = buffer.locate(selection, |start, len| slice::from_raw_parts_mut(start, len))?;
                banks::gather(selection, sampling, &signs, buffer)
            })
        }
    }

    /// Copies regions to a buffer.
    ///
    /// # Safety
    /// As for [`Bank::gather`].
    pub unsafe fn pack(&self, regions: Regions, buffer: Memory) -> Result {
        // SAFETY: the caller's contract.
        unsafe { self.gather(regions, Sampling::Copy, std::ptr::null(), buffer) }
    }

    /// Interpolates to regions of the next level, in a device buffer. A null `soa` makes every sign +1.
    ///
    /// # Safety
    /// As for [`Bank::gather`]. `soa` is null or has three signs for each field.
    pub unsafe fn transfer(
        &self,
        transfer: Transfer,
        regions: Regions,
        soa: *const f64,
        buffer: *mut f64,
    ) -> Result {
        let sampling = Sampling::Between(transfer, cell_centred_scheme()?);
        // SAFETY: the caller's contract.
        unsafe { self.gather(regions, sampling, soa, Memory::Device(buffer)) }
    }

    /// Copies a buffer to regions.
    ///
    /// # Safety
    /// As for [`Bank::gather`].
    pub unsafe fn unpack(&self, regions: Regions, buffer: Memory) -> Result {
        // SAFETY: the caller's contract. The segments were checked as copies.
        unsafe {
            self.select(regions, Sampling::Copy, |selection| {
                let buffer = buffer.locate(selection, |start, len| slice::from_raw_parts(start, len))?;
                banks::scatter(selection, buffer)
            })
        }
    }
}
