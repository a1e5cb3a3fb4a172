// The rates on the radiative outer boundary.

struct Radiate {
  Block block;
  double *rates;
  double speed[MAX_FIELDS], parity[MAX_FIELDS][3];
  unsigned faces;
};

// blockIdx.y is the field, and blockIdx.z the face. A point on two faces gets the same value twice.
extern "C" __global__ void __launch_bounds__(THREADS) radiate_faces(const __grid_constant__ Radiate args) {
  const Block &block = args.block;
  const int field = blockIdx.y, normal = blockIdx.z % 3, n = blockIdx.x * THREADS + threadIdx.x;
  const int layer = blockIdx.z < 3 ? 0 : block.extent[normal] - 1;
  const int row = block.extent[normal == 0 ? 1 : 0], u = n % row, v = n / row;
  if (!(args.faces >> blockIdx.z & 1) || v >= block.extent[normal == 2 ? 1 : 2]) return;
  const Site site = {block, {normal == 0 ? layer : u, normal == 0 ? u : normal == 1 ? layer : v, normal == 2 ? layer : v}};

  double x[3], df[3], rate[1];
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    x[axis] = site.position(axis);
    // A mirror gives room for one image only.
    double weights[5], sum = 0.0;
    outflow(args.speed[field] * x[axis], site.index[axis] + (block.images[axis] > 0), site.room_above(axis), weights);
#pragma unroll
    for (int m = -2; m <= 2; ++m) {
      Site tap = site;
      // A tap that is not used loads the point itself, so that no load waits for a branch.
      if (weights[m + 2] != 0.0) tap.index[axis] = unmirrored(site.index[axis] + m);
      const double weight = weights[m + 2] * (site.index[axis] + m < 0 ? args.parity[field][axis] : 1.0);
      sum += weight * tap.load(field);
    }
    df[axis] = sum * block.scale[axis];
  }
  radiate(args.speed[field], x, site.load(field), df, rate);
  args.rates[site.at(field)] = rate[0];
}
