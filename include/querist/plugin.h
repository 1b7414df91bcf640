/* The C interface of a `native:` policy: a shared library that exports these two functions. */
#ifndef QUERIST_PLUGIN_H
#define QUERIST_PLUGIN_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#define QUERIST_PLUGIN_ABI 1
#define QUERIST_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Hands over a reply: `size` bytes of JSON, which are copied before it returns. */
typedef void (*querist_reply_fn)(void* context, const char* reply, size_t size);

/* Returns QUERIST_PLUGIN_ABI. Querist calls nothing else in a library of another version. */
QUERIST_EXPORT uint32_t querist_plugin_abi(void);

/* Takes one message of the plugin protocol, `size` bytes of JSON followed by a NUL, and calls `reply` with
 * `context` once before it returns. The hello comes first. After it, as many calls as the hello's
 * "concurrency" allows may run at once, on any thread. It must not throw. */
QUERIST_EXPORT void querist_plugin_handle(const char* message, size_t size, querist_reply_fn reply,
                                          void* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
