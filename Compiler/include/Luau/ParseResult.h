// What `Luau::compileOrThrow` throws for an error of syntax.
#pragma once

#include "Luau/Location.h"

#include <stdexcept>
#include <string>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace Luau {

class ParseError : public std::runtime_error {
public:
    ParseError(const Location& location, const std::string& message)
        : std::runtime_error(message), location_(location), message_(message) {}

    [[nodiscard]] const Location& getLocation() const { return location_; }
    [[nodiscard]] const std::string& getMessage() const { return message_; }

private:
    Location location_;
    std::string message_;
};

/// Kalua stops at the first error, so there is just one.
class ParseErrors : public std::runtime_error {
public:
    explicit ParseErrors(const std::vector<ParseError>& errors)
        : std::runtime_error(errors.at(0).getMessage()), errors_(errors) {}

    [[nodiscard]] const std::vector<ParseError>& getErrors() const { return errors_; }

private:
    std::vector<ParseError> errors_;
};

} // namespace Luau

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
