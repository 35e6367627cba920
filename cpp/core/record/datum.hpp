// An entry of the data, or a report: anything that R would pass.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/model.hpp"

namespace tmbpy {

using Shape = std::vector<std::int64_t>;

inline std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const auto extent : shape) count *= extent;
  return count;
}

// How the user would write an entry, such as data['y'].
inline std::string label(const std::string& argument, const std::string& name) { return argument + "['" + name + "']"; }

struct Array {
  std::vector<double> values;  // column-major
  Shape shape;
};

template <class T>
using ByName = std::map<std::string, T>;

// See abi::Object.
struct Datum {
  Array array = {};
  // Why it is not an array of numbers. That is an error only if the template reads it as one.
  std::string unreadable = {};
  int levels = 0;
  // The codes of numbered categories. Read as measurements, they would pass for those numbers.
  bool coded = false;
  std::optional<std::string> text = {};
  std::vector<int> column_starts = {}, rows = {};
  bool is_list = false;
  std::vector<Datum> items = {};
  std::vector<std::string> names = {};
};

Datum copy_of(const abi::Object& object);

// Shows data to a template. They must outlive this.
class Objects {
 public:
  abi::Object* add(const std::string& label, const Datum& datum);
  abi::Object* add(const std::string& label, const Array& array);

  template <class T>
  abi::Object* add(const std::string& label, const ByName<T>& entries) {
    Node& list = add_list(label);
    for (const auto& [name, entry] : entries) add_item(list, name.c_str(), add(tmbpy::label(label, name), entry));
    return &list.object;
  }

 private:
  struct Node {
    abi::Object object;
    std::string label;
    std::vector<abi::Object*> items;
    std::vector<const char*> names;
  };

  Node& add_node(const std::string& label, const Array& array);
  Node& add_list(const std::string& label);
  static void add_item(Node& list, const char* name, abi::Object* item);

  std::deque<Node> nodes_;
};

}  // namespace tmbpy
