#include <iostream>

#include "harness.hpp"

int main() {
  int failed = 0;
  for (const Test* test : Test::all()) {
    try {
      test->body();
    } catch (const std::exception& error) {
      failed++;
      std::cout << "FAILED " << test->name << ": " << error.what() << "\n";
    }
  }
  std::cout << std::ssize(Test::all()) - failed << " passed, " << failed << " failed\n";
  return failed > 0;
}
