// ---- Helpers, which Fortran and other languages can do without ----

// The type of a vector, such as float4, with 2, 3, 4, 8 or 16 lanes. 3 take the room of 4.
#define UCL_VECTOR(scalar, lanes) ((ucl_type)(scalar) + (ucl_type)(lanes) * UCL_LANE)

// The type of so many bytes, which pass for any type of their size, unchecked.
#define UCL_BYTES(count) (UCL_UNCHECKED + (ucl_type)(count))

// A ucl_field for a member of a struct: one `type`, or an array of `count` of them.
#define UCL_FIELD(record, member, type) UCL_ARRAY_FIELD(record, member, type, 0)
#define UCL_ARRAY_FIELD(record, member, type, count) \
  { sizeof(ucl_field), #member, offsetof(record, member), count, type }

// Ends the program with the message if a call fails.
#define UCL_OR_EXIT(call) ucl_exit_unless_ok(call, __FILE__, __LINE__)

static inline void ucl_exit_unless_ok(ucl_status status, const char *file, int line) {
  if (status == UCL_OK) return;
  fprintf(stderr, "%s:%d: %s\n", file, line, ucl_last_message());
  exit(EXIT_FAILURE);
}

// A shape in 1 to 3 dimensions, with no block yet. `counting` is UCL_SHAPE_COVERING or the like.
static inline ucl_shape ucl_shape_of(uint32_t counting, uint32_t dimensions, size_t x, size_t y, size_t z) {
  ucl_shape shape = {sizeof shape, counting, dimensions, {x, y, z}, {0, 0, 0}, {0, 0, 0}};
  return shape;
}

// At least so many items, exactly so many, or so many blocks.
static inline ucl_shape ucl_covering(size_t items) { return ucl_shape_of(UCL_SHAPE_COVERING, 1, items, 1, 1); }
static inline ucl_shape ucl_exact(size_t items) { return ucl_shape_of(UCL_SHAPE_EXACT, 1, items, 1, 1); }
static inline ucl_shape ucl_grid(size_t blocks) { return ucl_shape_of(UCL_SHAPE_GRID, 1, blocks, 1, 1); }

// The same shape in blocks of x * y * z items.
static inline ucl_shape ucl_in_blocks(ucl_shape shape, size_t x, size_t y, size_t z) {
  shape.block[0] = x;
  shape.block[1] = y;
  shape.block[2] = z;
  return shape;
}

// The same shape, whose first item has the global id (x, y, z).
static inline ucl_shape ucl_with_offset(ucl_shape shape, size_t x, size_t y, size_t z) {
  shape.offset[0] = x;
  shape.offset[1] = y;
  shape.offset[2] = z;
  return shape;
}

// Arguments, one for each UCL_ARG_ constant.
static inline ucl_arg ucl_arg_of(uint32_t kind, ucl_type type, const void *pointer, uint64_t bits) {
  ucl_arg arg = {sizeof arg, kind, type, pointer, bits};
  return arg;
}
static inline ucl_arg ucl_value(ucl_type type, const void *value) { return ucl_arg_of(UCL_ARG_VALUE, type, value, 0); }
static inline ucl_arg ucl_memory(ucl_buffer *buffer) { return ucl_arg_of(UCL_ARG_BUFFER, 0, buffer, 0); }
static inline ucl_arg ucl_output(ucl_buffer *buffer) { return ucl_arg_of(UCL_ARG_OUTPUT, 0, buffer, 0); }
static inline ucl_arg ucl_null(void) { return ucl_arg_of(UCL_ARG_NULL, 0, NULL, 0); }
static inline ucl_arg ucl_local(ucl_type type, size_t count) { return ucl_arg_of(UCL_ARG_LOCAL, type, NULL, count); }
static inline ucl_arg ucl_texels(ucl_image *image) { return ucl_arg_of(UCL_ARG_IMAGE, 0, image, 0); }
static inline ucl_arg ucl_sampled(ucl_image *image, uint32_t flags) { return ucl_arg_of(UCL_ARG_IMAGE, 0, image, flags); }
static inline ucl_arg ucl_surface(ucl_image *image) { return ucl_arg_of(UCL_ARG_SURFACE, 0, image, 0); }
static inline ucl_arg ucl_sampler(uint32_t flags) { return ucl_arg_of(UCL_ARG_SAMPLER, 0, NULL, flags); }

// The same argument, whose bytes the kernel reads as its own type.
static inline ucl_arg ucl_cast(ucl_arg arg) {
  arg.kind |= UCL_ARG_CAST;
  return arg;
}

// Numbers, which the argument holds itself: ucl_float(2.0f), ucl_uint(n), and so on.
#define UCL_NUMBER_(name, c_type, type)                    \
  static inline ucl_arg name(c_type number) {              \
    ucl_arg arg = ucl_arg_of(UCL_ARG_NUMBER, type, NULL, 0); \
    memcpy(&arg.bits, &number, sizeof number);             \
    return arg;                                            \
  }
UCL_NUMBER_(ucl_char, int8_t, UCL_I8)
UCL_NUMBER_(ucl_uchar, uint8_t, UCL_U8)
UCL_NUMBER_(ucl_short, int16_t, UCL_I16)
UCL_NUMBER_(ucl_ushort, uint16_t, UCL_U16)
UCL_NUMBER_(ucl_int, int32_t, UCL_I32)
UCL_NUMBER_(ucl_uint, uint32_t, UCL_U32)
UCL_NUMBER_(ucl_long, int64_t, UCL_I64)
UCL_NUMBER_(ucl_ulong, uint64_t, UCL_U64)
UCL_NUMBER_(ucl_float, float, UCL_F32)
UCL_NUMBER_(ucl_double, double, UCL_F64)
#undef UCL_NUMBER_

// ---- C11: the compiler fills the types in ----
#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

// The ucl_type of a number. A `long` has 64 bits, as on Linux and macOS.
#define UCL_TYPE_OF(number)                                                                  \
  _Generic((number), char: UCL_I8, signed char: UCL_I8, unsigned char: UCL_U8, short: UCL_I16, \
           unsigned short: UCL_U16, int: UCL_I32, unsigned: UCL_U32, long: UCL_I64,          \
           unsigned long: UCL_U64, long long: UCL_I64, unsigned long long: UCL_U64,          \
           float: UCL_F32, double: UCL_F64, float _Complex: UCL_VECTOR(UCL_F32, 2),          \
           double _Complex: UCL_VECTOR(UCL_F64, 2))

// The ucl_arg of a real number, a buffer, an image or a ucl_arg.
#define UCL_ARG(x)                                                                            \
  _Generic((x), char: ucl_char, signed char: ucl_char, unsigned char: ucl_uchar,              \
           short: ucl_short, unsigned short: ucl_ushort, int: ucl_int, unsigned: ucl_uint,    \
           long: ucl_long, unsigned long: ucl_ulong, long long: ucl_long,                     \
           unsigned long long: ucl_ulong, float: ucl_float, double: ucl_double,               \
           ucl_buffer *: ucl_memory, ucl_image *: ucl_texels, ucl_arg: ucl_same_)(x)

static inline ucl_arg ucl_same_(ucl_arg arg) { return arg; }

// An array of 1 to 32 arguments and its count, for any function that takes the two.
#define UCL_ARGS(...) UCL_ARGS_(UCL_COUNT_(__VA_ARGS__, \
  32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
  16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)

// ucl_launch with 1 to 32 arguments: UCL_LAUNCH(queue, saxpy, ucl_covering(n), 2.0f, x, y, n).
#define UCL_LAUNCH(target, kernel, shape, ...) \
  ucl_launch(target, kernel, (const ucl_shape[]){shape}, UCL_ARGS(__VA_ARGS__))

// Transfers that take the type from the host's pointer.
#define UCL_UPLOAD(queue, from, count, buffer) ucl_upload(queue, UCL_TYPE_OF(*(from)), from, count, buffer)
#define UCL_WRITE(queue, from, count, to) ucl_write(queue, UCL_TYPE_OF(*(from)), from, count, to)
#define UCL_READ(queue, from, to, count) ucl_read(queue, from, UCL_TYPE_OF(*(to)), to, count)

// The address of a ucl_data for a buffer, for `count` of the host's numbers, or for one.
#define UCL_DEVICE_DATA(memory) (&(const ucl_data){.size = sizeof(ucl_data), .buffer = (memory)})
#define UCL_HOST_DATA(first, count) UCL_DATA_(first, 1, count)
#define UCL_VALUE_DATA(address) UCL_DATA_(address, 0, 0)

#define UCL_DATA_(first, rank, count)                                                         \
  (&(const ucl_data){sizeof(ucl_data), NULL, (void *)(first), UCL_TYPE_OF(*(first)),          \
                     UCL_TYPE_OF(*(first)) > UCL_LANE ? UCL_DATA_COMPLEX : 0, rank, {count}})
#define UCL_COUNT_(\
  _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
  _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, count, ...) count
#define UCL_ARGS_(count, ...) UCL_PASTE_(count, __VA_ARGS__)
#define UCL_PASTE_(count, ...) (const ucl_arg[]){UCL_##count##_(__VA_ARGS__)}, count
#define UCL_1_(x) UCL_ARG(x)
#define UCL_2_(x, ...) UCL_ARG(x), UCL_1_(__VA_ARGS__)
#define UCL_3_(x, ...) UCL_ARG(x), UCL_2_(__VA_ARGS__)
#define UCL_4_(x, ...) UCL_ARG(x), UCL_3_(__VA_ARGS__)
#define UCL_5_(x, ...) UCL_ARG(x), UCL_4_(__VA_ARGS__)
#define UCL_6_(x, ...) UCL_ARG(x), UCL_5_(__VA_ARGS__)
#define UCL_7_(x, ...) UCL_ARG(x), UCL_6_(__VA_ARGS__)
#define UCL_8_(x, ...) UCL_ARG(x), UCL_7_(__VA_ARGS__)
#define UCL_9_(x, ...) UCL_ARG(x), UCL_8_(__VA_ARGS__)
#define UCL_10_(x, ...) UCL_ARG(x), UCL_9_(__VA_ARGS__)
#define UCL_11_(x, ...) UCL_ARG(x), UCL_10_(__VA_ARGS__)
#define UCL_12_(x, ...) UCL_ARG(x), UCL_11_(__VA_ARGS__)
#define UCL_13_(x, ...) UCL_ARG(x), UCL_12_(__VA_ARGS__)
#define UCL_14_(x, ...) UCL_ARG(x), UCL_13_(__VA_ARGS__)
#define UCL_15_(x, ...) UCL_ARG(x), UCL_14_(__VA_ARGS__)
#define UCL_16_(x, ...) UCL_ARG(x), UCL_15_(__VA_ARGS__)
#define UCL_17_(x, ...) UCL_ARG(x), UCL_16_(__VA_ARGS__)
#define UCL_18_(x, ...) UCL_ARG(x), UCL_17_(__VA_ARGS__)
#define UCL_19_(x, ...) UCL_ARG(x), UCL_18_(__VA_ARGS__)
#define UCL_20_(x, ...) UCL_ARG(x), UCL_19_(__VA_ARGS__)
#define UCL_21_(x, ...) UCL_ARG(x), UCL_20_(__VA_ARGS__)
#define UCL_22_(x, ...) UCL_ARG(x), UCL_21_(__VA_ARGS__)
#define UCL_23_(x, ...) UCL_ARG(x), UCL_22_(__VA_ARGS__)
#define UCL_24_(x, ...) UCL_ARG(x), UCL_23_(__VA_ARGS__)
#define UCL_25_(x, ...) UCL_ARG(x), UCL_24_(__VA_ARGS__)
#define UCL_26_(x, ...) UCL_ARG(x), UCL_25_(__VA_ARGS__)
#define UCL_27_(x, ...) UCL_ARG(x), UCL_26_(__VA_ARGS__)
#define UCL_28_(x, ...) UCL_ARG(x), UCL_27_(__VA_ARGS__)
#define UCL_29_(x, ...) UCL_ARG(x), UCL_28_(__VA_ARGS__)
#define UCL_30_(x, ...) UCL_ARG(x), UCL_29_(__VA_ARGS__)
#define UCL_31_(x, ...) UCL_ARG(x), UCL_30_(__VA_ARGS__)
#define UCL_32_(x, ...) UCL_ARG(x), UCL_31_(__VA_ARGS__)

#endif // C11

#endif // UCL_H
