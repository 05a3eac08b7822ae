! The built-in algorithms, and those with code of the caller.
program algorithms
  use harness
  implicit none
  type(ucl_buffer) :: x, keep, out, one, counted
  type(ucl_algorithm) :: each

  call test('built-in ones match Fortran''s')
  block
    real, parameter :: host(4) = [3, -4, 0, 12]
    real :: found
    integer :: position
    x = ucl_upload(queue, host)
    call ucl_reduce(queue, UCL_OP_NORM, x, found)
    call require(found == 13)
    call ucl_dot(queue, ucl_section(x, 1, 2), ucl_section(x, 3, 4), found)
    call require(found == dot_product(host(1:2), host(3:4)))
    call ucl_reduce(queue, UCL_OP_ARGMIN, x, position)
    call require(position == minloc(host, 1))
    call ucl_reduce(queue, UCL_OP_ARGMAX, ucl_section(x, 1, 0), position)
    call require(position == 0)
    call ucl_reduce(queue, UCL_OP_SUM, x, position, stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'i32')
    call ucl_reduce(queue, UCL_OP_ARGMIN, x, found, stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'needs an integer')

    out = ucl_buffer_new(queue, UCL_F32, 4)
    keep = ucl_upload(queue, logical(host < 0, c_bool))
    counted = ucl_buffer_new(queue, UCL_U64, 1)
    call require(ucl_compact(queue, x, keep, out) == 1)
    call ucl_reduce_into(queue, UCL_OP_MAX, x, ucl_section(out, 2, 2))
    call ucl_dot_into(queue, x, x, ucl_section(out, 3, 3))
    call ucl_compact_into(queue, x, keep, ucl_section(out, 4, 4), counted)
    call holds(out, [-4, 12, 169, -4])
    call holds(counted, [1])
    call ucl_exclusive_sum(queue, x, x)
    call holds(x, [0, 3, -1, -1])
    call ucl_inclusive_sum(queue, x, x)
    call holds(x, [0, 3, 2, 1])
    call ucl_release(x, out, keep, counted)
  end block

  call test('sorts are stable')
  x = ucl_upload(queue, [6, -1, 5, 6])
  out = ucl_buffer_new(queue, UCL_I32, 4)
  call ucl_sort(queue, x, out, first_bit=1, bits=1)
  call holds(out, [5, 6, -1, 6])
  call ucl_argsort(queue, x, out, UCL_SORT_DESCENDING)
  call holds(out, [0, 3, 2, 1])
  call ucl_sort_pairs(queue, x, out, x, out)
  call holds(x, [-1, 5, 6, 6])
  call holds(out, [3, 2, 0, 1])
  call ucl_release(x, out)

  call test('the caller''s code runs')
  block
    type(ucl_source) :: helpers
    integer :: found
    x = ucl_upload(queue, [1, 2, 3])
    out = ucl_buffer_new(queue, UCL_I32, 3)
    one = ucl_section(out, 2, 2)
    helpers = ucl_source_from_text('int shift(int x, int a) { return x + a; }')
    each = ucl_map_new('a, x', 'x = shift(x, a)', helpers)
    call ucl_algorithm_run(queue, each, 1, ucl_output(x))
    call ucl_release(each, helpers)
    each = ucl_scan_new('x, out', 'x', ucl_operator(UCL_OP_SUM, UCL_I32), UCL_ALGO_EXCLUSIVE)
    call ucl_algorithm_run(queue, each, args=[ucl_arg(x), ucl_output(out)])
    call ucl_release(each)
    each = ucl_compaction_new('x', 'x > 3', keeping='-x')
    call ucl_algorithm_result(queue, each, found, x, ucl_output(out))
    call require(found == 1)
    call ucl_release(each)
    each = ucl_reduction_new('x', 'x', ucl_operator('a, b', 'a * b', '1', UCL_I32))
    call ucl_algorithm_run(queue, each, x, result=one)
    call holds(out, [-4, 24, 5])
    call ucl_algorithm_result(queue, each, found, ucl_section(x, 2, 3))
    call require(found == 12)
    call ucl_release(each)
    each = ucl_reduction_new('x', 'x % 3', ucl_operator(UCL_OP_ARGMIN, UCL_I32))
    call ucl_algorithm_result(queue, each, found, x)
    call require(found == 2)
    call ucl_release(each, x, out)
  end block

  call test('bins, segments and keys count from 0')
  block
    type(ucl_buffer) :: offsets
    x = ucl_upload(queue, [1, 1, 2])
    offsets = ucl_upload(queue, [0, 1, 3])
    out = ucl_buffer_new(queue, UCL_I32, 3)
    call ucl_histogram_keys(queue, x, out)
    call holds(out, [0, 2, 1])
    call ucl_histogram_even(queue, x, 0d0, 6d0, out, weights=x)
    call holds(out, [2, 2, 0])
    call ucl_scan_segments(queue, UCL_OP_SUM, x, offsets, out)
    call holds(out, [1, 1, 3])
    call require(ucl_unique(queue, x, ucl_section(out, 2, 3)) == 2)
    call holds(out, [1, 1, 2])
    call ucl_histogram_edges(queue, x, offsets, ucl_section(out, 1, 2))
    call holds(out, [0, 3, 2])
    call ucl_reduce_segments(queue, UCL_OP_SUM, x, offsets, ucl_section(out, 2, 3))
    call holds(out, [0, 1, 3])
    call ucl_lower_bound(queue, offsets, x, out)
    call holds(out, [1, 1, 2])
    call ucl_upper_bound(queue, offsets, x, out)
    call holds(out, [2, 2, 2])
    call ucl_gather(queue, offsets, x, out)
    call ucl_scatter(queue, ucl_section(x, 3, 3), ucl_section(x, 1, 1), out)
    call holds(out, [1, 2, 3])

    keep = ucl_buffer_new(queue, UCL_I32, 3)
    counted = ucl_buffer_new(queue, UCL_U64, 1)
    call require(ucl_reduce_by_key(queue, UCL_OP_SUM, x, offsets, keep, out) == 2)
    call holds(out, [1, 3, 3])
    call ucl_reduce_by_key_into(queue, UCL_OP_SUM, offsets, x, keep, out, counted)
    call holds(counted, [3])
    call ucl_unique_into(queue, out, keep, counted)
    call holds(keep, [1, 2, 3])
    call ucl_release(x, offsets, out, keep, counted)
  end block
  call end_test()
end program
