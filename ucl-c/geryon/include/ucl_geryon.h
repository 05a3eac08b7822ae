// Geryon's C++ interface on ucl. Each of Geryon's headers leads here. See docs/geryon.md.
#ifndef UCL_GERYON_H
#define UCL_GERYON_H

// Geryon's callers count on these.
#include <cassert>
#include <cmath>
#include <sstream>

#include "parts/kernel.h"
#include "parts/print.h"
#include "parts/timer.h"
#include "parts/variables.h"

// The namespaces run on the same devices, and differ only in when a kernel reads a bound argument.
namespace ucl_opencl {
using namespace ucl_geryon;
using UCL_Kernel = ucl_parts::Kernel<ucl_parts::Reads::when_bound>;
}  // namespace ucl_opencl

namespace ucl_cudadr {
using namespace ucl_geryon;
using UCL_Kernel = ucl_parts::Kernel<ucl_parts::Reads::at_each_run>;
}  // namespace ucl_cudadr

namespace ucl_cudart {
using namespace ucl_cudadr;
}

namespace ucl_hip {
using namespace ucl_cudadr;
}

#endif
