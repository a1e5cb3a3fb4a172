!> A host built with -ffpe-trap=invalid,zero,overflow. It calls with no interface block, as legacy hosts do.
program traps
   use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t
   implicit none

   interface
      integer(c_int64_t) function float_state() bind(c)
         import :: c_int64_t
      end function float_state

      integer(c_int64_t) function workout(ex, placement) bind(c)
         import :: c_int, c_int64_t
         integer(c_int), intent(in) :: ex(3)
         integer(c_int), value :: placement
      end function workout
   end interface

   integer(c_int), parameter :: ex(3) = [11, 9, 7], on_heap = 0
   real(c_double) :: g(product(ex), 6), a(product(ex), 6)
   integer(c_int64_t) :: before, first

   ! The very first call. The metric of point 1 has no determinant, so it divides by zero.
   g = 0
   a = 1
   g(1, 1) = -1
   before = float_state()
   call enforce_ga(ex, g(:, 1), g(:, 2), g(:, 3), g(:, 4), g(:, 5), g(:, 6), &
                   a(:, 1), a(:, 2), a(:, 3), a(:, 4), a(:, 5), a(:, 6))
   if (float_state() /= before) error stop "the first call changed the floating-point state"
   if (any(abs(a(2:, 1)) > 1d-15)) error stop "the trace of A is still there"

   before = float_state()
   first = workout(ex, on_heap)
   if (workout(ex, on_heap) /= first) error stop "the same calls gave other results"
   if (float_state() /= before) error stop "a call changed the floating-point state"
end program traps
