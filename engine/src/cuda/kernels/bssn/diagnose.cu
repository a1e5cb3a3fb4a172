// A diagnostic at every point of a block.

struct Diagnose {
  Block block;
  double *results;
};

extern "C" __global__ void __launch_bounds__(THREADS, 1) diagnose(const __grid_constant__ Diagnose args) {
  Point p(args.block);
  await_earlier_kernels();
  p.start(blockIdx.x);
  differentiate(p, [](int /* turn */) {}, [&](int n, double value) {
    if (p.inside) args.results[p.at(n)] = value;
  });
}
