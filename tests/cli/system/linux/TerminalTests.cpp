#include "Project.h"

#include <array>
#include <csignal>

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

namespace kalua::test {

namespace {

/// A `kalua` at a terminal of its own.
class Terminal {
public:
    explicit Terminal(const Project& project, const std::string& arguments = "") {
        std::string command = "export TERM=xterm; " + project.command(arguments);
        winsize size{.ws_row = 24, .ws_col = 200, .ws_xpixel = 0, .ws_ypixel = 0};
        child_ = forkpty(&device_, nullptr, nullptr, &size);
        if (child_ == 0) {
            execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
            _exit(127);
        }
        REQUIRE(child_ > 0);
    }
    ~Terminal() {
        if (child_ > 0) {
            kill(child_, SIGKILL);
            waitpid(child_, nullptr, 0);
        }
        close(device_);
    }
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    void press(const std::string& keys) const {
        REQUIRE(::write(device_, keys.data(), keys.size()) == ssize_t(keys.size()));
    }

    /// Waits for a prompt and for the editor to take over the keyboard.
    void type(const std::string& keys) {
        expect("> ");
        for (termios mode{}; tcgetattr(device_, &mode) == 0 && (mode.c_lflag & ICANON);)
            usleep(1000);
        press(keys);
    }

    /// Reads up to and including `text`.
    void expect(const std::string& text) {
        constexpr int kPatienceMilliseconds = 60'000;
        while (screen_.find(text) == std::string::npos) {
            INFO("waiting for " << text << " after " << screen_);
            pollfd request{device_, POLLIN, 0};
            REQUIRE(poll(&request, 1, kPatienceMilliseconds) == 1);
            std::array<char, 256> bytes;
            ssize_t size = ::read(device_, bytes.data(), bytes.size());
            REQUIRE(size > 0);
            screen_.append(bytes.data(), size);
        }
        screen_.erase(0, screen_.find(text) + text.size());
    }

    void quit() {
        type("\x04");
        int status = -1;
        waitpid(child_, &status, 0);
        child_ = 0;
        CHECK(status == 0);
    }

private:
    int device_ = -1;
    pid_t child_ = 0;
    std::string screen_;
};

} // namespace

TEST_CASE_METHOD(Project, "At a terminal lines can be edited, and recalled in a later run") {
    Terminal first(*this);
    first.type("111 * 3\x01"
               "2\r"); // Ctrl-A moves to the start
    first.expect("6333");
    first.quit();

    Terminal second(*this);
    second.type("\x10"
                "0\r"); // Ctrl-P recalls
    second.expect("63330");
    second.quit();
}

TEST_CASE_METHOD(Project, "Ctrl-C stops the entry that is running, and not the REPL") {
    Terminal terminal(*this);
    terminal.type("print(11 * 11) while true do end\r");
    terminal.expect("121");
    terminal.press("\x03");
    terminal.expect("interrupted");
    terminal.type("12 * 12\r");
    terminal.expect("144");
    terminal.quit();
}

TEST_CASE_METHOD(Project, "At a terminal, compile counts its files on a line that it then clears") {
    for (const char* file : {"src/a.luau", "src/b.luau", "src/c.luau"})
        write(file, "return 1");
    Terminal terminal(*this, "compile src");
    terminal.expect("\rCompiled 1 of 3 files\rCompiled 2 of 3 files\rCompiled 3 of 3 files\r ");
    terminal.expect(" \rCompiled 3 of 3 functions");
}

} // namespace kalua::test
