// The interface between a compiled template and the core. The two may come from different compilers
// and C++ libraries, so only plain structs and function pointers cross it, and never an exception.
#pragma once

#include <cstdint>

#include "abi/operators.hpp"

namespace tmbpy::abi {

// Column-major, and owned by the side that passes it.
struct Array {
  const double* values;
  const std::int64_t* shape;
  int rank;
};

// What a DATA_* or PARAMETER* macro asks for.
struct Request {
  const char* macro;
  const char* name;
  int rank;
  bool whole_numbers;
  const Array* fallback;  // the template's own default, or null
};

struct Parameter {
  Array values;
  const std::int32_t* nodes;  // while recording: each element's node, or -1 where `map` fixes it
};

// Whether a PRIOR counts in this run, and how `map` numbers its parameter's elements: -1 where it fixes one.
struct Prior {
  bool counts;
  const int* inputs;
  std::int64_t size;
};

// A comparison of parameters that steered the template; the tape holds only where it comes out the same.
struct Guard {
  Op comparison;
  std::int32_t left, right;
  bool held;
  bool freezes_value;  // from asDouble: the number itself left the tape
};

// The core's side. A function that returns false or -1 has failed and knows why; the run then stops.
struct Host {
  void* self;
  bool (*data)(void* self, const Request*, Array* found);
  bool (*parameter)(void* self, const Request*, Parameter* found);
  bool (*mark_random)(void* self, const char* name);
  bool (*prior)(void* self, const char* name, Prior* found);
  bool (*report)(void* self, const char* name, const Array*);

  // The tape, in order, once the template has returned.
  std::int32_t (*constant)(void* self, double value);
  std::int32_t (*operation)(void* self, Op, std::int32_t a, std::int32_t b);
  bool (*objective)(void* self, std::int32_t node, std::int32_t log_prior);
  bool (*derived)(void* self, const char* name, const std::int64_t* shape, int rank, const std::int32_t* nodes);
  bool (*guard)(void* self, const Guard*);

  // `frames` are offsets into the template's library, innermost first.
  bool (*failure)(void* self, const char* message, const std::uint64_t* frames, int frame_count);
};

enum class Task : int { record, report, simulate };

struct Run {
  Task task;
  std::uint64_t seed;
  std::int64_t stop_at_guard;  // fail at this guard, to learn its line; -1 for none
};

using Entry = bool (*)(const Host*, const Run*);
inline constexpr const char* entry_name = "tmbpy_run";

}  // namespace tmbpy::abi
