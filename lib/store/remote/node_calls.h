// The calls that a node takes over the wire. store/model/node.h and node_admin.h say what each does.
//
// Some arguments raise what a call needs of the key, such as a `Destination` that is a rebuild;
// node_service.cpp checks those.
#pragma once

#include "store/model/json.h"
#include "wire/call.h"

namespace maka::store::calls {

using wire::Call;
using wire::Need;
using wire::Send;
using wire::Wait;
using Ids = std::vector<git::ObjectId>;

// Which node a request is for.
struct NodeAddress {
    // The node's directory on its host.
    std::string path;
    // The stamp must have these two identities.
    std::string store;
    std::string identity;
    // How long to wait for a replica's lock, in microseconds.
    std::int64_t longest_lock_wait = 0;
};

inline void list_fields(const wire::Fields<NodeAddress>& field) {
    field("path", &NodeAddress::path);
    field("store", &NodeAddress::store);
    field("identity", &NodeAddress::identity);
    field("wait", &NodeAddress::longest_lock_wait);
}

// Every request has these two fields. The repository's name is empty in a call about the whole node.
constexpr const char* address_field = "node";
constexpr const char* repository_field = "name";

inline constexpr Call<std::vector<std::string>()> repositories({"repositories", Need::read});
inline constexpr Call<ReplicaView(Detail)>
    inspect({"inspect", Need::anything, Wait::while_progressing, Send::at_once}, "detail");
// The result describes the damage, and is empty if there is none.
inline constexpr Call<std::string()> check_objects({"check", Need::no_limits, Wait::open_ended});
// The result says whether an object stream follows it.
inline constexpr Call<bool(Ids, RefTable, bool, Ids, ObjectRequest::Scope)>
    collect({"collect", Need::read}, "wanted", "held", "only_if_small", "also_held", "scope");
// The exchange of read_relay.h follows the result.
inline constexpr Call<void(std::string, RefTable)> serve({"serve", Need::read}, "service", "refs");
// An object stream follows the request.
inline constexpr Call<Receipt(Destination)> receive({"receive", Need::some_write}, "copy");
inline constexpr Call<Reply(Proposal)> prepare({"prepare", Need::some_write}, "proposal");
inline constexpr Call<std::optional<State>(std::string)> apply({"apply", Need::some_write}, "transaction");
inline constexpr Call<Reply(Token, std::string, State, RefTable, bool, std::string, RecordedKind)>
    restore({"restore", Need::no_limits}, "token", "fingerprint", "state", "refs", "is_rebuild", "author",
            "kind");
inline constexpr Call<Reply(Token)> fence({"fence", Need::no_limits}, "token");

inline constexpr Call<NodeFacts()> describe({"describe", Need::anything});
inline constexpr Call<void(Stamp)> write_stamp({"stamp", Need::no_limits}, "stamp");
inline constexpr Call<void(CatalogNotice)> post_notice({"notice", Need::no_limits}, "notice");
inline constexpr Call<std::vector<JournalEntry>(std::size_t)> journal({"journal", Need::read}, "most");
inline constexpr Call<std::vector<std::string>()> tidy({"tidy", Need::no_limits});
inline constexpr Call<void(Destination, std::vector<JournalEntry>)>
    extend_journal({"extend-journal", Need::no_limits}, "copy", "entries");
inline constexpr Call<Ids(Destination, Ids, RefTable)> find_complete({"find-complete", Need::no_limits},
                                                                     "copy", "ids", "trusted");
inline constexpr Call<void(Destination)> abandon({"abandon", Need::no_limits}, "copy");
// Routine compaction is not open-ended, since a pusher waits for it.
inline constexpr Call<Compacted(Compaction)> compact({"compact", Need::some_write, Wait::open_ended}, "how");
inline constexpr Call<void(std::string, Destination)> lend({"lend", Need::no_limits}, "lender", "copy");
inline constexpr Call<Reply(Token, Token)> discard({"discard", Need::no_limits}, "token", "newest");

// A call that is not listed here needs a key with no limits.
inline constexpr std::array all = {
    repositories.terms,   inspect.terms,       check_objects.terms, collect.terms, serve.terms,
    receive.terms,        prepare.terms,       apply.terms,         restore.terms, fence.terms,
    describe.terms,       write_stamp.terms,   post_notice.terms,   journal.terms, tidy.terms,
    extend_journal.terms, find_complete.terms, abandon.terms,       compact.terms, lend.terms,
    discard.terms};

} // namespace maka::store::calls
