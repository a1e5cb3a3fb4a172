//! Several arrays of one shape, in the memory of a back end.

use std::mem;

use gridgraft_runtime::{Result, threads};
use parking_lot::Mutex;

use super::Shape;
use crate::Backend;
use crate::cpu::HostBuffer;
use crate::cuda::{Address, DeviceBuffer};

/// Doubles in the memory of a back end.
#[derive(Debug)]
pub enum Storage {
    /// In host memory.
    Host(HostBuffer),
    /// On a GPU.
    Device(DeviceBuffer),
}

/// The storage of the latest [`Fields`] to be dropped, oldest first. A time step takes and drops the
/// same sizes again and again, and fresh memory costs page faults or a wait for the GPU.
static SPARES: Mutex<Vec<Storage>> = Mutex::new(Vec::new());
const MAX_SPARES: usize = 6;

impl Storage {
    /// Room for `len` doubles, with any content.
    pub fn new(backend: Backend, len: usize) -> Result<Self> {
        let allocate = || match backend {
            Backend::Cpu => HostBuffer::new(len).map(Self::Host),
            Backend::Cuda(device) => {
                let buffer = DeviceBuffer::new(device, len.saturating_mul(8))?;
                // SAFETY: the range is the buffer. The gaps between fields are copied along with them,
                // and a checker must not find them unset.
                unsafe { device.zero(buffer.address(), buffer.bytes()) }.map(|()| Self::Device(buffer))
            }
        };
        allocate().or_else(|_| {
            drop(SPARES.try_lock().map(|mut spares| mem::take(&mut *spares)));
            allocate()
        })
    }

    fn spare(backend: Backend, len: usize) -> Option<Self> {
        let mut spares = SPARES.try_lock()?;
        let index = spares.iter().rposition(|spare| match (spare, backend) {
            (Self::Host(buffer), Backend::Cpu) => buffer.len() == len,
            (Self::Device(buffer), Backend::Cuda(device)) => {
                buffer.bytes() == 8 * len && buffer.device().ordinal == device.ordinal
            }
            _ => false,
        })?;
        Some(spares.remove(index))
    }
}

/// `count` arrays of one shape, [`Fields::stride`] doubles apart.
#[derive(Debug)]
pub struct Fields {
    shape: Shape,
    count: usize,
    /// `None` only while it is dropped.
    storage: Option<Storage>,
}

/// The distance between fields, such that they are aligned and do not share cache sets.
fn stride_of(backend: Backend, shape: Shape) -> usize {
    let odd_multiple_of = |unit| shape.points().next_multiple_of(unit) | unit;
    match backend {
        // A sweep works on a few rows of each field. The extra cache line is for the L1 cache.
        Backend::Cpu => odd_multiple_of(256) + 8,
        Backend::Cuda(_) => odd_multiple_of(32),
    }
}

impl Fields {
    /// Room for `count` arrays, with any content.
    pub fn new(backend: Backend, shape: Shape, count: usize) -> Result<Self> {
        let len = stride_of(backend, shape) * count;
        let storage = Storage::spare(backend, len).map_or_else(|| Storage::new(backend, len), Ok)?;
        Ok(Self { shape, count, storage: Some(storage) })
    }

    /// A copy of the host's arrays.
    pub fn from_host(backend: Backend, shape: Shape, arrays: &[&[f64]]) -> Result<Self> {
        let mut fields = Self::new(backend, shape, arrays.len())?;
        fields.upload(arrays.iter().copied().enumerate())?;
        Ok(fields)
    }

    /// The shape of each array.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of arrays.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The distance from one array to the next, in doubles.
    pub fn stride(&self) -> usize {
        stride_of(self.backend(), self.shape)
    }

    fn storage(&self) -> &Storage {
        self.storage.as_ref().expect("storage is there until the drop")
    }

    /// The back end that holds them.
    pub fn backend(&self) -> Backend {
        match self.storage() {
            Storage::Host(_) => Backend::Cpu,
            Storage::Device(buffer) => Backend::Cuda(buffer.device()),
        }
    }

    /// The arrays, which must be on the CPU.
    pub fn slices(&self) -> Vec<&[f64]> {
        let Storage::Host(buffer) = self.storage() else { panic!("the fields are on a GPU") };
        buffer.chunks(self.stride()).map(|field| &field[..self.shape.points()]).collect()
    }

    /// The arrays, which must be on the CPU.
    pub fn slices_mut(&mut self) -> Vec<&mut [f64]> {
        let (stride, points) = (self.stride(), self.shape.points());
        let Some(Storage::Host(buffer)) = &mut self.storage else { panic!("the fields are on a GPU") };
        buffer.chunks_mut(stride).map(|field| &mut field[..points]).collect()
    }

    /// The address of one array, which must be on a GPU.
    pub fn address(&self, field: usize) -> Address {
        let Storage::Device(buffer) = self.storage() else { panic!("the fields are on the CPU") };
        assert!(field < self.count);
        buffer.address() + (8 * field * self.stride()) as Address
    }

    /// The address of one array, for a copy of `len` doubles.
    fn address_for(&self, field: usize, len: usize) -> Address {
        assert_eq!(len, self.shape.points());
        self.address(field)
    }

    /// Copies whole arrays of the host into the fields with these numbers. No number may repeat.
    pub fn upload<'a>(&mut self, arrays: impl IntoIterator<Item = (usize, &'a [f64])>) -> Result {
        let arrays = arrays.into_iter();
        match self.backend() {
            Backend::Cpu => {
                let mut fields = self.slices_mut();
                copy_on_cpu(arrays.map(|(field, array)| (mem::take(&mut fields[field]), array)));
                Ok(())
            }
            // SAFETY: `address_for` checks that each range is one of our arrays.
            Backend::Cuda(device) => unsafe {
                device.upload(arrays.map(|(f, a)| (a, self.address_for(f, a.len()))))
            },
        }
    }

    /// Copies the fields with these numbers to whole arrays of the host.
    pub fn download<'a>(&self, arrays: impl IntoIterator<Item = (usize, &'a mut [f64])>) -> Result {
        download(self.backend(), arrays.into_iter().map(|(field, array)| ((self, field), array)))
    }

    /// Fills `arrays` from every field of `sets` in turn, with no pause between the sets.
    pub fn download_all(sets: &[Self], arrays: Vec<&mut [f64]>) -> Result {
        let fields = sets.iter().flat_map(|set| (0..set.count).map(move |field| (set, field)));
        sets.first().map_or(Ok(()), |set| download(set.backend(), fields.zip(arrays)))
    }

    /// Sets every value to zero.
    pub fn clear(&mut self) -> Result {
        match self.storage.as_mut().expect("storage is there until the drop") {
            Storage::Host(buffer) => buffer.fill(0.0),
            // SAFETY: the range is the buffer.
            Storage::Device(buffer) => unsafe { buffer.device().zero(buffer.address(), buffer.bytes()) }?,
        }
        Ok(())
    }

    /// A copy on the same back end.
    pub fn try_clone(&self) -> Result<Self> {
        let Backend::Cuda(device) = self.backend() else {
            return Self::from_host(Backend::Cpu, self.shape, &self.slices());
        };
        let copy = Self::new(self.backend(), self.shape, self.count)?;
        // SAFETY: both are our own allocations of this size.
        unsafe { device.copy(copy.address(0), self.address(0), 8 * self.count * self.stride()) }?;
        Ok(copy)
    }
}

/// Copies each field, given as its set and its number, to its array. All sets are on `backend`.
fn download<'a, 'b>(
    backend: Backend,
    pairs: impl Iterator<Item = ((&'a Fields, usize), &'b mut [f64])>,
) -> Result {
    let Backend::Cuda(device) = backend else {
        copy_on_cpu(pairs.map(|((set, field), array)| (array, set.slices()[field])));
        return Ok(());
    };
    let located = pairs.map(|((set, field), array)| (set.address_for(field, array.len()), array));
    // SAFETY: `address_for` checks that each range is one of our arrays.
    unsafe { device.download(located.map(|(address, array)| (array, address))) }
}

fn copy_on_cpu<'a, 'b>(pairs: impl Iterator<Item = (&'a mut [f64], &'b [f64])>) {
    const WORTH_THREADS: usize = 1 << 13;
    let (large, small): (Vec<_>, Vec<_>) = pairs.partition(|(_, source)| source.len() >= WORTH_THREADS);
    let copy = |(target, source): (&mut [f64], &[f64])| target.copy_from_slice(source);
    small.into_iter().for_each(copy);
    threads::for_each(large, copy);
}

impl Drop for Fields {
    fn drop(&mut self) {
        if let Some(mut spares) = SPARES.try_lock() {
            spares.extend(self.storage.take());
            if spares.len() > MAX_SPARES {
                spares.remove(0);
            }
        }
    }
}
