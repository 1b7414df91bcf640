# Makes an installed program and a library stand alone, for the wheel and the tarball. auditwheel would do this,
# but refuses to carry the C++ runtime, which the program needs.
#   tools     the conda environment that they were built in
#   program   the installed program
#   library   the installed library, which other programs load
#   carried   the folder for the libraries that those need
#   licenses  the folder for their licences
cmake_minimum_required(VERSION 3.25)

function(patch file)
  execute_process(COMMAND ${tools}/bin/patchelf ${ARGN} ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(CMAKE_OBJDUMP ${tools}/bin/x86_64-conda-linux-gnu-objdump)
foreach(file IN ITEMS ${program} ${library})
  patch(${file} --force-rpath --set-rpath ${tools}/lib)
endforeach()
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} MODULES ${library} RESOLVED_DEPENDENCIES_VAR needed
  DIRECTORIES ${tools}/lib PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|resolv|util)\\.so)")

file(MAKE_DIRECTORY ${carried}/runtime)
foreach(file IN LISTS needed)
  get_filename_component(name ${file} NAME)
  if(name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")
    # Only the program finds these. The library must leave a process its own.
    file(COPY_FILE ${file} ${carried}/runtime/${name})
  else()
    # Under a name of our own, it never stands in for a library of another package, nor one of theirs for it.
    string(REGEX REPLACE "^lib" "libquerist-" own ${name})
    file(COPY_FILE ${file} ${carried}/${own})
    patch(${carried}/${own} --set-soname ${own})
    list(APPEND renamed --replace-needed ${name} ${own})
    list(APPEND copies ${carried}/${own})
  endif()
endforeach()

# An RPATH outranks LD_LIBRARY_PATH, which may name an older runtime.
function(relink file)
  get_filename_component(folder ${file} DIRECTORY)
  file(RELATIVE_PATH way ${folder} ${carried})
  list(TRANSFORM ARGN PREPEND "$ORIGIN/${way}/" OUTPUT_VARIABLE path)
  list(JOIN path ":" path)
  patch(${file} ${renamed})
  patch(${file} --force-rpath --set-rpath ${path})
endfunction()

foreach(file IN LISTS copies library)
  relink(${file} .)
endforeach()
relink(${program} runtime .)

# Conda's record of each package lists its files, and names the folder that has its licence's text.
file(GLOB records ${tools}/conda-meta/*.json)
foreach(record_file IN LISTS records)
  file(READ ${record_file} record)
  foreach(file IN LISTS needed)
    get_filename_component(name ${file} NAME)
    string(FIND "${record}" "\"lib/${name}\"" position)
    if(position GREATER -1)
      foreach(key IN ITEMS name version license extracted_package_dir)
        string(JSON package_${key} GET "${record}" ${key})
      endforeach()
      file(GLOB texts ${package_extracted_package_dir}/info/licenses/*)
      file(COPY ${texts} DESTINATION ${licenses}/${package_name})
      file(WRITE ${licenses}/${package_name}/ABOUT "${package_name} ${package_version}: ${package_license}\n")
      break()
    endif()
  endforeach()
endforeach()
