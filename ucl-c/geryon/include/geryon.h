// All of Geryon, with the names of the namespace that a macro chooses made global.
#include "ucl_geryon.h"

#if defined(UCL_CUDADR) || defined(UCL_CUDART) || defined(UCL_HIP)
using namespace ucl_cudadr;
#else
using namespace ucl_opencl;
#endif
