# What is installed and packaged. The tree may be moved as a whole.
set(data_dir ${CMAKE_INSTALL_DATADIR}/poisson7)

install(TARGETS poisson7)
install(TARGETS p7_shared p7_solver EXPORT poisson7Targets)
install(FILES solver/poisson7.h solver/poisson7_extended.h solver/poisson7_types.h TYPE INCLUDE)
install(FILES solver/adapters/fortran/poisson7.f90 TYPE INCLUDE)
install(DIRECTORY solver/examples inputs jobs DESTINATION ${data_dir}
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)

# Python follows the link and finds the package p7study beside the script.
file(RELATIVE_PATH jobs_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/poisson7/jobs)
set(staged ${PROJECT_BINARY_DIR}/staged)
file(MAKE_DIRECTORY ${staged})
foreach(command poisson7-study poisson7-benchmark)
  file(CREATE_LINK ${jobs_dir}/${command} ${staged}/${command} SYMBOLIC)
  install(PROGRAMS ${staged}/${command} TYPE BIN)
endforeach()

# The program writes its own man page and completion, from its option table.
function(p7_install_output option name destination)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:poisson7>\" ${option}
                                OUTPUT_FILE \"${staged}/${name}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${staged}/${name} DESTINATION ${destination})
endfunction()
p7_install_output(--man poisson7.1 ${CMAKE_INSTALL_MANDIR}/man1)
p7_install_output(--bash-completion poisson7 ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/poisson7)
configure_package_config_file(solver/cmake/poisson7Config.cmake.in ${staged}/poisson7Config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${staged}/poisson7ConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT poisson7Targets NAMESPACE poisson7:: DESTINATION ${package_dir})
install(FILES ${staged}/poisson7Config.cmake ${staged}/poisson7ConfigVersion.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE pc_mpi_flags)
list(JOIN pc_mpi_flags " " pc_mpi_flags)
list(JOIN MPI_C_LIBRARIES " " pc_mpi_libraries)
list(JOIN p7_static_needs " " pc_static_needs)
configure_file(solver/cmake/poisson7.pc.in ${staged}/poisson7.pc @ONLY)
install(FILES ${staged}/poisson7.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_CONTACT "The poisson7 project")
  set(CPACK_PACKAGE_VENDOR "The poisson7 project")
  set(CPACK_PACKAGE_DESCRIPTION ${PROJECT_DESCRIPTION})
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/\\.venv/" "/\\..*_cache/" "/__pycache__/" "/build[^/]*/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "mpi-default-bin, python3-h5py, python3-matplotlib, python3-scipy, python3-tqdm")
  include(CPack)
endif()
