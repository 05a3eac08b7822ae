// Fourier transforms.

#include "harness.h"

static void real_signal_has_half_a_spectrum(void) {
  UPLOAD(signal, float, 1, 2, 3, 4);
  MAKE(ucl_buffer, modes, ucl_buffer_new, queue, UCL_VECTOR(UCL_F32, 2), 3, 0);
  const size_t four = 4;
  float found[6];
  OK(ucl_fft(queue, UCL_FFT_NORM_ORTHO, &four, 1, signal, modes));
  OK(ucl_read(queue, modes, UCL_VECTOR(UCL_F32, 2), found, 3));
  REQUIRE(found[0] == 5 && found[1] == 0 && found[2] == -1 && found[3] == 1 && found[4] == -1 && found[5] == 0);
  MAKE(ucl_graph, graph, ucl_graph_new, device);
  OK(ucl_fft(graph, UCL_FFT_INVERSE | UCL_FFT_NORM_UNSCALED, &four, 1, modes, signal));
  OK(ucl_queue_replay(queue, graph));
  HOLDS(signal, float, 2, 4, 6, 8);

  FAILS(ucl_fft(queue, 0, &four, 1, modes, modes), UCL_ERROR_INVALID, "has 3 elements");
  FAILS(ucl_fft(queue, 0, NULL, 1, signal, modes), UCL_ERROR_INVALID, "NULL");
  FAILS(ucl_fft(queue, 0, NULL, 0, signal, modes), UCL_ERROR_INVALID, "1 to 3 lengths");
  FAILS(ucl_fft(queue, UCL_FFT_NORM_FORWARD | UCL_FFT_NORM_UNSCALED, &four, 1, signal, modes), UCL_ERROR_INVALID, "one scaling");
  FAILS(ucl_fft(queue, UCL_SORT_DESCENDING, &four, 1, signal, modes), UCL_ERROR_INVALID, "mean nothing");
}

static void plan_tells_its_method(void) {
  const size_t lengths[] = {2, 4};
  const char *method;
  if (is_backend("opencl")) {
    FAILS(ucl_fft_plan(queue, UCL_FFT_LIBRARY, lengths, 2, UCL_F32, 1, &method), UCL_ERROR_UNSUPPORTED, "no library");
  }
  OK(ucl_fft_plan(queue, is_backend("host") ? 0 : UCL_FFT_PORTABLE, lengths, 2, UCL_F32, 1, &method));
  REQUIRE(strcmp(method, is_backend("host") ? "rustfft" : "portable kernel") == 0);
  FAILS(ucl_fft_plan(queue, 0, lengths, 2, UCL_I32, 1, &method), UCL_ERROR_INVALID, "has to hold");
}

int main(void) {
  RUN(real_signal_has_half_a_spectrum);
  RUN(plan_tells_its_method);
}
