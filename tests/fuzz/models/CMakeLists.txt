# Each mode starts from a seed of its own. The count is enough to reach every model.
math(EXPR count "170 + ${random_programs} / 2")
set(seed 1)
foreach(flags IN ITEMS --jit=off --jit=eager --jit=auto --stress=hot --stress=hot,deopt)
    add_test(NAME models:${flags}
        COMMAND kalua ${flags} run.luau -a ${seed} ${count}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(models:${flags} PROPERTIES LABELS models TIMEOUT 900 COST 50)
    math(EXPR seed "${seed} + ${count}")
endforeach()
