find_package(doctest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(maka_checker STATIC checker.cpp history.cpp)
target_link_libraries(maka_checker PRIVATE nlohmann_json::nlohmann_json)

add_executable(maka-checker-tests checker_test.cpp)
target_link_libraries(maka-checker-tests PRIVATE maka_checker doctest::doctest)
# These take far longer to optimize than to run.
set_source_files_properties(checker_test.cpp history.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME checker COMMAND maka-checker-tests)

add_executable(maka-simulation main.cpp)
target_link_libraries(maka-simulation PRIVATE maka_checker)
