//! Random sequences of calls, with keys that overlap, against a plain model of what each array holds.

use std::ffi::c_int;
use std::ptr;

use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::levels::bssn_cuda_prepare_inter_time_level;
use proptest::prelude::*;

use crate::common::*;

const FIELDS: usize = 24;
const ARRAYS: usize = 8 * FIELDS;
const EX: [c_int; 3] = [3, 2, 2];

/// The number of the array of each field.
type Key = Vec<usize>;

/// Eight keys that lie apart, three that mix their arrays, and two fragments.
fn keys() -> Vec<Key> {
    let mut keys = Vec::from_iter((0..8).map(|n| Key::from_iter(n * FIELDS..(n + 1) * FIELDS)));
    keys.push((0..FIELDS).map(|field| field + FIELDS * (field % 2)).collect());
    keys.push(keys[2].iter().rev().copied().collect());
    keys.push((FIELDS / 2..3 * FIELDS / 2).collect());
    keys.extend([keys[0][..2].to_vec(), keys[3][..5].to_vec()]);
    keys
}

/// A call. `None` is the current bank.
#[derive(Clone, Debug)]
enum Call {
    Upload(Key),
    Download(Key),
    DownloadIfPresent(Key),
    /// With a field and an array.
    UploadField(usize, usize),
    DownloadField(usize, usize),
    CopyPointOut(usize, usize),
    Pack(Option<Key>),
    Unpack(Option<Key>),
    Average(Key, Key, Key),
    /// A stage of length zero, which copies one state to another, and whether it is resident.
    Step(Key, Key, bool),
    KeepOnly(Key),
    Release,
    HostWrites(usize),
}

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let (any, whole) = (|| prop::sample::select(keys()), || prop::sample::select(keys()[..11].to_vec()));
    let call =
        (0..46, any(), [whole(), whole(), whole()], 0..FIELDS).prop_map(|(kind, key, [a, b, c], field)| {
            match kind {
                0..3 => Call::Upload(key),
                3..6 => Call::Download(a),
                6..9 => Call::DownloadIfPresent(key),
                9..12 => Call::UploadField(field, a[field]),
                12..15 => Call::DownloadField(field, a[field]),
                15..17 => Call::CopyPointOut(field, a[field]),
                17..22 => Call::Pack((field > 6).then_some(key)),
                22..30 => Call::Unpack((field > 6).then_some(key)),
                30..33 => Call::Average(a, b, c),
                33..40 => Call::Step(a, b, field > 8),
                40 => Call::KeepOnly(key),
                41 if field < 6 => Call::Release,
                _ => Call::HostWrites(a[field]),
            }
        });
    prop::collection::vec(call, 1..80)
}

#[derive(Clone, Default)]
struct Array {
    host: Vec<f64>,
    /// The back end's values, and whether the host lacks them.
    copy: Option<(Vec<f64>, bool)>,
    /// Whether the library has left a state in it.
    returned: bool,
}

struct Model {
    arrays: Vec<Array>,
    /// Oldest first.
    banks: Vec<Key>,
    current: Option<Key>,
}

impl Model {
    /// The youngest bank with these arrays for these fields.
    fn find(&self, pairs: &[(usize, usize)]) -> Option<Key> {
        let has = |bank: &&Key| pairs.iter().all(|(field, array)| bank.get(*field) == Some(array));
        self.banks.iter().rfind(has).cloned()
    }

    fn bank_of(&self, key: &Key) -> Option<Key> {
        self.find(&Vec::from_iter(key.iter().copied().enumerate()))
    }

    fn is_strange(&self, array: usize) -> bool {
        self.arrays[array].copy.is_none() && !self.arrays[array].returned
    }

    fn write_back(&mut self, arrays: &[usize]) {
        for &array in arrays {
            if let Array { host, copy: Some((values, newer @ true)), .. } = &mut self.arrays[array] {
                (*host, *newer) = (values.clone(), false);
            }
        }
    }

    fn hand_back(&mut self, array: usize) {
        (self.arrays[array].copy, self.arrays[array].returned) = (None, true);
    }

    /// Makes the bank of `key` the youngest and the current one.
    fn touch(&mut self, key: &Key) {
        let bank = self.bank_of(key).unwrap_or_else(|| key.clone());
        self.banks.retain(|other| !bank.starts_with(other));
        self.banks.push(bank.clone());
        self.current = Some(bank);
        if self.banks.len() > 6 {
            let oldest = self.banks.remove(0);
            self.write_back(&oldest);
            let unused =
                Vec::from_iter(oldest.into_iter().filter(|array| !self.banks.concat().contains(array)));
            unused.into_iter().for_each(|array| self.hand_back(array));
        }
    }

    /// The arrays of the bank that a call means, each with a copy. It has `count` fields.
    fn open(&mut self, key: Option<&Key>, count: usize, touch: bool) -> Option<Key> {
        let bank =
            key.map(|key| self.bank_of(key).unwrap_or_else(|| key.clone())).or(self.current.clone())?;
        bank.get(count - 1)?;
        for &array in &bank {
            let Array { host, copy, .. } = &mut self.arrays[array];
            copy.get_or_insert_with(|| (host.clone(), false));
        }
        if touch || key.is_some() {
            self.touch(&bank);
        }
        Some(bank)
    }

    fn copy(&mut self, array: usize) -> &mut (Vec<f64>, bool) {
        self.arrays[array].copy.as_mut().unwrap()
    }

    fn read(&mut self, key: &Key) -> Vec<Vec<f64>> {
        self.open(Some(key), key.len(), true);
        key.iter().map(|&array| self.copy(array).0.clone()).collect()
    }

    fn set(&mut self, key: &Key, values: Vec<Vec<f64>>, newer: bool) {
        key.iter().zip(values).for_each(|(&array, values)| self.arrays[array].copy = Some((values, newer)));
        self.touch(key);
    }

    fn download(&mut self, pairs: &[(usize, usize)], fills_strangers: bool) -> Option<()> {
        let strange = Vec::from_iter(pairs.iter().filter(|pair| fills_strangers && self.is_strange(pair.1)));
        if let Some((last, _)) = strange.last() {
            let bank = self.open(None, last + 1, false)?;
            strange
                .iter()
                .for_each(|&&(field, array)| self.arrays[array].host = self.copy(bank[field]).0.clone());
        }
        self.current = self.find(pairs).or(self.current.take());
        self.write_back(&Vec::from_iter(pairs.iter().map(|pair| pair.1)));
        Some(())
    }

    /// Gives `None` if the call is refused. `buffer` has the first point of each field.
    fn apply(&mut self, call: &Call, buffer: &mut [f64]) -> Option<()> {
        let pairs = |key: &Key| Vec::from_iter(key.iter().copied().enumerate());
        match *call {
            Call::Upload(ref key) => {
                self.set(key, key.iter().map(|&a| self.arrays[a].host.clone()).collect(), false)
            }
            Call::Download(ref key) => self.download(&pairs(key), true)?,
            Call::DownloadIfPresent(ref key) => self.download(&pairs(key), false)?,
            Call::DownloadField(field, array) => self.download(&[(field, array)], true)?,
            Call::UploadField(0, array) if self.banks.is_empty() => {
                self.apply(&Call::Upload(vec![array]), buffer)?
            }
            Call::UploadField(field, array) => {
                let values = self.arrays[array].host.clone();
                if self.is_strange(array) {
                    let bank = self.open(None, field + 1, true)?;
                    *self.copy(bank[field]) = (values, true);
                } else if let Some(copy) = &mut self.arrays[array].copy {
                    *copy = (values, false);
                }
                self.find(&[(field, array)]).inspect(|bank| self.touch(bank));
            }
            Call::CopyPointOut(field, array) => {
                let source = self.open(None, field + 1, false)?[field];
                let value = self.copy(source).0[0];
                self.arrays[array].host[0] = value;
                if let Some((values, newer)) = self.arrays[array].copy.as_mut().filter(|_| array != source) {
                    (values[0], *newer) = (value, true);
                }
            }
            Call::Pack(ref key) | Call::Unpack(ref key) => {
                let (count, writes) =
                    (key.as_ref().map_or(FIELDS, Vec::len), matches!(call, Call::Unpack(_)));
                for (&array, value) in self.open(key.as_ref(), count, writes)?[..count].iter().zip(buffer) {
                    let (values, newer) = self.copy(array);
                    if writes { (values[0], *newer) = (*value, true) } else { *value = values[0] }
                }
            }
            Call::Average(ref a, ref b, ref target) => {
                let (mut sum, other) = (self.read(a), self.read(b));
                sum.iter_mut()
                    .flatten()
                    .zip(other.iter().flatten())
                    .for_each(|(a, b)| *a = 0.5 * *a + 0.5 * b);
                self.set(target, sum, true);
            }
            Call::Step(ref input, ref output, true) => {
                let values = self.read(input);
                self.set(output, values, true);
            }
            Call::Step(ref input, ref output, false) => {
                let latest = |array: &Array| {
                    array.copy.clone().filter(|copy| copy.1).map_or(array.host.clone(), |copy| copy.0)
                };
                for (&array, values) in
                    output.iter().zip(Vec::from_iter(input.iter().map(|&a| latest(&self.arrays[a]))))
                {
                    self.arrays[array].host = values;
                    self.hand_back(array);
                }
            }
            Call::KeepOnly(ref key) => self.bank_of(key).map_or((), |bank| self.keep_only(Some(bank))),
            Call::Release => self.keep_only(None),
            Call::HostWrites(array) => self.arrays[array].host[1] = buffer[0],
        }
        Some(())
    }

    fn keep_only(&mut self, bank: Option<Key>) {
        for (_, array) in
            self.arrays.iter_mut().enumerate().filter(|(n, _)| !bank.iter().flatten().any(|kept| kept == n))
        {
            (array.copy, array.returned) = (None, false);
        }
        (self.banks, self.current) = (Vec::from_iter(bank.clone()), bank);
    }
}

/// As [`Model::apply`], through the library.
fn apply(block: &Block, host: &mut State, call: &Call, buffer: &mut [f64]) -> c_int {
    let (tag, ex, values) = (block.tag, block.ex(), buffer.as_mut_ptr());
    let count = |key: Option<&Key>| key.map_or(FIELDS, Vec::len) as c_int;
    let (pack, unpack) = (
        bssn_cuda_pack_state_batch_to_host_buffer_for_host_views,
        bssn_cuda_unpack_state_batch_from_host_buffer_for_host_views,
    );
    unsafe {
        match *call {
            Call::Upload(ref key) => block.upload(&host.select(key)),
            Call::Download(ref key) => bssn_cuda_download_resident_state(tag, ex, host.select(key).key()),
            Call::DownloadIfPresent(ref key) => bssn_cuda_download_resident_state_count_if_present(
                tag,
                ex,
                host.select(key).key(),
                count(Some(key)),
            ),
            Call::UploadField(f, array) => {
                bssn_cuda_upload_state_subset(tag, ex, 1, &(f as c_int), host.key().add(array))
            }
            Call::DownloadField(f, array) => {
                bssn_cuda_download_state_subset(tag, ex, 1, &(f as c_int), host.key().add(array))
            }
            Call::CopyPointOut(f, array) => bssn_cuda_copy_state_region_to_host(
                tag,
                f as c_int,
                *host.key().add(array),
                ex,
                0,
                0,
                0,
                1,
                1,
                1,
            ),
            Call::Pack(ref key) | Call::Unpack(ref key) => {
                let (symbol, state) = (
                    if matches!(call, Call::Pack(_)) { pack } else { unpack },
                    key.as_ref().map(|key| host.select(key)),
                );
                symbol(
                    tag,
                    state.as_ref().map_or(ptr::null(), State::key),
                    count(key.as_ref()),
                    values,
                    ex,
                    0,
                    0,
                    0,
                    1,
                    1,
                    1,
                )
            }
            Call::Average(ref a, ref b, ref c) => {
                let [a, b, c] = [a, b, c].map(|key| host.select(key));
                bssn_cuda_prepare_inter_time_level(
                    tag,
                    ex,
                    count(None),
                    a.key(),
                    b.key(),
                    ptr::null(),
                    c.key(),
                    2,
                    0,
                )
            }
            Call::Step(ref a, ref b, resident) => {
                let step = Step { dt: 0.0, enforce: 0, co: 0, resident: resident.into(), ..STEP };
                block.step(step, &host.select(a), &host.select(b))
            }
            Call::KeepOnly(ref key) => {
                bssn_cuda_keep_only_resident_state_count(tag, ex, host.select(key).key(), count(Some(key)))
            }
            Call::Release => {
                bssn_cuda_release_step_ctx(tag);
                0
            }
            Call::HostWrites(array) => {
                host.arrays[array][1] = buffer[0];
                0
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_sequence_of_calls_follows_the_model(calls in calls()) {
        let block = Block::new(EX);
        let mut host = block.state(ARRAYS, 0);
        let arrays = host.arrays.iter().map(|host| Array { host: host.clone(), ..Array::default() }).collect();
        let mut model = Model { arrays, banks: Vec::new(), current: None };
        for (n, call) in calls.into_iter().chain(keys().into_iter().map(Call::DownloadIfPresent)).enumerate() {
            let (mut buffer, mut expected) = (noise(n, FIELDS), noise(n, FIELDS));
            let accepted = apply(&block, &mut host, &call, &mut buffer) == 0;
            prop_assert_eq!(accepted, model.apply(&call, &mut expected).is_some(), "call {}: {}", n, last_error());
            prop_assert_eq!(buffer, expected);
            prop_assert!(host.arrays.iter().eq(model.arrays.iter().map(|array| &array.host)), "after call {n}, {call:?}");
            prop_assert_eq!(bssn_cuda_has_resident_state(block.tag) == 1, !model.banks.is_empty());
        }
    }
}
