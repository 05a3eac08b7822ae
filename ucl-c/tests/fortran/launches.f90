! Arguments, shapes, derived types, bound kernels and graphs.
module records
  use, intrinsic :: iso_c_binding
  implicit none
  type, bind(c) :: body
    integer(c_int) :: id
    real(c_double) :: mass
    real(c_float) :: at(2)
  end type
  ! It is larger than a ucl_arg holds.
  type, bind(c) :: cluster
    integer(c_int) :: count
    type(body) :: centre, members(2, 6)
  end type
end module

! Counts the allocations of the module and the test, for which the linker replaces malloc.
module allocations
  use, intrinsic :: iso_c_binding
  implicit none
  integer, volatile :: mallocs = 0
contains
  type(c_ptr) function counted_malloc(bytes) bind(c, name='__wrap_malloc')
    integer(c_size_t), value :: bytes
    interface
      type(c_ptr) function malloc(bytes) bind(c, name='__real_malloc')
        import
        integer(c_size_t), value :: bytes
      end function
    end interface
    mallocs = mallocs + 1
    counted_malloc = malloc(bytes)
  end function
end module

module body_arrays
  use records, only: record => body
  include 'ucl_record.inc'
end module

module cluster_arrays
  use records, only: record => cluster
  include 'ucl_record.inc'
end module

program launches
  use harness
  use allocations
  use records
  use body_arrays
  use cluster_arrays
  implicit none
  type(ucl_kernel) :: kernel
  type(ucl_buffer) :: x, y
  integer :: ones(2) = 1

  call test('every kind of argument arrives')
  block
    real(real64) :: found(11)
    kernel = ucl_program_kernel(program, 'numbers')
    x = ucl_buffer_new(queue, UCL_F64, 11)
    call ucl_launch(queue, kernel, ucl_exact(1), -1_int8, .true._c_bool, -3_int16, 4_int16, -5, ucl_value(-1, UCL_U32), &
      -7_int64, 2_int64**40, 0.5, 0.1d0, ucl_value([0.0, 0.0, 0.0, 11.0]), x)
    call ucl_read(queue, x, found)
    call require(all(found == [real(real64) :: -1, 1, -3, 4, -5, 2d0**32 - 1, -7, 2d0**40, 0.5, 0.1d0, 11]))
    call ucl_release(kernel, x)
    kernel = ucl_program_kernel(program, 'swap')
    x = ucl_upload(queue, iota(3))
    call ucl_launch(queue, kernel, ucl_exact(2), ucl_section(x, 2, 3), ucl_local(UCL_I32, 2))
    call ucl_launch(queue, add, ucl_exact(1), x, args=[ucl_arg(10)])
    call holds(x, [11, 3, 2])
    call ucl_launch(queue, scale, ucl_exact(1), ucl_cast(transfer(2.0, 0)), ucl_null(), ucl_cast(x))
    call holds(x, [transfer(2.0, 0), 3, 2])
    call ucl_release(kernel, x)
  end block

  call test('a launch allocates nothing')
  mallocs = 0
  x = ucl_upload(queue, [1.0])
  y = ucl_upload(queue, [0.0])
  call require(mallocs > 0)
  mallocs = 0
  call ucl_launch(queue, scale, ucl_covering(1, block=1), 2.0, x, y)
  call ucl_launch(queue, scale, ucl_exact(ones), 3.0, y, x, stat=stat)
  call require(mallocs == 0)
  call holds(x, [6])
  call ucl_release(x, y)

  call test('wrong launches are refused')
  block
    type(ucl_shape) :: unset
    x = ucl_buffer_new(queue, UCL_F32, [3, 3, 3])
    call ucl_launch(queue, scale, ucl_exact(1), 2d0, x, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_ARGUMENT, 'argument 1 `a` is `float`')
    call ucl_launch(queue, scale, ucl_exact(1), (1.0, 2.0), x, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_ARGUMENT, '`a`')
    call ucl_launch(queue, add, ucl_exact(1), x, 1, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_ARGUMENT, '`x`')
    call ucl_launch(queue, scale, ucl_exact(1), 2.0, 'x', x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'argument 2 is no number')
    call ucl_launch(queue, scale, ucl_exact(1), 2.0, ucl_section(x, [1, 1, 1], [2, 2, 2]), x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'more than one dimension')
    call ucl_launch(queue, scale, ucl_exact(1), args=spread(ucl_null(), 1, 513), stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, '512')
    call ucl_launch(queue, scale, ucl_covering([4, -4]), 2.0, x, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'negative')
    call ucl_launch(queue, scale, ucl_covering([1, 1, 1, 1]), 2.0, x, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, '1 to 3')
    call ucl_launch(queue, scale, unset, 2.0, x, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'ucl_covering')
    call ucl_release(x)
  end block

  call test('shapes have their extents and blocks')
  kernel = ucl_program_kernel(program, 'sizes')
  x = ucl_buffer_new(queue, UCL_I32, 6)
  call ucl_launch(queue, kernel, ucl_covering([5, 3, 1], block=[4, 2]), x)
  call holds(x, [8, 4, 1, 4, 2, 1])
  call ucl_launch(queue, kernel, ucl_grid(3_int64, block=2), x)
  call holds(x, [6, 1, 1, 2, 1, 1])
  call ucl_launch(queue, kernel, ucl_exact([2_int64, 6_int64], [1, 3]), x)
  call holds(x, [2, 6, 1, 1, 3, 1])
  call ucl_release(kernel, x)

  call test('derived types are compared by field')
  block
    type(body), target :: one, bodies(3)
    type(cluster), target :: clusters(2)
    type(ucl_source) :: source
    type(ucl_program) :: built
    one = body(0, 2, [0, 3])
    x = ucl_upload(queue, [one], stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'ucl_describe')
    call ucl_describe('Body', one, [ucl_field('id', bodies(2)%id)], stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'no component')
    kernel = ucl_program_kernel(program, 'weigh')
    call ucl_describe('Body', one, [ucl_field('mass', one%id), ucl_field('id', one%mass), ucl_field('at', one%at)])
    call ucl_launch(queue, kernel, ucl_exact(1), ucl_value(one), ucl_null(), stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_ARGUMENT, 'field `id`')

    call ucl_describe('Body', one, [ucl_field('id', one%id), ucl_field('mass', one%mass), &
      ucl_field('at', one%at, ucl_vector(UCL_F32, 2))])
    clusters%centre = [body(1, 10, 0), body(2, 20, 0)]
    x = ucl_upload(queue, clusters%centre)
    call ucl_launch(queue, kernel, ucl_exact(2), one, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'ucl_value')
    call ucl_launch(queue, kernel, ucl_exact(2), ucl_value(one), x)
    call ucl_read(queue, x, bodies(3:1:-2))
    call require(all(bodies(::2)%mass == [26, 16]) .and. all(bodies(::2)%id == [2, 1]))
    call ucl_release(kernel)

    associate (first => clusters(1))
      call ucl_describe('Cluster', first, [ucl_field('count', first%count, UCL_U32), ucl_field('centre', first%centre), &
        ucl_field('members', first%members)])
      source = ucl_source_from_text('__kernel void pick(Cluster c, __global Body *b) { *b = c.members[c.count]; b->at.y++; }')
      call ucl_source_declare(source, ucl_type_of(first))
      built = ucl_program_build(device, source)
      kernel = ucl_program_kernel(built, 'pick')
      first%count = 11
      first%members = body(0, 0, 0)
      first%members(2, 6) = one
      call ucl_launch(queue, kernel, ucl_exact(1), ucl_value(first), x)
    end associate
    call ucl_read(queue, ucl_section(x, 1, 1), bodies(2))
    call require(all(bodies(2)%at == [0, 4]))
    call ucl_read(queue, x, clusters, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'Cluster')
    call ucl_release(source, built, kernel, x)
  end block

  call test('memory from C needs no Fortran type')
  block
    integer(c_int), target :: words(2)
    type(ucl_type) :: pair
    words = [1, 2]
    pair = ucl_struct_type('Pair', c_loc(words), 8, [ucl_field('both', c_loc(words), UCL_I32, 2)])
    x = ucl_upload(queue, ucl_array(pair, c_loc(words), [1_int64]))
    y = ucl_buffer_as_type(x, ucl_bytes(4))
    call ucl_launch(queue, add, ucl_exact(2), y, 10)
    call ucl_read(queue, x, ucl_array(pair, c_loc(words), [1_int64]))
    call require(all(words == [11, 12]))
    call ucl_release(x, y)
  end block

  call test('images are read and written')
  images_test: block
    type(ucl_image) :: line, plane
    real :: found(2)
    if (skips(iand(info%abilities, UCL_HAS_IMAGES) == 0, 'the device has no images')) exit images_test
    kernel = ucl_program_kernel(program, 'look')
    x = ucl_upload(queue, [5.0, 6.0])
    y = ucl_buffer_new(queue, UCL_F32, 2)
    line = ucl_texture_new(x)
    plane = ucl_image_new(queue, reshape(real(iota(8)), [4, 2, 1]))
    call ucl_launch(queue, kernel, ucl_exact(1), line, plane, ucl_sampler(), 1.5, y)
    call holds(y, [6, 5])
    call ucl_release(plane)
    plane = ucl_image_new(queue, reshape([0.0, 0.0], [2, 1]))
    call ucl_copy_to_image(queue, x, plane)
    call ucl_launch(queue, kernel, ucl_exact(1), line, ucl_arg(plane), ucl_sampler(UCL_SAMPLER_LINEAR), 1.0, y)
    call ucl_read(queue, y, found)
    call require(found(2) == 5.5)
    call ucl_release(kernel, x, y, line, plane)

    kernel = ucl_program_kernel(program, 'paint')
    plane = ucl_image_new(queue, reshape([7, 7, 7, 7], [2, 1, 2]), dimensions=3)
    y = ucl_buffer_new(queue, UCL_I32, 4)
    call ucl_launch(queue, kernel, ucl_exact([2, 1, 1], offset=[0, 0, 1]), plane)
    call ucl_launch(queue, kernel, ucl_exact(1, offset=1), plane)
    call ucl_copy_from_image(queue, plane, y)
    call holds(y, [7, 1, 100, 101])
    call ucl_release(kernel, y, plane)
  end block images_test

  call test('a CUDA kernel takes a texture and a surface')
  surface_test: block
    type(ucl_source) :: source
    type(ucl_program) :: built
    type(ucl_image) :: from, to
    if (skips(iand(info%abilities, UCL_HAS_IMAGES) == 0, 'the device has no images')) exit surface_test
    source = ucl_source_from_text('__global__ void blend(cudaTextureObject_t from, cudaSurfaceObject_t to) {' // &
        'surf1Dwrite(tex1D<float>(from, 1), to, 4); }')
    call ucl_source_set_language(source, UCL_LANGUAGE_CUDA)
    built = ucl_program_build(device, source)
    kernel = ucl_program_kernel(built, 'blend')
    from = ucl_image_new(queue, [10.0, 20.0], dimensions=1)
    to = ucl_image_new(queue, [1.0, 2.0], dimensions=1)
    y = ucl_buffer_new(queue, UCL_F32, 2)
    call ucl_launch(queue, kernel, ucl_exact(1), ucl_sampled(from, UCL_SAMPLER_LINEAR), ucl_surface(to))
    call ucl_copy_from_image(queue, to, y)
    call holds(y, [1, 15])
    call ucl_release(source, built, kernel, from, to, y)
  end block surface_test

  call test('bound kernels and graphs change between runs')
  block
    type(ucl_bound) :: bound
    type(ucl_graph) :: graph
    type(ucl_node) :: node
    x = ucl_buffer_new(queue, UCL_I32, 3)
    bound = ucl_bind(add)
    call ucl_bound_set_args(bound, ucl_section(x, 2, 3))
    call ucl_bound_add_arg(bound, 1)
    call ucl_bound_set_shape(bound, ucl_exact(2))
    call ucl_bound_run(queue, bound)
    call ucl_bound_set_arg(bound, 2, 10)
    graph = ucl_graph_new(device)
    call ucl_bound_run(graph, bound)
    node = ucl_graph_launch(graph, add, ucl_exact(3), x, 0)
    call ucl_graph_set_arg(graph, node, 2, 100)
    call ucl_graph_set_shape(graph, node, ucl_exact(2))
    call ucl_queue_replay(queue, graph)
    call holds(x, [100, 111, 11])
    call ucl_graph_set_arg(graph, node, 0, x, stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'start at 1')
    call ucl_release(x, bound, graph, node)
  end block
  call end_test()
end program
