! What Fortran's tests share. Each runs with `device`, `queue` and C's kernels, and has to leave no handle behind.
module harness
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use ucl
  implicit none

  character(*), parameter :: kernels = 'ucl-c/tests/c/kernels.cl'
  type(ucl_device) :: device
  type(ucl_device_info) :: info
  type(ucl_queue) :: queue
  type(ucl_program) :: program
  type(ucl_kernel) :: add, scale
  integer :: stat, checks
  character(400) :: errmsg

contains

  ! Ends the test so far, and begins the next.
  subroutine test(name)
    character(*), intent(in) :: name
    if (c_associated(ucl_c_handle(device))) then
      call end_test()
    else
      device = ucl_open()
      info = ucl_device_describe(device)
      program = ucl_program_from_file(device, kernels)
      add = ucl_program_kernel(program, 'add')
      scale = ucl_program_kernel(program, 'scale')
    end if
    queue = ucl_queue_new(device)
    print '(a)', name
    flush (output_unit)
    checks = 0
  end subroutine

  subroutine end_test()
    call ucl_queue_finish(queue)
    call ucl_release(queue)
    call require(ucl_live_handles() == 4)
  end subroutine

  subroutine require(holds)
    logical, intent(in) :: holds
    checks = checks + 1
    if (holds) return
    print '(a, i0, a)', '  its check number ', checks, ' failed'
    error stop 1
  end subroutine

  ! The last call that took `stat` and `errmsg` gave this status, and a message with these words.
  subroutine failed(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    if (stat /= status .or. index(errmsg, words) == 0) print '(a, i0, 1x, a)', '  it gave ', stat, trim(errmsg)
    call require(stat == status .and. index(errmsg, words) > 0 .and. index(ucl_last_message(), words) > 0)
    stat = 0
    errmsg = ''
  end subroutine

  ! The buffer has these numbers, in Fortran's order.
  subroutine holds(buffer, numbers)
    type(ucl_buffer), intent(in) :: buffer
    integer, intent(in) :: numbers(:)
    real(real64) :: found(size(numbers))
    call ucl_read(queue, buffer, found, converting=.true.)
    if (any(found /= numbers)) print *, ' it holds', found
    call require(all(found == numbers))
  end subroutine

  logical function skips(lacks, why)
    logical, intent(in) :: lacks
    character(*), intent(in) :: why
    skips = lacks
    if (lacks) print '(2a)', '  skipped: ', why
  end function

  ! 1, 2, 3 and so on.
  pure function iota(count)
    integer, intent(in) :: count
    integer :: iota(count), i
    iota = [(i, i=1, count)]
  end function

  ! Makes a file with that text, and gives its path, which blanks pad.
  character(64) function temporary_file(text) result(path)
    character(*), intent(in) :: text
    integer(int64) :: now
    integer :: unit
    call system_clock(now)
    write (path, '(a, i0)') '/tmp/ucl é ', now
    open (newunit=unit, file=path, status='new', access='stream')
    write (unit) text
    close (unit)
  end function

  subroutine remove(path)
    character(*), intent(in) :: path
    integer :: unit
    open (newunit=unit, file=path, status='old')
    close (unit, status='delete')
  end subroutine
end module
