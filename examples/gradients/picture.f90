!> Colour maps of planes, side by side in an SVG file.
module picture
   use, intrinsic :: iso_fortran_env, only: dp => real64
   implicit none
   private
   public :: panel, save_svg

   !> One map. `values(iy, ix)` is drawn with x to the right and y upwards.
   type :: panel
      character(40) :: title
      real(dp), allocatable :: values(:, :)
   end type panel

   integer, parameter :: side = 320, margin = 20, heading = 36, caption = 32, shades = 24

contains

   subroutine save_svg(path, panels)
      character(*), intent(in) :: path
      type(panel), intent(in) :: panels(:)
      integer :: svg, i

      open (newunit=svg, file=path, status="replace", action="write")
      write (svg, "(*(g0))") "<svg xmlns='http://www.w3.org/2000/svg' width='", &
         size(panels)*(side + margin) + margin, "' height='", heading + side + caption, &
         "' font-family='Helvetica, Arial, sans-serif' font-size='13'>", &
         "<rect width='100%' height='100%' fill='white'/>"
      do i = 1, size(panels)
         write (svg, "(*(g0))") "<g transform='translate(", margin + (i - 1)*(side + margin), &
            ",", heading, ")'>"
         call draw(svg, panels(i))
         write (svg, "(a)") "</g>"
      end do
      write (svg, "(a)") "</svg>"
      close (svg)
   end subroutine save_svg

   subroutine draw(svg, map)
      integer, intent(in) :: svg
      type(panel), intent(in) :: map
      real(dp) :: largest
      integer :: ix, iy, ny, shade

      ny = size(map%values, 1)
      largest = max(maxval(abs(map%values)), tiny(largest))
      write (svg, "(*(g0))") "<text y='-12' font-size='15' font-weight='bold'>", trim(map%title), "</text>"
      write (svg, "(a, i0, a, es8.1, a)") "<text y='", side + 20, &
         "'>Red is positive, blue negative, up to", largest, "</text>"
      write (svg, "(*(g0))") "<svg width='", side, "' height='", side, "' viewBox='0 0 ", &
         size(map%values, 2), " ", ny, "' shape-rendering='crispEdges'>", &
         "<rect width='100%' height='100%' fill='#", colour(0), "'/>"
      do ix = 1, size(map%values, 2)
         do iy = 1, ny
            shade = nint(shades*map%values(iy, ix)/largest)
            if (shade == 0) cycle
            write (svg, "(*(g0))") "<path d='M", ix - 1, " ", ny - iy, "h1v1h-1z' fill='#", &
               colour(shade), "'/>"
         end do
      end do
      write (svg, "(a)") "</svg>"
   end subroutine draw

   character(6) function colour(shade)
      integer, intent(in) :: shade
      integer, parameter :: pale(3) = 244, red(3) = [178, 24, 43], blue(3) = [33, 102, 172]

      write (colour, "(3z2.2)") pale + (merge(red, blue, shade > 0) - pale)*abs(shade)/shades
   end function colour

end module picture
