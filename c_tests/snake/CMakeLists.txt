# These run again with a full collection after every allocation, which finds a value that nothing holds.
set(stressed built_ins calls components reload edits saves inspector library_maths library_text library_collections
  modules module_edits object_edits closure_edits object_saves typed_fields worlds paused_worlds)

foreach(topic ${stressed} tasks warnings faults leaks shared_leaks collector structs rollback profiles)
  plait_harness(snake_${topic} ${topic}.c)
  plait_cases(snake.${topic} snake_${topic} ${topic}.c)
endforeach()

foreach(topic ${stressed})
  plait_cases(stress.snake.${topic}
    "${CMAKE_COMMAND};-E;env;PLAIT_SNAKE_GC=stress;$<TARGET_FILE:snake_${topic}>" ${topic}.c)
endforeach()

# These would take too long that way.
plait_test(snake.library_text.building_a_string_is_linear snake_library_text building_a_string_is_linear)
plait_test(snake.object_edits.memory_limit snake_object_edits new_fields_stay_within_the_memory_limit)

foreach(test
    calls.functions_as_values reload.tasks_finish_in_the_old_code reload.a_file_that_goes_and_comes_back
    edits.an_edited_constant_reaches_a_running_task edits.an_entry_of_a_list_stays_itself
    faults.memory_comes_back collector.cycles leaks.whose_holder_is_idle
    tasks.pausing_in_new_code_keeps_the_frames_of_old_code structs.outlast_the_reuse_of_others
    inspector.the_console_is_part_of_the_script library_text.appending_changes_no_other_string
    modules.closures_and_objects_keep_their_instance module_edits.a_task_in_a_module_finishes_in_its_old_code
    object_edits.objects_get_new_fields_and_methods_wherever_they_are
    object_edits.a_failed_default_brings_everything_back
    closure_edits.the_engine_listeners_and_tasks_have_them_too closure_edits.what_the_console_makes_stays_valid
    rollback.instances_and_tasks_that_have_ended_come_back)
  string(REPLACE "." ";" parts ${test})
  plait_valgrind(snake.${test} snake_${parts})
endforeach()
