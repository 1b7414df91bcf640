#pragma once

// All that querist::metrics offers. cmake/install.cmake installs these headers, and those that they include.
#include "metrics/answers/overlap.hpp"
#include "metrics/stats/clustered.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"
