! Sets the points of t in a region by interpolation in s, with three nodes on each side.
subroutine resample(s_lo, s_hi, s_ex, s, t_lo, t_hi, t_ex, t, lo, hi, signs)
  implicit none
  integer :: s_ex(3), t_ex(3), a(3), b(3), i, j, k
  real(8) :: s_lo(3), s_hi(3), s(*), t_lo(3), t_hi(3), t(t_ex(1), t_ex(2), t_ex(3)), lo(3), hi(3), signs(3)
  real(8) :: h(3), at(3)
  real(8), external :: lagrange
  h = (t_hi - t_lo) / t_ex
  a = nint((lo - t_lo) / h) + 1
  b = nint((hi - t_lo) / h)
  do k = a(3), b(3)
    do j = a(2), b(2)
      do i = a(1), b(1)
        at = (t_lo + ([i, j, k] - 0.5d0) * h - s_lo) / ((s_hi - s_lo) / s_ex) + 0.5d0
        t(i, j, k) = lagrange(s_ex, s, signs, floor(at) - 2, 6, at)
      end do
    end do
  end do
end subroutine

subroutine prolong3(three, c_lo, c_hi, c_ex, coarse, f_lo, f_hi, f_ex, fine, lo, hi, signs, symmetry)
  implicit none
  integer :: three, c_ex(3), f_ex(3), symmetry
  real(8) :: c_lo(3), c_hi(3), coarse(*), f_lo(3), f_hi(3), fine(*), lo(3), hi(3), signs(3)
  call resample(c_lo, c_hi, c_ex, coarse, f_lo, f_hi, f_ex, fine, lo, hi, signs)
end subroutine

subroutine restrict3(three, c_lo, c_hi, c_ex, coarse, f_lo, f_hi, f_ex, fine, lo, hi, signs, symmetry)
  implicit none
  integer :: three, c_ex(3), f_ex(3), symmetry
  real(8) :: c_lo(3), c_hi(3), coarse(*), f_lo(3), f_hi(3), fine(*), lo(3), hi(3), signs(3)
  call resample(f_lo, f_hi, f_ex, fine, c_lo, c_hi, c_ex, coarse, lo, hi, signs)
end subroutine
