subroutine rungekutta4_rout(ex, dt, f0, f1, total, stage)
  implicit none
  integer :: ex(3), stage
  real(8) :: dt
  real(8), dimension(product(ex)) :: f0, f1, total
  select case (stage)
  case (0)
    f1 = f0 + dt * total / 2
  case (1, 2)
    total = total + 2 * f1
    f1 = f0 + dt * f1 * stage / 2
  case default
    f1 = f0 + dt * (f1 + total) / 6
  end select
end subroutine
