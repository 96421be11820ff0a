#include "transfer/route/known_values.h"

#include "git/repo/config_files.h"
#include "git/repo/config_syntax.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::transfer {
namespace {

using Value = std::optional<std::string>;

bool is_anything(const Value& /*value*/) {
    return true;
}

bool is_no_other(const Value& /*value*/) {
    return false;
}

bool is_text(const Value& value) {
    return value.has_value();
}

bool is_one_line(const Value& value) {
    return value && !value->empty() && value->find('\n') == std::string::npos;
}

bool is_boolean(const Value& value) {
    return git::parse_boolean(value).has_value();
}

template <std::int64_t least, std::int64_t most>
bool is_between(const Value& value) {
    const auto number = git::parse_number(value);
    return number && *number >= least && *number <= most;
}

constexpr auto is_int = is_between<-INT32_MAX, INT32_MAX>;

bool is_size(const Value& value) {
    return value && value->find('-') == std::string::npos && git::parse_number(value);
}

bool is_expandable_path(const Value& value) {
    if (!value) {
        return false;
    }
    std::string_view path = *value;
    take_prefix(path, git::optional_path_prefix);
    return !path.starts_with('~') || git::expand_path(std::string(path));
}

struct KnownKeys {
    std::string_view section;
    // `names` and `words` are lists with spaces between the words; `*` stands for any text.
    std::string_view names;
    bool (*takes)(const Value&);
    // Further values.
    std::string_view words = {};
};

constexpr auto known_keys = std::to_array<KnownKeys>({
    {"core",
     "bare commitgraph filemode fscache fsyncobjectfiles ignorecase ignorestat longpaths multipackindex "
     "precomposeunicode preloadindex protecthfs protectntfs quotepath sparsecheckout sparsecheckoutcone "
     "splitindex symlinks trustctime usereplacerefs warnambiguousrefs",
     is_boolean},
    {"core",
     "askpass checkroundtripencoding editor fsync fsyncmethod gitproxy notesref pager sshcommand "
     "untrackedcache whitespace worktree",
     is_text},
    // `git::Permissions` judges the value of the last key.
    {"core", "eol fsmonitor fsmonitorhookversion hidedotfiles sharedrepository", is_anything},
    {"core", "attributesfile excludesfile hookspath", is_expandable_path},
    {"core", "bigfilethreshold deltabasecachelimit packedgitlimit packedgitwindowsize", is_size},
    {"core", "filesreflocktimeout packedrefstimeout", is_int},
    {"core", "compression loosecompression", is_between<-1, 9>},
    {"core", "commentchar commentstring", is_one_line},
    {"core", "abbrev", is_between<4, 40>, "auto false no off"},
    {"core", "autocrlf", is_boolean, "input"},
    {"core", "checkstat", is_no_other, "default minimal"},
    {"core", "logallrefupdates", is_boolean, "always"},
    {"core", "repositoryformatversion", is_between<0, 1>},
    {"core", "safecrlf", is_boolean, "warn"},
    {"extensions", "preciousobjects relativeworktrees worktreeconfig", is_boolean},
    {"extensions", "noop", is_anything},
    {"extensions", "partialclone", is_text},
    {"extensions", "objectformat", is_no_other, "sha1 sha256"},
    {"extensions", "refstorage", is_no_other, "files reftable"},
    {"pack",
     "usebitmaps usesparse writebitmaphashcache writebitmaplookuptable writebitmaps writereverseindex",
     is_boolean},
    {"pack", "deltacachelimit deltacachesize depth window", is_int},
    {"pack", "allowpackreuse", is_no_other, "true yes on false no off single multi"},
    {"pack", "compression", is_between<-1, 9>},
    {"pack", "threads", is_between<0, INT32_MAX>},
    {"pack", "windowmemory", is_size},
    {"transfer", "advertisesid", is_boolean},
    {"transfer", "credentialsinurl", is_no_other, "allow warn die"},
    {"transfer", "unpacklimit", is_int},
    {"fetch",
     "all bundlecreationtoken bundleuri output parallel prune prunetags recursesubmodules "
     "showforcedupdates",
     is_anything},
    {"fetch", "negotiationalgorithm", is_no_other, "consecutive default noop skipping"},
    {"fetch", "writecommitgraph", is_boolean},
    {"fetch", "unpacklimit", is_int},
    {"receive", "advertisepushoptions autogc denydeletes denynonfastforwards shallowupdate", is_boolean},
    {"receive", "denycurrentbranch denydeletecurrent", is_boolean, "ignore warn refuse updateinstead"},
    {"receive", "keepalive unpacklimit", is_int},
    {"receive", "certnonceseed", is_text},
    {"receive", "certnonceslop", is_size},
    {"uploadpack",
     "allowanysha1inwant allowfilter allowreachablesha1inwant allowrefinwant allowtipsha1inwant", is_boolean},
    {"uploadpack", "keepalive", is_int},
    // The rest have no bearing on a transfer, but git's services read them and die of a bad value.
    {"advice", "*", is_boolean},
    {"attr", "tree", is_text},
    {"author", "email name", is_text},
    {"branch", "autosetupmerge", is_boolean, "always inherit simple"},
    {"branch", "autosetuprebase", is_no_other, "always local never remote"},
    {"color", "advice", is_boolean, "always auto never"},
    {"color", "advice.hint", is_text},
    {"color", "pager", is_boolean},
    {"commitgraph", "changedpathsversion generationversion", is_int},
    {"commitgraph", "readchangedpaths", is_boolean},
    {"committer", "email name", is_text},
    {"feature", "experimental manyfiles", is_boolean},
    {"gc", "writecommitgraph", is_boolean},
    {"gpg", "format", is_no_other, "openpgp ssh x509"},
    {"gpg", "mintrustlevel", is_no_other, "fully marginal never ultimate undefined"},
    {"gpg", "program ssh.allowedsignersfile ssh.defaultkeycommand ssh.revocationfile", is_text},
    {"i18n", "commitencoding logoutputencoding", is_text},
    {"index", "skiphash sparse", is_boolean},
    {"index", "version", is_int},
    {"lsrefs", "unborn", is_no_other, "advertise allow ignore"},
    {"mailmap", "blob file", is_text},
    {"pager", "color", is_boolean},
    {"promisor", "advertise", is_boolean},
    {"push", "default", is_no_other, "current matching nothing simple tracking upstream"},
    {"repack", "usedeltabaseoffset", is_boolean},
    {"sparse", "expectfilesoutsideofpatterns", is_boolean},
    {"uploadpackfilter", "allow *.allow", is_boolean},
    {"uploadpackfilter", "tree.maxdepth", is_size},
    {"user", "email name signingkey", is_text},
    {"user", "useconfigonly", is_boolean},
});

bool has_word(std::string_view list, std::string_view word) {
    while (!list.empty()) {
        if (glob_matches(take_until(list, ' '), word)) {
            return true;
        }
    }
    return false;
}

} // namespace

Familiarity familiarity_of(const git::ConfigEntry& entry) {
    std::string_view name = entry.key;
    const std::string_view section = take_until(name, '.');
    const auto* found = std::ranges::find_if(known_keys, [&](const KnownKeys& keys) {
        return keys.section == section && has_word(keys.names, name);
    });
    if (found == known_keys.end()) {
        return Familiarity::unknown_key;
    }
    const std::string value = entry.value.value_or("");
    const bool minds_case =
        has_word("branch extensions lsrefs push transfer", section) || entry.key == "gpg.format";
    return has_word(found->words, minds_case ? value : to_lower(value)) || found->takes(entry.value)
               ? Familiarity::known
               : Familiarity::unknown_value;
}

} // namespace maka::transfer
