! Misuse that must not compile. A comment has the words that gfortran has to say.
subroutine misuse(device, queue, kernel, x, no_target, wide)
  use ucl
  implicit none
  type(ucl_device) :: device
  type(ucl_queue) :: queue
  type(ucl_kernel) :: kernel
  type(ucl_buffer) :: x
  real :: no_target(4)
  real(selected_real_kind(18)) :: wide(4)
  x = ucl_pin(device, no_target)  ! says: no specific function
  call ucl_launch(queue, kernel, ucl_exact(4), no_target)  ! says: Rank mismatch
  call ucl_write(queue, wide, x)  ! says: no specific subroutine
  call ucl_queue_finish(device)  ! says: Type mismatch
end subroutine
