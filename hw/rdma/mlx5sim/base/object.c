/*
 * The objects that a guest creates, in tables by type and number
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "base/object.h"

#define OLD_USES 6
#define RECENT 8

struct ObjectStore {
    const ObjectClass *const *classes;
    GHashTable *tables[OBJ_COUNT];
    /* One WQE looks the same few up dozens of times. */
    Object *recent[OBJ_COUNT][RECENT];
    /* Numbers rotate, so that a stale one stays stale for a while. */
    uint32_t cursors[OBJ_COUNT];
    GQueue by_age;
    GQueue by_type[OBJ_COUNT];
    GQueue by_role[ROLE_COUNT];
    GHashTable *by_owner; /* a GQueue for each uid but 0 that has objects */
    GSequence *deadlines;
};

void mlx5_objects_init(Function *fn, const ObjectClass *const *classes)
{
    ObjectStore *store = g_new0(ObjectStore, 1);

    store->classes = classes;
    store->deadlines = g_sequence_new(NULL);
    store->by_owner = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned type = 0; type < OBJ_COUNT; type++) {
        store->tables[type] = g_hash_table_new(NULL, NULL);
    }
    fn->objects = store;
}

void mlx5_objects_clear(Function *fn)
{
    ObjectStore *store = fn->objects;

    while (store->by_age.tail) {
        mlx5_object_destroy(fn, store->by_age.tail->data);
    }
    memset(store->cursors, 0, sizeof(store->cursors));
}

void mlx5_objects_free(Function *fn)
{
    ObjectStore *store = fn->objects;

    mlx5_objects_clear(fn);
    for (unsigned type = 0; type < OBJ_COUNT; type++) {
        g_hash_table_unref(store->tables[type]);
    }
    g_hash_table_unref(store->by_owner);
    g_sequence_free(store->deadlines);
    g_free(store);
}

uint32_t mlx5_objects_max_memory(const Function *fn)
{
    const Adapter *adapter = fn->adapter;

    return function_owns_port(fn) ? MAX_OBJECT_MEMORY :
           MAX_OBJECT_MEMORY /
           (adapter->port_count * config_vports(&adapter->config));
}

unsigned mlx5_objects_count(Function *fn, unsigned type)
{
    return fn->objects->by_type[type].length;
}

GQueue *mlx5_objects_all(Function *fn)
{
    return &fn->objects->by_age;
}

void *mlx5_object_find(Function *fn, unsigned type, uint32_t number)
{
    Object **recent;

    if (type >= OBJ_COUNT) {
        return NULL;
    }
    recent = &fn->objects->recent[type][number % RECENT];
    if (!*recent || (*recent)->number != number) {
        *recent = g_hash_table_lookup(fn->objects->tables[type],
                                      GUINT_TO_POINTER(number));
    }
    return *recent;
}

void *mlx5_object_newest(Function *fn, unsigned type)
{
    return g_queue_peek_tail(&fn->objects->by_type[type]);
}

void *mlx5_object_newest_in_role(Function *fn, unsigned role)
{
    return g_queue_peek_tail(&fn->objects->by_role[role]);
}

static void append(GQueue *queue, GList *link, Object *object)
{
    link->data = object;
    g_queue_push_tail_link(queue, link);
}

void mlx5_object_set_role(Function *fn, Object *object, unsigned role)
{
    object->role = role;
    if (role) {
        append(&fn->objects->by_role[role], &object->role_link, object);
    }
}

void *mlx5_object_new_at(Function *fn, unsigned type, uint32_t number)
{
    ObjectStore *store = fn->objects;
    size_t size = store->classes[type]->size;
    Object *object;

    if (fn->object_memory + size > mlx5_objects_max_memory(fn)) {
        return NULL;
    }
    fn->object_memory += size;
    object = g_malloc0(size);
    object->type = type;
    object->function = fn->index;
    object->number = number;
    object->wake_at = MLX5SIM_NEVER;
    append(&store->by_age, &object->age_link, object);
    append(&store->by_type[type], &object->type_link, object);
    g_hash_table_insert(store->tables[type], GUINT_TO_POINTER(number), object);
    return object;
}

/* How many numbers the model allows, less those that the class reserves. */
static uint32_t count_for(Function *fn, const ObjectClass *class)
{
    uint32_t reserved = (1u << g_bit_storage(class->count - 1)) - class->count;
    uint64_t advertised;

    if (!class->log_max) {
        return class->count;
    }
    advertised = 1ull << (general_cap(fn, class->log_max) + class->log_unit);
    return MIN(class->count, advertised - MIN(reserved, advertised));
}

void *mlx5_object_new(Function *fn, unsigned type)
{
    ObjectStore *store = fn->objects;
    const ObjectClass *class = store->classes[type];
    uint32_t count = count_for(fn, class);
    uint32_t number;

    if (g_hash_table_size(store->tables[type]) >= count) {
        return NULL;
    }
    do {
        number = class->first +
                 (class->skipped + store->cursors[type]++) % count;
        fn->adapter->budget--;
    } while (mlx5_object_find(fn, type, number));
    return mlx5_object_new_at(fn, type, number);
}

static GQueue *owned_by(Function *fn, uint16_t uid)
{
    return g_hash_table_lookup(fn->objects->by_owner, GUINT_TO_POINTER(uid));
}

Object *mlx5_object_newest_of(Function *fn, uint16_t uid)
{
    GQueue *owned = owned_by(fn, uid);

    return owned ? g_queue_peek_tail(owned) : NULL;
}

void mlx5_object_own(Function *fn, Object *object, uint16_t uid)
{
    GQueue *owned;

    if (!uid) {
        return;
    }
    owned = owned_by(fn, uid);
    if (!owned) {
        owned = g_new0(GQueue, 1);
        g_hash_table_insert(fn->objects->by_owner, GUINT_TO_POINTER(uid),
                            owned);
    }
    object->uid = uid;
    append(owned, &object->owner_link, object);
}

static void disown(Function *fn, Object *object)
{
    GQueue *owned = owned_by(fn, object->uid);

    g_queue_unlink(owned, &object->owner_link);
    if (!owned->length) {
        g_hash_table_remove(fn->objects->by_owner,
                            GUINT_TO_POINTER(object->uid));
    }
}

void mlx5_object_destroy(Function *fn, Object *object)
{
    ObjectStore *store = fn->objects;
    const ObjectClass *class = store->classes[object->type];

    if (class->destroyed) {
        class->destroyed(fn, object);
    }
    mlx5_object_release(fn, object, OBJ_NONE);
    mlx5_object_cancel_wake(object);
    if (object->uid) {
        disown(fn, object);
    }
    if (object->role) {
        g_queue_unlink(&store->by_role[object->role], &object->role_link);
    }
    g_queue_unlink(&store->by_type[object->type], &object->type_link);
    g_queue_unlink(&store->by_age, &object->age_link);
    g_hash_table_remove(store->tables[object->type],
                        GUINT_TO_POINTER(object->number));
    store->recent[object->type][object->number % RECENT] = NULL;
    if (class->reuses) {
        store->cursors[object->type] = object->number - class->first;
    }
    fn->object_memory -= class->size + object->data_size;
    g_free(object->uses);
    g_free(object->data);
    g_free(object);
}

bool mlx5_object_resize(Function *fn, Object *object, uint64_t size)
{
    uint64_t others = fn->object_memory - object->data_size;

    if (size > MAX_OBJECT_MEMORY ||
        others + size > mlx5_objects_max_memory(fn)) {
        return false;
    }
    object->data = g_realloc(object->data, size);
    if (size > object->data_size) {
        memset(object->data + object->data_size, 0, size - object->data_size);
        fn->adapter->budget -= (int)((size - object->data_size) / PAGE);
    }
    object->data_size = size;
    fn->object_memory = others + size;
    return true;
}

/* The list needs no limit: it is at most twice the data that names @used. */
void mlx5_object_use(Object *object, Object *used)
{
    object->uses = g_renew(ObjectId, object->uses, object->use_count + 1);
    object->uses[object->use_count++] = (ObjectId) { used->type, used->number };
    used->users++;
}

static void drop_user(Function *fn, Object *used)
{
    const ObjectClass *class = fn->objects->classes[used->type];

    if (!--used->users && class->unused) {
        class->unused(fn, used);
    }
}

void mlx5_object_release(Function *fn, Object *object, unsigned type)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < object->use_count; i++) {
        ObjectId id = object->uses[i];
        Object *used = mlx5_object_find(fn, id.type, id.number);

        if (type && type != id.type) {
            object->uses[kept++] = id;
        } else if (used && used->users) {
            drop_user(fn, used);
        }
    }
    object->use_count = kept;
}

/* An object goes behind its equals, so that busy queues take turns. */
static int compare_deadlines(const void *a, const void *b, void *newcomer)
{
    const Object *first = a, *second = b;

    if (first->wake_at != second->wake_at) {
        return first->wake_at < second->wake_at ? -1 : 1;
    }
    return (a == newcomer) - (b == newcomer);
}

void mlx5_object_cancel_wake(Object *object)
{
    g_clear_pointer(&object->wake_position, g_sequence_remove);
    object->wake_at = MLX5SIM_NEVER;
}

void mlx5_object_wake_by(Function *fn, Object *object, int64_t deadline)
{
    /* "At once" queues behind expired timers, so that it cannot starve them. */
    deadline = deadline ? deadline : adapter_now(fn->adapter);
    if (deadline < object->wake_at) {
        mlx5_object_cancel_wake(object);
        object->wake_at = deadline;
        object->wake_position =
            g_sequence_insert_sorted(fn->objects->deadlines, object,
                                     compare_deadlines, object);
    }
}

static Object *next_to_wake(Function *fn)
{
    GSequenceIter *first = g_sequence_get_begin_iter(fn->objects->deadlines);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

int64_t mlx5_objects_deadline(Adapter *adapter)
{
    int64_t deadline = MLX5SIM_NEVER;

    for (unsigned i = 0; i < adapter->function_count; i++) {
        const Object *object = next_to_wake(adapter->functions[i]);

        deadline = object ? MIN(deadline, object->wake_at) : deadline;
    }
    return deadline;
}

void mlx5_objects_wake_next(Adapter *adapter)
{
    unsigned count = adapter->function_count;
    int64_t now = count > 1 ? adapter_now(adapter) : MLX5SIM_NEVER;
    Object *object;
    Function *fn;

    /* The caller has seen that one is due. */
    do {
        fn = adapter->functions[adapter->next_to_wake++ % count];
        object = next_to_wake(fn);
    } while (!object || object->wake_at > now);
    mlx5_object_cancel_wake(object);
    adapter->budget--;
    fn->objects->classes[object->type]->wake(fn, object);
}

/* State formats 1 and 2 store OLD_USES entries; the spare ones name nothing. */
static void uses_state(StateIo *io, Object *object)
{
    uint32_t count = io->version < 3 ? OLD_USES :
                     mlx5_state_length(io, object->use_count);

    if (state_loading(io)) {
        object->uses = g_new0(ObjectId, count);
        object->use_count = count;
    }
    for (uint32_t i = 0; i < count; i++) {
        STATE(io, object->uses[i].type);
        STATE(io, object->uses[i].number);
    }
}

static void object_state(StateIo *io, Function *fn, Object *object)
{
    const ObjectClass *class = fn->objects->classes[object->type];
    uint32_t data_size;
    int64_t wake_at = object->wake_at;
    uint8_t role = object->role;

    STATE(io, role);
    STATE(io, object->uid);
    STATE(io, object->users);
    uses_state(io, object);
    STATE(io, wake_at);
    data_size = mlx5_state_length(io, object->data_size);
    if (state_loading(io)) {
        mlx5_object_own(fn, object, object->uid);
        if (mlx5_state_check(io, role < ROLE_COUNT, "a role is unknown")) {
            mlx5_object_set_role(fn, object, role);
        }
        mlx5_state_check(io, mlx5_object_resize(fn, object, data_size),
                         "the objects take too much memory");
        if (class->wake) {
            mlx5_object_wake_by(fn, object, MAX(wake_at, 1));
        }
    }
    mlx5_state_bytes(io, object->data, object->data_size);
    if (class->state) {
        class->state(io, object);
    }
    if (class->loaded && state_loading(io)) {
        class->loaded(fn, object);
    }
}

static Object *recreate(StateIo *io, Function *fn, ObjectId id)
{
    const ObjectClass *class;

    if (!mlx5_state_check(io, id.type > OBJ_NONE && id.type < OBJ_COUNT,
                          "an object's type is unknown")) {
        return NULL;
    }
    class = fn->objects->classes[id.type];
    if (!mlx5_state_check(io, id.number - class->first < class->count &&
                              !mlx5_object_find(fn, id.type, id.number),
                          "an object's number is out of range or repeated")) {
        return NULL;
    }
    return mlx5_object_new_at(fn, id.type, id.number);
}

void mlx5_objects_state(StateIo *io, Function *fn)
{
    ObjectStore *store = fn->objects;
    GList *link = store->by_age.head;
    uint32_t types = mlx5_state_count(io, OBJ_COUNT, OBJ_COUNT);
    uint32_t count = mlx5_state_count(io, store->by_age.length, UINT32_MAX);

    for (unsigned type = 0; type < types; type++) {
        STATE(io, store->cursors[type]);
    }
    for (uint32_t i = 0; i < count && !io->failure; i++) {
        Object *object = link ? link->data : NULL;
        ObjectId id = { };

        if (object) {
            id = (ObjectId) { object->type, object->number };
            link = link->next;
        }
        STATE(io, id.type);
        STATE(io, id.number);
        object = object ? object : recreate(io, fn, id);
        if (!object) {
            mlx5_state_check(io, false, "the objects take too much memory");
            return;
        }
        object_state(io, fn, object);
    }
}
