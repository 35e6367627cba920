// The engine's one intermediate form. A batch means
//
//   for each lane:  work[out[j][lane]] += kernel_j(work[in[0][lane]], ..., data[0][lane], ...)
//
// and a call applies a block operator to runs of slots. A program runs ranges of its batches' lanes, and of its calls,
// in the order of its schedule. A slot counts as zero before a program first adds to it, and is complete before any
// step reads it.
#pragma once

#include <memory>
#include <vector>

#include "core/graph/graph.hpp"
#include "core/program/call.hpp"
#include "core/program/index.hpp"

namespace tmbpy {

// Vector instructions may read this many values past the end of a work array or a data column.
inline constexpr int padding = 8;
// A step of fewer lanes runs them one by one.
inline constexpr int narrowest_tile = 6;

struct Column {
  NodeId node;
  std::shared_ptr<const Index> index;
  Slot shift = 0;
  bool sole_writer = false;  // a contiguous output that nothing else adds to, so it can be stored

  Slot operator[](int lane) const { return (*index)[lane] + shift; }
  // The same lanes in a parallel part of the work array, such as that of the adjoints.
  Column shifted(NodeId other, Slot by) const { return {other, index, shift + by}; }
};

inline std::vector<Slot> shifted(std::vector<Slot> slots, Slot by) {
  for (Slot& slot : slots) slot += by;
  return slots;
}

struct DataColumn {
  NodeId node;
  std::shared_ptr<const std::vector<double>> values;
};

struct Batch {
  Graph kernel;
  std::vector<Column> in, out;
  std::vector<DataColumn> data;
  int lanes = 0;

  std::vector<int> count_uses() const;
  // With the outputs that are marked, and the columns that those need.
  Batch restricted(const std::vector<char>& outputs) const;
};

struct Step {
  static constexpr int of_calls = -1;

  int batch, begin, end;
};

struct Program {
  std::vector<Batch> batches;
  std::vector<Step> schedule;
  std::vector<Call> calls = {};

  void append(const Program& later);
};

class SlotSet {
 public:
  explicit SlotSet(Slot slot_count) : members_(slot_count) {}
  SlotSet(Slot slot_count, const std::vector<Slot>& slots);

  bool contains(Slot slot) const { return members_[slot]; }
  bool meets(const Column& column, const Step& step) const;
  void insert(const Column& column, const Step& step);
  bool meets(SlotRange range) const;
  void insert(SlotRange range) { std::fill_n(members_.begin() + range.first, range.size, 1); }

 private:
  std::vector<char> members_;
};

// Drops the steps and columns that the `needed` slots do not depend on, and adds to `needed` those they do.
// Other slots may still be written, with values that mean nothing.
Program prune(const Program& program, SlotSet& needed);
inline Program prune(const Program& program, SlotSet&& needed) { return prune(program, needed); }

}  // namespace tmbpy
