// The interface between a compiled template and the core. The two may come from different compilers
// and C++ libraries, so only plain structs and function pointers cross it, and never an exception.
#pragma once

#include <cstdint>

#include "abi/block.hpp"
#include "abi/operators.hpp"
#include "abi/special.hpp"

namespace tmbpy::abi {

// Column-major, and owned by the side that passes it.
struct Array {
  const double* values;
  const std::int64_t* shape;
  int rank;
};

// An entry of the data or a report, as R would hold it. A list of numbers can be an array too.
struct Object {
  const char* label = "";            // how the user would write it, such as data['spde']['M0']
  const char* unreadable = nullptr;  // why it is not an array, to follow the label; null if it is one
  Array array = {};
  int levels = 0;  // of a factor
  const char* text = nullptr;
  // A sparse matrix has its shape and its stored values in `array`.
  const int *column_starts = nullptr, *rows = nullptr;
  bool is_list = false;
  std::int64_t item_count = 0;
  Object** items = nullptr;
  const char** names = nullptr;
};

inline constexpr int any_rank = -1;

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

// What the core computes for a template at any time, also in a function that the core calls after the run.
struct Services {
  const Function* (*special)(Special);
  // Returns null, or the message of a failure.
  const char* (*evaluate)(const Block*, const BlockValues*);
};

// The core's side. A function that returns false or -1 has failed and knows why; the run then stops.
struct Host {
  void* self;
  const Services* services;
  Object *all_data, *all_parameters;

  bool (*data)(void* self, const Request*, Array* found);
  bool (*object)(void* self, const Request*, Object** found);
  // Whether these data are to be read as a parameter.
  bool (*is_input)(void* self, const char* name, bool* answer);
  bool (*mark_updatable)(void* self, const char* name);
  bool (*parameter)(void* self, const Request*, Parameter* found);
  bool (*mark_random)(void* self, const char* name);
  bool (*prior)(void* self, const char* name, Prior* found);
  bool (*report)(void* self, const char* name, const Object*);
  bool (*warning)(void* self, const char* message);
  // Evaluates a block, and returns a number by which to call it.
  std::int32_t (*block)(void* self, const Block*, const BlockValues*);

  // The tape, as the template runs. A call's operands are bundles, or -1, and its results are consecutive nodes.
  std::int32_t (*constant)(void* self, double value);
  std::int32_t (*operation)(void* self, Op, std::int32_t a, std::int32_t b);
  std::int32_t (*bundle)(void* self, const std::int32_t* nodes, int count);
  std::int32_t (*call)(void* self, std::int32_t block, std::int32_t first_operand, std::int32_t second_operand);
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
  std::int64_t stop_at_guard;      // fail at this guard, to learn its line; -1 for none
  std::int32_t stop_at_node = -1;  // likewise, at the operation that makes this node
};

using Entry = bool (*)(const Host*, const Run*);
inline constexpr const char* entry_name = "tmbpy_run";

}  // namespace tmbpy::abi
