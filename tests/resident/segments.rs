//! Regions and segment tables, good and bad.

use std::array;
use std::ffi::c_int;

use gridgraft::amss::scheme::scheme;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::levels::*;
use gridgraft_engine::cuda::Device;
use gridgraft_kernels::bssn::fields::PARITY;
use proptest::prelude::*;

use crate::common::*;

type Triple = [c_int; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verb {
    Pack,
    Restrict,
    Prolong,
}

/// A row of a table, less its offset. `lbc` is the same along each axis.
#[derive(Clone, Copy, Debug)]
struct Row {
    first: Triple,
    size: Triple,
    lbc: c_int,
}

impl Row {
    fn points(&self) -> impl Iterator<Item = Triple> + use<> {
        let [sx, sy, sz] = self.size;
        (0..sz).flat_map(move |k| (0..sy).flat_map(move |j| (0..sx).map(move |i| [i, j, k])))
    }

    /// The nodes and weights of a point along one axis, straight from Lagrange's formula.
    fn stencil(&self, verb: Verb, axis: usize, n: c_int) -> Vec<(c_int, f64)> {
        let (first, width) = (self.first[axis], scheme().unwrap().ghost_width as c_int);
        let x = match verb {
            Verb::Pack => return vec![(first + n, 1.0)],
            Verb::Restrict => f64::from(first + 2 * n) + 0.5,
            Verb::Prolong => f64::from(first + n) / 2.0 + 0.25 - f64::from(self.lbc),
        };
        let nodes = x.floor() as c_int + 1 - width..=x.floor() as c_int + width;
        let factor =
            |node, other| if other == node { 1.0 } else { (x - f64::from(other)) / f64::from(node - other) };
        nodes.clone().map(|node| (node, nodes.clone().map(|other| factor(node, other)).product())).collect()
    }

    /// What the row's part of the buffer should hold, or `None` if it reads what is not there.
    fn expected(&self, verb: Verb, block: &Block, state: &State) -> Option<Vec<f64>> {
        let mut values = Vec::new();
        for (field, array) in state.arrays.iter().enumerate() {
            let stored = |axis: usize, (node, weight): (c_int, f64)| {
                let (node, sign) = if node < 0 && verb != Verb::Pack {
                    (-1 - node, PARITY[field][axis])
                } else {
                    (node, 1.0)
                };
                (0..block.ex[axis]).contains(&node).then_some((node, sign * weight))
            };
            for point in self.points() {
                let along = |axis| {
                    self.stencil(verb, axis, point[axis])
                        .into_iter()
                        .map(|node| stored(axis, node))
                        .collect::<Option<Vec<_>>>()
                };
                let [xs, ys, zs] = [along(0)?, along(1)?, along(2)?];
                let line = |j, k| xs.iter().map(|&(i, w)| w * array[block.index([i, j, k])]).sum::<f64>();
                values.push(
                    zs.iter().map(|&(k, w)| w * ys.iter().map(|&(j, w)| w * line(j, k)).sum::<f64>()).sum(),
                );
            }
        }
        Some(values)
    }
}

/// The table of some rows, with a gap before each, their offsets, and the length of the buffer.
fn table(verb: Verb, rows: &[Row], fields: usize) -> (Vec<c_int>, Vec<usize>, usize) {
    let (mut meta, mut offsets, mut end) = (Vec::new(), Vec::new(), 1);
    for row in rows {
        let place = [row.points().count() as c_int, end as c_int];
        meta.extend(match verb {
            Verb::Pack => [&row.first[..], &row.size, &place].concat(),
            Verb::Restrict => [&row.size[..], &place, &row.first].concat(),
            Verb::Prolong => [&row.size[..], &place, &row.first, &[row.lbc; 3]].concat(),
        });
        offsets.push(end);
        end += fields * row.points().count() + 1;
    }
    (meta, offsets, end)
}

fn gather(
    verb: Verb,
    block: &Block,
    state: &State,
    rows: usize,
    meta: &[c_int],
    buffer: &mut Buffer,
) -> c_int {
    let (tag, key, count, ex, soa) =
        (block.tag, state.key(), state.count(), block.ex(), PARITY.as_ptr().cast());
    let (rows, meta, buffer) = (rows as c_int, meta.as_ptr(), buffer.pointer());
    let interpolate = match verb {
        Verb::Pack => {
            let pack = bssn_cuda_pack_state_segments_to_device_buffer_for_host_views;
            return unsafe { pack(tag, key, count, buffer, ex, rows, meta) };
        }
        Verb::Restrict => bssn_cuda_restrict_state_segments_to_device_buffer_for_host_views,
        Verb::Prolong => bssn_cuda_prolong_state_segments_to_device_buffer_for_host_views,
    };
    unsafe { interpolate(tag, key, count, buffer, ex, rows, meta, soa) }
}

/// The part of the buffer of each row.
fn gathered(verb: Verb, block: &Block, state: &State, rows: &[Row]) -> Vec<Vec<f64>> {
    let (meta, offsets, len) = table(verb, rows, state.arrays.len());
    let mut buffer = Buffer::new(&vec![UNTOUCHED; len]);
    ok(gather(verb, block, state, rows.len(), &meta, &mut buffer));
    let values = buffer.read();
    rows.iter()
        .zip(offsets)
        .map(|(row, at)| values[at..][..state.arrays.len() * row.points().count()].to_vec())
        .collect()
}

/// Checks one call against the plain sums: the whole buffer is right, or the call is refused and writes nothing.
fn check_gather(verb: Verb, ex: Triple, fields: usize, rows: &[Row], make: impl Fn(&[f64]) -> Buffer) {
    let block = Block::new(ex);
    let state = block.state(fields, 0);
    let (meta, offsets, len) = table(verb, rows, fields);
    let mut expected = vec![UNTOUCHED; len];
    let mut buffer = make(&expected);
    let status = gather(verb, &block, &state, rows.len(), &meta, &mut buffer);
    match rows.iter().map(|row| row.expected(verb, &block, &state)).collect::<Option<Vec<_>>>() {
        None => refused(status, "needs indices"),
        Some(parts) => {
            ok(status);
            parts
                .iter()
                .zip(offsets)
                .for_each(|(part, at)| expected[at..][..part.len()].copy_from_slice(part));
        }
    }
    let tolerance = if verb == Verb::Pack { 0.0 } else { 1e-15 };
    for (n, (value, expected)) in buffer.read().into_iter().zip(expected).enumerate() {
        assert!((value - expected).abs() <= tolerance, "{value} for {expected} at {n}");
    }
}

fn check_scatter(ex: Triple, fields: usize, rows: &[Row], make: impl Fn(&[f64]) -> Buffer) {
    let block = Block::new(ex);
    let (mut state, newer) = (block.state(fields, 0), block.state(fields, 1));
    let (meta, offsets, len) = table(Verb::Pack, rows, fields);
    let parts: Option<Vec<_>> = rows.iter().map(|row| row.expected(Verb::Pack, &block, &newer)).collect();
    let (mut values, mut expected) = (vec![UNTOUCHED; len], state.arrays.clone());
    for ((row, at), part) in rows.iter().zip(offsets).zip(parts.iter().flatten()) {
        values[at..][..part.len()].copy_from_slice(part);
        for index in row.points().map(|point| block.index(array::from_fn(|a| row.first[a] + point[a]))) {
            expected.iter_mut().zip(&newer.arrays).for_each(|(old, new)| old[index] = new[index]);
        }
    }
    let (unpack, mut buffer) =
        (bssn_cuda_unpack_state_segments_from_device_buffer_for_host_views, make(&values));
    let status = unsafe {
        unpack(
            block.tag,
            state.key(),
            state.count(),
            buffer.pointer(),
            block.ex(),
            rows.len() as c_int,
            meta.as_ptr(),
        )
    };
    if parts.is_some() {
        ok(status)
    } else {
        refused(status, "needs indices")
    }
    assert!(block.download(&mut state) == expected);
}

/// Tables in which most rows fit a block of 12 or more points a side, and some are empty.
fn rows(lowest: c_int) -> impl Strategy<Value = Vec<Row>> {
    let first = prop_oneof![30 => lowest..4, 1 => -40..40];
    let size = prop_oneof![30 => 1..5, 1 => -1..12];
    let row = (prop::array::uniform3(first), prop::array::uniform3(size), -1..2);
    prop::collection::vec(row.prop_map(|(first, size, lbc)| Row { first, size, lbc }), 0..4)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_table_is_copied_or_refused(ex in [6..10, 6..10, 6..10], fields in 1..=32_usize, rows in rows(0)) {
        check_gather(Verb::Pack, ex, fields, &rows, Buffer::new);
        check_scatter(ex, fields, &rows, Buffer::new);
    }

    #[test]
    fn a_table_is_interpolated_or_refused(ex in [12..18, 12..18, 12..18], rows in rows(-5)) {
        check_gather(Verb::Restrict, ex, 5, &rows, Buffer::new);
        check_gather(Verb::Prolong, ex, 5, &rows, Buffer::new);
    }

    #[test]
    fn any_numbers_in_a_table_are_refused_or_stay_in_the_buffer(
        verb in prop::sample::select(&[Verb::Pack, Verb::Restrict, Verb::Prolong]),
        column in 0..8_usize,
        number in prop::sample::select(&[c_int::MIN, c_int::MIN + 1, -1 << 20, 1 << 20, c_int::MAX - 1, c_int::MAX]),
    ) {
        let block = Block::new([12; 3]);
        let (mut meta, _, len) = table(verb, &[Row { first: [2; 3], size: [2; 3], lbc: 0 }], 1);
        let (offset, sizes) = if verb == Verb::Pack { (7, 3..6) } else { (4, 0..3) };
        prop_assume!(column != offset || number < 0);
        meta[column] = number;
        let mut buffer = Buffer::new(&vec![UNTOUCHED; len]);
        let is_empty = sizes.contains(&column) && number < 0;
        prop_assert_eq!(gather(verb, &block, &block.state(1, 0), 1, &meta, &mut buffer), c_int::from(!is_empty));
        prop_assert_eq!(buffer.read(), vec![UNTOUCHED; len]);
    }
}

#[test]
fn long_tables_and_wide_segments_are_interpolated() {
    let many: Vec<_> =
        (0..150).map(|n| Row { first: [n % 7, n % 5, n % 3], size: [1 + n % 2, 1, 2], lbc: 0 }).collect();
    let worth_threads: Vec<_> =
        many.iter().map(|row| Row { size: [row.size[0] + 4, 5, 4], ..*row }).collect();
    check_scatter([16; 3], 9, &many, Buffer::new);
    for verb in [Verb::Pack, Verb::Restrict, Verb::Prolong] {
        check_gather(verb, [16; 3], 2, &many, Buffer::new);
        check_gather(verb, [32; 3], 5, &worth_threads, Buffer::new);
        check_gather(
            verb,
            [600, 14, 10],
            1,
            &[Row { first: [0, 1, 0], size: [290, 5, 2], lbc: 1 }],
            Buffer::new,
        );
        check_gather(
            verb,
            [10, 70, 60],
            1,
            &[Row { first: [1, 0, 1], size: [2, 30, 25], lbc: 0 }],
            Buffer::new,
        );
    }
}

#[test]
fn a_point_has_the_same_bits_in_any_segment() {
    let block = Block::new([24, 22, 20]);
    let state = block.state(4, 0);
    for (verb, step) in [(Verb::Restrict, 2), (Verb::Prolong, 1)] {
        let whole = Row { first: [-1, 0, -2], size: [9, 7, 6], lbc: 1 };
        let alone = |point: Triple| Row {
            first: array::from_fn(|a| whole.first[a] + step * point[a]),
            size: [1; 3],
            lbc: 1,
        };
        let rows: Vec<_> = whole.points().step_by(11).map(alone).collect();
        let together = gathered(verb, &block, &state, &[whole]).remove(0);
        for (n, fields) in gathered(verb, &block, &state, &rows).into_iter().enumerate() {
            assert!(
                fields.iter().eq(together.iter().skip(11 * n).step_by(9 * 7 * 6)),
                "{verb:?}, {:?}",
                rows[n]
            );
        }
    }
}

#[test]
fn segments_may_come_in_any_order_but_not_share_the_buffer() {
    let (block, mut buffer) = (Block::new([4; 3]), Buffer::new(&[UNTOUCHED; 4]));
    let state = block.state(2, 0);
    let mut pack = |offset| {
        gather(
            Verb::Pack,
            &block,
            &state,
            2,
            &[0, 0, 0, 1, 1, 1, 1, 2, 1, 0, 0, 1, 1, 1, 1, offset],
            &mut buffer,
        )
    };
    refused(pack(1), "overlap");
    ok(pack(0));
    assert_eq!(
        buffer.read(),
        [state.arrays[0][1], state.arrays[1][1], state.arrays[0][0], state.arrays[1][0]]
    );
}

#[test]
fn alone_any_kind_of_memory_serves_as_a_buffer() {
    alone(&[("GRIDGRAFT_EMULATOR_DEVICES", "2")], || {
        let rows = [
            Row { first: [1, 2, 0], size: [3, 2, 4], lbc: 0 },
            Row { first: [5, 0, 1], size: [1, 4, 2], lbc: 0 },
        ];
        for place in [None, Some(0), Some(1)] {
            let make = |values: &[f64]| match place {
                None => Buffer::Host(values.to_vec()),
                Some(ordinal) => Buffer::on(Device::get(ordinal).unwrap(), values),
            };
            check_gather(Verb::Pack, [8; 3], 3, &rows, make);
            check_gather(Verb::Prolong, [8; 3], 3, &rows, make);
            check_scatter([8; 3], 3, &rows, make);
        }
    });
}

#[cfg(feature = "amss-fortran")]
#[test]
fn alone_transfers_equal_the_fortran_routines_at_each_ghost_width() {
    use gridgraft::amss::symbols::fortran::transfer::{prolong3_, restrict3_};

    let compare = || {
        let block = Block::new([24, 22, 20]);
        let (state, size) = (block.state(7, 0), [7, 6, 5]);
        let corner = |ex: Triple, spacing: f64| ex.map(|n| f64::from(n) * spacing);
        let (origin, source_top) = ([0.0; 3], corner(block.ex, 1.0));
        let restricted =
            gathered(Verb::Restrict, &block, &state, &[Row { first: [0; 3], size, lbc: 0 }]).remove(0);
        let prolonged =
            gathered(Verb::Prolong, &block, &state, &[Row { first: [1; 3], size, lbc: 1 }]).remove(0);
        for (field, source) in state.arrays.iter().enumerate() {
            let (mut coarse, mut fine) = ([UNTOUCHED; 7 * 6 * 5], [UNTOUCHED; 7 * 6 * 5]);
            let (coarse_top, fine_top) = (corner(size, 2.0), corner(size, 0.5));
            let [low, top, c_top, f_top, soa] =
                [&origin, &source_top, &coarse_top, &fine_top, &PARITY[field]].map(|x| x.as_ptr());
            let (ex, n, from) = (block.ex(), size.as_ptr(), source.as_ptr());
            unsafe {
                restrict3_(&3, low, c_top, n, coarse.as_mut_ptr(), low, top, ex, from, low, c_top, soa, &2);
                prolong3_(&3, low, top, ex, from, low, f_top, n, fine.as_mut_ptr(), low, f_top, soa, &2);
            }
            for (ours, theirs) in [(&restricted, coarse), (&prolonged, fine)] {
                assert!(
                    ours[field * theirs.len()..].iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-16),
                    "field {field}"
                );
            }
        }
    };
    for width in ["2", "3", "4", "5"] {
        alone(&[("GRIDGRAFT_GHOST_WIDTH", width)], compare);
    }
}
