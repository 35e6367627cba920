// The core's side of one run of a compiled template.
#pragma once

#include <exception>
#include <span>

#include "abi/model.hpp"
#include "core/record/layout.hpp"
#include "core/record/tape_writer.hpp"

namespace tmbpy {

struct Library {
  // It stays loaded, since its path names its content and another model may want it.
  explicit Library(std::string file);

  std::string path;
  abi::Entry entry;
};

using Reports = std::vector<std::pair<std::string, Datum>>;

class TemplateRun {
 public:
  // The first run, which finds the layout and starts from it.
  TemplateRun(const Library& library, const Arguments& arguments);
  // A later run, at a value for each input: on the tape's scale to record, and otherwise on the template's.
  TemplateRun(const Library& library, const Arguments& arguments, const Layout& layout, std::span<const double> point);

  void run(const abi::Run& options);

  // The results.
  Layout found_layout;
  std::vector<double> point;
  TapeWriter writer;
  Reports reports;
  std::set<std::string> data_read, data_defaulted, data_updatable, warnings;

 private:
  template <auto method, auto on_failure, class... Operands>
  static auto guarded(void* self, Operands... operands) -> decltype(on_failure);

  bool data(const abi::Request* request, abi::Array* found);
  bool object(const abi::Request* request, abi::Object** found);
  bool is_input(const char* name, bool* answer);
  bool mark_updatable(const char* name);
  bool parameter(const abi::Request* request, abi::Parameter* found);
  bool mark_random(const char* name);
  bool prior(const char* name, abi::Prior* found);
  bool report(const char* name, const abi::Object* object);
  bool warning(const char* message);
  bool failure(const char* message, const std::uint64_t* frames, int frame_count);

  const Layout& layout() const { return known_layout_ ? *known_layout_ : found_layout; }
  const Datum& find_datum(const abi::Request& request);
  const ParameterBlock& find_block(const abi::Request& request);
  double input_value(int input) const;
  void drop_observation_guards();
  void add_inputs(const ParameterBlock& block);

  const Library& library_;
  const Arguments& arguments_;
  const Layout* known_layout_ = nullptr;
  bool recording_ = false;

  std::vector<NodeId> input_nodes_;  // on the template's scale
  std::vector<NodeId> log_priors_, log_jacobians_;
  Objects objects_;
  // What the latest answer to the template points into.
  Shape shape_;
  std::vector<double> values_;
  std::vector<NodeId> nodes_;

  std::exception_ptr refusal_;
  std::string failure_;
  std::vector<std::uint64_t> frames_;
};

}  // namespace tmbpy
