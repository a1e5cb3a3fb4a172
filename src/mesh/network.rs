//! The adapter's way to the other ranks, as an exchange takes it.

// These are C's types.
#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_void};

use gridgraft_runtime::{Result, error, profile, settings};
use gridgraft_store::exchange::{Message, Network};

use crate::abi::pointers::value;

/// Doubles that go to another rank, or come from one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_message {
    /// The first of them.
    pub values: *mut f64,
    /// How many there are.
    pub count: c_int,
    /// The other rank.
    pub peer: c_int,
}

/// The functions that carry messages. Neither may throw, or use a block's arrays.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_network {
    /// Starts to receive some messages, and to send others. Those of one peer must arrive in their order.
    pub post: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            receives: *const gridgraft_message,
            receive_count: c_int,
            sends: *const gridgraft_message,
            send_count: c_int,
        ),
    >,
    /// Waits for every message that has been posted.
    pub wait: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// What both functions are given.
    pub context: *mut c_void,
    /// Whether a message may lie in a GPU's memory. `GRIDGRAFT_DEVICE_MPI` overrules it.
    pub takes_device_memory: c_int,
}

/// A network whose functions can be called, under the settings.
pub struct Callbacks {
    post: unsafe extern "C" fn(*mut c_void, *const gridgraft_message, c_int, *const gridgraft_message, c_int),
    wait: unsafe extern "C" fn(*mut c_void),
    context: *mut c_void,
    takes_device_memory: bool,
    /// The most doubles of one message. It fits an `int`.
    longest: usize,
}

impl Callbacks {
    /// # Safety
    /// `network` is null or valid, and its functions may be called with its context while the result lives.
    pub unsafe fn read(network: *const gridgraft_network) -> Result<Self> {
        // SAFETY: it is null or one record.
        let network = unsafe { value("network", network) }?;
        let settings = settings()?;
        Ok(Self {
            post: network.post.ok_or_else(|| error!("network.post is null"))?,
            wait: network.wait.ok_or_else(|| error!("network.wait is null"))?,
            context: network.context,
            takes_device_memory: settings.device_mpi.unwrap_or(network.takes_device_memory != 0),
            longest: settings.message_bytes / size_of::<f64>(),
        })
    }

    /// Cuts messages into parts that MPI can count.
    fn split(&self, messages: &[Message]) -> Vec<gridgraft_message> {
        let parts = messages.iter().flat_map(|&Message { peer, start, len }| {
            (0..len).step_by(self.longest).map(move |first| gridgraft_message {
                values: start.wrapping_add(first),
                count: self.longest.min(len - first) as c_int,
                peer: peer as c_int,
            })
        });
        parts.collect()
    }
}

impl Network for Callbacks {
    fn takes_device_memory(&self) -> bool {
        self.takes_device_memory
    }

    fn post(&mut self, receives: &[Message], sends: &[Message]) {
        let [receives, sends] = [receives, sends].map(|messages| self.split(messages));
        profile::count("messages sent in exchanges", sends.len());
        // SAFETY: the contract of `read`, and each list has its length.
        unsafe {
            (self.post)(
                self.context,
                receives.as_ptr(),
                receives.len() as c_int,
                sends.as_ptr(),
                sends.len() as c_int,
            );
        }
    }

    fn wait(&mut self) {
        // SAFETY: the contract of `read`.
        unsafe { (self.wait)(self.context) }
    }
}
