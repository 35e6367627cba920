// A program, lowered to tiles and a scalar stream. It is immutable, so threads share it; each has its own Memory.
#pragma once

#include <vector>

#include "core/run/chunks.hpp"
#include "core/run/instruction_set.hpp"
#include "core/run/stream.hpp"
#include "core/run/tile_code.hpp"

namespace tmbpy {

class Memory {
 public:
  double& operator[](Slot slot) { return work_[slot]; }
  const double& operator[](Slot slot) const { return work_[slot]; }

 private:
  friend class Executable;

  std::vector<double> work_;
  TileScratch scratch_;
};

class Executable {
 public:
  // The program's slots lie below `slot_count`, which grows by those that the executable needs for itself.
  Executable(const Program& program, Slot& slot_count, const InstructionSet& set = chosen_instruction_set());

  // Makes room in `memory`, which several executables may share. Needed once, before the first run.
  void install(Memory& memory) const;
  void run(Memory& memory) const;

  // In rough nanoseconds. It is counted and not timed, so that choices made with it can be reproduced.
  double cost() const { return cost_; }

 private:
  struct Stage {
    enum class Kind : std::uint8_t { stream, calls, tiles, chunks } kind;
    int begin, end;  // instructions, calls or lanes
    int code = 0;
    std::size_t position = 0;  // of its first port, or its chunks
  };

  void lower(const Program& program, Slot& slot_count);
  void add_tiles(const Batch& batch, const Step& step, int code, Slot& slot_count);
  void fuse_busy_codes(int vector_width);
  void find_sums(const Program& program, Slot slot_count);
  void run_calls(int begin, int end, double* work) const;

  std::vector<Stage> stages_;
  std::vector<TileCode> codes_;
  std::vector<Port> ports_;
  std::vector<Chunks> chunks_;
  std::vector<ScalarInstruction> stream_;
  std::vector<Call> calls_;
  std::vector<Literal> literals_;
  std::vector<std::pair<Slot, Slot>> sums_;  // ranges that start each run at zero
  TileRunner run_tiles_;
  Slot slot_count_;
  double cost_ = 0;
};

}  // namespace tmbpy
