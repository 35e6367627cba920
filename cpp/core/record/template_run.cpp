#include "core/record/template_run.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>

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
    return (run.*method)(operands...);
  } catch (...) {
    if (!run.refusal_) run.refusal_ = std::current_exception();
    return on_failure;
  }
}

void TemplateRun::run(const abi::Run& options) {
  using Self = TemplateRun;
  const abi::Host host{this,
                       guarded<&Self::data, false>,
                       guarded<&Self::parameter, false>,
                       guarded<&Self::mark_random, false>,
                       guarded<&Self::prior, false>,
                       guarded<&Self::report, false>,
                       guarded<&Self::constant, no_node>,
                       guarded<&Self::operation, no_node>,
                       guarded<&Self::objective, false>,
                       guarded<&Self::derived, false>,
                       guarded<&Self::guard, false>,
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
  if (recording_) finish_tape();
}

bool TemplateRun::data(const abi::Request* request, abi::Array* found) {
  const std::string name = request->name, entry = label("data", name);
  if (const auto other = arguments_.unreadable.find(name); other != arguments_.unreadable.end())
    throw Error(Error::Kind::input, call(*request) + " needs numbers, but " + entry + other->second);
  if (!request->whole_numbers && arguments_.coded.contains(name))
    throw Error(Error::Kind::input,
                call(*request) + " needs measurements, but " + entry +
                    " is categorical; pass its values with astype(float), or its codes with cat.codes");
  const auto given = arguments_.data.find(name);
  if (given == arguments_.data.end()) {
    if (!request->fallback) throw missing_input(call(*request) + " finds no " + entry, name, arguments_.data);
    data_defaulted.insert(name);
    *found = *request->fallback;
    return true;
  }
  data_read.insert(name);
  shape_ = conform(*request, entry, given->second);
  if (request->whole_numbers) require_whole_numbers(call(*request), entry, given->second);
  *found = {given->second.values.data(), shape_.data(), request->rank};
  return true;
}

const ParameterBlock& TemplateRun::find_block(const abi::Request& request) {
  const ParameterBlock* block = layout().find(request.name);
  if (block && std::ssize(block->shape) == request.rank) return *block;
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
  *found = {{values_.data(), block.shape.data(), request->rank}, nodes_.data()};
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

bool TemplateRun::report(const char* name, const abi::Array* array) {
  const Shape shape(array->shape, array->shape + array->rank);
  std::erase_if(reports, [&](const auto& earlier) { return earlier.first == name; });
  reports.emplace_back(name, Array{{array->values, array->values + element_count(shape)}, shape});
  return true;
}

bool TemplateRun::objective(NodeId node, NodeId log_prior) {
  tape.objective = node;
  tape.log_prior = log_prior;
  return true;
}

// A name that is reported again, as in a loop, collects its values in one vector.
bool TemplateRun::derived(const char* name, const std::int64_t* shape, int rank, const NodeId* nodes) {
  const Shape extents(shape, shape + rank);
  const auto earlier = std::ranges::find(derived_, name, &Quantity::name);
  const bool repeated = earlier != derived_.end();
  Quantity& quantity = repeated ? *earlier : derived_.emplace_back(Quantity{name, extents, {}});
  quantity.nodes.insert(quantity.nodes.end(), nodes, nodes + element_count(extents));
  if (repeated) quantity.shape = {std::ssize(quantity.nodes)};
  return true;
}

bool TemplateRun::guard(const abi::Guard* guard) {
  Graph& graph = tape.graph;
  const NodeId holds = graph.apply(guard->comparison, guard->left, guard->right);
  tape.guards.push_back({guard->held ? graph.apply(Op::sub, graph.constant(1), holds) : holds, guard->freezes_value});
  return true;
}

bool TemplateRun::failure(const char* message, const std::uint64_t* frames, int frame_count) {
  failure_ = message;
  frames_.assign(frames, frames + frame_count);
  return true;
}

void TemplateRun::finish_tape() {
  Graph& graph = tape.graph;
  if (!layout().blocks.empty()) add_inputs(layout().blocks.back());
  for (const NodeId term : log_priors_) tape.log_prior = graph.apply(Op::add, tape.log_prior, term);
  tape.objective = graph.apply(Op::sub, tape.objective, tape.log_prior);
  for (const NodeId term : log_jacobians_) tape.objective = graph.apply(Op::sub, tape.objective, term);

  // A guard that folded to a constant differed from the template by rounding alone.
  tape.broken_guards = graph.constant(0);
  for (const Tape::Guard& guard : tape.guards)
    if (!graph.is_constant(guard.broken)) tape.broken_guards = graph.apply(Op::add, tape.broken_guards, guard.broken);

  // An ADREPORT with a parameter's name is that parameter, unless the template has assigned to it.
  for (Quantity& quantity : derived_) {
    const auto parameter = std::ranges::find(tape.quantities, quantity.name, &Quantity::name);
    if (parameter != tape.quantities.end()) {
      if (parameter->nodes == quantity.nodes) continue;
      quantity.name = "ADREPORT(" + quantity.name + ")";
    }
    tape.quantities.push_back(std::move(quantity));
  }
}

}  // namespace tmbpy
