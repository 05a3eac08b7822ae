! Arrays of every kind and rank, sections on both sides, and the host's access to memory.
program arrays
  use harness
  implicit none
  type(ucl_buffer) :: x, y, view
  type(ucl_buffer_info) :: about
  type(ucl_guard) :: guard
  integer, parameter :: six(6) = [1, 2, 3, 4, 5, 6]

  call test('every kind makes the round trip')
  block
    integer(c_int8_t), parameter :: host(2, 3) = reshape(int(six, int8), [2, 3])
    integer(c_int8_t) :: back(2, 3)
    integer(c_int8_t), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    integer(c_int16_t), parameter :: host(2, 3) = reshape(int(six*300, int16), [2, 3])
    integer(c_int16_t) :: back(2, 3)
    integer(c_int16_t), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    integer(c_int), parameter :: host(2, 3) = reshape(six*70000, [2, 3])
    integer(c_int) :: back(2, 3)
    integer(c_int), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    integer(c_long_long), parameter :: host(2, 3) = reshape(six*2_int64**40, [2, 3])
    integer(c_long_long) :: back(2, 3)
    integer(c_long_long), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    real(c_float), parameter :: host(2, 3) = reshape(six/7.0, [2, 3])
    real(c_float) :: back(2, 3)
    real(c_float), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    real(c_double), parameter :: host(2, 3) = reshape(six/7d0, [2, 3])
    real(c_double) :: back(2, 3)
    real(c_double), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    complex(c_float_complex), parameter :: host(2, 3) = reshape(six*(1.0, 0.1), [2, 3])
    complex(c_float_complex) :: back(2, 3)
    complex(c_float_complex), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    complex(c_double_complex), parameter :: host(2, 3) = reshape(six*(1d0, 0.1d0), [2, 3])
    complex(c_double_complex) :: back(2, 3)
    complex(c_double_complex), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    logical(c_bool), parameter :: host(2, 3) = reshape(logical(six > 2, c_bool), [2, 3])
    logical(c_bool) :: back(2, 3)
    logical(c_bool), pointer :: held(:, :)
    include 'kind.inc'
  end block
  block
    character(kind=c_char), parameter :: host(2, 3) = reshape(achar(64 + six), [2, 3])
    character(kind=c_char) :: back(2, 3)
    character(kind=c_char), pointer :: held(:, :)
    include 'kind.inc'
  end block

  call test('high ranks keep their shape')
  block
    integer, target :: high(2, 1, 1, 1, 1, 1, 3, 1, 1, 1, 1, 1, 1, 1, 2), lone
    integer, pointer :: held(:, :, :, :, :, :, :, :, :, :, :, :, :, :)
    integer :: seven(1, 2, 1, 3, 1, 2, 1)
    high = reshape(iota(12), shape(high))
    x = ucl_upload(queue, high)
    call require(ucl_size(x) == 12 .and. ucl_size(x, 7) == 3 .and. ucl_size(x, 15) == 2 .and. ucl_size(x, 16) == 1)
    call ucl_launch(queue, add, ucl_exact(12), x, 100)
    call ucl_read(queue, x, seven)
    call require(seven(1, 2, 1, 1, 1, 2, 1) == 108)
    y = ucl_pin(device, high)
    call ucl_buffer_copy(queue, x, y)
    call ucl_buffer_hold(ucl_reshape(y, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 4]), held)
    call require(held(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4) == 111 .and. sum(high) == 1278)
    view = ucl_section(ucl_reshape(x, [12_int64]), 5, 5_int64)
    call ucl_write(queue, -1, view)
    call ucl_read(queue, view, lone)
    call require(lone == -1)
    call ucl_release(x, y)
  end block

  call test('host sections move just their elements')
  block
    integer :: a(0:5, -1:3), cube(4, 4, 4), back(0:5, -1:3), wanted(0:5, -1:3)
    a = reshape(iota(30), shape(a))
    cube = reshape(iota(64), shape(cube))
    x = ucl_upload(queue, a(1:2, 0:2))
    call holds(x, [8, 9, 14, 15, 20, 21])
    back = 0
    wanted = 0
    call ucl_read(queue, x, back(3:4, -1:3:2))
    call ucl_read(queue, x, back(2:0:-2, 3:1:-1))
    wanted(3:4, -1:3:2) = a(1:2, 0:2)
    wanted(2:0:-2, 3:1:-1) = a(1:2, 0:2)
    call require(all(back == wanted))
    ! Each temporary is gone, or overwritten by the next, while the queue may still be busy.
    call ucl_write(queue, transpose(a(0:2, 0:1)), x)
    call holds(x, [7, 13, 8, 14, 9, 15])
    call ucl_write(queue, a(5:0:-1, 3) + 100, x)
    call holds(x, [130, 129, 128, 127, 126, 125])
    call ucl_write(queue, cube([4, 1], 2:2, 1:3), x)
    cube = 0
    call holds(x, [8, 5, 24, 21, 40, 37])
    call ucl_read(queue, x, cube(1:1, 1:4:3, 2:4))
    call require(cube(1, 4, 2) == 5 .and. cube(1, 1, 4) == 40 .and. count(cube /= 0) == 6)
    call ucl_release(x)
  end block

  call test('sections of components move just those')
  block
    type :: atom
      real(real64) :: mass = -1
      integer :: id = 0, charge = 0
    end type
    type(atom), target :: line(3), grid(2, 2)
    integer, pointer :: ids(:)
    line%id = [1, 2, 3]
    x = ucl_upload(queue, line%id)
    call ucl_read(queue, x, line%charge)
    call require(all(line%charge == [1, 2, 3]) .and. all(line%mass == -1))
    line%id = [4, 5, 6]
    ids => line%id
    call ucl_write(queue, ids, x)
    call holds(x, [4, 5, 6])
    grid%id = reshape(iota(4), [2, 2])
    y = ucl_upload(queue, grid%id)
    call ucl_read(queue, y, grid%charge)
    call require(all(grid%charge == reshape(iota(4), [2, 2])) .and. all(grid%mass == -1))
    view = ucl_pin(device, ids, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'gaps')
    call ucl_release(x, y)
  end block

  ! Random sections are read, copied, filled and written, and so are Fortran's own.
  call test('buffer sections match Fortran''s')
  block
    integer :: a(5, 4, 3), b(5, 4, 3), l(3), u(3), s(3), shift(3), round
    integer, allocatable :: part(:, :, :)
    integer(int64) :: seed
    seed = 1
    a = reshape(iota(60), shape(a))
    b = 0
    x = ucl_upload(queue, a)
    y = ucl_buffer_new(queue, UCL_I32, shape(b), UCL_MEMORY_PADDED_ROWS)
    do round = 1, 60
      l = 1 + below([3, 2, 2], seed)
      u = shape(a) - below([3, 3, 2], seed)
      s = 1 + below([3, 3, 3], seed)/2
      shift = below(l, seed)
      view = ucl_section(x, l, u, s)
      associate (own => a(l(1):u(1):s(1), l(2):u(2):s(2), l(3):u(3):s(3)))
        allocate (part(size(own, 1), size(own, 2), size(own, 3)))
        call ucl_read(queue, view, part)
        call require(all(part == own))
        l = l - shift
        u = l + shape(part) - 1
        call ucl_buffer_copy(queue, view, ucl_section(y, l, u))
        b(l(1):u(1), l(2):u(2), l(3):u(3)) = own
        own = merge(round, part + 1, mod(round, 3) == 0)
        if (mod(round, 3) == 0) call ucl_fill(queue, view, round)
        if (mod(round, 3) == 1) call ucl_write(queue, part + 1, view)
        if (mod(round, 3) == 2) call ucl_write(queue, pack(part + 1, .true.), view)
      end associate
      deallocate (part)
      call holds(x, pack(a, .true.))
      call holds(y, pack(b, .true.))
    end do
    call ucl_zero(queue, ucl_section(ucl_section(x, [2, 2, 1], [5, 4, 3]), [1, 1, 1], [3, 2, 3], [2, 1, 2]))
    a(2:4:2, 2:3, 1:3:2) = 0
    call holds(x, pack(a, .true.))
    call ucl_release(x, y)
  end block

  call test('overlapping sections are refused')
  block
    integer :: a(4, 4, 4)
    a = reshape(iota(64), shape(a))
    x = ucl_upload(queue, a)
    call ucl_buffer_copy(queue, ucl_section(x, [3, 2, 2], [3, 3, 3]), ucl_section(x, [1, 2, 2], [1, 3, 3]))
    call ucl_buffer_copy(queue, ucl_section(x, [2, 1, 1], [2, 4, 4]), ucl_section(x, [4, 1, 1], [4, 4, 4]))
    a(1, 2:3, 2:3) = a(3, 2:3, 2:3)
    a(4, :, :) = a(2, :, :)
    call ucl_buffer_copy(queue, ucl_section(x, [2, 1, 1], [3, 2, 2]), ucl_section(x, [1, 2, 2], [2, 3, 3]), &
      stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'overlap')
    call ucl_buffer_copy(queue, x, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'overlap')
    call holds(x, pack(a, .true.))
    call ucl_release(x)
  end block

  call test('wrong arrays and sections are refused')
  block
    integer :: turned(3, 2)
    real :: reals(2, 3)
    x = ucl_buffer_new(queue, UCL_I32, [2, 3])
    call ucl_read(queue, x, turned, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'the shape (2, 3) does not conform to (3, 2)')
    call ucl_write(queue, iota(5), x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, '(5)')
    call ucl_read(queue, x, reals, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'into `f32`; to convert, pass converting=.true.')
    call ucl_fill(queue, x, 1.0, stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'f32')
    call ucl_fill(queue, x, 'one', stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'a number')
    y = ucl_upload(queue, [1.0], UCL_I32, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'converting')
    y = ucl_upload(queue, [1d300], UCL_F32, converting=.true., stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_OVERFLOW, 'f32')
    y = ucl_section(x, [0, 1], [2, 3], stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'from (0, 1) to (2, 3) is outside the shape (2, 3)')
    y = ucl_section(x, 1, 2, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'each dimension')
    y = ucl_section(x, [2, 1], [1, 3], [-1, 1], stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'positive')
    y = ucl_reshape(x, [7], stat, errmsg)
    call failed(UCL_ERROR_INVALID, '(7)')
    y = ucl_reshape(ucl_section(x, [1, 1], [1, 3]), [3], stat, errmsg)
    call failed(UCL_ERROR_INVALID, 'gaps')
    y = ucl_buffer_new(queue, UCL_I8, -2147483647, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'integer(int64)')
    y = ucl_buffer_new(queue, UCL_I8, 1e6, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'has to be an integer')
    y = ucl_buffer_new(queue, UCL_I8, spread(65536, 1, 4), stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'no memory holds')
    call ucl_release(x)
  end block

  call test('arrays stand for vectors and unsigned types')
  block
    real :: wide(5, 3), back(12)
    wide = reshape(iota(15), shape(wide))
    x = ucl_upload(queue, wide(:4, :), ucl_vector(UCL_F32, 4))
    about = ucl_buffer_describe(x)
    call require(about%element == ucl_vector(UCL_F32, 4) .and. about%element /= UCL_F32 .and. all(about%extents == [3]))
    call ucl_fill(queue, ucl_section(x, 2, 2), ucl_value([0.0, -1.0, -2.0, -3.0]))
    call ucl_read(queue, x, back)
    call require(all(back == [1, 2, 3, 4, 0, -1, -2, -3, 11, 12, 13, 14]))
    y = ucl_buffer_as_type(x, UCL_F32)
    call holds(ucl_section(y, 4, 6), [4, 0, -1])
    call ucl_release(x, y)
    x = ucl_upload(queue, [-1_int16], UCL_U16)
    y = ucl_buffer_new(queue, UCL_F64, 1)
    call ucl_buffer_copy(queue, x, y, converting=.true.)
    call holds(y, [65535])
    call ucl_release(x, y)
    x = ucl_upload(queue, reshape([(1.0, 2.0), (3.0, 4.0)], [1, 2]))
    y = ucl_buffer_as_type(x, UCL_F32)
    call holds(ucl_section(y, [2, 1], [2, 2]), [2, 4])
    call ucl_release(x, y)
    x = ucl_upload(queue, wide, ucl_vector(UCL_F32, 4), stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, '(5, 3)')
  end block

  call test('padded arrays tell their steps')
  block
    integer, pointer :: held(:, :, :)
    x = ucl_buffer_new(queue, UCL_I32, [3_int64, 2_int64, 2_int64], UCL_MEMORY_PADDED_ROWS + UCL_MEMORY_PINNED)
    about = ucl_buffer_describe(x)
    call require(all(about%extents == [3, 2, 2]) .and. all(about%steps == [1, 32, 64]) .and. about%place == UCL_MEMORY_PINNED)
    call ucl_buffer_hold(x, held)
    call require(all(shape(held) == [3, 2, 2]))
    held = reshape(iota(12), shape(held))
    call holds(x, iota(12))
    call ucl_release(x)
  end block

  call test('pinned memory is an array pointer')
  block
    integer, pointer :: held(:, :), line(:), cube(:, :, :)
    real, pointer :: reals(:, :)
    x = ucl_buffer_new(queue, UCL_I32, [3, 2], UCL_MEMORY_PINNED)
    y = ucl_buffer_new(queue, UCL_I32, 6)
    call ucl_buffer_hold(x, held, guard)
    held = reshape(iota(6), [3, 2])
    call ucl_buffer_copy(queue, x, y, stat=stat)
    call require(stat == UCL_ERROR_BUSY)
    call ucl_release(guard)
    call ucl_buffer_hold(x, line, guard, read_only=.true.)
    call ucl_buffer_copy(queue, x, y)
    call ucl_release(guard)
    call holds(y, line)
    call ucl_buffer_hold(ucl_section(x, [2, 1], [3, 2]), held)
    call require(all(held == reshape([2, 3, 5, 6], [2, 2])))
    call ucl_buffer_hold(x, reals, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'another type')
    call ucl_buffer_hold(x, cube, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'rank')
    call ucl_buffer_hold(ucl_section(x, [1, 1], [3, 2], [2, 1]), held, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'section')
    call ucl_buffer_hold(y, line, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'pinned')
    call require(.not. (associated(reals) .or. associated(held) .or. associated(line)))
    call ucl_release(x, y)
  end block

  call test('own array takes a copy into a section without waiting')
  block
    integer, allocatable, target, asynchronous :: own(:, :)
    allocate (own(0:3, 0:2), source=0)
    x = ucl_upload(queue, iota(3))
    y = ucl_pin(device, own)
    call ucl_buffer_copy(queue, x, ucl_section(y, [2, 1], [2, 3]))
    call ucl_buffer_wait(y)
    call require(all(own(1, :) == iota(3)) .and. sum(own) == 6)
    call ucl_release(x, y)
    y = ucl_pin(device, own(1:2, :), stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'ucl_section')
    y = ucl_pin(device, own(1:0:-1, 0:1), stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'gaps')
  end block

  call test('managed memory needs a guard')
  managed_test: block
    integer, pointer :: held(:)
    if (skips(iand(info%abilities, UCL_HAS_MANAGED_MEMORY) == 0, 'the device has no managed memory')) exit managed_test
    x = ucl_buffer_new(queue, UCL_I32, 2, UCL_MEMORY_MANAGED)
    call ucl_prefetch(queue, x)
    call ucl_launch(queue, add, ucl_exact(2), x, 7)
    call ucl_prefetch(queue, x, to_host=.true.)
    call ucl_buffer_hold(x, held, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'guard')
    call ucl_buffer_hold(x, held, guard)
    call require(all(held == [7, 7]))
    call ucl_release(guard, x)
  end block managed_test

  call test('empty arrays move nothing')
  block
    integer :: none(0, 3)
    integer, pointer :: held(:, :)
    x = ucl_upload(queue, none)
    y = ucl_buffer_new(queue, UCL_I32, [4, 3], UCL_MEMORY_PINNED)
    view = ucl_section(y, [9, 1], [8, 3])
    call ucl_buffer_copy(queue, x, view)
    call ucl_fill(queue, view, 1)
    call ucl_read(queue, x, none)
    call ucl_buffer_hold(view, held)
    call require(associated(held) .and. all(shape(held) == [0, 3]) .and. ucl_size(x) == 0 .and. ucl_size(x, 2) == 3)
    call holds(y, spread(0, 1, 12))
    call ucl_release(x, y)
  end block

  call test('more than 2**31 elements move')
  large_test: block
    integer(int64), parameter :: n = 2_int64**31 + 5
    integer(int8), allocatable :: large(:, :)
    if (skips(info%max_allocation < n .or. info%total_memory < 3*n, 'the device has too little memory')) exit large_test
    allocate (large(n, 2))
    x = ucl_buffer_new(queue, UCL_I8, n, UCL_MEMORY_UNINITIALIZED)
    large(n - 1:, :) = reshape(int(iota(4), int8), [2, 2])
    call ucl_write(queue, large(n - 1:, :), ucl_section(x, n - 3, n))
    call holds(ucl_section(x, n - 2, n, 2), [2, 4])
    call ucl_write(queue, large, x, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'the shape (2147483653, 2) does not conform to (2147483653)')
    call get_environment_variable('UCL_TEST_SOAK', status=stat)
    if (.not. skips(stat == 1 .and. info%kind == UCL_KIND_CPU, 'on a CPU, moving them all needs UCL_TEST_SOAK=1')) then
      call ucl_write(queue, large(:, 1), x)
      call ucl_read(queue, x, large(:, 2))
      call require(all(large(n - 1:, 2) == [1, 2]))
    end if
    call ucl_release(x)
  end block large_test
  call end_test()

contains

  function below(limits, seed) result(numbers)
    integer, intent(in) :: limits(3)
    integer(int64), intent(inout) :: seed
    integer :: numbers(3), i
    do i = 1, 3
      seed = mod(seed*48271, 2147483647_int64)
      numbers(i) = int(mod(seed, int(limits(i), int64)))
    end do
  end function
end program
