// A ring of masses on springs, written for Geryon. It swings in one mode, whose motion is known.
#include "ocl_device.h"
#include "ocl_kernel.h"
#include "ocl_mat.h"
#include "ocl_timer.h"

using namespace ucl_opencl;

const char *const source = R"(
__kernel void kick(__global const real *x, __global real *v, real dt, int n) {
  int i = GLOBAL_ID_X;
  if (i < n) v[i] += dt * (x[(i + n - 1) % n] - 2 * x[i] + x[(i + 1) % n]);
}

__kernel void drift(__global real *x, __global const real *v, real dt, int n) {
  int i = GLOBAL_ID_X;
  if (i < n) x[i] += dt * v[i];
})";

int main() {
  const int n = 1000, mode = 50, steps = 400, block = 64;
  const float dt = 0.05f, half_dt = dt / 2;
  const double wave_number = 2 * std::acos(-1.0) * mode / n;

  UCL_Device device;
  device.set(0);
  UCL_Program program(device, source, "-D real=float");
  UCL_Kernel kick(program, "kick"), drift(program, "drift");
  kick.set_size((n + block - 1) / block, block);
  drift.set_size((n + block - 1) / block, block);

  // Double precision on the host, single on the device.
  UCL_Vector<double, float> x(n, device);
  UCL_D_Vec<float> v(n, device);
  for (int i = 0; i < n; i++) x[i] = std::cos(wave_number * i);
  x.update_device();
  v.zero();

  UCL_Timer timer(device);
  timer.start();
  drift.add_args(&x, &v, &dt, &n);
  for (int step = 0; step < steps; step++) {
    kick.run(&x, &v, step == 0 ? &half_dt : &dt, &n);
    drift.run();
  }
  timer.stop();
  x.update_host(false);

  const double amplitude = std::cos(2 * std::sin(wave_number / 2) * dt * steps);
  double error = 0;
  for (int i = 0; i < n; i++) error += std::fabs(x[i] - amplitude * std::cos(wave_number * i)) / n;
  std::cout << device.name() << ": " << steps << " steps in " << timer.time() << " ms, mean error " << error << '\n';
  return error < 1e-4 ? 0 : 1;
}
