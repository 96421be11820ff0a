// A plain repository as the back end of a push.
#pragma once

#include "receive/backend.h"
#include "transfer/fetch/listing.h"

namespace maka::transfer {

// As `receive::Backend::judge`; `listing` must outlive the result. A push that breaks one of git's own rules
// is not rejected here but handed over, so that git's settings apply and the user gets git's words.
std::unique_ptr<receive::JudgedBatch> judge_pushes(std::vector<receive::AdmittedPush> batch,
                                                   const Listing& listing);

} // namespace maka::transfer
