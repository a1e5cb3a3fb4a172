//! A small host: blocks, states, buffers, and processes with settings of their own.

// Each test binary uses a part of it.
#![allow(dead_code)]

mod child;
pub mod schemes;

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{array, ptr, slice};

use gridgraft::amss::PLACEMENT;
use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::step::*;
use gridgraft::support::gridgraft_last_error;
use gridgraft_engine::cuda::{Address, Device, DeviceBuffer};
use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::SPEED;
use proptest::test_runner::{Config, RngSeed};

pub use self::child::*;

pub const UNTOUCHED: f64 = -777.0;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Small values that differ from place to place and from seed to seed.
pub fn noise(seed: usize, len: usize) -> Vec<f64> {
    (0..len).map(|n| 0.05 * (12.9898 * n as f64 + 78.233 * seed as f64 + 0.5).sin()).collect()
}

#[track_caller]
pub fn ok(status: c_int) {
    assert_eq!(status, 0, "{}", last_error());
}

#[track_caller]
pub fn refused(status: c_int, words: &str) {
    assert_eq!(status, 1, "the call was accepted");
    assert!(last_error().contains(words), "\"{words}\" is not in: {}", last_error());
}

pub fn last_error() -> String {
    unsafe { CStr::from_ptr(gridgraft_last_error()) }.to_string_lossy().into_owned()
}

/// Host arrays, and the key that names them.
pub struct State {
    pub arrays: Vec<Vec<f64>>,
    pointers: Vec<*mut f64>,
}

impl State {
    pub fn new(mut arrays: Vec<Vec<f64>>) -> Self {
        Self { pointers: arrays.iter_mut().map(Vec::as_mut_ptr).collect(), arrays }
    }

    /// A key of arrays that belong to the caller.
    pub fn of_pointers(pointers: Vec<*mut f64>) -> Self {
        Self { arrays: Vec::new(), pointers }
    }

    pub fn key(&self) -> *const *mut f64 {
        self.pointers.as_ptr()
    }

    pub fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }

    /// A key of the arrays with these numbers, which stay this state's.
    pub fn select(&self, numbers: &[usize]) -> Self {
        Self { arrays: Vec::new(), pointers: numbers.iter().map(|&n| self.pointers[n]).collect() }
    }
}

/// A "device buffer".
pub enum Buffer {
    Host(Vec<f64>),
    Device(DeviceBuffer),
}

impl Buffer {
    /// One that suits the back end.
    pub fn new(values: &[f64]) -> Self {
        match PLACEMENT.device().unwrap() {
            None => Self::Host(values.to_vec()),
            Some(device) => Self::on(device, values),
        }
    }

    pub fn on(device: &'static Device, values: &[f64]) -> Self {
        let buffer = DeviceBuffer::new(device, size_of_val(values)).unwrap();
        unsafe { device.upload([(values, buffer.address())]) }.unwrap();
        Self::Device(buffer)
    }

    pub fn pointer(&mut self) -> *mut f64 {
        match self {
            Self::Host(values) => values.as_mut_ptr(),
            Self::Device(buffer) => buffer.address() as *mut f64,
        }
    }

    pub fn read(&self) -> Vec<f64> {
        match self {
            Self::Host(values) => values.clone(),
            Self::Device(buffer) => {
                read_buffer(buffer.address() as *const f64, buffer.bytes() / 8, Some(buffer.device()))
            }
        }
    }
}

pub fn read_buffer(pointer: *const f64, len: usize, device: Option<&'static Device>) -> Vec<f64> {
    let Some(device) = device else { return unsafe { slice::from_raw_parts(pointer, len) }.to_vec() };
    let mut values = vec![0.0; len];
    unsafe { device.download([(values.as_mut_slice(), pointer as Address)]) }.unwrap();
    values
}

/// The arguments of a substep, but for its two states.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub matter: Matter,
    pub sources: Option<&'a State>,
    pub stage: c_int,
    pub dt: f64,
    pub dissipation: f64,
    /// The outer faces radiate on level 0, and are frozen on the others.
    pub level: c_int,
    /// Whether the block is all of its level. If not, it has no outer faces.
    pub whole_level: bool,
    /// A `bbox` to pass in place of the one that follows from that.
    pub bounds: Option<[f64; 6]>,
    /// Mirror signs to pass in place of the model's. An empty list is passed as null.
    pub signs: Option<&'a [[f64; 3]]>,
    pub co: c_int,
    pub enforce: c_int,
    pub resident: c_int,
}

pub const STEP: Step = Step {
    matter: Matter::Vacuum,
    sources: None,
    stage: 0,
    dt: 0.01,
    dissipation: 0.1,
    level: 1,
    whole_level: true,
    bounds: None,
    signs: None,
    co: 1,
    enforce: 1,
    resident: 1,
};

/// A block with a tag of its own, which is released at the end.
pub struct Block {
    pub tag: *mut c_void,
    pub ex: [c_int; 3],
    pub axes: [Vec<f64>; 3],
    pub symmetry: c_int,
}

impl Block {
    /// A block whose corner is the origin.
    pub fn new(ex: [c_int; 3]) -> Self {
        Self::at(ex, [0.0; 3], 0.125)
    }

    pub fn at(ex: [c_int; 3], corner: [f64; 3], spacing: f64) -> Self {
        static TAGS: AtomicUsize = AtomicUsize::new(1);
        let axes =
            array::from_fn(|a| (0..ex[a]).map(|n| corner[a] + (f64::from(n) + 0.5) * spacing).collect());
        Self { tag: ptr::without_provenance_mut(TAGS.fetch_add(1, Relaxed)), ex, axes, symmetry: 0 }
    }

    pub fn ex(&self) -> *const c_int {
        self.ex.as_ptr()
    }

    pub fn xyz(&self) -> [*const f64; 3] {
        self.axes.each_ref().map(|axis| axis.as_ptr())
    }

    pub fn points(&self) -> usize {
        self.ex.iter().product::<c_int>() as usize
    }

    pub fn index(&self, [i, j, k]: [c_int; 3]) -> usize {
        (i + self.ex[0] * (j + self.ex[1] * k)) as usize
    }

    /// The coordinates of each point.
    pub fn positions(&self) -> impl Iterator<Item = [f64; 3]> {
        let [xs, ys, zs] = &self.axes;
        zs.iter().flat_map(move |&z| ys.iter().flat_map(move |&y| xs.iter().map(move |&x| [x, y, z])))
    }

    /// Whether the domain is mirrored along `axis`.
    pub fn has_mirror(&self, axis: usize) -> bool {
        self.symmetry == 2 || (self.symmetry == 1 && axis == 2)
    }

    /// The two corners of a domain that ends at this block's faces, or else at a mirror.
    pub fn bounds(&self) -> [f64; 6] {
        let low = |axis| if self.has_mirror(axis) { 0.0 } else { self.axes[axis][0] };
        array::from_fn(|n| if n < 3 { low(n) } else { *self.axes[n - 3].last().unwrap() })
    }

    pub fn state(&self, count: usize, seed: usize) -> State {
        State::new((0..count).map(|field| noise(100 * seed + field, self.points())).collect())
    }

    pub fn filled(&self, count: usize, value: f64) -> State {
        State::new(vec![vec![value; self.points()]; count])
    }

    /// A state with `value(field, coordinates)` at each point.
    pub fn sampled(&self, count: usize, value: impl Fn(usize, [f64; 3]) -> f64) -> State {
        State::new(
            (0..count).map(|field| self.positions().map(|point| value(field, point)).collect()).collect(),
        )
    }

    pub fn upload(&self, state: &State) -> c_int {
        unsafe { bssn_cuda_upload_resident_state_count(self.tag, self.ex(), state.key(), state.count()) }
    }

    pub fn download<'a>(&self, state: &'a mut State) -> &'a [Vec<f64>] {
        ok(unsafe {
            bssn_cuda_download_resident_state_count_if_present(
                self.tag,
                self.ex(),
                state.key(),
                state.count(),
            )
        });
        &state.arrays
    }

    /// Sets one point of one field of a bank.
    pub fn poke(&self, state: &State, field: c_int, [i, j, k]: [c_int; 3], mut value: f64) -> c_int {
        let unpack = bssn_cuda_unpack_state_region_from_host_buffer_for_host_views;
        unsafe {
            unpack(self.tag, state.key(), state.count(), field, &mut value, self.ex(), i, j, k, 1, 1, 1)
        }
    }

    pub fn step(&self, step: Step, input: &State, output: &State) -> c_int {
        let (tag, ex, [x, y, z], from, to) = (self.tag, self.ex(), self.xyz(), input.key(), output.key());
        let bounds = if step.whole_level { self.bounds() } else { [-1e3, -1e3, -1e3, 1e3, 1e3, 1e3] };
        let (bounds, signs) = (step.bounds.unwrap_or(bounds), step.signs.unwrap_or(step.matter.parity()));
        let soa = if signs.is_empty() { ptr::null() } else { signs.as_ptr().cast() };
        let (speed, bbox) = (SPEED.as_ptr(), bounds.as_ptr());
        let Step { dt, dissipation, stage, level, co, enforce, resident, .. } = &step;
        let (radiate, symmetry, floor) = (&c_int::from(*level == 0), &self.symmetry, &-0.99999);
        let sources = step.sources.map_or(ptr::null(), State::key);
        macro_rules! call {
            ($symbol:ident, [$($sources:expr)?], [$($no_matter:expr)?]) => {
                unsafe {
                    $symbol(
                        tag, ex, x, y, z, from, to, $($sources,)? speed, soa, bbox, dt, &0.0, stage, radiate,
                        symmetry, level, dissipation, co, $($no_matter,)? resident, enforce, floor,
                    )
                }
            };
        }
        match step.matter {
            Matter::Vacuum => call!(bssn_cuda_rk4_substep, [sources], [&1]),
            Matter::Given => call!(bssn_cuda_rk4_substep, [sources], [&0]),
            Matter::Scalar => call!(bssn_escalar_cuda_rk4_substep, [], []),
            Matter::Maxwell => call!(bssn_em_cuda_rk4_substep, [sources], []),
        }
    }

    /// The result of one stage on a copy of `input`. Its banks are left with nothing to write back.
    pub fn stepped(&self, step: Step, input: &State) -> Vec<Vec<f64>> {
        let (mut input, mut output) =
            (State::new(input.arrays.clone()), self.filled(input.arrays.len(), UNTOUCHED));
        ok(self.upload(&input));
        ok(self.step(step, &input, &output));
        self.download(&mut output);
        self.download(&mut input);
        output.arrays
    }

    pub fn constraints(&self) -> Vec<Vec<f64>> {
        let outputs = self.filled(7, UNTOUCHED);
        ok(unsafe { bssn_cuda_download_constraint_outputs(self.ex(), outputs.key()) });
        outputs.arrays
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        bssn_cuda_release_step_ctx(self.tag);
    }
}
