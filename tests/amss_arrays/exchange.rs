//! Exchanges among ranks, each of which is a thread, against a model on plain lists.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{array, ptr, slice, thread};

use gridgraft::amss::symbols::adapter::blocks::{gridgraft_amss_block, gridgraft_amss_field};
use gridgraft::amss::symbols::adapter::transfer::*;
use gridgraft::mesh::network::{gridgraft_message, gridgraft_network};
use gridgraft_store::exchange::LEAST_SPLIT_POINTS;

use crate::child::{alone, backends, is_child, output_of_child};
use crate::host::*;

const RANKS: usize = 3;

/// One rank's end of a network.
#[derive(Default)]
struct Port {
    to_peers: Vec<Sender<Vec<f64>>>,
    from_peers: Vec<Receiver<Vec<f64>>>,
    receives: Vec<gridgraft_message>,
    sends: Vec<gridgraft_message>,
    waits: usize,
}

// SAFETY: it holds pointers only during a call.
unsafe impl Send for Port {}

fn ports() -> [Port; RANKS] {
    let mut ports: [Port; RANKS] = Default::default();
    for (from, to) in (0..RANKS).flat_map(|from| (0..RANKS).map(move |to| (from, to))) {
        let (sender, receiver) = channel();
        ports[from].to_peers.push(sender);
        ports[to].from_peers.push(receiver);
    }
    ports
}

unsafe extern "C" fn post(
    port: *mut c_void,
    receives: *const gridgraft_message,
    receive_count: c_int,
    sends: *const gridgraft_message,
    send_count: c_int,
) {
    let port = unsafe { &mut *port.cast::<Port>() };
    port.receives = unsafe { slice::from_raw_parts(receives, receive_count as usize) }.to_vec();
    port.sends = unsafe { slice::from_raw_parts(sends, send_count as usize) }.to_vec();
}

/// Reads and writes the messages as late as a network may.
unsafe extern "C" fn wait(port: *mut c_void) {
    let port = unsafe { &mut *port.cast::<Port>() };
    port.waits += 1;
    for message in &port.sends {
        let values = unsafe { slice::from_raw_parts(message.values, message.count as usize) };
        port.to_peers[message.peer as usize].send(values.to_vec()).unwrap();
    }
    for message in &port.receives {
        let values = port.from_peers[message.peer as usize].recv().unwrap();
        unsafe { slice::from_raw_parts_mut(message.values, message.count as usize) }.copy_from_slice(&values);
    }
}

impl Port {
    fn network(&mut self) -> gridgraft_network {
        let context = ptr::from_mut(self).cast();
        gridgraft_network { post: Some(post), wait: Some(wait), context, takes_device_memory: 0 }
    }
}

fn segment(
    source: gridgraft_amss_block,
    target: gridgraft_amss_block,
    region: &Grid,
) -> gridgraft_amss_segment {
    let [low, high] = [0, 3].map(|first| &raw const region.corners[first]);
    gridgraft_amss_segment { source, target, low, high, shape: region.ex.as_ptr(), packed: ptr::null_mut() }
}

/// Each segment has its peer. The fields go from the arrays of some numbers to those of others.
fn exchange(
    segments: &[(gridgraft_amss_segment, c_int)],
    [from, to]: [&[usize]; 2],
    network: *const gridgraft_network,
) -> c_int {
    let (segments, peers): (Vec<_>, Vec<_>) = segments.iter().copied().unzip();
    let field = |&index: &usize| gridgraft_amss_field { index: index as c_int, signs: [1.0; 3] };
    let [from, to] = [from, to].map(|indices| Vec::from_iter(indices.iter().map(field)));
    let [count, fields] = [segments.len(), from.len()].map(|len| len as c_int);
    unsafe {
        gridgraft_amss_exchange(
            segments.as_ptr(),
            peers.as_ptr(),
            count,
            from.as_ptr(),
            to.as_ptr(),
            fields,
            0,
            network,
        )
    }
}

/// A number below `limit`, from a fixed sequence.
fn below(state: &mut u64, limit: usize) -> usize {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    (*state >> 33) as usize % limit
}

/// A box from the block of one number to that of another. Block n is on rank n % [`RANKS`].
struct Copy {
    source: usize,
    target: usize,
    region: Grid,
}

/// The block of this number. They all hold the points from 2 to 7 along each axis.
fn block_grid(number: usize) -> Grid {
    Grid::new([number as i32 % 3, number as i32 % 2, 0], [8, 9, 8 + number as i32 % 2], 1.0, 0)
}

fn random_copy(state: &mut u64, blocks: usize) -> Copy {
    let corner = array::from_fn(|_| 2 + below(state, 3) as i32);
    let region = Grid::new(corner, array::from_fn(|_| 1 + below(state, 4) as i32), 1.0, 0);
    Copy { source: below(state, blocks), target: below(state, blocks), region }
}

/// Reads every source from a copy of all values, and writes the targets in order.
fn model(values: &mut [Vec<Vec<f64>>], copies: &[Copy], [from, to]: [&[usize]; 2]) {
    let before = values.to_vec();
    for Copy { source, target, region } in copies {
        let points = region.sample(|at| at);
        let indices = |block: usize| {
            let all = block_grid(block).sample(|at| at);
            Vec::from_iter(points.iter().map(|at| all.iter().position(|other| other == at).unwrap()))
        };
        for (read, written) in indices(*source).into_iter().zip(indices(*target)) {
            for (&from, &to) in from.iter().zip(to) {
                values[*target][to][written] = before[*source][from][read];
            }
        }
    }
}

/// Makes one rank's call.
fn take_part(rank: usize, port: &mut Port, blocks: &[Vec<Field>], copies: &[Copy], fields: [&[usize]; 2]) {
    let grids = Vec::from_iter((0..blocks.len()).map(block_grid));
    let arrays = Vec::from_iter(blocks.iter().map(|fields| pointers(fields)));
    let block =
        |number: usize| grids[number].block(0, if number % RANKS == rank { &arrays[number] } else { &[] });
    let own = copies.iter().filter_map(|&Copy { source, target, ref region }| {
        let peer = match [source, target].map(|number| number % RANKS) {
            [here, peer] | [peer, here] if here == rank => peer,
            _ => return None,
        };
        Some((segment(block(source), block(target), region), peer as c_int))
    });
    let own = Vec::from_iter(own);
    let waits = port.waits + usize::from(own.iter().any(|&(_, peer)| peer != rank as c_int));
    ok(exchange(&own, fields, &port.network()));
    assert_eq!(port.waits, waits);
    assert!(port.sends.iter().all(|message| message.count <= 25), "GRIDGRAFT_MESSAGE_BYTES holds");
}

#[test]
fn overlapping_boxes_among_three_ranks_arrive_as_if_all_were_read_first_and_each_list_is_planned_once() {
    const BLOCKS: usize = 6;
    const LISTS: usize = 12;
    if !is_child() {
        for backend in backends() {
            let settings = [
                ("GRIDGRAFT_BACKEND", *backend),
                ("GRIDGRAFT_MESSAGE_BYTES", "200"),
                ("GRIDGRAFT_PROFILE", "1"),
            ];
            let profile = output_of_child(&settings);
            assert!(profile.contains(&format!("transfers planned: {}\n", RANKS * LISTS)), "{profile}");
        }
        return;
    }
    let mut state = 1;
    let mut ports = ports();
    for list in 0..LISTS {
        // Some blocks are plain, some in the host's pages, and the others on the back end.
        let new_block = |number: usize| {
            let grid = block_grid(number);
            let value =
                |[x, y, z]: [f64; 3], field| 1e-6 * (x + 10.0 * y + 100.0 * z + f64::from(1000 * field));
            let values = |at| array::from_fn::<_, 3, _>(|field| value(at, (3 * number + field) as i32));
            let place = if list < 4 { 2 } else { (list + number * list / 4) % 4 };
            let fields = grid.fields(place > 0, values);
            let expected = Vec::from_iter(fields.iter().map(Field::values));
            if place > 1 {
                grid.hand_over(&fields);
            }
            (fields, expected)
        };
        let (blocks, mut expected): (Vec<_>, Vec<_>) = (0..BLOCKS).map(new_block).unzip();
        let copies = Vec::from_iter((0..10 + 8 * list).map(|_| random_copy(&mut state, BLOCKS)));
        // The same geometry, with arrays that are the same, partly the same, and apart.
        for fields in [[&[0, 1][..], &[0, 1]], [&[0, 1], &[1, 2]], [&[2], &[0]], [&[2, 1], &[2, 1]]] {
            thread::scope(|scope| {
                for (rank, port) in ports.iter_mut().enumerate() {
                    let (blocks, copies) = (&blocks, &copies);
                    scope.spawn(move || take_part(rank, port, blocks, copies, fields));
                }
            });
            model(&mut expected, &copies, fields);
        }
        for (number, (fields, expected)) in blocks.iter().zip(expected).enumerate() {
            assert!(fields.iter().map(Field::values).eq(expected), "list {list}, block {number}");
        }
    }
}

#[test]
fn a_bad_peer_or_network_is_refused_before_anything_is_written_or_posted() {
    alone(&[], || {
        let grid = block_grid(0);
        let (source, target) = (grid.fields(false, |_| [1.0]), grid.zeros(1, false));
        let (reads, writes) = (pointers(&source), pointers(&target));
        let local = (segment(grid.block(0, &reads), grid.block(0, &writes), &grid), 0);
        let remote = segment(grid.block(0, &reads), grid.block(0, &[]), &grid);
        let mut port = Port::default();
        let network = port.network();
        let fields = [&[0][..]; 2];
        refused(exchange(&[local, (remote, -1)], fields, &network), "segment 1: its peer is -1");
        refused(exchange(&[local], fields, ptr::null()), "network is null");
        refused(exchange(&[local], fields, &gridgraft_network { wait: None, ..network }), "wait is null");
        assert!(port.sends.is_empty() && target[0].values().iter().all(|&value| value == 0.0));
    });
}

/// Takes a step, and sends some boxes of each stage's result to a peer. Gives the messages, and then the arrays.
fn step_with_messages(level: &mut Level, regions: &[Grid]) -> Vec<Vec<f64>> {
    let [mut port, peer, _] = ports();
    // The host's order of the fields is not the system's.
    let fields = Vec::from_iter((0..level.now.len()).rev());
    for stage in 0..4 {
        ok(level.stage(stage, &mut |_, _| true));
        let arrays = pointers(if stage < 3 { &level.pre } else { &level.now });
        let leaving = |region| (segment(level.grid.block(0, &arrays), level.grid.block(0, &[]), region), 1);
        ok(exchange(&Vec::from_iter(regions.iter().map(leaving)), [&fields; 2], &port.network()));
    }
    let arrays = [&level.now, &level.pre, &level.total].into_iter().flatten();
    peer.from_peers[0].try_iter().chain(arrays.map(Field::values)).collect()
}

#[test]
fn a_stage_that_takes_its_rim_first_sends_and_leaves_the_same_bits() {
    if !is_child() {
        for backend in &backends()[1..] {
            let profile = output_of_child(&[("GRIDGRAFT_BACKEND", backend), ("GRIDGRAFT_PROFILE", "1")]);
            // A step's last stage has started already, to make up for the search for a NaN.
            assert!(profile.contains("exchanges beside a stage's interior: 6\n"), "{profile}");
        }
        return;
    }
    let boxes = |list: &[([i32; 3], [c_int; 3])]| {
        Vec::from_iter(list.iter().map(|&(corner, ex)| Grid::new(corner, ex, 0.5, 1)))
    };
    let every_face = boxes(&[
        ([1, 0, 0], [2, 13, 11]),
        ([33, 0, 0], [2, 13, 11]),
        ([0, 1, 0], [35, 2, 11]),
        ([0, 9, 0], [35, 2, 11]),
        ([0, 0, 1], [35, 13, 2]),
        ([0, 0, 8], [35, 13, 2]),
    ]);
    let one_face = boxes(&[([0, 2, 0], [20, 3, 5])]);
    // Level 0 has radiative faces, and level 1 frozen ones.
    for (number, ex, regions) in [(1, [35, 13, 11], every_face), (0, [20, 15, 5], one_face)] {
        let [split, whole] = [0, usize::MAX].map(|least| {
            LEAST_SPLIT_POINTS.store(least, Relaxed);
            step_with_messages(&mut Level::rough(Grid::new([0; 3], ex, 0.5, 1), number, || true), &regions)
        });
        assert!(split == whole, "level {number}");
    }
}
