! Sections with gaps, dimensions, vectors and the scatter-add.
program grids
  use harness
  implicit none
  type(ucl_buffer) :: x, inner, y, z
  type(ucl_algorithm) :: algorithm
  type(ucl_source) :: header
  real :: a(5, 4, 3), both(2)
  integer :: dim

  a = reshape(real(mod(7*iota(60), 23)), shape(a))

  call test('each dimension of a section is reduced as sum does it')
  x = ucl_upload(queue, a)
  inner = ucl_section(x, [2, 1, 1], [4, 4, 3])
  do dim = 1, 3
    y = ucl_buffer_new(queue, UCL_F32, shape(sum(a(2:4, :, :), dim)))
    call ucl_reduce_axis(queue, UCL_OP_SUM, inner, dim, y)
    call holds(y, nint(pack(sum(a(2:4, :, :), dim), .true.)))
    call ucl_release(y)
  end do
  y = ucl_buffer_new(queue, UCL_F32, [4, 3])
  call ucl_reduce_axis(queue, UCL_OP_SUM, inner, 3, y, stat, errmsg)
  call failed(UCL_ERROR_INVALID, '(3, 4) does not conform to (4, 3)')
  call ucl_reduce_axis(queue, UCL_OP_SUM, inner, 0, y, stat, errmsg)
  call failed(UCL_ERROR_INVALID, '`dim` counts from 1')
  call ucl_release(x, y)

  call test('one pass gives a vector')
  x = ucl_upload(queue, a(:, :, 1))
  inner = ucl_section(x, [2, 2], [4, 3])
  algorithm = ucl_reduction_new('x', '(float2)(x, x * x)', ucl_operator(UCL_OP_SUM, ucl_vector(UCL_F32, 2)))
  call ucl_algorithm_result(queue, algorithm, both, inner)
  call require(all(both == [sum(a(2:4, 2:3, 1)), sum(a(2:4, 2:3, 1)**2)]))
  y = ucl_buffer_new(queue, ucl_vector(UCL_F32, 2), 3)
  call ucl_algorithm_run_axis(queue, algorithm, inner, 2, y, inner)
  call ucl_reduce(queue, UCL_OP_MAX, y, both)
  call require(all(both == [maxval(sum(a(2:4, 2:3, 1), 2)), maxval(sum(a(2:4, 2:3, 1)**2, 2))]))
  call ucl_reduce(queue, UCL_OP_MAX, y, a(:3, 1, 1), stat, errmsg)
  call failed(UCL_ERROR_INVALID, 'the result has to be')
  call ucl_release(x, y, algorithm)

  call test('scattered terms are added exactly')
  x = ucl_upload(queue, [2.0**25, 1.0, -2.0**25, 3.0])
  y = ucl_upload(queue, [1, 1, 1, 0])
  z = ucl_upload(queue, [10.0, 20.0])
  call ucl_scatter_add(queue, x, y, z)
  call holds(z, [13, 21])
  header = ucl_source_from_text('#include <ucl/scatter.h>')
  algorithm = ucl_map_new('x, at, cells[]', 'ucl_scatter_add_float(cells, at, x)', header)
  inner = ucl_accumulator_new(queue, 2, 2.0**25)
  call ucl_algorithm_run(queue, algorithm, x, y, ucl_output(inner))
  call ucl_accumulator_take(queue, inner, z)
  call holds(z, [3, 1])
  call ucl_release(x, y, z, inner, header, algorithm)
  call end_test()
end program
