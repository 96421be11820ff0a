# What is installed beside the programs, and the packages that `cpack` makes of it all.

# The man pages are the programs' own help, so a cross build has none.
if(UNIX AND NOT CMAKE_CROSSCOMPILING)
    foreach(program git-maka git-remote-maka maka-inspect)
        set(page ${PROJECT_BINARY_DIR}/${program}.1)
        add_custom_command(OUTPUT ${page} DEPENDS ${program} ${PROJECT_SOURCE_DIR}/scripts/man-page VERBATIM
                           COMMAND sh ${PROJECT_SOURCE_DIR}/scripts/man-page $<TARGET_FILE:${program}> ${page})
        list(APPEND man_pages ${page})
    endforeach()
    add_custom_target(maka-man-pages ALL DEPENDS ${man_pages})
    install(FILES ${man_pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# Debian's zsh looks in site-functions only below /usr/local.
foreach(directory site-functions vendor-completions)
    install(FILES scripts/completion/maka.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${directory}
            RENAME _git-maka)
endforeach()
foreach(program git-maka maka-inspect)
    install(FILES scripts/completion/maka.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
            RENAME ${program})
endforeach()
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ)
if(is_linux)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The Maka project")
set(CPACK_PACKAGE_FILE_NAME maka-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Makes git fetch and git push safe and fast for repositories that many processes
share, and can keep each repository on several disks or hosts.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION vcs)
set(CPACK_DEBIAN_PACKAGE_DEPENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git-lfs, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
