// The two files of a process that `perf` reads. Nothing is buffered, since a run may well end with
// a signal, or fork.
#include "system/Cancellation.h"
#include "system/CodeLock.h"
#include "system/Tools.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <span>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kalua::backend::system {
namespace {

[[noreturn]] void fail(int error, const char* action, const std::string& path) {
    throw std::system_error(error, std::generic_category(), action + (' ' + path));
}

class File {
public:
    /// The folder may be everybody's, so a link that lies there is not followed.
    File(std::string path, bool isNew)
        : path_(std::move(path)),
          descriptor_(open(
              path_.c_str(),
              O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | (isNew ? O_CREAT | O_EXCL : 0), 0644)) {
        if (descriptor_ < 0 || fstat(descriptor_, &identity_) != 0)
            fail(errno, "cannot create", path_);
    }
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() {
        if (isStillOpen())
            close(descriptor_);
    }

    /// A child that becomes a daemon closes what it has inherited, and uses the numbers again.
    bool isStillOpen() const {
        struct stat now {};
        return fstat(descriptor_, &now) == 0 && now.st_dev == identity_.st_dev &&
               now.st_ino == identity_.st_ino;
    }

    bool isUntouched() const { return end_ == 0; }

    /// Nothing may follow half a record, so a failure is for good.
    void append(std::span<const std::byte> bytes) {
        while (error_ == 0 && !bytes.empty()) {
            const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
            if (count >= 0)
                bytes = bytes.subspan(count);
            else if (errno != EINTR)
                error_ = errno;
        }
        if (error_ != 0)
            fail(error_, "cannot write", path_);
        end_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
    }

    /// Adds `other`, up to the end of what this process knows to be written to it.
    void appendStartOf(const File& other) {
        std::vector<std::byte> bytes(other.end_);
        const ssize_t count = pread(other.descriptor_, bytes.data(), bytes.size(), 0);
        if (count < 0)
            fail(errno, "cannot read", other.path_);
        append(std::span(bytes).first(count));
    }

    /// `perf record` learns of a jitdump by seeing it mapped. Where the folder allows no code, it
    /// sees the second kind of mapping if it is asked to record those of data.
    void show() const {
        for (const int protection : {PROT_READ | PROT_EXEC, PROT_READ})
            if (mmap(nullptr, 1, protection, MAP_PRIVATE, descriptor_, 0) != MAP_FAILED)
                return;
        fail(errno, "cannot map", path_);
    }

private:
    const std::string path_;
    const int descriptor_;
    struct stat identity_ {};
    size_t end_ = 0;
    int error_ = 0;
};

bool isOpenInThisProcess(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code unknown;
    for (fs::directory_iterator entry("/proc/self/fd", unknown), end; entry != end;
         entry.increment(unknown))
        if (fs::equivalent(*entry, path, unknown))
            return true;
    return false;
}

/// Its path is fixed. A file that lies there is another JIT's, or that of an earlier process.
File openMap(pid_t process) {
    std::string path = "/tmp/perf-" + std::to_string(process) + ".map";
    const bool isShared = isOpenInThisProcess(path);
    if (!isShared)
        unlink(path.c_str());
    return {std::move(path), !isShared};
}

/// In a folder of its own, since `perf inject` puts a file for each function beside it.
File openDump(pid_t process) {
    const char* temporary = secure_getenv("TMPDIR");
    const bool isUsable = temporary != nullptr && access(temporary, W_OK | X_OK) == 0;
    const std::string parent = isUsable ? temporary : "/tmp";
    std::string folder = parent + "/kalua-perf-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
        fail(errno, "cannot create a folder in", parent);
    return {folder + "/jit-" + std::to_string(process) + ".dump", true};
}

struct Files {
    const pid_t process = getpid();
    File dump = openDump(process);
    File map = openMap(process);
};

/// Never destroyed at exit, when other threads may still be compiling.
constinit Files* files = nullptr;

Files& filesOfThisProcess() {
    if (files != nullptr && files->process == getpid())
        return *files;
    auto own = std::make_unique<Files>();
    own->dump.show();
    // A child has its parent's code. `perf` carries a jitdump over a fork, but not a map.
    if (files != nullptr && files->map.isStillOpen())
        own->map.appendStartOf(files->map);
    delete files;
    files = own.release();
    return *files;
}

uint64_t now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

} // namespace

void appendForPerf(const std::function<PerfAddition(const PerfMoment&)>& compose) {
    const DeferredCancellation uninterrupted;
    const std::scoped_lock lock(codeMutex());
    Files& own = filesOfThisProcess();
    const PerfAddition addition =
        compose({static_cast<uint32_t>(own.process), static_cast<uint32_t>(syscall(SYS_gettid)),
                 now(), own.dump.isUntouched()});
    own.dump.append(as_bytes(std::span(addition.dump)));
    own.map.append(as_bytes(std::span(addition.map)));
}

} // namespace kalua::backend::system
