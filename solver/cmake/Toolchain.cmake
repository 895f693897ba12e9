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

# Adds the flags if the language's compiler takes them all. NVIDIA's nvc, which the nvhpc module
# makes the C compiler, refuses some of GCC's.
include(CheckCompilerFlag)
function(p7_add_accepted_flags language answer)
  list(JOIN ARGN " " flags)
  check_compiler_flag(${language} ${flags} ${answer})
  if(${answer})
    target_compile_options(p7_flags INTERFACE "$<$<COMPILE_LANGUAGE:${language}>:${ARGN}>")
  endif()
endfunction()

p7_add_accepted_flags(C P7_HAS_GCC_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes)
p7_add_accepted_flags(C P7_HAS_GCC_MATH -fno-math-errno -fno-trapping-math)
# GCC's generic tuning leaves the CPU's sparse products without vector gathers. Tuning changes no
# instruction set: the wider loops are picked at run time.
if(NOT CMAKE_C_FLAGS MATCHES "-m(arch|tune)=")
  p7_add_accepted_flags(C P7_CAN_TUNE_FOR_GATHERS -mtune=icelake-server -mprefer-vector-width=512)
endif()
# Clang warns of each loop that a pragma would vectorise or unroll and that it leaves as it is.
check_compiler_flag(C -Wpass-failed P7_WARNS_OF_PRAGMAS)
if(P7_WARNS_OF_PRAGMAS)
  target_compile_options(p7_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:-Wno-pass-failed>)
endif()
if(P7_WERROR)
  p7_add_accepted_flags(C P7_HAS_WERROR -Werror)
endif()

# That choice at run time needs the compiler's attribute, and indirect functions in the C library.
include(CheckCSourceCompiles)
check_c_source_compiles([[
  __attribute__((target_clones("avx512f", "avx2", "default"))) static int twice(int n) { return 2 * n; }
  int main(int count, char **words) { return twice(count) + !words; }
  ]] P7_HAS_CLONES FAIL_REGEX "target_clones")
if(NOT P7_HAS_CLONES)
  target_compile_definitions(p7_flags INTERFACE P7_NO_CLONES)
endif()

function(p7_add_sanitizers)
  set(CMAKE_REQUIRED_LINK_OPTIONS -fsanitize=address,undefined -fno-sanitize-recover=all)
  p7_add_accepted_flags(C P7_HAS_SANITIZERS ${CMAKE_REQUIRED_LINK_OPTIONS})
  if(NOT P7_HAS_SANITIZERS)
    unset(P7_HAS_SANITIZERS CACHE)
    message(FATAL_ERROR "P7_SANITIZE: ${CMAKE_C_COMPILER} cannot build with AddressSanitizer and "
                        "UndefinedBehaviorSanitizer. Debian has Clang's in libclang-rt-dev.")
  endif()
  target_link_options(p7_flags INTERFACE ${CMAKE_REQUIRED_LINK_OPTIONS})
  target_compile_definitions(p7_flags INTERFACE P7_SANITIZED)
endfunction()
if(P7_SANITIZE)
  p7_add_sanitizers()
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
p7_add_accepted_flags(CUDA P7_HAS_HOST_WARNINGS -Xcompiler=-Wall,-Wextra)
if(P7_WERROR)
  p7_add_accepted_flags(CUDA P7_HAS_CUDA_WERROR -Werror=all-warnings)
endif()
list(LENGTH CMAKE_CUDA_ARCHITECTURES architecture_count)
if(architecture_count GREATER 1)
  p7_add_accepted_flags(CUDA P7_HAS_CUDA_THREADS --threads=4)
endif()
