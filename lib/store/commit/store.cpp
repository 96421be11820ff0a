#include "store/commit/store.h"

#include "platform/base/text.h"
#include "store/commit/notices.h"
#include "store/model/names.h"

#include <algorithm>
#include <utility>

namespace maka::store {
namespace {

using platform::Duration;

// What the calls of one `ask` share with it.
struct Round {
    Answers<std::any> answers;
    std::map<std::string, platform::Heartbeat> heartbeats;

    [[nodiscard]] bool has_answer(const std::string& node) const {
        return answers.values.contains(node) || answers.failures.contains(node);
    }
    [[nodiscard]] std::size_t answer_count() const { return answers.values.size() + answers.failures.size(); }
};

void call_node(platform::Scheduler& scheduler, Round& round, const std::string& name,
               const std::function<std::any()>& call) {
    std::any value;
    std::optional<Error> failure;
    platform::thread_heartbeat = &round.heartbeats.at(name);
    try {
        value = call();
    } catch (const Error& error) {
        failure = error;
    } catch (const std::exception& error) {
        failure = Error(Fault::internal, error.what());
    }
    platform::thread_heartbeat = nullptr;
    scheduler.update([&] {
        if (failure) {
            round.answers.failures.emplace(name, std::move(*failure));
        } else {
            round.answers.values.emplace(name, std::move(value));
        }
    });
}

} // namespace

Store::Store(platform::Scheduler& scheduler, CatalogOpener open_catalog, NodeOpener open_node,
             std::string identity, std::string author, std::string holder, Timeouts timeouts,
             CatalogMemory memory)
    : scheduler_(scheduler), open_catalog_(std::move(open_catalog)), open_node_(std::move(open_node)),
      identity_(std::move(identity)), author_(std::move(author)), holder_(std::move(holder)),
      timeouts_(timeouts), memory_(std::move(memory)) {}

const std::shared_ptr<catalog::Catalog>& Store::opened_catalog() {
    if (!catalog_) {
        catalog_ = open_catalog_();
    }
    return catalog_;
}

template <typename Read>
auto Store::from_catalog(const Read& read) {
    try {
        return read();
    } catch (const Error& error) {
        const Fault fault = error.fault();
        if (fault == Fault::catalog_unreachable || fault == Fault::catalog_stale ||
            fault == Fault::damaged_state) {
            recall_settings();
        }
        if (fault == Fault::damaged_state) {
            throw Error(Fault::catalog_stale, error.what(), recover_hint);
        }
        throw;
    }
}

void Store::recall_settings() {
    const std::optional<catalog::Settings> known = settings_ ? settings_ : memory_.recall();
    if (!known || known->store != identity_) {
        return;
    }
    use(*known);
    is_without_catalog_ = true;
    if (const auto notice = newest_notice(*this); notice && notice->settings.is_newer_than(*known)) {
        use(notice->settings);
        expect_same_catalog(*notice, memory_.place, known->epoch);
    }
}

const catalog::Settings& Store::settings() {
    if (!settings_) {
        from_catalog([&] {
            adopt(catalog::Reading{std::nullopt, catalog().read(catalog::settings_key).settings});
        });
    }
    return settings_.value();
}

void Store::use(catalog::Settings settings) {
    if (!settings_ || settings_->nodes != settings.nodes) {
        nodes_.clear();
    }
    settings_ = std::move(settings);
}

void Store::adopt(catalog::Settings settings) {
    if (settings.store != identity_) {
        throw Error(Fault::catalog_stale, "the catalog belongs to another store",
                    "check the catalog's address; for how to join another, see: git maka init -h");
    }
    if (!settings.moved_to.empty()) {
        fail_for_moved_catalog(settings.moved_to,
                               "; if its move was cut off, whoever began it must run it again");
    }
    use(std::move(settings));
    is_without_catalog_ = false;
}

std::optional<Record> Store::adopt(const catalog::Reading& reading) {
    if (!reading.settings) {
        throw Error(Fault::catalog_stale, "the catalog is empty", recover_hint);
    }
    adopt(catalog::decode_settings(*reading.settings));
    return reading.value ? std::optional(catalog::decode_record(*reading.value)) : std::nullopt;
}

std::optional<Record> Store::find(const std::string& name) {
    return from_catalog([&] {
        std::optional<Record> record = adopt(catalog().read(record_key(name)));
        if (!record) {
            expect_all_records(settings());
        }
        return record;
    });
}

std::map<std::string, Record> Store::records() {
    settings();
    return from_catalog([&] {
        expect_all_records(settings());
        std::map<std::string, Record> records;
        for (const auto& [key, value] : catalog().list(std::string(record_prefix))) {
            records.emplace(key.substr(record_prefix.size()), catalog::decode_record(value));
        }
        return records;
    });
}

void Store::change_settings(const std::function<void(catalog::Settings&)>& change) {
    const std::unique_ptr<catalog::Lease> held = from_catalog([&] {
        auto granted = lease(catalog::settings_key);
        adopt(catalog::Reading{std::nullopt, granted->reading().settings});
        return granted;
    });
    expect_latest_catalog(*this);
    catalog::Settings next = settings();
    change(next);
    ++next.revision;
    if (!held->commit(encode(next))) {
        throw Error(Fault::lease_lost, "the lease on the store's settings was lost", "run the command again");
    }
    held->release();
    adopt(std::move(next));
    announce_settings(*this);
}

NodeNames Store::node_names() {
    NodeNames names;
    std::ranges::transform(settings().nodes, std::back_inserter(names), &catalog::NodeEntry::name);
    return names;
}

std::unique_ptr<catalog::Lease> Store::lease(const std::string& key) {
    return std::make_unique<catalog::Lease>(scheduler_, opened_catalog(), key, holder_, timeouts_.lease,
                                            progress_);
}

std::shared_ptr<Node> Store::node(const std::string& name) {
    const std::vector<catalog::NodeEntry>& entries = settings().nodes;
    std::shared_ptr<Node>& node = nodes_[name];
    if (!node) {
        const auto entry = std::ranges::find(entries, name, &catalog::NodeEntry::name);
        node = open_node_(entry != entries.end() ? *entry : catalog::NodeEntry{name, "", ""});
    }
    return node;
}

void Store::hurry(const std::function<void()>& work) {
    const auto restore = [before = std::tuple(timeouts_, rests_failed_nodes_, resting_nodes_)](Store* store) {
        std::tie(store->timeouts_, store->rests_failed_nodes_, store->resting_nodes_) = before;
    };
    const std::unique_ptr<Store, decltype(restore)> hurried(this, restore);
    timeouts_.node = std::min(timeouts_.node, timeouts_.grace);
    rests_failed_nodes_ = true;
    work();
}

Answers<std::any> Store::ask_each(const NodeNames& nodes,
                                  std::function<std::any(Node&, const std::string&)> call,
                                  const Enough<std::any>& enough) {
    const auto round = std::make_shared<Round>();
    const auto shared_call = std::make_shared<decltype(call)>(std::move(call));
    const Duration start = scheduler_.now();
    // For each node, its beats so far and when they last rose.
    std::map<std::string, std::pair<std::uint64_t, Duration>> signs_of_life;
    for (const std::string& name : nodes) {
        round->heartbeats.try_emplace(name, 0);
        signs_of_life[name] = {0, start};
    }
    std::erase_if(resting_nodes_, [&](const auto& resting) { return resting.second.first <= start; });
    for (const auto& [name, rest] : resting_nodes_) {
        if (round->heartbeats.contains(name)) {
            round->answers.failures.emplace(name, rest.second);
        }
    }
    for (const std::string& name : nodes) {
        if (resting_nodes_.contains(name)) {
            continue;
        }
        scheduler_.start([&scheduler = scheduler_, round, shared_call, name, node = node(name)] {
            call_node(scheduler, *round, name, [&] { return (*shared_call)(*node, name); });
        });
    }

    std::optional<Duration> end_of_grace;
    if (enough.suffice && enough.is_read && enough.suffice({})) {
        end_of_grace = start + timeouts_.read_grace();
    }
    Answers<std::any> answers;
    std::size_t answers_seen = 0;
    const auto deadline = [&] {
        const bool is_short = answers_seen < enough.answers_worth_a_wait;
        return !end_of_grace
                   ? Duration::max()
                   : *end_of_grace + (is_short ? timeouts_.grace - timeouts_.read_grace() : Duration());
    };
    for (bool is_over = nodes.empty(); !is_over;) {
        const Duration tick = scheduler_.now() + timeouts_.node / 8;
        scheduler_.wait_until([&] { return round->answer_count() > answers_seen; },
                              std::min(tick, deadline()));
        const Duration now = scheduler_.now();
        scheduler_.update([&] {
            *progress_ += round->answer_count() - answers_seen;
            answers_seen = round->answer_count();
            NodeNames voters;
            for (const auto& [name, value] : round->answers.values) {
                if (enough.counts(value)) {
                    voters.push_back(name);
                }
            }
            if (!end_of_grace && enough.suffice && enough.suffice(voters)) {
                end_of_grace =
                    now + (enough.is_read ? timeouts_.read_grace() : now - start + timeouts_.grace);
            }
            is_over = true;
            for (auto& [name, sign] : signs_of_life) {
                if (const std::uint64_t beats = round->heartbeats.at(name); beats != sign.first) {
                    sign = {beats, now};
                    ++*progress_;
                }
                const bool has_no_grace = end_of_grace && (now >= deadline() || slow_nodes_.contains(name));
                is_over = is_over &&
                          (round->has_answer(name) || has_no_grace || now - sign.second >= timeouts_.node);
            }
            if (is_over) {
                answers = std::move(round->answers);
            }
        });
    }
    for (const std::string& name : nodes) {
        if (answers.values.contains(name) || answers.failures.contains(name)) {
            slow_nodes_.erase(name);
        } else {
            slow_nodes_.insert(name);
            answers.failures.emplace(name, Error(Fault::node_down, "it did not answer in time"));
        }
        const auto failure = answers.failures.find(name);
        if (rests_failed_nodes_ && failure != answers.failures.end() &&
            failure->second.fault() == Fault::node_down) {
            const Duration now = scheduler_.now();
            resting_nodes_.try_emplace(name, now + 10 * std::min(now - start, timeouts_.node),
                                       failure->second);
        }
    }
    return answers;
}

void expect_all_records(const catalog::Settings& settings) {
    if (settings.is_recovering) {
        throw Error(Fault::catalog_stale, "the catalog is being rebuilt, or that was cut off",
                    "unless that is still running, finish it: git maka recover <store>");
    }
}

const Record& expect_repository(const std::string& name, const std::optional<Record>& record) {
    if (!record || record->state.is_gone) {
        throw Error(Fault::repository_missing, concat("the store has no repository ", quote(name)),
                    "'create' makes one; to see those that it has: git maka list <store>");
    }
    return *record;
}

} // namespace maka::store
