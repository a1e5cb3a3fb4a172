#include "macrodef.fh"

! Gathers the fields u and the matter m, and scatters the rates r, the curvature c and the constraints h.
integer function compute_rhs_bssn(ex, time, x, y, z, &
    u1, u2, u3, u4, u5, u6, u7, u8, u9, u10, u11, u12, &
    u13, u14, u15, u16, u17, u18, u19, u20, u21, u22, u23, u24, &
    r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, &
    r13, r14, r15, r16, r17, r18, r19, r20, r21, r22, r23, r24, &
    m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, &
    c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, &
    c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, &
    h1, h2, h3, h4, h5, h6, h7, symmetry, lev, eps, co)
  implicit none
  integer :: ex(3), symmetry, lev, co, p, n
  real(8) :: time, x(*), y(*), z(*), eps, signs(3, 24), rate(24), curvature(24), residual(7)
  real(8), dimension(product(ex)) :: &
    u1, u2, u3, u4, u5, u6, u7, u8, u9, u10, u11, u12, &
    u13, u14, u15, u16, u17, u18, u19, u20, u21, u22, u23, u24, &
    r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, &
    r13, r14, r15, r16, r17, r18, r19, r20, r21, r22, r23, r24, &
    m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, &
    c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, &
    c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, &
    h1, h2, h3, h4, h5, h6, h7
  real(8), allocatable :: u(:, :), d(:, :, :), dd(:, :, :), advection(:, :), dissipation(:, :)

  u = reshape([u1, u2, u3, u4, u5, u6, u7, u8, u9, u10, u11, u12, &
               u13, u14, u15, u16, u17, u18, u19, u20, u21, u22, u23, u24], [product(ex), 24])
  compute_rhs_bssn = merge(1, 0, sum(u(:, :21)) /= sum(u(:, :21)))
  if (compute_rhs_bssn /= 0) return

  signs = 1
  signs(1, [4, 5, 10, 11, 15, 19, 22]) = -1
  signs(2, [4, 7, 10, 13, 16, 20, 23]) = -1
  signs(3, [5, 7, 11, 13, 17, 21, 24]) = -1
  allocate (d(3, product(ex), 24), dd(9, product(ex), 24))
  allocate (advection, dissipation, mold=u)
  do n = 1, 24
    call differences(ex, x, y, z, u(:, n), signs(:, n), symmetry, u(:, 19:21), d(:, :, n), dd(:, :, n), &
                     advection(:, n), dissipation(:, n))
  end do

  do p = 1, product(ex)
    call bssn_point(u(p, :), d(:, p, :), dd(:, p, :), m1(p), [m2(p), m3(p), m4(p)], &
                    [m5(p), m6(p), m7(p), m8(p), m9(p), m10(p)], rate, curvature, residual)
    rate = rate + advection(p, :) + eps * dissipation(p, :)
#if GAUGE == 1
    rate(22:) = 0
#endif
    r1(p) = rate(1); r2(p) = rate(2); r3(p) = rate(3); r4(p) = rate(4)
    r5(p) = rate(5); r6(p) = rate(6); r7(p) = rate(7); r8(p) = rate(8)
    r9(p) = rate(9); r10(p) = rate(10); r11(p) = rate(11); r12(p) = rate(12)
    r13(p) = rate(13); r14(p) = rate(14); r15(p) = rate(15); r16(p) = rate(16)
    r17(p) = rate(17); r18(p) = rate(18); r19(p) = rate(19); r20(p) = rate(20)
    r21(p) = rate(21); r22(p) = rate(22); r23(p) = rate(23); r24(p) = rate(24)
    c1(p) = curvature(1); c2(p) = curvature(2); c3(p) = curvature(3); c4(p) = curvature(4)
    c5(p) = curvature(5); c6(p) = curvature(6); c7(p) = curvature(7); c8(p) = curvature(8)
    c9(p) = curvature(9); c10(p) = curvature(10); c11(p) = curvature(11); c12(p) = curvature(12)
    c13(p) = curvature(13); c14(p) = curvature(14); c15(p) = curvature(15); c16(p) = curvature(16)
    c17(p) = curvature(17); c18(p) = curvature(18); c19(p) = curvature(19); c20(p) = curvature(20)
    c21(p) = curvature(21); c22(p) = curvature(22); c23(p) = curvature(23); c24(p) = curvature(24)
    if (co /= 0) cycle
    h1(p) = residual(1); h2(p) = residual(2); h3(p) = residual(3); h4(p) = residual(4)
    h5(p) = residual(5); h6(p) = residual(6); h7(p) = residual(7)
  end do
end function

! The BSSN equations at a point, without advection and dissipation. A derivative's indices come first.
subroutine bssn_point(u, d, dd, rho, current, stress6, rate, curvature, residual)
  implicit none
  real(8) :: u(24), d(3, 24), dd(3, 3, 24), rho, current(3), stress6(6), rate(24), curvature(24), residual(7)
  real(8), parameter :: eta = 2d0, pi = acos(-1d0)
  real(8), parameter :: delta(3, 3) = reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3])
  integer, parameter :: pair(3, 3) = reshape([1, 2, 3, 2, 4, 5, 3, 5, 6], [3, 3])
  real(8), dimension(3, 3) :: g, gu, a, amix, au, stress, dbeta, xx, ricci, ll, gamma_term
  real(8), dimension(3, 3, 3) :: dg, da, cl, cu, gamma
  real(8), dimension(3) :: dchi, dchi_u, dk, dalpha, contracted, grad_div, gamma_rate
  real(8) :: chi, alpha, trk, determinant, div, q, s, l, f
  integer :: i, j, k

  chi = 1 + u(1); trk = u(2); alpha = 1 + u(18)
  dchi = d(:, 1); dk = d(:, 2); dalpha = d(:, 18); dbeta = d(:, 19:21)
  do j = 1, 3
    g(:, j) = u(2 + pair(:, j)) + delta(:, j)
    a(:, j) = u(8 + pair(:, j))
    stress(:, j) = stress6(pair(:, j))
    dg(:, :, j) = d(:, 2 + pair(:, j))
    da(:, :, j) = d(:, 8 + pair(:, j))
    grad_div(j) = sum(delta * dd(j, :, 19:21))
  end do
  call invert(g, gu, determinant)
  amix = matmul(gu, a); au = matmul(amix, gu); dchi_u = matmul(gu, dchi)
  div = sum(delta * dbeta); q = sum(a * au); s = chi * sum(gu * stress)

  do j = 1, 3; do i = 1, 3
    cl(:, i, j) = (dg(i, :, j) + dg(j, :, i) - dg(:, i, j)) / 2
    cu(:, i, j) = matmul(gu, cl(:, i, j))
    gamma(:, i, j) = cu(:, i, j) - (delta(:, i) * dchi(j) + delta(:, j) * dchi(i) - g(i, j) * dchi_u) / (2 * chi)
    xx(i, j) = dd(i, j, 1) - sum(cu(:, i, j) * dchi)
    ll(i, j) = dd(i, j, 18) - sum(gamma(:, i, j) * dalpha)
  end do; end do
  contracted = [(sum(gu * cu(k, :, :)), k=1, 3)]
  f = sum(gu * xx) - 1.5d0 * sum(dchi * dchi_u) / chi
  l = sum(gu * ll)
  do j = 1, 3; do i = 1, 3
    ricci(i, j) = -sum(gu * dd(:, :, 2 + pair(i, j))) / 2 + sum(g(:, i) * d(j, 15:17)) + sum(contracted * cl(i, j, :)) &
                  + sum(matmul(cu(:, :, i), gu) * (2 * cl(j, :, :) + cl(:, :, j))) &
                  + (xx(i, j) - dchi(i) * dchi(j) / (2 * chi) + g(i, j) * f) / (2 * chi)
  end do; end do
  ricci = (ricci + transpose(ricci)) / 2

  do i = 1, 3
    gamma_rate(i) = -2 * sum(au(i, :) * dalpha) + 2 * alpha * (sum(cu(i, :, :) * au) &
                    - 1.5d0 * sum(au(i, :) * dchi) / chi - sum(gu(i, :) * (2 * dk / 3 + 8 * pi * current))) &
                    + 2 * contracted(i) * div / 3 - sum(contracted * dbeta(:, i)) &
                    + sum(gu(i, :) * grad_div) / 3 + sum(gu * dd(:, :, 18 + i))
    do k = 1, 3
      gamma_term(:, k) = matmul(gamma(:, k, i), a) + matmul(a(i, :), gamma(:, k, :)) + a(i, :) * dchi(k) / chi
    end do
    residual(1 + i) = sum(gu * (da(:, i, :) - gamma_term)) - 2 * dk(i) / 3 - 8 * pi * current(i)
    residual(4 + i) = u(14 + i) - sum(gu(i, :) * [(sum(gu * dg(:, j, :)), j=1, 3)])
    curvature(6 * i - 5:6 * i) = six(gamma(i, :, :))
  end do
  curvature(19:) = six(ricci)
  residual(1) = chi * sum(gu * ricci) + 2 * trk**2 / 3 - q - 16 * pi * rho

  rate(1) = 2 * chi * (alpha * trk - div) / 3
  rate(2) = -chi * l + alpha * (trk**2 / 3 + q + 4 * pi * (rho + s))
  rate(3:8) = six(lie(g) - 2 * alpha * a)
  rate(9:14) = six(chi * (alpha * (ricci - 8 * pi * stress) - ll) + alpha * (trk * a - 2 * matmul(a, amix)) + lie(a) &
                   + g * (chi * l + alpha * (2 * trk**2 / 3 - q - 16 * pi * rho + 8 * pi * s)) / 3)
  rate(15:17) = gamma_rate
  rate(18) = -2 * alpha * trk
#if GAUGE == 1
  rate(19:21) = u(15:17) - eta * u(19:21)
#else
  rate(19:21) = 0.75d0 * u(22:24)
#endif
  rate(22:24) = gamma_rate - eta * u(22:24)
contains
  function six(t)
    real(8) :: t(3, 3), six(6)
    six = [t(1, :), t(2, 2:), t(3, 3)]
  end function

  function lie(t)
    real(8) :: t(3, 3), lie(3, 3)
    lie = matmul(dbeta, t)
    lie = lie + transpose(lie) - 2 * t * div / 3
  end function
end subroutine
