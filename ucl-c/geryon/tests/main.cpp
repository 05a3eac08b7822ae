// Runs each test of Geryon's interface on the default device, and checks that it frees all.
#include "check.h"

static int failures = 0;

std::vector<Case *> &Case::all() {
  static std::vector<Case *> cases;
  return cases;
}

void expect(bool holds, const std::string &actual, const std::string &expected, const char *file, int line) {
  if (holds) return;
  std::cout << file << ':' << line << ": expected `" << expected << "`, but got `" << actual << "`\n";
  failures++;
}

int main() {
  // This keeps the device open between cases.
  UCL_Device first;
  first.set(0);
  size_t before = 0, after = 0;
  ucl_live_handles(&before);
  for (const Case *test : Case::all()) {
    std::cout << test->name << std::endl;
    try {
      UCL_Device device;
      test->run(device);
    } catch (Skipped skipped) {
      std::cout << "  skipped: " << skipped.reason << '\n';
    }
    ucl_live_handles(&after);
    EXPECT(after, before);
  }
  return failures != 0;
}
