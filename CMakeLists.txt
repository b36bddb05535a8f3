cmake_minimum_required(VERSION 3.22...4.0)

file(STRINGS python/panoloom/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
# C is for SuiteSparse 7, which a system's Ceres may bring, and which looks for OpenMP in C.
project(panoloom VERSION ${version} LANGUAGES C CXX)

option(PANOLOOM_PYTHON "Build the Python extension, and install it instead of the library" OFF)
option(PANOLOOM_WERROR "Treat compiler warnings as errors" OFF)
option(PANOLOOM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PANOLOOM_WERROR})

include(GNUInstallDirs)
include(third_party/dependencies.cmake)

if(MSVC)
  add_compile_options(/utf-8 /bigobj /permissive-)
  add_compile_definitions(NOMINMAX)
else()
  # Nothing reads errno or the floating-point flags, and without them roots and loops vectorise.
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
                      -fno-trapping-math)
endif()
if(PANOLOOM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize=vptr
                      -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/panoloom/*.cc)
add_library(panoloom_core STATIC ${core_sources})
add_library(panoloom::core ALIAS panoloom_core)
set_target_properties(panoloom_core PROPERTIES EXPORT_NAME core)
target_compile_features(panoloom_core PUBLIC cxx_std_20)
target_include_directories(panoloom_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(panoloom_core PUBLIC Eigen3::Eigen PRIVATE Ceres::ceres hwy::hwy TBB::tbb)
# The kernels keep vectors in arrays and structs, which SVE's sizeless ones cannot be. Arm uses NEON.
set(sizeless_targets "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_definitions(panoloom_core PRIVATE ${sizeless_targets})

if(PANOLOOM_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cc)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_compile_definitions(_core PRIVATE ${sizeless_targets})
  target_link_libraries(_core PRIVATE panoloom_core hwy::hwy)
  install(TARGETS _core DESTINATION panoloom)
  set(library_part COMPONENT library EXCLUDE_FROM_ALL)
endif()

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/panoloom)
write_basic_package_version_file(panoloomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS panoloom_core EXPORT panoloom ARCHIVE ${library_part})
install(EXPORT panoloom NAMESPACE panoloom:: FILE panoloomTargets.cmake DESTINATION ${config_folder}
        ${library_part})
install(FILES cpp/panoloomConfig.cmake ${PROJECT_BINARY_DIR}/panoloomConfigVersion.cmake
        DESTINATION ${config_folder} ${library_part})
# The headers that are left out need Ceres or are the kernels' own.
install(DIRECTORY cpp/panoloom TYPE INCLUDE ${library_part}
        FILES_MATCHING PATTERN *.h REGEX "(_simd|_costs?)\\.h$" EXCLUDE)
