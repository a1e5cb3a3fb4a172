! Marks the points on those faces of a block that are faces of the level's box too, but for mirrors.
subroutine mark_boundary(ex, origin, h, low, high, symmetry, marked)
  implicit none
  integer :: ex(3), symmetry, i, j, k
  real(8) :: origin(3), h(3), low(3), high(3)
  logical :: marked(ex(1), ex(2), ex(3)), below(3), above(3)
  below = abs(origin - low) < h .and. .not. (symmetry > [1, 1, 0] .and. abs(low) < h / 2)
  above = abs(origin + (ex - 1) * h - high) < h
  do concurrent (i=1:ex(1), j=1:ex(2), k=1:ex(3))
    marked(i, j, k) = any(below .and. [i, j, k] == 1 .or. above .and. [i, j, k] == ex)
  end do
end subroutine

subroutine sommerfeld_routbam(ex, x, y, z, x0, y0, z0, x1, y1, z1, rate, f, speed, signs, symmetry)
  implicit none
  integer :: ex(3), symmetry, i, j, k, a, at(3), outward(3), behind
  real(8) :: x(*), y(*), z(*), x0, y0, z0, x1, y1, z1, speed, signs(3), origin(3), h(3), r(3), slope(3)
  real(8), dimension(ex(1), ex(2), ex(3)) :: rate, f
  logical :: marked(ex(1), ex(2), ex(3)), mirrored(3)
  call chart(x, y, z, symmetry, origin, h, mirrored)
  call mark_boundary(ex, origin, h, [x0, y0, z0], [x1, y1, z1], symmetry, marked)
  do k = 1, ex(3); do j = 1, ex(2); do i = 1, ex(1)
    if (.not. marked(i, j, k)) cycle
    at = [i, j, k]
    r = [x(i), y(j), z(k)]
    do a = 1, 3
      outward = 0
      outward(a) = merge(1, -1, r(a) > 0)
      behind = merge(at(a) - merge(0, 1, mirrored(a)), ex(a) - at(a), r(a) > 0)
      if (behind >= 2) then
        slope(a) = tap(-2) - 4 * tap(-1) + 3 * tap(0)
      else if (behind == 1) then
        slope(a) = tap(1) - tap(-1)
      else
        slope(a) = 4 * tap(1) - 3 * tap(0) - tap(2)
      end if
    end do
    rate(i, j, k) = -speed * (sum(abs(r) * slope / (2 * h)) + f(i, j, k)) / norm2(r)
  end do; end do; end do
contains
  real(8) function tap(n)
    integer :: n
    real(8), external :: image
    tap = image(ex, f, signs, at + n * outward)
  end function
end subroutine

subroutine sommerfeld_rout(ex, x, y, z, x0, y0, z0, x1, y1, z1, dt, chi, lapse, f0, f, signs, symmetry, mode)
  implicit none
  integer :: ex(3), symmetry, mode, i, j, k, first(3)
  real(8) :: x(*), y(*), z(*), x0, y0, z0, x1, y1, z1, dt, signs(3), origin(3), h(3), s, back(3)
  real(8), dimension(ex(1), ex(2), ex(3)) :: chi, lapse, f0, f
  logical :: marked(ex(1), ex(2), ex(3)), mirrored(3)
  real(8), external :: lagrange
  call chart(x, y, z, symmetry, origin, h, mirrored)
  call mark_boundary(ex, origin, h, [x0, y0, z0], [x1, y1, z1], symmetry, marked)
  where (marked) f = f0
  if (mode == 1) return
  do k = 1, ex(3); do j = 1, ex(2); do i = 1, ex(1)
    if (.not. marked(i, j, k)) cycle
    s = (1 + lapse(i, j, k)) * sqrt(1 + chi(i, j, k)) * dt / norm2([x(i), y(j), z(k)])
    back = s * [x(i), y(j), z(k)] / h
    first = min([i, j, k] - int(back) - merge(3, 2, back > 0), ex - 5)
    where (symmetry <= [1, 1, 0]) first = max(first, 1)
    f(i, j, k) = (1 - s) * lagrange(ex, f0, signs, first, 6, [i, j, k] - back)
  end do; end do; end do
end subroutine
