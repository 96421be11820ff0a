#include "store/reads/read_service.h"

#include "store/objects/snapshot_repository.h"
#include "store/reads/served_archive.h"
#include "store/reads/served_fetch.h"

namespace maka::store {

void serve_reads(const git::Repository& replica, const RefTable& refs, git::Service service,
                 ReadClient& client) {
    const SnapshotRepository snapshot(replica, refs);
    while (const std::optional<std::string> request = client.next_request()) {
        HeldAnswer answer(client);
        if (service == git::Service::upload_pack) {
            answer_fetch(snapshot.repository(), refs, *request, answer);
        } else {
            answer_archive(snapshot.repository(), *request, answer);
        }
        answer.release();
    }
}

} // namespace maka::store
