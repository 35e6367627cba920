#include "bindings/bindings.hpp"
#include "core/error.hpp"
#include "core/run/instruction_set.hpp"
#include "core/run/threads.hpp"

namespace tmbpy::bindings {
namespace {

// Set from Python, which knows the exception classes and can turn a stack into a line. It is never released.
py::handle make_exception;

void translate(std::exception_ptr pointer) {
  try {
    std::rethrow_exception(pointer);
  } catch (const Error& error) {
    const py::object exception = make_exception(error);
    py::set_error(py::type::of(exception), exception);
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::enum_<Error::Kind>(module, "FailureKind")
      .value("input", Error::Kind::input)
      .value("template_run", Error::Kind::template_run)
      .value("too_large", Error::Kind::too_large);
  py::class_<Error>(module, "Failure")
      .def_readonly("kind", &Error::kind)
      .def_property_readonly("message", [](const Error& error) { return py::bytes(error.what()); })
      .def_readonly("missing", &Error::missing)
      .def_readonly("given", &Error::given)
      .def_readonly("library", &Error::library)
      .def_readonly("frames", &Error::frames);
  module.def("set_exception_factory", [](py::function factory) {
    make_exception = factory.release();
    py::register_local_exception_translator(translate);
  });

  module.def("instruction_sets", [] {
    std::vector<std::string> names;
    for (const InstructionSet& set : instruction_sets()) names.push_back(set.name);
    return names;
  });

  module.def("usable_cores", usable_cores);
  bind_problem(module);
  bind_objectives(module);
  bind_sampling(module);
}

}  // namespace tmbpy::bindings
