// A name that this process has made, and removes again unless it is renamed or released.
#pragma once

#include "platform/base/file.h"

#include <optional>
#include <string>

namespace maka::platform {

class TemporaryFile {
public:
    // Creates `prefix` followed by random letters.
    TemporaryFile(const std::string& prefix, unsigned permissions);
    // Creates exactly `path`. Returns nothing if that exists.
    static std::optional<TemporaryFile> claim(const std::string& path, unsigned permissions);
    // Makes `path` a hard link to `from`, without opening it. Returns nothing if the link cannot be made.
    static std::optional<TemporaryFile> link(const std::string& from, const std::string& path);

    TemporaryFile(TemporaryFile&& other) noexcept;
    TemporaryFile& operator=(TemporaryFile&& other) noexcept;
    ~TemporaryFile();

    // `file` and `status` need the file to be open: not closed yet, and not a link.
    [[nodiscard]] const File& file() const { return file_; }
    [[nodiscard]] FileStatus status() const { return file_.status(); }
    [[nodiscard]] const std::string& path() const { return file_.path(); }
    void close();

    std::error_code rename_to(const std::string& destination);
    // Leaves the file for someone else to remove, and returns its path.
    std::string release() &&;

private:
    explicit TemporaryFile(File file)
        : file_(std::move(file)), is_link_(file_.descriptor() == File::closed) {}

    File file_;
    bool is_link_ = false;
    bool owned_ = true;
};

} // namespace maka::platform
