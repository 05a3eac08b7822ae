// What the tests of Geryon's interface share: a list of cases, and checks of values and failures.
#ifndef CHECK_H
#define CHECK_H

#include <unistd.h>

// Here the end of the program is an exception, and calls that have a status give it.
struct Ended {};
#define UCL_GERYON_EXIT throw Ended()
#define UCL_NO_EXIT

#include "ucl_geryon.h"

using namespace ucl_opencl;

struct Case {
  Case(const char *case_name, void (*function)(UCL_Device &)) : name(case_name), run(function) {
    all().push_back(this);
  }
  static std::vector<Case *> &all();

  const char *name;
  void (*run)(UCL_Device &);
};

#define TEST(name)                      \
  static void name(UCL_Device &);       \
  static Case name##_case(#name, name); \
  static void name(UCL_Device &device)

struct Skipped {
  const char *reason;
};

template <class T>
std::string text_of(const T &value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

// What `action` writes to standard error, and "[ended]" if it ends the program.
template <class Action>
std::string complaint_of(Action action) {
  FILE *file = std::tmpfile();
  const int kept = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  try {
    action();
  } catch (Ended) {
    std::fputs("[ended]", stderr);
  }
  dup2(kept, STDERR_FILENO);
  close(kept);
  std::rewind(file);
  std::string text;
  for (int c; (c = std::fgetc(file)) != EOF;) text += static_cast<char>(c);
  std::fclose(file);
  return text;
}

void expect(bool holds, const std::string &actual, const std::string &expected, const char *file, int line);

#define EXPECT_TEXT(actual, expected, holds)           \
  do {                                                 \
    const std::string got = actual, wanted = expected; \
    expect(holds, got, wanted, __FILE__, __LINE__);    \
  } while (false)

// Values are compared as they print.
#define EXPECT(actual, expected) EXPECT_TEXT(text_of(actual), text_of(expected), got == wanted)

#define EXPECT_END(statement, words) \
  EXPECT_TEXT(complaint_of([&] { statement; }), words, got.find(wanted) < got.find("[ended]") && got.back() == ']')

#define EXPECT_STATUS(call, status, words) \
  EXPECT_TEXT(complaint_of([&] { EXPECT(call, status); }), words, got.find(wanted) != got.npos && got.back() != ']')

// Sets the elements to first, first + 1 and so on.
template <class Container>
void count_from(int first, Container &container) {
  for (size_t i = 0; i < container.numel(); i++) {
    container[static_cast<int>(i)] = static_cast<typename Container::data_type>(first++);
  }
}

#endif
