// A diagnostic at every point of a block.

struct Diagnose {
  Block block;
  double *results;
};

extern "C" __global__ void __launch_bounds__(THREADS) diagnose(const __grid_constant__ Diagnose args) {
  const Site site = this_site(args.block);
  if (site.inside()) diagnostic(Point(site), Column{args.results + site.at(), args.block.stride});
}
