!> Steps, packs and prolongs a block through the module's resident BSSN interface.
program resident
   use, intrinsic :: iso_c_binding, only: c_associated, c_double, c_int, c_loc, c_ptr, c_size_t
   use gridgraft
   implicit none

   integer, parameter :: dp = c_double, last = gridgraft_bssn_fields - 1
   integer(c_int), parameter :: n(3) = [28, 27, 26], fine_n(3) = [6, 5, 4], fields = gridgraft_bssn_fields
   real(dp), parameter :: spacing = 0.5_dp, dt = 0.125_dp, b0 = 0.25_dp

   ! Three states of the coarse block, and one of a fine block. Their addresses are their keys.
   real(dp), target :: coarse(n(1), n(2), n(3), 0:last, 3), fine(fine_n(1), fine_n(2), fine_n(3), 0:last)
   type(c_ptr) :: keys(0:last, 3), fine_key(0:last), coarse_tag, fine_tag
   real(dp) :: x(n(1)), y(n(2)), z(n(3))
   integer :: i, state

   x = [(i*spacing, i=1, n(1))]
   y = [(i*spacing, i=1, n(2))]
   z = [(i*spacing, i=1, n(3))]
   do i = 0, last
      keys(i, :) = [(c_loc(coarse(1, 1, 1, i, state)), state=1, 3)]
      fine_key(i) = c_loc(fine(1, 1, 1, i))
   end do
   coarse_tag = c_loc(coarse)
   fine_tag = c_loc(fine)
   coarse = 0
   fine = 0

   call step_and_pack()
   call prolong()
   call refuse()
   call bssn_cuda_release_step_ctx(coarse_tag)
   call bssn_cuda_release_step_ctx(fine_tag)
   if (bssn_cuda_has_resident_state(coarse_tag) /= 0) error stop "the block outlived its release"

contains

   !> In flat space with a uniform B, only the shift moves: d(beta)/dt = 3B/4 and dB/dt = -2B.
   !> That holds beyond the reach of the edge rules, which is three points for each stage.
   subroutine step_and_pack()
      integer, parameter :: from(0:3) = [1, 2, 3, 2], to(0:3) = [2, 3, 2, 3]
      real(dp), parameter :: s = -2*dt, decay = 1 + s + s**2/2 + s**3/6 + s**4/24
      real(dp) :: expected(0:last), packed(4*3*2, 0:last)
      integer(c_int) :: stage

      coarse(:, :, :, gridgraft_bssn_by, 1) = b0
      do stage = 0, 3
         call succeed(bssn_cuda_rk4_substep(coarse_tag, n, x, y, z, keys(:, from(stage)), keys(:, to(stage)), &
                      propspeed=gridgraft_bssn_speed, soa_flat=gridgraft_bssn_parity, &
                      bbox=[x(1), y(1), z(1), x(n(1)), y(n(2)), z(n(3))], dt=dt, time=0.0_dp, rk4=stage, &
                      apply_bam_bc=0, symmetry=0, lev=0, eps=0.1_dp, co=1, use_zero_matter=1, &
                      keep_resident_state=1, apply_enforce_ga=1, chitiny=-0.99999_dp))
      end do
      expected = 0
      expected(gridgraft_bssn_by) = b0*decay
      expected(gridgraft_bssn_betay) = 3*b0*(1 - decay)/8

      call succeed(bssn_cuda_pack_state_batch_to_host_buffer_for_views(coarse_tag, keys(:, 3), &
                   fields, packed, n, i0=12, j0=12, k0=12, sx=4, sy=3, sz=2))
      call check("the packed step", [packed - spread(expected, 1, size(packed, 1))])
      call check("the host's state before its download", [coarse(:, :, :, :, 3)])
      call succeed(bssn_cuda_download_resident_state(coarse_tag, n, keys(:, 3)))
      call check("the downloaded step", [(coarse(13:16, 13:15, 13:14, i, 3) - expected(i), i=0, last)])
   end subroutine step_and_pack

   !> Fills the stepped bank with cubics, and moves them to the fine block through a device buffer.
   subroutine prolong()
      integer(c_int), parameter :: first(3) = [7, 8, 6]
      real(dp), save :: values(n(1), n(2), n(3), 0:last), expected(fine_n(1), fine_n(2), fine_n(3), 0:last)
      type(c_ptr) :: buffer
      integer :: ix, iy, iz, field

      do concurrent(field=0:last, iz=1:n(3), iy=1:n(2), ix=1:n(1))
         values(ix, iy, iz, field) = cubic(field, [ix, iy, iz] - 1.0_dp)
      end do
      do concurrent(field=0:last, iz=1:fine_n(3), iy=1:fine_n(2), ix=1:fine_n(1))
         expected(ix, iy, iz, field) = cubic(field, (first + [ix, iy, iz] - 1)/2.0_dp + 0.25_dp - 1)
      end do
      call succeed(bssn_cuda_unpack_state_batch_from_host_buffer_for_views(coarse_tag, keys(:, 3), &
                   fields, values, n, 0, 0, 0, n(1), n(2), n(3)))

      buffer = gridgraft_buffer_alloc(size(fine, kind=c_size_t))
      if (.not. c_associated(buffer)) error stop "there is no room for the buffer"
      call succeed(bssn_cuda_prolong_state_batch_to_device_buffer_for_views(coarse_tag, keys(:, 3), &
                   fields, buffer, n, fine_n(1), fine_n(2), fine_n(3), first(1), first(2), first(3), &
                   lbc_i=1, lbc_j=1, lbc_k=1))
      call succeed(bssn_cuda_upload_resident_state_count(fine_tag, fine_n, fine_key, fields))
      call succeed(bssn_cuda_unpack_state_batch_from_device_buffer(fine_tag, fields, buffer, &
                   fine_n, 0, 0, 0, fine_n(1), fine_n(2), fine_n(3)))
      call succeed(bssn_cuda_download_resident_state(fine_tag, fine_n, fine_key))
      call gridgraft_buffer_free(buffer)
      call check("the prolonged cubics", [fine - expected])
   end subroutine prolong

   subroutine refuse()
      real(dp) :: packed(n(1))
      integer(c_int) :: status

      packed = 0
      status = bssn_cuda_pack_state_region_to_host_buffer(coarse_tag, 0, packed, n, 1, 0, 0, n(1), 1, 1)
      if (status == 0) error stop "a region that leaves the block was packed"
      if (index(gridgraft_string(gridgraft_last_error()), "bssn_cuda_pack_state_region") /= 1) &
         error stop "the error does not name its symbol"
      call check("the refused pack", packed)
   end subroutine refuse

   !> Another polynomial for each field, at a position in coarse cells.
   pure real(dp) function cubic(field, at)
      integer, intent(in) :: field
      real(dp), intent(in) :: at(3)

      cubic = (field + at(1)**3 - 2*at(1)*at(2)*at(3) + field*at(2)**2 + at(3))/10000
   end function cubic

   subroutine succeed(status)
      integer(c_int), intent(in) :: status

      if (status /= 0) error stop gridgraft_string(gridgraft_last_error())
   end subroutine succeed

   subroutine check(what, errors)
      character(*), intent(in) :: what
      real(dp), intent(in) :: errors(:)

      if (.not. all(abs(errors) < 1e-14_dp)) error stop "wrong values in "//what
   end subroutine check

end program resident
