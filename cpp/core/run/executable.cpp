#include "core/run/executable.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/graph/block_operator.hpp"
#include "core/program/deferral.hpp"
#include "core/run/threads.hpp"

namespace tmbpy {
namespace {

constexpr double worth_fusing = 500;  // nanoseconds a run

double cost_of(std::span<const Call> calls) {
  return std::accumulate(calls.begin(), calls.end(), 0.0,
                         [](double sum, const Call& call) { return sum + call.block->cost; });
}

}  // namespace

Executable::Executable(const Program& program, Slot& slot_count, const InstructionSet& set)
    : calls_(program.calls), run_tiles_(set.run_tiles) {
  find_sums(program, slot_count);
  const std::optional<Program> deferred = defer_outputs(program, slot_count);
  lower(deferred ? *deferred : program, slot_count);
  if (set.machine_width > 0) fuse_busy_codes(set.machine_width);
  slot_count_ = slot_count;
}

void Executable::lower(const Program& program, Slot& slot_count) {
  StreamBuilder stream{slot_count, stream_, literals_};
  std::vector<std::optional<LaneCode>> lane_codes(program.batches.size());
  std::vector<int> tile_codes(program.batches.size(), -1);

  // Growing the stream piecemeal would cost a long recursion more than running it many times.
  std::size_t stream_size = 0;
  for (const auto [batch, begin, end] : program.schedule) {
    if (batch == Step::of_calls || end - begin >= narrowest_tile) continue;
    if (!lane_codes[batch]) lane_codes[batch].emplace(program.batches[batch], stream);
    stream_size += lane_codes[batch]->size() * (end - begin);
  }
  stream_.reserve(stream_size);
  cost_ = static_cast<double>(stream_size) + cost_of(calls_);

  for (const Step& step : program.schedule) {
    if (step.batch == Step::of_calls) {
      stages_.push_back({Stage::Kind::calls, step.begin, step.end});
    } else if (step.end - step.begin < narrowest_tile) {
      if (stages_.empty() || stages_.back().kind != Stage::Kind::stream) {
        stages_.push_back({Stage::Kind::stream, static_cast<int>(stream_.size()), 0});
        stream.latest = -1;
      }
      lane_codes[step.batch]->unroll(step, stream);
      stages_.back().end = static_cast<int>(stream_.size());
    } else {
      int& code = tile_codes[step.batch];
      if (code < 0) {
        code = static_cast<int>(codes_.size());
        codes_.emplace_back(program.batches[step.batch]);
      }
      add_tiles(program.batches[step.batch], step, code, slot_count);
    }
  }
}

void Executable::add_tiles(const Batch& batch, const Step& step, int code, Slot& slot_count) {
  cost_ += codes_[code].cost(step.end - step.begin);
  if (auto chunks = Chunks::of(batch, step, codes_[code], slot_count)) {
    stages_.push_back({Stage::Kind::chunks, step.begin, step.end, code, chunks_.size()});
    chunks_.push_back(std::move(*chunks));
  } else {
    stages_.push_back({Stage::Kind::tiles, step.begin, step.end, code, ports_.size()});
    codes_[code].add_ports(step, ports_);
  }
}

void Executable::fuse_busy_codes(int vector_width) {
  std::vector<double> costs(codes_.size());
  for (const Stage& stage : stages_)
    if (stage.kind == Stage::Kind::tiles || stage.kind == Stage::Kind::chunks)
      costs[stage.code] += codes_[stage.code].cost(stage.end - stage.begin);
  for (std::size_t k = 0; k < codes_.size(); k++)
    if (costs[k] > worth_fusing) codes_[k].fuse(vector_width);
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
  memory.work_.resize(std::max<std::size_t>(memory.work_.size(), slot_count_ + padding));
  for (const auto [slot, value] : literals_) memory[slot] = value;
  for (const TileCode& code : codes_) memory.scratch_.make_room(code);
}

// Values go to slots of their own, but derivatives may add to the same ones.
void Executable::run_calls(int begin, int end, double* work) const {
  const auto calls = std::span(calls_).subspan(begin, end - begin);
  const bool shares = calls.size() > 1 && calls[0].sweep == Call::Sweep::value && !calls[0].block->runs_alone();
  const double cost = shares ? cost_of(calls) : 0;
  const std::size_t parts = cost < worth_threads ? 1 : std::min<std::size_t>(calls.size(), 64);
  const auto run_part = [&](int part) {
    for (std::size_t k = part * calls.size() / parts; k < (part + 1) * calls.size() / parts; k++) calls[k].run(work);
  };
  parts == 1 ? run_part(0) : run_tasks(static_cast<int>(parts), cost, run_part);
}

void Executable::run(Memory& memory) const {
  double* work = memory.work_.data();
  for (const auto& [begin, end] : sums_) std::fill(work + begin, work + end, 0.0);

  const TileMemory tiles = memory.scratch_.beside(work);
  for (const auto& [kind, begin, end, code, position] : stages_) {
    switch (kind) {
      case Stage::Kind::stream: run_stream({stream_.data() + begin, stream_.data() + end}, work); break;
      case Stage::Kind::calls: run_calls(begin, end, work); break;
      case Stage::Kind::tiles: codes_[code].run(ports_.data() + position, begin, end, tiles, run_tiles_); break;
      case Stage::Kind::chunks: chunks_[position].run(codes_[code], work, run_tiles_); break;
    }
  }
}

}  // namespace tmbpy
