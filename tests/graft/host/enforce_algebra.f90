! The inverse and the determinant of a symmetric matrix.
subroutine invert(g, inverse, determinant)
  implicit none
  real(8) :: g(3, 3), inverse(3, 3), determinant
  integer, parameter :: next(3) = [2, 3, 1], last(3) = [3, 1, 2]
  inverse = g(next, next) * g(last, last) - g(next, last) * g(last, next)
  determinant = sum(g * inverse) / 3
  inverse = inverse / determinant
end subroutine

subroutine enforce_ga(ex, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz)
  implicit none
  integer :: ex(3), p
  real(8), dimension(product(ex)) :: gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz
  real(8) :: g(9), a(9), inverse(9), determinant
  do p = 1, product(ex)
    g = [gxx(p) + 1, gxy(p), gxz(p), gxy(p), gyy(p) + 1, gyz(p), gxz(p), gyz(p), gzz(p) + 1]
    a = [axx(p), axy(p), axz(p), axy(p), ayy(p), ayz(p), axz(p), ayz(p), azz(p)]
    call invert(g, inverse, determinant)
    a = a - g * sum(inverse * a) / 3
    g = g / determinant**(1 / 3d0)
    gxx(p) = g(1) - 1; gxy(p) = g(2); gxz(p) = g(3); gyy(p) = g(5) - 1; gyz(p) = g(6); gzz(p) = g(9) - 1
    axx(p) = a(1); axy(p) = a(2); axz(p) = a(3); ayy(p) = a(5); ayz(p) = a(6); azz(p) = a(9)
  end do
end subroutine
