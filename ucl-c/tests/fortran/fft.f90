! Fourier transforms.
program fft
  use harness
  implicit none
  type(ucl_buffer) :: signal, modes
  complex :: found(3, 2)

  call test('the first dimension of a real signal is halved')
  signal = ucl_upload(queue, reshape([1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0, 1.0], [4, 2]))
  found = 0
  modes = ucl_upload(queue, found)
  call ucl_fft(queue, [4, 2], signal, modes)
  call ucl_read(queue, modes, found)
  call require(all(found(:, 1) == [(11, 0), (-2, 3), (-3, 0)]) .and. all(found(:, 2) == [(9, 0), (-2, 1), (-1, 0)]))
  call ucl_fft(queue, [4, 2], modes, signal, UCL_FFT_INVERSE + UCL_FFT_NORM_UNSCALED)
  call holds(signal, [8, 16, 24, 32, 0, 0, 0, 8])
  call ucl_fft(queue, [3], signal, modes, stat=stat, errmsg=errmsg)
  call failed(UCL_ERROR_INVALID, 'has 8 elements')
  call ucl_release(signal, modes)

  call test('a plan tells its method')
  block
    character(:), allocatable :: method
    method = ucl_fft_plan(queue, [4, 2], UCL_F32, batch=3)
    call require(method == 'rustfft' .eqv. info%backend == 'host')
    method = ucl_fft_plan(queue, [4, 0], UCL_F32, stat=stat, errmsg=errmsg)
    call failed(UCL_ERROR_INVALID, 'a length is 0')
  end block
  call end_test()
end program
