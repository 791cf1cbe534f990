# Writes OUTPUT, a C file that holds the text of each of FILES; see gs_embedded in src/jit/source.h.
set(arrays "")
set(rows "")
set(everything "")
set(number 0)
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" text)
  string(REPLACE "#include \"" "#include \"gs_" text "${text}")
  string(APPEND everything "${name}${text}")
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const char text${number}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"gs_${name}\", text${number}, NULL, NULL},\n")
  math(EXPR number "${number} + 1")
endforeach()
string(SHA256 digest "${everything}")
file(WRITE "${OUTPUT}" "#include \"jit/source.h\"
${arrays}const gs_file gs_embedded[] = {
${rows}};
const size_t gs_embedded_count = ${number};
const char gs_embedded_digest[] = \"${digest}\";
")
