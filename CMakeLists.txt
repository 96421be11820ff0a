cmake_minimum_required(VERSION 3.22)
project(maka VERSION 0.1.0 DESCRIPTION "A safe, fast Git remote helper" LANGUAGES CXX)

string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux is_linux)
option(MAKA_STATIC "Link statically, which saves several milliseconds at every start" ${is_linux})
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
# A file named <topic>-<system>.cpp is built only for that system.
if(WIN32)
    set(other_systems "posix|linux|macos")
    add_compile_options(-Wa,-mbig-obj)
elseif(APPLE)
    set(other_systems "linux|windows")
else()
    set(other_systems "macos|windows")
endif()
if(APPLE)
    add_link_options(LINKER:-dead_strip)
else()
    add_link_options(LINKER:--gc-sections)
endif()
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

# Headers take most of the time to compile a small file, so each target is one translation unit. A compiler cache
# does better with single files.
if(NOT DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# One library for each folder under lib/. It links to the folder above it, and to what else it alone uses.
function(maka_layer name)
    file(GLOB sources CONFIGURE_DEPENDS lib/${name}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "-(${other_systems})\\.cpp$")
    add_library(maka_${name} STATIC ${sources})
    target_include_directories(maka_${name} PUBLIC lib)
    target_link_libraries(maka_${name} PUBLIC ${ARGN})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
    set_target_properties(maka_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

maka_layer(platform Boost::headers Threads::Threads nlohmann_json::nlohmann_json)
maka_layer(git maka_platform maka_libgit2 maka_codecs)
maka_layer(admission maka_git)
maka_layer(transfer maka_admission)
maka_layer(catalog maka_transfer maka_sqlite)
maka_layer(store maka_catalog)
maka_layer(helper maka_store)
maka_layer(cli maka_helper Boost::program_options)
# Apart, so that only maka-etcd needs libcurl.
set_source_files_properties(lib/catalog/etcd.cpp lib/catalog/etcd_gateway.cpp PROPERTIES UNITY_GROUP etcd)
# Apart, so that no call is inlined of what the simulation and scripts/mutations replace when they link.
set_source_files_properties(lib/store/replica_protocol.cpp lib/store/transaction.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Apart, since Asio must come before any header of Windows.
set_source_files_properties(lib/platform/http_server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(WIN32)
    target_compile_definitions(maka_platform PUBLIC _WIN32_WINNT=0x0A00)
    target_link_libraries(maka_platform PUBLIC bcrypt ntdll ws2_32 mswsock)
endif()
target_compile_definitions(maka_platform PRIVATE BOOST_PROCESS_VERSION=1 BOOST_PROCESS_USE_STD_FS)
target_include_directories(maka_catalog SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_compile_definitions(maka_cli PRIVATE MAKA_VERSION="${PROJECT_VERSION}")
include(cmake/Embed.cmake)

file(GLOB entry_points CONFIGURE_DEPENDS git-remote-maka/*.cpp)
foreach(source IN LISTS entry_points)
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE maka_cli)
    set_target_properties(${program} PROPERTIES UNITY_BUILD OFF INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${program})
endforeach()
# libcurl cannot be linked statically, and takes long to load: hence a program of its own.
target_link_libraries(maka-etcd PRIVATE PkgConfig::curl)
set_target_properties(maka-etcd PROPERTIES MAKA_DYNAMIC ON)
target_link_options(maka-etcd PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

add_executable(maka-admission-bench scripts/benchmark/admission-bench.cpp)
target_link_libraries(maka-admission-bench PRIVATE maka_admission)

include(cmake/Packaging.cmake)

if(MAKA_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
    add_subdirectory(tests/portable)
    add_subdirectory(tests/simulation)
endif()
