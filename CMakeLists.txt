cmake_minimum_required(VERSION 3.22)
project(poisson7 VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Distributed multigrid Poisson benchmark for GPU clusters")

option(P7_CUDA "Build the CUDA back end if a CUDA compiler is found" ON)
option(P7_WERROR "Treat warnings as errors" OFF)
option(P7_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(solver/cmake/Toolchain.cmake)
include(solver/cmake/Kernels.cmake)
include(solver/cmake/BuildInfo.cmake)

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
set(HDF5_PREFER_PARALLEL ON CACHE BOOL "Take a parallel HDF5 if there is one")
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

p7_collect_sources(solver_sources solver)
add_library(p7_solver STATIC ${solver_sources})
target_link_libraries(p7_solver PUBLIC p7_flags MPI::MPI_C OpenMP::OpenMP_C PkgConfig::HWLOC m)
if(CMAKE_CUDA_COMPILER)
  target_link_libraries(p7_solver PUBLIC CUDA::cudart_static CUDA::cusparse)
endif()

p7_collect_sources(program_sources mesh io app)
list(FILTER program_sources EXCLUDE REGEX "/app/main\\.c$")
add_library(p7_program STATIC ${program_sources} solver/base/settings.c)
target_link_libraries(p7_program PUBLIC p7_solver HDF5::HDF5 PkgConfig::JANSSON ZLIB::ZLIB)

if(EXISTS ${PROJECT_SOURCE_DIR}/app/main.c)
  add_executable(poisson7 app/main.c)
  target_link_libraries(poisson7 PRIVATE p7_program)
endif()

enable_testing()
add_subdirectory(tests)
