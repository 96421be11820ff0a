// One of git's config files, changed through `git config`, which locks it and keeps its comments.
#pragma once

#include <string>
#include <vector>

namespace maka::cli {

class ConfigEditor {
public:
    static ConfigEditor of_user() { return ConfigEditor("--global"); }
    static ConfigEditor of_repository() { return ConfigEditor("--local"); }

    // The key's values in this file alone, without the files that it includes.
    [[nodiscard]] std::vector<std::string> values(const std::string& key) const;

    void add(const std::string& key, const std::string& value) const;
    // `replace` and `remove` act on every entry that has the value; there must be one.
    void replace(const std::string& key, const std::string& old_value, const std::string& new_value) const;
    void remove(const std::string& key, const std::string& value) const;
    // Leaves exactly these values.
    void assign(const std::string& key, const std::vector<std::string>& new_values) const;

private:
    explicit ConfigEditor(std::string scope) : scope_(std::move(scope)) {}

    std::string scope_;
};

} // namespace maka::cli
