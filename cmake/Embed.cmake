# Puts the dashboard's HTML, CSS and JavaScript into maka_cli, as lib/cli/dashboard/assets.h declares them.
# The build runs this file again as a script, once for each.

if(CMAKE_SCRIPT_MODE_FILE)
    file(READ ${input} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    file(WRITE ${output} "#include \"cli/dashboard/assets.h\"\n\n"
                         "const std::string_view maka::cli::${variable} = \"${bytes}\";\n")
    return()
endif()

foreach(kind html css js)
    set(input ${PROJECT_SOURCE_DIR}/lib/cli/dashboard/page.${kind})
    set(output ${PROJECT_BINARY_DIR}/embedded/dashboard_${kind}.cpp)
    add_custom_command(OUTPUT ${output} DEPENDS ${input} ${CMAKE_CURRENT_LIST_FILE} VERBATIM
        COMMAND ${CMAKE_COMMAND} -Dinput=${input} -Doutput=${output} -Dvariable=dashboard_${kind}
                -P ${CMAKE_CURRENT_LIST_FILE})
    target_sources(maka_cli PRIVATE ${output})
endforeach()
