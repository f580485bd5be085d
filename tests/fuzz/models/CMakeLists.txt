# Each mode goes on from the seed where the last stopped, so the smallest count still reaches every
# model.
math(EXPR count "${random_programs} / 3 + 15")
set(seed 1)
foreach(flags IN ITEMS --jit=off --jit=eager --jit=auto --stress=hot --stress=hot,deopt)
    add_test(NAME models:${flags}
        COMMAND kalua --verify ${flags} run.luau -a ${seed} ${count}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(models:${flags} PROPERTIES LABELS models TIMEOUT 900 COST 50)
    math(EXPR seed "${seed} + ${count}")
endforeach()
