cmake_minimum_required(VERSION 3.22)
project(poisson7 VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Distributed multigrid Poisson benchmark for GPU clusters")

option(P7_CUDA "Build the CUDA back end if a CUDA compiler is found" ON)
option(P7_TESTS "Build the C tests if cmocka is found" ${PROJECT_IS_TOP_LEVEL})
option(P7_WERROR "Treat warnings as errors" OFF)
option(P7_SANITIZE "Build the C code with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(solver/cmake/Toolchain.cmake)
include(solver/cmake/Dependencies.cmake)
include(solver/cmake/Scotch.cmake)
include(solver/cmake/Kernels.cmake)
include(solver/cmake/BuildInfo.cmake)
include(solver/cmake/Library.cmake)

# Everything of the program but main and the wrappers of MPI's waits, which the tests link too.
set(waits ${PROJECT_SOURCE_DIR}/app/watchdog/waits.c)
p7_collect_sources(program_sources mesh io app)
list(REMOVE_ITEM program_sources ${PROJECT_SOURCE_DIR}/app/main.c ${waits})
add_library(p7_program STATIC ${program_sources})
target_link_libraries(p7_program PUBLIC p7_solver HDF5::HDF5 PkgConfig::JANSSON ZLIB::ZLIB
                      Threads::Threads ${CMAKE_DL_LIBS} PRIVATE p7_scotch)

add_executable(poisson7 app/main.c ${waits})
file(STRINGS ${waits} wrapped REGEX "^WRAP")
list(TRANSFORM wrapped REPLACE "^[^M]*(MPI_[A-Za-z]+).*" "LINKER:--wrap=\\1")
target_link_options(poisson7 PRIVATE ${wrapped})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${waits})
target_link_libraries(poisson7 PRIVATE p7_program)
if(P7_SANITIZE)
  target_sources(poisson7 PRIVATE tests/support/sanitized_mpi.c)
endif()

include(solver/adapters/amgx/Amgx.cmake)
add_subdirectory(solver/adapters/petsc)
include(solver/cmake/Install.cmake)

if(P7_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
