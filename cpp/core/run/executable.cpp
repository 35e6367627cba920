#include "core/run/executable.hpp"

#include <algorithm>
#include <optional>

#include "core/graph/block_operator.hpp"

namespace tmbpy {
namespace {

constexpr int no_code = -1, call_code = -2;
constexpr int narrowest_tile = 6;

template <class T>
void grow(std::vector<T>& values, int size) {
  if (values.size() < static_cast<std::size_t>(size)) values.resize(size);
}

}  // namespace

Executable::Executable(const Program& program, Slot& slot_count, const InstructionSet& set)
    : calls_(program.calls), run_tiles_(set.run_tiles) {
  find_sums(program, slot_count);
  StreamBuilder stream{slot_count, stream_, literals_};
  std::vector<std::optional<LaneCode>> lane_codes(program.batches.size());
  std::vector<int> tile_codes(program.batches.size(), no_code);

  // Growing the stream piecemeal would cost a long recursion more than running it many times.
  std::size_t stream_size = 0;
  for (const auto [batch, begin, end] : program.schedule) {
    if (batch == Step::of_calls || end - begin >= narrowest_tile) continue;
    if (!lane_codes[batch]) lane_codes[batch].emplace(program.batches[batch], stream);
    stream_size += lane_codes[batch]->size() * (end - begin);
  }
  stream_.reserve(stream_size);
  cost_ = static_cast<double>(stream_size);

  for (const Step& step : program.schedule) {
    if (step.batch == Step::of_calls) {
      stages_.push_back({call_code, step.begin, step.end, 0});
      for (int k = step.begin; k < step.end; k++) cost_ += calls_[k].block->cost;
      continue;
    }
    if (step.end - step.begin < narrowest_tile) {
      if (stages_.empty() || stages_.back().code != no_code)
        stages_.push_back({no_code, static_cast<int>(stream_.size()), 0, 0});
      lane_codes[step.batch]->unroll(step, stream);
      stages_.back().end = static_cast<int>(stream_.size());
      continue;
    }
    int& code = tile_codes[step.batch];
    if (code == no_code) {
      code = static_cast<int>(codes_.size());
      codes_.emplace_back(program.batches[step.batch]);
    }
    stages_.push_back({code, step.begin, step.end, ports_.size()});
    codes_[code].add_ports(step, ports_);
    cost_ += (20 + step.end - step.begin) * (0.1 * codes_[code].instruction_count() + 0.3 * codes_[code].port_count());
  }
  slot_count_ = slot_count;
}

void Executable::find_sums(const Program& program, Slot slot_count) {
  SlotSet summed(slot_count);
  for (const Step& step : program.schedule) {
    if (step.batch == Step::of_calls) continue;
    for (const Column& column : program.batches[step.batch].out)
      if (!column.sole_writer) summed.insert(column, step);
  }
  for (const Call& call : program.calls)
    for (const SlotRange range : call.writes())
      if (call.sweep != Call::Sweep::value) summed.insert(range);
  for (Slot slot = 0; slot < slot_count; slot++) {
    if (!summed.contains(slot)) continue;
    if (sums_.empty() || sums_.back().second != slot) sums_.emplace_back(slot, slot);
    sums_.back().second++;
  }
}

void Executable::install(Memory& memory) const {
  grow(memory.work_, slot_count_ + padding);
  for (const auto [slot, value] : literals_) memory[slot] = value;
  for (const TileCode& code : codes_) {
    grow(memory.scratch_, code.scratch_size() + 2 * padding);  // with room to align it
    grow(memory.operands_, code.operand_count());
    grow(memory.cursors_, code.port_count());
  }
}

void Executable::run(Memory& memory) const {
  double* work = memory.work_.data();
  for (const auto& [begin, end] : sums_) std::fill(work + begin, work + end, 0.0);

  constexpr std::uintptr_t alignment = padding * sizeof(double);
  const auto scratch =
      (reinterpret_cast<std::uintptr_t>(memory.scratch_.data()) + alignment - 1) / alignment * alignment;
  const TileMemory tiles{work, reinterpret_cast<double*>(scratch), memory.operands_.data(), memory.cursors_.data()};
  for (const auto& [code, begin, end, first_port] : stages_) {
    if (code == no_code) {
      run_stream({stream_.data() + begin, stream_.data() + end}, work);
    } else if (code == call_code) {
      for (int k = begin; k < end; k++) calls_[k].run(work);
    } else {
      codes_[code].run(ports_.data() + first_port, begin, end, tiles, run_tiles_);
    }
  }
}

}  // namespace tmbpy
