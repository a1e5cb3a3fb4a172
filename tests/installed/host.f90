!> A routine of the host's own, which the compiler names copy_, like one of the library's.
subroutine copy(from, to)
   implicit none
   integer, intent(in) :: from
   integer, intent(out) :: to

   to = from
end subroutine copy

!> A Fortran host that calls the library through the installed module.
program host
   use, intrinsic :: iso_c_binding, only: c_double, c_int
   use gridgraft, only: average
   implicit none
   external :: copy

   integer(c_int), parameter :: extents(3) = [2, 1, 1]
   real(c_double) :: mean(2)
   integer :: copied

   call average(extents, [1.0_c_double, 2.0_c_double], [3.0_c_double, 8.0_c_double], mean)
   if (any(abs(mean - [2, 5]) > 0)) error stop "average gave other values"

   call copy(7, copied)
   if (copied /= 7) error stop "the host's own copy did not run"
end program host
