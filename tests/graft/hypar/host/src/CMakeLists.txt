file(GLOB sources */*.c */*.cpp)
add_library(parts STATIC ${sources})
add_executable(HyPar main.c)
target_link_libraries(HyPar parts m)
