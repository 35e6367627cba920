#include "core/record/problem.hpp"

#include "bindings/bindings.hpp"

using ColumnMajor = pybind11::array_t<double, pybind11::array::f_style | pybind11::array::forcecast>;

template <>
struct pybind11::detail::type_caster<tmbpy::Array> {
  PYBIND11_TYPE_CASTER(tmbpy::Array, const_name("numpy.ndarray"));

  bool load(handle source, bool) {
    const auto array = ColumnMajor::ensure(source);
    if (array) value = {{array.data(), array.data() + array.size()}, {array.shape(), array.shape() + array.ndim()}};
    return static_cast<bool>(array);
  }

  static handle cast(const tmbpy::Array& array, return_value_policy, handle) {
    return ColumnMajor(array.shape, array.values.data()).release();
  }
};

namespace tmbpy::bindings {
namespace {

template <class T>
py::array_t<T> to_numpy(const std::vector<T>& values) {
  return py::array_t<T>(std::ssize(values), values.data());
}

void bind_formula(py::module_& module) {
  py::enum_<Op>(module, "Op")
      .value("add", Op::add)
      .value("sub", Op::sub)
      .value("mul", Op::mul)
      .value("div", Op::div)
      .value("neg", Op::neg)
      .value("exp", Op::exp)
      .value("log", Op::log)
      .value("log1p", Op::log1p)
      .value("tanh", Op::tanh);
  static constexpr auto add = [](Formula& formula, Node node) {
    formula.nodes.push_back(node);
    return formula.nodes.size() - 1;
  };
  py::class_<Formula>(module, "Formula")
      .def(py::init())
      .def("input", [](Formula& formula) { return add(formula, {Op::input, 0, 0}); })
      .def("constant", [](Formula& formula, double value) { return add(formula, Node::constant(value)); })
      .def("apply", [](Formula& formula, Op op, NodeId a, NodeId b) { return add(formula, {op, a, b}); });
}

}  // namespace

void bind_problem(py::module_& module) {
  bind_formula(module);
  py::class_<Library>(module, "Library").def(py::init<std::string>());

  py::class_<Datum>(module, "Datum")
      .def(py::init())
      .def_readwrite("unreadable", &Datum::unreadable)
      .def_readwrite("levels", &Datum::levels)
      .def_readwrite("coded", &Datum::coded)
      .def_readwrite("text", &Datum::text)
      .def_readwrite("column_starts", &Datum::column_starts)
      .def_readwrite("rows", &Datum::rows)
      .def_readwrite("is_list", &Datum::is_list)
      .def_readwrite("items", &Datum::items)
      .def_readwrite("names", &Datum::names)
      .def_property(
          "stored_values", [](const Datum& datum) { return to_numpy(datum.array.values); },
          [](Datum& datum, Array values) { datum.array.values = std::move(values.values); })
      .def_property(
          "shape", [](const Datum& datum) { return datum.array.shape; },
          [](Datum& datum, Shape shape) { datum.array.shape = std::move(shape); });

  py::class_<Arguments>(module, "Arguments")
      .def(py::init())
      .def_readwrite("data", &Arguments::data)
      .def_readwrite("updatable", &Arguments::updatable)
      .def_readwrite("parameters", &Arguments::parameters)
      .def_readwrite("map", &Arguments::map)
      .def_readwrite("lower", &Arguments::lower)
      .def_readwrite("upper", &Arguments::upper)
      .def_readwrite("random", &Arguments::random)
      .def_readwrite("observation", &Arguments::observation)
      .def_readwrite("integrated", &Arguments::integrated)
      .def_readwrite("profiled", &Arguments::profiled)
      .def_readwrite("normalize", &Arguments::normalize)
      .def_readwrite("posterior", &Arguments::posterior)
      .def_readwrite("log_priors", &Arguments::log_priors);

  py::class_<ParameterBlock>(module, "ParameterBlock")
      .def_readonly("name", &ParameterBlock::name)
      .def_readonly("random", &ParameterBlock::random)
      .def_readonly("updatable", &ParameterBlock::updatable)
      .def_readonly("input_count", &ParameterBlock::input_count)
      .def_property_readonly("inputs", [](const ParameterBlock& block) { return to_numpy(block.inputs); });

  py::class_<Quantity>(module, "Quantity")
      .def_readonly("name", &Quantity::name)
      .def_readonly("shape", &Quantity::shape);

  py::classh<Problem>(module, "Problem")
      .def(py::init<Library, Arguments>(), WithoutGil())
      .def_property_readonly("blocks", [](const Problem& problem) -> auto& { return problem.layout().blocks; })
      .def_property_readonly("quantities",
                             [](const Problem& problem) -> auto& { return problem.first_tape()->quantities; })
      .def_property_readonly("start", [](const Problem& problem) { return to_numpy(problem.start()); })
      .def_property_readonly("lower", [](const Problem& problem) { return to_numpy(problem.layout().lower); })
      .def_property_readonly("upper", [](const Problem& problem) { return to_numpy(problem.layout().upper); })
      .def_property_readonly("data_read", &Problem::data_read)
      .def_property_readonly("data_defaulted", &Problem::data_defaulted)
      .def_property_readonly("guard_count", [](const Problem& problem) { return problem.first_tape()->guards.size(); })
      .def_property_readonly("data_updatable", &Problem::data_updatable)
      .def_property_readonly("warnings", &Problem::warnings)
      .def("log_prior", [](const Problem& problem, const Array& point) { return problem.log_prior(point.values); })
      .def("inputs", [](const Problem& problem, bool random) { return to_numpy(problem.layout().inputs(random)); })
      .def("input_name", [](const Problem& problem, int input) { return problem.layout().input_name(input); })
      .def(
          "report",
          [](const Problem& problem, const Array& point, std::optional<std::uint64_t> seed) {
            return problem.report(point.values, seed);
          },
          WithoutGil());
}

}  // namespace tmbpy::bindings
