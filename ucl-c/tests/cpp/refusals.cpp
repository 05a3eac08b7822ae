// Misuse that must not compile. A comment has the words that the compiler has to say.

#include <ucl.hpp>

struct Plain { int a; };

void misuse(ucl::queue queue, ucl::kernel kernel, ucl::buffer<float> x, ucl::buffer<double> y, const std::vector<float> fixed) {
  queue.launch(kernel, ucl::exact(1), Plain{});  // says: structs that have a UCL_STRUCT
  queue.launch(kernel, ucl::covering(1e6), x);  // says: which are integers
  queue.write(fixed, y);  // says: use ucl::converting
  queue.read(x, fixed);  // says: cannot store into const
  queue.copy(x, y);  // says: use copy_converting
  ucl::buffer<float> twin = x;  // says: delete
}
