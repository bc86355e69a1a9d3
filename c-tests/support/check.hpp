// What the tests in C++ add to check.h.
#ifndef SPRY_TESTS_CHECK_HPP
#define SPRY_TESTS_CHECK_HPP

#include "check.h"

#include <spry.hpp>

#define EXPECT(...) check_that(HERE, (__VA_ARGS__), "%s", #__VA_ARGS__)
// Checked as REFUSED checks a C call: the code, and a phrase of the message.
#define THROWS(expected, phrase, ...)                  \
  try {                                                \
    __VA_ARGS__;                                       \
    CHECKF(false, "%s did not throw", #__VA_ARGS__);   \
  } catch (const spry::Error &error) {                 \
    CHECK_EQ(error.code(), expected);                  \
    CHECK_CONTAINS(error.what(), phrase);              \
  }

// The harness is C, so no exception may reach it.
template <void (*run)()> static void guarded() try {
  run();
} catch (const std::exception &error) {
  CHECKF(false, "exception: %s", error.what());
}
#define GUARDED(function) {#function, guarded<function>, false}

#endif
