# scripts/cross also builds these for Windows, and runs them under Wine.
find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(maka-portable-tests main.cpp ${sources})
target_link_libraries(maka-portable-tests PRIVATE maka_admission doctest::doctest)
target_compile_options(maka-portable-tests PRIVATE -O0)
set_target_properties(maka-portable-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME portable COMMAND maka-portable-tests)
