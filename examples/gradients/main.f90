!> Plasma streams along the helical field lines of a screw pinch: dn/dt = -b . grad n.
!>
!> The lines twist faster near the axis, so two filaments wind up into spirals. The exact answer is
!> the starting density, traced back along the lines.
!> Usage: gradients PICTURE.svg
program gradients
   use, intrinsic :: iso_fortran_env, only: dp => real64
   use gridgraft, only: gradpar_fd4_cuda, gradx_n2n_fd4_cuda, grady_n2n_fd4_cuda, gradz_n2n_fd4_cuda
   use picture, only: panel, save_svg
   implicit none

   ! The box is periodic: -1 to 1 in x and y, and one turn in z. Two cells on each side are ghosts.
   integer, parameter :: nx = 164, ny = 164, nz = 20, steps = 240
   real(dp), parameter :: pi = acos(-1.0_dp), end_time = 2*pi, b_z = 1
   real(dp), parameter :: dx = 2.0_dp/(nx - 4), dy = 2.0_dp/(ny - 4), dz = 2*pi/(nz - 4), dt = end_time/steps
   real(dp), parameter :: stage_time(4) = [0.0_dp, dt/2, dt/2, dt], stage_weight(4) = [dt/6, dt/3, dt/3, dt/6]

   real(dp), allocatable, dimension(:, :, :) :: x, y, z, n, start, trial, n_x, n_y, n_z, along_b, error
   real(dp), allocatable, dimension(:, :) :: b_x, b_y
   character(4096) :: path
   integer :: ix, iy, iz, step, stage

   if (command_argument_count() /= 1) error stop "Usage: gradients PICTURE.svg"
   call get_command_argument(1, path)

   allocate (x(ny, nx, nz), source=0.0_dp)
   allocate (y, z, n_x, n_y, n_z, along_b, source=x)
   do concurrent(iz=1:nz, ix=1:nx, iy=1:ny)
      x(iy, ix, iz) = (ix - 2.5_dp)*dx - 1
      y(iy, ix, iz) = (iy - 2.5_dp)*dy - 1
      z(iy, ix, iz) = (iz - 3)*dz
   end do
   b_x = -y(:, :, 1)*twist(x(:, :, 1), y(:, :, 1))
   b_y = x(:, :, 1)*twist(x(:, :, 1), y(:, :, 1))

   n = exact(x, y, z, 0.0_dp)
   do step = 1, steps
      start = n
      do stage = 1, 4
         trial = start - stage_time(stage)*along_b
         call fill_ghosts(trial)
         call gradx_n2n_fd4_cuda(trial, n_x, nx, ny, nz, 1/dx)
         call grady_n2n_fd4_cuda(trial, n_y, nx, ny, nz, 1/dy)
         call gradz_n2n_fd4_cuda(trial, n_z, nx, ny, nz, 1/dz)
         call gradpar_fd4_cuda(n_z, n_y, b_y, b_x, n_x, b_z, along_b, nx, ny, nz)
         n = n - stage_weight(stage)*along_b
      end do
   end do

   error = n - exact(x, y, z, end_time)
   call fill_ghosts(error)
   call save_svg(trim(path), [cut("Density at the start", exact(x, y, z, 0.0_dp)), &
                              cut("After one transit along z", n), cut("Error against the exact answer", error)])
   print "(a, es8.1, 2a)", "The largest error is", maxval(abs(error)), ". The picture is ", trim(path)
   if (.not. all(abs(error) < 0.02_dp)) error stop "that is more than this grid should give"

contains

   !> The angle that a field line turns through for each unit of z.
   elemental real(dp) function twist(x, y)
      real(dp), intent(in) :: x, y

      twist = exp(-4*(x**2 + y**2))
   end function twist

   elemental real(dp) function exact(x, y, z, time)
      real(dp), intent(in) :: x, y, z, time
      complex(dp) :: foot

      foot = cmplx(x, y, dp)*exp(cmplx(0, -twist(x, y)*time, dp))
      exact = (exp(-20*abs(foot - 0.4_dp)**2) - exp(-20*abs(foot + 0.4_dp)**2))*(3 + cos(z - b_z*time))/4
   end function exact

   subroutine fill_ghosts(f)
      real(dp), intent(inout) :: f(ny, nx, nz)

      f([1, 2, ny - 1, ny], :, :) = f([ny - 3, ny - 2, 3, 4], :, :)
      f(:, [1, 2, nx - 1, nx], :) = f(:, [nx - 3, nx - 2, 3, 4], :)
      f(:, :, [1, 2, nz - 1, nz]) = f(:, :, [nz - 3, nz - 2, 3, 4])
   end subroutine fill_ghosts

   !> The plane z = 0.
   type(panel) function cut(title, f)
      character(*), intent(in) :: title
      real(dp), intent(in) :: f(ny, nx, nz)

      cut%title = title
      allocate (cut%values, source=f(3:ny - 2, 3:nx - 2, 3))
   end function cut

end program gradients
