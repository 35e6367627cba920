// The Python module's parts. They convert values and release the GIL; names and checks live in Python.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace tmbpy::bindings {

namespace py = pybind11;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_problem(py::module_& module);
void bind_objectives(py::module_& module);
void bind_sampling(py::module_& module);

}  // namespace tmbpy::bindings
