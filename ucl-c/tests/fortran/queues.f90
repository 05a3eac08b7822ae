! Events, timers, host functions, failures and lending.
module callbacks
  use harness
  implicit none
  type(c_ptr) :: lent
contains
  integer(c_int) function count_or_fail(context) bind(c)
    type(c_ptr), value :: context
    integer, pointer :: counter
    call c_f_pointer(context, counter)
    counter = counter + 1
    count_or_fail = 0
    if (counter > 1) count_or_fail = ucl_fail(UCL_ERROR_USER, 'once is enough')
  end function

  integer function note_first(raw_queue, loans)
    type(c_ptr), intent(in) :: raw_queue
    type(ucl_loan), intent(in) :: loans(:)
    lent = loans(1)%raw
    note_first = int(loans(1)%offset) + merge(size(loans) - 1, 9, c_associated(raw_queue) .neqv. info%backend == 'host')
  end function
end module

program queues
  use harness
  use callbacks
  implicit none
  type(ucl_buffer) :: x, y
  type(ucl_queue) :: other

  call test('events and timers follow the work')
  block
    type(ucl_event) :: events(2)
    type(ucl_timer) :: timer
    type(ucl_queue) :: null_queue
    real(real64) :: total
    other = ucl_queue_new(device, UCL_QUEUE_TIMED + UCL_QUEUE_MANUAL_ORDERING)
    null_queue = ucl_null_queue(device)
    timer = ucl_timer_new(other)
    x = ucl_buffer_new(other, UCL_I32, 2**20)
    events(1) = ucl_queue_record(other)
    call ucl_timer_start(timer)
    call ucl_launch(other, add, ucl_exact(2**20), x, 1)
    call ucl_timer_stop(timer)
    events(2) = ucl_queue_record(other)
    call ucl_queue_wait_for(queue, events(2))
    call ucl_launch(null_queue, add, ucl_exact(1), x, 1)
    call holds(ucl_section(x, 1, 2), [2, 1])
    call ucl_event_wait(events(2))
    call require(ucl_event_is_done(events(2)))
    total = ucl_timer_total(timer)
    call require(ucl_timer_so_far(timer) == total)
    call require(ucl_event_elapsed(events(1), events(2)) >= 0.99*total)
    call ucl_timer_reset(timer)
    call require(ucl_timer_total(timer) < total)
    call ucl_release(events)
    call ucl_release(x, timer, null_queue, other)
  end block

  call test('failures arrive at the next wait')
  block
    integer, target, volatile :: counter
    counter = 0
    call ucl_queue_call(queue, count_or_fail, c_loc(counter))
    call ucl_queue_finish(queue)
    call require(counter == 1)
    call ucl_queue_call(queue, count_or_fail, c_loc(counter))
    call ucl_queue_finish(queue, stat, errmsg)
    call failed(UCL_ERROR_USER, 'once is enough')
    x = ucl_upload(queue, [1], UCL_U32)
    y = ucl_buffer_new(queue, UCL_F32, 1)
    call ucl_fail_if_set(queue, x, y, 'it diverged')
    call ucl_queue_finish(queue, stat, errmsg)
    call failed(UCL_ERROR_USER, 'it diverged')
    call ucl_will_overwrite(queue, y)
    call ucl_launch(queue, scale, ucl_exact(1), 2.0, ucl_null(), y)
    call holds(y, [2])
    call ucl_release(x, y)
  end block

  call test('raw memory is lent and wrapped')
  x = ucl_buffer_new(queue, UCL_I32, 2**20)
  call ucl_lend(queue, [ucl_loan(x)], note_first)
  call ucl_queue_finish(queue)
  y = ucl_wrap_buffer(device, UCL_I32, lent, [2, 2])
  call require(c_associated(ucl_device_raw(device)) .neqv. info%backend == 'host')
  if (info%backend == 'host') other = ucl_queue_new(device)
  if (info%backend /= 'host') other = ucl_wrap_queue(device, ucl_queue_raw(queue))
  call ucl_fill(other, ucl_section(y, [1, 2], [2, 2]), 5)
  call ucl_release(y, other)
  call holds(ucl_section(x, 2, 5), [0, 5, 5, 0])
  call ucl_lend(queue, [ucl_loan(x, .false.), ucl_loan(ucl_section(x, 1, 1), .false.)], note_first, stat, errmsg)
  call failed(UCL_ERROR_USER, 'returned 1')
  call ucl_release(x)
  call end_test()
end program
