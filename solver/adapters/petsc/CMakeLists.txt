# libpoisson7_petsc.so, for the PETSc that pkg-config finds.
set(P7_PETSC petsc CACHE STRING "pkg-config's name of the PETSc to build the plug-in for, or OFF")
if(P7_PETSC)
  # pkg-config is asked at every configuration, so that another name or path takes effect.
  unset(PETSC_FOUND CACHE)
  unset(__pkg_config_checked_PETSC CACHE)
  pkg_check_modules(PETSC QUIET ${P7_PETSC}>=3.18)
endif()
if(NOT P7_PETSC OR NOT PETSC_FOUND)
  message(STATUS "poisson7: no PETSc plug-in (pkg-config must find PETSc 3.18 or later)")
  return()
endif()

add_library(p7_petsc_flags INTERFACE)
target_include_directories(p7_petsc_flags SYSTEM INTERFACE ${PETSC_INCLUDE_DIRS})
target_link_directories(p7_petsc_flags INTERFACE ${PETSC_LIBRARY_DIRS})
target_link_libraries(p7_petsc_flags INTERFACE ${PETSC_LIBRARIES} MPI::MPI_C p7_flags m)

# PETSc's header itself refuses an MPI other than its own.
try_compile(suits ${CMAKE_CURRENT_BINARY_DIR}/probe ${CMAKE_CURRENT_SOURCE_DIR}/probe.c
            CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PETSC_INCLUDE_DIRS}" LINK_LIBRARIES MPI::MPI_C)
if(NOT suits)
  message(STATUS "poisson7: no PETSc plug-in (the PETSc in ${PETSC_PREFIX} must have real scalars "
                 "in double precision and the MPI of this build)")
  return()
endif()
message(STATUS "poisson7: plug-in for PETSc ${PETSC_VERSION} in ${PETSC_PREFIX}")

add_library(poisson7_petsc SHARED device.c matrix.c messages.c modes.c options.c pc.c view.c)
target_link_libraries(poisson7_petsc PRIVATE p7_shared p7_petsc_flags)
# PetscFinalize unloads its plug-ins, while OpenMP's threads and CUDA's exit handlers live on.
target_link_options(poisson7_petsc PRIVATE LINKER:-z,nodelete)
set_target_properties(poisson7_petsc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH "$ORIGIN;${PETSC_LIBRARY_DIRS}")
install(TARGETS poisson7_petsc)
