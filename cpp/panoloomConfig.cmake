include(CMakeFindDependencyMacro)
enable_language(C)  # SuiteSparse 7, which Ceres may bring, looks for OpenMP in C.
find_dependency(Eigen3 CONFIG)
find_dependency(Ceres CONFIG)
find_dependency(hwy CONFIG)
find_dependency(TBB CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/panoloomTargets.cmake)
