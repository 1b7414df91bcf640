#pragma once

// Compiles a function twice, and lets the loader choose by the processor. Clang cannot link such a function
// for the fuzzer.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define QUERIST_VECTORISED [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define QUERIST_VECTORISED
#endif
