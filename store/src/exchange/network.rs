//! What carries an exchange's messages. The store itself makes no MPI call.

use gridgraft_runtime::profile;

/// All that goes to one peer in an exchange, or all that comes from one.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// The other rank.
    pub peer: usize,
    /// Its first double.
    pub start: *mut f64,
    /// The number of its doubles.
    pub len: usize,
}

/// A way to the other ranks. The store is not locked while it is called.
pub trait Network {
    /// Whether a message may lie in a GPU's memory.
    fn takes_device_memory(&self) -> bool;

    /// Starts to receive and to send. The messages' memory is the network's until [`Self::wait`] returns.
    fn post(&mut self, receives: &[Message], sends: &[Message]);

    /// Waits for every message that has been posted.
    fn wait(&mut self);
}

/// Starts an exchange's messages, and counts them for the profile.
pub(super) fn post(network: &mut impl Network, receives: &[Message], sends: &[Message]) {
    let bytes = |messages: &[Message]| messages.iter().map(|message| message.len * size_of::<f64>()).sum();
    profile::count("exchanges", 1);
    profile::count("bytes received in exchanges", bytes(receives));
    profile::count("bytes sent in exchanges", bytes(sends));
    profile::apart("(posting messages)", 0, || network.post(receives, sends));
}
