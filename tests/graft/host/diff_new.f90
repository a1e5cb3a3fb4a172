! Fourth-order differences of one field: its gradient, its Hessian, its advection and its dissipation.
subroutine differences(ex, x, y, z, f, signs, symmetry, shift, d, dd, advection, dissipation)
  implicit none
  integer :: ex(3), symmetry, i, j, k, p, a, b, m, r, side, at(3), below(3), above(3), ahead
  real(8) :: x(*), y(*), z(*), f(*), signs(3), shift(product(ex), 3), origin(3), h(3), line(-3:3)
  real(8) :: d(3, product(ex)), dd(3, 3, product(ex)), advection(product(ex)), dissipation(product(ex))
  real(8) :: padded(-2:ex(1) + 3, -2:ex(2) + 3, -2:ex(3) + 3)
  logical :: mirrored(3)
  real(8), external :: image
  integer, parameter :: unit(3, 3) = reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3])
  real(8), parameter :: slope(-2:2, 0:2) = reshape([0, 0, 0, 0, 0, 0, -6, 0, 6, 0, 1, -8, 0, 8, -1], [5, 3]) / 12d0
  real(8), parameter :: bend(-2:2, 0:2) = reshape([0, 0, 0, 0, 0, 0, 12, -24, 12, 0, -1, 16, -30, 16, -1], [5, 3]) / 12d0
  real(8), parameter :: leaning(-1:3) = [-3, -10, 18, -6, 1] / 12d0, sixth(-3:3) = [1, -6, 15, -20, 15, -6, 1] / 64d0

  call chart(x, y, z, symmetry, origin, h, mirrored)
  padded = 0
  do k = -2, ex(3); do j = -2, ex(2); do i = -2, ex(1)
    padded(i, j, k) = image(ex, f, signs, [i, j, k])
  end do; end do; end do
  d = 0; dd = 0; advection = 0; dissipation = 0

  do k = 1, ex(3) - 1; do j = 1, ex(2) - 1; do i = 1, ex(1) - 1
    p = i + ex(1) * (j - 1 + ex(2) * (k - 1))
    at = [i, j, k]
    below = merge(9, at - 1, mirrored)
    above = ex - at
    r = min(2, minval(below), minval(above))
    do a = 1, 3
      line = along(at, a)
      d(a, p) = sum(slope(:, r) * line(-2:2)) / h(a)
      dd(a, a, p) = sum(bend(:, r) * line(-2:2)) / h(a)**2
      if (all(min(below, above) >= 3)) dissipation(p) = dissipation(p) + sum(sixth * line) / h(a)

      side = merge(1, -1, shift(p, a) > 0)
      ahead = merge(above(a), below(a), side > 0)
      line = line(-3 * side:3 * side:side)
      if (ahead >= 3) then
        advection(p) = advection(p) + abs(shift(p, a)) * sum(leaning * line(-1:3)) / h(a)
      else if (ahead == 2) then
        advection(p) = advection(p) + abs(shift(p, a)) * sum(slope(:, 2) * line(-2:2)) / h(a)
      else if (ahead == 1) then
        advection(p) = advection(p) - abs(shift(p, a)) * sum(leaning * line(1:-3:-1)) / h(a)
      end if

      do b = 1, a - 1
        do m = -r, r
          line = along(at + m * unit(:, b), a)
          dd(a, b, p) = dd(a, b, p) + slope(m, r) * sum(slope(:, r) * line(-2:2)) / (h(a) * h(b))
        end do
        dd(b, a, p) = dd(a, b, p)
      end do
    end do
  end do; end do; end do
contains
  function along(centre, axis)
    integer :: centre(3), axis, n
    real(8) :: along(-3:3)
    do n = -3, 3
      along(n) = padded(centre(1) + n * unit(1, axis), centre(2) + n * unit(2, axis), centre(3) + n * unit(3, axis))
    end do
  end function
end subroutine
