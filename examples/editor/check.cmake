# Lets the game play itself in the editor, and asks through the console what each language has done. Takes PROGRAM,
# PLAIT and FOLDER.
set(picture "${FOLDER}/editor-$ENV{PLAIT_CSHARP}.bmp")
set(api "${FOLDER}/editor-$ENV{PLAIT_CSHARP}.api")
file(REMOVE "${picture}" "${api}")
execute_process(COMMAND "${PROGRAM}" --frames 1500 --picture "${picture}" --api "${api}"
    --run "Level:laps" --run "Level:score" --run "Gate:times_opened" --run "Water:splashes"
    --run "Lift:len(stops)" --run "Lever:plait.is_alive(gate, 'Gate')" --run "Walker:_sprite.Texture.Name"
    --run "Player:timesScored"
  OUTPUT_VARIABLE said RESULT_VARIABLE status)
message("${said}")
if(NOT status EQUAL 0 OR NOT said MATCHES "\n0 errors")
  message(FATAL_ERROR "the game did not end well")
endif()

# `pattern` has one group, which is a number.
function(expect_at_least least pattern)
  if(NOT said MATCHES "${pattern}" OR CMAKE_MATCH_1 LESS least)
    message(FATAL_ERROR "expected at least ${least} in: ${pattern}")
  endif()
endfunction()

expect_at_least(2 "Level> laps\n([0-9]+)")
expect_at_least(25 "Level> score\n([0-9]+)")
expect_at_least(2 "Gate> times_opened\n([0-9]+)")
expect_at_least(1 "Water> splashes\n([0-9]+)")
expect_at_least(5 "Player> timesScored\n([0-9]+)")
expect_at_least(226 "Loaded flag: 10 by 30, red ([0-9]+)")
# These count the parts of lists, objects and records, and leave out what is hidden.
expect_at_least(10 "shows ([0-9]+) values of Level")
expect_at_least(8 "shows ([0-9]+) values of Lift")
expect_at_least(9 "shows ([0-9]+) values of Player")
if(NOT said MATCHES "'Gate'\\)\ntrue" OR NOT said MATCHES "Name\n\"walker\"")
  message(FATAL_ERROR "the prefab's lever has no gate, or the walker has no texture")
endif()

# The colour of the hero's texture, as blue, green and red.
file(READ "${picture}" pixels HEX)
if(NOT pixels MATCHES "^424d" OR NOT pixels MATCHES "ebd250ebd250ebd250")
  message(FATAL_ERROR "${picture} shows no hero")
endif()

execute_process(COMMAND "${PLAIT}" check --api "${api}" "${CMAKE_CURRENT_LIST_DIR}/project/scripts"
  COMMAND_ERROR_IS_FATAL ANY)
