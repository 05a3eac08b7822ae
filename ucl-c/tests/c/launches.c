// Arguments, shapes, bound kernels and graphs.

#include "harness.h"

static void every_number_arrives_intact(void) {
  KERNEL(numbers);
  MAKE(ucl_buffer, out, ucl_buffer_new, queue, UCL_F64, 11, 0);
  const float lanes[] = {0, 0, 0, 11};
  OK(UCL_LAUNCH(queue, numbers, ucl_exact(1), (signed char)-1, (unsigned char)200, (short)-300, (unsigned short)60000,
                -5, 4000000000u, -(1LL << 40), (size_t)1 << 50, 0.5f, 0.1, ucl_value(UCL_VECTOR(UCL_F32, 4), lanes), out));
  HOLDS(out, double, -1, 200, -300, 60000, -5, 4e9, -0x1p40, 0x1p50, 0.5, 0.1, 11);
}

static void wrong_argument_is_refused_by_name(void) {
  KERNEL(scale);
  UPLOAD(x, float, 1);
  UPLOAD(wide, double, 1);
  ucl_shape one = ucl_exact(1);
  FAILS(UCL_LAUNCH(queue, scale, one, 2.0, x, x), UCL_ERROR_ARGUMENT, "argument 1 `a` is `float`, but an `f64`");
  FAILS(UCL_LAUNCH(queue, scale, one, 2, x, x), UCL_ERROR_ARGUMENT, "an `i32`");
  FAILS(UCL_LAUNCH(queue, scale, one, 2.0f, wide, x), UCL_ERROR_ARGUMENT, "a buffer of `f64`");
  FAILS(UCL_LAUNCH(queue, scale, one, 2.0f, x), UCL_ERROR_ARGUMENT, "takes 3 arguments");
  FAILS(ucl_launch(queue, scale, &one, NULL, 0), UCL_ERROR_ARGUMENT, "0 were passed");
  FAILS(UCL_LAUNCH(queue, scale, one, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
                   24, 25, 26, 27, 28, 29, 30, 31, 32), UCL_ERROR_ARGUMENT, "32 were passed");
  ucl_arg many[40];
  for (size_t i = 0; i < COUNT(many); i++) many[i] = ucl_null();
  FAILS(ucl_launch(queue, scale, &one, many, COUNT(many)), UCL_ERROR_ARGUMENT, "40 were passed");
  HOLDS(x, float, 1);
}

static void null_local_memory_and_casts_pass(void) {
  KERNEL(scale);
  UPLOAD(bits, unsigned, 0);
  OK(UCL_LAUNCH(queue, scale, ucl_exact(1), ucl_cast(ucl_uint(0x40000000)), ucl_null(), ucl_cast(ucl_memory(bits))));
  HOLDS(bits, unsigned, 0x40000000);
  KERNEL(swap);
  UPLOAD(x, int, 1, 2, 3, 4);
  OK(UCL_LAUNCH(queue, swap, ucl_exact(4), x, ucl_local(UCL_I32, 2)));
  HOLDS(x, int, 2, 1, 4, 3);
  FAILS(UCL_LAUNCH(queue, swap, ucl_exact(4), x, ucl_local(UCL_I32, 1 << 30)), UCL_ERROR_SHAPE, "local memory");
}

static void shape_gives_its_items_and_blocks(void) {
  KERNEL(sizes);
  MAKE(ucl_buffer, out, ucl_buffer_new, queue, UCL_I32, 6, 0);
  OK(UCL_LAUNCH(queue, sizes, ucl_in_blocks(ucl_covering(5), 4, 0, 0), out));
  HOLDS(out, int, 8, 1, 1, 4, 1, 1);
  OK(UCL_LAUNCH(queue, sizes, ucl_in_blocks(ucl_grid(5), 4, 2, 1), out));
  HOLDS(out, int, 20, 2, 1, 4, 2, 1);
  OK(UCL_LAUNCH(queue, sizes, ucl_in_blocks(ucl_shape_of(UCL_SHAPE_COVERING, 2, 3, 5, 0), 2, 1, 1), out));
  HOLDS(out, int, 4, 5, 1, 2, 1, 1);
  OK(UCL_LAUNCH(queue, sizes, ucl_in_blocks(ucl_shape_of(UCL_SHAPE_EXACT, 3, 2, 3, 4), 1, 3, 2), out));
  OK(UCL_LAUNCH(queue, sizes, ucl_covering(0), out));
  HOLDS(out, int, 2, 3, 4, 1, 3, 2);
  FAILS(UCL_LAUNCH(queue, sizes, ucl_in_blocks(ucl_exact(5), 4, 1, 1), out), UCL_ERROR_SHAPE, "5");
  FAILS(UCL_LAUNCH(queue, sizes, ucl_grid(5), out), UCL_ERROR_SHAPE, "give a block");
}

static void struct_is_compared_by_field(void) {
  typedef struct { int id; double mass; float at[2]; } Body;
  ucl_field fields[] = {UCL_FIELD(Body, mass, UCL_F64), UCL_FIELD(Body, id, UCL_I32), UCL_ARRAY_FIELD(Body, at, UCL_F32, 2)};
  ucl_type body, again, other;
  OK(ucl_struct_type("Body", sizeof(Body), fields, 3, &body));
  OK(ucl_struct_type("Body", sizeof(Body), fields, 3, &again));
  REQUIRE(again == body);
  KERNEL(weigh);
  Body host = {1, 2, {0, 3}};
  MAKE(ucl_buffer, bodies, ucl_upload, queue, body, &host, 1);
  OK(UCL_LAUNCH(queue, weigh, ucl_exact(1), ucl_value(body, &host), bodies));
  OK(UCL_LAUNCH(queue, weigh, ucl_exact(1), ucl_value(UCL_BYTES(sizeof host), &host), bodies));
  OK(ucl_read(queue, bodies, body, &host, 1));
  REQUIRE(host.id == 1 && host.mass == 14);

  fields[0].element = UCL_I64;
  OK(ucl_struct_type("Body", sizeof(Body), fields, 3, &other));
  FAILS(UCL_LAUNCH(queue, weigh, ucl_exact(1), ucl_value(other, &host), bodies), UCL_ERROR_ARGUMENT, "mass");
  FAILS(ucl_struct_type("Body", 8, fields, 3, &other), UCL_ERROR_INVALID, "`mass` ends after");
}

static void kernel_reads_textures_and_images(void) {
  SKIP_UNLESS(info.abilities & UCL_HAS_IMAGES, "the device has no images");
  KERNEL(look);
  UPLOAD(x, float, 3, 5);
  UPLOAD(out, float, 0, 0);
  MAKE(ucl_image, line, ucl_texture_new, x);
  MAKE(ucl_image, plane, ucl_image_new, queue, UCL_F32, ((float[]){10, 20}), 2, 2, 1, 0);
  const struct { uint32_t flags; float at, wanted; } cases[] = {
      {0, 7, 20},
      {UCL_SAMPLER_LINEAR, 1, 15},
      {UCL_SAMPLER_BORDER, 7, 0},
      {UCL_SAMPLER_NORMALIZED | UCL_SAMPLER_REPEAT, 1.25f, 10},
      {UCL_SAMPLER_NORMALIZED | UCL_SAMPLER_MIRROR, 1.25f, 20},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    OK(UCL_LAUNCH(queue, look, ucl_exact(1), line, plane, ucl_sampler(cases[i].flags), cases[i].at, out));
    HOLDS(out, float, 5, cases[i].wanted);
  }
  OK(ucl_copy_to_image(queue, x, plane));
  OK(UCL_LAUNCH(queue, look, ucl_exact(1), line, plane, ucl_sampler(0), 0.5f, out));
  HOLDS(out, float, 5, 3);
}

static void kernel_writes_part_of_a_volume(void) {
  SKIP_UNLESS(info.abilities & UCL_HAS_IMAGES, "the device has no images");
  KERNEL(paint);
  UPLOAD(out, int, 0, 0, 0, 0);
  MAKE(ucl_image, volume, ucl_image_new, queue, UCL_I32, ((int[]){7, 7, 7, 7}), 3, 2, 1, 2);
  OK(UCL_LAUNCH(queue, paint, ucl_with_offset(ucl_exact(2), 0, 0, 1), volume));
  OK(ucl_copy_from_image(queue, volume, out));
  HOLDS(out, int, 7, 7, 100, 101);
  FAILS(UCL_LAUNCH(queue, paint, ucl_exact(1), ucl_sampled(volume, UCL_SAMPLER_BORDER)), UCL_ERROR_ARGUMENT, "sampler");
}

static void cuda_kernel_takes_a_texture_and_a_surface(void) {
  SKIP_UNLESS(info.abilities & UCL_HAS_IMAGES, "the device has no images");
  MAKE(ucl_source, source, ucl_source_from_text,
       "__global__ void blend(cudaTextureObject_t from, cudaSurfaceObject_t to) {\n"
       "  surf1Dwrite(tex1D<float>(from, 1), to, 4);\n"
       "}");
  OK(ucl_source_set_language(source, UCL_LANGUAGE_CUDA));
  MAKE(ucl_program, program, ucl_program_build, device, source);
  MAKE(ucl_kernel, blend, ucl_program_kernel, program, "blend");
  MAKE(ucl_image, from, ucl_image_new, queue, UCL_F32, ((float[]){10, 20}), 1, 2, 0, 0);
  MAKE(ucl_image, to, ucl_image_new, queue, UCL_F32, ((float[]){1, 2}), 1, 2, 0, 0);
  OK(UCL_LAUNCH(queue, blend, ucl_in_blocks(ucl_grid(1), 1, 1, 1), ucl_sampled(from, UCL_SAMPLER_LINEAR), ucl_surface(to)));
  UPLOAD(out, float, 0, 0);
  OK(ucl_copy_from_image(queue, to, out));
  HOLDS(out, float, 1, 15);
}

static void bound_kernel_keeps_its_arguments(void) {
  KERNEL(add);
  UPLOAD(x, int, 0, 0);
  MAKE(ucl_bound, bound, ucl_bind, add);
  ucl_shape shape = ucl_exact(2);
  int step = 1;
  ucl_arg arg = ucl_value(UCL_I32, &step);
  OK(ucl_bound_set_args(bound, UCL_ARGS(x)));
  OK(ucl_bound_add_arg(bound, &arg));
  FAILS(ucl_bound_run(queue, bound), UCL_ERROR_SHAPE, "ucl_bound_set_shape");
  OK(ucl_bound_set_shape(bound, &shape));
  step = 20;
  OK(ucl_bound_run(queue, bound));
  OK(ucl_bound_set_arg(bound, 1, &arg));
  FAILS(ucl_bound_set_args(bound, UCL_ARGS(x, 1.0f)), UCL_ERROR_ARGUMENT, "`step`");
  OK(ucl_bound_run(queue, bound));
  HOLDS(x, int, 21, 21);
}

static void graph_replays_what_it_recorded_and_takes_changes(void) {
  KERNEL(add);
  UPLOAD(x, int, 7, 7);
  UPLOAD(y, int, 0, 0);
  MAKE(ucl_graph, graph, ucl_graph_new, device);
  ucl_shape shape = ucl_exact(2);
  OK(ucl_fill(graph, x, UCL_I32, &(int){1}));
  MAKE(ucl_node, node, ucl_graph_launch, graph, add, &shape, UCL_ARGS(x, 10));
  OK(ucl_buffer_copy(graph, x, y));
  OK(UCL_LAUNCH(graph, add, shape, y, 100));
  HOLDS(x, int, 7, 7);
  OK(ucl_queue_replay(queue, graph));
  HOLDS(y, int, 111, 111);
  ucl_arg step = ucl_int(20);
  shape.extent[0] = 1;
  OK(ucl_graph_set_arg(graph, node, 1, &step));
  OK(ucl_graph_set_shape(graph, node, &shape));
  OK(ucl_queue_replay(queue, graph));
  HOLDS(y, int, 121, 101);
  MAKE(ucl_graph, other, ucl_graph_new, device);
  FAILS(ucl_graph_set_arg(other, node, 1, &step), UCL_ERROR_INVALID, "graph");
}

int main(void) {
  RUN(every_number_arrives_intact);
  RUN(wrong_argument_is_refused_by_name);
  RUN(null_local_memory_and_casts_pass);
  RUN(shape_gives_its_items_and_blocks);
  RUN(struct_is_compared_by_field);
  RUN(kernel_reads_textures_and_images);
  RUN(kernel_writes_part_of_a_volume);
  RUN(cuda_kernel_takes_a_texture_and_a_surface);
  RUN(bound_kernel_keeps_its_arguments);
  RUN(graph_replays_what_it_recorded_and_takes_changes);
}
