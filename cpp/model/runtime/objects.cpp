// The stand-in for R's objects.
#include <deque>
#include <map>

#include "abi/missing.hpp"
#include "runtime/run.hpp"
#include "tmbpy/objective.hpp"

namespace tmbpy::model {
namespace {

struct Owned : abi::Object {
  std::vector<double> values;
  Shape shape;
  std::string characters;
  std::vector<int> indices;
  std::vector<SEXP> item_list;
  std::vector<const char*> name_list;
};

std::deque<Owned> owned_objects;
std::map<SEXP, std::vector<int>> integer_views;

Owned* own(SEXP x) { return x && !*x->label ? static_cast<Owned*>(x) : nullptr; }
std::string called(SEXP x) { return !x ? "NULL" : own(x) ? "the object" : x->label; }

std::string described(SEXP x) {
  if (!x || x->unreadable) return x ? called(x) + x->unreadable : "it is given NULL";
  std::string shape;
  for (int axis = 0; axis < x->array.rank; axis++) shape += (axis ? ", " : "") + std::to_string(x->array.shape[axis]);
  return called(x) + (shape.empty() ? " is a number" : " is an array of shape (" + shape + ")");
}

[[noreturn]] void fail_object(const char* reader, const char* needed, SEXP x) {
  fail(std::string(reader) + " needs " + needed + ", but " + described(x));
}

Owned& changeable(SEXP x) {
  if (!own(x)) fail(called(x) + " cannot be changed");
  return *own(x);
}

// What a template has written through INTEGER counts once it is reported.
void store_integers() {
  for (const auto& [x, integers] : integer_views)
    if (own(x)) std::copy(integers.begin(), integers.end(), own(x)->values.begin());
}

abi::Object symbol(const char* name) {
  abi::Object object{"a symbol", " is a symbol"};
  object.text = name;
  return object;
}

abi::Object symbols[] = {symbol("names"), symbol("dim"), symbol("levels")};

}  // namespace

void release_objects() {
  owned_objects.clear();
  integer_views.clear();
}

SEXP make_numbers(const Shape& shape) {
  Owned& object = owned_objects.emplace_back();
  object.shape = shape;
  object.array = {nullptr, object.shape.data(), static_cast<int>(shape.size())};
  if ((dimensions(object.array) < 0).any()) fail("an R object cannot have a negative size");
  object.values.resize(dimensions(object.array).prod());
  object.array.values = object.values.data();
  return &object;
}

SEXP make_sparse(Extent shape, const std::vector<Entry<double>>& entries) {
  Owned& object = *own(make_numbers({static_cast<std::int64_t>(entries.size())}));
  object.indices.resize(shape.cols + 1);
  for (std::size_t k = 0; k < entries.size(); k++) {
    object.values[k] = entries[k].value;
    object.indices[entries[k].column + 1]++;
    object.indices.push_back(entries[k].row);
  }
  std::partial_sum(object.indices.begin(), object.indices.begin() + shape.cols + 1, object.indices.begin());
  object.shape = {shape.rows, shape.cols};
  object.array = {object.values.data(), object.shape.data(), 2};
  object.column_starts = object.indices.data();
  object.rows = object.column_starts + shape.cols + 1;
  object.unreadable = " is a sparse matrix";
  return &object;
}

abi::Array numbers_of(SEXP x, const char* reader, int rank) {
  if (!Rf_isNumeric(x) || (rank == 2 && x->array.rank != 2)) fail_object(reader, rank == 2 ? "a matrix" : "numbers", x);
  return x->array;
}

std::vector<Entry<double>> entries_of(SEXP x, const char* reader) {
  if (!Rf_isS4(x)) return numbers_of(x, reader, 2), entries_of(asMatrix<double>(x));
  std::vector<Entry<double>> entries;
  for (int j = 0; j < x->array.shape[1]; j++)
    for (int k = x->column_starts[j]; k < x->column_starts[j + 1]; k++)
      entries.push_back({x->rows[k], j, x->array.values[k]});
  return entries;
}

vector<int> dimensions(const abi::Array& array) {
  return array.rank == 0 ? std::vector{1} : std::vector<int>(array.shape, array.shape + array.rank);
}

int whole_number(double x, SEXP source) {
  if (abi::is_missing_in_r(x)) return R_NaInt;
  if (!(x >= R_NaInt && x <= std::numeric_limits<int>::max() && x == std::trunc(x)))
    fail("whole numbers are needed, but " + called(source) + " has " + std::to_string(x));
  return static_cast<int>(x);
}

}  // namespace tmbpy::model

using namespace tmbpy::model;

const SEXP R_NamesSymbol = &symbols[0], R_DimSymbol = &symbols[1], R_LevelsSymbol = &symbols[2];

int LENGTH(SEXP x) {
  return !x ? 0 : x->is_list ? int(x->item_count) : x->unreadable ? 1 : dimensions(x->array).prod();
}

SEXPTYPE TYPEOF(SEXP x) {
  if (!x) return NILSXP;
  if (x->text ||
      (x->item_count > 0 && std::all_of(x->items, x->items + x->item_count, [](SEXP item) { return item->text; })))
    return STRSXP;
  return x->is_list ? VECSXP : x->unreadable ? S4SXP : REALSXP;
}

double* REAL(SEXP x) { return const_cast<double*>(numbers_of(x, "REAL").values); }

int* INTEGER(SEXP x) {
  if (!integer_views.count(x)) integer_views[x] = asVector<int>(x);
  return integer_views[x].data();
}

// A Python list of numbers has become an array on its way here.
SEXP VECTOR_ELT(SEXP list, R_xlen_t position) {
  if (!list || (list->unreadable && !list->is_list && !list->text)) fail_object("VECTOR_ELT", "a list", list);
  if (!list->is_list && list->array.rank > 1) fail_object("VECTOR_ELT", "a list", list);
  check_index("index", position, LENGTH(list));
  return list->is_list ? list->items[position] : list->text ? list : Rf_ScalarReal(list->array.values[position]);
}

SEXP SET_VECTOR_ELT(SEXP list, R_xlen_t position, SEXP item) {
  check_index("index", position, changeable(list).item_count);
  if (item) list->items[position] = item;
  return item;
}

const char* CHAR(SEXP text) {
  if (!text || !text->text) fail_object("the template", "text", text);
  return text->text;
}

SEXP Rf_mkChar(const char* text) {
  Owned& object = owned_objects.emplace_back();
  object.text = (object.characters = text).c_str();
  object.unreadable = " is text";
  return &object;
}

SEXP Rf_allocVector(SEXPTYPE type, R_xlen_t length) {
  Owned& object = *own(make_numbers({length}));
  if (type != VECSXP && type != STRSXP) return &object;
  object.item_list.assign(length, make_numbers({0}));
  object.items = object.item_list.data();
  object.item_count = length;
  object.is_list = true;
  object.unreadable = " is a list";
  return &object;
}

SEXP Rf_allocMatrix(SEXPTYPE, int rows, int cols) { return make_numbers({rows, cols}); }

SEXP Rf_ScalarReal(double value) {
  const SEXP object = make_numbers(Shape{});
  *REAL(object) = value;
  return object;
}

SEXP Rf_getAttrib(SEXP x, SEXP symbol) {
  const std::string name = CHAR(symbol);
  if (!x) return nullptr;
  if (name == "dim" && x->array.rank > 1) return asSEXP(dimensions(x->array));
  const bool wants_names = name == "names" && x->names;
  if (!wants_names && !(name == "levels" && x->levels > 0)) return nullptr;
  const SEXP texts = Rf_allocVector(STRSXP, wants_names ? x->item_count : x->levels);
  for (int i = 0; i < LENGTH(texts); i++)
    texts->items[i] = Rf_mkChar(wants_names ? x->names[i] : std::to_string(i + 1).c_str());
  return texts;
}

// Attributes other than these two are dropped.
SEXP Rf_setAttrib(SEXP x, SEXP symbol, SEXP value) {
  const std::string name = CHAR(symbol);
  if (name == "names" && changeable(x).is_list) {
    own(x)->name_list.clear();
    for (int i = 0; i < LENGTH(x); i++) own(x)->name_list.push_back(CHAR(STRING_ELT(value, i)));
    x->names = own(x)->name_list.data();
  } else if (name == "dim" && !changeable(x).unreadable) {
    store_integers();
    const vector<int> extents = asVector<int>(value);
    if (extents.prod() != LENGTH(x) || (extents < 0).any())
      fail_sizes("setAttrib", {LENGTH(x), 1}, {extents.prod(), 1});
    own(x)->shape.assign(extents.begin(), extents.end());
    x->array = {x->array.values, own(x)->shape.data(), static_cast<int>(extents.size())};
  }
  return x;
}

void Rf_defineVar(SEXP symbol, SEXP value, SEXP) {
  store_integers();
  report(CHAR(symbol), value);
}

int Rf_nrows(SEXP x) { return x && x->array.rank > 1 ? int(x->array.shape[0]) : LENGTH(x); }
int Rf_ncols(SEXP x) { return x && x->array.rank > 1 ? int(x->array.shape[1]) : 1; }

void RObjectTestExpectedType(SEXP x, RObjectTester is_expected, const char* name) {
  if (!is_expected || is_expected(x)) return;
  if (!x) fail(std::string("the data lack '") + name + "'");
  const char* needed = is_expected == Rf_isMatrix       ? "a matrix"
                       : is_expected == isNumericScalar ? "one number"
                       : is_expected == Rf_isNumeric    ? "numbers"
                                                        : "another kind of value";
  fail_object("the template", needed, x);
}

SEXP getListElement(SEXP list, const char* name, RObjectTester is_expected) {
  if (list && !list->is_list) fail_object("getListElement", "a mapping", list);
  SEXP found = nullptr;
  for (int i = LENGTH(list); i-- > 0;)
    if (list->names && std::strcmp(list->names[i], name) == 0) found = list->items[i];
  if (!found && is_expected && !is_expected(found)) fail("there is no " + called(list) + "['" + name + "']");
  RObjectTestExpectedType(found, is_expected, name);
  return found;
}

int getListInteger(SEXP list, const char* name, int otherwise) {
  const SEXP found = getListElement(list, name);
  return found ? Rf_asInteger(found) : otherwise;
}
