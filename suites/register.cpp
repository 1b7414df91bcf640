#include "suites/register.hpp"

namespace querist {

void register_suites(Catalog<SuiteEntry>& suites, Catalog<PlayerEntry>& players) {
  suites.add(pacific_suite());
  suites.add(abgcoqa_suite());
  suites.add(ambignq_suite());
  suites.add(docci_suite());
  suites.add(movielens_suite());
  suites.add(nq_open_suite());
  suites.add(triviaqa_suite());
  suites.add(custom_suite());
  players.add(oracle_player());
  players.add(predictions_player());
}

}  // namespace querist
