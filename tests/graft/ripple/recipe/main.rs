//! The `gridgraft` command with one more recipe: that of Ripple, the tiny host in `../host/`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use gridgraft_cli::recipe::{
    Adapted, Arrays, Build, Comparison, Conventions, Glue, Library, Output, Root, TwinRun,
};
use gridgraft_cli::recipes::amss;
use gridgraft_cli::{Difference, Recipe, embed};
use gridgraft_runtime::{Result, ensure, error};

fn main() -> ExitCode {
    static RECIPES: &[&Recipe] = &[&amss::RECIPE, &RIPPLE];
    gridgraft_cli::main(RECIPES)
}

static RIPPLE: Recipe = Recipe {
    name: "Ripple",
    build: Build {
        program: "ripple",
        linker: "CXX",
        extension: "cpp",
        settings_file: "makefile",
        relink_mark: None,
        extra_rules: "",
        forced_header: None,
        front_end: None,
    },
    conventions: Conventions::NONE,
    known: include_str!("known.txt"),
    trials: None,
    adapted: &[Adapted {
        name: "Wave::step",
        symbol: "_ZN4Wave4stepEd",
        file: "wave",
        switch: "GRAFT_STEP",
        roots: &[Root::Function { stem: "wave", scope: "Wave", name: "step", without: &[] }],
        pieces: &[],
        shares: &[],
        delegates_to: None,
        mode: None,
        cost: "The wave is then evolved on one core.",
    }],
    wrapped: &[],
    arrays: Arrays { file: "storage", cost: "On a GPU the fields then cross PCIe at every call." },
    glue: Glue {
        files: &[embed!("./": "adapter.cpp")],
        compiled_like: "wave",
        adapter: "adapter.cpp",
        shim: None,
        hook_macros: |_| Vec::new(),
        extra: None,
        mpi: None,
        library: Library { symbol: "gridgraft_mesh_stage", feature: "mesh" },
    },
    substitute: None,
    twin_run: TwinRun {
        input: "ripple.in",
        shorten: |_, steps| format!("steps {steps}\n").into_bytes(),
        needing_one_rank: &[],
        results_folder: None,
        not_input: &["bin"],
    },
    output: Output {
        is_in: |folder| folder.join(DUMP).is_file(),
        compare,
        is_compared: |file| file == Path::new(DUMP),
        simulation: None,
    },
};

/// The file to which Ripple writes its whole allocation.
const DUMP: &str = "ripple.bin";

fn compare(comparison: &Comparison<'_>) -> Result {
    let old = results(comparison.old)?;
    let new = results(comparison.new)?;
    ensure!(old.len() == new.len(), "the runs have {} and {} numbers", old.len(), new.len());
    let mut difference = Difference::default();
    for (old, new) in old.into_iter().zip(new) {
        difference.add([old, new], 0.0, false);
    }
    println!("{} numbers: largest difference {:.1e}", difference.count, difference.largest);
    difference.check(comparison.tolerance)?;
    println!("The runs agree within {:e}.", comparison.tolerance);
    Ok(())
}

/// The numbers of a run's dump, up to the sum of the rates, which is only workspace. The first is their count.
fn results(folder: &Path) -> Result<Vec<f64>> {
    let path = folder.join(DUMP);
    let bytes = fs::read(&path).map_err(|cause| error!("{}: {cause}", path.display()))?;
    let mut numbers = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes));
    let count = numbers.first().map_or(0, |&count| count as usize);
    ensure!((1..=numbers.len()).contains(&count), "{} is cut short", path.display());
    numbers.truncate(count);
    Ok(numbers)
}
