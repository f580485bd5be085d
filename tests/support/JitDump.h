// Reads back what a process has written for Linux `perf`.
#pragma once

#include "support/Files.h"

#include <catch2/catch.hpp>

#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

namespace kalua::test {

#ifdef __aarch64__
inline constexpr uint32_t kElfMachine = 183;
#else
inline constexpr uint32_t kElfMachine = 62;
#endif

struct Reader {
    std::string_view rest;

    std::string_view bytes(size_t count) {
        REQUIRE(count <= rest.size());
        return std::exchange(rest, rest.substr(count)).substr(0, count);
    }
    template <class T>
    T next() {
        T value;
        std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
        return value;
    }
    std::string text() {
        const std::string_view found = bytes(rest.find('\0'));
        bytes(1);
        return std::string(found);
    }
};

/// Reading checks all that does not depend on the program, and removes the map.
class PerfFiles {
public:
    struct Function {
        uint64_t address = 0;
        std::string code;
        /// Each is `FILE:LINE`.
        std::set<std::string> lines;
    };

    std::map<std::string, Function> functions;
    std::string map;

    /// `temporary` was the process's `TMPDIR`.
    PerfFiles(const std::filesystem::path& temporary, uint32_t process) {
        const std::string mapPath = "/tmp/perf-" + std::to_string(process) + ".map";
        map = readFile(mapPath);
        std::filesystem::remove(mapPath);
        std::string dump;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(temporary))
            if (entry.path().filename() == "jit-" + std::to_string(process) + ".dump")
                dump = readFile(entry.path());

        Reader file{dump};
        CHECK(file.next<std::array<uint32_t, 6>>() ==
              std::array<uint32_t, 6>{0x4a695444, 1, 40, kElfMachine, 0, process});
        auto time = file.next<uint64_t>();
        CHECK(file.next<uint64_t>() == 0);
        while (!file.rest.empty()) {
            const auto kind = file.next<uint32_t>();
            Reader record{file.bytes(file.next<uint32_t>() - 8)};
            const uint64_t before = std::exchange(time, record.next<uint64_t>());
            CHECK(time >= before);
            REQUIRE((kind == 0 || kind == 2 || kind == 4));
            kind == 0   ? readLoad(record, process)
            : kind == 2 ? readLines(record)
                        : readTables(record);
            CHECK(record.rest.empty());
        }
    }

private:
    void readLines(Reader& record) {
        next_.address = record.next<uint64_t>();
        uint64_t address = 0;
        for (auto count = record.next<uint64_t>(); count != 0; --count) {
            const uint64_t before = std::exchange(address, record.next<uint64_t>());
            CHECK(address > before);
            const uint32_t line = record.next<std::array<uint32_t, 2>>()[0];
            next_.lines.insert(record.text() + ':' + std::to_string(line));
        }
    }

    void readTables(Reader& record) {
        const auto [size, indexSize, mapped] = record.next<std::array<uint64_t, 3>>();
        CHECK(indexSize == 20);
        CHECK(mapped == size);
        tables_ = record.bytes(size);
    }

    void readLoad(Reader& record, uint32_t process) {
        CHECK(record.next<std::array<uint32_t, 2>>()[0] == process);
        const auto [address, again, size, serial] = record.next<std::array<uint64_t, 4>>();
        CHECK(again == address);
        CHECK((next_.lines.empty() || next_.address == address));
        CHECK(serials_.insert(serial).second);
        const std::string name = record.text();
        next_.address = address;
        next_.code = record.bytes(size);
        functions[name] = std::exchange(next_, {});

        std::ostringstream line;
        line << std::hex << address << ' ' << size << ' ' << name << '\n';
        CHECK_THAT(map, Catch::Contains(line.str()));
        checkTables(address, size);
    }

    /// Follows the index to the function's entry, and that to the code, where `perf` puts them.
    void checkTables(uint64_t address, uint64_t size) {
        const std::string_view tables = std::exchange(tables_, {});
        REQUIRE(tables.size() > 20);
        const uint64_t start = address + (size + 7) / 8 * 8;
        const size_t index = tables.size() - 20;
        const auto [format, toStart, count, toCode, toEntry] =
            Reader{tables.substr(index)}.next<std::array<int32_t, 5>>();
        CHECK(format == 0x3b031b01);
        CHECK(index + 4 + toStart == 0);
        CHECK(count == 1);
        CHECK(start + index + toCode == address);
        const auto entry = Reader{tables.substr(index + toEntry)}.next<std::array<int32_t, 4>>();
        CHECK(start + index + toEntry + 8 + entry[2] == address);
        CHECK(static_cast<uint64_t>(entry[3]) == size);

        // The tests free no code, so nothing may overlap.
        const uint64_t end = start + tables.size();
        CHECK(std::ranges::none_of(
            extents_, [&](auto other) { return other.first < end && address < other.second; }));
        extents_.emplace_back(address, end);
    }

    Function next_;
    std::string_view tables_;
    std::set<uint64_t> serials_;
    std::vector<std::pair<uint64_t, uint64_t>> extents_;
};

} // namespace kalua::test
