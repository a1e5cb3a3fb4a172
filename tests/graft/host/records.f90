! An array's way to a file and back, unformatted.

subroutine save_record(n, f)
  implicit none
  integer :: n
  real(8) :: f(n)
  open (21, status='scratch', form='unformatted')
  write (21) f
end subroutine

subroutine load_record(n, f)
  implicit none
  integer :: n
  real(8) :: f(n)
  rewind (21)
  read (21) f
  close (21)
end subroutine
