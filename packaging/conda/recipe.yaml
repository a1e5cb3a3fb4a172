# rattler-build build --recipe packaging/conda --output-dir target/conda

package:
  name: gridgraft
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    # With it, cargo would put the libraries where make does not look.
    - unset CARGO_BUILD_TARGET
    - make install CARGO_FLAGS=--locked

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - ${{ compiler("rust") }}
    - make
  run_constraints:
    - cuda-nvrtc >=11.7
  run_exports:
    - ${{ pin_subpackage("gridgraft", upper_bound="x") }}

tests:
  - files:
      source: [tests/installed/host.c]
    requirements:
      run: [c-compiler, pkg-config]
    script:
      - gridgraft doctor
      - cc tests/installed/host.c $(pkg-config --cflags --libs gridgraft) -lm -ldl -o host
      - ./host

about:
  summary: Drop-in CUDA and SIMD kernels for legacy simulation codes
  license: MIT OR Apache-2.0
  license_file: [LICENSE-MIT, LICENSE-APACHE]
