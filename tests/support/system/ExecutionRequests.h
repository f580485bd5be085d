// Watches and sabotages the calls by which a thread asks for executable memory. Only for a program
// that links `test_execution_requests`.
#pragma once

namespace kalua::test {

struct ExecutionRequests {
    bool areRefused = false;
    int count = 0;
    int alsoWritable = 0;

    /// Counts one, and tells whether it is granted.
    bool admit(bool isWritable) {
        ++count;
        alsoWritable += isWritable ? 1 : 0;
        return !areRefused;
    }
};

inline thread_local ExecutionRequests executionRequests;

} // namespace kalua::test
