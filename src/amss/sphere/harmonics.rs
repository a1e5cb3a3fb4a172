//! The spin-weighted spherical harmonics on a sphere's rings.

use std::sync::Arc;

use parking_lot::Mutex;

/// The highest l.
pub const MAX_DEGREE: usize = 64;

/// A table of the harmonics, less their factor e^(imφ) / √(2π).
pub struct Harmonics {
    key: (Vec<f64>, usize, usize),
    /// Each mode's m, and its values on the rings and on their images in z = 0.
    pub modes: Vec<(isize, [Vec<f64>; 2])>,
}

impl Harmonics {
    /// Those of spin weight −`spin`, up to `max_degree`. Every detector has the same, so the latest is kept.
    pub fn on(rings: &[f64], spin: usize, max_degree: usize) -> Arc<Self> {
        static LATEST: Mutex<Option<Arc<Harmonics>>> = Mutex::new(None);
        let (key, mut latest) = ((rings.to_vec(), spin, max_degree), LATEST.lock());
        latest.take_if(|table| table.key != key);
        let tabulate = || {
            let modes = (spin as isize..=max_degree as isize).flat_map(|l| (-l..=l).map(move |m| (l, m)));
            let mode = |(l, m)| {
                let polar = |cosine: f64| (l as f64 + 0.5).sqrt() * wigner(l, m, spin as isize, cosine);
                (m, [1.0, -1.0].map(|side| rings.iter().map(|&cosine| polar(side * cosine)).collect()))
            };
            Arc::new(Self { key, modes: modes.map(mode).collect() })
        };
        latest.get_or_insert_with(tabulate).clone()
    }
}

/// Wigner's d function. It comes from the recurrence in l, since the closed sum cancels badly at high l.
fn wigner(l: isize, m: isize, s: isize, cosine: f64) -> f64 {
    let (lowest, down, up) = (m.abs().max(s.abs()), (m - s).abs(), (m + s).abs());
    let binomial: f64 = (1..=down).map(|n| (up + n) as f64 / n as f64).product();
    let half = |sign: f64, power: isize| (0.5 + 0.5 * sign * cosine).sqrt().powi(power as i32);
    let sign = if m > s && down % 2 == 1 { -1.0 } else { 1.0 };
    let (mut before, mut value) = (0.0, sign * binomial.sqrt() * half(-1.0, down) * half(1.0, up));
    let link =
        |l: isize| if l == 0 { 0.0 } else { (((l * l - m * m) * (l * l - s * s)) as f64).sqrt() / l as f64 };
    for l in lowest..l {
        let centre = cosine - (m * s) as f64 / (l * (l + 1)).max(1) as f64;
        (before, value) = (value, ((2 * l + 1) as f64 * centre * value - link(l) * before) / link(l + 1));
    }
    value
}
