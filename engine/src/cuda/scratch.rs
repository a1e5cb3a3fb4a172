//! Device memory that one call uses and the next takes over, since getting it costs more than a small copy.

use gridgraft_runtime::Result;
use parking_lot::Mutex;

use super::{Address, Device, DeviceBuffer};

/// The default stream orders the work of one user before that of the next.
static SPARE: Mutex<Option<DeviceBuffer>> = Mutex::new(None);
const LARGEST_SPARE: usize = 64 << 20;

/// Scratch on a device, for work on the default stream. It may be dropped while that work is queued.
pub struct Scratch(Option<DeviceBuffer>);

impl Scratch {
    /// At least `bytes` of memory, aligned to 256, with any content.
    pub fn take(device: &'static Device, bytes: usize) -> Result<Self> {
        let spare = SPARE.try_lock().and_then(|mut spare| spare.take());
        let fitting =
            spare.filter(|spare| spare.device().ordinal == device.ordinal && spare.bytes() >= bytes);
        fitting.map_or_else(|| DeviceBuffer::new(device, bytes), Ok).map(Some).map(Self)
    }

    /// The address of its first byte.
    pub fn address(&self) -> Address {
        self.0.as_ref().expect("the buffer is there until the drop").address()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(mut spare) = SPARE.try_lock() {
            *spare = self.0.take_if(|buffer| buffer.bytes() <= LARGEST_SPARE);
        }
    }
}
