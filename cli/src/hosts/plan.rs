//! Which of a host's object files the library replaces, and how to link without them.

use std::collections::{BTreeMap, BTreeSet};

use super::exports::{self, module_of};
use super::layout::{sections, some_of};
use crate::objects::{Form, Object};
use crate::recipes::amss::relink as amss;
use crate::recipes::hypar::relink::WRAPPED;
use crate::system::quoted;

/// The cargo features that a module needs, and whether this build has them.
fn features(module: &str) -> (&'static str, bool) {
    match module {
        "gradients" => ("gradients", cfg!(feature = "gradients")),
        "weno" => ("weno", cfg!(feature = "weno")),
        "shallow_water" => ("shallow-water", cfg!(feature = "shallow-water")),
        "cuda_run" => ("mpi,hdf5", cfg!(all(feature = "mpi", feature = "hdf5"))),
        "wormhole" => ("wormhole", cfg!(feature = "wormhole")),
        _ => amss::feature_of(module).unwrap_or(("", true)),
    }
}

impl Object {
    /// Whether this is the output of `nvcc -dlink`, which only registers other objects' kernels.
    fn is_device_link(&self) -> bool {
        self.defines.iter().any(|name| name.starts_with("__cudaRegisterLinkedBinary"))
    }

    fn uses(&self, other: &Self) -> bool {
        !self.needs.is_disjoint(&other.defines)
    }
}

/// What becomes of a host's objects.
pub struct Plan<'a> {
    /// The module of each of the host's symbols that gridgraft can define.
    modules: BTreeMap<&'a str, &'a str>,
    removed: Vec<&'a Object>,
    kept: Vec<&'a Object>,
}

impl<'a> Plan<'a> {
    pub fn new(host: &'a [Object]) -> Self {
        let defined = host.iter().flat_map(|object| &object.defines);
        let modules: BTreeMap<_, _> =
            defined.filter_map(|name| Some((name.as_str(), module_of(name)?))).collect();
        let (removed, kept) =
            host.iter().partition(|o| o.defines.iter().any(|name| modules.contains_key(name.as_str())));
        let mut plan = Self { modules, removed, kept };

        // An object that stays may in turn need another.
        while let Some(at) = plan.removed.iter().position(|object| !plan.still_needed(object).is_empty()) {
            plan.kept.push(plan.removed.remove(at));
        }
        plan
    }

    /// An object's symbols: those that gridgraft defines, and the rest.
    fn split(&self, object: &'a Object) -> (Vec<&'a str>, Vec<&'a str>) {
        object.defines.iter().map(String::as_str).partition(|name| self.modules.contains_key(name))
    }

    /// The symbols of an object that only it can give to the rest of the program.
    fn still_needed(&self, object: &'a Object) -> Vec<&'a str> {
        let users = || self.kept.iter().filter(|user| !user.is_device_link());
        let is_needed = |name: &&str| {
            *name == "main"
                || amss::CALLBACKS.contains(name)
                || users().any(|user| user.needs.contains(*name))
        };
        self.split(object).1.into_iter().filter(is_needed).collect()
    }

    pub fn report(&self) -> String {
        let text = sections([
            ("Check these first", self.namesakes()),
            ("Replaced whole. Take these off the link line", self.whole()),
            ("Replaced in part. Keep these, and hide the symbols that gridgraft has", self.in_part()),
            ("The new link line needs", self.link_line()),
        ]);
        if text.is_empty() { "gridgraft replaces nothing in these files.".into() } else { text }
    }

    fn namesakes(&self) -> Vec<String> {
        let names = exports::namesakes(self.removed.iter().chain(&self.kept).copied());
        if names.is_empty() {
            Vec::new()
        } else {
            vec![format!("{}: common names", some_of(&names)), amss::NAMESAKE_ADVICE.into()]
        }
    }

    fn whole(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for object in &self.removed {
            let (replaced, unused) = self.split(object);
            lines.push(format!("{}: {}", object.name(), some_of(&replaced)));
            if !unused.is_empty() {
                lines.push(format!(
                    "  Also lost, and used by none of the objects that stay: {}",
                    some_of(&unused)
                ));
            }
        }
        for link in
            self.kept.iter().filter(|o| o.is_device_link() && self.removed.iter().any(|gone| o.uses(gone)))
        {
            let has_others = self.kept.iter().any(|other| link.uses(other));
            let advice = if has_others { "make it again without them" } else { "it serves nothing else" };
            lines.push(format!("{}: the device link of those objects; {advice}", link.name()));
        }
        lines
    }

    fn in_part(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for object in &self.kept {
            let (replaced, _) = self.split(object);
            if !replaced.is_empty() {
                lines.push(format!(
                    "{}: the host still needs {}",
                    object.name(),
                    some_of(&self.still_needed(object))
                ));
                let objcopy = format!(
                    "objcopy -L {} {}",
                    replaced.join(" -L "),
                    quoted(&object.file.to_string_lossy())
                );
                lines.push(match object.form {
                    Form::LinkTime => format!(
                        "  It is an LTO object. Compile it again with -fno-lto, and only then: {objcopy}"
                    ),
                    Form::Shared => {
                        "  It is a shared library. Put gridgraft before it on the link line.".into()
                    }
                    _ => format!("  {objcopy}"),
                });
            }
        }
        lines
    }

    fn link_line(&self) -> Vec<String> {
        let defining = |name: &'a str| self.kept.iter().filter(move |object| object.defines.contains(name));
        let wraps = defining(WRAPPED).next().is_some();
        let modules: BTreeSet<_> = self.modules.values().copied().chain(wraps.then_some("weno")).collect();
        if modules.is_empty() {
            return Vec::new();
        }

        let mut lines = vec!["$(pkg-config --libs gridgraft), after the objects".to_owned()];
        if modules.iter().any(|module| amss::is_own_module(module)) {
            lines.extend(amss::link_needs(&self.kept));
        }
        if modules.contains("weno") {
            lines.push("the shim hypar_shim.c, compiled with HyPar's flags".into());
            lines.extend(wraps.then(|| format!("-Wl,--wrap={WRAPPED}, in a CPU build")));
        }
        let missing: BTreeSet<_> =
            modules.iter().map(|module| features(module)).filter(|(_, has)| !has).collect();
        for (names, _) in missing {
            lines.push(format!(
                "another gridgraft, built with CARGO_FLAGS='--features {names}': this one is not"
            ));
        }
        let stays_on_cuda = self.kept.iter().any(|object| object.calls_cuda() && !object.is_device_link());
        if !stays_on_cuda && self.removed.iter().any(|object| object.calls_cuda()) {
            lines.push("no -lcudart: none of the objects that stay calls the CUDA runtime".into());
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(files: &[(&str, &str)]) -> String {
        let host: Vec<_> =
            files.iter().flat_map(|(file, listing)| crate::objects::parse(file.as_ref(), listing)).collect();
        Plan::new(&host).report()
    }

    fn assert_has(report: &str, lines: &[&str]) {
        for line in lines {
            assert!(report.contains(line), "no {line:?} in:\n{report}");
        }
    }

    #[test]
    fn an_object_goes_unless_one_that_stays_needs_more_of_it() {
        let report = report(&[
            ("main.o", "main T 0 8\ncompute_rhs_bssn_ U\npolint_ U\n"),
            ("rhs.o", "compute_rhs_bssn_ T 0 8\nfdx_ U\n_ZSt3max W 0 8\n"),
            ("diff.o", "fderivs_ T 0 8\nfdx_ T 8 8\n"),
            ("my misc.o", "copy_ T 0 8\npolint_ T 8 8\n"),
        ]);
        let whole = "rhs.o: compute_rhs_bssn_\n  diff.o: fderivs_\n    Also lost";
        assert_has(
            &report,
            &[whole, "my misc.o: the host still needs polint_", "objcopy -L copy_ 'my misc.o'"],
        );
    }

    #[test]
    fn an_object_that_stays_keeps_those_that_it_needs() {
        let report = report(&[
            ("diff.o", "fderivs_ T 0 8\nfdx_ T 8 8\n"),
            ("all.o", "main T 0 8\ncopy_ T 8 8\nfdx_ U\n"),
        ]);
        assert_has(&report, &["diff.o: the host still needs fdx_", "all.o: the host still needs main"]);
        assert!(!report.contains("whole"), "{report}");
    }

    #[test]
    fn a_callback_in_an_archive_is_asked_for() {
        let archive = "h.a[rhs.o]:\ncompute_rhs_bssn_ T 0 8\nh.a[holes.o]:\ngetpbh_ T 0 8\n";
        let report = report(&[("h.a", archive), ("scalar.o", "set_escalar_parameter_ T 0 8\n")]);
        assert_has(&report, &["h.a(rhs.o): compute_rhs_bssn_", "-Wl,-u,getpbh_"]);
        assert!(!report.contains("-u,set_escalar_parameter_"), "{report}");
    }

    #[test]
    fn a_device_link_goes_with_its_kernels() {
        let cuda_run = "_Z8cuda_runPfS_S_S_S_fiiiiiffffbiPci10MPI_Statusii";
        let report = report(&[
            ("kernel.o", &format!("{cuda_run} T 0 8\n__fatbinwrap_1 D 0 8\ncudaMalloc U\n")),
            ("link.o", "__cudaRegisterLinkedBinary_1 T 0 8\n__fatbinwrap_1 U\n__cudaRegisterFatBinary U\n"),
        ]);
        assert_has(&report, &["kernel.o: _Z8cuda_run", "it serves nothing else", "no -lcudart"]);
    }

    #[test]
    fn another_program_is_left_alone() {
        assert_eq!(
            report(&[("a.o", "main T 0 8\ncopy T 8 8\n_Z8cuda_runPf T 16 8\n")]),
            "gridgraft replaces nothing in these files."
        );
    }
}
