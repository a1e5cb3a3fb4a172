//! `gridgraft warm`: fills the kernel cache.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use gridgraft::support;
use gridgraft_engine::cuda::{self, Device, Program, cache, compiler};
use gridgraft_kernels::scheme::{Centring, GAUGES, GHOST_WIDTHS, Scheme};
use gridgraft_runtime::{Result, error, settings, threads};
use parking_lot::Mutex;

use crate::options::Options;
use crate::say;

pub fn run(words: &[&str]) -> Result {
    let mut options = Options::new(words)?;
    let named = options.take(&["--arch", "--architecture"], "like sm_90", architecture)?;
    let schemes = schemes(&mut options)?;
    options.finish()?;
    let architectures = if named.is_empty() { architectures_here()? } else { BTreeSet::from_iter(named) };
    let folder = cache::folder()?;

    for architecture in architectures {
        let of_scheme = |&scheme| support::programs(scheme, architecture);
        let mut programs = threads::aside(|| Ok(Vec::from_iter(schemes.iter().flat_map(of_scheme))))?;
        programs.sort_by(|a, b| a.name.cmp(&b.name));
        programs.dedup_by(|a, b| a.name == b.name && a.source == b.source);
        let missing =
            Vec::from_iter(programs.iter().filter(|&program| cache::find(program, architecture).is_none()));
        compile(&missing, architecture)?;
        say!(
            "sm_{architecture}: {} programs are in {}, {} of them new",
            programs.len(),
            folder.display(),
            missing.len()
        );
    }
    Ok(())
}

/// Reads `sm_90`, `90` or `9.0`, and nvcc's `compute_90` and `sm_90a`, which name the same GPU.
fn architecture(text: &str) -> Option<u32> {
    text.trim_start_matches("sm")
        .trim_start_matches("compute")
        .trim_end_matches(['a', 'f'])
        .replace(['_', '-', '.'], "")
        .parse()
        .ok()
        .filter(|number| (50..1000).contains(number))
}

fn architectures_here() -> Result<BTreeSet<u32>> {
    let count = cuda::device_count()
        .map_err(|cause| error!("{cause}, so name an architecture, as in --arch sm_90"))?;
    (0..count).map(|ordinal| Ok(Device::get(ordinal)?.architecture)).collect()
}

/// Every combination of the options. One that is not given comes from the settings.
fn schemes(options: &mut Options) -> Result<Vec<Scheme>> {
    let within =
        |range: RangeInclusive<usize>| move |text: &str| text.parse().ok().filter(|n| range.contains(n));
    let of_order = |text: &str| GHOST_WIDTHS.into_iter().find(|width| text.parse() == Ok(2 * width - 2));
    let centring = |text: &str| match text {
        "cell" => Some(Centring::Cell),
        "vertex" => Some(Centring::Vertex),
        _ => None,
    };
    let mut widths = options.take(&["--order"], "2, 4, 6 or 8", of_order)?;
    widths.extend(options.take(&["--ghost-width", "--ghost_width"], "from 2 to 5", within(GHOST_WIDTHS))?);
    let gauges = options.take(&["--gauge"], "from 0 to 7", within(GAUGES))?;
    let centrings = options.take(&["--centring", "--centering"], "cell or vertex", centring)?;

    let mut schemes = vec![settings()?.overriding(Scheme::default())];
    vary(&mut schemes, &widths, |scheme, ghost_width| Scheme { ghost_width, ..scheme });
    vary(&mut schemes, &gauges, |scheme, gauge| Scheme { gauge, ..scheme });
    vary(&mut schemes, &centrings, |scheme, centring| Scheme { centring, ..scheme });
    Ok(schemes)
}

fn vary<T: Copy>(schemes: &mut Vec<Scheme>, values: &[T], with: fn(Scheme, T) -> Scheme) {
    if !values.is_empty() {
        *schemes =
            schemes.iter().flat_map(|&scheme| values.iter().map(move |&value| with(scheme, value))).collect();
    }
}

/// Compiles side by side, and stops at the first failure.
fn compile(programs: &[&Program], architecture: u32) -> Result {
    if !programs.is_empty() {
        compiler::nvrtc()?.check(architecture)?;
    }
    let outcome = Mutex::new(Ok(()));
    threads::for_each(programs, |program| {
        if outcome.lock().is_ok() {
            match cache::fill(program, architecture) {
                Ok(()) => say!("sm_{architecture}: compiled {}", program.name),
                failure => *outcome.lock() = failure,
            }
        }
    });
    outcome.into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_architecture_has_many_spellings() {
        for text in ["sm_90", "sm90", "90", "9.0", "compute_90", "sm_90a"] {
            assert_eq!(architecture(text), Some(90), "{text}");
        }
        for text in ["h100", "a100", "9", "sm_", "sm_90x"] {
            assert_eq!(architecture(text), None, "{text}");
        }
    }

    #[test]
    fn a_bad_option_is_named_with_its_fault() {
        for (words, message) in [
            (&["--verbose"][..], "there is no option --verbose"),
            (&["--gauge", "--arch", "90"], "--gauge needs a value"),
            (&["--order=4,5"], "--order is \"5\", but must be 2, 4, 6 or 8"),
        ] {
            let error = run(words).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
