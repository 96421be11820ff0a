#include "store/admin/job.h"

#include "store/health/health.h"

namespace maka::store {

void AdminJob::fail(const std::string& subject, const Error& error) {
    has_failure_ = true;
    report(event::Failed{subject, error});
}

void AdminJob::for_each(Phase phase, const std::vector<std::string>& names,
                        const std::function<void(const std::string&)>& work) {
    for (std::size_t index = 0; index < names.size(); ++index) {
        report(event::Progress{phase, index, names.size()});
        try {
            work(names[index]);
        } catch (const Error& error) {
            if (error.fault() == Fault::catalog_unreachable || error.fault() == Fault::catalog_moved) {
                report(event::Aborted{});
                throw;
            }
            fail(names[index], error);
        }
    }
    report(event::Progress{phase, names.size(), names.size()});
}

std::vector<std::string> repository_names(Store& store, const std::optional<std::string>& only) {
    std::vector<std::string> names;
    for (const auto& [name, record] : select_records(store, only)) {
        names.push_back(name);
    }
    if (names.size() > 1) {
        store.rest_failed_nodes();
    }
    return names;
}

} // namespace maka::store
