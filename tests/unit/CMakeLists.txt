find_package(doctest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(maka-unit-tests ${sources})
target_include_directories(maka-unit-tests PRIVATE .)
target_link_libraries(maka-unit-tests PRIVATE maka_helper doctest::doctest)
# The tests' own code takes far longer to optimize than to run.
target_compile_options(maka-unit-tests PRIVATE -O0)
target_compile_definitions(maka-unit-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
set_target_properties(maka-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The test of tickets runs the compiler.
set(includes $<TARGET_PROPERTY:maka_transfer,INCLUDE_DIRECTORIES>)
set_source_files_properties(admission/ticket_test.cpp PROPERTIES COMPILE_DEFINITIONS
    "MAKA_COMPILER=\"${CMAKE_CXX_COMPILER}\";MAKA_INCLUDE_PATH=\"$<JOIN:${includes},:>\"")
set_property(SOURCE admission/ticket_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS
    "MAKA_NO_ERROR_LIMIT=\"$<$<CXX_COMPILER_ID:Clang,AppleClang>:-ferror-limit=0>\"")

add_test(NAME unit COMMAND maka-unit-tests)
