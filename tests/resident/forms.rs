//! Each form of pack, unpack, restrict and prolong moves the right values, from or to the right bank.

use std::array;
use std::ffi::c_int;

use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::levels::*;

use crate::common::*;

const FIELDS: usize = 24;
const COUNT: c_int = FIELDS as c_int;

/// A region whose numbers all differ, so that a swap of two arguments shows.
const FIRST: [c_int; 3] = [5, 6, 7];
const SIZE: [c_int; 3] = [4, 3, 2];
const POINTS: c_int = SIZE[0] * SIZE[1] * SIZE[2];
/// Where the segment of a table starts in its buffer.
const OFFSET: c_int = 9;
/// The field of the calls that take only one.
const FIELD: c_int = 11;

/// The points of the region, counted from its corner.
fn region() -> impl Iterator<Item = [c_int; 3]> {
    (0..POINTS).map(|n| [n % SIZE[0], n / SIZE[0] % SIZE[1], n / (SIZE[0] * SIZE[1])])
}

/// A field's signs under the mirrors. They are the host's choice, and run through all eight patterns.
fn signs(field: usize) -> [f64; 3] {
    array::from_fn(|axis| if field >> axis & 1 == 1 { -1.0 } else { 1.0 })
}

/// A cubic in each index, with those signs. It lies between −3 and 3, and interpolation is exact on it.
fn cubic(field: usize, index: [f64; 3]) -> f64 {
    let factor = |axis: usize| {
        let x = (index[axis] + 0.5) / 20.0;
        (field as f64 / 64.0 + x * x) * if signs(field)[axis] < 0.0 { x } else { 1.0 }
    };
    (0..3).map(factor).product()
}

/// A buffer of those cubics on the region, whose point `n` along an axis lies at `index(axis, n)`.
fn cubics(index: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    let position = &|point: [c_int; 3]| array::from_fn(|axis| index(axis, f64::from(point[axis])));
    (0..FIELDS).flat_map(|field| region().map(move |point| cubic(field, position(point)))).collect()
}

fn packed() -> Vec<f64> {
    cubics(|axis, n| f64::from(FIRST[axis]) + n)
}

fn restricted(first: [c_int; 3]) -> Vec<f64> {
    cubics(|axis, n| f64::from(first[axis]) + 2.0 * n + 0.5)
}

fn prolonged(first: [c_int; 3], lbc: [c_int; 3]) -> Vec<f64> {
    cubics(|axis, n| (f64::from(first[axis]) + n) / 2.0 + 0.25 - f64::from(lbc[axis]))
}

fn after_offset(values: &[f64]) -> Vec<f64> {
    [&[UNTOUCHED; OFFSET as usize], values].concat()
}

/// A block with a bank of the cubics, and a decoy. Its coordinates are its indices.
struct Banks {
    block: Block,
    state: State,
    decoy: State,
}

impl Banks {
    /// The cubics are in the current bank, where a call with no key must find them.
    fn without_key() -> Self {
        let block = Block::at([18, 17, 16], [-0.5; 3], 1.0);
        let (state, decoy) = (block.sampled(FIELDS, cubic), block.filled(FIELDS, UNTOUCHED));
        ok(block.upload(&decoy));
        ok(block.upload(&state));
        Self { block, state, decoy }
    }

    /// The decoy is the current bank, so a call must follow its key.
    fn with_key() -> Self {
        let banks = Self::without_key();
        ok(banks.block.upload(&banks.decoy));
        banks
    }

    /// Checks that the region of `fields` holds `values`, and that nothing else has changed.
    #[track_caller]
    fn assert_unpacked(mut self, fields: impl IntoIterator<Item = c_int>, values: &[f64]) {
        let mut expected = self.block.sampled(FIELDS, cubic).arrays;
        for (field, values) in fields.into_iter().zip(values.chunks(POINTS as usize)) {
            for (point, &value) in region().zip(values) {
                expected[field as usize][self.block.index(array::from_fn(|a| FIRST[a] + point[a]))] = value;
            }
        }
        assert!(self.block.download(&mut self.state) == expected);
        assert!(self.block.download(&mut self.decoy).iter().flatten().all(|&value| value == UNTOUCHED));
    }
}

/// Checks what `call` writes to a device buffer. Only rounding is left, in three sums of six terms.
#[track_caller]
fn assert_fills(expected: &[f64], call: impl FnOnce(*mut f64) -> c_int) {
    let mut buffer = Buffer::new(&vec![UNTOUCHED; expected.len()]);
    ok(call(buffer.pointer()));
    for (n, (value, expected)) in buffer.read().iter().zip(expected).enumerate() {
        assert!((value - expected).abs() <= 18.0 * 3.0 * f64::EPSILON, "{value} for {expected} at {n}");
    }
}

#[test]
fn a_pack_with_no_key_reads_the_current_bank() {
    let (banks, [i, j, k], [sx, sy, sz]) = (Banks::without_key(), FIRST, SIZE);
    let (tag, ex) = (banks.block.tag, banks.block.ex());

    let mut values = vec![UNTOUCHED; FIELDS * POINTS as usize];
    let pack = bssn_cuda_pack_state_batch_to_host_buffer;
    ok(unsafe { pack(tag, COUNT, values.as_mut_ptr(), ex, i, j, k, sx, sy, sz) });
    assert_eq!(values, packed());

    let row = [i, j, k, sx, sy, sz, POINTS, OFFSET];
    assert_fills(&after_offset(&packed()), |buffer| unsafe {
        bssn_cuda_pack_state_segments_to_device_buffer(tag, COUNT, buffer, ex, 1, row.as_ptr())
    });
}

#[test]
fn a_region_of_one_field_is_unpacked_into_the_current_bank() {
    let (banks, [i, j, k], [sx, sy, sz]) = (Banks::without_key(), FIRST, SIZE);
    let (mut values, unpack) = (noise(0, POINTS as usize), bssn_cuda_unpack_state_region_from_host_buffer);
    ok(unsafe { unpack(banks.block.tag, FIELD, values.as_mut_ptr(), banks.block.ex(), i, j, k, sx, sy, sz) });
    banks.assert_unpacked([FIELD], &values);
}

#[test]
fn segments_are_unpacked_into_the_current_bank() {
    let (banks, values) = (Banks::without_key(), noise(0, FIELDS * POINTS as usize));
    let (row, mut buffer) =
        ([&FIRST[..], &SIZE, &[POINTS, OFFSET]].concat(), Buffer::new(&after_offset(&values)));
    let unpack = bssn_cuda_unpack_state_segments_from_device_buffer;
    ok(unsafe { unpack(banks.block.tag, COUNT, buffer.pointer(), banks.block.ex(), 1, row.as_ptr()) });
    banks.assert_unpacked(0..COUNT, &values);
}

#[test]
fn a_device_buffer_is_unpacked_into_the_bank_of_its_key() {
    let (banks, [i, j, k], [sx, sy, sz]) = (Banks::with_key(), FIRST, SIZE);
    let (tag, key, ex) = (banks.block.tag, banks.state.key(), banks.block.ex());
    let values = noise(0, FIELDS * POINTS as usize);
    let (mut buffer, unpack) =
        (Buffer::new(&values), bssn_cuda_unpack_state_batch_from_device_buffer_for_host_views);
    ok(unsafe { unpack(tag, key, COUNT, buffer.pointer(), ex, i, j, k, sx, sy, sz) });
    banks.assert_unpacked(0..COUNT, &values);
}

#[test]
fn a_region_is_copied_between_the_same_points_of_a_bank_and_an_array() {
    let (banks, [i, j, k], [sx, sy, sz]) = (Banks::without_key(), FIRST, SIZE);
    let (tag, ex, points) = (banks.block.tag, banks.block.ex(), banks.block.points());
    let places = Vec::from_iter(region().map(|[x, y, z]| banks.block.index([i + x, j + y, k + z])));

    let (mut array, mut expected) = (vec![UNTOUCHED; points], vec![UNTOUCHED; points]);
    ok(unsafe {
        bssn_cuda_copy_state_region_to_host(tag, FIELD, array.as_mut_ptr(), ex, i, j, k, sx, sy, sz)
    });
    places.iter().for_each(|&place| expected[place] = banks.state.arrays[FIELD as usize][place]);
    assert!(array == expected);

    let mut array = noise(0, points);
    ok(unsafe {
        bssn_cuda_copy_state_region_from_host(tag, FIELD, array.as_mut_ptr(), ex, i, j, k, sx, sy, sz)
    });
    banks.assert_unpacked([FIELD], &Vec::from_iter(places.iter().map(|&place| array[place])));
}

#[test]
fn a_restriction_with_no_key_is_exact_for_cubics_away_from_the_mirrors() {
    let (banks, [i, j, k], [sx, sy, sz]) = (Banks::without_key(), FIRST, SIZE);
    let (tag, ex, row) = (banks.block.tag, banks.block.ex(), [sx, sy, sz, POINTS, OFFSET, i, j, k]);
    assert_fills(&restricted(FIRST), |buffer| unsafe {
        bssn_cuda_restrict_state_batch_to_device_buffer(tag, COUNT, buffer, ex, sx, sy, sz, i, j, k)
    });
    assert_fills(&after_offset(&restricted(FIRST)), |buffer| unsafe {
        bssn_cuda_restrict_state_segments_to_device_buffer(tag, COUNT, buffer, ex, 1, row.as_ptr())
    });
}

#[test]
fn a_prolongation_with_no_key_is_exact_for_cubics_away_from_the_mirrors() {
    let (first @ [i, j, k], lbc @ [li, lj, lk]) = ([9, 14, 21], [1, 0, 5]);
    let (banks, [sx, sy, sz]) = (Banks::without_key(), SIZE);
    let (tag, ex, row) =
        (banks.block.tag, banks.block.ex(), [sx, sy, sz, POINTS, OFFSET, i, j, k, li, lj, lk]);
    assert_fills(&prolonged(first, lbc), |buffer| unsafe {
        bssn_cuda_prolong_state_batch_to_device_buffer(
            tag, COUNT, buffer, ex, sx, sy, sz, i, j, k, li, lj, lk,
        )
    });
    assert_fills(&after_offset(&prolonged(first, lbc)), |buffer| unsafe {
        bssn_cuda_prolong_state_segments_to_device_buffer(tag, COUNT, buffer, ex, 1, row.as_ptr())
    });
}

#[test]
fn transfers_with_a_key_take_the_hosts_signs_at_the_mirrors() {
    let (banks, [sx, sy, sz], signs) = (Banks::with_key(), SIZE, array::from_fn::<_, FIELDS, _>(signs));
    let (tag, key, ex, soa) = (banks.block.tag, banks.state.key(), banks.block.ex(), signs.as_ptr().cast());

    let (first @ [i, j, k], restrict) =
        ([0, 1, -1], bssn_cuda_restrict_state_batch_to_device_buffer_for_host_views);
    assert_fills(&restricted(first), |buffer| unsafe {
        restrict(tag, key, COUNT, buffer, ex, sx, sy, sz, i, j, k, soa)
    });

    let (first @ [i, j, k], lbc @ [li, lj, lk]) = ([1, 6, 7], [1, 2, 3]);
    let prolong = bssn_cuda_prolong_state_batch_to_device_buffer_for_host_views;
    assert_fills(&prolonged(first, lbc), |buffer| unsafe {
        prolong(tag, key, COUNT, buffer, ex, sx, sy, sz, i, j, k, li, lj, lk, soa)
    });
}
