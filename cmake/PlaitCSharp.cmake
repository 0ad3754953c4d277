# plait_add_csharp_library(NAME SOURCES file...
#                          [API file] [NAMESPACE name] [REFERENCES dll-or-target...] [DEFINES name...]
#                          [OUTPUT_DIRECTORY folder] [OUTPUT_NAME name] [RUNTIME mono|coreclr]
#                          [UNOPTIMIZED])
#
# Adds the target NAME, which compiles scripts into NAME.dll and NAME.pdb for a game to ship. The target's
# property PLAIT_ASSEMBLY is the path of the .dll.
#
#   API               what plait_save_declarations wrote
#   NAMESPACE         the engine's PLAIT_TEXT_CSHARP_NAMESPACE
#   REFERENCES        assemblies that the sources use, or other targets of this function
#   DEFINES           symbols for #if. DEBUG is not defined unless it is among them
#   OUTPUT_DIRECTORY  the current binary folder by default
#   OUTPUT_NAME       the assembly's name, if it is not NAME
#   RUNTIME           whose class library to compile against. The output for Mono runs on both, and that for
#                     .NET runs only there.
#   UNOPTIMIZED       keep every line and local, for a debugger

set(PLAIT_HOST_COMMAND "" CACHE FILEPATH
  "A plait command that runs on the build machine, for cross-compiling")

function(plait_add_csharp_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNOPTIMIZED" "API;NAMESPACE;OUTPUT_DIRECTORY;OUTPUT_NAME;RUNTIME"
    "SOURCES;REFERENCES;DEFINES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "plait_add_csharp_library(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_SOURCES)
    message(FATAL_ERROR "plait_add_csharp_library(${name}) needs SOURCES")
  endif()

  set(inputs "")
  set(libraries "")
  set(referenced "")
  foreach(reference IN LISTS arg_REFERENCES)
    if(TARGET "${reference}")
      get_target_property(assemblies "${reference}" PLAIT_ASSEMBLY_CLOSURE)
      if(NOT assemblies)
        message(FATAL_ERROR "plait_add_csharp_library(${name}): the target ${reference} is not a C# library")
      endif()
      list(APPEND libraries "${reference}")
      list(APPEND referenced ${assemblies})
    else()
      cmake_path(ABSOLUTE_PATH reference NORMALIZE)
      list(APPEND referenced "${reference}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES referenced)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND inputs "${source}")
  endforeach()
  list(APPEND inputs ${referenced})

  set(options "")
  if(DEFINED arg_API)
    cmake_path(ABSOLUTE_PATH arg_API NORMALIZE)
    list(APPEND options "--api=${arg_API}")
  endif()
  if(DEFINED arg_NAMESPACE)
    list(APPEND options "--namespace=${arg_NAMESPACE}")
  endif()
  if(DEFINED arg_RUNTIME)
    list(APPEND options "--runtime=${arg_RUNTIME}")
  endif()
  if(arg_UNOPTIMIZED)
    list(APPEND options "--csharp-debug")
  endif()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND options "--define=${define}")
  endforeach()

  if(NOT DEFINED arg_OUTPUT_NAME)
    set(arg_OUTPUT_NAME "${name}")
  endif()
  set(folder "${arg_OUTPUT_DIRECTORY}")
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(APPEND folder "${arg_OUTPUT_NAME}.dll" OUTPUT_VARIABLE assembly)
  set(command "${PLAIT_HOST_COMMAND}")
  if(NOT command)
    set(command "$<TARGET_FILE:plait::cli>")
  endif()

  # The command leaves an output that is already the same untouched, and Make would then run it at every
  # build.
  add_custom_command(OUTPUT "${assembly}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${command}" compile ${options} -o "${assembly}" ${inputs}
    COMMAND "${CMAKE_COMMAND}" -E touch_nocreate "${assembly}"
    DEPENDS "${command}" ${inputs} ${arg_API} ${libraries}
    COMMENT "Compiling C# into ${arg_OUTPUT_NAME}.dll"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${assembly}" SOURCES ${arg_SOURCES})
  if(TARGET plait_cargo)
    add_dependencies(${name} plait_cargo)
  endif()
  set_target_properties(${name} PROPERTIES PLAIT_ASSEMBLY "${assembly}")
  set_property(TARGET ${name} PROPERTY PLAIT_ASSEMBLY_CLOSURE "${assembly}" ${referenced})
endfunction()
