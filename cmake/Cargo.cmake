# Runs Cargo at every build, and declares the targets over what it makes.

find_program(PLAIT_CARGO cargo
  HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH)
if(NOT PLAIT_CARGO)
  message(FATAL_ERROR
    "Plait is built with Rust 1.95 or later, and cargo was not found. Install it from https://rustup.rs")
endif()

set(features cli)
foreach(language CSHARP LUA SNAKE)
  if(PLAIT_WITH_${language})
    string(TOLOWER ${language} feature)
    list(APPEND features ${feature})
  endif()
endforeach()
if(PLAIT_WITH_SNAKE AND PLAIT_WITH_JIT)
  list(APPEND features jit)
endif()

set(cargo_environment "")
if(PLAIT_WITH_LUA AND PLAIT_LUA_LIBRARY)
  list(APPEND features lua-external)
  list(APPEND cargo_environment "PLAIT_LUA_LIBRARY=${PLAIT_LUA_LIBRARY}"
    "PLAIT_LUA_INCLUDE_DIR=${PLAIT_LUA_INCLUDE_DIR}")
endif()
list(JOIN features "," features)
set(feature_flags --no-default-features --features ${features})
if(features STREQUAL "cli,csharp,lua,snake,jit")
  # Cargo's defaults, so that a plain `cargo build` in the same folder has nothing to do.
  set(feature_flags "")
endif()

# Always Cargo's release profile: an engine's debug build wants its scripts fast too.
set(cargo_flags --release --locked ${feature_flags} ${PLAIT_CARGO_FLAGS})
set(cargo_output "${PLAIT_CARGO_TARGET_DIR}/release")
if(PLAIT_CARGO_TARGET)
  list(APPEND cargo_flags --target ${PLAIT_CARGO_TARGET})
  set(cargo_output "${PLAIT_CARGO_TARGET_DIR}/${PLAIT_CARGO_TARGET}/release")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/PlaitTargets.cmake")
plait_name_files()

# Copied only when different, so that a build with nothing changed relinks nothing.
set(PLAIT_STAGE "${PROJECT_BINARY_DIR}/stage")
set(bin_files ${PLAIT_BIN_FILES})
set(lib_files ${PLAIT_LIB_FILES})
list(TRANSFORM bin_files PREPEND "${cargo_output}/")
list(TRANSFORM lib_files PREPEND "${cargo_output}/")
list(TRANSFORM PLAIT_BIN_FILES PREPEND "${PLAIT_STAGE}/bin/")
list(TRANSFORM PLAIT_LIB_FILES PREPEND "${PLAIT_STAGE}/lib/")
file(MAKE_DIRECTORY "${PLAIT_STAGE}/bin" "${PLAIT_STAGE}/lib")

add_custom_target(plait_cargo ALL
  COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS --unset=MFLAGS ${cargo_environment}
          "${PLAIT_CARGO}" build ${cargo_flags} --target-dir "${PLAIT_CARGO_TARGET_DIR}"
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${bin_files} "${PLAIT_STAGE}/bin"
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${lib_files} "${PLAIT_STAGE}/lib"
  BYPRODUCTS ${PLAIT_BIN_FILES} ${PLAIT_LIB_FILES}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building Plait with Cargo"
  USES_TERMINAL VERBATIM)

plait_add_targets("${PLAIT_STAGE}/bin" "${PLAIT_STAGE}/lib"
  "${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/bindings/cpp" "${PLAIT_LUA_LIBRARY}")
foreach(target plait static cli)
  add_dependencies(plait::${target} plait_cargo)
endforeach()
