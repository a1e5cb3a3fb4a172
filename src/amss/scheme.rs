//! The order, gauge, centring and tetrad that the host was built with. No call carries them.

use std::sync::OnceLock;

use gridgraft_kernels::scheme::{Centring, Scheme};
use gridgraft_runtime::{Result, ensure, settings};

use super::callbacks::is_linked_to_amss;

static SCHEME: OnceLock<Scheme> = OnceLock::new();

/// The order, gauge and centring of the BSSN symbols.
#[inline]
pub fn scheme() -> Result<Scheme> {
    SCHEME.get().map_or_else(from_settings, |&scheme| Ok(scheme))
}

/// AMSS-NCKU itself may have been built with any scheme. So it gets no default.
#[cold]
fn from_settings() -> Result<Scheme> {
    let settings = settings()?;
    let other = Scheme { ghost_width: 2, gauge: 1, centring: Centring::Vertex };
    let (scheme, is_set) =
        (settings.overriding(Scheme::default()), |scheme| scheme == settings.overriding(other));
    ensure!(
        is_set(scheme) || !is_linked_to_amss(),
        "this host has not said which order, gauge and centring it was built with: compile gridgraft/amss_shim.c \
         and link it as an object, not from an archive; or set all of GRIDGRAFT_GHOST_WIDTH, GRIDGRAFT_GAUGE and \
         GRIDGRAFT_CENTERING"
    );
    Ok(*SCHEME.get_or_init(|| scheme))
}

/// The scheme as it stands. Unlike [`scheme`], this leaves the host free to hand over another.
pub fn likely_scheme() -> Result<Scheme> {
    Ok(SCHEME.get().copied().unwrap_or(settings()?.overriding(Scheme::default())))
}

/// Takes the scheme from the host's own build. Neither a setting nor an earlier call may contradict it.
pub fn configure_scheme(host: Scheme) -> Result {
    let asked = settings()?.overriding(host);
    let names = [("GHOST_WIDTH", "ghost_width"), ("GAUGE", "GAUGE"), ("CENTERING", "centring")];
    let values = |s: Scheme| [s.ghost_width.to_string(), s.gauge.to_string(), format!("{:?}", s.centring)];
    for (((setting, choice), asked), built) in names.iter().zip(values(asked)).zip(values(host)) {
        ensure!(
            asked == built,
            "GRIDGRAFT_{setting} is {asked}, but the host was built with {choice} {built}"
        );
    }
    let in_use = *SCHEME.get_or_init(|| host);
    ensure!(in_use == host, "the host was built with {host:?}, but {in_use:?} is already in use");
    Ok(())
}

static TETRAD: OnceLock<usize> = OnceLock::new();

/// The tetrad of Ψ₄. As with the scheme, AMSS-NCKU itself gets no default.
pub fn tetrad() -> Result<usize> {
    let known = TETRAD.get().copied().or(settings()?.tetrad);
    ensure!(
        known.is_some() || !is_linked_to_amss(),
        "this host has not said which tetrad it was built with: compile gridgraft/amss_shim.c again, or set GRIDGRAFT_TETRAD"
    );
    Ok(*TETRAD.get_or_init(|| known.unwrap_or(2)))
}

/// Takes the tetrad from the host's own build, on the terms of [`configure_scheme`].
pub fn configure_tetrad(host: usize) -> Result {
    let asked = settings()?.tetrad.unwrap_or(host);
    ensure!(asked == host, "GRIDGRAFT_TETRAD is {asked}, but the host was built with tetradtype {host}");
    let in_use = *TETRAD.get_or_init(|| host);
    ensure!(in_use == host, "the host was built with tetradtype {host}, but {in_use} is already in use");
    Ok(())
}
