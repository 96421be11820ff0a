find_package(doctest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(maka_checker STATIC checker.cpp history.cpp)
target_link_libraries(maka_checker PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(maka_checker PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(maka-checker-tests checker_test.cpp)
target_link_libraries(maka-checker-tests PRIVATE maka_checker doctest::doctest)
# It takes far longer to optimize than to run.
set_source_files_properties(checker_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME checker COMMAND maka-checker-tests)

add_executable(maka-simulation
    clients.cpp cluster.cpp fake_catalog.cpp fake_disk.cpp fake_node.cpp fibers.cpp main.cpp scenario.cpp world.cpp)
target_link_libraries(maka-simulation PRIVATE maka_checker maka_store)
# The first definition wins: main.cpp replaces two functions of the libraries, and scripts/mutations others.
target_link_options(maka-simulation PRIVATE LINKER:--allow-multiple-definition)
if(MAKA_SANITIZE)
    add_test(NAME simulation COMMAND maka-simulation --seeds 40)
else()
    target_compile_options(maka-simulation PRIVATE -O1)
    add_test(NAME simulation COMMAND maka-simulation --seeds 3000)
endif()
