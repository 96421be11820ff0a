# Finds the libraries, and defines the targets maka_libgit2, maka_codecs and maka_sqlite.

set(Boost_USE_STATIC_LIBS ${MAKA_STATIC})
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options)
find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2>=1.5)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET nettle libdeflate zlib)

pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)

add_library(maka_sqlite INTERFACE)
add_library(maka_codecs ALIAS PkgConfig::codecs)

if(NOT MAKA_STATIC)
    add_library(maka_libgit2 ALIAS PkgConfig::libgit2)
    target_link_libraries(maka_sqlite INTERFACE PkgConfig::sqlite)
    return()
endif()

# A small push takes a few milliseconds. Loading libgit2's shared libraries and letting it parse the system's
# CA certificates would double that, so the static build leaves its network code out.
set(is_static "$<NOT:$<BOOL:$<TARGET_PROPERTY:MAKA_DYNAMIC>>>")
add_link_options($<${is_static}:-static>)
target_include_directories(maka_sqlite SYSTEM INTERFACE ${sqlite_INCLUDE_DIRS})
target_link_libraries(maka_sqlite INTERFACE ${sqlite_STATIC_LDFLAGS})
# SQLite would need it only to load an extension.
target_link_options(maka_sqlite INTERFACE "$<${is_static}:LINKER:--wrap=dlopen,--defsym=__wrap_dlopen=maka_libgit2_skip>")
set_target_properties(PkgConfig::codecs PROPERTIES INTERFACE_LINK_LIBRARIES "${codecs_STATIC_LDFLAGS}")

set(libgit2_flags ${libgit2_STATIC_LDFLAGS})
list(FILTER libgit2_flags EXCLUDE REGEX "^-l(mbedtls|mbedx509|ssh2|gssapi|krb5|k5crypto|com_err)")
add_library(maka_libgit2 INTERFACE)
target_include_directories(maka_libgit2 SYSTEM INTERFACE ${libgit2_INCLUDE_DIRS})
target_link_libraries(maka_libgit2 INTERFACE ${libgit2_flags})

# Sends libgit2's calls of each function to a stand-in from lib/git/base/libgit2_offline.cpp.
function(maka_replace_in_libgit2 stand_in)
    foreach(function IN LISTS ARGN)
        target_link_options(maka_libgit2 INTERFACE
                            "$<${is_static}:LINKER:--wrap=${function},--defsym=__wrap_${function}=${stand_in}>")
    endforeach()
endfunction()

maka_replace_in_libgit2(maka_libgit2_skip
    git_mbedtls_stream_global_init git_openssl_stream_global_init
    git_transport_ssh_global_init git_transport_ssh_libssh2_global_init)
maka_replace_in_libgit2(maka_libgit2_refuse
    git_smart_subtransport_http git_smart_subtransport_ssh git_smart_subtransport_git
    git_mbedtls__set_cert_location git_openssl__set_cert_location getaddrinfo getpwuid_r)
