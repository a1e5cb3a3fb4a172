// One Runge-Kutta stage.

// The layout of `Stage` in src/cuda/bssn.rs.
struct Stage {
  Block block;
  const double *start, *frozen_values;
  double *sum, *output;
  double dissipation, weight, dt, chi_floor;  // dt is the stage's own
  int first, last;
  unsigned frozen_faces, radiative_faces, radiative_fields;
};

struct Radiate {
  Block block;
  double *rates;
  double speed[MAX_FIELDS], parity[MAX_FIELDS][3];
  unsigned faces;
};

// Leaves the rates of the radiative boundary in `rates`. blockIdx.y is the field, and blockIdx.z the face.
extern "C" __global__ void __launch_bounds__(THREADS) radiate_faces(const __grid_constant__ Radiate args) {
  const Block &block = args.block;
  const int field = blockIdx.y, normal = blockIdx.z % 3, n = blockIdx.x * THREADS + threadIdx.x;
  const int layer = blockIdx.z < 3 ? 0 : block.extent[normal] - 1;
  const int row = block.extent[normal == 0 ? 1 : 0], u = n % row, v = n / row;
  const Site site = {block, {normal == 0 ? layer : u, normal == 0 ? u : normal == 1 ? layer : v, normal == 2 ? layer : v}};
  if (!(args.faces >> blockIdx.z & 1) || !site.inside()) return;

  double x[3], df[3], rate[1];
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    x[axis] = site.position(axis);
    // A mirror gives room for one image only.
    const int below = site.index[axis] + (block.images[axis] > 0), above = block.extent[axis] - 1 - site.index[axis];
    double weights[5], sum = 0.0;
    outflow(args.speed[field] * x[axis], below, above, weights);
#pragma unroll
    for (int m = -2; m <= 2; ++m) {
      const Tap tap = site.tap(axis, m);
      const double weight = weights[m + 2] * (tap.sign ? args.parity[field][axis] : 1.0);
      if (weight != 0.0) sum += weight * site.load(field, tap.offset);
    }
    df[axis] = sum * block.scale[axis];
  }
  radiate(args.speed[field], x, site.value(field), df, rate);
  args.rates[site.at(field)] = rate[0];
}

// Advection and dissipation, merged into one weight for each tap. All fields share them.
struct Transport {
  const Site &site;
  double centre = 0.0, weights[3][2 * SPAN + 1];
  Tap taps[3][2 * SPAN + 1];

  __device__ __forceinline__ Transport(const Point &p, double dissipation) : site(p) {
    const Block &block = p.block;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const double velocity = p.value(SHIFT + axis);
#pragma unroll
      for (int n = 0; n <= 2 * SPAN; ++n) {
        const double advection = velocity < 0.0 ? p.weight(BACKWARD, axis, n) : p.weight(FORWARD, axis, n);
        weights[axis][n] = (velocity * advection + dissipation * p.weight(DISSIPATION, axis, n)) * block.scale[axis];
        taps[axis][n] = p.tap(axis, n - SPAN);
        // See `overruns` in stencil.rs.
        if (n > SPAN && block.extent[axis] < OVERRUNS_BELOW) {
          const unsigned offset = (n - SPAN) * unsigned(p.stride(axis));
          if (p.at() + offset < unsigned(p.stride(2) * block.extent[2])) taps[axis][n].offset = offset;
          else weights[axis][n] = 0.0;
        }
      }
      centre += weights[axis][SPAN];
    }
  }

  __device__ __forceinline__ double of(int field) const {
    double sums[3] = {centre * site.value(field), 0.0, 0.0};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
#pragma unroll
      for (int n = 0; n <= 2 * SPAN; ++n)
        if (n != SPAN) sums[axis] += weights[axis][n] * site.neighbour(field, axis, taps[axis][n]);
    return sums[0] + sums[1] + sums[2];
  }
};

#ifndef BATCH
#define BATCH 2
#endif

// Adds the transport to the rates, and takes the stage.
__device__ __forceinline__ void finish(const Stage &args, const Point &p, Column rates) {
  const Transport transport(p, args.dissipation);
  const unsigned radiative = p.on(args.radiative_faces) && !p.at_origin() ? args.radiative_fields : 0;
  const bool frozen = p.on(args.frozen_faces);
#pragma unroll 1
  for (int batch = 0; batch < FIELDS; batch += BATCH) {
    // All of a batch's loads come before its stores, so that they are in flight together.
    double slope[BATCH], start[BATCH], sum[BATCH];
#pragma unroll
    for (int n = 0; n < BATCH; ++n) {
      const int field = min(batch + n, FIELDS - 1);
      start[n] = __ldcs((frozen ? args.frozen_values : args.start) + p.at(field));
      sum[n] = args.first ? 0.0 : __ldcs(args.sum + p.at(field));
      const double boundary = radiative >> field & 1 ? args.output[p.at(field)] : 0.0;
      const double moved = transport.of(field);
      slope[n] = radiative >> field & 1 ? boundary : rates[field] + (TRANSPORTED >> field & 1 ? moved : 0.0);
    }
#pragma unroll
    for (int n = 0; n < BATCH; ++n) {
      const int field = batch + n;
      if (FIELDS % BATCH != 0 && field >= FIELDS) break;
      const double total = sum[n] + args.weight * slope[n];
      if (!args.last) __stcs(args.sum + p.at(field), total);
      const double result = start[n] + args.dt * (args.last ? total : slope[n]);
      args.output[p.at(field)] = frozen ? start[n] : field == CHI && result < args.chi_floor ? args.chi_floor : result;
    }
  }
}

// Makes the compiler treat the site as new, so that it keeps no loaded value from an earlier pass.
__device__ __forceinline__ Point afresh(Site site) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(site.index[0]), "+r"(site.index[1]), "+r"(site.index[2])::"memory");
#endif
  return Point(site);
}

extern "C" __global__ void __launch_bounds__(THREADS) advance(const __grid_constant__ Stage args) {
  __shared__ double shared[FIELDS][THREADS];
  const Site site = this_site(args.block);
  if (!site.inside()) return;
  const Column rates = {&shared[0][threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)], THREADS};
  principal(afresh(site), rates);
  lower_order(afresh(site), rates);
  finish(args, afresh(site), rates);
}
