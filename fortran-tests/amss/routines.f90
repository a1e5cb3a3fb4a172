!> Calls AMSS-NCKU's small routines as the host does, with no interface block, on data with exact answers.
program routines
   use, intrinsic :: iso_fortran_env, only: real64
   implicit none

   integer, parameter :: dp = real64, n = 16, equatorial = 1, ex(3) = n
   real(dp), parameter :: h = 0.25_dp, low(3) = [-2, -2, 0], high(3) = low + n*h, odd_in_z(3) = [1, 1, -1]
   real(dp) :: x(n), z(n), f(n, n, n)
   integer :: point

   x = [(low(1) + (point - 0.5_dp)*h, point=1, n)]
   z = x - low(1)
   f = sampled(low, h, ex)

   call test_transfers()
   call test_point()
   call test_time_step()
   call test_algebraic_constraints()
   call test_frozen_boundary()
   print '(a)', 'small routines: ok'

contains

   subroutine expect(name, errors)
      character(len=*), intent(in) :: name
      real(dp), intent(in) :: errors(:)

      if (all(abs(errors) < 1e-12_dp)) return
      print '(a, a, es10.2)', name, ' is wrong by', maxval(abs(errors))
      error stop
   end subroutine expect

   !> Six nodes an axis reproduce this exactly.
   pure real(dp) function quintic(at)
      real(dp), intent(in) :: at(3)

      quintic = (1 + at(1) - at(1)**5/9)*(2 - at(2)**4/7)*(at(3) - at(3)**5/50)
   end function quintic

   pure function sampled(corner, spacing, extents) result(values)
      real(dp), intent(in) :: corner(3), spacing
      integer, intent(in) :: extents(3)
      real(dp) :: values(extents(1), extents(2), extents(3))
      integer :: i, j, k

      do concurrent(i=1:extents(1), j=1:extents(2), k=1:extents(3))
         values(i, j, k) = quintic(corner + ([i, j, k] - 0.5_dp)*spacing)
      end do
   end function sampled

   subroutine test_transfers()
      integer, parameter :: slab(3) = [4, 3, 5]
      real(dp), parameter :: corner(3) = [-1.0_dp, -0.5_dp, 0.0_dp]
      real(dp) :: buffer(slab(1), slab(2), slab(3)), top(3)

      top = corner + slab*h/2
      call prolong3(3, low, high, ex, f, corner, top, slab, buffer, corner, top, odd_in_z, equatorial)
      call expect('prolong3', [buffer - sampled(corner, h/2, slab)])
      top = corner + slab*h*2
      call restrict3(3, corner, top, slab, buffer, low, high, ex, f, corner, top, odd_in_z, equatorial)
      call expect('restrict3', [buffer - sampled(corner, h*2, slab)])
      top = corner + slab*h
      call copy(3, corner, top, slab, buffer, low, high, ex, f, corner, top)
      call expect('copy', [buffer - sampled(corner, h, slab)])
   end subroutine test_transfers

   subroutine test_point()
      real(dp), parameter :: at(3) = [1.93_dp, -0.37_dp, 0.04_dp]
      real(dp) :: found

      call global_interp(ex, x, x, z, f, found, at(1), at(2), at(3), 6, odd_in_z, equatorial)
      call expect('global_interp', [found - quintic(at)])
   end subroutine test_point

   !> A step of f' = f multiplies f by the exponential's series up to the fourth power.
   subroutine test_time_step()
      real(dp), parameter :: dt = 0.5_dp, growth = 1 + dt + dt**2/2 + dt**3/6 + dt**4/24
      complex(dp), parameter :: start = (1, -2)
      real(dp) :: next(n, n, n), total(n, n, n), midway(n, n, n)
      complex(dp) :: next_number, total_number
      integer :: stage

      total = f
      total_number = start
      do stage = 0, 3
         call rungekutta4_rout(ex, dt, f, next, total, stage)
         call rungekutta4_cplxscalar(dt, start, next_number, total_number, stage)
      end do
      call expect('rungekutta4_rout', [next - growth*f])
      call expect('rungekutta4_cplxscalar', [abs(next_number - growth*start)])
      call average2(ex, 4*f, f, 0*f, midway)
      call expect('average2', [midway - 1.5_dp**2*f])
      call lowerboundset(ex, next, 0.5_dp)
      call expect('lowerboundset', [next - max(growth*f, 0.5_dp)])
   end subroutine test_time_step

   !> The metric diag(1, 2, 4) has the determinant 8. Three points leave a vector partly empty.
   subroutine test_algebraic_constraints()
      real(dp) :: s(3, 12)

      s = spread([0, 0, 0, 1, 0, 3, 3, 5, 0, 0, 0, 0], 1, 3)
      call enforce_ga([3, 1, 1], s(1, 1), s(1, 2), s(1, 3), s(1, 4), s(1, 5), s(1, 6), &
                      s(1, 7), s(1, 8), s(1, 9), s(1, 10), s(1, 11), s(1, 12))
      call expect('enforce_ga', [s - spread([-1, 0, 0, 0, 0, 2, 4, 10, 0, -4, 0, -8]/2.0_dp, 1, 3)])
   end subroutine test_algebraic_constraints

   subroutine test_frozen_boundary()
      real(dp) :: new(n, n, n), expected(n, n, n)

      new = 7
      call sommerfeld_rout(ex, x, x, z, low(1), low(2), low(3), high(1), high(2), high(3), &
                           0.1_dp, f, f, f, new, odd_in_z, equatorial, 1)
      expected = f
      expected(2:n - 1, 2:n - 1, :n - 1) = 7
      call expect('sommerfeld_rout', [new - expected])
   end subroutine test_frozen_boundary

end program routines
