// A program, lowered to tiles and a scalar stream. It is immutable, so threads share it; each has its own Memory.
#pragma once

#include <vector>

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

  std::vector<double> work_, scratch_;
  std::vector<const double*> operands_;
  std::vector<int> cursors_;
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
  // Lanes of a tiled batch or, with no code, part of the stream or of the calls.
  struct Stage {
    int code, begin, end;
    std::size_t first_port;
  };

  void find_sums(const Program& program, Slot slot_count);

  std::vector<Stage> stages_;
  std::vector<TileCode> codes_;
  std::vector<Port> ports_;
  std::vector<ScalarInstruction> stream_;
  std::vector<Call> calls_;
  std::vector<Literal> literals_;
  std::vector<std::pair<Slot, Slot>> sums_;  // ranges that start each run at zero
  TileRunner run_tiles_;
  Slot slot_count_;
  double cost_ = 0;
};

}  // namespace tmbpy
