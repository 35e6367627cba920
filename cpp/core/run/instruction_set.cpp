#include "core/run/instruction_set.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/processor.hpp"

namespace tmbpy {

void run_tiles_baseline(const TileJob&, const TileMemory&);
void run_tiles_avx2(const TileJob&, const TileMemory&);
void run_tiles_avx512(const TileJob&, const TileMemory&);

const std::vector<InstructionSet>& instruction_sets() {
  static const std::vector<InstructionSet> sets = [] {
    std::vector<InstructionSet> found;
#ifdef TMBPY_X86_RUNNERS
    if (has_avx512()) found.push_back({"avx512", run_tiles_avx512, 8});
    if (has_avx2()) found.push_back({"avx2", run_tiles_avx2, 4});
#endif
    found.push_back({"baseline", run_tiles_baseline});
    return found;
  }();
  return sets;
}

const InstructionSet& chosen_instruction_set() {
  const char* wanted = std::getenv("TMBPY_INSTRUCTION_SET");
  if (!wanted || !*wanted) return instruction_sets().front();
  std::string names;
  for (const InstructionSet& set : instruction_sets()) {
    if (set.name == wanted) return set;
    names += (names.empty() ? "" : ", ") + set.name;
  }
  throw Error(Error::Kind::input,
              std::string("TMBPY_INSTRUCTION_SET is ") + wanted + ", but this processor has " + names);
}

}  // namespace tmbpy
