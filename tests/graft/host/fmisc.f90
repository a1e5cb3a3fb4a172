! The pointwise routines, and the helpers that the host still needs when those are replaced.

! A value of f, or of its mirror image.
real(8) function image(ex, f, signs, at)
  implicit none
  integer :: ex(3), at(3), i(3)
  real(8) :: f(ex(1), ex(2), ex(3)), signs(3)
  i = merge(1 - at, at, at < 1)
  image = f(i(1), i(2), i(3)) * product(signs, mask=at < 1)
end function

! The Lagrange polynomial through n nodes on each axis, from the index `first`, at the fractional index `at`.
real(8) function lagrange(ex, f, signs, first, n, at)
  implicit none
  integer :: ex(3), first(3), n, i, j, k
  real(8) :: f(*), signs(3), at(3), w(3, 0:n - 1)
  real(8), external :: image
  w = 1
  do i = 0, n - 1
    do j = 0, n - 1
      if (j /= i) w(:, i) = w(:, i) * (at - first - j) / (i - j)
    end do
  end do
  lagrange = 0
  do k = 0, n - 1
    do j = 0, n - 1
      do i = 0, n - 1
        lagrange = lagrange + w(1, i) * w(2, j) * w(3, k) * image(ex, f, signs, first + [i, j, k])
      end do
    end do
  end do
end function

! A block's first point, its spacing, and which of its axes start at a mirror.
subroutine chart(x, y, z, symmetry, origin, h, mirrored)
  implicit none
  integer :: symmetry
  real(8) :: x(2), y(2), z(2), origin(3), h(3)
  logical :: mirrored(3)
  origin = [x(1), y(1), z(1)]
  h = [x(2), y(2), z(2)] - origin
  mirrored = symmetry > [1, 1, 0] .and. abs(origin) < h
end subroutine

subroutine global_interp(ex, x, y, z, f, value, px, py, pz, n, signs, symmetry)
  implicit none
  integer :: ex(3), n, symmetry, first(3)
  real(8) :: x(*), y(*), z(*), f(*), value, px, py, pz, signs(3), origin(3), h(3), at(3)
  logical :: mirrored(3)
  real(8), external :: lagrange
  call chart(x, y, z, symmetry, origin, h, mirrored)
  at = ([px, py, pz] - origin) / h
  first = min(max(int(at + 0.4d0) + 2 - n / 2, merge(1 - n / 2, 1, mirrored)), ex - n + 1)
  value = lagrange(ex, f, signs, first, n, at + 1)
end subroutine

subroutine copy(three, t_lo, t_hi, t_ex, t, s_lo, s_hi, s_ex, s, lo, hi)
  implicit none
  integer :: three, t_ex(3), s_ex(3), a(3), b(3), n(3)
  real(8) :: t_lo(3), t_hi(3), s_lo(3), s_hi(3), lo(3), hi(3), h(3)
  real(8) :: t(t_ex(1), t_ex(2), t_ex(3)), s(s_ex(1), s_ex(2), s_ex(3))
  h = (s_hi - s_lo) / s_ex
  a = nint((lo - t_lo) / h)
  b = nint((lo - s_lo) / h)
  n = nint((hi - lo) / h)
  t(a(1) + 1:a(1) + n(1), a(2) + 1:a(2) + n(2), a(3) + 1:a(3) + n(3)) = &
    s(b(1) + 1:b(1) + n(1), b(2) + 1:b(2) + n(2), b(3) + 1:b(3) + n(3))
end subroutine

subroutine average(ex, a, b, mean)
  implicit none
  integer :: ex(3)
  real(8), dimension(product(ex)) :: a, b, mean
  mean = (a + b) / 2
end subroutine

subroutine lowerboundset(ex, f, lowest)
  implicit none
  integer :: ex(3)
  real(8) :: f(product(ex)), lowest
  where (f < lowest) f = lowest
end subroutine

subroutine l2normhelper(ex, x, y, z, x0, y0, z0, x1, y1, z1, f, total, width)
  implicit none
  integer :: ex(3), width, a(3), b(3)
  real(8) :: x(ex(1)), y(ex(2)), z(ex(3)), x0, y0, z0, x1, y1, z1, f(ex(1), ex(2), ex(3)), total, origin(3), h(3)
  logical :: mirrored(3)
  call chart(x, y, z, 0, origin, h, mirrored)
  a = merge(1, width + 1, abs(origin - [x0, y0, z0]) < h)
  b = merge(ex, ex - width, abs(origin + (ex - 1) * h - [x1, y1, z1]) < h)
  total = product(h) * sum(f(a(1):b(1), a(2):b(2), a(3):b(3))**2)
end subroutine
