//! Tells the adapter, at each build, which of the parts that it stands in for have been edited.

use std::path::Path;

use gridgraft_runtime::{Result, ensure};

use crate::graft::parts;

/// Each part, with its fingerprints in the known releases.
const KNOWN: &str = include_str!("known.txt");

/// The parts that are models. Each has the name by which `solver.inp` asks for it.
pub const MODELS: [&str; 2] = ["navierstokes2d", "navierstokes3d"];

/// Each part, and its files. A line has a folder, and then some files in it.
///
/// A file whose results the adapter only reads, such as a model's set-up, is in no part.
const PARTS: [(&str, &str); 7] = [
    (
        "time-loop",
        "src/Simulation Solve.cpp
         src/SparseGrids SparseGridsSolve.cpp
         src/TimeIntegration TimePrintStep.c",
    ),
    (
        "time-step",
        "src/TimeIntegration TimePreStep.c TimeStep.c TimePostStep.c TimeRK.c TimeRHSFunctionExplicit.c
         src/HyParFunctions HyperbolicFunction.c SourceFunction.c VolumeIntegral.c BoundaryIntegral.c
         src/MPIFunctions MPIExchangeBoundariesnD.c
         src/ArrayFunctions ArrayImplementations.c
         include arrayfunctions.h basic.h math_ops.h mathfunctions.h matmult_native.h",
    ),
    (
        "weights",
        "src/InterpolationFunctions WENOFifthOrderCalculateWeights.c
         include interpolation.h",
    ),
    (
        "interpolation",
        "src/InterpolationFunctions Interp1PrimFifthOrderWENO.c Interp1PrimFifthOrderWENOChar.c
         src/InterpolationFunctions Interp1PrimFifthOrderUpwind.c Interp1PrimFifthOrderUpwindChar.c
         src/InterpolationFunctions WENOInitialize.c WENOFifthOrderInitializeWeights.c
         src/FirstDerivative FirstDerivativeSecondOrder.c FirstDerivativeFourthOrder.c",
    ),
    (
        "boundaries",
        "src/HyParFunctions ApplyBoundaryConditions.c ApplyIBConditions.c
         src/BoundaryConditions BCPeriodic.c BCExtrapolate.c BCSlipWall.c BCNoslipWall.c BCSubsonicInflow.c
         src/BoundaryConditions BCSubsonicOutflow.c BCSubsonicAmbivalent.c BCSupersonicInflow.c BCSupersonicOutflow.c
         include/physicalmodels euler2d.h",
    ),
    (
        MODELS[0],
        "src/PhysicalModels/NavierStokes2D NavierStokes2DFlux.c NavierStokes2DUpwind.c NavierStokes2DEigen.c
         src/PhysicalModels/NavierStokes2D NavierStokes2DFunctions.c NavierStokes2DModifiedSolution.c
         src/PhysicalModels/NavierStokes2D NavierStokes2DSource.c NavierStokes2DParabolicFunction.c
         src/PhysicalModels/NavierStokes2D NavierStokes2DPreStep.c NavierStokes2DComputeCFL.c
         include/physicalmodels navierstokes2d.h",
    ),
    (
        MODELS[1],
        "src/PhysicalModels/NavierStokes3D NavierStokes3DFlux.c NavierStokes3DUpwind.c NavierStokes3DEigen.c
         src/PhysicalModels/NavierStokes3D NavierStokes3DFunctions.c NavierStokes3DModifiedSolution.c
         src/PhysicalModels/NavierStokes3D NavierStokes3DSource.c NavierStokes3DParabolicFunction.c
         src/PhysicalModels/NavierStokes3D NavierStokes3DPreStep.c NavierStokes3DComputeCFL.c
         src/PhysicalModels/NavierStokes3D NavierStokes3DImmersedBoundary.c
         src/ImmersedBoundaries IBInterpCoeffs.c IBIdentifyBoundary.c
         include/physicalmodels navierstokes3d.h",
    ),
];

/// Writes the header that the adapter is compiled with. `rest` has the source's top folder.
pub fn write_header(header: &Path, grafted: &Path, rest: &[&Path]) -> Result {
    ensure!(rest.len() == 1, "name the header, the grafted folder and the source");
    let files = |list: &str| {
        let paths = list.lines().map(str::split_whitespace).flat_map(|mut words| {
            let folder = rest[0].join(words.next().unwrap_or_default());
            words.map(move |name| folder.join(name))
        });
        Vec::from_iter(paths.filter(|path| path.is_file()))
    };
    parts::write_header(header, grafted, KNOWN, &PARTS.map(|(name, list)| (name, files(list))))
}
