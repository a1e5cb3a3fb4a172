//! The look-up of a table on uneven axes.

use gridgraft::amss::symbols::adapter::initial_data::gridgraft_amss_look_up;

const AXES: [&[f64]; 3] =
    [&[0.0, 0.1, 0.4, 0.5, 0.9, 1.0, 1.6], &[-1.0, 0.0, 2.0], &[0.0, 1.0, 1.5, 3.0, 3.2]];

/// The table of `function` at a point, unless the call is refused.
fn look_up(function: impl Fn([f64; 3]) -> f64, nodes: i32, at: [f64; 3]) -> Option<f64> {
    let [xs, ys, zs] = AXES;
    let points = zs.iter().flat_map(|&z| ys.iter().flat_map(move |&y| xs.iter().map(move |&x| [x, y, z])));
    let table = Vec::from_iter(points.map(function));
    let (extents, axes) = (AXES.map(|axis| axis.len() as i32), AXES.map(<[f64]>::as_ptr));
    let mut result = -7.0;
    let status = unsafe {
        gridgraft_amss_look_up(
            extents.as_ptr(),
            axes.as_ptr(),
            table.as_ptr(),
            nodes,
            at.as_ptr(),
            &mut result,
        )
    };
    assert!(status == 0 || result == -7.0);
    (status == 0).then_some(result)
}

#[test]
fn a_polynomial_is_exact_on_a_short_axis_and_beyond_the_ends() {
    let polynomial = |[x, y, z]: [f64; 3]| (x * x * x - 2.0) * (y * y + y) * (z * z * z + 1.0);
    for at in [[0.45, 0.7, 1.2], [0.4, 2.0, 0.0], [-0.2, -1.5, 3.5], [1.7, 2.5, -0.1]] {
        let found = look_up(polynomial, 4, at).unwrap();
        assert!((found - polynomial(at)).abs() < 1e-11, "{found} at {at:?}");
    }
}

#[test]
fn only_the_nearest_nodes_count_and_a_nan_among_them_is_refused() {
    let holed = |[x, ..]: [f64; 3]| if (0.1..=0.9).contains(&x) { 1.0 } else { f64::NAN };
    assert!((look_up(holed, 4, [0.45, 0.0, 1.0]).unwrap() - 1.0).abs() < 1e-14);
    assert_eq!([0.35, 0.55].map(|x| look_up(holed, 4, [x, 0.0, 1.0])), [None; 2]);
    assert_eq!([0, 17].map(|nodes| look_up(|_| 1.0, nodes, [0.5; 3])), [None; 2]);
}
