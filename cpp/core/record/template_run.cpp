#include "core/record/template_run.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>

#include "core/blocks/blocks.hpp"
#include "core/record/bounds.hpp"
#include "core/record/conform.hpp"

namespace tmbpy {

Library::Library(std::string file) : path(std::move(file)) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw Error(Error::Kind::template_run, std::string("cannot load the compiled template: ") + dlerror());
  entry = reinterpret_cast<abi::Entry>(dlsym(handle, abi::entry_name));
  if (!entry) throw Error(Error::Kind::template_run, "the template does not #include <TMB.hpp>");
}

TemplateRun::TemplateRun(const Library& library, const Arguments& arguments)
    : library_(library), arguments_(arguments) {}

TemplateRun::TemplateRun(const Library& library, const Arguments& arguments, const Layout& layout,
                         std::span<const double> at)
    : point(at.begin(), at.end()), library_(library), arguments_(arguments), known_layout_(&layout) {}

template <auto method, auto on_failure, class... Operands>
auto TemplateRun::guarded(void* self, Operands... operands) -> decltype(on_failure) {
  auto& run = *static_cast<TemplateRun*>(self);
  try {
    if constexpr (std::is_invocable_v<decltype(method), TapeWriter, Operands...>) {
      return (run.writer.*method)(operands...);
    } else {
      return (run.*method)(operands...);
    }
  } catch (...) {
    if (!run.refusal_) run.refusal_ = std::current_exception();
    return on_failure;
  }
}

void TemplateRun::run(const abi::Run& options) {
  using Self = TemplateRun;
  const abi::Host host{this,
                       &template_services(),
                       objects_.add("data", arguments_.data),
                       objects_.add("parameters", arguments_.parameters),
                       guarded<&Self::data, false>,
                       guarded<&Self::object, false>,
                       guarded<&Self::is_input, false>,
                       guarded<&Self::mark_updatable, false>,
                       guarded<&Self::parameter, false>,
                       guarded<&Self::mark_random, false>,
                       guarded<&Self::prior, false>,
                       guarded<&Self::report, false>,
                       guarded<&Self::warning, false>,

                       guarded<&TapeWriter::block, -1>,
                       guarded<&TapeWriter::constant, no_node>,
                       guarded<&TapeWriter::operation, no_node>,
                       guarded<&TapeWriter::bundle, -1>,
                       guarded<&TapeWriter::call, no_node>,
                       guarded<&TapeWriter::objective, false>,
                       guarded<&TapeWriter::derived, false>,
                       guarded<&TapeWriter::guard, false>,
                       guarded<&Self::failure, false>};
  recording_ = options.task == abi::Task::record;
  const bool succeeded = library_.entry(&host, &options);
  try {
    if (refusal_) std::rethrow_exception(refusal_);
    if (!succeeded) throw Error(Error::Kind::template_run, failure_);
  } catch (Error& error) {
    error.library = library_.path;
    error.frames = frames_;
    throw;
  }
  if (!recording_) return;
  if (!layout().blocks.empty()) add_inputs(layout().blocks.back());
  std::erase_if(writer.tape.quantities, [&](const Quantity& each) { return arguments_.updatable.contains(each.name); });
  drop_observation_guards();
  writer.finish(log_priors_, log_jacobians_);
}

void TemplateRun::drop_observation_guards() {
  const ParameterBlock* block = layout().find(arguments_.observation);
  if (!block) return;
  for (Tape::Guard& guard : writer.tape.guards) {
    const Node node = writer.tape.graph[guard.operand];
    const int position = node.op == Op::input ? node.a - block->first_input : -1;
    if (guard.freezes_value && position >= 0 && position < block->input_count)
      guard = {writer.tape.graph.constant(0), false, guard.operand};
  }
}

const Datum& TemplateRun::find_datum(const abi::Request& request) {
  const auto given = arguments_.data.find(request.name);
  if (given == arguments_.data.end())
    throw missing_input(call(request) + " finds no " + label("data", request.name), request.name, arguments_.data);
  data_read.insert(request.name);
  return given->second;
}

bool TemplateRun::data(const abi::Request* request, abi::Array* found) {
  if (request->fallback && !arguments_.data.contains(request->name)) {
    data_defaulted.insert(request->name);
    *found = *request->fallback;
    return true;
  }
  const Datum& given = find_datum(*request);
  const std::string entry = label("data", request->name);
  if (!given.unreadable.empty())
    throw Error(Error::Kind::input, call(*request) + " needs numbers, but " + entry + given.unreadable);
  if (!request->whole_numbers && given.coded)
    throw Error(Error::Kind::input,
                call(*request) + " needs measurements, but " + entry +
                    " is categorical or text, whose codes only DATA_FACTOR and the other integer macros read");
  shape_ = conform(*request, entry, given.array);
  if (request->whole_numbers) require_whole_numbers(call(*request), entry, given.array);
  *found = {given.array.values.data(), shape_.data(), static_cast<int>(shape_.size())};
  return true;
}

bool TemplateRun::object(const abi::Request* request, abi::Object** found) {
  *found = objects_.add(label("data", request->name), find_datum(*request));
  return true;
}

bool TemplateRun::is_input(const char* name, bool* answer) {
  *answer = arguments_.parameters.contains(name) && !arguments_.data.contains(name);
  return true;
}

bool TemplateRun::mark_updatable(const char* name) {
  data_updatable.insert(name);
  return true;
}

const ParameterBlock& TemplateRun::find_block(const abi::Request& request) {
  const ParameterBlock* block = layout().find(request.name);
  if (block && block->declared_rank == request.rank) return *block;
  if (block) throw Error(Error::Kind::template_run, call(request) + " declares that parameter again, as another kind");
  if (known_layout_)
    throw Error(Error::Kind::template_run, call(request) +
                                               " was not reached at the start values; which parameters "
                                               "a template declares may depend on the data alone");
  block = &found_layout.declare(request, arguments_);
  for (std::size_t i = point.size(); i < found_layout.start.size(); i++) {
    const double start = found_layout.start[i];
    point.push_back(arguments_.posterior ? unconstrain(start, found_layout.lower[i], found_layout.upper[i]) : start);
  }
  return *block;
}

double TemplateRun::input_value(int input) const {
  const double lower = layout().lower[input], upper = layout().upper[input];
  if (!recording_ || !arguments_.posterior || (lower == -INFINITY && upper == INFINITY)) return point[input];
  Graph folded;
  return folded.value(constrain(folded, folded.constant(point[input]), lower, upper).value);
}

// A block's inputs are added once, and after those of the blocks before it, so that their positions match the layout.
void TemplateRun::add_inputs(const ParameterBlock& wanted) {
  Tape& tape = writer.tape;
  Graph& graph = tape.graph;
  while (tape.quantities.size() <= static_cast<std::size_t>(&wanted - layout().blocks.data())) {
    const ParameterBlock& block = layout().blocks[tape.quantities.size()];
    const auto prior = arguments_.log_priors.find(block.name);
    for (int input = block.first_input; input < block.first_input + block.input_count; input++) {
      NodeId node = graph.input();
      if (arguments_.posterior) {
        const Bounded bounded = constrain(graph, node, layout().lower[input], layout().upper[input]);
        node = bounded.value;
        log_jacobians_.push_back(bounded.log_jacobian);
        if (prior != arguments_.log_priors.end()) log_priors_.push_back(graph.substitute(prior->second.nodes, node));
      }
      input_nodes_.push_back(node);
    }
    Quantity& quantity = tape.quantities.emplace_back(Quantity{block.name, block.shape, {}});
    for (std::size_t i = 0; i < block.inputs.size(); i++)
      quantity.nodes.push_back(block.inputs[i] < 0 ? graph.constant(block.values[i]) : input_nodes_[block.inputs[i]]);
  }
}

bool TemplateRun::parameter(const abi::Request* request, abi::Parameter* found) {
  const ParameterBlock& block = find_block(*request);
  if (recording_) add_inputs(block);
  values_ = block.values;
  nodes_.assign(values_.size(), no_node);
  for (std::size_t i = 0; i < values_.size(); i++) {
    if (block.inputs[i] < 0) continue;
    values_[i] = input_value(block.inputs[i]);
    if (recording_) nodes_[i] = input_nodes_[block.inputs[i]];
  }
  *found = {{values_.data(), block.shape.data(), static_cast<int>(block.shape.size())}, nodes_.data()};
  return true;
}

bool TemplateRun::mark_random(const char* name) {
  if (!layout().find(name))
    throw Error(Error::Kind::template_run,
                std::string("RANDOM_EFFECT(") + name + ") must follow a parameter of that name");
  if (!known_layout_ && !arguments_.random)
    std::ranges::find(found_layout.blocks, name, &ParameterBlock::name)->random = true;
  return true;
}

bool TemplateRun::prior(const char* name, abi::Prior* found) {
  const ParameterBlock* block = layout().find(name);
  if (!block)
    throw Error(Error::Kind::template_run,
                std::string("PRIOR(") + name + ", ...) must follow a parameter of that name");
  const bool counts =
      recording_ && arguments_.posterior && block->input_count > 0 && !arguments_.log_priors.contains(name);
  *found = {counts, block->inputs.data(), std::ssize(block->inputs)};
  return true;
}

bool TemplateRun::report(const char* name, const abi::Object* object) {
  std::erase_if(reports, [&](const auto& earlier) { return earlier.first == name; });
  reports.emplace_back(name, copy_of(*object));
  return true;
}

bool TemplateRun::warning(const char* message) {
  constexpr std::size_t most_kept = 20;
  if (warnings.size() < most_kept) warnings.insert(message);
  return true;
}

bool TemplateRun::failure(const char* message, const std::uint64_t* frames, int frame_count) {
  failure_ = message;
  frames_.assign(frames, frames + frame_count);
  return true;
}

}  // namespace tmbpy
