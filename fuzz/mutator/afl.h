/*
 * The functions that AFL++ looks for in a custom mutator
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FUZZ_AFL_H
#define MLX5SIM_FUZZ_AFL_H

#include <stddef.h>
#include <stdint.h>

typedef struct State State;

State *afl_custom_init(void *afl, unsigned seed);
void afl_custom_deinit(State *state);
uint32_t afl_custom_fuzz_count(State *state, const char *input, size_t size);
size_t afl_custom_fuzz(State *state, const char *input, size_t size,
                       char **output, const char *other, size_t other_size,
                       size_t max_size);
int32_t afl_custom_init_trim(State *state, const char *input, size_t size);
size_t afl_custom_trim(State *state, char **output);
int32_t afl_custom_post_trim(State *state, unsigned char same_edges);

#endif
