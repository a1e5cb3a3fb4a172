subroutine admmass_bssn(ex, x, y, z, chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz, &
                        gamx, gamy, gamz, mx, my, mz, symmetry)
  implicit none
  integer :: ex(3), symmetry, p
  real(8) :: x(*), y(*), z(*), inverse(3, 3), determinant, m(3)
  real(8), dimension(product(ex)) :: chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz
  real(8), dimension(product(ex)) :: gamx, gamy, gamz, mx, my, mz, advection, dissipation
  real(8) :: no_shift(product(ex), 3), d(3, product(ex)), dd(9, product(ex))
  no_shift = 0
  call differences(ex, x, y, z, chi, [1d0, 1d0, 1d0], symmetry, no_shift, d, dd, advection, dissipation)
  do p = 1, product(ex)
    call invert([gxx(p) + 1, gxy(p), gxz(p), gxy(p), gyy(p) + 1, gyz(p), gxz(p), gyz(p), gzz(p) + 1], inverse, determinant)
    m = ([gamx(p), gamy(p), gamz(p)] / 8 + matmul(inverse, d(:, p)) / (4 * (1 + chi(p))**1.25d0)) / (2 * acos(-1d0))
    mx(p) = m(1); my(p) = m(2); mz(p) = m(3)
  end do
end subroutine
