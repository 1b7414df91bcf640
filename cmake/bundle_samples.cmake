# Writes OUTPUT, a source file that holds every suite's sample, so that the program finds them anywhere.
file(GLOB files RELATIVE ${SUITES} ${SUITES}/*/sample/*)
set(entries "")
foreach(file IN LISTS files)
  file(READ ${SUITES}/${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(REPLACE "/sample/" "/" name ${file})
  string(APPEND entries "      {\"${name}\", \"${escaped}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"suites/register.hpp\"

std::span<const querist::BundledFile> querist::bundled_samples() {
  static constexpr BundledFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
