// A launch in the common part of C99 and C++11, with no _Generic.

#include <ucl.h>

int main(void) {
  float x[] = {1, 2, 3};
  ucl_device *device;
  ucl_queue *queue;
  ucl_program *program;
  ucl_kernel *saxpy;
  ucl_buffer *buffer;
  UCL_OR_EXIT(ucl_open(NULL, &device));
  UCL_OR_EXIT(ucl_default_queue(device, &queue));
  UCL_OR_EXIT(ucl_program_from_file(device, "kernels/saxpy.cl", NULL, &program));
  UCL_OR_EXIT(ucl_program_kernel(program, "saxpy", &saxpy));
  UCL_OR_EXIT(ucl_upload(queue, UCL_F32, x, 3, &buffer));
  ucl_shape shape = ucl_covering(3);
  ucl_arg args[] = {ucl_float(2), ucl_memory(buffer), ucl_memory(buffer), ucl_uint(3)};
  UCL_OR_EXIT(ucl_launch(queue, saxpy, &shape, args, 4));
  UCL_OR_EXIT(ucl_read(queue, buffer, UCL_F32, x, 3));
  return x[0] == 3 && x[1] == 6 && x[2] == 9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
