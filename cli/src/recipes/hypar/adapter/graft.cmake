# Adds the adapter to a build by CMake. This is read just after HyPar's project(), as PreLoad.cmake has arranged.

if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "A grafted HyPar needs CMake 3.19 or later, or autotools. `gridgraft graft --undo` removes the graft.")
endif()

function(gridgraft_add_adapter)
  set(adapter "${PROJECT_SOURCE_DIR}/gridgraft")
  set(work "${PROJECT_BINARY_DIR}/.gridgraft")
  include("${adapter}/paths.cmake")

  # Each build looks at HyPar's source again. The header is written only if it changes.
  add_custom_target(gridgraft_parts
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${work}"
    COMMAND "${GRAFT_COMMAND}" parts "${work}/parts.h" "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS "${work}/parts.h"
    VERBATIM)
  add_dependencies(HyPar gridgraft_parts)

  target_sources(HyPar PRIVATE "${adapter}/steps.cpp" "${adapter}/weights.cpp" "${adapter}/shim.c")
  target_include_directories(HyPar PRIVATE "${work}" "${adapter}")
  list(TRANSFORM GRAFT_WRAPS PREPEND "LINKER:--wrap=")
  target_link_options(HyPar PRIVATE ${GRAFT_WRAPS})
  set_property(TARGET HyPar APPEND PROPERTY LINK_LIBRARIES "${GRAFT_LIBRARY}" pthread dl rt util)
  get_filename_component(folder "${GRAFT_LIBRARY}" DIRECTORY)
  set_property(TARGET HyPar APPEND PROPERTY INSTALL_RPATH "${folder}")
endfunction()

# The target does not exist yet.
cmake_language(DEFER CALL gridgraft_add_adapter)
