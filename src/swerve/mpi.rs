//! The ranks of an MPI communicator.

use std::ffi::c_int;
use std::mem::{self, MaybeUninit};
use std::ptr;

use gridgraft_runtime::{Result, ensure};
use mpi_sys::{self as sys, MPI_Comm};

use super::Ranks;

/// The most values in one message, since MPI counts with an `int`.
const MESSAGE_LEN: usize = 1 << 30;

/// Calls a function of MPI. The caller supplies the `unsafe` and its reason.
macro_rules! mpi {
    ($function:ident($($argument:expr),* $(,)?)) => {
        check(stringify!($function), sys::$function($($argument),*))
    };
}

fn check(function: &str, status: c_int) -> Result {
    ensure!(status == 0, "{function} failed with error {status}");
    Ok(())
}

/// Our own duplicate of the host's communicator, so that its messages and ours never meet.
pub struct Communicator {
    comm: MPI_Comm,
    rank: usize,
    size: usize,
}

impl Communicator {
    /// Joins the `size` ranks of `comm`. A run on one rank gets none, and makes no call to MPI.
    ///
    /// # Safety
    /// If `size` is above 1, `comm` is an `MPI_Comm` of the host's MPI, and all its ranks call this.
    pub unsafe fn join<Handle>(comm: Handle, rank: c_int, size: c_int) -> Result<Option<Self>> {
        ensure!(
            (0..size).contains(&rank),
            "rank is {rank}, but must be from 0 to below size, which is {size}"
        );
        if size == 1 {
            return Ok(None);
        }
        let is_ours = size_of::<Handle>() == size_of::<MPI_Comm>();
        ensure!(is_ours, "comm belongs to another MPI than the one that gridgraft was built with");
        let [mut started, mut ended, mut true_rank, mut true_size] = [0; 4];
        // SAFETY: the caller's contract. `comm` has the right size, and the pointers are to locals.
        unsafe {
            mpi!(MPI_Initialized(&mut started))?;
            mpi!(MPI_Finalized(&mut ended))?;
            ensure!(started != 0 && ended == 0, "size is {size}, but MPI is not running");
            let mut comm: MPI_Comm = mem::transmute_copy(&comm);
            mpi!(MPI_Comm_rank(comm, &mut true_rank))?;
            mpi!(MPI_Comm_size(comm, &mut true_size))?;
            ensure!(size == true_size, "size is {size}, but comm has {true_size} ranks");
            mpi!(MPI_Comm_dup(comm, &mut comm))?;
            let joined = Self { comm, rank: true_rank as usize, size: size as usize };
            let checked = (rank == true_rank).then_some(());
            let mismatch =
                || gridgraft_runtime::error!("rank is {rank}, but this process is rank {true_rank} of comm");
            super::agree(Some(&joined), checked.ok_or_else(mismatch)).map(|()| Some(joined))
        }
    }
}

impl Ranks for Communicator {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn swap(&self, peer: usize, outgoing: &[f32], incoming: &mut [f32]) -> Result {
        let messages = outgoing.len().max(incoming.len()).div_ceil(MESSAGE_LEN);
        let (mut outgoing, mut incoming) = (outgoing.chunks(MESSAGE_LEN), incoming.chunks_mut(MESSAGE_LEN));
        let (peer, tag, mut status) = (peer as c_int, 0, MaybeUninit::uninit());
        (0..messages).try_for_each(|_| {
            let (sent, received) = (outgoing.next().unwrap_or_default(), incoming.next().unwrap_or_default());
            // SAFETY: each buffer has the length that is given with it.
            unsafe {
                mpi!(MPI_Sendrecv(
                    sent.as_ptr().cast(),
                    sent.len() as c_int,
                    sys::RSMPI_FLOAT,
                    peer,
                    tag,
                    received.as_mut_ptr().cast(),
                    received.len() as c_int,
                    sys::RSMPI_FLOAT,
                    peer,
                    tag,
                    self.comm,
                    status.as_mut_ptr(),
                ))
            }
        })
    }

    fn all(&self, holds: bool) -> Result<bool> {
        let (own, mut least) = (i32::from(holds), 0_i32);
        let (input, output) = (ptr::from_ref(&own).cast(), ptr::from_mut(&mut least).cast());
        // SAFETY: both pointers are to one `i32`.
        unsafe { mpi!(MPI_Allreduce(input, output, 1, sys::RSMPI_INT32_T, sys::RSMPI_MIN, self.comm)) }?;
        Ok(least == 1)
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        // SAFETY: the duplicate is ours, and is not used again.
        _ = unsafe { mpi!(MPI_Comm_free(&mut self.comm)) };
    }
}
