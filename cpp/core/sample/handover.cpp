#include "core/sample/handover.hpp"

#include <fstream>

#include "core/objective/joint.hpp"
#include "core/objective/laplace.hpp"

namespace tmbpy {
namespace {

struct Handover {
  std::string library;
  Arguments arguments;
  bool laplace = false;
  std::vector<double> anchor;
};

// Each type's fields are listed once, for writing and reading alike.
class Archive {
 public:
  Archive(const std::string& path, bool writes) : writes_(writes) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_.open(path, std::ios::binary | (writes ? std::ios::out : std::ios::in));
  }

  void whole(Handover& handover) {
    Arguments& given = handover.arguments;
    fields(handover.library, handover.laplace, handover.anchor, given.data, given.parameters, given.map, given.lower,
           given.upper, given.updatable, given.random, given.posterior, given.log_priors);
    file_.close();
  }

 private:
  template <class... Fields>
  void fields(Fields&... each) {
    (field(each), ...);
  }

  template <class T>
    requires std::is_scalar_v<T>
  void field(T& value) {
    auto* bytes = reinterpret_cast<char*>(&value);
    writes_ ? void(file_.write(bytes, sizeof value)) : void(file_.read(bytes, sizeof value));
  }

  template <std::ranges::contiguous_range Sequence>
  void field(Sequence& sequence) {
    std::size_t size = sequence.size();
    field(size);
    sequence.resize(size);
    for (auto& element : sequence) field(element);
  }

  template <class T>
  void field(ByName<T>& named) {
    std::vector<std::pair<std::string, T>> entries(named.begin(), named.end());
    field(entries);
    named = {entries.begin(), entries.end()};
  }

  void field(std::set<std::string>& names) {
    std::vector<std::string> entries(names.begin(), names.end());
    field(entries);
    names = {entries.begin(), entries.end()};
  }

  template <class T>
  void field(std::optional<T>& maybe) {
    bool given = maybe.has_value();
    field(given);
    if (given) field(maybe ? *maybe : maybe.emplace());
  }

  template <class T>
  void field(std::pair<std::string, T>& entry) {
    fields(entry.first, entry.second);
  }

  void field(Array& array) { fields(array.values, array.shape); }
  void field(Datum& datum) {
    fields(datum.array, datum.unreadable, datum.levels, datum.coded, datum.text, datum.column_starts, datum.rows,
           datum.is_list, datum.items, datum.names);
  }
  void field(Formula& formula) { field(formula.nodes); }
  void field(Node& node) { fields(node.op, node.a, node.b); }

  std::fstream file_;
  bool writes_;
};

}  // namespace

void write_handover(const std::string& path, const Problem& problem, bool laplace, const std::vector<double>& anchor) {
  Handover handover{problem.library().path, problem.arguments(), laplace, anchor};
  Archive(path, /*writes=*/true).whole(handover);
}

std::unique_ptr<Objective> read_handover(const std::string& path) {
  Handover handover;
  Archive(path, /*writes=*/false).whole(handover);
  const auto problem = std::make_shared<Problem>(Library(handover.library), std::move(handover.arguments));
  if (!handover.laplace) return std::make_unique<Joint>(problem);
  auto marginal = std::make_unique<Laplace>(problem);
  if (!handover.anchor.empty())
    marginal->anchor_at(Vector::Map(handover.anchor.data(), std::ssize(handover.anchor)), true);
  return marginal;
}

}  // namespace tmbpy
