# Makes string literals of the page's files, so that the command needs no other file.
#
# The scripts are ES modules, which a page that is one file cannot import. So each becomes a function
# that returns its exports, and an import reads those of a module that comes earlier in this list.
set(page_modules
    Dom Format Packing Data Address Links Table Columns Syntax Pane Notes PassDiff SourcePane
    PressurePlot CodePanes FunctionPanel FunctionsView RecordViews FilesView TotalsView Activities
    CostView FlameView TimelineView Main)
set(page_styles Page Tables Code Time)

function(kalua_read_page_file name variable)
    set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()

kalua_read_page_file(Page.html markup)

set(styles "")
foreach(name ${page_styles})
    kalua_read_page_file(${name}.css text)
    string(APPEND styles "R\"page(${text})page\",\n")
endforeach()

set(scripts "")
foreach(name ${page_modules})
    kalua_read_page_file(${name}.js text)
    set(export "\nexport (const|function|class) ")
    string(REGEX MATCHALL "${export}[A-Za-z_]+" exports "\n${text}")
    string(REGEX REPLACE "${export}" "" exports "${exports}")
    list(JOIN exports ", " exports)
    string(REGEX REPLACE "${export}" "\n\\1 " text "\n${text}")
    string(REGEX REPLACE "\nimport ({[^}]*}) from \"\\./([A-Za-z]+)\\.js\"" "\nconst \\1 = \\2Module"
        text "${text}")
    string(APPEND scripts
        "R\"page(const ${name}Module = (() => {${text}return { ${exports} };\n})();\n)page\",\n")
endforeach()

file(CONFIGURE OUTPUT PageFiles.inc @ONLY CONTENT [[
constexpr std::string_view kMarkup = R"page(@markup@)page";
constexpr auto kStyles = std::to_array<std::string_view>({@styles@});
constexpr auto kScripts = std::to_array<std::string_view>({@scripts@});
]])
