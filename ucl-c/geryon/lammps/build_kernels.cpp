// Builds kernel files of LAMMPS's GPU package, with the options that it chooses for the device.
// The arguments are further options as one string, and then the files.

#include "lal_device.h"

namespace LAMMPS_AL {
extern Device<PRECISION, ACC_PRECISION> global_device;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  auto &device = LAMMPS_AL::global_device;
  const int choose = -1;
  if (argc < 2 || device.init_device(MPI_COMM_WORLD, MPI_COMM_WORLD, 1, choose, device.GPU_NEIGH, 1.0, choose, choose,
                                     nullptr, choose, nullptr, choose) != 0) {
    return 2;
  }
  const std::string options = device.compile_string() + " " + argv[1];
  int failures = 0;
  for (int file = 2; file < argc; file++) {
    failures += UCL_Program(*device.gpu).load(argv[file], options.c_str()) != UCL_SUCCESS;
  }
  device.clear_device();
  MPI_Finalize();
  return failures != 0;
}
