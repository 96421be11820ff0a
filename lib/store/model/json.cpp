#include "store/model/json.h"

#include "git/refs/ref_name.h"

namespace maka::store {
namespace {

void expect(bool holds, std::string_view what, std::string_view text) {
    if (!holds) {
        throw Error(Fault::damaged_state, concat(quote(text), " is not ", what));
    }
}

std::string ref_name_in(const Json& written) {
    std::string name = written;
    expect(git::is_valid_full_ref_name(name), "a ref's name", name);
    return name;
}

// An id, or two for a tag.
Json written_target(const std::optional<Target>& target) {
    return !target ? Json() : target->peeled ? Json::array({target->id, *target->peeled}) : Json(target->id);
}

std::optional<Target> target_in(const Json& written) {
    if (written.is_array()) {
        return Target{written.at(0).get<git::ObjectId>(), written.at(1).get<git::ObjectId>()};
    }
    return written.is_null() ? std::nullopt : std::optional(Target{written.get<git::ObjectId>()});
}

} // namespace

void to_json(Json& written, const Change& change) {
    written = {
        {"ref", change.name}, {"from", written_target(change.from)}, {"to", written_target(change.to)}};
}

void from_json(const Json& written, Change& change) {
    change = {ref_name_in(written.at("ref")), target_in(written.at("from")), target_in(written.at("to"))};
}

void to_json(Json& written, const ReplicaView& view) {
    written = {{"applied", view.applied},
               {"intent", view.intent},
               {"fence", view.fence},
               {"checksum", view.checksum},
               {"intended_checksum", view.intended_checksum},
               {"refs", view.refs},
               {"intended_refs", view.intended_refs},
               {"problem", view.problem},
               {"flaw", view.flaw},
               {"obstacle", view.obstacle},
               {"is_untidy", view.is_untidy},
               {"key_grants", view.key_grants}};
}

void from_json(const Json& written, ReplicaView& view) {
    written.at("applied").get_to(view.applied);
    written.at("intent").get_to(view.intent);
    written.at("fence").get_to(view.fence);
    written.at("refs").get_to(view.refs);
    written.at("intended_refs").get_to(view.intended_refs);
    written.at("problem").get_to(view.problem);
    written.at("flaw").get_to(view.flaw);
    written.at("obstacle").get_to(view.obstacle);
    written.at("is_untidy").get_to(view.is_untidy);
    written.at("key_grants").get_to(view.key_grants);
    // Refs that are here speak for themselves.
    view.checksum = view.refs ? view.refs->checksum() : written.at("checksum").get<std::string>();
    view.intended_checksum = view.intended_refs ? view.intended_refs->checksum()
                                                : written.at("intended_checksum").get<std::string>();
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
    written = {{"hash", refs.hash()}, {"head", refs.head()}, {"text", refs.text()}};
}

RefTable nlohmann::adl_serializer<RefTable>::from_json(const json& written) {
    // HEAD may have been edited into anything; such a table matches no record.
    const std::string head = written.at("head");
    return {written.at("hash").get<HashAlgorithm>(), head.substr(0, head.find('\n')), written.at("text")};
}
