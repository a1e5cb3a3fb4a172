// The frame of a pass. pass.rs defines the struct, and prints the statements.

#define INDEX(strides) (i * (strides)[0] + j * (strides)[1] + k * (strides)[2])
#define READ(number, input) job.reads[number][INDEX(job.input_strides[input])]
#define CONSTANT(number) job.constants[number]
#define WRITE(number, value) results[number] = value

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS) run_pass(const __grid_constant__ Operands job) {
  const unsigned point = blockIdx.x * THREADS + threadIdx.x, row = point / job.size[0];
  const int i = point % job.size[0], j = row % job.size[1], k = row / job.size[1];
  await_earlier_kernels();
  if (k >= int(job.size[2])) return;
  // A store might alias a later load, and so hold it back. All stores therefore come last.
  double results[RESULTS];
  // The pass's statements.
#pragma unroll
  for (int n = 0; n < RESULTS; ++n) job.outputs[n][INDEX(job.output_strides)] = results[n];
}
