"""The Spack package. It builds the git checkout that it lies in."""

from pathlib import Path

from spack.package import EnvironmentModifications, depends_on, license, variant, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Gridgraft(MakefilePackage):
    """Drop-in CUDA and SIMD kernels for legacy simulation codes."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT OR Apache-2.0")

    version("main", branch="main")

    variant("cuda", default=False, description="Bring NVRTC, which compiles the GPU kernels at run time")
    variant("swerve", default=False, description="Add swerve's cuda_run, which links MPI and HDF5")

    depends_on("c", type="build")
    depends_on("rust@1.89:", type="build")
    depends_on("binutils+ld", type="build")
    depends_on("cuda@11.7:", type="run", when="+cuda")
    depends_on("mpi", when="+swerve")
    depends_on("hdf5", when="+swerve")
    depends_on("llvm+clang", type="build", when="+swerve")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("CARGO_HOME", str(Path(self.stage.path) / "cargo"))
        env.set("PREFIX", self.prefix)
        if self.spec.satisfies("+swerve"):
            env.set("MPICC", self.spec["mpi"].mpicc)
            env.set("HDF5_DIR", self.spec["hdf5"].prefix)
            env.set("LIBCLANG_PATH", self.spec["llvm"].prefix.lib)

    @property
    def build_targets(self) -> list[str]:
        features = " --features mpi,hdf5" if self.spec.satisfies("+swerve") else ""
        return [f"CARGO_FLAGS=--locked{features}"]
