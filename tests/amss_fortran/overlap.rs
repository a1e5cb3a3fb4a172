//! `copy_` within one array, as a host fills periodic ghosts.

use gridgraft::amss::symbols::fortran::transfer::copy_;

use crate::host::*;

const EX: [i32; 3] = [37, 6, 5];
const H: f64 = 0.02;

/// Moves the values of `array` by `shift` points, wherever they land in `region`.
fn shift_within(array: &mut [f64], shift: [i32; 3], region: &Block) {
    let parts = |block: &Block| (block.low.as_ptr(), block.high.as_ptr());
    let (to, from, both) = (Block::new([0; 3], EX, H), Block::new(shift, EX, H), array.as_mut_ptr());
    let ((t_lo, t_hi), (s_lo, s_hi), (lo, hi)) = (parts(&to), parts(&from), parts(region));
    // SAFETY: the array has the extents `EX`.
    unsafe { copy_(&3, t_lo, t_hi, EX.as_ptr(), both, s_lo, s_hi, EX.as_ptr(), both, lo, hi) }
}

#[test]
fn a_copy_within_one_array_reads_the_values_from_before_the_call() {
    in_every_scheme(|_| {
        let index = |[i, j, k]: [i32; 3]| i + EX[0] * (j + EX[1] * k);
        let small = (0..27).map(|n| [n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1]);
        for shift in small.chain([[34, 0, 0], [-9, 0, 0], [0, -4, 0], [0, 0, 3]]) {
            let (corner, size) = (shift.map(|n| n.max(0)), [0, 1, 2].map(|a| EX[a] - i32::abs(shift[a])));
            let points = 0..EX.iter().product();
            let mut array = Vec::from_iter(points.clone().map(f64::from));
            assert_eq!(fatal_error(|| shift_within(&mut array, shift, &Block::new(corner, size, H))), None);
            let expected = points.map(|n| {
                let at = [n % EX[0], n / EX[0] % EX[1], n / (EX[0] * EX[1])];
                let is_inside = (0..3).all(|a| (0..size[a]).contains(&(at[a] - corner[a])));
                f64::from(if is_inside { n - index(shift) } else { n })
            });
            assert_eq!(array, Vec::from_iter(expected), "{shift:?}");
        }
    });
}
