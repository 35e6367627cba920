// A very wide step, in chunks that threads can run at once. Where chunks add to the same slots, each adds to a copy of
// its own, and the copies are summed in order. The chunks depend on the step alone, and so does the result.
#pragma once

#include <optional>
#include <vector>

#include "core/run/tile_code.hpp"

namespace tmbpy {

class Chunks {
 public:
  // Empty if the step is too small, or its copies would cost more than threads can save. They go at `slot_count`.
  static std::optional<Chunks> of(const Batch& batch, const Step& step, const TileCode& code, Slot& slot_count);

  void run(const TileCode& code, double* work, TileRunner run_tiles) const;

 private:
  struct Copy {
    Slot own, shared;
    int size;
  };

  struct Chunk {
    int begin, end;
    std::vector<Port> ports;
    std::vector<Copy> copies;
  };

  std::vector<Chunk> chunks_;
  double cost_ = 0;
};

}  // namespace tmbpy
