# Lets the game play itself, and checks that each language did its part. Takes PROGRAM, PLAIT and FOLDER.
set(picture "${FOLDER}/arena-$ENV{PLAIT_CSHARP}.bmp")
set(api "${FOLDER}/arena-$ENV{PLAIT_CSHARP}.api")
file(REMOVE "${picture}" "${api}")
execute_process(COMMAND "${PROGRAM}" --frames 1200 --picture "${picture}" --api "${api}" OUTPUT_VARIABLE said
  COMMAND_ERROR_IS_FATAL ANY)
message("${said}")

if(NOT said MATCHES "wave ([0-9]+), score ([0-9]+), ([0-9]+) enemies, ([0-9]+) charges, 0 errors")
  message(FATAL_ERROR "the game did not end well")
elseif(CMAKE_MATCH_1 LESS 3 OR CMAKE_MATCH_2 LESS 50 OR CMAKE_MATCH_3 LESS 200 OR CMAKE_MATCH_4 LESS 10)
  message(FATAL_ERROR "too little happened")
endif()

# An enemy's colour, as blue, green and red.
file(READ "${picture}" pixels HEX)
if(NOT pixels MATCHES "^424d" OR NOT pixels MATCHES "f272a5f272a5f272a5")
  message(FATAL_ERROR "${picture} shows no enemy")
endif()

# Holding the key for 100 frames takes 200 back, and a profile changes nothing.
execute_process(COMMAND "${PROGRAM}" --frames 300 OUTPUT_VARIABLE played COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${PROGRAM}" --frames 500 --rewind 100 --profile "${FOLDER}/arena-$ENV{PLAIT_CSHARP}.json"
  OUTPUT_VARIABLE rewound COMMAND_ERROR_IS_FATAL ANY)
if(NOT rewound MATCHES "ms in Plait.*Enemy holds [1-9]")
  message(FATAL_ERROR "the profile is missing from\n${rewound}")
endif()
string(REGEX MATCH "^300 frames.*checksum [0-9a-f]+" played "${played}")
string(FIND "${rewound}" "${played}" position)
if(NOT played OR position EQUAL -1)
  message(FATAL_ERROR "the rewind gave\n${rewound}and not\n${played}")
endif()

execute_process(COMMAND "${PLAIT}" check --api "${api}" "${CMAKE_CURRENT_LIST_DIR}/scripts"
  COMMAND_ERROR_IS_FATAL ANY)
