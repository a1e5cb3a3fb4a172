// One Runge-Kutta stage.

// The layout of `Stage` in src/cuda/bssn/mod.rs.
struct Stage {
  Block block;
  const double *start, *frozen_values;
  double *sum, *output;
  double weight, dt, chi_floor;  // dt is the stage's own
  int first, last;
  unsigned frozen_faces, radiative_faces, radiative_fields;
};

__device__ __forceinline__ void prefetch(const double *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// The stage at one point, in two halves, so that other work can go on while the loads are in flight.
class Update {
  const Stage &args;
  const Site site;
  const bool frozen;
  double start[RESULTS], sum[RESULTS];

 public:
  __device__ __forceinline__ Update(const Stage &args, const Site &site)
      : args(args), site(site), frozen(site.on(args.frozen_faces)) {
#pragma unroll
    for (int n = 0; n < RESULTS; ++n) {
      start[n] = __ldcs((frozen ? args.frozen_values : args.start) + site.at(FIRST_FIELD + n));
      sum[n] = args.first ? -0.0 : __ldcs(args.sum + site.at(FIRST_FIELD + n));
    }
  }

  // Takes the rates that `p` has kept.
  __device__ __forceinline__ void finish(Point &p) const {
    // `radiate_faces` has left the boundary's rates in the output. The origin has no outward direction.
    if (site.on(args.radiative_faces) && !site.at_origin()) {
      double boundary[RESULTS];
#pragma unroll
      for (int n = 0; n < RESULTS; ++n) boundary[n] = __ldcg(args.output + site.at(FIRST_FIELD + n));
#pragma unroll
      for (int n = 0; n < RESULTS; ++n) p.keep(n, args.radiative_fields >> (FIRST_FIELD + n) & 1 ? boundary[n] : p.kept(n));
    }
#pragma unroll
    for (int n = 0; n < RESULTS; ++n) {
      const int field = FIRST_FIELD + n;
      double stepped[3];
      runge_kutta(args.weight, args.dt, start[n], sum[n], p.kept(n), stepped);
      if (!args.last) __stcs(args.sum + site.at(field), stepped[0]);
      const double result = args.last ? stepped[2] : stepped[1];
      args.output[site.at(field)] = frozen ? start[n] : field == CHI && result < args.chi_floor ? args.chi_floor : result;
    }
  }
};

// A thread block takes brick after brick, and fetches the start of each while it finishes the one before.
extern "C" __global__ void __launch_bounds__(THREADS, 1) advance(const __grid_constant__ Stage args) {
  Point p(args.block);
  // What the update will read is brought into the L2 cache, a little at each of the last turns.
  constexpr int LAST_TURNS = 8;
  const auto read_ahead = [&](int turn) {
#pragma unroll
    for (int n = VISITS - 1 - turn; n < RESULTS && turn >= VISITS - LAST_TURNS; n += LAST_TURNS) {
      prefetch(args.start + p.at(FIRST_FIELD + n));
      if (!args.first) prefetch(args.sum + p.at(FIRST_FIELD + n));
    }
  };
  await_earlier_kernels();
  p.start(blockIdx.x);
  for (unsigned next = blockIdx.x + gridDim.x;; next += gridDim.x) {
    differentiate(p, read_ahead, [&](int n, double rate) { p.keep(n, rate); });
    const Site site = {args.block, {int(opaque(unsigned(p.index[0]))), p.index[1], p.index[2]}};
    const bool inside = p.inside, more = next < args.block.bricks[2];
    const Update update(args, site);
    if (more) {
      __syncthreads();
      p.start(next);
    }
    if (inside) update.finish(p);
    if (!more) break;
  }
}
