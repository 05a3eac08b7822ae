// Every part of ucl.hpp, with C's kernels. It is one file, since each costs the header's compilation.

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iostream>
#include <thread>
#include <ucl.hpp>

using std::vector;
using ints = vector<int>;
using floats = vector<float>;

#define REQUIRE(...) require(bool(__VA_ARGS__), #__VA_ARGS__, __LINE__)
// The statement throws that status, and a message with those words.
#define THROWS(status, words, ...) require_throws([&] { __VA_ARGS__; }, UCL_ERROR_##status, words, __LINE__)
#define TEST(name)                                                       \
  void name();                                                           \
  const bool name##_is_listed = (tests.emplace_back(#name, name), true); \
  void name()

// The linker sends this file's calls of `operator new` here.
thread_local size_t allocations;
extern "C" void *__real__Znwm(size_t bytes);
extern "C" void *__wrap__Znwm(size_t bytes) { return allocations++, __real__Znwm(bytes); }

namespace physics {
struct Body {
  int id;
  double mass;
  std::array<float, 2> at;
};
UCL_STRUCT(Body, at, id, mass);
struct Swapped {
  double mass;
  int id;
  float at[2];
};
UCL_STRUCT(Swapped, mass, id, at);
struct Pair {
  Body bodies[2];
  std::complex<float> phase;
};
UCL_STRUCT(Pair, bodies, phase);
}  // namespace physics

namespace {

vector<std::pair<const char *, void (*)()>> tests;
const char *const KERNELS = "ucl-c/tests/c/kernels.cl";
const char *const ANSWER = "__kernel void answer(__global int *out) { *out = ANSWER; }\n";
ucl::device device;
ucl::program program;
ucl::queue queue;

void require(bool holds, const std::string &what, int line) {
  if (!holds) throw std::logic_error("line " + std::to_string(line) + " failed: " + what);
}

bool has(const std::string &text, const std::string &words) { return text.find(words) != std::string::npos; }

template <class Statement>
void require_throws(Statement statement, ucl_status status, const char *words, int line) {
  try {
    statement();
  } catch (const ucl::error &error) {
    return require(error.status() == status && has(error.what(), words),
                   std::to_string(error.status()) + " " + error.what(), line);
  }
  require(false, "nothing was thrown", line);
}

bool is_backend(const std::string &name) { return device.info().backend == name; }

bool runs_unless(bool lacks, const char *why) {
  if (lacks) std::cout << "  skipped: " << why << '\n';
  return !lacks;
}

struct temporary_file {
  std::string path = "/tmp/ucl é XXXXXX";
  explicit temporary_file(const std::string &text = "") {
    close(mkstemp(path.data()));
    std::ofstream(path) << text;
  }
  ~temporary_file() { remove(path.c_str()); }
};

int answer_of(const ucl::program &built) {
  auto out = queue.zeros<int>(1);
  queue.launch(built.kernel("answer"), ucl::exact(1), out);
  return queue.download(out)[0];
}

TEST(copies_share_and_moves_hand_over) {
  size_t before = ucl::live_handles();
  auto x = queue.upload({1, 2, 3});
  ucl::view<int> shared = x, tail = x.slice(1, 2);
  ucl::buffer<int> moved = std::move(x);
  REQUIRE(!x && x.size() == 0 && moved.get() == shared.get() && ucl::live_handles() == before + 2);
  THROWS(INVALID, "NULL", queue.zero(x));
  moved = {};
  shared = *&shared;
  REQUIRE(queue.download(shared) == ints{1, 2, 3});
  shared.reset();
  ucl::view<int> adopted(tail.release());
  REQUIRE(queue.download(adopted) == ints{2, 3} && ucl::live_handles() == before + 1);
  THROWS(INVALID, "NULL", ucl::queue().finish());
}

TEST(devices_are_listed_and_opened) {
  int found = 0;
  for (const auto &info : ucl::devices()) found += std::string(info.id) == device.info().id;
  REQUIRE(found == 1 && ucl::devices_like("host").size() == 1 && has(ucl::version(), "."));
  REQUIRE(ucl::open("host").has(UCL_HAS_FP64 | UCL_HAS_HOST_MEMORY) &&
          !ucl::open("host").has(UCL_HAS_FP64 | UCL_HAS_RAW_QUEUES));
  THROWS(NOT_FOUND, "abacus", ucl::open("abacus"));
  THROWS(INVALID, "4096", ucl::open("host", {0, 5000}));
  auto x = queue.upload({1});
  queue.device().default_queue().zero(x);
  device.null_queue().finish();
  REQUIRE(queue.download(x) == ints{0} && device.free_memory() > 0 && device.copies_directly_from(device));
}

TEST(pools_count_and_cap) {
  auto own = ucl::open("default", {});
  own.set_pool_limit(3 << 20);
  auto x = own.queue().zeros<char>(2 << 20), pinned = own.queue().pinned<char>(8 << 20);
  REQUIRE(own.pool_usage().in_use == 2 << 20 && own.pool_usage(ucl::pool::pinned).in_use >= 8 << 20);
  THROWS(OUT_OF_MEMORY, "2 MiB", own.queue().zeros<char>(2 << 20));
  x.reset();
  own.trim_pool();
  REQUIRE(own.pool_usage().cached == 0);
}

TEST(trace_counts_launches) {
  ucl::settings settings;
  settings.trace = ucl::trace::create();
  auto traced = ucl::open("default", settings);
  auto own = traced.queue();
  own.launch(traced.program_from_file(KERNELS).kernel("add"), ucl::exact(1), own.zeros<int>(1), 1);
  traced.finish();
  uint64_t launches = 0;
  for (const auto &entry : settings.trace.profile()) launches += std::string(entry.name) == "add" ? entry.count : 0;
  temporary_file file;
  settings.trace.save(file.path);
  REQUIRE(launches == 1 && has(settings.trace.report(), "add") && std::ifstream(file.path).peek() != EOF);
}

TEST(source_gathers_its_parts_and_its_program_is_saved) {
  temporary_file b("#define B 20\r\n"), saved;
  auto variant = ucl::source::text("#include \"a.h\"\n").add_file(b.path).add_text(ANSWER).declare<physics::Pair>();
  variant.options("-DC=300").language(UCL_LANGUAGE_PORTABLE).strict_math();
  auto source = ucl::source::text("#error the variant was not taken").embed("a.h", "#define A 1").define("D", 1000);
  auto built =
      device.build(source.define("ANSWER", "A + B + C + D * sizeof(Pair)").variant(device.info().backend, variant));
  REQUIRE(answer_of(built) == 56321 && built.kernel_names() == vector<std::string>{"answer"});
  built.save(saved.path);
  REQUIRE(answer_of(device.program_from_binary(built.binary())) == 56321 &&
          device.program_from_binary_file(saved.path).info().was_reused);
  THROWS(BUILD, "", device.build(ucl::source::file(KERNELS).debug().raw_flag("--no-such-flag")));
  try {
    device.program_from_text(ANSWER, "-DANSWER=speed");
    REQUIRE(false);
  } catch (const ucl::error &error) {
    REQUIRE(has(error.log(), "`speed` is not declared") && error.driver_code() == 0);
  }
}

TEST(numbers_are_defined_with_their_type) {
  auto source = ucl::source::text(ANSWER).define("A", 2.f).define("B", 0.1 + 0.2);
  source.define("N", int64_t{100000}).define("U", 1u).define("LOW", INT32_MIN).define("FAR", -HUGE_VAL);
  source.define("TYPED", "(N * N / N == N && -U > 0 && sizeof(LOW) == 4 && LOW < 0 && FAR < -1e300)");
  REQUIRE(answer_of(device.build(source.define("ANSWER", "TYPED * sizeof(A) + 10 * sizeof(B) + 100 * (B > 0.3)"))) == 184);
}

TEST(winner_gives_its_macros_and_block) {
  temporary_file winners(std::string(R"({"version": 1, "winners": [{"backend": ")") + device.info().backend +
                         R"(", "device": ")" + device.info().name +
                         R"(", "label": "answer", "block": [8, 4], "defines": {"ANSWER": "7"}}]})");
  auto source = ucl::source::text(ANSWER);
  REQUIRE(!source.apply_winner(device, winners.path, "other"));
  REQUIRE(source.apply_winner(device, winners.path, "answer") == std::array<size_t, 3>{8, 4, 1} &&
          answer_of(device.build(source)) == 7);
  REQUIRE(source.evaluate("100/ANSWER") == 15);
}

TEST(checkpoint_restores_buffers_containers_and_values) {
  using namespace ucl::npy;
  temporary_file file, single;
  auto x = queue.upload(ints{1, 2, 3, 4, 5, 6});
  const vector<physics::Body> bodies{{1, 0.1, {2, 3}}};
  auto checkpoint = new_archive::create(file.path);
  checkpoint.add("x", data::device(queue, x).shape({3, 2}));
  checkpoint.add("bodies", data::host(bodies));
  checkpoint.add("z", data::value(std::complex<double>(0.1, 2)));
  checkpoint.finish();
  new_archive::create(file.path).add("dropped", data::value(1));

  auto old = archive::open(file.path);
  REQUIRE(old.names() == vector<std::string>{"bodies", "x", "z"} && old.shape("z").empty());
  REQUIRE(old.load<float>("x", queue).rows() == 3 && old.to_vector<physics::Swapped>("bodies")[0].mass == 0.1);
  THROWS(OVERFLOW, "exactly", old.value<std::complex<float>>("z"));
  THROWS(INVALID, "const", old.load_into("bodies", data::host(bodies)));
  THROWS(INVALID, "temporary", old.load_into("z", data::value(std::complex<double>())));
  ucl::vec<float, 2> z;
  old.load_into("z", data::value(z).rounding());
  save(single.path, data::value(z).complex());
  REQUIRE(ucl::npy::open(single.path).value<std::complex<float>>("") == std::complex<float>(0.1f, 2));
  queue.zero(x);
  old.load_into("x", data::device(queue, x));
  REQUIRE(queue.download(x) == ints{1, 2, 3, 4, 5, 6});
}

TEST(cuda_cpp_has_templates_and_variables) {
  auto source = ucl::source::text(
      "__constant__ int table[2];\ntemplate <class T> __global__ void pick(T *out) { *out = table[1]; }");
  source.language(UCL_LANGUAGE_CUDA).instantiate("pick<float>");
  if (!runs_unless(is_backend("opencl"), "it needs a C++ compiler")) return THROWS(BUILD, "`host` and `cuda`", device.build(source));
  auto built = device.build(source);
  auto out = queue.zeros<float>(1);
  queue.write({3, 5}, built.variable<int>("table"));
  queue.launch(built.kernel("pick<float>"), ucl::exact(1), out);
  REQUIRE(queue.download(out) == floats{5});
}

TEST(every_kind_of_argument_arrives) {
  enum class Colour : uint16_t { red = 60000 };
  auto out = queue.zeros<double>(11);
  queue.launch(program.kernel("numbers"), ucl::exact(1), char(1), uint8_t(200), short(-3), Colour::red, -5, 4000000000u,
               -7LL, size_t(1) << 40, 0.5f, 0.1, ucl::vec<float, 4>{{0, 0, 0, 11}}, out);
  REQUIRE(queue.download(out) == vector<double>{1, 200, -3, 60000, -5, 4e9, -7, 0x1p40, 0.5, 0.1, 11});
  auto x = queue.upload({1, 2});
  queue.launch(program.kernel("swap"), ucl::exact(2), x, ucl::local<int>(2));
  queue.launch(program.kernel("add"), ucl::exact(1), vector{ucl::arg(x), ucl::arg(10)});
  REQUIRE(queue.download(x) == ints{12, 1});
  queue.launch(program.kernel("scale"), ucl::exact(1), ucl::cast(0x40000000), nullptr, ucl::cast(x));
  REQUIRE(queue.download(x.slice(0, 1).as<float>()) == floats{2});
  REQUIRE(ucl::type_bytes(ucl::type_of<ucl::vec<ucl::half, 3>>()) == 8 &&
          ucl::type_of<std::complex<double>>() == UCL_VECTOR(UCL_F64, 2));
}

TEST(wrong_launches_are_refused) {
  auto scale = program.kernel("scale");
  auto x = queue.zeros<float>(2);
  REQUIRE(scale.info().parameter_count == 3 && scale.parameters()[1].is_read_only &&
          !scale.parameters()[2].is_read_only);
  THROWS(ARGUMENT, "`a` is `float`", queue.launch(scale, ucl::exact(1), 2.0, x, x));
  THROWS(ARGUMENT, "`x`", queue.launch(scale, ucl::exact(1), 2.0f, x.as<int>(), x));
  THROWS(ARGUMENT, "3", queue.launch(scale, ucl::exact(1)));
  THROWS(SHAPE, "", queue.launch(scale, ucl::covering(-1), 2.0f, x, x));
  THROWS(NOT_FOUND, "`scale`", program.kernel("scal"));
}

TEST(shapes_have_their_extents_and_blocks) {
  auto out = queue.zeros<int>(6);
  for (auto shape : {ucl::covering(5, 3, 1), ucl::exact(8, 4), ucl::grid(2, 2)}) {
    queue.zero(out);
    queue.launch(program.kernel("sizes"), shape.in_blocks(4, 2), out);
    REQUIRE(queue.download(out) == ints{8, 4, 1, 4, 2, 1});
  }
}

TEST(structs_are_compared_by_field_with_no_allocation) {
  auto bodies = queue.upload<physics::Body>({{1, 10, {}}, {2, 20, {}}});
  auto weigh = program.kernel("weigh");
  size_t before = allocations;
  queue.launch(weigh, ucl::exact(2), physics::Body{0, 2, {0, 3}}, bodies);
  size_t made = allocations - before;
  REQUIRE(before > 0 && made == 0 && queue.download(bodies)[1].mass == 26);
  THROWS(ARGUMENT, "id", queue.launch(weigh, ucl::exact(2), physics::Swapped{}, bodies));
}

TEST(images_are_read_and_written) {
  if (!runs_unless(!device.has(UCL_HAS_IMAGES), "the device has no images")) return;
  auto line = queue.upload({5.f, 6.f}), out = queue.zeros<float>(2);
  auto image = queue.image(floats{0, 0}, 2, 1);
  queue.copy_to_image(line, image);
  queue.launch(program.kernel("look"), ucl::exact(1), line.texture(), image, ucl::sampler(UCL_SAMPLER_LINEAR), 1.f,
               out);
  REQUIRE(queue.download(out) == floats{6, 5.5});
  THROWS(INVALID, "2 texels are no image of 2 x 2", queue.image(floats{0, 0}, 2, 2));

  auto volume = queue.image(std::vector<int>(4, 7), 2, 1, 2);
  auto painted = queue.zeros<int>(4);
  queue.launch(program.kernel("paint"), ucl::exact(2).with_offset(0, 0, 1), volume);
  queue.copy_from_image(volume, painted);
  REQUIRE(queue.download(painted) == std::vector<int>{7, 7, 100, 101});
}

TEST(views_and_transfers_reach_their_elements) {
  int host[] = {1, 2, 0, 3, 4, 0};
  auto matrix = queue.matrix<int>(3, 3, UCL_MEMORY_PADDED_ROWS);
  REQUIRE(matrix.rows() == 3 && matrix.columns() == 3 && matrix.pitch() == 32);
  queue.write(ucl::rows(host, 2, 2, 3), matrix.block(1, 1, 2, 2));
  queue.fill(matrix.column(0), 7);
  queue.copy(matrix.row(2), matrix.row(0));
  REQUIRE(queue.download(matrix) == ints{7, 3, 4, 7, 1, 2, 7, 3, 4} &&
          queue.download(matrix.strided(0, 3, 1, 33)) == ints{7, 1, 4});
  auto x = queue.upload(ucl::rows(host, 2, 2, 3)), y = queue.upload(host);
  queue.copy(x, 2, y, 0, 2);
  queue.read(y.slice(0, 2), ucl::elements(host + 4, 2));
  REQUIRE(x.rows() == 2 && host[4] == 3 && host[5] == 4);
  ucl::any_view untyped = queue.zeros(UCL_F32, 4);
  queue.copy_converting(x, untyped);
  vector<double> wide(4);
  queue.read(untyped, ucl::converting(wide));
  REQUIRE(wide == vector<double>{1, 2, 3, 4} && queue.upload(ints{}).size() == 0);
  THROWS(OVERFLOW, "", queue.write(ucl::converting(vector<double>(4, 1e30)), x));
  THROWS(INVALID, "f32", queue.read(untyped, wide));
  THROWS(INVALID, "3", queue.write({1, 2, 3}, x));
  THROWS(INVALID, "6", y.slice(5, 2));
}

TEST(guard_keeps_work_away_from_pinned_memory) {
  auto pinned = queue.pinned<int>(4), x = queue.zeros<int>(4);
  auto held = pinned.hold();
  for (int &each : held) each = 5;
  held[3] = 6;
  THROWS(BUSY, "", queue.copy(pinned, x));
  held.reset();
  queue.copy(pinned, x);
  auto corners = pinned.strided(0, 2, 1, 3).hold_to_read();
  REQUIRE(corners(1, 0) == 6 && corners.data() == pinned.host_address() && held.size() == 0);
  THROWS(INVALID, "gaps", corners.end());
  ints own(4);
  auto registered = device.pin(own);
  queue.copy(x, registered);
  registered.wait();
  REQUIRE(own == ints{5, 5, 5, 6});
}

TEST(managed_memory_is_shared_with_kernels) {
  if (!runs_unless(!device.has(UCL_HAS_MANAGED_MEMORY), "the device has no managed memory")) return;
  auto x = queue.managed<int>(1);
  x.hold()[0] = 1;
  queue.prefetch_to_device(x);
  queue.launch(program.kernel("add"), ucl::exact(1), x, 2);
  queue.prefetch_to_host(x);
  REQUIRE(x.hold_to_read()[0] == 3);
}

TEST(bound_kernels_and_graphs_change_between_runs) {
  auto x = queue.zeros<int>(2);
  auto bound = program.kernel("add").bind(x);
  bound.add_arg(1);
  bound.set_shape(ucl::exact(2));
  queue.launch(bound);
  bound.set_arg(1, 10);
  auto graph = device.graph();
  graph.launch(bound);
  auto node = graph.launch(program.kernel("add"), ucl::exact(2), x, 0);
  graph.set_arg(node, 1, 100);
  graph.set_shape(node, ucl::exact(1));
  queue.replay(graph);
  REQUIRE(queue.download(x) == ints{111, 11});
  THROWS(ARGUMENT, "step", graph.set_arg(node, 1, 1.0));
}

TEST(events_and_timers_follow_host_functions) {
  auto timed = device.queue(UCL_QUEUE_TIMED);
  auto timer = timed.timer();
  auto before = timed.record();
  std::atomic<bool> go = false;
  timer.start();
  timed.call([&go, owned = std::make_unique<int>(20)] {
    do std::this_thread::sleep_for(std::chrono::milliseconds(*owned));
    while (!go);
  });
  timer.stop();
  auto after = timed.record();
  bool was_done = after.is_done();
  go = true;
  queue.wait_for(after);
  queue.record().wait();
  REQUIRE(!was_done && after.is_done() && timer.total() > 0 && timer.so_far() == timer.total() &&
          after.elapsed_since(before) > 0);
  timer.reset();
  REQUIRE(timer.total() == 0);
}

TEST(failures_arrive_at_the_next_wait) {
  queue.call([] { throw std::runtime_error("the disk is full"); });
  THROWS(USER, "the disk is full", queue.finish());
  queue.call([] { throw 1; });
  THROWS(USER, "no std::exception", queue.finish());
  auto x = queue.zeros<float>(1);
  queue.fail_if_set(queue.upload({1u}), x, "it diverged");
  THROWS(USER, "it diverged", queue.finish());
  queue.will_overwrite(x);
  queue.launch(program.kernel("scale"), ucl::exact(1), 2.f, nullptr, x);
  REQUIRE(queue.download(x) == floats{2});
}

TEST(raw_memory_is_lent_and_wrapped) {
  auto x = queue.zeros<int>(1 << 20);
  void *raw = nullptr;
  queue.lend({{x}}, [&](void *raw_queue, const vector<ucl_loan> &loans) {
    raw = raw_queue == queue.raw() ? loans[0].raw : nullptr;
  });
  queue.finish();
  auto same = is_backend("host") ? queue : device.wrap_queue(queue.raw());
  same.fill(device.wrap_buffer<int>(raw, 2), 5);
  REQUIRE(queue.download(x.slice(1, 2)) == ints{5, 0} && !device.raw() == is_backend("host"));
  THROWS(IO, "mine", queue.lend({{x, false}}, [](auto, auto) { throw ucl::error(UCL_ERROR_IO, "mine"); }));
}

TEST(random_numbers_and_reproducible_sums_are_known) {
  auto generator = queue.random_generator(0);
  auto words = queue.zeros<uint32_t>(2);
  auto x = queue.upload({1e30f, 0.f, 0.f, -1e30f});
  queue.random_bits(generator, words.slice(0, 1));
  queue.random_uniform(generator, x.slice(1, 1), 0, 1 << 24);
  queue.random_integers(generator, words.slice(1, 1), 0, 999);
  queue.random_normal(generator, x.slice(2, 1), 2, 0);
  REQUIRE(queue.download(words)[0] == 0x6627e8d5 && queue.download(words)[1] == 605);
  REQUIRE(queue.reproducible_sum(x) == 0xe169c7 && queue.round_sum_words<float>(queue.sum_words(x)) == 0xe169c7);
}

TEST(complex_numbers_are_transformed_in_place) {
  using complex = std::complex<float>;
  auto x = queue.upload<complex>({{1, 0}, {0, 1}, {2, 0}, {0, 0}});
  int rows = 2;
  queue.fft({rows, x.size() / 2}, x, x);
  REQUIRE(queue.download(x) == std::vector<complex>{{3, 1}, {3, -1}, {-1, 1}, {-1, -1}});
  queue.fft({2}, x, x, UCL_FFT_INVERSE);
  REQUIRE(queue.download(x) == std::vector<complex>{{3, 0}, {0, 1}, {-1, 0}, {0, 1}});
  REQUIRE(!queue.fft_plan<complex>(std::vector<size_t>{2, 2}).empty());
  THROWS(INVALID, "has 4 elements", queue.fft({3}, x, x));
}

TEST(sorts_are_stable) {
  auto keys = queue.upload({6, -1, 5, 6}), order = queue.zeros<int>(4), sorted = queue.zeros<int>(4);
  queue.argsort(keys, order, UCL_SORT_DESCENDING);
  queue.sort(keys, sorted, 0, 1, 1);
  REQUIRE(queue.download(order) == ints{0, 3, 2, 1} && queue.download(sorted) == ints{5, 6, -1, 6});
  queue.sort_pairs(keys, order, keys, order);
  REQUIRE(queue.download(keys) == ints{-1, 5, 6, 6} && queue.download(order) == ints{3, 2, 0, 1});
}

TEST(built_in_algorithms_give_their_results) {
  auto x = queue.upload({3.f, -4.f, 0.f}), one = queue.zeros<float>(1), out = queue.zeros<float>(3);
  REQUIRE(queue.sum(x) == -1 && queue.wrapping_sum(x) == -1 && queue.min(x) == -4 && queue.max(x) == 3 &&
          queue.norm(x) == 5);
  REQUIRE(queue.argmin(x) == 1 && queue.argmax(x) == 0 && queue.dot(x, x) == 25);
  queue.reduce_into(UCL_OP_MAX, x, one);
  queue.dot_into(one, one, out.slice(2, 1));
  auto keep = queue.upload({0, 1, 0});
  auto count = queue.zeros<uint64_t>(1);
  queue.compact_into(x, keep, out.slice(1, 1), count);
  REQUIRE(queue.compact(x, keep, one) == 1 && queue.download(count)[0] == 1 && queue.download(out) == floats{0, -4, 9});
  queue.exclusive_sum(x, x);
  auto ones = queue.upload({1, 1});
  queue.inclusive_sum(ones, ones);
  REQUIRE(queue.download(ones) == ints({1, 2}));
  REQUIRE(queue.download(x) == floats{0, 3, -1});
}

TEST(algorithms_take_the_callers_code) {
  auto x = queue.upload({1, 2, 3}), out = queue.zeros<int>(3);
  ucl::map("a, x", "x = shift(x, a)", ucl::source::text("int shift(int x, int a) { return x + a; }"))(queue, 1,
                                                                                                      ucl::output(x));
  ucl::reduction<int> product("x", "x", {"a, b", "a * b", "1"});
  REQUIRE(product(queue, x) == 24 && ucl::reduction<int, uint64_t>("x", "x % 3", UCL_OP_ARGMIN)(queue, x) == 1);
  ucl::scan<int>("x, out", "x", UCL_OP_SUM, UCL_ALGO_EXCLUSIVE)(queue, x, ucl::output(out));
  REQUIRE(ucl::compaction("x", "x > 3", "-x")(queue, x, ucl::output(out)) == 1);
  product.into(queue, out.slice(1, 1), x);
  REQUIRE(queue.download(out) == ints{-4, 24, 5});
  THROWS(BUILD, "`speed` is not declared", ucl::map("x", "x = speed")(queue, ucl::output(x)));
}

TEST(histograms_segments_and_indices_give_their_results) {
  auto x = queue.upload({1, 1, 2}), offsets = queue.upload({0, 1, 3}), two = queue.zeros<int>(2), three = queue.zeros<int>(3);
  auto count = queue.zeros<uint64_t>(1);
  auto holds = [&](const auto &buffer, const ints &wanted) { return queue.download(buffer) == wanted; };
  queue.histogram_keys(x, three);
  queue.histogram_even(x, 0, 4, two, x);
  REQUIRE(holds(three, {0, 2, 1}) && holds(two, {2, 2}));
  queue.histogram_edges(x, offsets, two);
  queue.scan_segments(UCL_OP_SUM, x, offsets, three, UCL_ALGO_EXCLUSIVE);
  REQUIRE(holds(two, {0, 3}) && holds(three, {0, 0, 1}));
  queue.reduce_segments(UCL_OP_SUM, x, offsets, two);
  queue.lower_bound(offsets, x, three);
  REQUIRE(holds(two, {1, 3}) && holds(three, {1, 1, 2}));
  queue.upper_bound(offsets, x, three);
  queue.unique_into(x, two, count);
  REQUIRE(holds(three, {2, 2, 2}) && holds(two, {1, 2}) && queue.unique(x, two) == 2);
  queue.reduce_by_key_into(UCL_OP_SUM, x, offsets, two, three.slice(0, 2), count);
  REQUIRE(holds(three, {1, 3, 2}) && queue.reduce_by_key(UCL_OP_SUM, x, x, two, three.slice(0, 2)) == 2);
  queue.gather(offsets, x, three);
  REQUIRE(holds(three, {1, 1, 3}));
  queue.scatter(x, x, three);
  THROWS(INVALID, "occurs twice", queue.finish());
}

TEST(grids_are_reduced_and_scattered_into) {
  auto all = queue.upload({99.f, 1.f, 2.f, 3.f, 99.f, 4.f, 5.f, 6.f}), sums = queue.zeros<float>(3);
  auto inner = all.strided(1, 2, 3, 4);
  queue.reduce_axis(UCL_OP_SUM, inner, 0, sums);
  REQUIRE(queue.download(sums) == floats{5, 7, 9});
  using pair = ucl::vec<float, 2>;
  ucl::reduction<pair> moments("x", "(float2)(x, x * x)", UCL_OP_SUM);
  auto pairs = queue.zeros<pair>(2);
  moments.run_axis(queue, {{2, 3}, 1}, pairs, inner);
  REQUIRE(queue.download(pairs.as<float>()) == floats{6, 14, 15, 77} && queue.sum(pairs)[1] == 91);
  queue.scatter_add(inner, queue.upload({0, 0, 0, 2, 2, 2}), sums);
  REQUIRE(queue.download(sums) == floats{11, 7, 24});
  auto cells = queue.accumulator(3, 6);
  ucl::map("x, cells[]", "ucl_scatter_add_float(cells, i % 3, x)", ucl::source::text("#include <ucl/scatter.h>"))(
      queue, inner, ucl::output(cells));
  queue.accumulator_take(cells, sums);
  REQUIRE(queue.download(sums) == floats{5, 7, 9});
}

TEST(checked_program_names_a_read_past_a_view) {
  auto checked = device.build(ucl::source::file(KERNELS).checked());
  auto x = queue.zeros<float>(8), y = queue.zeros<float>(8);
  queue.launch(checked.kernel("scale"), ucl::exact(5), 1.f, x.slice(0, 4), y);
  THROWS(CHECK, "kernels.cl:6: work-item (4, 0, 0) of scale read x[4], which has 4 elements", queue.finish());
}

}  // namespace

int main() {
  int failures = 0;
  device = ucl::open();
  program = device.program_from_file(KERNELS);
  for (auto [name, test] : tests) {
    std::cout << name << std::endl;
    try {
      queue = device.queue();
      test();
      queue.finish();
      REQUIRE(ucl::live_handles() == 3);
    } catch (const std::exception &error) {
      std::cout << "  FAILED: " << error.what() << '\n';
      failures++;
    }
  }
  return failures != 0;
}
