# One program, since linking takes longer than compiling. MAKA_FUZZ_TARGET picks what it fuzzes.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(maka-fuzz ${sources})
target_link_libraries(maka-fuzz PRIVATE maka_helper)
target_link_options(maka-fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(maka-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
