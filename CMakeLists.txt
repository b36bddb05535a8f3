cmake_minimum_required(VERSION 3.22...4.0)
project(panoloom LANGUAGES CXX)

option(PANOLOOM_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PANOLOOM_WERROR})

include(third_party/dependencies.cmake)

if(NOT MSVC)
  # Nothing reads errno or the floating-point flags, and without them roots and loops vectorise.
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
                      -fno-trapping-math)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/panoloom/*.cc)
add_library(panoloom_core STATIC ${core_sources})
target_include_directories(panoloom_core PUBLIC cpp)
target_link_libraries(panoloom_core PUBLIC Eigen3::Eigen PRIVATE Ceres::ceres hwy::hwy TBB::tbb)
# The kernels keep vectors in arrays and structs, which SVE's sizeless ones cannot be. Arm uses NEON.
set(sizeless_targets "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_definitions(panoloom_core PUBLIC ${sizeless_targets})

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cc)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE panoloom_core hwy::hwy)
install(TARGETS _core DESTINATION panoloom)
