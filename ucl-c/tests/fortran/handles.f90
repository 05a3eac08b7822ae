! Assignment, release and errors.
program handles
  use harness
  implicit none
  type(ucl_buffer) :: x, y, view

  if (command_argument_count() > 0) device = ucl_open('abacus')

  call test('assignment names the same object')
  block
    type(ucl_buffer), allocatable :: many(:)
    x = ucl_upload(queue, [1, 2])
    y = x
    call ucl_fill(queue, y, 3)
    call holds(x, [3, 3])
    many = [x, ucl_upload(queue, [4])]
    call ucl_release(many)
    call ucl_zero(queue, y, stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'has been released')
    call ucl_release(y, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'has been released')
    call ucl_release(y, many(1), stat=stat)
    call require(stat == UCL_OK)
    call ucl_write(queue, [1], y, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'unset or released')
  end block

  call test('view lasts as long as its buffer unless it is retained')
  x = ucl_upload(queue, iota(4))
  view = ucl_section(x, 2, 4, 2)
  y = view
  call ucl_release(y)
  call holds(view, [2, 4])
  y = view
  call ucl_retain(y)
  call ucl_release(x)
  call holds(y, [2, 4])
  call holds(ucl_section(y, 2, 2), [4])
  call ucl_launch(queue, add, ucl_exact(1), view, 1, stat=stat, errmsg=errmsg)
  call failed(UCL_ERROR_INVALID, 'has been released')
  x = y
  call ucl_retain(x)
  call ucl_release(x, y)

  call test('handles cross to C and back')
  x = ucl_buffer_new(queue, UCL_I32, [3, 2], UCL_MEMORY_PADDED_ROWS)
  call ucl_write(queue, iota(6), x)
  call ucl_adopt(y, ucl_c_handle(x))
  call holds(ucl_section(y, [2, 1], [2, 2]), [2, 5])
  call require(.not. c_associated(ucl_c_handle(ucl_section(x, [1, 1], [1, 1]))))
  call ucl_release(y)

  call test('stat and errmsg work as for allocate')
  block
    type(ucl_device) :: other
    character(5) :: short
    errmsg = 'as it was'
    stat = 9
    other = ucl_open('host      ', stat, errmsg)
    call require(stat == UCL_OK .and. errmsg == 'as it was')
    call ucl_release(other)
    other = ucl_open('abacus', stat, short)
    errmsg = ucl_last_message()
    call require(stat == UCL_ERROR_NOT_FOUND .and. short == errmsg(:5) .and. index(errmsg, 'abacus') > 0)
    call require(.not. c_associated(ucl_c_handle(other)) .and. ucl_last_driver_code() == 0)
    call require(verify(ucl_version(), '0123456789.') == 0 .and. len(ucl_version()) >= 5)
    block
      type(ucl_device_info) :: none
      none = ucl_device_describe(other, stat, errmsg)
      call failed(UCL_ERROR_INVALID, 'unset or released')
      call require(none%id == '' .and. none%total_memory == 0)
    end block
  end block

  call test('devices are listed and opened')
  block
    type(ucl_device_info), allocatable :: listed(:)
    type(ucl_device) :: same
    integer :: i
    allocate (listed(0))
    listed = ucl_devices()
    call require(count([(listed(i)%id == info%id .and. listed(i)%name == info%name, i=1, size(listed))]) == 1)
    listed = ucl_devices('host')
    call require(size(listed) == 1 .and. listed(1)%backend == 'host' .and. listed(1)%kind == UCL_KIND_CPU)
    listed = ucl_devices('abacus', stat, errmsg)
    call failed(UCL_ERROR_NOT_FOUND, 'abacus')
    same = ucl_queue_device(queue)
    call require(ucl_device_copies_directly_from(same, same))
    call require(ucl_device_free_memory(same) > 0 .and. size(listed) == 0)
    call ucl_release(same)
    same = ucl_open_with(threads=5000, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, '4096')
  end block

  call test('pool counts and caps')
  block
    type(ucl_pool_usage) :: usage
    call ucl_pool_trim(device)
    call ucl_pool_set_limit(device, 7*2_int64**20)
    x = ucl_buffer_new(queue, UCL_F32, 2**20)
    y = ucl_buffer_new(queue, UCL_F32, 2**20, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_OUT_OF_MEMORY, '4 MiB')
    usage = ucl_pool_describe(device)
    call require(usage%in_use == 4*2**20)
    usage = ucl_pool_describe(device, is_pinned=.true.)
    call require(usage%in_use /= 4*2**20)
    call ucl_pool_set_limit(device, 0_int64)
    call ucl_release(x)
  end block
  call end_test()
end program
