// How work on many repositories goes on, or stops, after a failure.
#include "support.h"

#include "store/admin/job.h"

namespace maka::test {

TEST_CASE("admin job: a failure stops the other repositories only if the catalog is gone") {
    Words seen;
    store::AdminJob job(store::RunMode::apply, [&](const store::AdminEvent& event) {
        if (const auto* failed = std::get_if<store::event::Failed>(&event)) {
            seen.push_back("failed " + failed->subject);
        } else if (std::holds_alternative<store::event::Aborted>(event)) {
            seen.emplace_back("aborted");
        }
    });
    const auto run_with = [&](Fault fault) {
        seen.clear();
        return fault_of([&] {
            job.for_each(store::Phase::repairing, {"a", "b", "c"}, [&](const std::string& name) {
                if (name == "b") {
                    throw Error(fault, "it went wrong");
                }
                seen.push_back("done " + name);
            });
        });
    };

    for (const Fault fault : {Fault::catalog_unreachable, Fault::catalog_moved}) {
        CHECK(run_with(fault) == name_of(fault));
        CHECK(seen == Words{"done a", "aborted"});
    }
    CHECK_FALSE(job.has_failure());
    CHECK(run_with(Fault::node_down) == "none");
    CHECK(seen == Words{"done a", "failed b", "done c"});
    CHECK(job.has_failure());
}

} // namespace maka::test
