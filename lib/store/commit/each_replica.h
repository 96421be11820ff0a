// Puts one question to every replica of many repositories. Each node goes through its own at its own pace,
// which costs far less than a round of `Store::ask` for each repository.
#pragma once

#include "platform/base/heartbeat.h"
#include "store/commit/store.h"

namespace maka::store {

// Calls `call(node, its_name, repository)`, which must own all that it uses. The answers are by repository.
template <typename Call,
          typename Value = std::invoke_result_t<Call, Node&, const std::string&, const std::string&>>
std::map<std::string, Answers<Value>>
ask_each_replica(Store& store, const std::map<std::string, Record>& records, Call call) {
    const auto kept = std::make_shared<std::map<std::string, std::vector<std::string>>>();
    NodeNames nodes;
    for (const auto& [name, record] : records) {
        for (const std::string& node : record.state.members) {
            if (!kept->contains(node)) {
                nodes.push_back(node);
            }
            (*kept)[node].push_back(name);
        }
    }
    auto by_node = store.ask(nodes, [kept, call](Node& node, const std::string& member) {
        Answers<Value> by_repository;
        for (const std::string& name : kept->at(member)) {
            try {
                by_repository.values.emplace(name, call(node, member, name));
            } catch (const Error& error) {
                if (error.fault() == Fault::node_down) {
                    throw;
                }
                by_repository.failures.emplace(name, error);
            }
            platform::beat();
        }
        return by_repository;
    });

    std::map<std::string, Answers<Value>> answers;
    for (auto& [node, by_repository] : by_node.values) {
        for (auto& [name, value] : by_repository.values) {
            answers[name].values.emplace(node, std::move(value));
        }
        for (const auto& [name, error] : by_repository.failures) {
            answers[name].failures.emplace(node, error);
        }
    }
    for (const auto& [node, error] : by_node.failures) {
        for (const std::string& name : kept->at(node)) {
            answers[name].failures.emplace(node, error);
        }
    }
    return answers;
}

} // namespace maka::store
