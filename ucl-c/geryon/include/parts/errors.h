// Geryon's status codes, and what becomes of a failure.
#ifndef UCL_GERYON_ERRORS_H
#define UCL_GERYON_ERRORS_H

#include <ucl.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#ifdef MPI_GERYON
#include <mpi.h>
#endif

enum UCL_ERROR_FLAG {
  UCL_SUCCESS,
  UCL_ERROR,
  UCL_FILE_NOT_FOUND,
  UCL_FUNCTION_NOT_FOUND,
  UCL_COMPILE_ERROR,
  UCL_MEMORY_ERROR
};

inline const char *ucl_check(int code) {
  switch (code) {
    case UCL_SUCCESS: return "success";
    case UCL_FILE_NOT_FOUND: return "a file cannot be read";
    case UCL_FUNCTION_NOT_FOUND: return "the program has no such kernel";
    case UCL_COMPILE_ERROR: return "the program did not build";
    case UCL_MEMORY_ERROR: return "memory cannot be allocated";
    default: return "an error";
  }
}

#ifndef UCL_GERYON_EXIT
#define UCL_GERYON_EXIT ucl_parts::end_program()
#endif

namespace ucl_parts {

// Under MPI it ends all ranks, since the others would wait for this one.
[[noreturn]] inline void end_program() {
#ifdef MPI_GERYON
  int has_begun = 0, has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun && !has_ended) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
#endif
  std::exit(EXIT_FAILURE);
}

inline void report(const std::string &message, FILE *to = stderr) {
  std::fprintf(to, "ucl: %s\n", message.c_str());
  std::fflush(to);
}

[[noreturn]] inline void fail(const std::string &message) {
  report(message);
  UCL_GERYON_EXIT;
  std::abort();
}

inline void require(ucl_status status) {
  if (status != UCL_OK) fail(ucl_last_message());
}

// A failure of a call that gives a status. With UCL_NO_EXIT, the caller gets to handle it.
inline int refuse(UCL_ERROR_FLAG code, const std::string &message) {
  report(message);
#ifndef UCL_NO_EXIT
  UCL_GERYON_EXIT;
#endif
  return code;
}

}  // namespace ucl_parts

#endif
