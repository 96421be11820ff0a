// Open files. No child process inherits one. Every failure throws `Error`, unless the call says otherwise.
#pragma once

#include "platform/base/filesystem.h"

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace maka::platform {

class File {
public:
    enum class Mode { read, read_unless_symlink, create_new, append, append_or_create, update_or_create };

    static constexpr int closed = -1;

    // `permissions` applies, less the umask, to a file that this call creates.
    static std::optional<File> try_open(const std::string& path, Mode mode, std::error_code& error,
                                        unsigned permissions = 0666);
    // Like `try_open`, but throws on failure.
    static File require(const std::string& path, Mode mode);
    // Opens a file for reading. Returns nothing if the file is absent.
    static std::optional<File> open(const std::string& path);

    File(int descriptor, std::string path);
    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    // Returns the number of bytes read, which is zero only at the end of the file.
    [[nodiscard]] std::size_t read_some(std::span<char> buffer) const;
    // Gives `take` the rest of the file, piece by piece.
    void read_pieces(const std::function<void(std::string_view)>& take) const;
    [[nodiscard]] std::string read_rest() const;
    void write(std::string_view data) const;
    // Lets the disk begin on what has been written, so that a later sync waits less.
    void start_writeback() const;
    // Unlike the destructor, reports the write errors that some filesystems hold back until now.
    void close();

    [[nodiscard]] FileStatus status() const;
    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] int descriptor() const { return descriptor_; }

private:
    int descriptor_;
    std::string path_;
};

// A whole file in memory. It stays readable after the file is replaced or removed.
class MappedFile {
public:
    static std::optional<MappedFile> open(const std::string& path);

    MappedFile(MappedFile&& other) noexcept;
    MappedFile& operator=(MappedFile&& other) noexcept;
    ~MappedFile();

    [[nodiscard]] std::string_view bytes() const {
        return {static_cast<const char*>(address_), status_.size};
    }
    [[nodiscard]] const FileStatus& status() const { return status_; }

private:
    MappedFile(void* address, const FileStatus& status) : address_(address), status_(status) {}
    // The file must not be empty.
    static MappedFile map(const File& file, const FileStatus& status);

    void* address_;
    FileStatus status_;
};

// Gives `empty` the content of `source` by sharing its blocks until either changes; after that, only close
// it. False, with nothing done, where the filesystem cannot.
bool reflink(const File& source, const File& empty);

// Returns nothing if the file is absent.
std::optional<std::string> read_file(const std::string& path);
// Does not sync, and throws if the file exists.
void write_new_file(const std::string& path, std::string_view content);

const File& standard_input();
const File& standard_output();
const File& standard_error();
// Ignores failure. It makes one system call, so that lines from several processes do not mix.
void write_standard_error(std::string_view text);
bool is_terminal(const File& file);

} // namespace maka::platform
