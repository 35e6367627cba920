#include "core/record/datum.hpp"

namespace tmbpy {

Datum copy_of(const abi::Object& object) {
  Datum datum;
  if (object.text) datum.text = object.text;
  datum.is_list = object.is_list;
  for (std::int64_t i = 0; i < object.item_count; i++) {
    datum.items.push_back(copy_of(*object.items[i]));
    if (object.names) datum.names.emplace_back(object.names[i]);
  }
  if (object.unreadable) datum.unreadable = object.unreadable;
  if (object.unreadable && !object.column_starts) return datum;

  const auto& [values, shape, rank] = object.array;
  datum.array.shape.assign(shape, shape + rank);
  const std::size_t count = object.column_starts ? object.column_starts[shape[1]] : element_count(datum.array.shape);
  datum.array.values.assign(values, values + count);
  if (object.column_starts) {
    datum.column_starts.assign(object.column_starts, object.column_starts + shape[1] + 1);
    datum.rows.assign(object.rows, object.rows + count);
  }
  return datum;
}

abi::Object* Objects::add(const std::string& label, const Array& array) { return &add_node(label, array).object; }

abi::Object* Objects::add(const std::string& label, const Datum& datum) {
  Node& node = add_node(label, datum.array);
  abi::Object& object = node.object;
  if (!datum.unreadable.empty()) object.unreadable = datum.unreadable.c_str();
  if (datum.text) object.text = datum.text->c_str();
  if (!datum.column_starts.empty()) object.column_starts = datum.column_starts.data();
  object.rows = datum.rows.data();
  object.levels = datum.levels;
  object.is_list = datum.is_list;
  for (std::size_t i = 0; i < datum.items.size(); i++) {
    const char* name = datum.names.empty() ? nullptr : datum.names[i].c_str();
    add_item(node, name, add(name ? tmbpy::label(label, name) : label + "[" + std::to_string(i) + "]", datum.items[i]));
  }
  return &object;
}

Objects::Node& Objects::add_node(const std::string& label, const Array& array) {
  Node& node = nodes_.emplace_back();
  node.object.label = (node.label = label).c_str();
  node.object.array = {array.values.data(), array.shape.data(), static_cast<int>(array.shape.size())};
  return node;
}

Objects::Node& Objects::add_list(const std::string& label) {
  Node& node = add_node(label, {});
  node.object.unreadable = " is a mapping";
  node.object.is_list = true;
  return node;
}

void Objects::add_item(Node& list, const char* name, abi::Object* item) {
  list.items.push_back(item);
  if (name) list.names.push_back(name);
  list.object.items = list.items.data();
  list.object.names = name ? list.names.data() : nullptr;
  list.object.item_count++;
}

}  // namespace tmbpy
