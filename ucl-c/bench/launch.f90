! The launches that `ucl-bench languages` times from Fortran, as in launch.c.
module launch
  use, intrinsic :: iso_c_binding
  use ucl
  implicit none
  integer, parameter :: items = 32
  type(ucl_device) :: device
  type(ucl_queue) :: queue
  type(ucl_program) :: program
  type(ucl_kernel) :: bump
  type(ucl_buffer) :: x, y
contains
  subroutine bench_open(name, source) bind(c)
    character(kind=c_char), intent(in) :: name(*), source(*)
    integer :: i
    device = ucl_open(text(name))
    queue = ucl_queue_new(device)
    program = ucl_program_from_text(device, text(source))
    bump = ucl_program_kernel(program, 'bump')
    x = ucl_upload(queue, [(i, i=1, items)], UCL_U32)
    y = ucl_buffer_new(queue, UCL_U32, items)
  end subroutine

  subroutine bench_launch(count) bind(c)
    integer(c_size_t), value :: count
    integer(c_size_t) :: i
    do i = 1, count
      call ucl_launch(queue, bump, ucl_covering(items, block=items), 3, x, y, items)
    end do
    call ucl_queue_finish(queue)
  end subroutine

  subroutine bench_close(result) bind(c)
    integer(c_int32_t), intent(out) :: result(items)
    call ucl_read(queue, y, result)
    call ucl_release(x, y, bump, program, queue, device)
  end subroutine

  function text(letters)
    character(kind=c_char), intent(in) :: letters(*)
    character(:), allocatable :: text
    text = ''
    do while (letters(len(text) + 1) /= c_null_char)
      text = text//letters(len(text) + 1)
    end do
  end function
end module
