#include "store/model/json.h"

#include "git/refs/ref_name.h"

namespace maka::platform {

void list_fields(const wire::Fields<Space>& field) {
    field("free", &Space::free);
    field("total", &Space::total);
    field("free_inodes", &Space::free_inodes);
    field("total_inodes", &Space::total_inodes);
}

} // namespace maka::platform

namespace maka::store {
namespace {

void expect(bool holds, std::string_view what, std::string_view text) {
    if (!holds) {
        throw Error(Fault::damaged_state, concat(quote(text), " is not ", what));
    }
}

// A `RefTable` has no public members to list, so its fields are named here.
constexpr const char* table_hash_field = "hash";
constexpr const char* table_head_field = "head";
constexpr const char* table_text_field = "text";

} // namespace

// A target is an id, or for a tag an array of the id and the peeled id.
void to_json(Json& written, const Target& target) {
    written = target.peeled ? Json::array({target.id, *target.peeled}) : Json(target.id);
}

void from_json(const Json& written, Target& target) {
    target = written.is_array()
                 ? Target{written.at(0).get<git::ObjectId>(), written.at(1).get<git::ObjectId>()}
                 : Target{written.get<git::ObjectId>()};
}

void to_json(Json& written, const RecordedKind& kind) {
    written = kind.spelling();
}

void from_json(const Json& written, RecordedKind& kind) {
    kind = RecordedKind(written.get<std::string>());
}

void list_fields(const wire::Fields<Change>& field) {
    field("ref", &Change::name);
    if (const Change* change = field.being_read()) {
        expect(git::is_valid_full_ref_name(change->name), "a ref's name", change->name);
    }
    field("from", &Change::from);
    field("to", &Change::to);
}

void list_fields(const wire::Fields<ReplicaView>& field) {
    field("applied", &ReplicaView::applied);
    field("intent", &ReplicaView::intent);
    field("fence", &ReplicaView::fence);
    field("refs", &ReplicaView::refs);
    field("intended_refs", &ReplicaView::intended_refs);
    field.empty_if_none("problem", &ReplicaView::problem);
    field.empty_if_none("flaw", &ReplicaView::flaw);
    field.empty_if_none("obstacle", &ReplicaView::obstacle);
    field("is_untidy", &ReplicaView::needs_tidying);
    field("key_grants", &ReplicaView::key_grants);
    // Where the refs have come along, their checksum is computed here rather than believed.
    ReplicaView* view = field.being_read();
    if (view != nullptr && view->refs) {
        view->checksum = view->refs->checksum();
    } else {
        field("checksum", &ReplicaView::checksum);
    }
    if (view != nullptr && view->intended_refs) {
        view->intended_checksum = view->intended_refs->checksum();
    } else {
        field("intended_checksum", &ReplicaView::intended_checksum);
    }
}

void list_fields(const wire::Fields<Stamp>& field) {
    field("store", &Stamp::store);
    field("name", &Stamp::name);
    field("identity", &Stamp::identity);
    field("replicas", &Stamp::replicas);
    field("zone", &Stamp::zone);
    field("weight", &Stamp::weight);
}

void list_fields(const wire::Fields<CatalogNotice>& field) {
    field("place", &CatalogNotice::place);
    field("settings", &CatalogNotice::settings);
}

void list_fields(const wire::Fields<NodeFacts>& field) {
    field("stamp", &NodeFacts::stamp);
    field("device", &NodeFacts::device);
    field("space", &NodeFacts::space);
    field("last_epoch_of_removal", &NodeFacts::last_epoch_of_removal);
    field("is_on_blank_disk", &NodeFacts::is_on_blank_disk);
    field("notice", &NodeFacts::notice);
    field.empty_if_none("stamp_damage", &NodeFacts::stamp_damage);
    field("is_mounted_read_only", &NodeFacts::is_mounted_read_only);
}

void list_fields(const wire::Fields<Note>& field) {
    field("kind", &Note::kind);
    field("author", &Note::author);
    field("changes", &Note::changes);
}

void list_fields(const wire::Fields<JournalEntry>& field) {
    field("state", &JournalEntry::state);
    field("note", &JournalEntry::note);
    field("time", &JournalEntry::time);
}

void list_fields(const wire::Fields<Destination>& field) {
    field("identity", &Destination::identity);
    field("hash", &Destination::hash);
    field("is_rebuild", &Destination::is_rebuild);
}

void list_fields(const wire::Fields<Receipt>& field) {
    field("is_compaction_due", &Receipt::is_compaction_due);
    field.empty_if_none("lack_of_room", &Receipt::lack_of_room);
}

void list_fields(const wire::Fields<Proposal>& field) {
    field("next", &Proposal::next);
    field("changes", &Proposal::changes);
    field("author", &Proposal::author);
}

void list_fields(const wire::Fields<Reply>& field) {
    field("kind", &Reply::kind);
    field("detail", &Reply::detail);
}

void list_fields(const wire::Fields<Compaction>& field) {
    field("depth", &Compaction::depth);
    field("prune_after", &Compaction::prune_after);
}

void list_fields(const wire::Fields<Compacted>& field) {
    field("loose_objects", &Compacted::loose_objects);
    field("packs", &Compacted::packs);
    field("expired_entries", &Compacted::expired_entries);
    field("bytes_before", &Compacted::bytes_before);
    field("bytes_after", &Compacted::bytes_after);
    field("is_busy", &Compacted::is_busy);
}

void expect_unique_name(std::string_view name) {
    constexpr std::size_t longest = 64;
    expect(!name.empty() && name.size() <= longest &&
               name.find_first_not_of("0123456789abcdef") == std::string_view::npos,
           "an identity", name);
}

void expect_sane(const State& state) {
    // Far beyond real use, and far from overflow.
    constexpr std::uint64_t highest_count = std::uint64_t{1} << 60U;
    expect_unique_name(state.identity);
    expect_unique_name(state.transaction);
    expect(git::is_valid_full_ref_name(state.head), "a ref's name", state.head);
    expect(std::max({state.token.epoch, state.token.counter, state.generation}) < highest_count, "a token",
           state.token.text());
}

} // namespace maka::store

using maka::git::HashAlgorithm;
using maka::git::ObjectId;
using maka::store::RefTable;

void nlohmann::adl_serializer<ObjectId>::to_json(json& written, const ObjectId& id) {
    written = id.hex();
}

void nlohmann::adl_serializer<ObjectId>::from_json(const json& written, ObjectId& id) {
    const auto& hex = written.get_ref<const std::string&>();
    const auto parsed = ObjectId::parse(
        hex, hex.size() == hex_size(HashAlgorithm::sha1) ? HashAlgorithm::sha1 : HashAlgorithm::sha256);
    maka::store::expect(parsed.has_value(), "an object's id", hex);
    id = parsed.value_or(id);
}

void nlohmann::adl_serializer<RefTable>::to_json(json& written, const RefTable& refs) {
    written = {{maka::store::table_hash_field, refs.hash()},
               {maka::store::table_head_field, refs.head()},
               {maka::store::table_text_field, refs.text()}};
}

RefTable nlohmann::adl_serializer<RefTable>::from_json(const json& written) {
    // HEAD may have been edited into anything; such a table matches no record.
    const std::string head = written.at(maka::store::table_head_field);
    return {written.at(maka::store::table_hash_field).get<HashAlgorithm>(), head.substr(0, head.find('\n')),
            written.at(maka::store::table_text_field)};
}
