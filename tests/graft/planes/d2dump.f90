! The plane z = 0 of a vertex-centred field. As in the stock host, the loops over i and j are missing. So that a run
! stays defined, both have a value here.
subroutine d2dump(dimensions, low, high, ex, data_in, data_out, order, signs)
  implicit none
  integer :: dimensions, ex(3), order, i, j, k
  real(8) :: low(3), high(3), signs(3), data_in(ex(1), ex(2), ex(3)), data_out(ex(1), ex(2))
  i = 1
  j = 1
  k = 1 + nint(-low(3) * (ex(3) - 1) / (high(3) - low(3)))
  if (k < 1) then
    return
  endif
  data_out(i, j) = data_in(i, j, k)
end subroutine d2dump
