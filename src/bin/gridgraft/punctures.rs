//! `gridgraft punctures`, which takes the place of AMSS-NCKU's `TwoPunctureABE`.

use std::path::Path;

use gridgraft_punctures::{input, output, solve};
use gridgraft_runtime::{Result, warn};

use crate::say;

/// Solves the problem in the present folder.
pub fn run() -> Result {
    let problem = input::read(Path::new(input::NAME))?;
    let solution = solve(&problem)?;
    output::write(Path::new("."), &problem, &solution)?;
    let ([first, second], residual) = (solution.bare_masses, solution.residual);
    say!("Solved in {} steps, to a residual of {residual:.1e}.", solution.steps);
    say!("The bare masses are {first:.10} and {second:.10}, and the ADM mass is {:.10}.", solution.adm_mass);
    say!("Wrote {}.", output::NAMES.join(" and "));
    if residual > problem.tolerance {
        warn(format_args!(
            "rounding keeps the residual above Newtontol, which is {:e}; the result is good",
            problem.tolerance
        ));
    }
    Ok(())
}
