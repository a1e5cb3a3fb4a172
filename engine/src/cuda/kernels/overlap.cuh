// Lets a kernel start while the one before it ends, which saves the gap between them.

// A kernel that is launched with `Kernel::overlapping` calls this before it touches what others write.
// It returns when all earlier work is done and visible. Such a kernel may read through `__ldg` or a
// `__restrict__` pointer only what no kernel writes: those need data that stays as it is while the kernel is alive.
//
// With `invites`, the next kernel may start as soon as there is room. That can spread its thread blocks unevenly.
__device__ __forceinline__ void await_earlier_kernels([[maybe_unused]] bool invites = true) {
#if __CUDA_ARCH__ >= 900
  if (invites) asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
