// Solves Poisson's equation on the unit square by conjugate gradients:  c_poisson [POINTS]
//
// The scalars of the method stay on the device, so a graph runs many iterations with no wait. The
// source term is that of u = x (1 - x) y (1 - y), for which the five-point stencil is exact.

#include <math.h>
#include <ucl.h>

enum { ITERATIONS_PER_REPLAY = 10 };

static const char *const KERNELS =
    "__kernel void stencil(int n, __global const double *p, __global double *q) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n"
    "    if (x >= n || y >= n) return;\n"
    "    q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x < n - 1 ? p[i + 1] : 0)\n"
    "                    - (y > 0 ? p[i - n] : 0) - (y < n - 1 ? p[i + n] : 0);\n"
    "}\n"
    "double ratio(double a, double b) { return b == 0 ? 0 : a / b; }\n";

// Buffers of n x n points, and of the dot products that the method needs.
enum { U, R, P, Q, RR, OLD_RR, PQ, BUFFERS };

static double bump(int index, int n) {
  double x = (index + 1.0) / (n + 1);
  return x * (1 - x);
}

static ucl_graph *record_iterations(ucl_device *device, int n, ucl_buffer *const b[BUFFERS]) {
  ucl_source *source;
  ucl_program *program;
  ucl_kernel *stencil;
  ucl_algorithm *step, *turn;
  ucl_graph *graph;
  UCL_OR_EXIT(ucl_source_from_text(KERNELS, &source));
  UCL_OR_EXIT(ucl_program_build(device, source, &program));
  UCL_OR_EXIT(ucl_program_kernel(program, "stencil", &stencil));
  UCL_OR_EXIT(ucl_map_new("rr[], pq[], p, q, u, r", "double a = ratio(*rr, *pq); u += a * p; r -= a * q;", source, &step));
  UCL_OR_EXIT(ucl_map_new("rr[], old[], r, p", "p = r + ratio(*rr, *old) * p", source, &turn));

  ucl_shape points = ucl_shape_of(UCL_SHAPE_COVERING, 2, n, n, 1);
  UCL_OR_EXIT(ucl_graph_new(device, &graph));
  for (int i = 0; i < ITERATIONS_PER_REPLAY; i++) {
    UCL_OR_EXIT(UCL_LAUNCH(graph, stencil, points, n, b[P], b[Q]));
    UCL_OR_EXIT(ucl_dot_into(graph, 0, b[P], b[Q], b[PQ]));
    UCL_OR_EXIT(ucl_algorithm_run(graph, step, UCL_ARGS(b[RR], b[PQ], b[P], b[Q], ucl_output(b[U]), ucl_output(b[R])), NULL));
    UCL_OR_EXIT(ucl_buffer_copy(graph, b[RR], b[OLD_RR]));
    UCL_OR_EXIT(ucl_dot_into(graph, 0, b[R], b[R], b[RR]));
    UCL_OR_EXIT(ucl_algorithm_run(graph, turn, UCL_ARGS(b[RR], b[OLD_RR], b[R], ucl_output(b[P])), NULL));
  }
  // The graph keeps what it needs of these.
  void *done[] = {source, program, stencil, step, turn};
  for (size_t i = 0; i < sizeof done / sizeof *done; i++) ucl_release(done[i]);
  return graph;
}

int main(int argc, char **argv) {
  char *end = NULL;
  long points = argc > 1 ? strtol(argv[1], &end, 10) : 100;
  if (argc > 2 || (end && *end) || points < 1 || points > 16384) {
    fprintf(stderr, "usage: %s [POINTS], with 1 to 16384 points along each side\n", argv[0]);
    return 2;
  }
  int n = (int)points, iterations = 0;
  size_t count = (size_t)n * n;
  double *host = malloc(count * sizeof *host), h = 1.0 / (n + 1), first, rr, error = 0;
  if (!host) return perror("malloc"), EXIT_FAILURE;
  for (size_t i = 0; i < count; i++) host[i] = 2 * h * h * (bump(i % n, n) + bump(i / n, n));

  ucl_device *device;
  ucl_queue *queue;
  ucl_buffer *b[BUFFERS];
  UCL_OR_EXIT(ucl_open(NULL, &device));
  UCL_OR_EXIT(ucl_queue_new(device, 0, &queue));
  for (int i = 0; i < BUFFERS; i++) UCL_OR_EXIT(ucl_buffer_new(queue, UCL_F64, i < RR ? count : 1, 0, &b[i]));
  UCL_OR_EXIT(UCL_WRITE(queue, host, count, b[R]));
  UCL_OR_EXIT(ucl_buffer_copy(queue, b[R], b[P]));
  UCL_OR_EXIT(ucl_dot_into(queue, 0, b[R], b[R], b[RR]));
  UCL_OR_EXIT(UCL_READ(queue, b[RR], &first, 1));

  ucl_graph *graph = record_iterations(device, n, b);
  do {
    UCL_OR_EXIT(ucl_queue_replay(queue, graph));
    UCL_OR_EXIT(UCL_READ(queue, b[RR], &rr, 1));
    iterations += ITERATIONS_PER_REPLAY;
  } while (rr > 1e-20 * first && iterations < 10 * n);

  UCL_OR_EXIT(UCL_READ(queue, b[U], host, count));
  for (size_t i = 0; i < count; i++) error = hypot(error, host[i] - bump(i % n, n) * bump(i / n, n));
  error /= n;
  printf("%d x %d points, %d iterations, root-mean-square error %.1e\n", n, n, iterations, error);

  free(host);
  for (int i = 0; i < BUFFERS; i++) ucl_release(b[i]);
  ucl_release(graph);
  ucl_release(queue);
  ucl_release(device);
  return error < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
