// cuwh: the C++ symbols of kernels.cu. A host that has cuwh.h needs no other header.

#ifndef GRIDGRAFT_WORMHOLE_HPP
#define GRIDGRAFT_WORMHOLE_HPP

// A light ray: its place, its momentum, and two constants of its motion.
struct State {
    float r, theta, phi, pr, ptheta, b, Bsq;
};

// Advances Nx * Ny rays in place by 5001 steps of 0.01. Returns 0, or -1 after printing the error.
//
// `a` is half the throat's length, `rho` its radius, and `M` sets how fast it flares. `dev` picks the GPU.
// If there is no such GPU, the current one is used.
int compute_wh(int dev, State *rays, int Nx, int Ny, float a, float rho, float M);

// Advances the first min(N, NA * NB) rays by one step of `h`. They may be in host, managed or device memory.
void curk4(int NA, int NB, int N, State *rays, float a, float rho, float M, float h);

#endif  // GRIDGRAFT_WORMHOLE_HPP
