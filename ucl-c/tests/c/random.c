// Random numbers and the reproducible sum.

#include "harness.h"

static void fills_give_the_published_words(void) {
  MAKE(ucl_buffer, generator, ucl_random_new, queue, 0, 0, 0);
  UPLOAD(word, uint32_t, 0);
  UPLOAD(real, float, 0);
  MAKE(ucl_graph, graph, ucl_graph_new, device);
  OK(ucl_random_bits(graph, generator, word));
  OK(ucl_queue_replay(queue, graph));
  HOLDS(word, uint32_t, 0x6627e8d5);
  OK(ucl_random_uniform(queue, generator, real, 0, 1 << 24));
  HOLDS(real, float, 0xe169c5);
  // 0x9b00dbd8 is 0.6055 of all words.
  OK(ucl_random_integers(queue, generator, word, 1000, 1999));
  HOLDS(word, uint32_t, 1605);
  OK(ucl_random_normal(queue, generator, real, 3, 0));
  HOLDS(real, float, 3);
  HOLDS(generator, uint64_t, 0, 0, 5);
  FAILS(ucl_random_integers(queue, generator, word, -1, 1), UCL_ERROR_ARGUMENT, "does not fit");
}

static void words_add_up_to_the_exact_sum(void) {
  UPLOAD(x, float, 1e30f, 1, -1e30f);
  float sum;
  OK(ucl_reduce(queue, UCL_OP_REPRODUCIBLE_SUM, x, UCL_F32, &sum));
  REQUIRE(sum == 1);
  int64_t words[UCL_SUM_WORD_COUNT];
  OK(ucl_sum_words(queue, x, words));
  for (size_t i = 0; i < COUNT(words); i++) words[i] *= 3;
  OK(ucl_round_sum_words(queue, words, UCL_F32, &sum));
  REQUIRE(sum == 3);
  FAILS(ucl_round_sum_words(queue, words, UCL_I32, &sum), UCL_ERROR_ARGUMENT, "not `i32`");
  FAILS(ucl_sum_words(queue, x, NULL), UCL_ERROR_INVALID, "NULL");
}

int main(void) {
  RUN(fills_give_the_published_words);
  RUN(words_add_up_to_the_exact_sum);
}
