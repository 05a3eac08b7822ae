// ucl: run your own kernels on CUDA, OpenCL and the CPU. For C99 and later, and for C++.
//
// Status    A function returns UCL_OK, which is 0, or the kind of its error. ucl_last_message says
//           the rest. No function ends the process.
// Handles   They are opaque and counted. A function that gives one stores it through its last
//           parameter, or NULL if it fails; pass each to ucl_release once, in any order. A null,
//           released or wrong-kind handle is the error UCL_ERROR_INVALID.
// Threads   Any thread may use any handle, also at once. Do not let a handle's count reach 0 while
//           another thread is in a call that was given it.
// Structs   Each starts with its size, so that it can grow: `ucl_shape shape = {.size = sizeof shape};`.
//           In an array, the first element's size holds for all. A field that is 0 has its default.
// Strings   They end with a zero byte, and are UTF-8, except that paths and sources may hold any
//           bytes. One that ucl gives lasts as long as the handle that it came from.
// Counts    They are of elements, not bytes, unless their name says so. Indices start at 0.
// Pointers  ucl checks them for NULL, which is allowed only where it says so or the count is 0. You
//           promise that they point at what the call says, and that your kernels stay within their
//           buffers. The checking mode finds those that do not.
//
// This file is generated from ucl-c/src. To renew it: UCL_RENEW=1 cargo test -p ucl-c

#ifndef UCL_H
#define UCL_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A kind of device: none of those below, such as a simulator.
#define UCL_KIND_OTHER 0

// A graphics processor.
#define UCL_KIND_GPU 1

// Another coprocessor.
#define UCL_KIND_ACCELERATOR 2

// The host's own processor.
#define UCL_KIND_CPU 3

// An ability of a device: kernels can use `double`.
#define UCL_HAS_FP64 1

// Its memory is the host's.
#define UCL_HAS_HOST_MEMORY 2

// It has managed memory.
#define UCL_HAS_MANAGED_MEMORY 4

// The host can reach managed memory while the device works on other memory.
#define UCL_HAS_MANAGED_HOST_ACCESS 8

// Kernels can read and write textures and images.
#define UCL_HAS_IMAGES 16

// ucl_program_variable works.
#define UCL_HAS_PROGRAM_VARIABLES 32

// Another library's queues can be wrapped, and ours handed out.
#define UCL_HAS_RAW_QUEUES 64

// The driver replays a graph as a whole.
#define UCL_HAS_NATIVE_GRAPHS 128

// Queues can write disjoint parts of one buffer at the same time.
#define UCL_HAS_CONCURRENT_PARTS 256

// A block that has started keeps running while others wait for it.
#define UCL_HAS_BLOCK_PROGRESS 512

// A flag of ucl_settings: the checking mode, as with UCL_CHECK=1.
#define UCL_OPEN_CHECKING 1

// No cache of compiled programs.
#define UCL_OPEN_NO_CACHE 2

// Ignore what the environment says of checking, traces, the cache and threads.
#define UCL_OPEN_PLAIN 4

// Every program is built with UCL_BUILD_CHECKED, as with UCL_CHECK=bounds. No launch waits.
#define UCL_OPEN_CHECKING_BOUNDS 8

// Each buffer is an exact allocation of the driver's, as with UCL_POOL=0, for other tools to check.
#define UCL_OPEN_NO_POOL 16

// A flag of ucl_queue_new: its events and timers measure time. This slows launches on OpenCL.
#define UCL_QUEUE_TIMED 1

// It neither waits for the null queue nor makes that wait.
#define UCL_QUEUE_NON_BLOCKING 2

// Buffers do not order its work with other queues'. You do, with events or waits.
#define UCL_QUEUE_MANUAL_ORDERING 4

// A flag of ucl_source_set_flags: no contraction, and correctly rounded division and square roots.
#define UCL_BUILD_STRICT_MATH 1

// No optimisation, and debug information.
#define UCL_BUILD_DEBUG 2

// Each access is compared with its bounds. A bad one does not happen, and the next wait gives
// UCL_ERROR_CHECK with the line, the work-item and the index.
#define UCL_BUILD_CHECKED 4

// A language: OpenCL C, or Geryon's dialect of it. It runs on every backend.
#define UCL_LANGUAGE_PORTABLE 1

// CUDA C++.
#define UCL_LANGUAGE_CUDA 2

// PTX.
#define UCL_LANGUAGE_PTX 3

// A flag of new memory: page-locked host memory, which ucl_buffer_copy reaches at full speed and without
// waiting. It is no kernel argument.
#define UCL_MEMORY_PINNED 1

// Memory that both kernels and the host reach.
#define UCL_MEMORY_MANAGED 2

// It is not zeroed. Read no element before it is written.
#define UCL_MEMORY_UNINITIALIZED 4

// A hint that kernels only read this device memory. Transfers are not restricted.
#define UCL_MEMORY_READ_ONLY 8

// A hint that kernels only write it.
#define UCL_MEMORY_WRITE_ONLY 16

// Each row of a matrix starts on a 128-byte boundary, so kernels index it by its pitch.
#define UCL_MEMORY_PADDED_ROWS 32

// How much a launch can check: nothing, as for a cubin under an old driver.
#define UCL_DETAIL_NOTHING 0

// The number of arguments.
#define UCL_DETAIL_COUNT 1

// Also their sizes, as for PTX.
#define UCL_DETAIL_SIZES 2

// Also their kinds, types and constness, as for any source.
#define UCL_DETAIL_TYPES 3

// A kind of parameter: a number, vector or struct. In PTX, all are.
#define UCL_PARAMETER_VALUE 1

// A pointer to device memory.
#define UCL_PARAMETER_GLOBAL 2

// A pointer to `__constant` memory.
#define UCL_PARAMETER_CONSTANT 3

// A pointer to `__local` memory.
#define UCL_PARAMETER_LOCAL 4

// An `image1d_buffer_t`.
#define UCL_PARAMETER_TEXTURE 5

// An `image2d_t`.
#define UCL_PARAMETER_IMAGE 6

// A `sampler_t`.
#define UCL_PARAMETER_SAMPLER 7

// An `image1d_t`.
#define UCL_PARAMETER_IMAGE_1D 8

// An `image3d_t`.
#define UCL_PARAMETER_IMAGE_3D 9

// A flag of ucl_host_rows: convert each number, as ucl_buffer_copy_converting does.
#define UCL_TRANSFER_CONVERTING 1

// A kind of argument: a value of `element`, of up to 8 bytes, in the first bytes of `bits`.
#define UCL_ARG_NUMBER 1

// A number, vector or struct of `element` at `pointer`. It is read by the call that takes it.
#define UCL_ARG_VALUE 2

// The ucl_buffer in `pointer`. A kernel counts as writing it unless its parameter is `const`.
#define UCL_ARG_BUFFER 3

// The ucl_buffer in `pointer`, which an algorithm's code may assign to.
#define UCL_ARG_OUTPUT 4

// A null pointer.
#define UCL_ARG_NULL 5

// Local memory for `bits` elements. After the last argument of CUDA C++ or PTX, it sizes
// `extern __shared__`.
#define UCL_ARG_LOCAL 6

// The ucl_image in `pointer`. As a `cudaTextureObject_t`, it reads through the UCL_SAMPLER_ flags in
// `bits`.
#define UCL_ARG_IMAGE 7

// A `sampler_t`, with UCL_SAMPLER_ flags in `bits`. With none, it reads the nearest texel, and
// outside the image the nearest on the edge.
#define UCL_ARG_SAMPLER 8

// The ucl_image in `pointer`, as a `cudaSurfaceObject_t`.
#define UCL_ARG_SURFACE 9

// Added to a kind: the kernel reads the bytes as its own type, and only sizes are compared.
#define UCL_ARG_CAST 256

// A flag of a sampler: blend the nearest texels.
#define UCL_SAMPLER_LINEAR 1

// Coordinates run from 0 to 1.
#define UCL_SAMPLER_NORMALIZED 2

// Outside the image is zero.
#define UCL_SAMPLER_BORDER 4

// Or the image again, which needs normalised coordinates.
#define UCL_SAMPLER_REPEAT 8

// Or the image mirrored, which needs them too.
#define UCL_SAMPLER_MIRROR 16

// How a shape counts: at least so many items, in whole blocks. The kernel guards its tail.
#define UCL_SHAPE_COVERING 0

// Exactly so many items, which the block has to divide.
#define UCL_SHAPE_EXACT 1

// So many blocks, as in CUDA.
#define UCL_SHAPE_GRID 2

// An operator: the sum. That of integers is exact, or else UCL_ERROR_OVERFLOW.
#define UCL_OP_SUM 1

// The sum, where integers wrap around.
#define UCL_OP_WRAPPING_SUM 2

// The least.
#define UCL_OP_MIN 3

// The greatest.
#define UCL_OP_MAX 4

// The index of the first least, as a UCL_U64.
#define UCL_OP_ARGMIN 5

// The index of the first greatest, as a UCL_U64.
#define UCL_OP_ARGMAX 6

// The Euclidean norm of floats.
#define UCL_OP_NORM 7

// The exact sum of floats, rounded once, whose bits no order or device changes. Not for scans.
#define UCL_OP_REPRODUCIBLE_SUM 8

// A flag of an algorithm: its sums of integers wrap around.
#define UCL_ALGO_WRAPPING 1

// Each result of a scan leaves its own element out.
#define UCL_ALGO_EXCLUSIVE 2

// A compaction keeps the first elements if its output is too short, which is otherwise an error.
#define UCL_ALGO_TRUNCATING 4

// A flag of a sort: the greatest key comes first.
#define UCL_SORT_DESCENDING 256

// The number of words in an exact sum of floats.
#define UCL_SUM_WORD_COUNT 72

// A flag of a Fourier transform: from the spectrum to the signal. Unless another flag says otherwise,
// only this direction is scaled, by 1/n.
#define UCL_FFT_INVERSE 4096

// Both directions are scaled, by 1/sqrt(n).
#define UCL_FFT_NORM_ORTHO 8192

// Only the forward direction is scaled, by 1/n.
#define UCL_FFT_NORM_FORWARD 16384

// Neither is scaled, as in FFTW and cuFFT.
#define UCL_FFT_NORM_UNSCALED 32768

// It fails if the backend has no library for it, as cuFFT is on CUDA.
#define UCL_FFT_LIBRARY 65536

// It uses the portable kernel even if there is a library.
#define UCL_FFT_PORTABLE 131072

// A flag of ucl_data: its vectors of two `float`s or `double`s are saved as complex numbers.
#define UCL_DATA_COMPLEX 256

// A number that is loaded may become the nearest one of a floating-point type.
#define UCL_DATA_ROUNDING 512

// What a function returns. A later release may add errors.
enum ucl_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It succeeded.
  UCL_OK = 0,
  // A driver or compiler is not installed, or it has no device.
  UCL_ERROR_UNAVAILABLE = 1,
  // No device, kernel or variable has that name.
  UCL_ERROR_NOT_FOUND = 2,
  // A file could not be read or written.
  UCL_ERROR_IO = 3,
  // A program did not compile or load. ucl_last_log has the compiler's messages.
  UCL_ERROR_BUILD = 4,
  // Stored data is damaged, or comes from a newer release.
  UCL_ERROR_FORMAT = 5,
  // A kernel's arguments do not match its signature.
  UCL_ERROR_ARGUMENT = 6,
  // A launch's shape or local memory does not suit the kernel or the device.
  UCL_ERROR_SHAPE = 7,
  // A handle, pointer, type, count or setting is wrong, or belongs to another device.
  UCL_ERROR_INVALID = 8,
  // A sum or a converted value does not fit its type.
  UCL_ERROR_OVERFLOW = 9,
  // The device, or this release, lacks the ability.
  UCL_ERROR_UNSUPPORTED = 10,
  // Memory ran out. The device stays usable.
  UCL_ERROR_OUT_OF_MEMORY = 11,
  // The host holds a guard on memory that the work needs.
  UCL_ERROR_BUSY = 12,
  // A source has changed since its winner was applied.
  UCL_ERROR_STALE = 13,
  // The call would wait for something that can never happen.
  UCL_ERROR_DEADLOCK = 14,
  // ucl met a fault of its own, and caught it.
  UCL_ERROR_PANIC = 15,
  // A function of yours did not return 0.
  UCL_ERROR_USER = 16,
  // Checking found a bug in a kernel.
  UCL_ERROR_CHECK = 17,
  // Submitted work failed. The device stays usable.
  UCL_ERROR_FAULT = 18,
  // Submitted work failed, and the device takes no more.
  UCL_ERROR_DEVICE_LOST = 19,
  // The driver failed in some other way.
  UCL_ERROR_DRIVER = 20,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ucl_status ucl_status;
#else
typedef int32_t ucl_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A map, reduction, scan or compaction with your own code. It belongs to no device, takes its types
// from each run's arguments, and is built when it first runs.
//
// Its parameters are a list such as "dv, kind, mass[], v". In the code, a buffer's name is its
// element `i`, or with `[]` a pointer to all of it. Pass what the code assigns to as ucl_output.
// `helpers` is NULL, or a source that comes before the code.
typedef struct ucl_algorithm ucl_algorithm;

// The arrays of an open .npz file, or the one of a .npy file. Each gives its elements in row-major
// order, as any type that holds them exactly. A vector takes the last axis for its lanes, or a
// complex number. A struct takes fields by their names, or else the last axis for its numbers.
typedef struct ucl_archive ucl_archive;

// A kernel with arguments and a shape that it keeps between runs. It holds each value as it was
// when it was given, and keeps its buffers alive.
typedef struct ucl_bound ucl_bound;

// Elements of one type in device, pinned or managed memory: a vector, a row-major matrix, or a view
// of a part of either. A view keeps its memory alive, and goes wherever a buffer does.
typedef struct ucl_buffer ucl_buffer;

// A GPU, another coprocessor or the CPU.
typedef struct ucl_device ucl_device;

// A point in a queue. It happens when the work before it is done.
typedef struct ucl_event ucl_event;

// Launches, copies, fills and algorithms that are checked once and replayed many times. It keeps
// its buffers alive. Its copies stay within the device and its pinned memory.
typedef struct ucl_graph ucl_graph;

// The host's turn on pinned or managed memory, until it is released.
typedef struct ucl_guard ucl_guard;

// An image for kernels to read or write, or a texture or surface object in CUDA C++.
// A texel is a UCL_F32, UCL_I32 or UCL_U32, or a vector of 2 or 4 of them.
typedef struct ucl_image ucl_image;

// A function that a queue can launch. It keeps its program alive.
typedef struct ucl_kernel ucl_kernel;

// A .npz file that is being written, such as a checkpoint. It takes its name only at
// ucl_archive_finish, and only if every array was added. Until then the old file stays, whether the
// disk fills, the process is killed or this is released.
typedef struct ucl_new_archive ucl_new_archive;

// A launch in a graph, by which it can be changed. Releasing it leaves the launch there.
typedef struct ucl_node ucl_node;

// Kernels that were compiled together for one device.
typedef struct ucl_program ucl_program;

// Runs work on a device in order. Work on different queues overlaps, except that it waits for
// earlier work that writes what it uses, or reads what it writes.
typedef struct ucl_queue ucl_queue;

// Sources and options for ucl_program_build, tied to no device. Files are read by the build.
//
// The first source sets the language. A .ptx file is PTX. A .cu file is CUDA C++, unless it says
// `__kernel`. Anything else is portable, unless NV_KERNEL is defined.
typedef struct ucl_source ucl_source;

// Adds up a queue's time between each start and stop, neither of which waits.
typedef struct ucl_timer ucl_timer;

// Collects the kernels, transfers and builds of the devices that were opened with it. Work shows
// once something has waited for it. UCL_PROFILE=1 and UCL_TRACE=FILE need no change to a program.
typedef struct ucl_trace ucl_trace;

// The type of an element or argument: a number such as UCL_F32, UCL_VECTOR(UCL_F32, 4),
// UCL_BYTES(12), or what ucl_struct_type gives. It is below 2^31, and needs no release.
typedef uint32_t ucl_type;

// A member of a struct. UCL_FIELD and UCL_ARRAY_FIELD write one.
typedef struct {
  // sizeof(ucl_field)
  size_t size;
  // Its name. Where the kernel's struct has the same, it has to be in the same place.
  const char *name;
  // Its `offsetof`.
  size_t offset;
  // The length of its array, or 0 if it is none.
  uint32_t count;
  // Its type, or that of its array's elements.
  ucl_type element;
} ucl_field;

// The totals of one kernel, kind of transfer or build.
typedef struct {
  // sizeof(ucl_profile_entry)
  size_t size;
  // "kernel", "transfer", "build" or "other".
  const char *category;
  // The kernel's or program's name, or "upload", "copy" and so on.
  const char *name;
  // How often it ran.
  uint64_t count;
  // The bytes that it moved.
  uint64_t bytes;
  // The time that it took.
  double seconds;
} ucl_profile_entry;

// The fixed facts about a device. Memory is in bytes. Its strings last as long as the process.
typedef struct {
  // sizeof(ucl_device_info)
  size_t size;
  // The name that opens it, such as "cuda:0".
  const char *id;
  // "cuda", "opencl" or "host".
  const char *backend;
  // The product's name.
  const char *name;
  // Its maker.
  const char *vendor;
  // Its UUID, or "". A GPU has the same under CUDA and OpenCL.
  const char *uuid;
  // The driver's version.
  const char *driver_version;
  // A UCL_KIND_ constant.
  uint32_t kind;
  // UCL_HAS_ flags.
  uint32_t abilities;
  // Its multiprocessors or cores.
  size_t compute_units;
  // Its highest clock rate, or 0 if unknown.
  size_t clock_mhz;
  // All of its memory.
  uint64_t total_memory;
  // The largest single allocation.
  uint64_t max_allocation;
  // The cache in front of its memory, or 0 if unknown.
  uint64_t memory_cache;
  // The most local memory that a block can have.
  size_t max_local_memory;
  // The largest buffer that a `__constant` parameter takes.
  uint64_t max_constant_memory;
  // The most items in a block.
  size_t max_block_items;
  // The largest block in each dimension.
  size_t max_block[3];
  // The most blocks in each dimension.
  size_t max_grid[3];
  // The most elements in a texture.
  size_t max_texture;
  // The largest width and height of an image.
  size_t max_image[2];
  // How many items run in lockstep, or 1.
  size_t warp_width;
  // The items in a whole sub-group, unless a kernel requires another width.
  size_t sub_group_width;
  // Under CUDA its compute capability, as 90 for `sm_90`. Elsewhere 0.
  size_t cuda_architecture;
  // The largest width, height and depth of an image of three dimensions.
  size_t max_image_3d[3];
} ucl_device_info;

// The modes of a device. What is 0 stays as the environment says.
typedef struct {
  // sizeof(ucl_settings)
  size_t size;
  // UCL_OPEN_ flags.
  uint32_t flags;
  // The most threads of the CPU that work at once, up to 4096.
  uint32_t threads;
  // Where to record its work.
  ucl_trace *trace;
  // Where to keep compiled programs.
  const char *cache_folder;
} ucl_settings;

// What a pool holds, in bytes. Released memory returns to its pool.
typedef struct {
  // sizeof(ucl_pool_usage)
  size_t size;
  // In buffers that are alive.
  uint64_t in_use;
  // Held from the driver beyond that.
  uint64_t cached;
  // The most that was ever in use.
  uint64_t peak;
} ucl_pool_usage;

// Runs in a queue's order, and returns 0 unless it fails. It must not throw or `longjmp`.
typedef int32_t (*ucl_host_function)(void *context);

// Frees the context of a host function.
typedef void (*ucl_disposer)(void *context);

// What a buffer holds. Element (row, column) is at index row * pitch + column.
typedef struct {
  // sizeof(ucl_buffer_info)
  size_t size;
  // The type of its elements.
  ucl_type element;
  // UCL_MEMORY_PINNED, UCL_MEMORY_MANAGED, or 0 for the device's own memory.
  uint32_t place;
  // Its elements: rows * columns.
  size_t count;
  // 1 for a vector.
  size_t rows;
  // The elements in a row.
  size_t columns;
  // The elements from the start of one row to the next.
  size_t pitch;
  // The first element of pinned memory, which never moves; else NULL. Use it only while no
  // pending work conflicts, as after ucl_buffer_wait or ucl_queue_finish.
  void *host_address;
} ucl_buffer_info;

// What came of a build.
typedef struct {
  // sizeof(ucl_program_info)
  size_t size;
  // The compiler's warnings.
  const char *log;
  // How many kernels it has.
  size_t kernel_count;
  // 1 if its binary came from the cache or a saved program, so that no compiler ran.
  uint64_t was_reused;
  // What was asked to be checked and could not be, or "".
  const char *unchecked;
} ucl_program_info;

// A kernel's signature and limits.
typedef struct {
  // sizeof(ucl_kernel_info)
  size_t size;
  // Its name.
  const char *name;
  // Its name and parameters, to print.
  const char *signature;
  // How many parameters it has.
  size_t parameter_count;
  // A UCL_DETAIL_ constant.
  uint32_t detail;
  // 1 if it uses local memory or barriers, so that a launch has to give a block.
  uint32_t depends_on_block;
  // The most items in one of its blocks.
  size_t largest_block;
  // Its `reqd_work_group_size`, or zeros.
  size_t required_block[3];
  // Registers per item, or 0 if the driver does not tell.
  size_t registers;
  // Bytes of local memory per block, without what a launch adds.
  size_t local_memory;
  // Bytes of stack and spills per item.
  size_t private_memory;
} ucl_kernel_info;

// One parameter of a kernel.
typedef struct {
  // sizeof(ucl_parameter)
  size_t size;
  // Its name, or "" if the program does not tell.
  const char *name;
  // Its type to print, such as "__global const float *".
  const char *type_name;
  // A UCL_PARAMETER_ constant.
  uint32_t kind;
  // The type of the value or of what it points to, or 0 for `void` and the unknown.
  ucl_type element;
  // 1 if it is known to point to `const` data.
  uint64_t is_read_only;
} ucl_parameter;

// Rows of the host's ordinary memory.
typedef struct {
  // sizeof(ucl_host_rows)
  size_t size;
  // The first element.
  void *address;
  // The type of the elements.
  ucl_type element;
  // 0 or UCL_TRANSFER_CONVERTING.
  uint32_t flags;
  // 1 for a vector.
  size_t rows;
  // The elements in a row.
  size_t columns;
  // The elements from the start of one row to the next, or 0 for `columns`.
  size_t pitch;
} ucl_host_rows;

// A ucl_queue, which runs the work, or a ucl_graph, which records it.
typedef void ucl_target;

// The items of a launch. One of no items does nothing. ucl_covering and the like make one.
typedef struct {
  // sizeof(ucl_shape)
  size_t size;
  // A UCL_SHAPE_ constant.
  uint32_t counting;
  // 1, 2 or 3.
  uint32_t dimensions;
  // The items or blocks in each of those. The first varies fastest.
  size_t extent[3];
  // The items of a block; a 0 after the first means 1. All zeros leave it to the kernel's
  // `reqd_work_group_size` or to ucl, which does not choose if the result could depend on it.
  size_t block[3];
  // The global id of the first item.
  size_t offset[3];
} ucl_shape;

// One argument, with its type. ucl_float, ucl_memory, UCL_ARG and the like make one.
typedef struct {
  // sizeof(ucl_arg)
  size_t size;
  // A UCL_ARG_ constant, which says what the other fields mean.
  uint32_t kind;
  // The type of a value or of local memory.
  ucl_type element;
  // The address of a value, or a handle.
  const void *pointer;
  // A number, a count or flags.
  uint64_t bits;
} ucl_arg;

// How a reduction or scan combines values.
typedef struct {
  // sizeof(ucl_operator)
  size_t size;
  // A UCL_OP_ constant, or 0 for an associative one of your own in the three strings.
  uint32_t op;
  // The type of the values.
  ucl_type element;
  // Names for two values, such as "a, b".
  const char *parameters;
  // Their combination, such as "a * b".
  const char *expression;
  // The value that changes nothing, such as "1".
  const char *identity;
} ucl_operator;

// One buffer of ucl_lend.
typedef struct {
  // sizeof(ucl_loan)
  size_t size;
  // What to lend.
  ucl_buffer *buffer;
  // Not 0 if the other library writes it.
  uint64_t is_written;
  // ucl sets it: a `CUdeviceptr`, a `cl_mem`, or an address on the host and for pinned memory.
  void *raw;
  // ucl sets it: the bytes from `raw` to the first element. Only a `cl_mem` has any.
  size_t offset;
} ucl_loan;

// Adds another library's work to a `CUstream` or `cl_command_queue`, and returns 0 unless it fails.
// On the host `raw_queue` is NULL, and it does the work at once. It must not throw or `longjmp`.
typedef int32_t (*ucl_borrower)(void *context, void *raw_queue);

// An array to save, or the place for one to load. UCL_DEVICE_DATA, UCL_HOST_DATA and UCL_VALUE_DATA
// write one.
typedef struct {
  // sizeof(ucl_data)
  size_t size;
  // A buffer, matrix or view, or NULL for the host's elements.
  ucl_buffer *buffer;
  // The first of the host's elements, which have no gaps.
  void *address;
  // Their type.
  ucl_type element;
  // 0 or UCL_DATA_ flags.
  uint32_t flags;
  // The number of axes. With 0, a buffer has its own shape, and the host has one value.
  size_t rank;
  // The length of each axis. The last varies fastest.
  size_t shape[16];
} ucl_data;

// `int8_t`, which kernels call `char`.
#define UCL_I8 1

// `uint8_t`, or `uchar`.
#define UCL_U8 2

// `int16_t`, or `short`.
#define UCL_I16 3

// `uint16_t`, or `ushort`.
#define UCL_U16 4

// `int32_t`, or `int`.
#define UCL_I32 5

// `uint32_t`, or `uint`.
#define UCL_U32 6

// `int64_t`, or `long`.
#define UCL_I64 7

// `uint64_t`, or `ulong`.
#define UCL_U64 8

// `half`.
#define UCL_F16 9

// `float`.
#define UCL_F32 10

// `double`.
#define UCL_F64 11

// A vector's type is its scalar's plus its lanes times this.
#define UCL_LANE 256

// The type of unchecked bytes is their count plus this.
#define UCL_UNCHECKED 1073741824

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *ucl_version(void);

// What went wrong in this thread's last call that failed, with any build log; "" if none has. It
// lasts until the thread's next failure.
const char *ucl_last_message(void);

// The compiler's log alone, if that call was a build; else "". It lasts as long as the message.
const char *ucl_last_log(void);

// The `CUresult` or `cl_int` behind that failure, or 0.
int64_t ucl_last_driver_code(void);

// Makes `message` this thread's last, and returns `status`. It is for a layer over ucl, and for a
// function that ucl calls, which ends with `return ucl_fail(UCL_ERROR_USER, "why")`.
int32_t ucl_fail(int32_t status, const char *message);

// Adds 1 to the count of a handle of any kind.
ucl_status ucl_retain(void *handle);

// Takes 1 from the count of a handle of any kind, which ends at 0. Like `free`, it ignores NULL.
//
// What other objects or pending work still use stays alive for them. Releasing the last thing of a
// device waits for its work, and so does releasing memory from ucl_pin or ucl_wrap_buffer.
ucl_status ucl_release(void *handle);

// How many handles are alive in the process, to find those that are never released.
ucl_status ucl_live_handles(size_t *count);

// The type of a struct of `bytes` with these fields, in any order. A launch compares them with the
// kernel's, and names the one that differs. The same description gives the same type.
ucl_status ucl_struct_type(const char *name,
                           size_t bytes,
                           const ucl_field *fields,
                           size_t count,
                           ucl_type *type);

// The bytes of one element of a type.
ucl_status ucl_type_bytes(ucl_type type, size_t *bytes);

// An empty trace, for ucl_settings.
ucl_status ucl_trace_new(ucl_trace **trace);

// Counts its totals so far, and stores up to `capacity` of them, the longest first.
ucl_status ucl_trace_profile(ucl_trace *trace,
                             ucl_profile_entry *entries,
                             size_t capacity,
                             size_t *count);

// The same totals as a table to print.
ucl_status ucl_trace_report(ucl_trace *trace, const char **table);

// Writes its timeline for Perfetto. Of what is at `path`, only an earlier trace is replaced.
ucl_status ucl_trace_save(ucl_trace *trace, const char *path);

// Counts devices, and describes up to `capacity` of them, without opening any.
//
// With `like` NULL these are all. Else they are those among which to share out work: the one that
// ucl_open would choose and, unless `like` is an id, the others of its backend, kind and vendor.
// If there is none, the error says why.
ucl_status ucl_devices(const char *like, ucl_device_info *infos, size_t capacity, size_t *count);

// Opens a device by its id ("cuda:0"), the best of a backend ("opencl") or the "best" of all. NULL
// and "default" mean what UCL_DEVICE names, or else the best. One that is open already is shared.
ucl_status ucl_open(const char *name, ucl_device **device);

// Opens a separate device with its own settings. It shares no buffers with any other.
ucl_status ucl_open_with(const char *name, const ucl_settings *settings, ucl_device **device);

// Its name, limits and abilities.
ucl_status ucl_device_describe(ucl_device *device, ucl_device_info *info);

// Waits for the work so far on all its queues.
ucl_status ucl_device_finish(ucl_device *device);

// The bytes that are free on it now, not counting what its pool has cached.
ucl_status ucl_device_free_memory(ucl_device *device, uint64_t *bytes);

// Whether ucl_buffer_copy brings the memory of `other` here without going through the host.
ucl_status ucl_device_copies_directly_from(ucl_device *device,
                                           ucl_device *other,
                                           int32_t *is_direct);

// What its pool of device memory holds, or if `is_pinned` is not 0, its pool of pinned memory.
ucl_status ucl_pool_describe(ucl_device *device, int32_t is_pinned, ucl_pool_usage *usage);

// Caps the bytes that a pool has in use and cached together. 0 lifts the cap.
ucl_status ucl_pool_set_limit(ucl_device *device, int32_t is_pinned, uint64_t bytes);

// Gives what a pool has cached back to the driver, for another library to use.
ucl_status ucl_pool_trim(ucl_device *device, int32_t is_pinned);

// A new queue, with 0 or UCL_QUEUE_ flags.
ucl_status ucl_queue_new(ucl_device *device, uint32_t flags, ucl_queue **queue);

// A new handle to an ordinary queue that is the same on every call.
ucl_status ucl_default_queue(ucl_device *device, ucl_queue **queue);

// A new handle to the queue with CUDA's legacy meaning: its work waits for all earlier work on the
// device's other queues, and their later work waits for it.
ucl_status ucl_null_queue(ucl_device *device, ucl_queue **queue);

// A new handle to the device that it runs on.
ucl_status ucl_queue_device(ucl_queue *queue, ucl_device **device);

// Waits for its work so far, and reports it if any of that failed.
ucl_status ucl_queue_finish(ucl_queue *queue);

// Runs `function(context)` on a thread of ucl's, after the work so far and before later work. The
// next wait reports its failure. A call in it that submits, allocates, builds or waits is the
// error UCL_ERROR_DEADLOCK.
//
// It is left out if this call or the driver fails. Either way `dispose`, unless it is NULL, gets the
// context once when that is no longer needed.
ucl_status ucl_queue_call(ucl_queue *queue,
                          ucl_host_function function,
                          void *context,
                          ucl_disposer dispose);

// An event after the queue's work so far.
ucl_status ucl_queue_record(ucl_queue *queue, ucl_event **event);

// Makes the queue's later work wait for an event of any device. The host does not wait.
ucl_status ucl_queue_wait_for(ucl_queue *queue, ucl_event *event);

// Waits until it has happened.
ucl_status ucl_event_wait(ucl_event *event);

// 1 if it has happened, else 0, without waiting.
ucl_status ucl_event_is_done(ucl_event *event, int32_t *is_done);

// Waits for two events of timed queues of one device, and gives the device's time between them.
ucl_status ucl_event_elapsed(ucl_event *earlier, ucl_event *later, double *seconds);

// A timer at zero. The queue has to be timed.
ucl_status ucl_timer_new(ucl_queue *queue, ucl_timer **timer);

// Begins an interval after the work so far. It is an error if one is running.
ucl_status ucl_timer_start(ucl_timer *timer);

// Ends the interval after the work so far.
ucl_status ucl_timer_stop(ucl_timer *timer);

// Waits for all intervals that were stopped, and gives their sum.
ucl_status ucl_timer_total(ucl_timer *timer, double *seconds);

// The sum of the intervals that the device has finished, without waiting.
ucl_status ucl_timer_so_far(ucl_timer *timer, double *seconds);

// Sets it back to zero.
ucl_status ucl_timer_reset(ucl_timer *timer);

// Starts from a file.
ucl_status ucl_source_from_file(const char *path, ucl_source **source);

// Starts from text, which is copied.
ucl_status ucl_source_from_text(const char *text, ucl_source **source);

// Appends a file. All sources are read as one, in order.
ucl_status ucl_source_add_file(ucl_source *source, const char *path);

// Appends text.
ucl_status ucl_source_add_text(ucl_source *source, const char *text);

// Gives the contents of a source file or header, which is then not looked for on disk.
ucl_status ucl_source_embed(ucl_source *source, const char *path, const char *text);

// Declares a struct from ucl_struct_type, and those inside it, before portable sources, which then
// need no copy of it.
ucl_status ucl_source_declare(ucl_source *source, ucl_type type);

// Adds options in one string, as for ucl_program_from_file.
ucl_status ucl_source_add_options(ucl_source *source, const char *options);

// Defines a macro as that very text, which needs no quoting.
ucl_status ucl_source_define(ucl_source *source, const char *name, const char *value);

// Turns UCL_BUILD_ flags on.
ucl_status ucl_source_set_flags(ucl_source *source, uint32_t flags);

// Sets a UCL_LANGUAGE_ constant, whatever the first source shows.
ucl_status ucl_source_set_language(ucl_source *source, uint32_t language);

// Compiles an instance of a CUDA C++ kernel template, such as "scale<double>", with the rest.
ucl_status ucl_source_instantiate(ucl_source *source, const char *name);

// Builds `variant`, as it is now, instead on one backend, such as "cuda". It also gets the defines,
// include folders and embedded files of `source`.
ucl_status ucl_source_add_variant(ucl_source *source, const char *backend, ucl_source *variant);

// Passes one argument to the backend's compiler as it is. It must change neither the layout of
// parameters nor what building and loading do.
ucl_status ucl_source_add_raw_flag(ucl_source *source, const char *flag);

// Looks in a file of `ucl tune` for the winner under `label`, for this kind of device and this very
// source. If there is one, it defines the winner's macros, stores any block that it has in the 3
// elements of `block`, and sets `was_found` to 1. Else it changes neither, and sets that to 0.
ucl_status ucl_source_apply_winner(ucl_source *source,
                                   ucl_device *device,
                                   const char *path,
                                   const char *label,
                                   size_t *block,
                                   int32_t *was_found);

// The value of a size that depends on its macros, such as "4194304/PER" after a winner has defined
// PER. A formula has decimal numbers, macros, + - * / and brackets. A quotient is rounded up.
ucl_status ucl_source_evaluate(ucl_source *source, const char *formula, size_t *value);

// `count` zeros, with 0 or UCL_MEMORY_ flags. Any queue of the device can use them.
ucl_status ucl_buffer_new(ucl_queue *queue,
                          ucl_type type,
                          size_t count,
                          uint32_t flags,
                          ucl_buffer **buffer);

// A matrix of zeros, with 0 or UCL_MEMORY_ flags.
ucl_status ucl_matrix_new(ucl_queue *queue,
                          ucl_type type,
                          size_t rows,
                          size_t columns,
                          uint32_t flags,
                          ucl_buffer **matrix);

// Its type, size and place.
ucl_status ucl_buffer_describe(ucl_buffer *buffer, ucl_buffer_info *info);

// A view of `count` elements from `first` on. The buffer has no gaps between its rows.
ucl_status ucl_buffer_slice(ucl_buffer *buffer, size_t first, size_t count, ucl_buffer **view);

// A view of a rectangle of a matrix, with the matrix's pitch.
ucl_status ucl_buffer_block(ucl_buffer *matrix,
                            size_t first_row,
                            size_t first_column,
                            size_t rows,
                            size_t columns,
                            ucl_buffer **view);

// A view of any rows in a buffer's memory. `first` and `pitch` count from its first element, and
// include the gaps between its own rows. `pitch` is at least `columns`, and no row ends after the
// buffer's last element.
ucl_status ucl_buffer_view(ucl_buffer *buffer,
                           size_t first,
                           size_t rows,
                           size_t columns,
                           size_t pitch,
                           ucl_buffer **view);

// A view of the same bytes as elements of another type.
ucl_status ucl_buffer_as_type(ucl_buffer *buffer, ucl_type type, ucl_buffer **view);

// Waits for the work that writes pinned or managed memory, and if `to_write` is not 0, also for
// the work that reads it.
ucl_status ucl_buffer_wait(ucl_buffer *buffer, int32_t to_write);

// Waits in the same way, and gives the address of the first element, to use until the guard is
// released. Meanwhile, work that conflicts with it is the error UCL_ERROR_BUSY.
ucl_status ucl_buffer_hold(ucl_buffer *buffer, int32_t to_write, void **address, ucl_guard **guard);

// Builds a source file, or takes it from the cache.
//
// `options` is NULL, or one string as for `clBuildProgram`, on every backend: `-D NAME=VALUE`,
// `-I FOLDER`, `-include FILE`, `-g`, and OpenCL's standard options such as `-cl-mad-enable`.
// Double quotes keep spaces in a word, and `\"` is a quote itself.
ucl_status ucl_program_from_file(ucl_device *device,
                                 const char *path,
                                 const char *options,
                                 ucl_program **program);

// The same for portable source text. For CUDA C++ or PTX as text, use a ucl_source.
ucl_status ucl_program_from_text(ucl_device *device,
                                 const char *text,
                                 const char *options,
                                 ucl_program **program);

// Builds a source, or takes it from the cache.
ucl_status ucl_program_build(ucl_device *device, ucl_source *source, ucl_program **program);

// Loads a saved program, cubin, fatbin or OpenCL binary, which has to come from a trusted compiler.
// A saved program whose binary does not fit the device is rebuilt from the sources in it.
ucl_status ucl_program_from_binary(ucl_device *device,
                                   const void *binary,
                                   size_t bytes,
                                   ucl_program **program);

// The same from a file.
ucl_status ucl_program_from_binary_file(ucl_device *device,
                                        const char *path,
                                        ucl_program **program);

// Its binary, signatures and sources as a saved program, which lasts as long as the handle.
ucl_status ucl_program_binary(ucl_program *program, const void **binary, size_t *bytes);

// Writes the same to a file. Of what is at `path`, only a saved program is replaced.
ucl_status ucl_program_save(ucl_program *program, const char *path);

// Its log, and how many kernels it has.
ucl_status ucl_program_describe(ucl_program *program, ucl_program_info *info);

// The name of one of its kernels.
ucl_status ucl_program_kernel_name(ucl_program *program, size_t index, const char **name);

// The kernel of that name as it is written, such as "saxpy" or "physics::scale<double>".
ucl_status ucl_program_kernel(ucl_program *program, const char *name, ucl_kernel **kernel);

// A program's `__global`, `__device__` or `__constant__` variable, as a buffer of `type`. That is
// compared with its type in CUDA C++, unless it is UCL_U8.
ucl_status ucl_program_variable(ucl_program *program,
                                const char *name,
                                ucl_type type,
                                ucl_buffer **buffer);

// Its signature and limits.
ucl_status ucl_kernel_describe(ucl_kernel *kernel, ucl_kernel_info *info);

// Counts its parameters, and describes up to `capacity` of them.
ucl_status ucl_kernel_parameters(ucl_kernel *kernel,
                                 ucl_parameter *parameters,
                                 size_t capacity,
                                 size_t *count);

// A new buffer on the device that holds `count` elements of the host's.
ucl_status ucl_upload(ucl_queue *queue,
                      ucl_type type,
                      const void *from,
                      size_t count,
                      ucl_buffer **buffer);

// Copies the host's elements into a buffer of that type and count. It is done with `from` when it
// returns, perhaps before the data arrives.
ucl_status ucl_write(ucl_queue *queue,
                     ucl_type type,
                     const void *from,
                     size_t count,
                     ucl_buffer *to);

// Waits for the work so far, and copies a buffer of that type and count to the host.
ucl_status ucl_read(ucl_queue *queue, ucl_buffer *from, ucl_type type, void *to, size_t count);

// ucl_write from rows that may have gaps, or another type. They fill `to` in row-major order.
ucl_status ucl_write_rows(ucl_queue *queue, const ucl_host_rows *from, ucl_buffer *to);

// ucl_read into rows that may have gaps, or another type.
ucl_status ucl_read_rows(ucl_queue *queue, ucl_buffer *from, const ucl_host_rows *to);

// Copies all of `from` into `to`, which has the same type and count, and does not overlap it. Two
// matrices have the same rows and columns; a vector stands for a matrix's rows one after another.
//
// Within a device, and between it and its pinned memory, this returns at once. A copy between
// devices, or between pinned buffers, waits for `from`. It goes directly between CUDA devices where
// the driver allows, and otherwise through the host.
ucl_status ucl_buffer_copy(ucl_target *target, ucl_buffer *from, ucl_buffer *to);

// ucl_buffer_copy of a slice of each, with no handles to make.
ucl_status ucl_buffer_copy_part(ucl_target *target,
                                ucl_buffer *from,
                                size_t from_first,
                                ucl_buffer *to,
                                size_t to_first,
                                size_t count);

// ucl_buffer_copy between any two numbers but `half`, or vectors of `float` and `double`. The host
// converts, so this waits for `from`. A value that the other type cannot hold is UCL_ERROR_OVERFLOW.
ucl_status ucl_buffer_copy_converting(ucl_queue *queue,
                                      ucl_buffer *from,
                                      ucl_buffer *to);

// Sets every element to `*value`, which has the buffer's type. The host fills pinned memory, after
// the work on it and before this returns.
ucl_status ucl_fill(ucl_target *target, ucl_buffer *to, ucl_type type, const void *value);

// Sets every byte of its elements to zero, as ucl_fill would.
ucl_status ucl_zero(ucl_target *target, ucl_buffer *to);

// Starts moving managed memory to the device, or if `to_host` is not 0, to the host.
ucl_status ucl_prefetch(ucl_queue *queue, ucl_buffer *buffer, int32_t to_host);

// Says that the next kernel to write the buffer sets every element and reads none, so that what
// failed work left in it no longer counts.
ucl_status ucl_will_overwrite(ucl_target *target, ucl_buffer *buffer);

// Lets kernels fail: if the one UCL_U32 of `flag` is not 0 after the work so far, the next wait and
// every read of `output` give UCL_ERROR_USER with `message`. Nothing waits here.
ucl_status ucl_fail_if_set(ucl_target *target,
                           ucl_buffer *flag,
                           ucl_buffer *output,
                           const char *message);

// An `image1d_buffer_t` over a buffer. It shows later changes to the buffer, and keeps it alive.
ucl_status ucl_texture_new(ucl_buffer *buffer, ucl_image **texture);

// An `image1d_t`, `image2d_t` or `image3d_t` of the host's texels, row after row, with 1, 2 or 3
// `dimensions`. Later lengths are ignored.
ucl_status ucl_image_new(ucl_queue *queue,
                         ucl_type type,
                         const void *texels,
                         uint32_t dimensions,
                         size_t width,
                         size_t height,
                         size_t depth,
                         ucl_image **image);

// Replaces all of an image's texels.
ucl_status ucl_copy_to_image(ucl_queue *queue, ucl_buffer *from, ucl_image *to);

// Copies all of an image's texels into a buffer of that type and count.
ucl_status ucl_copy_from_image(ucl_queue *queue, ucl_image *from, ucl_buffer *to);

// Checks the arguments against the kernel's signature and the shape against its limits, and
// submits it. It does not wait.
ucl_status ucl_launch(ucl_target *target,
                      ucl_kernel *kernel,
                      const ucl_shape *shape,
                      const ucl_arg *args,
                      size_t count);

// The kernel with no arguments and no shape yet.
ucl_status ucl_bind(ucl_kernel *kernel, ucl_bound **bound);

// Checks arguments, and replaces all with them. They may be too few as yet, or none. After an
// error nothing has changed.
ucl_status ucl_bound_set_args(ucl_bound *bound, const ucl_arg *args, size_t count);

// Checks an argument, and appends it.
ucl_status ucl_bound_add_arg(ucl_bound *bound, const ucl_arg *arg);

// Checks an argument, and replaces the one at `index`.
ucl_status ucl_bound_set_arg(ucl_bound *bound, size_t index, const ucl_arg *arg);

// Sets the shape, which is checked when it runs.
ucl_status ucl_bound_set_shape(ucl_bound *bound, const ucl_shape *shape);

// Launches it.
ucl_status ucl_bound_run(ucl_target *target, ucl_bound *bound);

// An empty graph. Record work by passing it as a ucl_target.
ucl_status ucl_graph_new(ucl_device *device, ucl_graph **graph);

// Records a launch as ucl_launch does, and gives its node.
ucl_status ucl_graph_launch(ucl_graph *graph,
                            ucl_kernel *kernel,
                            const ucl_shape *shape,
                            const ucl_arg *args,
                            size_t count,
                            ucl_node **node);

// Checks an argument, and gives it to a launch for later replays.
ucl_status ucl_graph_set_arg(ucl_graph *graph, ucl_node *node, size_t index, const ucl_arg *arg);

// Checks a shape, and gives it to a launch for later replays.
ucl_status ucl_graph_set_shape(ucl_graph *graph, ucl_node *node, const ucl_shape *shape);

// Submits all of a graph. It does not wait.
ucl_status ucl_queue_replay(ucl_queue *queue, ucl_graph *graph);

// Combines numbers by a UCL_OP_ constant, and waits for the result, which has `type`. Sums, minima
// and maxima also take vectors, lane by lane.
ucl_status ucl_reduce(ucl_queue *queue, uint32_t op, ucl_buffer *x, ucl_type type, void *result);

// The same into a buffer of one element, without waiting.
ucl_status ucl_reduce_into(ucl_target *target, uint32_t op, ucl_buffer *x, ucl_buffer *result);

// The sum of two buffers' products, with 0 or UCL_ALGO_WRAPPING. It waits for the result.
ucl_status ucl_dot(ucl_queue *queue,
                   uint32_t flags,
                   ucl_buffer *x,
                   ucl_buffer *y,
                   ucl_type type,
                   void *result);

// The same into a buffer of one element, without waiting.
ucl_status ucl_dot_into(ucl_target *target,
                        uint32_t flags,
                        ucl_buffer *x,
                        ucl_buffer *y,
                        ucl_buffer *result);

// Running sums, with 0 or UCL_ALGO_WRAPPING. `sums` may be `x`.
ucl_status ucl_inclusive_sum(ucl_target *target, uint32_t flags, ucl_buffer *x, ucl_buffer *sums);

// The same, where each sum leaves its own element out.
ucl_status ucl_exclusive_sum(ucl_target *target, uint32_t flags, ucl_buffer *x, ucl_buffer *sums);

// Stores the elements of `x` whose element of `keep` is not 0, in order, and waits for their count.
ucl_status ucl_compact(ucl_queue *queue,
                       ucl_buffer *x,
                       ucl_buffer *keep,
                       ucl_buffer *output,
                       size_t *count);

// The same with the count in a buffer of one UCL_U64, without waiting.
ucl_status ucl_compact_into(ucl_target *target,
                            ucl_buffer *x,
                            ucl_buffer *keep,
                            ucl_buffer *output,
                            ucl_buffer *count);

// Combines numbers along an axis by a UCL_OP_ constant, without waiting. With NULL and a `rank` of 0,
// `x` is a matrix, whose axis 0 gives a result for each column, and 1 for each row. Otherwise it has
// those `lengths`, the last for neighbouring elements. An index is a place on the axis.
ucl_status ucl_reduce_axis(ucl_target *target,
                           uint32_t op,
                           ucl_buffer *x,
                           const size_t *lengths,
                           size_t rank,
                           size_t axis,
                           ucl_buffer *results);

// Adds each float `x[i]` to `output[indices[i]]`, with the same bits on every backend and for any
// order. An index that is out of range, or a term that is not finite, is an error.
ucl_status ucl_scatter_add(ucl_target *target,
                           ucl_buffer *x,
                           ucl_buffer *indices,
                           ucl_buffer *output);

// The buffer for a kernel's `ucl_accumulator *` of <ucl/scatter.h>: `count` cells of 0, for terms
// whose magnitude is at most `limit`. Their sums may be far greater.
ucl_status ucl_accumulator_new(ucl_queue *queue,
                               size_t count,
                               double limit,
                               ucl_buffer **accumulator);

// Sets the floats in `sums` to the cells, and clears those. A bad index or term since the last time is
// an error, as is a sum that does not fit.
ucl_status ucl_accumulator_take(ucl_target *target,
                                ucl_buffer *accumulator,
                                ucl_buffer *sums);

// A map, which runs statements such as "y += a * x" for each element.
ucl_status ucl_map_new(const char *parameters,
                       const char *statements,
                       ucl_source *helpers,
                       ucl_algorithm **algorithm);

// A reduction, whose result is the combination of an expression's values.
ucl_status ucl_reduction_new(const char *parameters,
                             const char *expression,
                             const ucl_operator *combining,
                             ucl_source *helpers,
                             ucl_algorithm **algorithm);

// A scan, with 0 or UCL_ALGO_EXCLUSIVE. It stores the running combinations of an expression's
// values in its one argument that is a ucl_output.
ucl_status ucl_scan_new(const char *parameters,
                        const char *expression,
                        const ucl_operator *combining,
                        uint32_t flags,
                        ucl_source *helpers,
                        ucl_algorithm **algorithm);

// A compaction, with 0 or UCL_ALGO_TRUNCATING. Where `condition` holds, it keeps the expression
// `keeping`, or if that is NULL, its first argument's element. It stores them in a ucl_output that
// follows the arguments of its parameters. Its result is their count, a UCL_U64.
ucl_status ucl_compaction_new(const char *parameters,
                              const char *condition,
                              const char *keeping,
                              uint32_t flags,
                              ucl_source *helpers,
                              ucl_algorithm **algorithm);

// Runs it without waiting. `result` is a buffer of one element for that of a reduction or
// compaction, and NULL for a map or scan.
ucl_status ucl_algorithm_run(ucl_target *target,
                             ucl_algorithm *algorithm,
                             const ucl_arg *args,
                             size_t count,
                             ucl_buffer *result);

// Runs a reduction along an axis without waiting, as ucl_reduce_axis does.
ucl_status ucl_algorithm_run_axis(ucl_target *target,
                                  ucl_algorithm *algorithm,
                                  const ucl_arg *args,
                                  size_t count,
                                  const size_t *lengths,
                                  size_t rank,
                                  size_t axis,
                                  ucl_buffer *results);

// Runs a reduction or compaction, and waits for its result, which has `type`.
ucl_status ucl_algorithm_result(ucl_queue *queue,
                                ucl_algorithm *algorithm,
                                const ucl_arg *args,
                                size_t count,
                                ucl_type type,
                                void *result);

// A generator of random numbers: a buffer of these three UCL_U64. Each fill moves its position on,
// and so does each replay of a graph.
ucl_status ucl_random_new(ucl_queue *queue,
                          uint64_t seed,
                          uint64_t stream,
                          uint64_t position,
                          ucl_buffer **generator);

// Fills a buffer with random integers of the whole range of their type.
ucl_status ucl_random_bits(ucl_target *target, ucl_buffer *generator, ucl_buffer *x);

// The same with integers from `least` up to and with `greatest`.
ucl_status ucl_random_integers(ucl_target *target,
                               ucl_buffer *generator,
                               ucl_buffer *x,
                               int64_t least,
                               int64_t greatest);

// The same with floats from `low` to just below `high`.
ucl_status ucl_random_uniform(ucl_target *target,
                              ucl_buffer *generator,
                              ucl_buffer *x,
                              double low,
                              double high);

// The same with normal floats.
ucl_status ucl_random_normal(ucl_target *target,
                             ucl_buffer *generator,
                             ucl_buffer *x,
                             double mean,
                             double deviation);

// Sets `sums[k]` to the number of keys that are `k`, or to the sum of their `weights` unless that is
// NULL. The sums have 32 or 64 bits. A key that is no index of them is an error.
ucl_status ucl_histogram_keys(ucl_target *target,
                              ucl_buffer *keys,
                              ucl_buffer *weights,
                              ucl_buffer *sums);

// The same for bins of one width. Each has its lower edge, and the last has `high` too. A sample
// outside them is left out.
ucl_status ucl_histogram_even(ucl_target *target,
                              ucl_buffer *x,
                              double low,
                              double high,
                              ucl_buffer *weights,
                              ucl_buffer *sums);

// The same for bins between `edges`, which never fall, and have the type of `x` or UCL_F64.
ucl_status ucl_histogram_edges(ucl_target *target,
                               ucl_buffer *x,
                               ucl_buffer *edges,
                               ucl_buffer *weights,
                               ucl_buffer *sums);

// Combines the elements from each offset to the next by a UCL_OP_ constant. The offsets rise from 0
// to the length of `x`, and are one more than the results.
ucl_status ucl_reduce_segments(ucl_target *target,
                               uint32_t op,
                               ucl_buffer *x,
                               ucl_buffer *offsets,
                               ucl_buffer *results);

// A scan that starts anew at each offset, with 0 or UCL_ALGO_EXCLUSIVE. `results` may be `x`.
ucl_status ucl_scan_segments(ucl_target *target,
                             uint32_t op,
                             uint32_t flags,
                             ucl_buffer *x,
                             ucl_buffer *offsets,
                             ucl_buffer *results);

// Stores the first of each run of equal keys, in order, and waits for their count.
ucl_status ucl_unique(ucl_queue *queue, ucl_buffer *keys, ucl_buffer *unique, size_t *count);

// The same with the count in a buffer of one UCL_U64, without waiting.
ucl_status ucl_unique_into(ucl_target *target,
                           ucl_buffer *keys,
                           ucl_buffer *unique,
                           ucl_buffer *count);

// As ucl_unique, and combines each run's elements of `x` by a UCL_OP_ constant.
ucl_status ucl_reduce_by_key(ucl_queue *queue,
                             uint32_t op,
                             ucl_buffer *keys,
                             ucl_buffer *x,
                             ucl_buffer *unique,
                             ucl_buffer *results,
                             size_t *count);

// The same with the count in a buffer of one UCL_U64, without waiting.
ucl_status ucl_reduce_by_key_into(ucl_target *target,
                                  uint32_t op,
                                  ucl_buffer *keys,
                                  ucl_buffer *x,
                                  ucl_buffer *unique,
                                  ucl_buffer *results,
                                  ucl_buffer *count);

// Sets `places[i]` to the number of elements of `sorted` that are less than `x[i]`.
ucl_status ucl_lower_bound(ucl_target *target,
                           ucl_buffer *sorted,
                           ucl_buffer *x,
                           ucl_buffer *places);

// The same for those that are less or equal.
ucl_status ucl_upper_bound(ucl_target *target,
                           ucl_buffer *sorted,
                           ucl_buffer *x,
                           ucl_buffer *places);

// Sets `output[i]` to `x[indices[i]]`. Indices count from 0, and one out of range is an error.
ucl_status ucl_gather(ucl_target *target, ucl_buffer *x, ucl_buffer *indices, ucl_buffer *output);

// Sets `output[indices[i]]` to `x[i]`. An index that is out of range or occurs twice is an error.
ucl_status ucl_scatter(ucl_target *target, ucl_buffer *x, ucl_buffer *indices, ucl_buffer *output);

// A stable sort of numbers, with 0 or UCL_SORT_DESCENDING. It compares so many `bits` from
// `first_bit` up, or for 0 all the rest. `sorted` may be `keys`. NaN is greatest, and -0 equals 0.
ucl_status ucl_sort(ucl_target *target,
                    uint32_t flags,
                    uint32_t first_bit,
                    uint32_t bits,
                    ucl_buffer *keys,
                    ucl_buffer *sorted);

// The same, and moves a value of any type with each key. `sorted_values` may be `values`.
ucl_status ucl_sort_pairs(ucl_target *target,
                          uint32_t flags,
                          uint32_t first_bit,
                          uint32_t bits,
                          ucl_buffer *keys,
                          ucl_buffer *values,
                          ucl_buffer *sorted_keys,
                          ucl_buffer *sorted_values);

// Stores the keys' indices, from 0, in the order of ucl_sort. They may be any integers that hold them.
ucl_status ucl_argsort(ucl_target *target,
                       uint32_t flags,
                       uint32_t first_bit,
                       uint32_t bits,
                       ucl_buffer *keys,
                       ucl_buffer *indices);

// Waits for the exact sum of floats, as UCL_SUM_WORD_COUNT integers. Such sums can be added word by
// word in any order, as by MPI_SUM.
ucl_status ucl_sum_words(ucl_queue *queue, ucl_buffer *x, int64_t *words);

// Waits for the UCL_F32 or UCL_F64 that is nearest to such a sum.
ucl_status ucl_round_sum_words(ucl_queue *queue, const int64_t *words, ucl_type type, void *result);

// A Fourier transform over 1 to 3 axes, the slowest first, with UCL_FFT_ flags. Complex numbers are
// vectors of 2. A real signal's spectrum has n / 2 + 1 of them along the last axis. Buffers with room for
// several signals are a batch. `from` stays as it is, unless it is complex and `to` is the same buffer.
ucl_status ucl_fft(ucl_target *target,
                   uint32_t flags,
                   const size_t *lengths,
                   size_t axes,
                   ucl_buffer *from,
                   ucl_buffer *to);

// Makes the plans of both directions now, for `batch` signals of a type. It tells what computes them:
// "cuFFT", "rustfft", or "portable kernel" with the reason. That text lasts as long as the process.
ucl_status ucl_fft_plan(ucl_target *target,
                        uint32_t flags,
                        const size_t *lengths,
                        size_t axes,
                        ucl_type signal,
                        size_t batch,
                        const char **method);

// Page-locks `count` elements of your own memory as a pinned buffer, so that ucl_buffer_copy moves them
// without waiting. Use them only while no pending work conflicts. Keep them until the buffer and
// all that took it are released, which waits for that work.
ucl_status ucl_pin(ucl_device *device,
                   ucl_type type,
                   void *address,
                   size_t count,
                   ucl_buffer **buffer);

// A buffer over a `CUdeviceptr` or `cl_mem` of the device's context, or on the host an address. ucl
// never frees it; keep it as for ucl_pin, and order others' work on it yourself.
ucl_status ucl_wrap_buffer(ucl_device *device,
                           ucl_type type,
                           void *raw,
                           size_t count,
                           ucl_buffer **buffer);

// A queue over a `CUstream` or an in-order `cl_command_queue` of the device's context, which has to
// outlive it. ucl never destroys that.
ucl_status ucl_wrap_queue(ucl_device *device, void *raw, ucl_queue **queue);

// Its primary `CUcontext` or its `cl_context`; NULL on the host.
ucl_status ucl_device_raw(ucl_device *device, void **raw);

// Its `CUstream` or `cl_command_queue`; NULL on the host. Add work on ucl's memory in ucl_lend.
ucl_status ucl_queue_raw(ucl_queue *queue, void **raw);

// Lets another library work on ucl's memory in a queue's order: fills in the loans, then calls
// `borrower` on this thread, on CUDA with the device's context current. Its work runs after
// pending work on that memory, and later work waits for it.
ucl_status ucl_lend(ucl_queue *queue,
                    ucl_loan *loans,
                    size_t count,
                    ucl_borrower borrower,
                    void *context);

// Writes one array as a .npy file. The old file stays unless the new one is whole. For a buffer, it
// waits for the work so far, and fails if the elements came from work that failed. The host's
// elements need no queue.
ucl_status ucl_npy_save(const char *path, ucl_queue *queue, const ucl_data *from);

// Opens a .npy file as an archive of one array, for which any name will do.
ucl_status ucl_npy_open(const char *path, ucl_archive **archive);

// Starts a .npz file. Of what is at `path`, only another archive of arrays is replaced.
ucl_status ucl_archive_create(const char *path, ucl_new_archive **archive);

// Writes an array into it, as ucl_npy_save does. After a failure, every call on it fails.
ucl_status ucl_archive_add(ucl_new_archive *archive,
                           const char *name,
                           ucl_queue *queue,
                           const ucl_data *from);

// Puts the file in the old one's place, once all of it is on the disk. Then release the handle.
ucl_status ucl_archive_finish(ucl_new_archive *archive);

// Opens a .npz file, compressed or not. All that it gives is of that file, even if another takes
// its name.
ucl_status ucl_archive_open(const char *path, ucl_archive **archive);

// How many arrays it has.
ucl_status ucl_archive_count(ucl_archive *archive, size_t *count);

// The name at `index` among its sorted names, which lasts as long as the archive.
ucl_status ucl_archive_name(ucl_archive *archive, size_t index, const char **name);

// Sets the `element`, `rank` and `shape` that an array has as `type`, or with 0 as its own. The
// other fields become 0.
ucl_status ucl_archive_describe(ucl_archive *archive,
                                const char *name,
                                ucl_type type,
                                ucl_data *info);

// A new buffer with an array's elements as `type`, which is a matrix if they have two axes. `flags`
// has UCL_MEMORY_ flags, and perhaps UCL_DATA_ROUNDING.
ucl_status ucl_archive_load(ucl_archive *archive,
                            const char *name,
                            ucl_queue *queue,
                            ucl_type type,
                            uint32_t flags,
                            ucl_buffer **buffer);

// Replaces the elements of `to` with an array's. They have one shape, or one count if either has
// fewer than two axes. After a failure on the way, the host has a part of it, and a buffer is spoiled.
ucl_status ucl_archive_load_into(ucl_archive *archive,
                                 const char *name,
                                 ucl_queue *queue,
                                 const ucl_data *to);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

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
