!> Calls each of GBS's nine symbols on a cubic, for which fourth-order stencils are exact.
!> It is built twice: with the module, and as a legacy host with no interfaces.
program every_symbol
#ifdef WITH_MODULE
   use gridgraft
#endif
   implicit none

   integer, parameter :: dp = kind(1d0), nx = 7, ny = 10, nz = 8
   real(dp), parameter :: dx = 0.5_dp, dy = 0.25_dp, dz = 0.125_dp, b_z = 0.75_dp, untouched = -777
   real(dp), dimension(ny, nx, nz) :: x, y, z, f, f_x, f_y, f_z, out
   real(dp), dimension(ny, nx) :: b_x, b_y
   integer :: ix, iy, iz

   do concurrent(iy=1:ny, ix=1:nx, iz=1:nz)
      x(iy, ix, iz) = ix*dx
      y(iy, ix, iz) = iy*dy
      z(iy, ix, iz) = iz*dz
   end do
   call init_which_grad()

   f = cubic(x, y, z)
   f_x = untouched
   f_y = untouched
   f_z = untouched
   call gradx_n2n_fd4_cuda(f, f_x, nx, ny, nz, 1/dx)
   call grady_n2n_fd4_cuda(f, f_y, nx, ny, nz, 1/dy)
   call gradz_n2n_fd4_cuda(f, f_z, nx, ny, nz, 1/dz)
   call check("gradx_n2n", f_x, 3*x**2 + y*z)
   call check("grady_n2n", f_y, 6*y**2 + x*z)
   call check("gradz_n2n", f_z, x*y - 3*z**2)
   if (any(abs(f_z(:, :, [1, 2, nz - 1, nz]) - untouched) > 0)) error stop "gradz_n2n wrote to the ghost planes"

   b_x = -y(:, :, 1)
   b_y = x(:, :, 1)
   call gradpar_fd4_cuda(f_z, f_y, b_y, b_x, f_x, b_z, out, nx, ny, nz)
   call synchronize_cuda_device()
   call check("gradpar", out, b_z*f_z + x*f_y - y*f_x)

   ! A staggered point lies half a cell before the node of the same index, in y and in z.
   f = cubic(x, y - dy/2, z - dz/2)
   call grady_v2n_fd4_cuda(f, out, nx, ny, nz, 1/dy)
   call check("grady_v2n", out, 6*y**2 + x*z)
   call gradz_v2n_fd4_cuda(f, out, nx, ny, nz, 1/dz)
   call check("gradz_v2n", out, x*y - 3*z**2)
   call interp_v2n_fd4_cuda(f, out, nx, ny, nz)
   call check("interp_v2n", out, cubic(x, y, z))

contains

   elemental real(dp) function cubic(x, y, z)
      real(dp), intent(in) :: x, y, z

      cubic = x**3 + 2*y**3 - z**3 + x*y*z
   end function cubic

   !> Compares all but the two ghost cells on each side.
   subroutine check(name, values, exact)
      character(*), intent(in) :: name
      real(dp), intent(in) :: values(ny, nx, nz), exact(ny, nx, nz)
      logical :: agrees(ny, nx, nz)

      agrees = abs(values - exact) < 1e-12_dp
      if (.not. all(agrees(3:ny - 2, 3:nx - 2, 3:nz - 2))) error stop name//" is not exact on a cubic"
   end subroutine check

end program every_symbol
