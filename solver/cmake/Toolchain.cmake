# Languages, GPU generations, and the flags that all code shares (the target p7_flags).
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Installed files find the libraries of the modules that they were built with.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_library(p7_flags INTERFACE)
target_include_directories(p7_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(p7_flags INTERFACE _GNU_SOURCE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_compile_options(p7_flags INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
# NVIDIA's nvc, which the nvhpc module makes the C compiler, refuses some of GCC's options.
include(CheckCCompilerFlag)
check_c_compiler_flag("-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes" P7_HAS_GCC_WARNINGS)
check_c_compiler_flag("-fno-math-errno -fno-trapping-math" P7_HAS_GCC_MATH)
if(P7_HAS_GCC_WARNINGS)
  target_compile_options(p7_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wstrict-prototypes>")
endif()
if(P7_HAS_GCC_MATH)
  target_compile_options(p7_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-fno-math-errno;-fno-trapping-math>")
endif()
# GCC's generic tuning leaves the CPU's sparse products without vector gathers. Tuning changes no
# instruction set: the wider loops are picked at run time.
check_c_compiler_flag("-mtune=icelake-server -mprefer-vector-width=512" P7_CAN_TUNE_FOR_GATHERS)
if(P7_CAN_TUNE_FOR_GATHERS AND NOT CMAKE_C_FLAGS MATCHES "-m(arch|tune)=")
  target_compile_options(p7_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-mtune=icelake-server;-mprefer-vector-width=512>")
endif()
if(P7_WERROR)
  target_compile_options(p7_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
if(P7_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(p7_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitizers}>")
  target_link_options(p7_flags INTERFACE ${sanitizers})
endif()

if(P7_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
else()
  unset(CMAKE_CUDA_COMPILER CACHE)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "poisson7: no CUDA back end (it needs P7_CUDA=ON and a working nvcc on PATH)")
  return()
endif()

set(chosen_architectures ${CMAKE_CUDA_ARCHITECTURES} $ENV{CUDAARCHS})
enable_language(CXX CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_CUDA_COMPILER_VERSION}; poisson7 needs "
                      "12 or later. -DP7_CUDA=OFF builds for the CPU alone.")
endif()
if(NOT chosen_architectures)
  set(architectures 80-real 90) # A100; H100, and PTX that the driver compiles for later cards
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real) # B200; RTX Blackwell
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures" FORCE)
endif()
message(STATUS "poisson7: CUDA back end for the architectures ${CMAKE_CUDA_ARCHITECTURES}")
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
target_compile_definitions(p7_flags INTERFACE P7_HAVE_CUDA)
list(LENGTH CMAKE_CUDA_ARCHITECTURES architecture_count)
if(architecture_count GREATER 1)
  target_compile_options(p7_flags INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--threads=4>")
endif()
