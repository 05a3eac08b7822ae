// Lists the devices that a Geryon program sees. LAMMPS's build expects this file.
#include "geryon.h"

int main() { UCL_Device().print_all(std::cout); }
