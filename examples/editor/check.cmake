# Lets the game play itself in the editor, and asks through the console what each language has done. Takes PROGRAM,
# PLAIT and FOLDER.
set(picture "${FOLDER}/editor-$ENV{PLAIT_CSHARP}.bmp")
set(api "${FOLDER}/editor-$ENV{PLAIT_CSHARP}.api")
set(save "${FOLDER}/editor-$ENV{PLAIT_CSHARP}.save")
file(REMOVE "${picture}" "${api}" "${save}")
execute_process(COMMAND "${PROGRAM}" --frames 1500 --picture "${picture}" --api "${api}"
    --save "${save}" --press 1200:Save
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

# In another process the saved game goes on, and gets much further than a new one would in that time.
execute_process(COMMAND "${PROGRAM}" --frames 400 --save "${save}" --press 0:Load
    --run "Level:laps" --run "Gate:times_opened" --run "Walker:_sprite.Texture.Name"
  OUTPUT_VARIABLE said COMMAND_ERROR_IS_FATAL ANY)
expect_at_least(2 "Level> laps\n([0-9]+)")
expect_at_least(2 "Gate> times_opened\n([0-9]+)")

# Stop takes the game back to where Play began it, and it can be played from there again.
execute_process(COMMAND "${PROGRAM}" --frames 201 --press 100:Stop --press 101:Play --press 200:Stop
    --run "Level:score" --run "Level:plait.time()"
  OUTPUT_VARIABLE said COMMAND_ERROR_IS_FATAL ANY)
if(NOT said MATCHES "score\n0\n.*time\\(\\)\n0")
  message(FATAL_ERROR "Stop has not undone the game:\n${said}")
endif()

execute_process(COMMAND "${PLAIT}" check --api "${api}" "${CMAKE_CURRENT_LIST_DIR}/project/scripts"
  COMMAND_ERROR_IS_FATAL ANY)
