! Random numbers and the reproducible sum.
program random
  use harness
  implicit none
  type(ucl_buffer) :: generator, x, y

  call test('fills give the published words')
  generator = ucl_random_new(queue, 0)
  x = ucl_buffer_new(queue, UCL_I32, 2)
  y = ucl_buffer_new(queue, UCL_F32, 2)
  call ucl_random_bits(queue, generator, ucl_section(x, 1, 1))
  call ucl_random_uniform(queue, generator, ucl_section(y, 1, 1), 0.0, 2.0**24)
  call ucl_random_integers(queue, generator, ucl_section(x, 2, 2), -1000, -1)
  call ucl_random_normal(queue, generator, ucl_section(y, 2, 2), 3d0, 0d0)
  block
    integer :: found(2)
    call ucl_read(queue, x, found)
    call require(all(found == [int(z'6627e8d5'), 605 - 1000]))
  end block
  call holds(y, [int(z'e169c5'), 3])
  call holds(generator, [0, 0, 5])
  call ucl_random_uniform(queue, generator, y, 1.0, 0.0, stat, errmsg)
  call failed(UCL_ERROR_ARGUMENT, 'empty')
  call ucl_release(generator, x, y)

  call test('words add up to the exact sum')
  block
    real :: total
    x = ucl_upload(queue, [1e30, 1.0, -1e30])
    call ucl_reduce(queue, UCL_OP_REPRODUCIBLE_SUM, x, total)
    call require(total == 1)
    call ucl_round_sum_words(queue, ucl_sum_words(queue, ucl_section(x, 1, 2)) + ucl_sum_words(queue, ucl_section(x, 2, 3)), total)
    call require(total == 2)
    call ucl_release(x)
  end block
  call end_test()
end program
