//! Ranks that are threads of this process.

use std::ffi::{c_int, c_void};
use std::slice;
use std::sync::mpsc::{Receiver, Sender, channel};

use gridgraft::mesh::network::{gridgraft_message, gridgraft_network};

#[derive(Default)]
pub struct Mailbox {
    to: Vec<Sender<Vec<f64>>>,
    from: Vec<Receiver<Vec<f64>>>,
    /// The address, length and sender of each message that is awaited.
    awaited: Vec<(usize, usize, usize)>,
}

impl Mailbox {
    pub fn of_ranks(count: usize) -> Vec<Self> {
        let mut all = Vec::from_iter((0..count).map(|_| Self::default()));
        for pair in 0..count * count {
            let (sender, receiver) = channel();
            all[pair / count].to.push(sender);
            all[pair % count].from.push(receiver);
        }
        all
    }

    pub fn network(&mut self) -> gridgraft_network {
        let context = (&raw mut *self).cast();
        gridgraft_network { post: Some(post), wait: Some(wait), context, takes_device_memory: 0 }
    }
}

unsafe extern "C" fn post(
    context: *mut c_void,
    receives: *const gridgraft_message,
    receive_count: c_int,
    sends: *const gridgraft_message,
    send_count: c_int,
) {
    let own = unsafe { &mut *context.cast::<Mailbox>() };
    for message in unsafe { slice::from_raw_parts(sends, send_count as usize) } {
        let values = unsafe { slice::from_raw_parts(message.values, message.count as usize) };
        own.to[message.peer as usize].send(values.into()).unwrap();
    }
    let awaited = unsafe { slice::from_raw_parts(receives, receive_count as usize) };
    own.awaited =
        awaited.iter().map(|it| (it.values as usize, it.count as usize, it.peer as usize)).collect();
}

unsafe extern "C" fn wait(context: *mut c_void) {
    let own = unsafe { &mut *context.cast::<Mailbox>() };
    for (address, len, peer) in own.awaited.drain(..) {
        unsafe { slice::from_raw_parts_mut(address as *mut f64, len) }
            .copy_from_slice(&own.from[peer].recv().unwrap());
    }
}
