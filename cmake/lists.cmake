# Writes a header that declares one function for each of the files, and an array of them all, in the files' order. In
# `function`, % stands for a file's name without the `ending`.
function(verla_list_functions header space array result function parameters ending)
  foreach(file ${ARGN})
    cmake_path(GET file FILENAME stem)
    string(REPLACE ${ending} "" stem ${stem})
    string(REPLACE % ${stem} name ${function})
    string(APPEND declarations "${result} ${name}(${parameters});\n")
    string(APPEND names "${name}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${header} @ONLY CONTENT
    "// Written by the build.\n#pragma once\nnamespace @space@ {\n@declarations@inline constexpr std::array @array@{@names@};\n}\n")
endfunction()
