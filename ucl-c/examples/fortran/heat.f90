! Solves the heat equation in a periodic unit cube:  fortran_heat [POINTS]
!
! A graph holds two time steps. Each fills the ghost cells by copies between sections, and then applies
! the seven-point stencil. The start is one Fourier mode, whose decay is known.
program heat
  use, intrinsic :: iso_fortran_env, only: real64
  use ucl
  implicit none

  real(real64), parameter :: pi = acos(-1.0_real64), rate = 0.125_real64
  character(*), parameter :: source(*) = [character(110) :: &
    '__kernel void step(int n, double rate, __global const double *u, __global double *next) {', &
    '    long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), row = n + 2, plane = row * row;', &
    '    if (x >= n || y >= n || z >= n) return;', &
    '    long i = (x + 1) + (y + 1) * row + (z + 1) * plane;', &
    '    double around = u[i - 1] + u[i + 1] + u[i - row] + u[i + row] + u[i - plane] + u[i + plane];', &
    '    next[i] = u[i] + rate * (around - 6 * u[i]);', &
    '}']

  type(ucl_device) :: device
  type(ucl_queue) :: queue
  type(ucl_program) :: program
  type(ucl_kernel) :: step
  type(ucl_graph) :: graph
  type(ucl_buffer) :: u(2), interior
  real(real64), allocatable :: mode(:, :, :), found(:, :, :)
  real(real64) :: h, time, decay, error
  integer :: n, steps, i, j, k

  n = points()
  h = 1.0_real64/n
  steps = 2*(n*n/32)
  time = steps*rate*h**2
  allocate (mode(n, n, n), found(n, n, n))
  do concurrent(i=1:n, j=1:n, k=1:n)
    mode(i, j, k) = sin(2*pi*h*(i + j + k))
  end do

  device = ucl_open()
  queue = ucl_queue_new(device)
  program = ucl_program_from_text(device, ucl_lines(source))
  step = ucl_program_kernel(program, 'step')
  do i = 1, 2
    u(i) = ucl_buffer_new(queue, UCL_F64, [n, n, n] + 2)
  end do
  interior = ucl_section(u(1), [2, 2, 2], [n, n, n] + 1)
  call ucl_write(queue, mode, interior)

  graph = ucl_graph_new(device)
  do i = 1, 2
    do k = 1, 3
      call ucl_buffer_copy(graph, face(u(i), k, n + 1), face(u(i), k, 1))
      call ucl_buffer_copy(graph, face(u(i), k, 2), face(u(i), k, n + 2))
    end do
    call ucl_launch(graph, step, ucl_covering([n, n, n]), n, rate, u(i), u(3 - i))
  end do
  do i = 1, steps/2
    call ucl_queue_replay(queue, graph)
  end do
  call ucl_read(queue, interior, found)
  call ucl_release(u)
  call ucl_release(graph, step, program, queue, device)

  ! The scheme's own factor is exact. That of the equation differs by a term in h**2.
  decay = (1 - 12*rate*sin(pi*h)**2)**steps
  error = maxval(abs(found - decay*mode))
  print '(i0, "^3 points, ", i0, " steps: amplitude ", f7.5, " (", f7.5, " in the limit), error ", es7.1)', &
    n, steps, sum(found*mode)/sum(mode**2), exp(-12*pi**2*time), error
  if (.not. all(abs(found - decay*mode) < 1e-11_real64)) error stop 'the result is wrong'

contains

  ! The plane of `field` at `index` in the dimension `across`.
  type(ucl_buffer) function face(field, across, index)
    type(ucl_buffer), intent(in) :: field
    integer, intent(in) :: across, index
    face = ucl_section(field, merge(index, 1, [1, 2, 3] == across), merge(index, n + 2, [1, 2, 3] == across))
  end function

  integer function points()
    character(32) :: word
    integer :: status
    points = 32
    if (command_argument_count() == 0) return
    call get_command_argument(1, word)
    read (word, '(i32)', iostat=status) points
    if (status /= 0 .or. command_argument_count() > 1) points = 0
    if (points < 8 .or. points > 1024) error stop 'usage: fortran_heat [POINTS], with 8 to 1024 points along each side'
  end function
end program
