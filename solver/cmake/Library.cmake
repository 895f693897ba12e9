# libpoisson7, compiled once and linked as p7_solver (static: the program's and the tests') and as
# p7_shared.
p7_collect_sources(solver_sources solver)
list(FILTER solver_sources EXCLUDE REGEX "/solver/(examples|adapters/[^/]*)/[^/]*$")
add_library(p7_objects OBJECT ${solver_sources})
target_link_libraries(p7_objects PUBLIC p7_flags MPI::MPI_C OpenMP::OpenMP_C PkgConfig::HWLOC
                      PkgConfig::JANSSON m)

# What a program outside this build adds to the static library, beside MPI.
set(p7_static_needs ${OpenMP_C_LIBRARIES} ${HWLOC_LINK_LIBRARIES} ${JANSSON_LINK_LIBRARIES} -lm)
if(CMAKE_CUDA_COMPILER)
  target_link_libraries(p7_objects PUBLIC CUDA::cudart_static CUDA::cusparse)
  list(APPEND p7_static_needs ${CUDA_cudart_static_LIBRARY} ${CUDA_cusparse_LIBRARY}
       -lstdc++ -ldl -lrt -lpthread)
  # Only NCCL's header is needed here: the library is loaded by the runs that use it.
  option(P7_NCCL "Build the NCCL transport if nccl.h is found" ON)
  find_path(P7_NCCL_INCLUDE_DIR nccl.h PATH_SUFFIXES include
            HINTS ${NCCL_ROOT} ENV NCCL_ROOT ENV NCCL_HOME ${CUDAToolkit_INCLUDE_DIRS})
  if(P7_NCCL AND P7_NCCL_INCLUDE_DIR)
    set_source_files_properties(${PROJECT_SOURCE_DIR}/solver/backend/cuda/nccl.cu PROPERTIES
      COMPILE_DEFINITIONS "P7_NCCL_HEADER=\"${P7_NCCL_INCLUDE_DIR}/nccl.h\"")
  else()
    message(STATUS "poisson7: no NCCL transport (it needs P7_NCCL=ON and nccl.h; set NCCL_ROOT)")
  endif()
endif()

add_library(p7_solver STATIC $<TARGET_OBJECTS:p7_objects>)
target_link_libraries(p7_solver PUBLIC $<BUILD_INTERFACE:p7_objects>
                      INTERFACE "$<INSTALL_INTERFACE:${p7_static_needs}>")

add_library(p7_shared SHARED)
target_link_libraries(p7_shared PRIVATE p7_objects PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>)
# P7_API marks what is exported. This also hides the CUDA runtime and C++'s inline functions.
set(exports ${PROJECT_BINARY_DIR}/generated/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: p7_*; local: *; };\n")
target_link_options(p7_shared PRIVATE LINKER:--version-script=${exports})

foreach(target p7_solver p7_shared)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/solver>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
# The soname is that of the oldest release whose programs still run with this library.
set_target_properties(p7_shared PROPERTIES OUTPUT_NAME poisson7 EXPORT_NAME poisson7
                      VERSION ${PROJECT_VERSION} SOVERSION 0.1)
set_target_properties(p7_solver PROPERTIES OUTPUT_NAME poisson7 EXPORT_NAME static)
add_library(poisson7::poisson7 ALIAS p7_shared)
add_library(poisson7::static ALIAS p7_solver)
