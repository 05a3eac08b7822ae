// Integrates comets around a sun by the leapfrog method:  cpp_orbits [COMETS]
//
// Each ellipse has its own eccentricity, and a semi-major axis of 1. So by Kepler's laws every comet
// has the energy -1/2, and goes from its nearest point to its farthest in the time pi.

#include <cmath>
#include <iostream>
#include <ucl.hpp>

struct Comet {
  ucl::vec<double, 2> position, velocity;
};
UCL_STRUCT(Comet, position, velocity);

const char *const KERNELS = R"(
__kernel void advance(double dt, int steps, __global Comet *comets, ulong count) {
    size_t i = get_global_id(0);
    if (i >= count) return;
    Comet c = comets[i];
    for (int step = 0; step < steps; step++) {
        c.position += dt / 2 * c.velocity;
        double squared = dot(c.position, c.position);
        c.velocity -= dt / (squared * sqrt(squared)) * c.position;
        c.position += dt / 2 * c.velocity;
    }
    comets[i] = c;
})";

int main(int argc, char **argv) try {
  char *end = nullptr;
  long count = argc > 1 ? std::strtol(argv[1], &end, 10) : 1000;
  if (argc > 2 || (end && *end) || count < 1 || count > 100'000'000)
    throw std::invalid_argument("usage: cpp_orbits [COMETS], with 1 to 100000000 comets");
  auto eccentricity = [&](long i) { return 0.5 * i / count; };
  std::vector<Comet> host(count);
  for (long i = 0; i < count; i++) {
    double e = eccentricity(i);
    host[i] = {{{1 - e, 0}}, {{0, std::sqrt((1 + e) / (1 - e))}}};
  }

  ucl::device device = ucl::open();
  ucl::queue queue = device.queue();
  ucl::kernel advance = device.build(ucl::source::text(KERNELS).declare<Comet>()).kernel("advance");
  ucl::reduction<double> worst_energy("Comet c", "fabs(dot(c.velocity, c.velocity) / 2 - 1 / length(c.position) + 0.5)",
                                      UCL_OP_MAX, ucl::source::text("").declare<Comet>());
  ucl::buffer<Comet> comets = queue.upload(host);

  const int legs = 10, steps = 1000;
  const double dt = std::acos(-1.0) / (legs * steps);
  double drift = 0, miss = 0;
  for (int leg = 0; leg < legs; leg++) {
    queue.launch(advance, ucl::covering(count), dt, steps, comets, comets.size());
    drift = std::max(drift, worst_energy(queue, comets));
  }
  queue.read(comets, host);

  for (long i = 0; i < count; i++)
    miss += std::hypot(host[i].position[0] + 1 + eccentricity(i), host[i].position[1]) / count;
  std::cout << count << " comets: mean distance from the farthest point " << miss << ", worst error of energy " << drift
            << '\n';
  return miss < 1e-6 && drift < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
