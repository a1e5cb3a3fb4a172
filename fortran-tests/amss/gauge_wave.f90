!> Calls compute_rhs_bssn as AMSS-NCKU does, with no interface block, on flat space in wavy coordinates.
!>
!> The rates must approach the exact ones at the order given on the command line.
program gauge_wave
   use, intrinsic :: iso_fortran_env, only: real64
   implicit none

   integer, parameter :: dp = real64, n = 13, middle = 7
   integer, parameter :: chi = 1, trk = 2, g = 3, a = 9, gam = 15, lap = 18, b = 22
   integer, parameter :: row(6) = [1, 1, 1, 2, 2, 3], column(6) = [1, 2, 3, 2, 3, 3]
   real(dp), parameter :: amplitude = 0.2_dp, wavenumber = 2*acos(-1.0_dp)
   !> The wave runs along no axis, so that every component and every mixed derivative takes part.
   real(dp), parameter :: direction(3) = [2, 3, 6]/7.0_dp, centre(3) = [0.3_dp, -0.2_dp, 0.1_dp]

   character(len=8) :: argument
   integer :: order
   real(dp) :: coarse, fine, measured

   call get_command_argument(1, argument)
   read (argument, *) order
   coarse = error_at(0.03_dp)
   fine = error_at(0.015_dp)
   measured = log(coarse/fine)/log(2.0_dp)
   print '(a, i0, a, es9.2, a, f5.2)', 'gauge wave, order ', order, ': error', fine, ', falling at order', measured
   if (.not. abs(measured - order) < 0.25_dp) error stop 'the rates do not converge at their order'

contains

   !> The 24 stored fields at the phase u = direction . x - t. A complex u gives their derivatives.
   pure function exact(u) result(state)
      complex(dp), intent(in) :: u
      complex(dp) :: state(24), h, slope
      real(dp) :: flat(6), along(6)

      h = 1 - amplitude*sin(wavenumber*u)
      slope = -amplitude*wavenumber*cos(wavenumber*u)
      flat = merge(1, 0, row == column)
      along = direction(row)*direction(column)
      state = 0
      state(chi) = h**(-1/3.0_dp) - 1
      state(trk) = slope/(2*h**1.5_dp)
      state(g:g + 5) = h**(-1/3.0_dp)*(flat + (h - 1)*along) - flat
      state(a:a + 5) = state(trk)*(h**(2/3.0_dp)*along - (state(g:g + 5) + flat)/3)
      state(gam:gam + 2) = 2*slope*direction/(3*h**(5/3.0_dp))
      state(lap) = sqrt(h) - 1
   end function exact

   !> The exact rates. The lapse and the shift follow the host's gauge, not the wave's own.
   pure function exact_rates(u) result(rates)
      real(dp), intent(in) :: u
      real(dp), parameter :: step = 1e-20_dp
      real(dp) :: rates(24)
      complex(dp) :: state(24)

      state = exact(cmplx(u, step, dp))
      rates = -aimag(state)/step
      rates(lap) = -2*(real(state(lap)) + 1)*real(state(trk))
      rates(b:b + 2) = rates(gam:gam + 2)
   end function exact_rates

   !> The largest error in the middle of a block. The Ricci tensor and the constraints should vanish.
   function error_at(spacing) result(error)
      real(dp), intent(in) :: spacing
      real(dp) :: error, x(n, 3)
      real(dp), allocatable :: s(:, :, :, :), r(:, :, :, :), c(:, :, :, :), e(:, :, :, :), vacuum(:, :, :)
      integer :: i, j, k, status
      integer, external :: compute_rhs_bssn

      allocate (s(n, n, n, 24), r(n, n, n, 24), c(n, n, n, 24), e(n, n, n, 7), vacuum(n, n, n), source=0.0_dp)
      do i = 1, n
         x(i, :) = centre + (i - middle)*spacing
      end do
      do concurrent(i=1:n, j=1:n, k=1:n)
         s(i, j, k, :) = real(exact(cmplx(dot_product(direction, [x(i, 1), x(j, 2), x(k, 3)]), 0, dp)))
      end do

      status = compute_rhs_bssn([n, n, n], 0.0_dp, x(:, 1), x(:, 2), x(:, 3), &
         s(1, 1, 1, 1), s(1, 1, 1, 2), s(1, 1, 1, 3), s(1, 1, 1, 4), s(1, 1, 1, 5), s(1, 1, 1, 6), &
         s(1, 1, 1, 7), s(1, 1, 1, 8), s(1, 1, 1, 9), s(1, 1, 1, 10), s(1, 1, 1, 11), s(1, 1, 1, 12), &
         s(1, 1, 1, 13), s(1, 1, 1, 14), s(1, 1, 1, 15), s(1, 1, 1, 16), s(1, 1, 1, 17), s(1, 1, 1, 18), &
         s(1, 1, 1, 19), s(1, 1, 1, 20), s(1, 1, 1, 21), s(1, 1, 1, 22), s(1, 1, 1, 23), s(1, 1, 1, 24), &
         r(1, 1, 1, 1), r(1, 1, 1, 2), r(1, 1, 1, 3), r(1, 1, 1, 4), r(1, 1, 1, 5), r(1, 1, 1, 6), &
         r(1, 1, 1, 7), r(1, 1, 1, 8), r(1, 1, 1, 9), r(1, 1, 1, 10), r(1, 1, 1, 11), r(1, 1, 1, 12), &
         r(1, 1, 1, 13), r(1, 1, 1, 14), r(1, 1, 1, 15), r(1, 1, 1, 16), r(1, 1, 1, 17), r(1, 1, 1, 18), &
         r(1, 1, 1, 19), r(1, 1, 1, 20), r(1, 1, 1, 21), r(1, 1, 1, 22), r(1, 1, 1, 23), r(1, 1, 1, 24), &
         vacuum, vacuum, vacuum, vacuum, vacuum, vacuum, vacuum, vacuum, vacuum, vacuum, &
         c(1, 1, 1, 1), c(1, 1, 1, 2), c(1, 1, 1, 3), c(1, 1, 1, 4), c(1, 1, 1, 5), c(1, 1, 1, 6), &
         c(1, 1, 1, 7), c(1, 1, 1, 8), c(1, 1, 1, 9), c(1, 1, 1, 10), c(1, 1, 1, 11), c(1, 1, 1, 12), &
         c(1, 1, 1, 13), c(1, 1, 1, 14), c(1, 1, 1, 15), c(1, 1, 1, 16), c(1, 1, 1, 17), c(1, 1, 1, 18), &
         c(1, 1, 1, 19), c(1, 1, 1, 20), c(1, 1, 1, 21), c(1, 1, 1, 22), c(1, 1, 1, 23), c(1, 1, 1, 24), &
         e(1, 1, 1, 1), e(1, 1, 1, 2), e(1, 1, 1, 3), e(1, 1, 1, 4), e(1, 1, 1, 5), e(1, 1, 1, 6), &
         e(1, 1, 1, 7), &
         0, 0, 0.0_dp, 0)
      if (status /= 0) error stop 'compute_rhs_bssn refused a smooth state'

      error = maxval(abs([r(middle, middle, middle, :) - exact_rates(dot_product(direction, centre)), &
                          c(middle, middle, middle, 19:), e(middle, middle, middle, :)]))
   end function error_at

end program gauge_wave
