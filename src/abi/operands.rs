//! Light work on the host's own arrays, each of which may be host, managed or device memory.
//!
//! The work goes to the data: to the GPU that holds an array, or else to the CPU. Only
//! `GRIDGRAFT_BACKEND` or the lack of a compiler overrules that. Arrays on the wrong side are copied.

use std::marker::PhantomData;
use std::ops::Range;
use std::{array, slice};

use bytemuck::Pod;
use gridgraft_engine::Placement;
use gridgraft_engine::cuda::{Address, Device, HostContext, Place, Programs, Scratch};
use gridgraft_engine::memory::HostBuffer;
use gridgraft_runtime::pages::{self, Access};
use gridgraft_runtime::{BackendChoice, Result, ensure, settings, warn};
use parking_lot::Mutex;

use super::pointers;

/// One array of a call.
#[derive(Debug)]
struct Operand<'a, T> {
    name: &'static str,
    start: *mut T,
    len: usize,
    place: Place,
    /// Whether the work needs the values that it holds before the call.
    is_read: bool,
    lifetime: PhantomData<&'a T>,
}

/// An array that the work reads.
#[derive(Debug)]
pub struct Input<'a, T>(Operand<'a, T>);

/// An array that the work writes.
#[derive(Debug)]
pub struct Output<'a, T>(Operand<'a, T>);

impl<T: Pod> Input<'_, T> {
    /// The `len` values at `pointer`. A null or misaligned pointer is refused.
    ///
    /// # Safety
    /// `pointer` is null or valid for `len` values, in memory of any kind, for the operand's lifetime.
    pub unsafe fn new(name: &'static str, pointer: *const T, len: usize) -> Result<Self> {
        Operand::new(name, pointer.cast_mut(), 0..len, true, Access::Read).map(Self)
    }
}

impl<T: Pod> Output<'_, T> {
    /// The part of an array in which the work writes every value, and reads none.
    ///
    /// # Safety
    /// As for [`Input::new`], with `part.end` values, which may be written.
    pub unsafe fn filled(name: &'static str, pointer: *mut T, part: Range<usize>) -> Result<Self> {
        Operand::new(name, pointer, part, false, Access::Write).map(Self)
    }

    /// An array that the work changes in place.
    ///
    /// # Safety
    /// As for [`Input::new`], with values that may be written.
    pub unsafe fn updated(name: &'static str, pointer: *mut T, len: usize) -> Result<Self> {
        Operand::new(name, pointer, 0..len, true, Access::Write).map(Self)
    }
}

impl<T: Pod> Operand<'_, T> {
    fn new(
        name: &'static str,
        pointer: *mut T,
        part: Range<usize>,
        is_read: bool,
        access: Access,
    ) -> Result<Self> {
        pointers::check(name, pointer)?;
        let fits = part.end.checked_mul(size_of::<T>()).is_some_and(|bytes| isize::try_from(bytes).is_ok());
        ensure!(fits, "{name} would have {} values, which is more than memory can hold", part.end);
        let (start, len) = (pointer.wrapping_add(part.start), part.len());
        pages::expose(start, len, access)?;
        let place = if len == 0 { Place::Host } else { Place::of(start)? };
        Ok(Self { name, start, len, place, is_read, lifetime: PhantomData })
    }

    fn address(&self) -> Address {
        self.start.addr() as Address
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn is_host_memory(&self) -> bool {
        matches!(self.place, Place::Host)
    }

    /// A stand-in that the CPU can use, if this is device memory.
    fn host_copy(&self) -> Result<Option<HostBuffer<T>>> {
        let Place::Device(device) = self.place else { return Ok(None) };
        let mut copy = HostBuffer::new(self.len)?;
        if self.is_read {
            // SAFETY: the constructor's contract.
            unsafe { device.download([(&mut *copy, self.address())]) }?;
        }
        Ok(Some(copy))
    }
}

/// Calls `on_cpu` or `on_gpu`, with the arrays where it can use them, and waits for the result.
///
/// The work follows what the host has queued on the default stream. An output that overlaps another
/// operand is refused. `on_gpu` only queues its kernels.
pub fn run<'a, T: Pod, const I: usize, const O: usize>(
    placement: &Placement,
    inputs: [Input<'a, T>; I],
    outputs: [Output<'a, T>; O],
    on_cpu: impl FnOnce([&[T]; I], [&mut [T]; O]) -> Result,
    on_gpu: impl FnOnce(&'static Device, [Address; I], [Address; O]) -> Result,
) -> Result {
    let operands: Vec<_> = inputs.map(|i| i.0).into_iter().chain(outputs.map(|o| o.0)).collect();
    for (number, output) in operands.iter().enumerate().skip(I) {
        for other in &operands[..number] {
            let (name, start) = (output.name, output.start);
            let apart = !pointers::overlap(start, output.len, other.start, other.len);
            ensure!(apart, "{name} at {start:p} overlaps {} at {:p}", other.name, other.start);
        }
    }
    match choose(placement, &operands)? {
        None => run_on_cpu(&operands, on_cpu),
        Some(device) => run_on_gpu(device, &operands, on_gpu),
    }
}

/// The GPU to run on, or `None` for the CPU.
fn choose<T>(placement: &Placement, operands: &[Operand<T>]) -> Result<Option<&'static Device>> {
    let choice = settings()?.backend;
    if choice == BackendChoice::Cpu {
        return Ok(None);
    }
    Ok(match (owner(operands)?, choice) {
        (None, BackendChoice::Cuda) => placement.device()?,
        (Some(device), _) if has_kernels(device, placement.programs(), choice)? => Some(device),
        _ => None,
    })
}

/// The GPU that holds the device memory, or failing that the managed memory.
fn owner<T>(operands: &[Operand<T>]) -> Result<Option<&'static Device>> {
    let (mut bound, mut managed) = (None, None);
    for &Operand { name, place, .. } in operands {
        match place {
            Place::Host => {}
            Place::Managed(device) => managed = managed.or(Some(device)),
            Place::Device(device) => {
                let (first_name, first) = *bound.get_or_insert((name, device));
                let (here, there) = (device.ordinal, first.ordinal);
                ensure!(here == there, "{name} is on GPU {here}, but {first_name} is on GPU {there}");
            }
        }
    }
    Ok(bound.map(|(_, device)| device).or(managed))
}

/// Whether kernels can be had for `device`. If not, `cuda` fails, and `auto` says so once.
fn has_kernels(device: &Device, programs: Programs, choice: BackendChoice) -> Result<bool> {
    static KNOWN: Mutex<Vec<(usize, bool)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock();
    if let Some(&(_, answer)) = known.iter().find(|(ordinal, _)| *ordinal == device.ordinal) {
        return Ok(answer);
    }
    let answer = match device.check_compiler(programs) {
        Ok(()) => true,
        Err(error) if choice == BackendChoice::Cuda => return Err(error.about("GRIDGRAFT_BACKEND is cuda")),
        Err(error) => {
            warn(format_args!("running on the CPU, with copies of the arrays on {device}: {error}"));
            false
        }
    };
    known.push((device.ordinal, answer));
    Ok(answer)
}

fn run_on_cpu<T: Pod, const I: usize, const O: usize>(
    operands: &[Operand<T>],
    work: impl FnOnce([&[T]; I], [&mut [T]; O]) -> Result,
) -> Result {
    finish_queued_work(operands)?;
    let mut copies = operands.iter().map(Operand::host_copy).collect::<Result<Vec<_>>>()?;
    let mut start = |i: usize| copies[i].as_mut().map_or(operands[i].start, |copy| copy.as_mut_ptr());
    // SAFETY: the constructors' contracts. The CPU can use each start, and no output overlaps anything.
    let (inputs, outputs) = unsafe {
        (
            array::from_fn(|i| slice::from_raw_parts(start(i), operands[i].len)),
            array::from_fn(|o| slice::from_raw_parts_mut(start(I + o), operands[I + o].len)),
        )
    };
    work(inputs, outputs)?;
    for (output, copy) in operands.iter().zip(&copies).skip(I) {
        if let (Place::Device(device), Some(copy)) = (output.place, copy) {
            // SAFETY: the constructor's contract.
            unsafe { device.upload([(&**copy, output.address())]) }?;
            device.finish()?;
        }
    }
    Ok(())
}

fn run_on_gpu<T: Pod, const I: usize, const O: usize>(
    device: &'static Device,
    operands: &[Operand<T>],
    work: impl FnOnce(&'static Device, [Address; I], [Address; O]) -> Result,
) -> Result {
    let room = |operand: &Operand<T>| operand.bytes().next_multiple_of(256);
    let staged_bytes = operands.iter().filter(|operand| operand.is_host_memory()).map(room).sum();
    if staged_bytes == 0 {
        let address = |i: usize| operands[i].address();
        work(device, array::from_fn(address), array::from_fn(|o| address(I + o)))?;
        return device.finish();
    }
    finish_queued_work(operands)?;
    let scratch = Scratch::take(device, staged_bytes)?;
    let (mut addresses, mut staged, mut free) = (Vec::new(), Vec::new(), scratch.address());
    for (number, operand) in operands.iter().enumerate() {
        addresses.push(if operand.is_host_memory() { free } else { operand.address() });
        if operand.is_host_memory() {
            staged.push((number, operand, free));
            free += room(operand) as Address;
        }
    }
    let (read, written) = (staged.iter().filter(|s| s.1.is_read), staged.iter().filter(|s| s.0 >= I));
    // SAFETY: the constructors' contracts, for host memory. The scratch has room at each address.
    unsafe {
        device.upload(read.map(|&(_, host, copy)| (slice::from_raw_parts(host.start, host.len), copy)))?;
        work(device, array::from_fn(|i| addresses[i]), array::from_fn(|o| addresses[I + o]))?;
        device.download(
            written.map(|&(_, host, copy)| (slice::from_raw_parts_mut(host.start, host.len), copy)),
        )?;
    }
    device.finish()
}

/// Waits for the default streams whose work may be writing to managed or pinned operands.
fn finish_queued_work<T>(operands: &[Operand<T>]) -> Result {
    HostContext::current().map_or(Ok(()), |context| context.finish())?;
    operands.iter().try_for_each(|operand| match operand.place {
        Place::Managed(device) => device.finish(),
        _ => Ok(()),
    })
}
