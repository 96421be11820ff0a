#include "git/repo/scratch_repository.h"

#include "git/base/quoting.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::git {

std::string bare_config_for(HashAlgorithm hash, std::string_view more) {
    return concat(
        "[core]\n\trepositoryFormatVersion = 1\n\tbare = true\n",
        hash == HashAlgorithm::sha1 ? "" : concat("[extensions]\n\tobjectFormat = ", name_of(hash), "\n"),
        more);
}

std::string head_file_for(const std::string& head) {
    return concat("ref: ", head, "\n");
}

ScratchRepository::ScratchRepository(const Content& content, const std::optional<std::string>& parent)
    : directory_(parent ? platform::TemporaryDirectory(*parent) : platform::TemporaryDirectory()) {
    const auto path_of = [&](const char* name) { return platform::join(directory_.path(), name); };
    for (const char* name : {"refs", "objects", "objects/info", "objects/pack"}) {
        check(platform::make_directory(path_of(name)), "create a directory in", directory_.path());
    }
    platform::write_new_file(path_of("config"), bare_config_for(content.hash, content.more_config));
    platform::write_new_file(path_of("HEAD"), head_file_for(content.head));
    platform::write_new_file(path_of("packed-refs"), content.packed_refs);
    if (content.lender != nullptr) {
        platform::write_new_file(path_of("objects/info/alternates"),
                                 c_quote(content.lender->layout.object_dir) + "\n");
    }
}

Layout ScratchRepository::layout() const {
    const std::string& path = directory_.path();
    return {path, path, platform::join(path, "objects")};
}

} // namespace maka::git
