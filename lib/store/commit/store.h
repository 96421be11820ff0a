// One process's hold on a store: its catalog, its nodes, and how long to wait for either.
// One thread at a time may use it.
#pragma once

#include "catalog/model/lease.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "store/model/node.h"

#include <any>
#include <functional>
#include <map>
#include <set>

namespace maka::store {

using catalog::Record;

struct Timeouts {
    catalog::LeaseTerms lease = {};
    // A call that makes no progress for this long finds its node down.
    platform::Duration node = setting::node_timeout.by_default;
    // How long the last nodes are waited for once enough have answered a write, beyond the time that those
    // took.
    platform::Duration grace = setting::node_grace.by_default;

    [[nodiscard]] platform::Duration read_grace() const { return grace / 5; }
};

template <typename Value>
struct Answers {
    // Each node that was asked is in one of the two.
    std::map<std::string, Value> values;
    std::map<std::string, Error> failures;
};

// When `ask` may stop waiting, after a grace. By default only once every node has answered or timed out.
template <typename Value>
struct Enough {
    // Whether this answer is a vote.
    std::function<bool(const Value&)> counts = [](const Value&) { return true; };
    // Whether these voters suffice.
    std::function<bool(const NodeNames&)> suffice = nullptr;
    bool is_read = false;
    // Until this many have answered, a read has the longer grace of a write.
    std::size_t answers_worth_a_wait = 0;
};

// What the store's directory knows without asking the catalog.
struct CatalogMemory {
    // As in `CatalogNotice`.
    std::string place = {};
    // The settings as they were last remembered. Neither throws.
    std::function<std::optional<catalog::Settings>()> recall = [] { return std::nullopt; };
    std::function<void(const catalog::Settings&)> remember = [](const catalog::Settings&) {};
};

class Store {
public:
    // It is called when the catalog is first needed, so that a read can do without one that cannot be opened.
    using CatalogOpener = std::function<std::shared_ptr<catalog::Catalog>()>;
    using NodeOpener = std::function<std::shared_ptr<Node>(const catalog::NodeEntry&)>;

    // `identity` is the store's, `author` says who acts, for journals, and `holder` for leases.
    // `scheduler` must outlive this and the tasks that it starts.
    Store(platform::Scheduler& scheduler, CatalogOpener open_catalog, NodeOpener open_node,
          std::string identity, std::string author, std::string holder, Timeouts timeouts,
          CatalogMemory memory);

    [[nodiscard]] platform::Scheduler& scheduler() const { return scheduler_; }
    [[nodiscard]] catalog::Catalog& catalog() { return *opened_catalog(); }
    [[nodiscard]] const std::string& identity() const { return identity_; }
    [[nodiscard]] const std::string& author() const { return author_; }
    [[nodiscard]] const Timeouts& timeouts() const { return timeouts_; }
    [[nodiscard]] const CatalogMemory& memory() const { return memory_; }
    // The last reading of the catalog failed, so `settings` are what the directory and the nodes remember.
    [[nodiscard]] bool is_without_catalog() const { return is_without_catalog_; }
    // Beat it during long work under a lease that asks no node.
    [[nodiscard]] platform::Heartbeat& progress() const { return *progress_; }

    // As of the last reading of the catalog; this makes one if there was none.
    const catalog::Settings& settings();
    // Takes in the settings of a reading, and returns its record.
    std::optional<Record> adopt(const catalog::Reading& reading);
    void adopt(catalog::Settings settings);
    std::optional<Record> find(const std::string& name);
    // By name, with those that are gone.
    std::map<std::string, Record> records();
    // Under the lease on the settings. The nodes are told.
    void change_settings(const std::function<void(catalog::Settings&)>& change);
    std::unique_ptr<catalog::Lease> lease(const std::string& key);

    std::shared_ptr<Node> node(const std::string& name);
    // One that need not be in the settings.
    [[nodiscard]] std::shared_ptr<Node> open_node(const catalog::NodeEntry& entry) const {
        return open_node_(entry);
    }
    NodeNames node_names();
    // For commands that go through many repositories: a node that took long to fail is not asked again until
    // ten times as long has passed.
    void rest_failed_nodes() { rests_failed_nodes_ = true; }

    // For work that can be done without: a node that makes no progress for the grace is not asked again in
    // it.
    void hurry(const std::function<void()>& work);

    // Calls the nodes at once, each as `call(node, its_name)`. A call may outlast this one, so `call` must
    // own all that it uses.
    template <typename Call, typename Value = std::invoke_result_t<Call, Node&, const std::string&>>
    Answers<Value> ask(const NodeNames& nodes, Call call, std::type_identity_t<Enough<Value>> enough = {}) {
        const auto counts = [&](const std::any& value) {
            return enough.counts(std::any_cast<const Value&>(value));
        };
        Answers<std::any> raw = ask_each(
            nodes, std::move(call), {counts, enough.suffice, enough.is_read, enough.answers_worth_a_wait});
        Answers<Value> answers{{}, std::move(raw.failures)};
        for (auto& [name, value] : raw.values) {
            answers.values.emplace(name, std::any_cast<Value>(std::move(value)));
        }
        return answers;
    }

    // The same for one node, throwing its failure.
    template <typename Call>
    auto ask_one(const std::string& name, Call call) {
        auto answers =
            ask({name}, [call = std::move(call)](Node& node, const std::string&) { return call(node); });
        if (!answers.failures.empty()) {
            throw Error(answers.failures.at(name));
        }
        return std::move(answers.values.at(name));
    }

private:
    // Runs `read`. If the catalog is away, empty or damaged, this takes up the remembered settings before it
    // throws, and throws `catalog_moved` instead if the nodes know of a later catalog.
    template <typename Read>
    auto from_catalog(const Read& read);
    const std::shared_ptr<catalog::Catalog>& opened_catalog();
    void recall_settings();
    void use(catalog::Settings settings);

    Answers<std::any> ask_each(const NodeNames& nodes,
                               std::function<std::any(Node&, const std::string&)> call,
                               const Enough<std::any>& enough);

    platform::Scheduler& scheduler_;
    CatalogOpener open_catalog_;
    std::shared_ptr<catalog::Catalog> catalog_;
    NodeOpener open_node_;
    std::string identity_;
    std::string author_;
    std::string holder_;
    Timeouts timeouts_;
    CatalogMemory memory_;
    std::optional<catalog::Settings> settings_;
    bool is_without_catalog_ = false;
    std::map<std::string, std::shared_ptr<Node>> nodes_;
    // Those that have used up a grace, and get no other until they answer in time.
    std::set<std::string> slow_nodes_;
    bool rests_failed_nodes_ = false;
    // Until when, and why.
    std::map<std::string, std::pair<platform::Duration, Error>> resting_nodes_;
    std::shared_ptr<platform::Heartbeat> progress_ = std::make_shared<platform::Heartbeat>();
};

// Throws `catalog_stale` while a record may be missing only because `recover` has not come to it.
void expect_all_records(const catalog::Settings& settings);

// Throws `repository_missing` if there is none, or only its marker.
const Record& expect_repository(const std::string& name, const std::optional<Record>& record);

} // namespace maka::store
