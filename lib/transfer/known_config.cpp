#include "transfer/known_config.h"

#include "platform/text.h"

#include <algorithm>

namespace maka::transfer {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view known_core =
    " abbrev askpass attributesfile autocrlf bare bigfilethreshold checkroundtripencoding checkstat "
    "commentchar "
    "commentstring commitgraph compression deltabasecachelimit editor eol excludesfile filemode "
    "filesreflocktimeout fscache fsmonitor fsmonitorhookversion fsync fsyncmethod fsyncobjectfiles gitproxy "
    "hidedotfiles hookspath ignorecase ignorestat logallrefupdates longpaths loosecompression multipackindex "
    "notesref packedgitlimit packedgitwindowsize packedrefstimeout pager precomposeunicode preloadindex "
    "protecthfs protectntfs quotepath safecrlf sharedrepository sparsecheckout sparsecheckoutcone splitindex "
    "sshcommand symlinks trustctime untrackedcache usereplacerefs warnambiguousrefs whitespace worktree ";
constexpr std::string_view known_extensions =
    " noop objectformat partialclone preciousobjects refstorage relativeworktrees worktreeconfig ";
constexpr std::string_view known_pack =
    " allowpackreuse compression deltacachelimit deltacachesize depth threads usebitmaps usesparse window "
    "windowmemory writebitmaphashcache writebitmaplookuptable writebitmaps writereverseindex ";
constexpr std::string_view known_transfer = " advertisesid credentialsinurl unpacklimit ";
constexpr std::string_view known_fetch = " all bundlecreationtoken bundleuri negotiationalgorithm output "
                                         "parallel prune prunetags recursesubmodules "
                                         "showforcedupdates unpacklimit writecommitgraph ";
constexpr std::string_view known_receive = " advertisepushoptions autogc certnonceseed certnonceslop "
                                           "denycurrentbranch denydeletecurrent denydeletes "
                                           "denynonfastforwards keepalive shallowupdate unpacklimit ";
constexpr std::string_view known_uploadpack =
    " allowanysha1inwant allowfilter allowreachablesha1inwant allowrefinwant allowtipsha1inwant keepalive ";

bool is_known(const git::ConfigEntry& entry, git::Side side, Direction direction) {
    std::string_view name = entry.key;
    const std::string_view section = take_until(name, '.');
    const auto in = [&](std::string_view list) {
        return list.find(concat(" ", name, " ")) != std::string_view::npos;
    };
    const bool is_remote = side == git::Side::remote;
    const bool receives = is_remote == (direction == Direction::push);

    if (name == "fsckobjects" && (section == "transfer" || section == "fetch" || section == "receive")) {
        const bool applies = receives && section != (is_remote ? "fetch" : "receive");
        return !applies || git::parse_boolean(entry.value) == false;
    }
    if (section == "core") {
        return name == "repositoryformatversion" ? entry.value == "0" || entry.value == "1" : in(known_core);
    }
    if (section == "extensions") {
        return in(known_extensions);
    }
    if (section == "pack") {
        return in(known_pack);
    }
    if (section == "transfer") {
        return in(known_transfer);
    }
    if (!is_remote) {
        return section != "fetch" || !receives || in(known_fetch);
    }
    if (receives) {
        return section != "hook" && (section != "receive" || in(known_receive));
    }
    return section != "uploadpack" || in(known_uploadpack);
}

} // namespace

const git::ConfigEntry* first_unknown_setting(const git::Repository& repository, Direction direction) {
    const auto& entries = repository.config.entries();
    const auto found = std::ranges::find_if_not(
        entries, [&](const git::ConfigEntry& entry) { return is_known(entry, repository.side, direction); });
    return found == entries.end() ? nullptr : &*found;
}

} // namespace maka::transfer
