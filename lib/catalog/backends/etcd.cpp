#include "catalog/backends/etcd.h"

#include "catalog/backends/etcd_gateway.h"
#include "git/base/hasher.h"
#include "git/formats/id_table.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

#include <future>

namespace maka::catalog {
namespace {

using nlohmann::json;
using platform::Duration;
using namespace std::chrono_literals;

json entries_in(const json& range) {
    return range.value("kvs", json::array());
}

json one_key(const std::string& key) {
    return {{"key", to_base64(key)}};
}

// `prefix` ends in ASCII.
json all_keys_from(std::string prefix) {
    json range = one_key(prefix);
    ++prefix.back();
    range["range_end"] = to_base64(prefix);
    return range;
}

json is_created_at(const std::string& key, std::int64_t revision) {
    return {{"key", to_base64(key)},
            {"target", "CREATE"},
            {"result", "EQUAL"},
            {"create_revision", std::to_string(revision)}};
}

json get(json range) {
    return {{"request_range", std::move(range)}};
}

// The answer to the request that stands `back` from a transaction's end.
const json& answer_in(const json& transaction, std::size_t back) {
    const json& answers = transaction.at("responses");
    return answers.at(answers.size() - back).at("response_range");
}

Value value_in(const json& range) {
    const json entries = entries_in(range);
    return entries.empty() ? Value() : from_base64(entries[0].value("value", ""));
}

// By default etcd keeps every revision until it reaches its quota, and then takes no more writes. Compacting
// takes history from every user of the cluster, so it waits until half of the quota is in use, which an
// operator's own compaction forestalls. It keeps the newest revisions for those who watch them.
void compact_if_filling_up(const Location& location) {
    constexpr double default_quota = 2.0 * (1 << 30);
    constexpr std::int64_t quota_for_each_kept_revision = 16 << 10;
    try {
        EtcdGateway gateway(location);
        const json status = gateway.post("maintenance/status", json::object()).value_or(json::object());
        std::int64_t quota = number_in(status, "dbSizeQuota"); // Since 3.6.
        if (quota == 0) {
            quota = static_cast<std::int64_t>(
                gateway.metric("etcd_server_quota_backend_bytes").value_or(default_quota));
        }
        const std::int64_t oldest_kept =
            number_in(status.at("header"), "revision") - quota / quota_for_each_kept_revision;
        if (quota > 0 && number_in(status, "dbSizeInUse") > quota / 2 && oldest_kept > 0) {
            gateway.post("kv/compaction", {{"revision", std::to_string(oldest_kept)}});
        }
    } catch (const std::exception& error) {
        log::debug("compaction", {{"cause", error.what()}}); // A later release tries again.
    }
}

// Each claim on a key puts an entry in that key's queue, tied to an etcd lease. The oldest entry holds the
// key, and stays the oldest until it goes. So a commit need only compare that its own entry is still there.
class Etcd final : public Catalog {
public:
    explicit Etcd(const Location& location) : location_(location), gateway_(location) {}

    Reading read(const std::string& key) override {
        json settings = one_key(data_key(settings_key));
        try {
            return reading_in(post("kv/txn", {{"success", {get(one_key(data_key(key))), get(settings)}}}));
        } catch (const EtcdError& error) {
            if (error.kind != EtcdRefusal::Kind::no_space) {
                throw;
            }
        }
        // At its quota, 3.4 refuses even a transaction that only reads.
        const json entry = post("kv/range", one_key(data_key(key)));
        settings["revision"] = entry.at("header").at("revision");
        return {value_in(entry), value_in(post("kv/range", settings))};
    }

    std::map<std::string, std::string> list(const std::string& prefix) override {
        std::map<std::string, std::string> found;
        for (const auto& [key, entry] : entries_from(data_key(prefix))) {
            found[key.substr(data_key("").size())] = from_base64(entry.value("value", ""));
        }
        return found;
    }

    // What can be read has been synced by a majority of the members.
    void confirm_durable() override {}

    std::optional<LeaseGrant> acquire(const Claim& claim, Duration wait) override {
        platform::Clock& clock = platform::system_clock();
        const Duration deadline = clock.now() + wait;
        do {
            gateway_.post(
                "lease/grant",
                {{"ID", lease_of(claim)},
                 {"TTL", std::to_string(std::chrono::ceil<std::chrono::seconds>(claim.lifetime).count())}});
            Duration renewed = clock.now();
            while (const std::optional<json> queue = join_queue(claim)) {
                const json first = entries_in(answer_in(*queue, 3)).at(0);
                if (from_base64(first.at("key").get<std::string>()) == entry_of(claim)) {
                    entries_[claim.holder] = number_in(first, "create_revision");
                    // After a wait, little of the lease's lifetime may be left.
                    if (clock.now() - renewed > claim.lifetime / 10 && !renew(claim)) {
                        break;
                    }
                    return LeaseGrant{static_cast<std::uint64_t>(number_in(queue->at("header"), "revision")),
                                      reading_in(*queue)};
                }
                if (clock.now() >= deadline) {
                    break;
                }
                clock.sleep(std::min<Duration>(2ms * number_in(answer_in(*queue, 3), "count"), 50ms));
                if (clock.now() - renewed > claim.lifetime / 3) {
                    renewed = clock.now();
                    renew(claim);
                }
            }
        } while (clock.now() < deadline);
        release(claim);
        return std::nullopt;
    }

    bool renew(const Claim& claim) override {
        const std::optional<json> answer = gateway_.post("lease/keepalive", {{"ID", lease_of(claim)}});
        return answer && number_in(answer->at("result"), "TTL") > 0;
    }

    void release(const Claim& claim) override {
        const std::optional<json> answer = gateway_.post("lease/revoke", {{"ID", lease_of(claim)}});
        if (const auto entry = entries_.extract(claim.holder); entry && answer) {
            tend_history(entry.mapped(), number_in(answer->at("header"), "revision"));
        }
    }

    std::map<std::string, std::string> holders() override {
        // Reports on a store's health ask this, and under an alarm nobody can become a holder.
        gateway_.expect_no_alarm();
        std::map<std::string, std::pair<std::int64_t, std::string>> oldest;
        const std::string start = gateway_.prefix() + "queue/";
        for (const auto& [name, entry] : entries_from(start)) {
            const std::pair claim(number_in(entry, "create_revision"), from_base64(entry.value("value", "")));
            auto& kept = oldest.try_emplace(name.substr(start.size(), name.rfind(' ') - start.size()), claim)
                             .first->second;
            kept = std::min(kept, claim);
        }
        std::map<std::string, std::string> found;
        for (const auto& [key, claim] : oldest) {
            found[key] = claim.second;
        }
        return found;
    }

    bool commit(const Claim& claim, const Value& expected, const Value& next) override {
        const auto entry = entries_.find(claim.holder);
        if (entry == entries_.end()) {
            return false;
        }
        const std::string key = data_key(claim.key);
        const json is_as_expected = expected ? json{{"key", to_base64(key)},
                                                    {"target", "VALUE"},
                                                    {"result", "EQUAL"},
                                                    {"value", to_base64(*expected)}}
                                             : is_created_at(key, 0);
        const json write = next
                               ? json{{"request_put", {{"key", to_base64(key)}, {"value", to_base64(*next)}}}}
                               : json{{"request_delete_range", one_key(key)}};
        // libcurl sends a request again by itself if a kept connection turns out to be closed. So a failed
        // comparison may follow this very write, and only the value that is there now can tell.
        const json answer =
            post("kv/txn",
                 {{"compare", {is_created_at(entry_of(claim), entry->second), is_as_expected}},
                  {"success", json::array({write})},
                  {"failure", json::array({get(one_key(key))})}},
                 EtcdGateway::Repeat::never);
        if (!answer.value("succeeded", false) && value_in(answer_in(answer, 1)) != expected) {
            throw Error(Fault::catalog_unreachable,
                        "the record has moved, and etcd cannot say by whose hand");
        }
        return answer.value("succeeded", false);
    }

private:
    [[nodiscard]] std::string data_key(const std::string& key) const {
        return concat(gateway_.prefix(), "data/", key);
    }
    // No key has a space.
    [[nodiscard]] std::string queue_of(const std::string& key) const {
        return concat(gateway_.prefix(), "queue/", key, " ");
    }
    [[nodiscard]] std::string entry_of(const Claim& claim) const {
        return queue_of(claim.key) + lease_of(claim);
    }

    // The lease's id is chosen here, so that asking for it twice, or revoking it after a lost answer, is
    // harmless.
    static std::string lease_of(const Claim& claim) {
        const git::ObjectId digest = git::Hasher(git::HashAlgorithm::sha256).add(claim.holder).finish();
        return std::to_string((git::number_at<std::uint64_t>(digest.raw(), 0) >> 1U) | 1U);
    }

    static Reading reading_in(const json& transaction) {
        return {value_in(answer_in(transaction, 2)), value_in(answer_in(transaction, 1))};
    }

    json post(std::string_view method, const json& body,
              EtcdGateway::Repeat repeat = EtcdGateway::Repeat::harmless) {
        return gateway_.post(method, body, repeat).value_or(json());
    }

    // Adds the claim's entry unless it is there, and reads the oldest entry, the key and the settings.
    // Returns nothing if the claim's etcd lease has run out.
    std::optional<json> join_queue(const Claim& claim) {
        json oldest = all_keys_from(queue_of(claim.key));
        oldest.update({{"sort_order", "ASCEND"}, {"sort_target", "CREATE"}, {"limit", "1"}});
        const json reads = {get(oldest), get(one_key(data_key(claim.key))),
                            get(one_key(data_key(settings_key)))};
        json joining = reads;
        joining.insert(joining.begin(), json{{"request_put",
                                              {{"key", to_base64(entry_of(claim))},
                                               {"value", to_base64(claim.holder)},
                                               {"lease", lease_of(claim)}}}});
        return gateway_.post("kv/txn", {{"compare", json::array({is_created_at(entry_of(claim), 0)})},
                                        {"success", joining},
                                        {"failure", reads}});
    }

    // Reads page by page, all at the first page's revision.
    std::map<std::string, json> read_pages(const std::string& prefix) {
        std::map<std::string, json> entries;
        json range = all_keys_from(prefix);
        range["limit"] = "250";
        for (bool has_more = true; has_more;) {
            const json page = post("kv/range", range);
            for (const json& entry : entries_in(page)) {
                const std::string key = from_base64(entry.at("key").get<std::string>());
                entries[key] = entry;
                range["key"] = to_base64(key + '\0');
            }
            range.emplace("revision", page.at("header").at("revision"));
            has_more = page.value("more", false);
        }
        return entries;
    }

    // Starts again if that revision is compacted meanwhile.
    std::map<std::string, json> entries_from(const std::string& prefix) {
        constexpr int most_tries = 5;
        for (int tries = 1;; ++tries) {
            try {
                return read_pages(prefix);
            } catch (const EtcdError& error) {
                if (error.kind != EtcdRefusal::Kind::compacted || tries == most_tries) {
                    throw;
                }
            }
        }
    }

    // A claim has lasted from revision `first` to `last`. Those that span a round number look at the history,
    // so clients share the work without keeping state. Nobody waits for it but this program's end.
    void tend_history(std::int64_t first, std::int64_t last) {
        constexpr std::int64_t revisions_between_looks = 32;
        if ((first - 1) / revisions_between_looks != last / revisions_between_looks &&
            (!compaction_.valid() || compaction_.wait_for(0s) == std::future_status::ready)) {
            compaction_ = std::async(std::launch::async, compact_if_filling_up, location_);
        }
    }

    Location location_;
    EtcdGateway gateway_;
    std::future<void> compaction_;
    // By holder: the revision at which its entry was created.
    std::map<std::string, std::int64_t> entries_;
};

} // namespace

std::shared_ptr<Catalog> open_etcd(const Location& location) {
    return std::make_shared<Etcd>(location);
}

} // namespace maka::catalog
