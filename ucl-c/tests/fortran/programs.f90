! Building, saving and describing programs, and checking and tracing them.
program programs
  use harness
  implicit none
  character(*), parameter :: answer = '__kernel void answer(__global int *out) { *out = ANSWER; }'
  type(ucl_source) :: source, variant
  type(ucl_program) :: built
  type(ucl_kernel) :: kernel
  type(ucl_buffer) :: x, y
  character(64) :: path

  call test('source gathers its parts and its program is saved')
  block
    integer(int8), allocatable :: binary(:)
    type(ucl_program_info) :: about
    path = temporary_file('#define B 20'//achar(13)//achar(10))
    variant = ucl_source_from_text(ucl_lines([character(40) :: '#include "a.h"', '#warning careful']))
    call ucl_source_add_file(variant, path)
    call ucl_source_add_text(variant, answer)
    call ucl_source_add_options(variant, '-DC=300')
    call ucl_source_set_flags(variant, UCL_BUILD_STRICT_MATH)
    source = ucl_source_from_text('#error the variant was not taken')
    call ucl_source_embed(source, 'a.h', '#define A 1')
    call ucl_source_define(source, 'ANSWER  ', 'A + B + C')
    call ucl_source_add_variant(source, info%backend, variant)
    built = ucl_program_build(device, source)
    about = ucl_program_describe(built)
    call require(index(about%log, 'careful') > 0 .and. about%kernel_count == 1)
    call require(ucl_program_kernel_name(built, 1) == 'answer')
    call remove(path)
    call ucl_program_save(built, path)
    allocate (binary(0))
    binary = ucl_program_binary(built)
    call answers(321)
    built = ucl_program_from_binary(device, binary)
    call answers(321)
    built = ucl_program_from_binary_file(device, path)
    about = ucl_program_describe(built)
    call require(about%was_reused)
    call answers(321)
    call remove(path)
    call ucl_release(source, variant)
  end block

  call test('failed build says why')
  built = ucl_program_from_text(device, answer, '-DANSWER=speed', stat, errmsg)
  call failed(UCL_ERROR_BUILD, '`speed` is not declared')
  call require(index(ucl_last_log(), '<source>:1') > 0)
  source = ucl_source_from_file(kernels)
  call ucl_source_add_raw_flag(source, '--no-such-flag')
  built = ucl_program_build(device, source, stat)
  call require(stat == UCL_ERROR_BUILD)
  path = ucl_program_kernel_name(program, 0, stat, errmsg)
  call failed(UCL_ERROR_INVALID, 'start at 1')
  call ucl_release(source)

  call test('winner gives its macros and block')
  block
    integer :: block(3)
    path = temporary_file('{"version": 1, "winners": [{"backend": "'//info%backend//'", "device": "'//info%name// &
      '", "label": "answer", "block": [8, 4], "defines": {"ANSWER": "7"}}]}')
    source = ucl_source_from_text(answer)
    block = 2
    call require(.not. ucl_source_apply_winner(source, device, path, 'other', block))
    call require(all(block == 2))
    call require(ucl_source_apply_winner(source, device, path, 'answer', block))
    call require(all(block == [8, 4, 1]) .and. ucl_source_evaluate(source, '100/ANSWER') == 15)
    built = ucl_program_build(device, source)
    call answers(7)
    call remove(path)
    call ucl_release(source)
  end block

  call test('kernel tells its signature')
  block
    type(ucl_kernel_info) :: about
    type(ucl_parameter), allocatable :: each(:)
    about = ucl_kernel_describe(scale)
    call require(about%name == 'scale' .and. about%parameter_count == 3 .and. .not. about%depends_on_block)
    allocate (each(0))
    each = ucl_kernel_parameters(scale)
    call require(each(2)%name == 'x' .and. each(2)%element == UCL_F32 .and. all(each%is_read_only .eqv. [.false., .true., .false.]))
  end block

  call test('CUDA C++ has templates and variables')
  source = ucl_source_from_text('__constant__ int table[2]; template <class T> __global__ void pick(T *out) { *out = table[1]; }')
  call ucl_source_set_language(source, UCL_LANGUAGE_CUDA)
  call ucl_source_instantiate(source, 'pick<float>')
  built = ucl_program_build(device, source, stat, errmsg)
  if (skips(info%backend == 'opencl', 'it needs a C++ compiler')) then
    call failed(UCL_ERROR_BUILD, '`host` and `cuda`')
  else
    kernel = ucl_program_kernel(built, 'pick<float>')
    x = ucl_program_variable(built, 'table', UCL_I32)
    y = ucl_buffer_new(queue, UCL_F32, 1)
    call ucl_write(queue, [3, 5], x)
    call ucl_launch(queue, kernel, ucl_exact(1), y)
    call holds(y, [5])
  end if
  call ucl_release(source, built, kernel, x, y)

  call test('trace counts launches')
  block
    type(ucl_trace) :: trace
    type(ucl_device) :: traced
    type(ucl_queue) :: own
    type(ucl_profile_entry), allocatable :: entries(:)
    integer :: i
    trace = ucl_trace_new()
    traced = ucl_open_with(trace=trace)
    own = ucl_default_queue(traced)
    built = ucl_program_from_file(traced, kernels)
    kernel = ucl_program_kernel(built, 'add')
    x = ucl_buffer_new(own, UCL_I32, 1)
    call ucl_launch(own, kernel, ucl_exact(1), x, 1)
    call ucl_device_finish(traced)
    allocate (entries(0))
    entries = ucl_trace_profile(trace)
    call require(sum(entries%count, [(entries(i)%name == 'add', i=1, size(entries))]) == 1)
    call require(index(ucl_trace_report(trace), 'add') > 0)
    path = temporary_file('')
    call ucl_trace_save(trace, path)
    inquire (file=path, size=i)
    call require(i > 0)
    call remove(path)
    call ucl_release(trace, traced, own, built, kernel, x)
  end block

  call test('checked program names a read past a section')
  source = ucl_source_from_file(kernels)
  call ucl_source_set_flags(source, UCL_BUILD_CHECKED)
  built = ucl_program_build(device, source)
  kernel = ucl_program_kernel(built, 'scale')
  x = ucl_buffer_new(queue, UCL_F32, 8)
  y = ucl_buffer_new(queue, UCL_F32, 8)
  call ucl_launch(queue, kernel, ucl_exact(5), 1.0, ucl_section(x, 1, 4), y)
  call ucl_queue_finish(queue, stat, errmsg)
  call failed(UCL_ERROR_CHECK, 'kernels.cl:6: work-item (4, 0, 0) of scale read x[4], which has 4 elements')
  call ucl_release(source, built, kernel, x, y)
  call end_test()

contains

  ! Checks what `built` answers, and releases it.
  subroutine answers(wanted)
    integer, intent(in) :: wanted
    kernel = ucl_program_kernel(built, 'answer   ')
    x = ucl_buffer_new(queue, UCL_I32, 1)
    call ucl_launch(queue, kernel, ucl_exact(1), x)
    call holds(x, [wanted])
    call ucl_release(x, kernel, built)
  end subroutine
end program
