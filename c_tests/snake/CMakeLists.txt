foreach(topic built_ins calls components tasks reload edits saves warnings faults leaks collector structs
    inspector)
  plait_harness(snake_${topic} ${topic}.c)
  plait_cases(snake.${topic} snake_${topic} ${topic}.c)
endforeach()

# Again with a full collection after every allocation, which finds a value that nothing holds.
foreach(topic built_ins calls components reload edits saves inspector)
  plait_cases(stress.snake.${topic}
    "${CMAKE_COMMAND};-E;env;PLAIT_SNAKE_GC=stress;$<TARGET_FILE:snake_${topic}>" ${topic}.c)
endforeach()

foreach(test
    calls.functions_as_values reload.tasks_finish_in_the_old_code reload.a_file_that_goes_and_comes_back
    edits.an_edited_constant_reaches_a_running_task edits.an_entry_of_a_list_stays_itself
    faults.memory_comes_back collector.cycles leaks.whose_holder_is_idle
    tasks.pausing_in_new_code_keeps_the_frames_of_old_code structs.outlast_the_reuse_of_others
    inspector.the_console_is_part_of_the_script)
  string(REPLACE "." ";" parts ${test})
  plait_valgrind(snake.${test} snake_${parts})
endforeach()

foreach(topic library_maths library_text library_collections)
  plait_harness(snake_${topic} ${topic}.c)
  plait_cases(snake.${topic} snake_${topic} ${topic}.c)
  plait_cases(stress.snake.${topic}
    "${CMAKE_COMMAND};-E;env;PLAIT_SNAKE_GC=stress;$<TARGET_FILE:snake_${topic}>" ${topic}.c)
endforeach()
plait_test(snake.library_text.building_a_string_is_linear snake_library_text building_a_string_is_linear)
plait_valgrind(snake.library_text.appending snake_library_text appending_changes_no_other_string)

foreach(topic modules module_edits)
  plait_harness(snake_${topic} ${topic}.c)
  plait_cases(snake.${topic} snake_${topic} ${topic}.c)
  plait_cases(stress.snake.${topic}
    "${CMAKE_COMMAND};-E;env;PLAIT_SNAKE_GC=stress;$<TARGET_FILE:snake_${topic}>" ${topic}.c)
endforeach()
plait_valgrind(snake.modules.closures snake_modules closures_and_objects_keep_their_instance)
plait_valgrind(snake.module_edits.old_code snake_module_edits a_task_in_a_module_finishes_in_its_old_code)
