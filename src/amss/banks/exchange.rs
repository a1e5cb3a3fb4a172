//! Moving data between banks and buffers: ghosts, levels and time levels.

use std::ops::Range;

use gridgraft_engine::Backend;
use gridgraft_engine::cpu::{self, HostBuffer};
use gridgraft_engine::cuda::{self, Address, Device, Scratch};
use gridgraft_engine::grid::{Fields, Sampling, Segment, Shape};
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_runtime::{Result, settings};

use super::key::{FieldSet, Key};
use super::{Tag, table};

/// Segments of some fields of a bank.
pub struct Selection<'a> {
    /// The block.
    pub tag: Tag,
    /// Its shape.
    pub shape: Shape,
    /// The bank, or `None` for the current one.
    pub key: Option<&'a Key>,
    /// The fields.
    pub fields: Range<usize>,
    /// The segments, which were checked against the shape.
    pub segments: &'a [Segment],
}

/// The host's buffer. One that is not where the bank is passes through a copy.
pub enum Buffer<Piece> {
    /// Memory that the CPU can use, as one piece for each segment.
    Host(Vec<Piece>),
    /// Memory on a GPU, which has each segment at its offset.
    Device(&'static Device, Address),
}

impl Selection<'_> {
    fn lengths(&self) -> impl Iterator<Item = usize> {
        self.segments.iter().map(|segment| segment.points() * self.fields.len())
    }

    /// Room on the host for every segment.
    fn bounce(&self) -> Result<HostBuffer> {
        HostBuffer::new(self.lengths().sum())
    }

    fn cut<'b>(&self, mut values: &'b mut [f64]) -> Vec<&'b mut [f64]> {
        self.lengths().map(|len| values.split_off_mut(..len).expect("there is room for each")).collect()
    }

    /// Room on a device for every segment, and the segments with their offsets there.
    fn stage(&self, device: &'static Device) -> Result<(Scratch, Vec<Segment>)> {
        let (mut segments, mut end) = (self.segments.to_vec(), 0);
        for (segment, len) in segments.iter_mut().zip(self.lengths()) {
            (segment.offset, end) = (end, end + len);
        }
        Ok((Scratch::take(device, 8 * end)?, segments))
    }

    /// # Safety
    /// As for [`gather`].
    unsafe fn read(
        &self,
        state: &Fields,
        sampling: Sampling,
        signs: &[[f64; 3]; MAX_FIELDS],
        buffer: Buffer<&mut [f64]>,
    ) -> Result {
        // SAFETY: the caller's contract, or a stage that was made for these segments.
        let launch = |device, segments: &[Segment], address| unsafe {
            cuda::segments::gather(device, state, self.fields.clone(), signs, sampling, segments, address)
        };
        match (state.backend(), buffer) {
            (Backend::Cpu, Buffer::Host(pieces)) => {
                let fields = &state.slices()[self.fields.clone()];
                cpu::segments::gather(
                    settings()?.isa,
                    self.shape,
                    fields,
                    signs,
                    sampling,
                    self.segments,
                    pieces,
                )
            }
            (Backend::Cuda(device), Buffer::Host(pieces)) => {
                let (stage, segments) = self.stage(device)?;
                launch(device, &segments, stage.address())?;
                // SAFETY: the stage has each segment at its offset.
                unsafe { device.download(pieces.into_iter().zip(addresses(&segments, stage.address()))) }
            }
            (Backend::Cuda(device), Buffer::Device(owner, address)) if owner.ordinal == device.ordinal => {
                launch(device, self.segments, address)
            }
            (_, Buffer::Device(owner, address)) => {
                let mut bounce = self.bounce()?;
                // SAFETY: the caller's contract.
                unsafe {
                    self.read(state, sampling, signs, Buffer::Host(self.cut(&mut bounce)))?;
                    let pieces = self.cut(&mut bounce).into_iter().map(|piece| &*piece);
                    owner.upload(pieces.zip(addresses(self.segments, address)))?;
                }
                owner.finish()
            }
        }
    }

    /// # Safety
    /// As for [`scatter`].
    unsafe fn write(&self, state: &mut Fields, buffer: Buffer<&[f64]>) -> Result {
        let fields = self.fields.clone();
        match (state.backend(), buffer) {
            (Backend::Cpu, Buffer::Host(pieces)) => {
                cpu::segments::scatter(self.shape, &mut state.slices_mut()[fields], self.segments, &pieces);
                Ok(())
            }
            (Backend::Cuda(device), Buffer::Host(pieces)) => {
                let (stage, segments) = self.stage(device)?;
                // SAFETY: the stage has each segment at its offset.
                unsafe {
                    device.upload(pieces.into_iter().zip(addresses(&segments, stage.address())))?;
                    cuda::segments::scatter(device, state, fields, &segments, stage.address())
                }
            }
            (Backend::Cuda(device), Buffer::Device(owner, address)) if owner.ordinal == device.ordinal => {
                // SAFETY: the caller's contract.
                unsafe { cuda::segments::scatter(device, state, fields, self.segments, address) }
            }
            (_, Buffer::Device(owner, address)) => {
                let mut bounce = self.bounce()?;
                // SAFETY: the caller's contract.
                unsafe {
                    owner
                        .download(self.cut(&mut bounce).into_iter().zip(addresses(self.segments, address)))?;
                    self.write(state, Buffer::Host(self.cut(&mut bounce).into_iter().map(|p| &*p).collect()))
                }
            }
        }
    }
}

fn addresses(segments: &[Segment], buffer: Address) -> impl Iterator<Item = Address> {
    segments.iter().map(move |segment| buffer + 8 * segment.offset as Address)
}

/// Fills a buffer with a selection, whose fields have these signs under the mirrors.
///
/// # Safety
/// The segments were checked with this `sampling`. A device's buffer is valid for each of them.
pub unsafe fn gather(
    from: &Selection,
    sampling: Sampling,
    signs: &[[f64; 3]; MAX_FIELDS],
    buffer: Buffer<&mut [f64]>,
) -> Result {
    table::with(from.tag, from.shape, |block| {
        let bank = block.read(from.key, from.fields.end)?;
        // SAFETY: the caller's contract.
        unsafe { from.read(&bank.fields, sampling, signs, buffer) }
    })
}

/// Copies a buffer to a selection.
///
/// # Safety
/// As for [`gather`], with [`Sampling::Copy`].
pub unsafe fn scatter(to: &Selection, buffer: Buffer<&[f64]>) -> Result {
    table::with(to.tag, to.shape, |block| {
        let bank = block.write(to.key, to.fields.end)?;
        // SAFETY: the caller's contract.
        bank.change(FieldSet::range(to.fields.clone()), |state| unsafe { to.write(state, buffer) })
    })
}

/// Which way a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From a bank to the host's memory.
    Out,
    /// From the host's memory to a bank.
    In,
}

/// Copies a region between the current bank and the same points of `array`, a key of one field.
///
/// # Safety
/// `region` was checked against the array's shape, with [`Sampling::Copy`].
pub unsafe fn copy_region(tag: Tag, mut array: Key, region: Segment, direction: Direction) -> Result {
    let (shape, count) = (array.shape(), array.count());
    let selection = Selection { tag, shape, key: None, fields: count - 1..count, segments: &[region] };
    let mut packed = selection.bounce()?;
    if direction == Direction::Out {
        // SAFETY: the caller's contract.
        unsafe { gather(&selection, Sampling::Copy, &[[1.0; 3]; _], Buffer::Host(vec![&mut packed])) }?;
        array
            .write(FieldSet::ALL)
            .for_each(|(_, array)| cpu::segments::unpack(shape, array, &region, &packed));
    } else {
        array
            .read(FieldSet::ALL)
            .for_each(|(_, array)| cpu::segments::pack(shape, array, &region, &mut packed));
        // SAFETY: the caller's contract.
        unsafe { scatter(&selection, Buffer::Host(vec![&packed])) }?;
    }
    table::inspect(tag, |block| block.excuse(&array));
    Ok(())
}

/// Sets the bank of `target` to a weighted sum of two or three banks, which may include it.
pub fn mix<const N: usize>(tag: Tag, target: &Key, weights: [f64; N], sources: [Key; N]) -> Result {
    let count = target.count();
    table::with(tag, target.shape(), |block| {
        let states = sources.iter().map(|key| Ok(block.read(Some(key), count)?.fields.clone()));
        let states = states.collect::<Result<Vec<_>>>()?;
        let sum = |sum: &mut Fields| match sum.backend() {
            Backend::Cuda(device) => cuda::states::mix(
                device,
                sum,
                count,
                &std::array::from_fn::<_, N, _>(|n| (weights[n], &*states[n])),
            ),
            Backend::Cpu => {
                let sources = std::array::from_fn(|n| states[n].slices());
                cpu::segments::mix(settings()?.isa, &mut sum.slices_mut()[..count], weights, &sources);
                Ok(())
            }
        };
        block.overwrite(target, None, sum).map(drop)
    })
}
