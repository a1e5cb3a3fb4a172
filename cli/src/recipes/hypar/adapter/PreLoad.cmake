# Added by `gridgraft graft`, and removed by `gridgraft graft --undo`. CMake reads this before CMakeLists.txt.

# The cache outlasts the graft, so it names a file that does nothing once that is gone.
if(NOT EXISTS "${CMAKE_BINARY_DIR}/gridgraft.cmake")
  file(WRITE "${CMAKE_BINARY_DIR}/gridgraft.cmake" "include(\"\${PROJECT_SOURCE_DIR}/gridgraft/graft.cmake\" OPTIONAL)\n")
endif()
set(CMAKE_PROJECT_HyPar_INCLUDE "${CMAKE_BINARY_DIR}/gridgraft.cmake" CACHE FILEPATH "Adds gridgraft's adapter")
