#include "bindings/bindings.h"
namespace panoloom::bindings {
void BindKernels(py::module_&) {}
}  // namespace panoloom::bindings
