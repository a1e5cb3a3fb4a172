//! The two calls that a host puts around its shell packs.

use gridgraft::amss::symbols::resident::points::*;

use crate::common::*;

#[test]
fn each_round_of_shell_packs_reads_the_hosts_present_values() {
    let block = Block::new([2; 3]);
    let mut state = block.filled(1, 0.0);
    // One point, at the centre of the block's eight, which gets their mean.
    let (dimensions, start, weights) = (3, [0; 3], [0.5; 6]);
    for (first, mean) in [(0.0, 3.5), (10.0, 13.5)] {
        (0..).zip(&mut state.arrays[0]).for_each(|(n, value)| *value = first + f64::from(n));
        let (fields, ex, start, weights, mut value) =
            (state.key(), block.ex(), start.as_ptr(), weights.as_ptr(), UNTOUCHED);
        bssn_cuda_shell_pack_cache_begin();
        ok(unsafe {
            bssn_cuda_shell_pack_host_fields(
                1,
                1,
                1,
                2,
                fields,
                ex,
                &0,
                &dimensions,
                &0,
                start,
                weights,
                &mut value,
            )
        });
        bssn_cuda_shell_pack_cache_end();
        assert_eq!(value, mean);
    }
}
