// The algebraic constraints, in place.

struct Enforce {
  double *metric;  // A follows it
  long long stride, points;
};

extern "C" __global__ void __launch_bounds__(THREADS) enforce_constraints(const Enforce args) {
  await_earlier_kernels();
  const long long point = blockIdx.x * (long long)THREADS + threadIdx.x;
  if (point >= args.points) return;
  double metric[6], curvature[6], scale[1], result[12];
  for (int n = 0; n < 6; ++n) {
    metric[n] = args.metric[n * args.stride + point];
    curvature[n] = args.metric[(n + 6) * args.stride + point];
  }
  metric_scale(metric, scale);
  enforce(scale[0], metric, curvature, result);
  for (int n = 0; n < 12; ++n) args.metric[n * args.stride + point] = result[n];
}
