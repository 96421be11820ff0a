cmake_minimum_required(VERSION 3.22)
project(maka VERSION 0.1.0 DESCRIPTION "A safe, fast Git remote helper" LANGUAGES CXX)

option(MAKA_STATIC "Link statically, which saves several milliseconds at every start" ON)
option(MAKA_SANITIZE "Build with AddressSanitizer and UBSan (links dynamically)" OFF)
option(MAKA_WERROR "Treat compiler warnings as errors" OFF)
option(MAKA_TESTS "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -ffunction-sections -fdata-sections
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--gc-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict) # GCC 12 warns wrongly about std::string (its bug 105329).
endif()
if(MAKA_WERROR)
    add_compile_options(-Werror)
endif()
if(MAKA_SANITIZE)
    set(MAKA_STATIC OFF)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

# The standard headers take most of the time to compile a small file, so all targets share one precompiled copy.
# A compiler cache cannot use that, and clang-tidy cannot read GCC's: scripts/lint turns it off.
if(CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
function(maka_precompile_headers target)
    if(target STREQUAL "maka_platform")
        target_precompile_headers(${target} PRIVATE
            <algorithm> <array> <chrono> <deque> <functional> <map> <memory> <optional> <set> <span> <sstream>
            <string> <system_error> <thread> <variant> <vector>
            <boost/unordered/unordered_flat_map.hpp> <boost/unordered/unordered_flat_set.hpp>)
    else()
        target_precompile_headers(${target} REUSE_FROM maka_platform)
    endif()
endfunction()

# One library for each folder under lib/. It links to the folder above it, and to what else it alone uses.
function(maka_layer name)
    file(GLOB sources CONFIGURE_DEPENDS lib/${name}/*.cpp)
    add_library(maka_${name} STATIC ${sources})
    target_include_directories(maka_${name} PUBLIC lib)
    target_link_libraries(maka_${name} PUBLIC ${ARGN})
    maka_precompile_headers(maka_${name})
endfunction()

maka_layer(platform Boost::headers Threads::Threads nlohmann_json::nlohmann_json)
maka_layer(git maka_platform maka_libgit2 maka_codecs)
maka_layer(admission maka_git)
maka_layer(transfer maka_admission)
maka_layer(catalog maka_transfer maka_sqlite)
maka_layer(store maka_catalog)
maka_layer(helper maka_store)
maka_layer(cli maka_helper Boost::program_options)
set_source_files_properties(lib/platform/process-posix.cpp PROPERTIES
    COMPILE_DEFINITIONS "BOOST_PROCESS_VERSION=1;BOOST_PROCESS_USE_STD_FS" SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(maka_catalog SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_compile_definitions(maka_cli PRIVATE MAKA_VERSION="${PROJECT_VERSION}")
include(cmake/Embed.cmake)

file(GLOB entry_points CONFIGURE_DEPENDS git-remote-maka/*.cpp)
foreach(source IN LISTS entry_points)
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE maka_cli)
    install(TARGETS ${program})
endforeach()
# libcurl cannot be linked statically, and takes long to load: hence a program of its own.
target_link_libraries(maka-etcd PRIVATE PkgConfig::curl)
set_target_properties(maka-etcd PROPERTIES MAKA_DYNAMIC ON)
target_link_options(maka-etcd PRIVATE LINKER:--as-needed)

add_executable(maka-admission-bench scripts/benchmark/admission-bench.cpp)
target_link_libraries(maka-admission-bench PRIVATE maka_admission)

if(MAKA_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
    add_subdirectory(tests/simulation)
endif()
