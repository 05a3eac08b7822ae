! NumPy's files.
program npy
  use harness
  implicit none
  type(ucl_new_archive) :: new
  type(ucl_archive) :: old
  type(ucl_buffer) :: cube, inner, x
  type(ucl_buffer_info) :: about
  character(64) :: path
  character(128) :: start
  integer :: step, table(3, 2), unit
  real :: dt
  complex :: z(1)

  call test('checkpoint restores buffers, sections and the host''s values')
  path = temporary_file('')
  cube = ucl_upload(queue, reshape(iota(48), [3, 4, 4]))
  inner = ucl_section(cube, [2, 2, 1], [3, 3, 2])
  table = reshape(iota(6), [3, 2])
  new = ucl_archive_create(path)
  call ucl_archive_add(new, 'cube', queue, cube)
  call ucl_archive_add(new, 'inner', queue, inner)
  call ucl_archive_add(new, 'step', 7)
  call ucl_archive_add(new, 'dt', 0.1d0)
  call ucl_archive_add(new, 'table', table(:, 2:1:-1))
  call ucl_archive_add(new, 'z', [(1.0, 2.0)])
  call ucl_archive_finish(new)
  call ucl_release(new)

  old = ucl_archive_open(path)
  call require(ucl_archive_count(old) == 6 .and. ucl_archive_name(old, 2) == 'dt')
  about = ucl_archive_describe(old, 'z')
  call require(about%element == ucl_type_of(z(1)) .and. all(about%extents == [1]))
  about = ucl_archive_describe(old, 'step')
  call require(size(about%extents) == 0)
  call ucl_archive_load_into(old, 'step', step)
  call ucl_archive_load_into(old, 'dt', dt, stat=stat, errmsg=errmsg)
  call failed(UCL_ERROR_OVERFLOW, 'exactly')
  call ucl_archive_load_into(old, 'dt', dt, rounding=.true.)
  call ucl_archive_load_into(old, 'table', table)
  call ucl_archive_load_into(old, 'z', z)
  call require(step == 7 .and. dt == 0.1 .and. all(table(:, 1) == [4, 5, 6]) .and. z(1) == (1.0, 2.0))
  x = ucl_archive_load(old, 'cube', queue, UCL_F64, UCL_MEMORY_PADDED_ROWS)
  call require(ucl_size(x, 1) == 3 .and. ucl_size(x, 3) == 4)
  call holds(x, iota(48))
  call ucl_zero(queue, cube)
  call ucl_archive_load_into(old, 'inner', queue, inner)
  call holds(inner, [5, 6, 8, 9, 17, 18, 20, 21])
  call ucl_archive_load_into(old, 'cube', queue, ucl_reshape(cube, [4, 4, 3]), stat=stat, errmsg=errmsg)
  call failed(UCL_ERROR_INVALID, 'its shape is [4, 4, 3]')
  call ucl_release(old, x)

  new = ucl_archive_create(path)
  call ucl_archive_add(new, 'x', queue, x, stat, errmsg)
  call failed(UCL_ERROR_INVALID, 'unset or released')
  call ucl_archive_finish(new, stat, errmsg)
  call failed(UCL_ERROR_INVALID, 'cannot write')
  old = ucl_archive_open(path)
  call require(ucl_archive_count(old) == 6)
  call ucl_release(new, old, cube)
  call remove(path)

  call test('extents are reversed for NumPy')
  x = ucl_upload(queue, table)
  call ucl_npy_save(path, queue, x)
  open (newunit=unit, file=path, access='stream')
  read (unit) start
  close (unit)
  call require(index(start, "'<i4', 'fortran_order': False, 'shape': (2, 3)") > 0)
  old = ucl_npy_open(path)
  call ucl_zero(queue, x)
  call ucl_archive_load_into(old, '', queue, x)
  call holds(x, [4, 5, 6, 1, 2, 3])
  call ucl_release(old, x)
  call remove(path)
  call end_test()
end program
