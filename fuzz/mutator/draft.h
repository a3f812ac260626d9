/*
 * Changes to one rule, which may leave it invalid
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FUZZ_DRAFT_H
#define MLX5SIM_FUZZ_DRAFT_H

#include "mlx5sim/rule-words.h"

typedef Mlx5simRuleWords Draft;

static inline unsigned below(GRand *random, unsigned limit)
{
    return g_rand_int_range(random, 0, limit);
}

static inline bool one_in(GRand *random, unsigned chances)
{
    return !below(random, chances);
}

#define ONE_OF(random, array) ((array)[below(random, G_N_ELEMENTS(array))])
#define ONE_FROM(random, list) ((list)->pdata[below(random, (list)->len)])

/* dictionary.c */
#define ANY_FIELD "*"
typedef struct Dictionary Dictionary;

Dictionary *dictionary_new(void);
void dictionary_free(Dictionary *dictionary);
void dictionary_add(Dictionary *dictionary, const char *field, uint64_t value);
bool dictionary_pick(const Dictionary *dictionary, const char *field,
                     GRand *random, uint64_t *value);

/* draft.c */
Draft *draft_parse(const char *text, GError **error); /* also a rule's start */
Draft *draft_copy(const Draft *draft);
bool draft_is_valid(const Draft *draft);

/* Among conditions or arguments, the value of "@key=VALUE", or NULL. */
const char *words_get(GPtrArray *words, const char *key);
/* Takes @value.  NULL removes the word. */
void words_set(GPtrArray *words, const char *key, char *value);

void draft_add_assignment(Draft *draft, const Dictionary *seen, GRand *random);
void draft_name_an_object(Draft *draft, const Dictionary *seen, GRand *random);
void draft_change_argument(Draft *draft, const Dictionary *seen, GRand *random);
void draft_change_delay(Draft *draft, GRand *random);
void draft_change_message(Draft *draft, GRand *random);

/* values.c */
bool names_an_object(const Mlx5simNamedField *field);
unsigned field_weight(const Mlx5simNamedField *field);
/* Append one or two words, such as "qpn=@user" and "qpn+=1". */
void add_value_for(const Mlx5simNamedField *field, GPtrArray *words,
                   const Dictionary *seen, GRand *random);
void add_reference(const Mlx5simNamedField *field, GPtrArray *words,
                   GRand *random);
uint64_t pick_number(unsigned width, GRand *random);
char *pick_time(GRand *random);
char *pick_cpu_hold(GRand *random);
char *pick_trace_text(GRand *random);

#endif
