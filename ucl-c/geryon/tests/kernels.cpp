// Programs of each kind, and the arguments of their kernels.
#include "check.h"

static const char *const source = R"(
struct three { float x, y, z; };
__kernel void add(__global int *x, int step) { x[GLOBAL_ID_X] += step; }
__kernel void place(__global int *x) { x[GLOBAL_ID_Y * GLOBAL_SIZE_X + GLOBAL_ID_X] = 10 * BLOCK_ID_Y + THREAD_ID_X; }
__kernel void mix(__global struct three *x, struct three by, uint bits, __global int *unused) {
  x[GLOBAL_ID_X].z = by.y + (bits >> SHIFT) + (unused == 0);
}
__kernel void look_up(__global int *x, __constant int *table) { x[GLOBAL_ID_X] = table[GLOBAL_ID_X]; }
)";

static UCL_Program built(UCL_Device &device) { return UCL_Program(device, source, "-cl-std=CL2.0  -D SHIFT=30"); }

template <class Kernel>
std::string after_changing_bound_arguments(UCL_Device &device) {
  UCL_Program program = built(device);
  UCL_D_Vec<int> x(2, device);
  Kernel add(program, "add");
  int step = 1, other = 100;
  add.set_size(2, 1);
  add.add_args(&x, &step);
  add.run();
  step = 10;
  add.run();
  add.set_arg(1, &other);
  add.run();
  return text_of(x);
}

TEST(a_bound_value_is_copied_for_opencl_and_read_at_each_run_for_cuda) {
  EXPECT(after_changing_bound_arguments<ucl_opencl::UCL_Kernel>(device), "102 102");
  EXPECT(after_changing_bound_arguments<ucl_cudadr::UCL_Kernel>(device), "111 111");
}

TEST(an_argument_for_opencl_stays_until_it_is_replaced) {
  UCL_Program program = built(device);
  UCL_D_Vec<int> x(1, device), y(1, device);
  UCL_Kernel add(program, "add");
  const int step = 7;
  add.set_size(1, 1);
  add.run(&x, &step);
  add.run(&y);
  EXPECT(y, 7);
}

TEST(a_grid_has_two_dimensions) {
  UCL_Program program = built(device);
  UCL_D_Mat<int> x(2, 4, device);
  UCL_Kernel place(program, "place");
  device.push_command_queue();
  place.set_size(2, 2, 2, 1, device.cq(1));
  place.run(&x.begin());
  EXPECT(x, "0 1 0 1\n10 11 10 11");
}

TEST(memory_passes_for_any_type_and_an_empty_container_for_null) {
  UCL_Program program = built(device);
  UCL_Vector<float, float> x(7, device);
  UCL_D_Vec<int> unused;
  const float by[] = {1, 20, 300};
  const int bits = -1;
  UCL_Kernel mix(program, "mix");
  mix.set_size(1, 2);
  mix.run(&x, &by, &bits, &unused);
  EXPECT(x.device, "0 0 24 0 0 24 0");
}

TEST(a_kernel_takes_a_view_of_the_device_or_of_the_host) {
  UCL_Program program = built(device);
  UCL_Kernel add(program, "add");
  const int step = 5;
  add.set_size(1, 2);
  UCL_D_Vec<int> whole(4, device), view;
  view.view_offset(1, whole, 2);
  add.run(&view, &step);
  EXPECT(whole, "0 5 5 0");
  for (const UCL_MEMOPT kind : {UCL_READ_WRITE, UCL_NOT_PINNED}) {
    UCL_H_Vec<int> host(3, device, kind);
    count_from(1, host);
    view.view_offset(1, host);
    add.run(&view, &step);
    add.sync();
    EXPECT(host, "1 7 8");
  }
}

TEST(a_constant_is_a_parameter_of_portable_source) {
  UCL_Program program = built(device);
  UCL_H_Vec<int> values(3, device);
  count_from(4, values);
  UCL_Const table(program, "table");
  table.update_device(values, 1);
  table.update_device(values, 3);
  UCL_D_Vec<int> x(3, device);
  UCL_Kernel look_up(program, "look_up");
  look_up.set_size(3, 1);
  look_up.run(&x, table.begin());
  EXPECT(x, "4 5 6");
}

TEST(a_program_loads_from_a_file) {
  UCL_Program program(device);
  EXPECT(program.load("kernels/saxpy.cl"), UCL_SUCCESS);
  UCL_Vector<float, float> x(2, device);
  count_from(1, x);
  x.update_device();
  const float a = 3;
  const unsigned n = 2;
  UCL_D_Vec<float> y(2, device);
  UCL_Kernel saxpy(program, "saxpy");
  saxpy.set_size(1, 2);
  saxpy.run(&a, &x, &y, &n);
  EXPECT(y, "3 6");
}

TEST(a_constant_is_a_variable_of_ptx) {
  const char *const ptx = R"(// A comment comes first.
    .version 7.0
    .target sm_50
    .address_size 64
    .visible .const .align 4 .b8 table[8];
    .visible .entry second(.param .u64 out) {
      .reg .u64 to;
      .reg .u32 value;
      ld.param.u64 to, [out];
      ld.const.u32 value, [table+4];
      st.u32 [to], value;
      ret;
    })";
  UCL_Program program(device);
  EXPECT_END(program.load_string(".version 7.0\n.global .texref positions;"), "texture references");
  if (device.arch() == 0) {
    EXPECT_STATUS(program.load_string(ptx), UCL_COMPILE_ERROR, "PTX");
    throw Skipped{"PTX runs only on CUDA"};
  }
  EXPECT(program.load_string(ptx, "-D ignored"), UCL_SUCCESS);
  UCL_H_Vec<int> values(3, device);
  count_from(4, values);
  UCL_Const table(program, "table");
  table.update_device(values, 2);
  EXPECT_END(table.update_device(values, 3), "do not fit the 8");
  UCL_D_Vec<int> out(1, device);
  ucl_cudadr::UCL_Kernel second(program, "second");
  second.set_size(1, 1);
  second.run(&out);
  EXPECT(out, 5);
}

TEST(the_length_of_a_binary_comes_from_its_header) {
  EXPECT(ucl_parts::binary_length("\x50\xed\x55\xba\1\0\x10\0\0\1\0\0\0\0\0\0"), 16 + 256);
  char cubin[64] = "\177ELF";
  cubin[32] = 100, cubin[54] = 56, cubin[56] = 2;
  EXPECT(ucl_parts::binary_length(cubin), 100 + 2 * 56);
  cubin[40] = 120, cubin[58] = 64, cubin[60] = 3;
  EXPECT(ucl_parts::binary_length(cubin), 120 + 3 * 64);
  UCL_Program program(device);
  EXPECT_STATUS(program.load_string("\x50\xed\x55\xba\1\0\x10\0\0\0\0\0\0\0\0\0"), UCL_COMPILE_ERROR, "ucl: ");
}

TEST(intels_shuffles_wrap_around_a_sub_group) {
  EXPECT(ucl_parts::has_only_plain_intel_shuffles("intel_sub_group_shuffle_down(f.x,\n  f.x, 1)"), true);
  EXPECT(ucl_parts::has_only_plain_intel_shuffles("intel_sub_group_shuffle_down(a, ab, 1)"), false);
  EXPECT(ucl_parts::has_only_plain_intel_shuffles("intel_sub_group_shuffle(a, 1) intel_sub_group_block_read(p)"),
         false);
  if (!device.has_shuffle_support()) throw Skipped{"the device has no shuffles"};
  UCL_Program program(device, R"(
    __kernel void k(__global int *out) {
    #ifdef cl_intel_subgroups
      int x = get_sub_group_local_id();
      out[x] = 10000 * intel_sub_group_shuffle_up(x, x, 3) + 100 * intel_sub_group_shuffle_down(x, x, 2) +
               intel_sub_group_shuffle_xor(x, 1);
    #endif
    })");
  UCL_Kernel kernel(program, "k");
  const size_t width = kernel.max_subgroup_size(32);
  UCL_Vector<int, int> out(width, device);
  kernel.set_size(1, width);
  kernel.run(&out);
  out.update_host(false);
  for (size_t x = 0; x < width; x++) {
    EXPECT(out.host(0, x), 10000 * ((x - 3) % width) + 100 * ((x + 2) % width) + (x ^ 1));
  }
}

TEST(mistakes_with_programs_and_arguments_are_named) {
  UCL_Program program(device);
  UCL_Kernel kernel;
  std::string log;
  EXPECT_STATUS(program.load("missing.cl"), UCL_FILE_NOT_FOUND, "missing.cl");
  EXPECT_STATUS(program.load_binary("missing.bin"), UCL_FILE_NOT_FOUND, "missing.bin");
  EXPECT_STATUS(program.load_string(source, "-fast"), UCL_COMPILE_ERROR, "-fast");
  EXPECT_STATUS(program.load_string(source), UCL_COMPILE_ERROR, "`SHIFT`");
  EXPECT(complaint_of([&] { EXPECT(program.load_string(source, "", &log, nullptr, 1), UCL_COMPILE_ERROR); }), "");
  EXPECT(log.find("`SHIFT`") != log.npos, true);
  EXPECT_STATUS(kernel.set_function(program, "add"), UCL_FUNCTION_NOT_FOUND, "not built");

  program = built(device);
  EXPECT_STATUS(kernel.set_function(program, "subtract"), UCL_FUNCTION_NOT_FOUND, "subtract");
  EXPECT_END(kernel.run(), "set_function");
  kernel.set_function(program, "add");
  EXPECT_END(kernel.run(), "set_size");
  kernel.set_size(1, 1);
  UCL_D_Vec<int> x(1, device);
  const float step = 1;
  EXPECT_END(kernel.run(&x), "argument");
  EXPECT_END(kernel.run(&x, &step), "`step`");
  EXPECT_END(kernel.set_arg(3, &step), "before the earlier ones");
}
